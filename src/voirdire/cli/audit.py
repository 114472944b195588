from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voirdire.cli import common

Option = Callable[[Callable[..., None]], Callable[..., None]]

_FILE = click.Path(path_type=Path)


def _listed(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """One value is split at its commas; repeating the option keeps them."""
    return [name.strip() for name in given[0].split(",")] if len(given) == 1 else list(given)


def _mapping(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in given:
        name, _, meaning = (part.strip() for part in pair.rpartition("="))
        if not (name and meaning) or mapping.setdefault(name, meaning) != meaning:
            raise click.BadParameter(f"{pair!r}: write FROM=TO, once for each FROM")
    return mapping


def _once(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> str:
    if len(given) > 1:
        raise click.BadParameter("give it once; a pair's other order goes in --swapped")
    return given[0]


def _column(name: str, text: str, **settings: Any) -> Option:
    return click.option(name, metavar="COLUMN", help=text, **settings)


def _names(name: str, text: str) -> Option:
    return click.option(name, metavar="A,B", multiple=True, callback=_listed, help=text)


def _renames(name: str, text: str) -> Option:
    return click.option(name, metavar="FROM=TO", multiple=True, callback=_mapping, help=text)


def _switch(name: str, text: str) -> Option:
    return click.option(name, is_flag=True, help=text)


@click.command("audit")
@click.argument("file", type=_FILE)
@click.option("--kind", type=click.Choice(["label", "score", "pair"]), required=True)
@_column("--expected", "The known answers; repeat it for each rater.", multiple=True, required=True)
@_column(
    "--judged",
    "The judge's verdicts. An empty one is a failure.",
    required=True,
    multiple=True,
    callback=_once,
)
@click.option("--expected-from", type=_FILE, help="A second file that holds --expected.")
@_names("--id", "The columns that name an item; by default `id`.")
@_column("--group", "What items with one source share; by default `group`.")
@_column("--rater", "Who gave the answer, where each rater has a row.")
@click.option(
    "--unjudged",
    type=click.Choice(["fail", "skip"]),
    help="What to do with a second file's answers that have no verdict.",
)
@click.option("--where", metavar="TEST", multiple=True, help="Keep rows: COLUMN=VALUE, !=, <, >.")
@_names("--by", "Also measure each value of these columns.")
@_renames("--map", "Read a cell as something else, in both columns.")
@_renames("--map-judged", "The same, in the judge's column alone.")
@_switch("--corrected", "Estimate the true rate or mean, from answers for a random sample.")
@_names("--flag", "label: the labels that mean something is wrong.")
@_names("--labels", "label: every label; by default those of the known answers.")
@click.option("--flag-above", type=float, help="label: verdicts are numbers; flag those above.")
@click.option("--flag-below", type=float, help="label: verdicts are numbers; flag those below.")
@click.option(
    "--combine",
    type=click.Choice(["max", "min", "mean"]),
    help="Make one verdict of the numbers in an item's rows.",
)
@click.option("--scale", metavar="LOW-HIGH", help="score: a score off this scale is a failure.")
@click.option("--within", type=float, help="score: how far from the known answer is still right.")
@_names("--dimensions", "score: each stands in turn for {} in --expected and --judged.")
@_switch("--keep-off-scale", "score: count scores off the scale as they are.")
@_switch("--ceiling-with-self", "score: compare a rater with the mean that includes them.")
@_column("--swapped", "pair: the winners with the candidates in the other order.")
@click.option(
    "--swapped-by-position/--swapped-by-candidate",
    default=None,
    help="pair: whether A in --swapped is the one shown first, or by default candidate A.",
)
@_switch("--failures-agree", "pair: no verdict in either order counts as consistent.")
@click.option("--receipt", type=_FILE, help="Write a receipt to this .json file.")
@common.json_option
def command(file: Path, as_json: bool, **options: Any) -> None:
    """Measure a judge's recorded verdicts, with no model call.

    FILE is CSV, TSV, JSON, JSONL, xlsx, an Inspect AI log or promptfoo results. An audit can't
    know which model and prompt gave the verdicts, so it admits no judge.
    """
    from voirdire.api.audit import audit
    from voirdire.report.audit import audit_blocks
    from voirdire.report.blocks import Text

    result = audit(file, **options)
    if as_json:
        common.print_json(result.summary() | {"receipt": options["receipt"]})
    else:
        written = [Text(f"\nReceipt: {options['receipt']}")] if options["receipt"] else []
        common.print_blocks([*audit_blocks(result, full=False), *written])
