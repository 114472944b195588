"""From findings to one decision for each claim."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Protocol, TypeVar

from voirdire.judges.review.findings import Category, Fault


class Decision(StrEnum):
    """What is to happen to a claim, strongest first."""

    REJECTED = "rejected"
    CONTRADICTION = "needs_contradiction_mapping"
    SOURCE = "needs_source_repair"
    SCOPE = "needs_scope_repair"
    HUMAN = "needs_human_review"
    ACCEPTED = "accepted_for_synthesis"


_STRENGTH = {decision: -place for place, decision in enumerate(Decision)}

# The decision at severity `block`, then at `warn`.
_DECISIONS = {
    Category.UNSUPPORTED: (Decision.REJECTED, Decision.HUMAN),
    Category.UNGROUNDED: (Decision.REJECTED, Decision.HUMAN),
    Category.MISSING_NOT: (Decision.REJECTED, Decision.HUMAN),
    Category.RECOMMENDATION: (Decision.REJECTED, Decision.HUMAN),
    Category.LOW_VALUE: (Decision.REJECTED, Decision.HUMAN),
    Category.CONTRADICTION: (Decision.CONTRADICTION, Decision.CONTRADICTION),
    Category.TEMPORAL: (Decision.SOURCE, Decision.HUMAN),
    Category.DEFINITION_DRIFT: (Decision.SOURCE, Decision.HUMAN),
    Category.STALE: (Decision.SOURCE, Decision.SOURCE),
    Category.SOURCE_QUALITY: (Decision.SOURCE, Decision.SOURCE),
    Category.MONOPOLY: (Decision.SOURCE, Decision.SOURCE),
    Category.SCOPE_WIDENING: (Decision.SCOPE, Decision.SCOPE),
    Category.OVERGENERALIZED: (Decision.SCOPE, Decision.SCOPE),
    Category.HIDDEN_SYNTHESIS: (Decision.HUMAN, Decision.HUMAN),
    Category.OVERPRODUCTION: (Decision.HUMAN, Decision.HUMAN),
}


def decide(faults: Iterable[Fault], *, reviewed: bool = True) -> Decision:
    """The strongest decision that one claim's findings give.

    The critic is harsh by design, so it rejects no claim that it alone flagged. A claim that
    some pass failed to review is never accepted.
    """
    flags = [fault for fault in faults if fault.flags]
    decisions = {_DECISIONS[fault.category][fault.severity == "warn"] for fault in flags}
    if Decision.REJECTED in decisions and all(f.found_by == "narrow_critic" for f in flags):
        decisions = decisions - {Decision.REJECTED} | {Decision.HUMAN}
    decisions.add(Decision.ACCEPTED if reviewed else Decision.HUMAN)
    return max(decisions, key=_STRENGTH.__getitem__)


class _AboutClaims(Protocol):
    @property
    def claim_ids(self) -> Sequence[str]: ...


Found = TypeVar("Found", bound=_AboutClaims)


def by_claim(faults: Iterable[Found]) -> defaultdict[str, list[Found]]:
    """Each claim's findings."""
    found = defaultdict(list)
    for fault in faults:
        for claim_id in fault.claim_ids:
            found[claim_id].append(fault)
    return found


def unreachable_decisions(categories: Iterable[Category], *, has_good: bool) -> Sequence[Decision]:
    """The decisions that no correct finding in these categories can lead to."""
    reachable = {decision for category in categories for decision in _DECISIONS[category]}
    if has_good:
        reachable.add(Decision.ACCEPTED)
    return [decision for decision in Decision if decision not in reachable]
