"""The checks that need no model, through `review --heuristic-only`."""

from datetime import date, timedelta

import pytest

from tests.support.research import SECTION, SOURCE, claim, claim_id, passage

OTHER = "src_bbbbbbbbbbbb"


def found(research, *claims):
    if claims:
        research.claims(claims)
    assert research.review("--heuristic-only").exit_code == 0
    return [(f["category"], f["severity"]) for f in research.stored()["findings"]]


def test_sound_claims_have_no_findings(research):
    assert found(research, *map(claim, range(1, 41))) == []
    assert research.stored()["reviewer"] == "heuristic"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"source_ids": [OTHER]}, ("unsupported_claim", "block")),
        ({"evidence_excerpt": "Trial 1 measured a saving of 99"}, ("ungrounded_excerpt", "block")),
        ({"evidence_excerpt": "Trial"}, ("ungrounded_excerpt", "block")),
        ({"evidence_excerpt": f"{passage(1)} … and invented"}, ("ungrounded_excerpt", "block")),
        ({"scope": None}, ("overgeneralized_claim", "warn")),
        ({"scope": " "}, ("overgeneralized_claim", "warn")),
        ({"not": None}, ("missing_not_constraint", "info")),
    ],
)
def test_a_fault_in_one_claim(research, changes, expected):
    assert found(research, claim(1, **changes)) == [expected]


def test_a_failed_fetch_supports_nothing(research):
    research.source(OTHER, passage(1), outcome="http_error")
    assert found(research, claim(1, source_ids=[OTHER])) == [("unsupported_claim", "block")]


def test_a_quotation_need_not_keep_markup_case_or_spacing(research):
    research.source(OTHER, "<p>Bills <b>fell</b>, by\n  18% &amp; more.</p><p>If x < 3, stop.</p>")
    quoted = "bills fell, by 18% & more. … If x < 3, stop. …"
    assert found(research, claim(1, source_ids=[OTHER], evidence_excerpt=quoted)) == []


def test_excerpt_ids_are_checked_against_the_ledger(research):
    texts = {"ex_1": "A key point that the raw text lacks.", "ex_2": "And a second one."}
    rows = [{"excerpt_id": name, "text": text} for name, text in texts.items()]
    research.pack.suite(rows, f"evidence/excerpts/{SOURCE}.jsonl")
    joined = " … ".join(texts.values())
    found(
        research,
        claim(1, evidence_excerpt_ids=["ex_1", "ex_2"], evidence_excerpt=joined),
        claim(2, evidence_excerpt_ids=["ex_1"], evidence_excerpt="A key point that …"),
        claim(3, evidence_excerpt_ids=["ex_2"], evidence_excerpt=texts["ex_1"]),
        claim(4, evidence_excerpt_ids=["ex_9"]),
    )
    assert research.decisions() == 2 * ["accepted_for_synthesis"] + 2 * ["rejected"]


def test_high_confidence_needs_more_than_a_forum(research):
    research.source(OTHER, passage(1), source_type="forum", publisher="B")
    sure = {"confidence": "high", "evidence_excerpt": passage(1)}
    assert found(
        research,
        claim(1, source_ids=[OTHER], **sure),
        claim(2, source_ids=[OTHER, SOURCE], **sure),
        claim(3, source_ids=[OTHER], evidence_excerpt=passage(1)),
    ) == [("source_quality_problem", "warn")]


def test_one_publisher_is_a_monopoly_unless_waived(research):
    research.source(OTHER, "", publisher="a")
    both = claim(1, source_ids=[SOURCE, OTHER])
    assert found(research, both) == [("source_cluster_monopoly", "warn")]
    waiver = {"section_id": SECTION, "scope": "min_independent_publishers", "reason": "One maker."}
    research.settings(primary_source_waiver={"section_waivers": [waiver]})
    assert found(research) == [("source_cluster_monopoly", "info")]


@pytest.mark.parametrize(
    ("published", "stale"),
    [
        ("2015-03-04T10:00:00Z", True),
        ("March 4, 2015", True),
        (str(date.today() - timedelta(days=400)), True),
        (str(date.today() - timedelta(days=330)), False),
        ("recently", False),
    ],
)
def test_a_source_past_the_age_limit(research, published, stale):
    research.settings(freshness={"max_source_age_months": 12})
    research.source(SOURCE, passage(1), published_at=published)
    assert found(research, claim(1)) == [("stale_claim", "warn")] * stale


def test_a_contradiction_counts_until_it_is_resolved(research):
    pair = {"claim_ids": [claim_id(1), claim_id(2)], "severity": "high", "status": "unresolved"}
    research.rows("contradictions.jsonl", [{"contradiction_id": "cnt_1", **pair}])
    assert found(research) == 2 * [("unmapped_contradiction", "block")]
    assert research.decisions()[:2] == 2 * ["needs_contradiction_mapping"]
    resolution = {"contradiction_id": "cnt_1", "status": "resolved", "resolved_at": "2026-01-01"}
    research.rows("contradiction-resolutions.jsonl", [resolution])
    assert found(research) == []


def test_three_claims_that_say_the_same(research):
    wordings = ["Bills fell.", "bills fell", "Bills  fell!", "Bills rose."]
    claims = [claim(number, asserts=text) for number, text in enumerate(wordings, 1)]
    assert found(research, *claims) == [("claim_overproduction", "warn")]
    assert research.decisions() == 3 * ["needs_human_review"] + ["accepted_for_synthesis"]


def test_prose_in_the_brief(research):
    (research.folder / "brief.md").write_text("So it pays. " * 60)
    assert found(research) == [("hidden_synthesis", "warn")]
    (research.folder / "brief.md").write_text("This section has not been gathered yet. " * 60)
    assert found(research) == []


def test_raw_text_is_read_only_from_inside_the_pack(research):
    fetch = {"source_id": SOURCE, "fetch_outcome": "ok", "raw_text_path": "../elsewhere.txt"}
    research.pack.suite([fetch], "evidence/fetch-log.jsonl")
    result = research.review("--heuristic-only")
    assert result.exit_code == 2
    assert "leads out of the pack" in result.stderr


def test_angle_brackets_in_a_quotation_may_be_text(research):
    research.source(OTHER, "<p>It returns a <code>Vec&lt;T&gt;</code> of items.</p>")
    quoting = claim(1, source_ids=[OTHER], evidence_excerpt="It returns a Vec<T> of items.")
    assert found(research, quoting) == []
    misquoting = quoting | {"evidence_excerpt": "It returns a Vec<U> of items."}
    assert found(research, misquoting) == [("ungrounded_excerpt", "block")]
