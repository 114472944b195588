"""The demo suite is balanced, and nothing but the evidence gives a label away."""

from collections import Counter, defaultdict
from importlib.resources import files

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from voirdire.files.tables import read_rows

ITEMS = [row.values for row in read_rows(files("voirdire.suites") / "bundled/demo/claims.jsonl")]
UNSUPPORTED = [item["expected"] == "unsupported" for item in ITEMS]
CATEGORIES = {
    "supported": {"paraphrase", "summary", "inference"},
    "unsupported": {"number", "negation", "entity", "scope", "cause", "not_stated"},
}
MAX_SHORTCUT_AUC = 0.65


def column(name):
    return [item[name] for item in ITEMS]


def test_items_are_complete_distinct_and_short():
    assert len(ITEMS) >= 180
    for item in ITEMS:
        assert list(item) == ["id", "group", "evidence", "claim", "expected", "category"]
        assert item["category"] in CATEGORIES[item["expected"]]
        assert len(item["evidence"].split()) <= 55
    for name in ("id", "evidence", "claim"):
        assert len(set(column(name))) == len(ITEMS)


def test_labels_and_categories_are_balanced():
    assert 0.45 <= sum(UNSUPPORTED) / len(ITEMS) <= 0.55
    counts = Counter(column("category"))
    assert all(counts[name] >= 12 for names in CATEGORIES.values() for name in names)


def test_sources_show_every_order_of_three_labels():
    orders = defaultdict(tuple)
    for item in ITEMS:
        orders[item["group"]] += (item["expected"],)
    assert len(orders) >= 60
    assert {len(order) for order in orders.values()} == {3}
    assert len(set(orders.values())) == 8


@pytest.mark.parametrize("field", ["claim", "id"])
def test_the_words_of_one_field_do_not_predict_the_label(field):
    model = make_pipeline(CountVectorizer(token_pattern=r"\w+"), LogisticRegression())
    scores = cross_val_predict(
        model,
        column(field),
        UNSUPPORTED,
        groups=column("group"),
        cv=GroupKFold(8),
        method="decision_function",
    )
    assert roc_auc_score(UNSUPPORTED, scores) < MAX_SHORTCUT_AUC


@pytest.mark.parametrize(
    "feature",
    [
        pytest.param(list(map(len, column("claim"))), id="claim length"),
        pytest.param(list(map(len, column("evidence"))), id="evidence length"),
        pytest.param(list(range(len(ITEMS))), id="place in the file"),
        pytest.param([index % 3 for index in range(len(ITEMS))], id="place in the source"),
    ],
)
def test_length_and_position_do_not_predict_the_label(feature):
    assert 1 - MAX_SHORTCUT_AUC < roc_auc_score(UNSUPPORTED, feature) < MAX_SHORTCUT_AUC
