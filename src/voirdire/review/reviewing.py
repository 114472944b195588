"""Reviewing a section: the model's passes, the structural checks, and a decision on each claim."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Any

from voirdire.admission.bindings import bind_judge
from voirdire.engine.engine import Job
from voirdire.errors import InputError, ModelError
from voirdire.judges.review.decisions import Decision, by_claim, decide
from voirdire.judges.review.findings import SEVERITIES, Fault
from voirdire.judges.review.profile import ReviewProfile
from voirdire.judges.review.reviewer import Reading
from voirdire.judges.text import clip
from voirdire.review.pack import PackClaim, Section, claims_digest
from voirdire.review.records import (
    DEFAULT_PROFILE,
    FRAME_EXCLUDED,
    ClaimReview,
    Finding,
    Provenance,
    Review,
    timestamp,
)
from voirdire.review.structural import structural_faults

MODEL_REVIEWER = "ollama-intern"
RETRY_ADVICE = (
    "Running it again asks the calls that were lost on the way. A reply that came is kept: "
    "try a smaller --review-window, or --fresh to ask anew."
)
_REASON_CHARACTERS = 200


class ReviewFailedError(ModelError):
    """No window was reviewed, so nothing was written."""

    code = "REVIEWER_CASCADE_FAILED"


@dataclass(frozen=True)
class Commission:
    """Who is to review, and under which name."""

    name: str
    reviewer: ReviewProfile | None
    """`None` for the structural checks alone."""
    preset: str | None
    flags: Mapping[str, Any]
    triaged_only: bool


async def review_section(section: Section, commission: Commission, job: Job) -> Review:
    """Review the candidate claims. Nothing is written but the ledger."""
    candidates = section.candidates(triaged_only=commission.triaged_only)
    if not candidates:
        which = "selected by triage" if commission.triaged_only else "with review_state candidate"
        raise InputError(f"{section.folder / 'claims.jsonl'} has no claim {which}")
    claims = [claim for claim in candidates if not claim.frame_excluded]
    # These come first, so that a bad file is found before any call is paid for.
    structural = structural_faults(claims, section.evidence(claims), date.today())
    profile, binding = commission.reviewer, None
    readings: list[Reading] = []
    if profile:
        judge = profile.judge(section.pack)
        async with judge.opened(job):
            readings = (await judge.read(judge.windows(section.id, section.purpose, claims)))[1]
        binding = bind_judge(profile, judge, section.pack)
    failures = list(_failures(readings))
    if readings and all(len(r.failures) == len(r.answers) for r in readings):
        job.finish()  # or --fresh, which the advice names, would resume this attempt
        problem = InputError.listing(f"the review of {section.id}", failures)
        raise ReviewFailedError(
            f"{problem}\nNo window was reviewed ({ReviewFailedError.code}), so nothing was "
            f"written and earlier records stand. {RETRY_ADVICE}"
        )

    passes = [*(binding.models if binding else ()), "heuristic"]
    stamp: dict[str, Any] = {
        "reviewer": MODEL_REVIEWER if profile else "heuristic",
        "review_method": "+".join(passes),
    }
    named = {} if commission.name == DEFAULT_PROFILE else {"profile": commission.name}
    now = timestamp()
    faults = [*(fault for reading in readings for fault in reading.faults), *structural]
    findings = _pooled(faults, section.id, now)
    reviews = [
        ClaimReview(**decided, **stamp, **named, created_at=now)
        for decided in _decided(candidates, faults, findings, readings)
    ]
    decisions = Counter(review.decision for review in reviews)
    severities = Counter(finding.severity for finding in findings)
    optional: dict[str, Any] = {
        **named,
        **({"reviewer_options": profile.options} if profile and profile.options else {}),
        **({"windows_total": len(readings)} if profile else {}),
        **({"windows_failed": sum(bool(r.failures) for r in readings)} if profile else {}),
        **({"failed_reviewers": failures} if failures else {}),
    }
    return Review(
        section_id=section.id,
        **stamp,
        reviewed_at=now,
        candidate_claims=len(candidates),
        findings=findings,
        claim_reviews=reviews,
        decision_counts={decision.value: 0 for decision in Decision} | decisions,
        severity_counts={severity: severities[severity] for severity in SEVERITIES},
        llm_findings_rejected_ungrounded=sum(reading.dropped for reading in readings),
        promoted_to_reviewed=False,
        **optional,
        voirdire=Provenance(
            format_version=1,
            claims_digest=claims_digest(candidates),
            triaged_only=commission.triaged_only,
            preset=commission.preset,
            flags={key: value for key, value in commission.flags.items() if value is not None},
            judge=binding,
            review_window=profile.review_window if profile else None,
        ),
    )


def _failures(readings: Sequence[Reading]) -> Iterable[str]:
    for number, reading in enumerate(readings, 1):
        for name, failed in reading.failures.items():
            reason = clip(failed.reason, _REASON_CHARACTERS)
            yield f"{name}, window {number} of {len(readings)}: {failed.failure} ({reason})"


def _pooled(faults: Iterable[Fault], section_id: str, now: str) -> list[Finding]:
    """Findings with the same category and claims become one: the most severe."""
    alike: dict[tuple[str, str], list[Fault]] = {}
    for fault in faults:
        alike.setdefault((fault.category, ",".join(sorted(fault.claim_ids))), []).append(fault)
    findings = []
    for (category, claims), group in alike.items():
        worst = max(group, key=lambda fault: SEVERITIES.index(fault.severity))
        reviewer = "heuristic" if worst.found_by == "heuristic" else MODEL_REVIEWER
        identity = sha256("|".join([section_id, category, claims, reviewer]).encode())
        findings.append(
            Finding(
                finding_id=f"fnd_{identity.hexdigest()[:12]}",
                section_id=section_id,
                claim_ids=list(worst.claim_ids),
                source_ids=list(worst.source_ids),
                category=worst.category.value,
                severity=worst.severity,
                summary=worst.summary,
                evidence=worst.evidence,
                required_action=worst.required_action,
                confidence=worst.confidence,
                reviewer=reviewer,
                review_method=worst.found_by,
                passes=list(dict.fromkeys(fault.found_by for fault in group)),
                created_at=now,
            )
        )
    return findings


def _decided(
    claims: Sequence[PackClaim],
    faults: Iterable[Fault],
    findings: Sequence[Finding],
    readings: Sequence[Reading],
) -> Iterable[dict[str, Any]]:
    faults_of = by_claim(faults)
    findings_of = by_claim(findings)
    failures_of = {name: r.failures for r in readings for name in r.window.claim_ids}
    for claim in claims:
        own, failures = findings_of[claim.claim_id], failures_of.get(claim.claim_id, {})
        decision: str = decide(faults_of[claim.claim_id], reviewed=not failures)
        reasons = [
            *(f"not reviewed by the {name} pass ({f.failure})" for name, f in failures.items()),
            *(f"{f.category} ({f.severity})" for f in own if f.severity != "info"),
        ]
        if claim.frame_excluded:
            decision = FRAME_EXCLUDED
            why = (claim.frame_exclusion_reason, claim.frame_exclusion_rationale)
            reasons = ["excluded before review", *filter(None, why)]
        yield {
            "claim_id": claim.claim_id,
            "decision": decision,
            "reason": "; ".join(reasons) or "no finding holds it back",
            "finding_ids": [finding.finding_id for finding in own],
        }
