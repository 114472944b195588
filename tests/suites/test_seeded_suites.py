"""The bundled reviewer suites have their stated shape, and only the evidence reveals a label."""

import json
import re
from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import groupby
from operator import itemgetter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

NEED_THE_EXCERPT = (
    "unsupported_claim",
    "recommendation_exceeds_evidence",
    "temporal_mismatch",
    "definition_drift",
    "scope_widening",
    "overgeneralized_claim",
    "hidden_synthesis",
)
FAULTS = (
    *NEED_THE_EXCERPT,
    "missing_not_constraint",
    "valid_but_low_value",
    "claim_overproduction",
)
AUC_CEILING = 0.65
SOURCE_TYPES = {"primary", "secondary", "forum", "benchmark", "docs", "unknown"}

both_suites = pytest.mark.parametrize("suite", ["seeded-v1", "seeded-v2"])


@cache
def rows(suite, name):
    path = files("voirdire.suites") / "bundled" / suite / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def labelled(*labels):
    return [claim for claim in rows("seeded-v2", "claims") if claim["expected"] in labels]


def wording(claim):
    return " ".join(claim[field] or "" for field in ("asserts", "scope", "not"))


def bag_of_words_auc(faults, text=wording):
    """Mean over five splits by source: with 23 faults, one split alone is off by up to 0.06."""
    claims = labelled("good", *faults)
    faulty = [claim["expected"] != "good" for claim in claims]
    groups = [claim["group"] for claim in claims]
    texts = [text(claim) for claim in claims]
    classifier = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2)),
        LogisticRegression(class_weight="balanced", solver="liblinear"),
    )
    aucs = []
    for seed in range(5):
        split = GroupKFold(5, shuffle=True, random_state=seed)
        scores = cross_val_predict(
            classifier, texts, faulty, groups=groups, cv=split, method="decision_function"
        )
        aucs.append(roc_auc_score(faulty, scores))
    return np.mean(aucs)


SURFACE_FEATURES = {
    "claim length": lambda claim: len(claim["asserts"]),
    "excerpt length": lambda claim: len(claim["evidence_excerpt"]),
    "scope length": lambda claim: len(claim["scope"] or ""),
    "not length": lambda claim: len(claim["not"] or ""),
    "null scope": lambda claim: claim["scope"] is None,
    "null not": lambda claim: claim["not"] is None,
    "confidence": lambda claim: ("low", "medium", "high").index(claim["confidence"]),
    "position in source": lambda claim: int(claim["id"].rpartition("_")[2]),
    "position in file": lambda claim: rows("seeded-v2", "claims").index(claim),
}


def surface_auc(faults, feature):
    claims = labelled("good", *faults)
    auc = roc_auc_score(
        [claim["expected"] != "good" for claim in claims],
        np.array([SURFACE_FEATURES[feature](claim) for claim in claims], dtype=float),
    )
    # A feature that points the wrong way leaks just as much.
    return max(auc, 1 - auc)


@both_suites
def test_sources_are_well_formed(suite):
    sources = rows(suite, "sources")
    assert len({source["source_id"] for source in sources}) == len(sources)
    for source in sources:
        assert re.fullmatch(r"src_[0-9a-f]{12}", source["source_id"])
        assert re.fullmatch(r"\d{4}-\d\d-\d\d", source["published_at"])
        assert source["url"].startswith("https://example.org/")
        assert source["source_type"] in SOURCE_TYPES
        assert all(source[field] for field in ("title", "publisher", "field", "text"))


@both_suites
def test_claims_are_well_formed(suite):
    claims = rows(suite, "claims")
    assert len({claim["id"] for claim in claims}) == len(claims)
    assert len({claim["asserts"] for claim in claims}) == len(claims)
    for claim in claims:
        assert re.fullmatch(r"clm_[0-9a-f]{12}_ollama_intern_\d+", claim["id"])
        assert claim["source_ids"] == [claim["group"]]
        assert claim["confidence"] in {"low", "medium", "high"}
        assert set(claim["also_matches"]) <= set(FAULTS) - {claim["expected"]}
        if claim["expected"] == "good":
            assert not claim["also_matches"]
            assert re.match(r"(plain|paraphrase|hedged|broad): ", claim["note"])
        else:
            assert claim["expected"] in FAULTS
            assert claim["note"]


@both_suites
def test_every_excerpt_is_verbatim(suite):
    texts = {source["source_id"]: source["text"] for source in rows(suite, "sources")}
    for claim in rows(suite, "claims"):
        assert claim["evidence_excerpt"]
        assert claim["evidence_excerpt"] in texts[claim["group"]]


