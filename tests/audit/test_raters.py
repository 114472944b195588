import numpy as np
import pytest
from scipy.stats import kendalltau

import voirdire
from tests.support.audits import values
from voirdire import InputError

RATERS = ["ann", "bo", "cy"]


def wide(classes, count=120):
    draw = np.random.default_rng(0)
    truth = draw.integers(1, classes + 1, count)
    noisy = {
        name: np.where(draw.random(count) < 0.7, truth, draw.integers(1, classes + 1, count))
        for name in (*RATERS, "judge")
    }
    return {"id": np.arange(count), **noisy}


def long(table):
    return [
        {"id": item, "rater": name, "human": table[name][item], "judge": table["judge"][item]}
        for name in RATERS
        for item in table["id"]
    ]


def test_the_ceiling_for_labels_is_fleiss_kappa():
    table = wide(3)
    ratings = np.stack([table[name] for name in RATERS], axis=1)
    counts = np.stack([(ratings == label).sum(axis=1) for label in (1, 2, 3)], axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / 6).mean()
    chance = ((counts.mean(axis=0) / 3) ** 2).sum()

    ceiling = voirdire.audit(table, kind="label", expected=RATERS, judged="judge").ceiling
    assert ceiling.metrics["kappa"].raters.value == pytest.approx(
        (observed - chance) / (1 - chance)
    )
    assert ceiling.metrics["accuracy"].raters.value == pytest.approx(observed)
    agreement = (ratings == table["judge"][:, None]).mean()
    assert ceiling.metrics["accuracy"].judge.value == pytest.approx(agreement)
    assert (ceiling.metrics["kappa"].raters.groups, ceiling.raters) == (120, 3)
    assert ceiling.tied == (counts.max(axis=1) == 1).sum()


def test_the_majority_is_the_known_answer_and_a_tie_goes_to_the_first_rater():
    table = {"ann": ["x", "x", None], "bo": ["y", "y", None], "cy": ["y", None, "x"]}
    result = voirdire.audit(table | {"j": list("yxx")}, kind="label", expected=RATERS, judged="j")
    assert (values(result)["accuracy"], result.ceiling.items, result.ceiling.tied) == (1, 2, 1)


def test_the_ceiling_for_scores_leaves_each_rater_out_of_their_own_reference():
    table = wide(5)
    total = sum(table[name] for name in RATERS)
    result = voirdire.audit(table, kind="score", expected=RATERS, judged="judge")
    agreement = result.ceiling.metrics["kendall_tau"]
    raters = [kendalltau(total - table[name], table[name])[0] for name in RATERS]
    judge = [kendalltau(total - table[name], table["judge"])[0] for name in RATERS]
    assert agreement.raters.value == pytest.approx(np.mean(raters))
    assert agreement.judge.value == pytest.approx(np.mean(judge))
    assert values(result)["kendall_tau"] == pytest.approx(kendalltau(total, table["judge"])[0])


@pytest.mark.parametrize("kind", ["label", "score"])
def test_raters_may_stand_in_columns_in_rows_or_in_a_second_file(kind):
    table, columns = wide(3), {"kind": kind, "expected": "human", "judged": "judge"}
    in_columns = voirdire.audit(table, **columns | {"expected": RATERS})
    in_rows = voirdire.audit(long(table), rater="rater", **columns)
    joined = voirdire.audit(table, expected_from=long(table), **columns)
    for other in (in_rows, joined):
        assert (other.metrics, other.ceiling) == (in_columns.metrics, in_columns.ceiling)


def test_rows_that_contradict_the_layout_are_named():
    rows, columns = long(wide(3, 4)), {"kind": "label", "expected": "human", "judged": "judge"}
    with pytest.raises(InputError, match=r"row 12 .*second row for one item"):
        voirdire.audit([*rows, rows[0]], rater="rater", **columns)
    with pytest.raises(InputError, match=r"row 11 .*judge differs"):
        voirdire.audit([*rows[:-1], rows[-1] | {"judge": 9}], rater="rater", **columns)
