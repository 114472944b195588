"""A review and a promotion as a pack stores them, in records that research-os reads too."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field, JsonValue

from voirdire.admission.bindings import JudgeBinding
from voirdire.judges.review.decisions import Decision
from voirdire.judges.review.findings import Confidence, Lenient, Pass, Severity
from voirdire.result import Result
from voirdire.review.reading import Verbatim

DEFAULT_PROFILE = "default"
FRAME_EXCLUDED = "frame_excluded"


def timestamp() -> str:
    """Now, in the one spelling that sorts as text among research-os's."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _Stored(Verbatim):
    def as_json(self) -> dict[str, Any]:
        """Only the keys that were given: research-os takes an absent key, but not a null one."""
        return self.model_dump(mode="json", exclude_unset=True)


class Finding(_Stored):
    finding_id: str
    section_id: str
    claim_ids: list[str]
    source_ids: list[str]
    category: str
    severity: Severity
    summary: str
    evidence: str
    required_action: str
    confidence: Confidence
    reviewer: str
    """`heuristic`, or `ollama-intern` for any model: research-os knows no other name."""
    review_method: str
    passes: list[Pass] = Field(default_factory=list)
    """Every pass that made this finding."""
    created_at: str


class ClaimReview(_Stored):
    claim_id: str
    decision: Decision | Literal["frame_excluded"]
    reason: str
    finding_ids: list[str]
    reviewer: str
    review_method: str
    created_at: str
    profile: str = DEFAULT_PROFILE


class Provenance(Lenient):
    """What a review was made from and by, so that promotion can tell if either has changed."""

    format_version: Literal[1]
    claims_digest: str
    triaged_only: bool
    preset: str | None
    """The name under which the pack declares the reviewer, if it does."""
    flags: dict[str, JsonValue]
    judge: JudgeBinding | None
    """Null if no model took part."""
    review_window: int | None


class Review(_Stored, Result):
    """What `review.json` holds."""

    section_id: str
    reviewer: str
    review_method: str
    reviewed_at: str
    candidate_claims: int
    findings: list[Finding]
    claim_reviews: list[ClaimReview]
    decision_counts: dict[str, int]
    severity_counts: dict[str, int]
    llm_findings_rejected_ungrounded: int
    promoted_to_reviewed: bool
    reviewer_options: dict[str, JsonValue] = Field(default_factory=dict)
    profile: str = DEFAULT_PROFILE
    windows_total: int = 0
    windows_failed: int = 0
    failed_reviewers: list[str] = Field(default_factory=list)
    voirdire: Provenance | None = None
    """Absent from a review that research-os made."""

    @property
    def complete(self) -> bool:
        """Whether every pass read every claim."""
        return not (self.windows_failed or self.failed_reviewers)

    @property
    def all_accepted(self) -> bool:
        decisions = {review.decision for review in self.claim_reviews} - {FRAME_EXCLUDED}
        return decisions == {Decision.ACCEPTED}


class CalibrationSummary(Lenient):
    fixture: str | None = None
    good_false_positive_rate: str | None = None
    bad_any_flag_recall: str | None = None
    strict_category_recall: str | None = None
    unsupported_claim_recall: str | None = None
    notes: str | None = None


Verification = Literal["verified", "unbound", "unverified"]


class Promotion(Lenient):
    """What `review-active.json` holds."""

    active_profile: str
    promoted_at: str
    promoted_method: str
    promoted_reviewer: str
    promotion_reason: str = ""
    calibration_summary: CalibrationSummary | None = None
    verification: Verification = "unverified"
    """`unbound` rests on a research-os receipt, which names no prompt, digest or suite."""
    receipt: str | None = None
    """The receipt that was checked, relative to the pack."""
