"""Whether a review may become the section's own, and what is recorded of the evidence for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from voirdire.admission.bindings import judge_changes
from voirdire.admission.exam import set_exam
from voirdire.admission.figures import Status
from voirdire.admission.receipt import Receipt, read_receipt, read_receipt_data
from voirdire.admission.store import PARTIAL, receipts_folder
from voirdire.admission.verify import verify_exam
from voirdire.errors import VoirdireError
from voirdire.judges.pack import Pack
from voirdire.judges.profile import Profile
from voirdire.judges.review.decisions import Decision
from voirdire.judges.review.findings import Category
from voirdire.judges.review.profile import BUNDLED_SUITES, ReviewProfile
from voirdire.review.pack import PackClaim, Section, claims_digest
from voirdire.review.presets import Reviewers
from voirdire.review.receipts import parse_reviewer_receipt, reviewer_of
from voirdire.review.records import CalibrationSummary, Provenance, Review, Verification
from voirdire.review.research_os import ResearchOsReceipt
from voirdire.review.structural import structural_faults

DEFAULT_REASON = "promoted with no reason given"
SHORTEST_REASON = 8


class PromotionRefusedError(VoirdireError):
    """A review that the evidence doesn't allow to become the section's own."""

    def __init__(self, profile: str, standing: "Standing") -> None:
        super().__init__(f"{profile} is not promoted: {'; '.join(standing.problems)}")
        self.problems = standing.problems
        self.exit_code = 3 if standing.only_inconclusive else 1


@dataclass
class Standing:
    """What the pack's receipts say of the reviewer that made a review."""

    verification: Verification = "unverified"
    path: Path | None = None
    receipt: Receipt | ResearchOsReceipt | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def only_inconclusive(self) -> bool:
        status = self.receipt and self.receipt.status
        return status is Status.INCONCLUSIVE and len(self.problems) == 1


def review_problems(section: Section, review: Review) -> list[str]:
    """Why a review doesn't speak for the section's claims as they are now."""
    problems = []
    if not review.complete:
        problems.append("its review left some claims unread; review the section again")
    if made := review.voirdire:
        claims = section.candidates(triaged_only=made.triaged_only)
        if claims_digest(claims) != made.claims_digest:
            problems.append("the claims have changed since its review; review the section again")
        elif categories := _new_faults(section, claims, review):
            problems.append(
                "the evidence has changed since its review, and a claim that it accepted now has "
                f"{', '.join(categories)}; review the section again"
            )
    return problems


def _new_faults(section: Section, candidates: list[PackClaim], review: Review) -> list[Category]:
    """What the structural checks find today in the claims that a review accepted."""
    accepted = {r.claim_id for r in review.claim_reviews if r.decision == Decision.ACCEPTED}
    claims = [claim for claim in candidates if not claim.frame_excluded]
    faults = structural_faults(claims, section.evidence(claims), date.today())
    return sorted({f.category for f in faults if f.flags and not accepted.isdisjoint(f.claim_ids)})


def find_standing(pack: Pack, name: str, review: Review) -> Standing:
    """Check the profile's receipt; or, if it has none, that of the preset which it ran as is.

    Raises `ReceiptError` for a receipt that is malformed.
    """
    made, reviewers = review.voirdire, Reviewers(pack)
    declared = None
    if made and made.preset in reviewers.names:
        declared = reviewers.declared(str(made.preset), made.flags)
    if standing := _standing(pack, name, made, declared):
        return standing
    if made and made.judge and made.preset and declared:
        inherited = _standing(pack, made.preset, made, declared)
        receipt = inherited.receipt if inherited else None
        if isinstance(receipt, Receipt) and not judge_changes(receipt.judge, made.judge):
            standing = inherited
    return standing or Standing()


