"""A section's review, and a promotion, as blocks."""

from collections.abc import Iterator, Mapping

from voirdire.judges.review.decisions import Decision
from voirdire.judges.text import as_text
from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, Tone, counted, show_counts
from voirdire.review.records import Finding, Promotion, Review

HELD_ON_TERMINAL = 20
_CLAIM_COLUMNS = ("claim", "decision", "reason")

_VERIFICATIONS: dict[str, Text] = {
    "verified": Text("verified: a current receipt admits the reviewer that made it.", "good"),
    "unbound": Text(
        "unbound: its receipt is from research-os and carries no hashes, so nothing ties it to "
        "this reviewer. `voirdire calibrate` writes one that does.",
        "unsure",
    ),
    "unverified": Text(
        "unverified: the profile has no receipt. `voirdire calibrate` writes one.", "unsure"
    ),
}


def review_blocks(review: Review, *, full: bool = True) -> list[Block]:
    """The whole review, or with `full=False` the totals and the first claims held back."""
    counts = [(name, f"{count:,}") for name, count in review.decision_counts.items()]
    blocks: list[Block] = [
        Heading(f"Review of {review.section_id} by {review.profile}", 1),
        Table((), list(_totals(review))),
        *options_blocks(review.reviewer_options),
        Heading("Decisions"),
        Table(["decision", "claims"], counts),
    ]
    if review.failed_reviewers:
        blocks += [
            Heading("Windows that failed"),
            Text("No claim in these windows is accepted.", "bad"),
            Bullets(review.failed_reviewers[: None if full else HELD_ON_TERMINAL]),
        ]
    claims = review.claim_reviews
    if full:
        blocks += [Heading("Findings"), *([] if review.findings else [Text("None.")])]
        blocks += [block for finding in review.findings for block in _finding(finding)]
    else:
        claims = [claim for claim in claims if claim.decision != Decision.ACCEPTED]
    shown = claims if full else claims[:HELD_ON_TERMINAL]
    if shown:
        rows = [(c.claim_id, Text(c.decision, _tone(c.decision)), c.reason) for c in shown]
        blocks += [Heading("Claims" if full else "Held back"), Table(_CLAIM_COLUMNS, rows)]
    if len(shown) < len(claims):
        blocks.append(Text(f"and {len(claims) - len(shown):,} more, in review.md", "quiet"))
    return blocks


def options_blocks(options: Mapping[str, object]) -> Iterator[Block]:
    if options:
        yield Heading("Reviewer options")
        yield Bullets([f"{name}: {as_text(value)}" for name, value in options.items()])


def _tone(decision: str) -> Tone:
    return (
        "good" if decision == Decision.ACCEPTED else "bad" if decision == "rejected" else "unsure"
    )


def _totals(review: Review) -> Iterator[tuple[str, str]]:
    yield "reviewed", review.reviewed_at
    yield "passes", review.review_method
    if review.voirdire and review.voirdire.judge:
        models = review.voirdire.judge.models.values()
        yield "model", ", ".join(dict.fromkeys(identity.model for identity in models))
    yield "claims", f"{review.candidate_claims:,}"
    yield "findings", show_counts(review.severity_counts)
    if dropped := review.llm_findings_rejected_ungrounded:
        yield "dropped", f"{counted(dropped, 'finding')} with no known category, claim or source"
    if review.windows_total:
        yield "windows", f"{review.windows_total:,}, of which {review.windows_failed:,} failed"


def _finding(finding: Finding) -> Iterator[Block]:
    yield Heading(f"{finding.category} ({finding.severity}): {finding.finding_id}", 3)
    yield Text(finding.summary)
    details = {
        "claims": ", ".join(finding.claim_ids),
        "evidence": finding.evidence,
        "required action": finding.required_action,
        "found by": ", ".join(finding.passes) or finding.review_method,
        "confidence": finding.confidence,
    }
    yield Bullets([f"{name}: {text}" for name, text in details.items() if text])


def promotion_blocks(section_id: str, promotion: Promotion) -> list[Block]:
    summary = promotion.calibration_summary or ()
    rows = [("reason", promotion.promotion_reason), ("receipt", promotion.receipt), *summary]
    return [
        Heading(f"{promotion.active_profile} is now the review of {section_id}", 1),
        _VERIFICATIONS[promotion.verification],
        Table((), [(name, value) for name, value in rows if value]),
    ]