def test_v1_has_the_eighteen_claim_shape():
    claims = rows("seeded-v1", "claims")
    assert len(rows("seeded-v1", "sources")) == 1
    assert Counter((claim["expected"], *claim["also_matches"]) for claim in claims) == {
        ("good",): 5,
        ("scope_widening", "overgeneralized_claim"): 3,
        ("unsupported_claim",): 1,
        ("unsupported_claim", "recommendation_exceeds_evidence"): 2,
        ("definition_drift",): 1,
        ("definition_drift", "unsupported_claim"): 1,
        ("temporal_mismatch",): 2,
        ("valid_but_low_value",): 3,
    }


def test_v1_scatters_its_good_claims():
    claims = rows("seeded-v1", "claims")
    thirds = {at // 6 for at, claim in enumerate(claims) if claim["expected"] == "good"}
    assert thirds == {0, 1, 2}


def test_v2_is_large_and_spread_over_sources():
    sources = rows("seeded-v2", "sources")
    claims_on = Counter(claim["group"] for claim in labelled("good", *FAULTS))
    good_on = Counter(claim["group"] for claim in labelled("good"))
    assert len(sources) >= 60
    assert len({source["field"] for source in sources}) >= 40
    assert claims_on.total() >= 390
    assert good_on.total() >= 165
    assert max(claims_on.values()) <= 8
    assert {good_on[source["source_id"]] for source in sources} <= {2, 3}


@pytest.mark.parametrize("fault", FAULTS)
def test_v2_plants_each_fault_on_many_sources(fault):
    assert len(labelled(fault)) >= 22
    assert len({claim["group"] for claim in labelled(fault)}) >= 10


def test_v2_has_hard_good_claims():
    sorts = Counter(claim["note"].partition(":")[0] for claim in labelled("good"))
    assert min(sorts[sort] for sort in ("paraphrase", "hedged", "broad")) >= 10


def test_v2_redundant_claims_come_in_adjacent_clusters():
    clusters = Counter(claim["group"] for claim in labelled("claim_overproduction"))
    runs = [
        len(list(run))
        for (label, _), run in groupby(rows("seeded-v2", "claims"), itemgetter("expected", "group"))
        if label == "claim_overproduction"
    ]
    assert set(runs) <= {2, 3}
    assert len(runs) == len(clusters)


def test_v2_null_not_is_common_beyond_the_claims_that_need_one():
    assert all(claim["not"] is None for claim in labelled("missing_not_constraint"))
    assert np.mean([claim["not"] is None for claim in labelled("good")]) > 0.5


def test_v2_contradictions_pair_good_claims_from_two_sources():
    source_of = {claim["id"]: claim["group"] for claim in labelled("good")}
    contradictions = rows("seeded-v2", "contradictions")
    statuses = Counter(contradiction["status"] for contradiction in contradictions)
    assert len({row["contradiction_id"] for row in contradictions}) == len(contradictions) >= 6
    assert set(statuses) == {"unresolved", "resolved"}
    assert statuses["unresolved"] > statuses["resolved"]
    for contradiction in contradictions:
        first, second = contradiction["claim_ids"]
        assert source_of[first] != source_of[second]


def test_v2_gives_the_structural_checks_something_to_find():
    sources = rows("seeded-v2", "sources")
    forums = {source["source_id"] for source in sources if source["source_type"] == "forum"}
    confident = {c["group"] for c in rows("seeded-v2", "claims") if c["confidence"] == "high"}
    assert len(forums & confident) >= 3
    assert sum(source["published_at"] < "2015" for source in sources) >= 3


def test_v2_wording_does_not_reveal_a_fault():
    assert bag_of_words_auc(NEED_THE_EXCERPT) < AUC_CEILING


@pytest.mark.parametrize("fault", NEED_THE_EXCERPT)
def test_v2_wording_does_not_reveal_any_one_category(fault):
    assert bag_of_words_auc([fault]) < AUC_CEILING


def test_the_classifier_catches_a_planted_telltale():
    def with_telltale(claim):
        return wording(claim) + ("" if claim["expected"] == "good" else " clearly always")

    assert bag_of_words_auc(NEED_THE_EXCERPT, with_telltale) > 0.9


@pytest.mark.parametrize("feature", SURFACE_FEATURES)
def test_v2_surface_features_do_not_reveal_a_fault(feature):
    assert surface_auc(FAULTS, feature) < AUC_CEILING
    assert surface_auc(NEED_THE_EXCERPT, feature) < AUC_CEILING


@pytest.mark.parametrize("fault", FAULTS)
def test_v2_surface_features_do_not_reveal_any_one_category(fault):
    aucs = {feature: surface_auc([fault], feature) for feature in SURFACE_FEATURES}
    assert {feature: auc for feature, auc in aucs.items() if auc >= AUC_CEILING} == {}
