"""Reviewing a research pack's claims, and promoting a review."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from voirdire.admission.receipt import ReceiptError
from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.engine.progress import Progress
from voirdire.files.storage import safe_name
from voirdire.judges.pack import Pack
from voirdire.report.markdown import to_markdown
from voirdire.report.review import review_blocks
from voirdire.result import Result
from voirdire.review import store
from voirdire.review.pack import Section, open_section
from voirdire.review.presets import Reviewers
from voirdire.review.promotion import (
    DEFAULT_REASON,
    SHORTEST_REASON,
    PromotionRefusedError,
    find_standing,
    review_problems,
    summarize,
)
from voirdire.review.records import (
    DEFAULT_PROFILE,
    CalibrationSummary,
    Promotion,
    Review,
    timestamp,
)
from voirdire.review.reviewing import Commission, review_section


@dataclass(frozen=True)
class ReviewResult(Result):
    """A review, and where it went."""

    review: Review
    path: Path
    """The profile's own `review.json`."""
    canonical: bool
    """Whether it became the section's review, as the active profile's does."""
    withheld: list[str]
    """Why it didn't, although the profile is the promoted one."""
    calls_made: int

    @property
    def decisions(self) -> dict[str, str]:
        """By claim."""
        return {review.claim_id: str(review.decision) for review in self.review.claim_reviews}

    @property
    def exit_code(self) -> int:
        return 1 if self.withheld else 0 if self.review.complete else 3

    def _record(self) -> object:
        return self.review

    def __repr__(self) -> str:
        return f"<ReviewResult {self.review.decision_counts}, at {self.path}>"


async def review_claims_async(
    section: str,
    *,
    pack: Path | str = ".",
    preset: str | None = None,
    profile: str = DEFAULT_PROFILE,
    model: str | None = None,
    general_model: str | None = None,
    critic_model: str | None = None,
    two_pass: bool | None = None,
    review_window: int | None = None,
    options: Mapping[str, JsonValue] | None = None,
    concurrency: int | None = None,
    heuristic_only: bool = False,
    triaged_only: bool = False,
    fresh: bool = False,
    progress: bool | Progress = True,
) -> ReviewResult:
    """Review a section's candidate claims, and write the review. Calling it again resumes it.

    A claim whose window failed is never accepted, and `result.review.complete` is then false.

    Args:
        section: Its id in the pack's `research.yaml`.
        pack: The folder with `research.yaml`.
        preset: The reviewer's settings, by name; by default those named like the profile.
        profile: The name that the review is kept under, and whose receipt vouches for it.
        model: For both passes. With no model named anywhere, the embedded one reviews.
        general_model: For the general pass.
        critic_model: For the narrow critic.
        two_pass: Whether the narrow critic reads the claims too.
        review_window: The most claims in one request.
        options: Sampling options, added to the preset's.
        concurrency: The most calls in flight.
        heuristic_only: Run the structural checks and no model.
        triaged_only: Review only the claims that triage selected.
        fresh: Ask everything anew.
        progress: Whether to show progress on standard error, or where to send it.

    Raises:
        InputError: For a bad pack or setting, before any call is made.
        ModelError: If the model can't be reached, or no window was reviewed. Nothing is written.
    """
    found = Pack(pack)
    opened = open_section(found.root, section)
    reviewers = Reviewers(found)
    store.read_promotion(opened)  # a damaged one is reported before any call is paid for
    flags = {
        "model": model,
        "general_model": general_model,
        "critic_model": critic_model,
        "two_pass": two_pass,
        "review_window": review_window,
        "options": dict(options) if options else None,
        "concurrency": concurrency,
    }
    name = safe_name(profile, "profile")
    if preset is None and name in reviewers.names:
        preset = name
    reviewer = reviewers.declared(preset, flags) if preset else reviewers.find(name, flags)
    commission = Commission(name, None if heuristic_only else reviewer, preset, flags, triaged_only)
    with start_job(found.root, fresh=fresh, progress=progress) as job:
        review = await review_section(opened, commission, job)
        async with store.writing_to(opened):
            promotion = store.read_promotion(opened)
            active = name == (promotion.active_profile if promotion else DEFAULT_PROFILE)
            withheld = _doubts(found, name, review) if active and promotion else []
            canonical = active and not withheld
            # The status moves first, as the review records it; running again mends a crash between.
            if canonical and _mark_reviewed(opened, review):
                review = review.model_copy(update={"promoted_to_reviewed": True})
            markdown = to_markdown(review_blocks(review))
            path = store.write_review(opened, name, review, markdown)
            if canonical:
                store.write_canonical(opened, review, markdown, timestamp())
    return ReviewResult(review, path, canonical, withheld, job.budget.calls)


review_claims = blocking(review_claims_async)


def _mark_reviewed(section: Section, review: Review) -> bool:
    """A claim that neither triage nor the review has seen keeps its section gated."""
    unseen = review.voirdire and review.voirdire.triaged_only and section.untriaged()
    return review.all_accepted and not unseen and section.mark_reviewed()


def _doubts(pack: Pack, name: str, review: Review) -> list[str]:
    """A promoted profile writes the section's records only while its receipt still holds."""
    try:
        return find_standing(pack, name, review).problems
    except ReceiptError as error:
        return [str(error)]


@dataclass(frozen=True)
class PromotionResult:
    promotion: Promotion
    """What `review-active.json` now holds."""
    path: Path
    section_reviewed: bool
    """Whether the section moved from `gated` to `reviewed`."""


async def promote_review_async(
    section: str,
    profile: str,
    *,
    pack: Path | str = ".",
    reason: str | None = None,
    bump_section_status: bool = False,
    summary: CalibrationSummary | None = None,
) -> PromotionResult:
    """Make a profile's review the section's own, if the profile's receipt allows. Calls no model.

    With no receipt it is promoted all the same, and recorded as `unverified`.

    Args:
        section: Its id in the pack's `research.yaml`.
        profile: The name that the review was made under.
        pack: The folder with `research.yaml`.
        reason: Why, in 8 characters or more.
        bump_section_status: Move a `gated` section to `reviewed` if every claim is accepted.
        summary: Recorded in place of the receipt's figures. The receipt is still checked.

    Raises:
        PromotionRefusedError: If the receipt doesn't admit the reviewer or is stale, or if the
            review is incomplete or out of date. Nothing is written.
        InputError: For an unknown section or profile, or a malformed receipt.
    """
    found = Pack(pack)
    opened = open_section(found.root, section)
    async with store.writing_to(opened):
        review = store.read_review(opened, profile)
        standing = find_standing(found, profile, review)
        standing.problems += review_problems(opened, review)
        if standing.problems:
            raise PromotionRefusedError(profile, standing)
        stated = (reason or "").strip()
        promotion = Promotion(
            active_profile=profile,
            promoted_at=timestamp(),
            promoted_method=review.review_method,
            promoted_reviewer=review.reviewer,
            promotion_reason=stated if len(stated) >= SHORTEST_REASON else DEFAULT_REASON,
            calibration_summary=summary or summarize(standing, review),
            verification=standing.verification,
            receipt=standing.path and standing.path.relative_to(found.root).as_posix(),
        )
        markdown = to_markdown(review_blocks(review))
        store.write_canonical(opened, review, markdown, promotion.promoted_at)
        store.write_promotion(opened, promotion)
        moved = bump_section_status and _mark_reviewed(opened, review)
    return PromotionResult(promotion, store.promotion_path(opened), moved)


promote_review = blocking(promote_review_async)
