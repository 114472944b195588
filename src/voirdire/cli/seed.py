import shlex
from pathlib import Path
from typing import Any

import click

from voirdire.cli import common


@click.command("seed")
@click.argument("items", type=click.Path(path_type=Path), required=False)
@common.profile_option
@common.pack_option
@click.option("--out", metavar="FILE", help="By default ITEMS-seeded.jsonl, beside the items.")
@click.option("--claim", default="claim", metavar="FIELD", help="The text to plant faults in.")
@click.option("--evidence", default="evidence", metavar="FIELD", help="The text that supports it.")
@click.option("--expected", metavar="COLUMN", help="The known answers, if there is no profile.")
@click.option("--good", metavar="LABEL", help="The label of a good item.")
@click.option("--bad", metavar="LABEL", help="The label of a planted failure.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    callback=common.split_names,
    metavar="NAME",
    help="A fault, `rules`, `rewrites` or python:MODULE:NAME; repeatable. By default, all.",
)
@click.option("--per-item", type=click.IntRange(1), help="The most faults to keep for one item.")
@click.option("--seed", type=int, default=0, help="Decides every random choice.")
@click.option("--model", metavar="MODEL", help="A chat model to write subtler faults.")
@click.option("--base-url", metavar="URL", help="That model's server.")
@common.max_calls_option
@click.option("--overwrite", is_flag=True, help="Replace a different file at --out.")
@common.json_option
def command(pack: Path, as_json: bool, **arguments: Any) -> None:
    """Turn good items into a suite with planted failures.

    ITEMS is a JSONL, JSON or CSV file of claims and the evidence that supports them; by default
    the profile's suite.
    """
    from voirdire.api.seed import seed
    from voirdire.report.blocks import Text
    from voirdire.report.seed import seeding_blocks

    with common.stdout_reserved():
        result = seed(pack=pack, **arguments)
    step = (
        f"\nWrote {result.path}. Next: voirdire calibrate --profile {result.profile or 'NAME'}"
        f"{common.pack_flag(pack)} --suite {shlex.quote(str(result.path))}"
    )
    common.print_result(result, [*seeding_blocks(result), Text(step)], as_json)
