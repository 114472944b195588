from pathlib import Path
from typing import Any

import click

from voirdire.cli import common


@click.command("compare")
@click.argument("a")
@click.argument("b")
@common.pack_option
@common.suite_option
@common.runs_option
@common.concurrency_option
@common.max_calls_option
@common.json_option
def command(a: str, b: str, pack: Path, as_json: bool, **arguments: Any) -> None:
    """Compare two profiles on the same items.

    Both judge every item of A's suite. Neither profile's receipt changes.
    """
    from voirdire.api.compare import compare, comparison_path
    from voirdire.report.blocks import Text
    from voirdire.report.comparison import comparison_blocks

    with common.stdout_reserved():
        result = compare(a, b, pack=pack, **arguments)
    where = Text(f"\nIn full: {comparison_path(pack, a, b).with_suffix('.html')}")
    common.print_result(result, [*comparison_blocks(result, full=False), where], as_json)
