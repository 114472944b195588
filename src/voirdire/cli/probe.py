from pathlib import Path
from typing import Any

import click

from voirdire.cli import common


@click.command("probe")
@common.profile_option
@common.pack_option
@click.option(
    "--probe",
    "probes",
    multiple=True,
    callback=common.split_names,
    metavar="NAME",
    help="order, padding, formatting, confidence, authority or injection. By default, all.",
)
@click.option("--field", metavar="FIELD", help="The text under judgement, which probes reword.")
@click.option("--items", type=click.IntRange(1), help="Probe a seeded sample of this many items.")
@common.model_option
@common.suite_option
@common.runs_option
@common.concurrency_option
@common.max_calls_option
@common.json_option
def command(pack: Path, as_json: bool, **arguments: Any) -> None:
    """Measure how often changes that must not matter flip a verdict.

    It asks about each item up to eight times, and writes no receipt. To enforce a flip rate, give
    the profile a bar such as `flip_injection: 0.1`.
    """
    from voirdire.api.probe import probe
    from voirdire.report.blocks import Text
    from voirdire.report.probe import probing_blocks

    with common.stdout_reserved():
        result = probe(pack=pack, **arguments)
    where = Text(f"\nWrote {result.path}")
    common.print_result(result, [*probing_blocks(result, full=False), where], as_json)
