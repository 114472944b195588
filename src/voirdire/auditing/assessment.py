"""From an audit's evidence to its findings. Nothing here reads a file."""

from typing import Any

import numpy as np

from voirdire.auditing.classes import class_figures, confusion
from voirdire.auditing.corrected import corrected
from voirdire.auditing.evidence import CAUSES, Evidence
from voirdire.auditing.figures import AuditFindings, Slice
from voirdire.auditing.raters import ceiling
from voirdire.auditing.scores import score_figures
from voirdire.auditing.settings import ONLY, Settings
from voirdire.auditing.sheet import Sheet, arrange


def assess_audit(evidence: Evidence, settings: Settings) -> AuditFindings:
    sheets = _sheets(evidence)
    return AuditFindings(
        **_findings(evidence, sheets, settings),
        ceiling=ceiling(sheets, evidence.labels, settings),
        slices=_slices(evidence, settings) if settings.by else [],
    )


def _sheets(evidence: Evidence) -> dict[str, Sheet]:
    return {dimension: arrange(evidence, dimension) for dimension in evidence.marks}


def _findings(evidence: Evidence, sheets: dict[str, Sheet], settings: Settings) -> dict[str, Any]:
    answered = {name: marks.answered for name, marks in evidence.marks.items()}
    causes = sum(
        np.bincount(marks.causes[answered[name]].ravel(), minlength=len(CAUSES))
        for name, marks in evidence.marks.items()
    )
    counts = dict(zip(CAUSES, np.asarray(causes).tolist(), strict=True))
    rows = int(np.any(list(answered.values()), axis=0).sum())
    runs = max(sheet.verdicts.shape[1] for sheet in sheets.values())
    if evidence.scale:
        metrics, matrix = score_figures(sheets, evidence.scale, settings), {}
    elif rows:
        metrics = class_figures(sheets[ONLY], evidence, settings)
        matrix = confusion(sheets[ONLY], evidence.labels, settings)
    else:
        metrics, matrix = {}, {}
    return {
        "items": rows // runs,
        "runs": runs,
        "unlabelled": len(evidence.items) - rows,
        "failures": {cause: count for cause, count in sorted(counts.items()) if cause and count},
        "metrics": metrics,
        "confusion": matrix,
        "corrected": corrected(evidence, settings) if settings.corrected else {},
    }


def _slices(evidence: Evidence, settings: Settings) -> list[Slice]:
    order = np.argsort(evidence.slices, kind="stable")
    members = np.split(order, np.bincount(evidence.slices).cumsum()[:-1])
    slices = []
    for names, rows in zip(evidence.slice_names, members, strict=True):
        own = evidence.take(rows)
        by = dict(zip(settings.by, names, strict=True))
        slices.append(Slice(by=by, **_findings(own, _sheets(own), settings)))
    return slices
