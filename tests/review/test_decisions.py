import pytest

from voirdire.judges.review.decisions import decide
from voirdire.judges.review.findings import Category, Fault

REJECT, MAP = "rejected", "needs_contradiction_mapping"
SOURCE, SCOPE, HUMAN = "needs_source_repair", "needs_scope_repair", "needs_human_review"
ACCEPT = "accepted_for_synthesis"
TABLE = {
    "unsupported_claim": (REJECT, HUMAN),
    "ungrounded_excerpt": (REJECT, HUMAN),
    "missing_not_constraint": (REJECT, HUMAN),
    "recommendation_exceeds_evidence": (REJECT, HUMAN),
    "valid_but_low_value": (REJECT, HUMAN),
    "unmapped_contradiction": (MAP, MAP),
    "temporal_mismatch": (SOURCE, HUMAN),
    "definition_drift": (SOURCE, HUMAN),
    "stale_claim": (SOURCE, SOURCE),
    "source_quality_problem": (SOURCE, SOURCE),
    "source_cluster_monopoly": (SOURCE, SOURCE),
    "scope_widening": (SCOPE, SCOPE),
    "overgeneralized_claim": (SCOPE, SCOPE),
    "hidden_synthesis": (HUMAN, HUMAN),
    "claim_overproduction": (HUMAN, HUMAN),
}


def fault(category, severity="block", by="general"):
    return Fault(by, Category(category), severity, ("c",))


@pytest.mark.parametrize("category", Category)
def test_each_category_at_each_severity(category):
    found = [decide([fault(category, severity)]) for severity in ("block", "warn", "info")]
    assert found == [*TABLE[category], ACCEPT]


def test_the_strongest_decision_wins():
    categories = ["unsupported_claim", "unmapped_contradiction", "stale_claim", "scope_widening"]
    faults = [*map(fault, categories), fault("hidden_synthesis")]
    found = [decide(reversed(faults[start:])) for start in range(6)]
    assert found == [REJECT, MAP, SOURCE, SCOPE, HUMAN, ACCEPT]


def test_the_critic_rejects_only_a_claim_that_another_pass_flagged():
    harsh = fault("unsupported_claim", by="narrow_critic")
    assert decide([harsh]) == HUMAN
    assert decide([harsh, fault("missing_not_constraint", "info", "heuristic")]) == HUMAN
    assert decide([harsh, fault("scope_widening", by="narrow_critic")]) == SCOPE
    assert decide([harsh, fault("hidden_synthesis", "warn")]) == REJECT


def test_an_unreviewed_claim_is_never_accepted():
    assert decide([], reviewed=False) == HUMAN
    assert decide([fault("ungrounded_excerpt", by="heuristic")], reviewed=False) == REJECT
