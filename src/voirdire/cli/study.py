from pathlib import Path
from typing import Any

import click

from voirdire.cli import common

_folder = click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("study", cls=_InOrder)
def command() -> None:
    """Compare retrieval with LoRA adapters, to a plan fixed beforehand."""


@command.command()
@_folder
@click.option(
    "--corpus",
    "corpora",
    multiple=True,
    metavar="FILE",
    help="One organization's review examples. Give it twice.",
)
@click.option("--model", metavar="MODEL", help="local/HUB_ID, local/FOLDER or openai/NAME.")
@click.option("--base-url", metavar="URL", help="The server of an openai/ model.")
@click.option("--weights", metavar="MODEL", help="That model as local/..., to train adapters.")
@click.option("--smoke", is_flag=True, help="Plan a small study, which a laptop can run.")
@click.option("--example", is_flag=True, help="Use tiny invented corpora, at the smoke size.")
@common.json_option
def init(folder: Path, as_json: bool, **options: Any) -> None:
    """Write DIR/plan.yaml for two corpora.

    It holds the registered settings, changed only where the corpora can't meet them.
    """
    from voirdire.api.study import init_study
    from voirdire.report.study.steps import init_blocks

    plan = init_study(folder, **options)
    common.print_result(plan, init_blocks(plan, folder), as_json)


@command.command()
@_folder
@click.option("--amend", metavar="REASON", help="Record a change to a locked plan.")
@common.json_option
def lock(folder: Path, amend: str | None, as_json: bool) -> None:
    """Freeze the plan, with hashes of its corpora and pools."""
    from voirdire.api.study import lock_study
    from voirdire.report.study.steps import lock_blocks

    locked = lock_study(folder, amend=amend)
    if as_json:
        common.print_json(locked.model_dump(mode="json") | {"digest": locked.digest})
    else:
        common.print_blocks(lock_blocks(locked))


@command.command("dry-run")
@_folder
@common.json_option
def dry_run(folder: Path, as_json: bool) -> None:
    """State the cost and the power, and check for leakage. Needs no model."""
    from voirdire.api.study import dry_run_study
    from voirdire.report.study.dry_run import dry_run_blocks

    result = dry_run_study(folder)
    common.print_result(result, dry_run_blocks(result), as_json)


def _parameters(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"write {text!r} as NAME=VALUE, such as partition=gpu")
        parameters[name.replace("-", "_")] = int(value) if value.isdecimal() else value
    return parameters


@command.command()
@_folder
@click.option("--limit", type=int, help="A smoke run: this many targets of each set.")
@click.option("--job", "jobs", multiple=True, metavar="NAME", help="Run only this job.")
@click.option("--base-url", metavar="URL", help="The server's address, if it has moved.")
@common.concurrency_option
@click.option(
    "--on",
    type=click.Choice(["here", "slurm", "local"]),
    default="here",
    help="slurm submits the jobs as an array; local rehearses that on this machine.",
)
@click.option(
    "--slurm",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parameters,
    help="A submitit parameter, such as partition=gpu, gres=gpu:1 or time=240.",
)
@click.option("--wait", is_flag=True, help="Wait until Slurm has finished the jobs.")
@common.json_option
def run(folder: Path, as_json: bool, **options: Any) -> None:
    """Train the adapters and generate every arm. Running it again resumes it."""
    from voirdire.api.study import run_study
    from voirdire.report.study.steps import run_blocks

    given = {name: value for name, value in options.items() if value is not None}
    with common.stdout_reserved():
        summary = run_study(folder, **given)
    common.print_result(summary, run_blocks(summary, folder), as_json)


@command.command()
@_folder
@common.json_option
def read(folder: Path, as_json: bool) -> None:
    """Apply the reading rule. Writes reading.json, .md and .html, and forest.svg."""
    from voirdire.api.study import READING_MARKDOWN, read_study
    from voirdire.report.blocks import Text
    from voirdire.report.study.reading import reading_blocks

    reading = read_study(folder)
    closing = Text(f"\nIn full: {folder / READING_MARKDOWN}, and reading.html beside it")
    common.print_result(reading, [*reading_blocks(reading, full=False), closing], as_json)
