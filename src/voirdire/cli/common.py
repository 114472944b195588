"""Options and output that the commands share. Nothing slow is imported here."""

import json
import shlex
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pydantic import BaseModel

    from voirdire.report.blocks import Block

pack_option = click.option(
    "--pack",
    type=click.Path(path_type=Path),
    default=Path(),
    metavar="DIR",
    help="The folder with voirdire.yaml; by default the current one.",
)
profile_option = click.option("--profile", metavar="NAME", help="A profile in the pack.")
model_option = click.option("--model", metavar="MODEL", help="A model in place of the profile's.")
suite_option = click.option("--suite", metavar="FILE", help="A suite in place of the profile's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
runs_option = click.option("--runs", type=click.IntRange(1), help="Ask each item this many times.")
concurrency_option = click.option(
    "--concurrency", type=click.IntRange(1), help="The most calls in flight."
)
max_calls_option = click.option(
    "--max-calls", type=click.IntRange(0), help="Stop after this many requests, retries included."
)
junit_option = click.option(
    "--junit", type=click.Path(path_type=Path), metavar="FILE", help="Also write JUnit XML."
)
fresh_option = click.option("--fresh", is_flag=True, help="Ask everything anew.")


def stdout_reserved() -> AbstractContextManager[object]:
    """Send whatever a user's judge prints to standard error, away from the result."""
    return redirect_stdout(sys.stderr)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False, default=str))


def print_blocks(blocks: "Iterable[Block]") -> None:
    from voirdire.report.terminal import show

    show(blocks)


def print_result(result: "BaseModel", blocks: "Iterable[Block]", as_json: bool) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_blocks(blocks)


def pack_flag(pack: Path) -> str:
    """What a suggested command needs in order to find the pack."""
    return "" if pack == Path() else f" --pack {shlex.quote(str(pack))}"


def split_names(_context: object, _option: object, values: Iterable[str]) -> list[str]:
    """The callback of a repeatable option, whose values may hold several names between commas."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
