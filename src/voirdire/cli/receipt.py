import sys
from pathlib import Path

import click

from voirdire.cli import common


@click.command("receipt")
@click.argument("file", type=click.Path(path_type=Path))
@common.json_option
def command(file: Path, as_json: bool) -> None:
    """Check, recompute and show a receipt.

    Exits with the code of the receipt's status, or 2 if it is malformed or doesn't add up.
    """
    from voirdire.api.receipts import open_receipt
    from voirdire.report.receipt import receipt_blocks

    receipt = open_receipt(file)
    if as_json:
        common.print_json(receipt.summary())
    else:
        common.print_blocks(receipt_blocks(receipt))
    sys.exit(receipt.status.exit_code)
