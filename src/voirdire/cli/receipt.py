import sys
from pathlib import Path

import click

from voirdire.api.collector import stop_collecting
from voirdire.cli import common


@click.command("receipt")
@click.argument("file", type=click.Path(path_type=Path))
@common.json_option
def command(file: Path, as_json: bool) -> None:
    """Check, recompute and show a receipt.

    Exits with the code of the receipt's status, or 2 if it is malformed or doesn't add up.
    """
    stop_collecting()
    from voirdire.admission.receipt import Receipt
    from voirdire.api.receipts import open_receipt
    from voirdire.report.receipt import receipt_blocks
    from voirdire.review.research_os import ResearchOsReceipt

    receipt = open_receipt(file)
    if as_json:
        common.print_json(receipt.summary())
    elif isinstance(receipt, Receipt):
        common.print_blocks(receipt_blocks(receipt))
    elif isinstance(receipt, ResearchOsReceipt):
        from voirdire.report.review_receipt import research_os_blocks

        common.print_blocks(research_os_blocks(receipt))
    else:
        from voirdire.report.audit import audit_blocks

        common.print_blocks(audit_blocks(receipt))
    sys.exit(receipt.status.exit_code)
