"""Opening a receipt, and handing one to CI."""

from pathlib import Path
from typing import TYPE_CHECKING

from voirdire.admission.receipt import Receipt, parse_receipt, read_receipt_data
from voirdire.admission.verify import Verification
from voirdire.files.storage import write_text

if TYPE_CHECKING:
    from voirdire.auditing.receipt import Audit
    from voirdire.review.research_os import ResearchOsReceipt


def open_receipt(path: Path | str) -> "Receipt | Audit | ResearchOsReceipt":
    """Validate a receipt, an audit's or research-os's too, and recompute it from its evidence.

    Raises:
        ReceiptError: If it is malformed or doesn't add up.
    """
    data = read_receipt_data(Path(path))
    if data.get("receipt_kind") == "audit":
        from voirdire.auditing.receipt import parse_audit  # numpy is slow to import

        return parse_audit(data, Path(path))
    if data.get("kind") == "review" or "schema_version" in data:
        from voirdire.review.receipts import parse_reviewer_receipt

        return parse_reviewer_receipt(data, Path(path))
    return parse_receipt(data, Path(path))


def write_junit(result: Receipt | Verification, path: Path | str) -> None:
    """Write a receipt or a verification as JUnit XML, with one test for each bar."""
    from voirdire.report.junit import receipt_junit, verification_junit

    xml = receipt_junit(result) if isinstance(result, Receipt) else verification_junit(result)
    write_text(Path(path), xml)
