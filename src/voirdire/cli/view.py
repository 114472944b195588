import sys
from contextlib import suppress
from pathlib import Path

import click

from voirdire.cli import common


@click.command("view")
@common.pack_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address; don't open a browser.")
def command(pack: Path, port: int, no_open: bool) -> None:
    """Browse the pack's reports, and settle its labels.

    The page is served on this machine only. It calls no model and runs none of the pack's code.
    """
    from voirdire.api.view import serve_view

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Open this address in a browser. Press Ctrl-C to stop.", err=True)

    with suppress(KeyboardInterrupt):
        browser = sys.stdout.isatty() and not no_open
        serve_view(pack, port=port, open_browser=browser, announce=announce)
