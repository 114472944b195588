"""Auditing verdicts that another tool recorded."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from voirdire.admission.receipt import read_receipt_data
from voirdire.api.reports import write_markdown, write_page
from voirdire.auditing.gathering import gather
from voirdire.auditing.receipt import RECEIPT_KIND, Audit, run_audit
from voirdire.auditing.settings import Kind, OneOrMore, Options, Settings
from voirdire.auditing.table import Source
from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.files.storage import write_text
from voirdire.report.audit import audit_blocks
from voirdire.report.html.audit import audit_page


def audit(
    source: Source,
    *,
    kind: Kind,
    expected: OneOrMore,
    judged: str,
    expected_from: Source | None = None,
    receipt: Path | str | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Measure recorded verdicts against known answers, with no model call.

    Args:
        source: A CSV, TSV, JSON, JSONL or xlsx file, an Inspect AI log, promptfoo results, a
            pandas or Polars DataFrame, a mapping of columns, or an iterable of dicts.
        kind: `label`, `score` or `pair`.
        expected: The column of known answers, or one column for each rater.
        judged: The column of verdicts. An empty one is a judge failure.
        expected_from: A second source that holds `expected`, joined by id.
        receipt: A `.json` file to write the receipt to, with Markdown and HTML siblings.
        options: The command's other options, with underscores for hyphens.

    Raises:
        InputError: For a bad file or option, with its cause and its fix.
    """
    given = {"kind": kind, "expected": expected, "judged": judged, **options}
    settings = validate(Settings, given, "audit")
    path = None if receipt is None else _receipt_path(Path(receipt))
    rows = gather(source, expected_from, settings)
    result = run_audit(rows, source, expected_from, settings)
    if path:
        write_text(path, result.to_json())
        write_markdown(audit_blocks(result), path)
        write_page(audit_page(result, rows, source), path)
    return result


async def audit_async(
    source: Source,
    *,
    kind: Kind,
    expected: OneOrMore,
    judged: str,
    expected_from: Source | None = None,
    receipt: Path | str | None = None,
    **options: Unpack[Options],
) -> Audit:
    """`audit`, in a thread, so that a large file doesn't hold up the event loop."""
    return await asyncio.to_thread(
        audit,
        source,
        kind=kind,
        expected=expected,
        judged=judged,
        expected_from=expected_from,
        receipt=receipt,
        **options,
    )


def _receipt_path(path: Path) -> Path:
    """Only an earlier audit's receipt is ever replaced."""
    if path.suffix != ".json":
        raise InputError(f"the receipt's name must end in .json, as {path.stem or 'audit'}.json")
    with suppress(InputError):
        if read_receipt_data(path).get("receipt_kind") == RECEIPT_KIND:
            return path
    for taken in (path, path.with_suffix(".md"), path.with_suffix(".html")):
        if taken.exists():
            raise InputError(f"{taken} exists and is no audit's receipt; choose another name")
    return path
