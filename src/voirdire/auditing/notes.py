"""What an audit assumed or left out, and the option that would change it."""

from collections.abc import Iterator

import numpy as np

from voirdire.auditing.cells import Cells
from voirdire.auditing.evidence import Evidence, customary_scale
from voirdire.auditing.figures import AuditFindings
from voirdire.judges.ranges import Range, show_range
from voirdire.judges.text import clip

_EXAMPLES = 3
_FEW_GROUPS = 30
_EXAMPLE_CHARACTERS = 40
_FIXES = {
    "label": "If one is a label, list it in --labels, or --map it to one.",
    "score": "If one is a score, check --scale, or --map it to a number.",
    "pair": "If one names a winner, --map it to A, B or tie.",
}


def notes(cells: Cells, evidence: Evidence, findings: AuditFindings) -> Iterator[str]:
    settings = cells.settings
    if cells.unread:
        examples = ", ".join(
            f"{clip(text, _EXAMPLE_CHARACTERS)!r} ({times:,})"
            for text, times in cells.unread.most_common(_EXAMPLES)
        )
        fix = _FIXES["score" if settings.has_threshold else settings.kind]
        yield f"Some cells hold no verdict, and count as failures: {examples}. {fix}"
    yield from _row_notes(cells, evidence, findings)
    if settings.kind == "label" and not (settings.labels or settings.has_threshold):
        yield from _slips(findings.confusion)
    if settings.kind == "label" and not settings.flag:
        yield "For recall and false alarms, name the labels that mean trouble with --flag."
    if evidence.scale and not settings.scale:
        yield _scale_note(evidence, evidence.scale)
    if settings.kind == "pair" and not settings.swapped:
        yield "One order can't show a lean to one position; give the other with --swapped."


def _slips(confusion: dict[str, dict[str, int]]) -> Iterator[str]:
    """A mistyped known answer becomes a label of its own, which no judge would give."""
    unsaid = [
        f"{clip(label, _EXAMPLE_CHARACTERS)!r}"
        for label, row in confusion.items()
        if any(row.values()) and not any(other[label] for other in confusion.values())
    ]
    if 0 < len(unsaid) < len(confusion):
        names = ", ".join(unsaid[:_EXAMPLES])
        yield f"Known answers that the judge never gives: {names}. If one is a slip, --map it."


def _row_notes(cells: Cells, evidence: Evidence, findings: AuditFindings) -> Iterator[str]:
    if cells.rows.skipped:
        yield f"Answered items with no verdict were left out: {cells.rows.skipped:,}."
    if cells.settings.corrected:
        yield "Corrected figures hold only if the items to label were picked at random."
    elif findings.unlabelled:
        yield (
            f"Rows with no known answer aren't measured: {findings.unlabelled:,}. If the answered "
            "ones were picked at random, --corrected estimates the truth over all of them."
        )
    if "group" in cells.rows.verdicts.columns and not cells.settings.group:
        groups = len(np.unique(evidence.groups))
        if groups < min(_FEW_GROUPS, findings.items):
            yield (
                f"The column `group` joins the items in {groups} groups, which widens the "
                "intervals. If it doesn't mean a shared source, name another with --group."
            )
    if findings.runs == 1 and np.bincount(evidence.items).max() > 1:
        yield (
            "Some rows share an id. Each counts as an item, in one group with the others; if they "
            "are one item's raters or parts, see --rater and --combine."
        )
    if findings.ceiling and findings.ceiling.tied:
        yield f"Ties between raters went to the first of them: {findings.ceiling.tied:,}."


def _scale_note(evidence: Evidence, scale: Range) -> str:
    note = f"The scale was taken to be {show_range(scale)}; --scale sets it."
    low, high = customary_scale(*(end for m in evidence.marks.values() for end in (m.low, m.high)))
    outside = sum(
        int(((m.verdicts < low) | (m.verdicts > high)).sum()) for m in evidence.marks.values()
    )
    if not outside or (low, high) == scale:
        return note
    return (
        f"{note} The known answers fit {show_range((low, high))}, and scores outside that "
        f"({outside:,}) would then be failures."
    )
