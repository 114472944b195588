from pathlib import Path

import click

from voirdire.cli import common


@click.command("init")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@common.pack_option
def command(folder: Path | None, pack: Path) -> None:
    """Start a pack: a voirdire.yaml and an example suite."""
    from voirdire.api.packs import init

    root = folder or pack
    for path in init(root):
        click.echo(f"Wrote {path}")
    click.echo("Name your model and suite there, then run:")
    click.echo(f"  voirdire calibrate --profile support{common.pack_flag(root)}")
