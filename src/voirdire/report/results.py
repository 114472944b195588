"""Results in a notebook, as DataFrames and as CSV."""

import csv
from collections.abc import Callable, Iterable
from io import StringIO
from pathlib import Path
from typing import Any

from voirdire.admission.comparison import Comparison
from voirdire.admission.flips import Probing
from voirdire.admission.planning import Plan
from voirdire.admission.receipt import Receipt
from voirdire.admission.verify import Verification
from voirdire.auditing.receipt import Audit
from voirdire.errors import InputError, suggest
from voirdire.files.cells import cell_text
from voirdire.files.storage import write_text
from voirdire.gym.records import CrossModelReport, GymHistory, GymReport
from voirdire.report import rows
from voirdire.report.audit import audit_blocks
from voirdire.report.blocks import Block, Bullets, Heading, Text
from voirdire.report.comparison import comparison_blocks
from voirdire.report.gym.run import gym_blocks
from voirdire.report.gym.tables import cross_model_blocks, history_blocks
from voirdire.report.html.document import ASSETS, asset
from voirdire.report.html.markup import render_blocks, tag
from voirdire.report.plan import plan_blocks
from voirdire.report.probe import probing_blocks
from voirdire.report.receipt import receipt_blocks
from voirdire.report.review import review_blocks
from voirdire.report.review_receipt import research_os_blocks
from voirdire.report.safety import inert_cell
from voirdire.report.seed import seeding_blocks
from voirdire.report.study.dry_run import dry_run_blocks
from voirdire.report.study.reading import reading_blocks
from voirdire.review.records import Review
from voirdire.review.research_os import ResearchOsReceipt
from voirdire.seeding.planting import Seeding
from voirdire.study.dry_run import DryRun
from voirdire.study.results import Reading

MISSES_IN_A_NOTEBOOK = 5

Tables = Callable[[Any], dict[str, Iterable[rows.Row]]]


def _verification_blocks(result: Verification) -> list[Block]:
    verdict = Text("verified", "good") if result else Text("not verified", "bad")
    return [Heading(result.profile, 1), verdict, Bullets([*result.problems, *result.notes])]


_FORMS: dict[type, tuple[Callable[[Any], Iterable[Block]], Tables]] = {
    Receipt: (lambda r: receipt_blocks(r, full=False), rows.of_receipt),
    Verification: (_verification_blocks, rows.of_verification),
    Plan: (plan_blocks, rows.of_plan),
    Comparison: (lambda r: comparison_blocks(r, full=False), rows.of_comparison),
    Probing: (lambda r: probing_blocks(r, full=False), rows.of_probing),
    Audit: (lambda r: audit_blocks(r, full=False), rows.of_audit),
    Seeding: (seeding_blocks, rows.of_seeding),
    Review: (lambda r: review_blocks(r, full=False), rows.of_review),
    ResearchOsReceipt: (research_os_blocks, rows.of_research_os),
    GymReport: (lambda r: gym_blocks(r, MISSES_IN_A_NOTEBOOK), rows.of_gym),
    GymHistory: (history_blocks, rows.of_history),
    CrossModelReport: (cross_model_blocks, rows.of_cross_model),
    DryRun: (dry_run_blocks, rows.of_dry_run),
    Reading: (lambda r: reading_blocks(r, full=False), rows.of_reading),
}


def _forms(record: object) -> tuple[Callable[[Any], Iterable[Block]], Tables]:
    return next(forms for kind, forms in _FORMS.items() if isinstance(record, kind))


def notebook_html(record: object) -> str:
    """With no script, since notebooks strip them, and with `$` kept from being read as maths."""
    blocks = render_blocks(_forms(record)[0](record))
    style = tag("style", asset(ASSETS / "notebook.css"))
    return str(tag("div", style, blocks, class_="voirdire tex2jax_ignore mathjax_ignore"))


def _table(record: object, name: str | None) -> list[rows.Row]:
    tables = _forms(record)[1](record)
    if name is not None and name not in tables:
        raise InputError(f"this result has no table {name!r}; {suggest(name, [*tables])}")
    return [*tables[name or next(iter(tables))]]


def to_frame(record: object, name: str | None) -> Any:
    table = _table(record, name)
    try:
        import pandas  # type: ignore[import-untyped, unused-ignore]
    except ModuleNotFoundError:
        raise InputError("a DataFrame needs pandas: pip install pandas, or use to_csv") from None
    return pandas.DataFrame(table)


def write_csv(record: object, name: str | None, path: Path) -> None:
    table = _table(record, name)
    columns = [*dict.fromkeys(column for row in table for column in row)]
    text = StringIO()
    # Quoting every cell keeps it whole where a spreadsheet splits on semicolons.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [inert_cell(cell_text(cell)) for cell in cells]
        for cells in [columns, *(map(row.get, columns) for row in table)]
    )
    write_text(path, f"\ufeff{text.getvalue()}")  # without the mark, Excel misreads UTF-8
