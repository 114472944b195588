"""Labelling a reviewer's own suite."""

import voirdire


def test_a_missed_claim_is_disputed_even_if_other_categories_fit_it(pack, server):
    claim = {"asserts": "All doors stick.", "evidence_excerpt": "One door stuck."}
    fault = {"expected": "scope_widening", "also_matches": ["overgeneralized_claim"]}
    pack.suite([{"id": "c1", **claim, **fault}])
    pack.profile(kind="review", suite="items.jsonl", **server.profile())
    server.script = {"findings": []}
    voirdire.calibrate("judge", pack=pack.root, progress=False)

    assert voirdire.labelling("judge", pack=pack.root).disagreements() == ["c1"]
