import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voirdire.api.collector import stop_collecting
from voirdire.cli import common

if TYPE_CHECKING:
    from voirdire.gym.records import CrossModelReport, GymReport
    from voirdire.report.blocks import Block

EXIT_UNFINISHED = 3
_EXPECTED = "--expected"


def _gym_options(function: Callable[..., None]) -> Callable[..., None]:
    gym = click.option("--gym", metavar="NAME", help="Which gym, if the pack has several.")
    return common.pack_option(gym(common.json_option(function)))


_assessor_option = click.option(
    "--assessor",
    multiple=True,
    callback=common.split_names,
    metavar="NAME",
    help="By default all of them.",
)
_show_option = click.option(
    "--show",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many misses and moves to list.",
)


@click.group("gym")
def command() -> None:
    """Tune a scoring prompt against expected ranges."""


@command.command()
@click.argument("name", default="people")
@click.option(
    "--dimensions",
    multiple=True,
    callback=common.split_names,
    metavar="A,B",
    help="Those of an empty gym.",
)
@click.option("--scale", metavar="LOW-HIGH", help="That of an empty gym; by default 0-10.")
@click.option("--empty", is_flag=True, help="Don't copy the bundled people gym.")
@click.option("--model", metavar="MODEL", help="The gym's model, or an alias.")
@common.pack_option
@common.json_option
def init(name: str, as_json: bool, **arguments: Any) -> None:
    """Copy the bundled people gym, or start an empty one with another NAME."""
    from voirdire.api.gym import gym_init
    from voirdire.gym.folder import CORPUS
    from voirdire.report.blocks import Text

    folder = gym_init(name, **arguments)
    if as_json:
        common.print_json({"gym": name, "folder": folder})
        return
    step = "run" if (folder / CORPUS).stat().st_size else "harvest"
    common.print_blocks(
        [Text(f"Wrote {folder}. Check the model in its gym.yaml, then: voirdire gym {step}")]
    )


@command.command()
@_assessor_option
@click.option("--model", metavar="MODEL", help="A model or an alias in place of the gym's.")
@common.runs_option
@click.option("--blind", is_flag=True, help="Score again with names withheld.")
@_show_option
@common.concurrency_option
@common.max_calls_option
@common.fresh_option
@_gym_options
def run(runs: int | None, show: int, as_json: bool, **arguments: Any) -> None:
    """Score the corpus and report. Only what has changed is asked again.

    Exits 0 whether or not the targets are met, and 3 if --max-calls ended it early.
    """
    from voirdire.api.gym import LISTED, gym_run
    from voirdire.report.gym.run import gym_blocks

    with common.stdout_reserved():
        result = gym_run(runs=runs or 1, listed=max(show, LISTED), **arguments)
    _finish(result, gym_blocks(result, show), as_json)


@command.command()
@_assessor_option
@click.option("--model", metavar="MODEL", help="Show the latest results on this model.")
@click.option("--against", type=click.IntRange(1), metavar="N", help="Compare with version N.")
@_show_option
@_gym_options
def report(show: int, as_json: bool, **arguments: Any) -> None:
    """Report on the latest results, with no model call."""
    stop_collecting()
    from voirdire.api.gym import LISTED, gym_report
    from voirdire.report.gym.run import gym_blocks

    result = gym_report(listed=max(show, LISTED), **arguments)
    common.print_result(result, gym_blocks(result, show), as_json)


@command.command()
@_assessor_option
@_gym_options
def history(as_json: bool, **arguments: Any) -> None:
    """Show every version's figures."""
    from voirdire.api.gym import gym_history
    from voirdire.report.gym.tables import history_blocks

    result = gym_history(**arguments)
    common.print_result(result, history_blocks(result), as_json)


@command.command("cross-model")
@click.option(
    "--models",
    required=True,
    multiple=True,
    callback=common.split_names,
    metavar="A,B",
    help="Two or more.",
)
@_assessor_option
@common.concurrency_option
@common.max_calls_option
@common.fresh_option
@_gym_options
def cross_model(as_json: bool, **arguments: Any) -> None:
    """Run what is missing on several models, and show how far they agree."""
    from voirdire.api.gym import gym_cross_model
    from voirdire.report.gym.tables import cross_model_blocks

    with common.stdout_reserved():
        result = gym_cross_model(**arguments)
    _finish(result, cross_model_blocks(result), as_json)


def _finish(
    result: "GymReport | CrossModelReport", blocks: "Iterable[Block]", as_json: bool
) -> None:
    from voirdire.report.blocks import Text, counted

    page = f" Report: {result.report}" if result.report else ""
    closing = Text(f"\n{counted(result.calls, 'new call')}.{page}", "quiet")
    common.print_result(result, chain(blocks, [closing]), as_json)
    if not result.complete:
        sys.exit(EXIT_UNFINISHED)


class _Harvest(click.Command):
    """Takes `--expected-NAME RANGE` for any NAME, as only the gym knows its dimensions."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        words = iter(args)
        for word in words:
            if not word.startswith(f"{_EXPECTED}-"):
                spelled.append(word)
                continue
            name, equals, ends = word.removeprefix(f"{_EXPECTED}-").partition("=")
            spelled += [_EXPECTED, name, ends if equals else next(words, "")]
        return super().parse_args(ctx, spelled)


@command.command(cls=_Harvest, options_metavar="--expected-DIMENSION RANGE... [OPTIONS]")
@click.argument("slug")
@click.option(_EXPECTED, nargs=2, multiple=True, hidden=True)
@click.option("--data-dir", type=Path, metavar="DIR", help="By default the gym's data_dir.")
@click.option("--research", type=Path, metavar="FILE", help="In place of SLUG/research.json.")
@click.option("--name", help="By default the name in the files.")
@click.option("--replace", is_flag=True, help="Replace an entry with this slug.")
@_gym_options
def harvest(slug: str, expected: list[tuple[str, str]], as_json: bool, **arguments: Any) -> None:
    """Add DATA_DIR/SLUG/enrichment.json and its research to the corpus.

    Give each range as --expected-academic 9-10. Any unambiguous prefix names a dimension.
    """
    from voirdire.api.gym import gym_harvest
    from voirdire.errors import InputError
    from voirdire.report.gym.tables import harvest_blocks

    names = [name for name, _ in expected]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{_EXPECTED}-{twice[0]} is given twice")
    result = gym_harvest(slug, dict(expected), **arguments)
    common.print_result(result, harvest_blocks(result), as_json)
