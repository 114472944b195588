"""An audit as a page."""

from collections.abc import Iterator

import numpy as np

from voirdire.auditing.gathering import Gathered
from voirdire.auditing.receipt import Audit
from voirdire.auditing.sheet import arrange
from voirdire.auditing.table import Source
from voirdire.auditing.verdicts import Recorded, count_verdicts, worst_verdicts
from voirdire.gym.chart import chart
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.report.audit import audit_blocks
from voirdire.report.blocks import Bullets, Text, with_interval
from voirdire.report.html.assessment import bars_picture, confusion_pictures, figure_span
from voirdire.report.html.cases import FAILURE, MISS, RIGHT
from voirdire.report.html.listing import MOST_ITEMS, Entry, Listing
from voirdire.report.html.page import Page, split_opening, without
from voirdire.report.html.pictures import Intervals, Picture
from voirdire.report.html.scores import ranges_picture

_LEADING = ("recall", "false_alarm", "accuracy", "mean_kendall_tau", "kendall_tau")
_ROWS = "Misses come first. Open a row for its cells as they were recorded."


def audit_page(audit: Audit, rows: Gathered, source: Source) -> Page:
    worst = worst_verdicts(audit.evidence, rows, source, audit.settings, MOST_ITEMS)
    title, (unverified, *facts), tables = split_opening(audit_blocks(audit))
    confusion = confusion_pictures(audit.confusion, audit.runs * (1 + bool(audit.settings.swapped)))
    leading = [name for name in _LEADING if name in audit.metrics][:2] or [*audit.metrics][:1]
    found = ", and ".join(
        f"{name} is {with_interval(figure.value, figure.low, figure.high)}"
        for name in leading
        if (figure := audit.metrics[name])
    )
    columns = ["expected", "judged", "dimension", "category"]
    return Page(
        "Audit",
        title,
        Text("measured, not admitted"),
        [Text(f"Against the known answers, {found}."), unverified, *facts, Bullets(audit.notes)],
        [bars_picture([], audit.metrics), *_ranges(audit), *_slices(audit, leading), *confusion],
        Listing(columns, map(_entry, worst), count_verdicts(audit.evidence), _ROWS),
        without(tables, "Notes", *["Confusion"] * len(confusion)),
    )


def _ranges(audit: Audit) -> Iterator[Picture]:
    evidence = audit.evidence
    for dimension in evidence.marks if evidence.scale else ():
        sheet, scale = arrange(evidence, dimension), evidence.scale or (0, 1)
        ranges = np.stack(sheet.answers.ends(audit.settings.within), axis=1).clip(*scale)
        scores = sheet.verdicts[..., 0].clip(*scale)
        yield ranges_picture(chart(ScoreSheet(ranges, scores, sheet.groups, scale, 0)), dimension)


def _slices(audit: Audit, metrics: list[str]) -> Iterator[Picture]:
    for name in metrics:
        spans = [
            figure_span(", ".join(value or "(blank)" for value in part.by.values()), figure)
            for part in audit.slices
            if (figure := part.metrics.get(name)) and figure.items
        ]
        if spans:
            spans.sort(key=lambda span: span.value or 0, reverse=name == "false_alarm")
            title = f"{name.replace('_', ' ').capitalize()} by {' and '.join(audit.settings.by)}"
            yield Intervals(title, "The weakest comes first.", spans)


def _entry(row: Recorded) -> Entry:
    outcome = FAILURE if row.failed else MISS if row.missed else RIGHT
    return Entry(row.id, outcome, [row.expected, row.judged, row.dimension, row.slice], row.cells)
