from pathlib import Path

import click

from voirdire.cli import common


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def command(folder: Path | None) -> None:
    """Examine two embedded judges in an example pack.

    It needs no key and no server, and downloads about 820 MB of models the first time. The pack
    goes in DIR, by default voirdire-demo.
    """
    from voirdire.api.packs import DEMO_FOLDER, demo
    from voirdire.report.demo import demo_blocks

    folder = folder or Path(DEMO_FOLDER)
    click.echo(f"Examining two judges in {folder}", err=True)
    results = demo(folder)
    receipts = {result.path: result.receipt for result in results}
    common.print_blocks(demo_blocks(receipts, folder, common.pack_flag(folder)))
