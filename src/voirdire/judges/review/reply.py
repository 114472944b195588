"""Reading the findings in a reviewer's reply."""

from typing import Any

from pydantic import JsonValue

from voirdire.files.rows import fold
from voirdire.judges.review.findings import CONFIDENCES, SEVERITIES, Category, Fault, Pass
from voirdire.judges.review.prompts import Window
from voirdire.judges.text import as_text, clip

TEXT_CHARACTERS = 2000

_CATEGORIES = {fold(category): category for category in Category}


class Findings:
    """The `Reading` of `{"findings": [...]}`."""

    keys = ("findings",)

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        findings = reply["findings"]
        if not isinstance(findings, list) or not all(isinstance(f, dict) for f in findings):
            raise ValueError("`findings` is not a list of objects")
        return findings

    def from_text(self, text: str) -> JsonValue:
        return None


def read_fault(finding: dict[str, Any], found_by: Pass, window: Window) -> Fault | None:
    """A finding as the model wrote it, or `None` if it names no fault in a claim of the window."""
    values = {key.strip().lower(): value for key, value in finding.items()}

    def text(key: str) -> str:
        return "" if values.get(key) is None else clip(as_text(values[key]), TEXT_CHARACTERS)

    named = _names(values.get("claim_ids", values.get("claim_id")))
    claims = [claim for claim in window.claims if claim.claim_id in named]
    category = _CATEGORIES.get(fold(text("category")))
    known_sources = {source for claim in window.claims for source in claim.source_ids}
    sources = _names(values.get("source_ids"))
    if not (category and claims and text("summary") and sources <= known_sources):
        return None
    return Fault(
        found_by,
        category,
        next((s for s in SEVERITIES if s == text("severity").lower()), "warn"),
        tuple(claim.claim_id for claim in claims),
        tuple(sorted(sources or {source for claim in claims for source in claim.source_ids})),
        text("summary"),
        text("evidence"),
        text("required_action"),
        next((c for c in CONFIDENCES if c == text("confidence").lower()), "low"),
    )


def _names(value: object) -> set[str]:
    listed = value if isinstance(value, list) else [value]
    return {name for entry in listed if entry is not None and (name := as_text(entry).strip())}
