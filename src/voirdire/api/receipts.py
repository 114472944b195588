"""Opening a receipt, and handing one to CI."""

from pathlib import Path

from voirdire.admission.receipt import Receipt, read_receipt
from voirdire.admission.verify import Verification
from voirdire.files.storage import write_text


def open_receipt(path: Path | str) -> Receipt:
    """Validate a receipt and recompute it from its cases.

    Raises:
        ReceiptError: If it is malformed or doesn't add up.
    """
    return read_receipt(Path(path))


def write_junit(result: Receipt | Verification, path: Path | str) -> None:
    """Write a receipt or a verification as JUnit XML, with one test for each bar."""
    from voirdire.report.junit import receipt_junit, verification_junit

    xml = receipt_junit(result) if isinstance(result, Receipt) else verification_junit(result)
    write_text(Path(path), xml)