def _standing(
    pack: Pack, name: str, made: Provenance | None, declared: ReviewProfile | None
) -> Standing | None:
    folder = receipts_folder(pack.root, name)
    own = [declared.locate_suite(pack.root).name] if declared and declared.suite else []
    others = sorted(p for p in folder.glob("*.json") if not {".partial", ".tune"} & {*p.suffixes})
    paths = [*(folder / f"{suite}.json" for suite in (*own, *BUNDLED_SUITES)), *others]
    if not (path := next((path for path in paths if path.exists()), None)):
        return None
    receipt = parse_reviewer_receipt(read_receipt_data(path), path)
    if isinstance(receipt, ResearchOsReceipt):
        refused = [] if receipt.status.admitted else [f"its status is {receipt.status} ({path})"]
        # One run of ours is kept beside an aggregate, but its bad news still counts.
        if (beside := path.with_suffix(PARTIAL)).exists():
            later = read_receipt(beside)
            if later.status.exit_code and not later.cut_short:
                refused.append(f"a later run's status is {later.status} ({beside})")
        return Standing("unbound", path, receipt, refused)
    current = examined = reviewer_of(receipt)
    if declared and made:
        # A preset that is run under another name lends its reviewer, and not its bars.
        kept = ("suite",) if made.preset == name else ("suite", "runs", *Profile.examined_settings)
        current = declared.model_copy(update={key: getattr(examined, key) for key in kept})
    problems = verify_exam(set_exam(pack.root, name, current, all_items=True)).problems
    if receipt.status.admitted:
        problems += _review_changes(receipt, made)
    if problems := list(dict.fromkeys(problems)):
        problems[-1] += f" ({path})"
    return Standing("verified", path, receipt, problems)


def _review_changes(receipt: Receipt, made: Provenance | None) -> list[str]:
    if made is None:
        return ["research-os made its review, with other prompts; review the section again"]
    if made.judge is None:
        return ["stale: its review used no model, and its receipt is for one"]
    changes = judge_changes(receipt.judge, made.judge)
    if made.review_window != reviewer_of(receipt).review_window:
        changes.append("the setting `review_window` changed")
    return [f"stale: {change}" for change in changes]


def summarize(standing: Standing, review: Review) -> CalibrationSummary | None:
    """A receipt's headline figures: medians, if it has several runs."""
    if standing.receipt is None:
        return None
    data = standing.receipt.summary()
    good, bad = data["fixture_good_claims"], data["fixture_bad_claims"]
    unsupported = data["per_category_any_flag"].get(Category.UNSUPPORTED)
    decisions = _middle(data["decisions_produced_count"])
    return CalibrationSummary(
        fixture=data["fixture"],
        good_false_positive_rate=_rate(_middle(data["good_fp_count"]), good),
        bad_any_flag_recall=_rate(_recall(data, "any_flag_recall") * bad, bad),
        strict_category_recall=_rate(_recall(data, "strict_recall") * bad, bad),
        unsupported_claim_recall=unsupported and _category_rate(unsupported),
        notes=f"status={data['status']} model={data['model']} arch={data['architecture']} "
        f"overall={data['pass_fail']['overall']} decisions={decisions:g}/{len(Decision)}"
        + (_unbound(data["model"], review) if standing.verification == "unbound" else ""),
    )


def _unbound(examined: str, review: Review) -> str:
    """One model's figures mustn't pass for another's."""
    if not (made := review.voirdire):
        return " unbound"
    models = sorted({one.model for one in made.judge.models.values()}) if made.judge else []
    if [model.removeprefix("ollama/") for model in models] == [examined]:
        return " unbound"
    return f" unbound reviewed_by={'+'.join(models) or 'heuristic'}"


def _middle(figure: Any) -> float:
    return float(figure["median"] if isinstance(figure, dict) else figure)


def _recall(data: Mapping[str, Any], name: str) -> float:
    return _middle(data.get(f"{name}_ratio") or data[name]["ratio"])


def _category_rate(figure: Mapping[str, Any]) -> str | None:
    matched = figure["matched"] if "matched" in figure else figure["median_ratio"] * figure["total"]
    return _rate(matched, figure["total"])


def _rate(matched: float, total: int) -> str | None:
    # Halves round up, as they do in research-os.
    return f"{round(matched, 1):g}/{total} ({int(100 * matched / total + 0.5)}%)" if total else None
