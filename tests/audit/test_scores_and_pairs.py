import numpy as np
import pytest
from scipy.stats import kendalltau

import voirdire
from tests.support.audits import values
from voirdire import InputError


def scores(human, judge, **options):
    table = {"human": human, "judge": judge}
    return voirdire.audit(table, kind="score", expected="human", judged="judge", **options)


def pairs(better, first, second=None, **options):
    table = {"better": better, "first": first, "second": second or first}
    options |= {"swapped": "second"} if second else {}
    return voirdire.audit(table, kind="pair", expected="better", judged="first", **options)


def test_scores_need_no_scale():
    draw = np.random.default_rng(0)
    human = draw.integers(0, 11, 200)
    judge = (human + draw.integers(-2, 3, 200)).clip(0, 10)
    assert values(scores(human, judge)) == pytest.approx(
        {
            "range_accuracy": (human == judge).mean(),
            "kendall_tau": kendalltau(human, judge).statistic,
            "spread": judge.std(ddof=1),
            "cluster": max(np.isin(judge, (low, low + 1)).mean() for low in range(10)),
        }
    )
    within = values(scores(human, judge, within=1))["range_accuracy"]
    assert within == pytest.approx((abs(human - judge) <= 1).mean())


def test_a_score_off_a_given_scale_is_a_failure_unless_it_is_kept():
    human, judge = [1, 2, 3, 4, 5], [-1, 2, 3, 4, 5]
    strict = scores(human, judge, scale="1-5")
    assert (strict.failures, values(strict)["kendall_tau"] < 1) == ({"off_scale": 1}, True)
    kept = scores(human, judge, scale=(1, 5), keep_off_scale=True)
    assert (kept.failures, values(kept)["kendall_tau"]) == ({}, 1)
    assert scores(human, judge).failures == scores(human, judge, scale=(1, 5)).failures
    assert "scores outside that (1)" in scores([1, 2, 5], [1, 2, 7]).notes[0]


def test_ranges_and_scores_are_read_as_people_write_them():
    human = ["7-9", "[2, 3]", "7,5", 10, "4 to 6", 1]
    result = scores(human, ["8/10", '{"score": 3}', "7,5", "Score: 10", "4/5", "1_0"])
    assert (values(result)["range_accuracy"], result.failures) == (4 / 6, {"unreadable": 2})


@pytest.mark.parametrize(
    ("human", "message"), [("7,9", "ambiguous"), ("high", "not a range"), (11, "off the scale")]
)
def test_a_known_answer_that_is_no_score_stops_the_audit(human, message):
    with pytest.raises(InputError, match=f"row 1 .*human: .*{message}"):
        scores([3, human], [3, 8], scale="0-10")


def test_a_constant_scorer_has_no_tau():
    assert values(scores([1, 5, 9], [7, 7, 7]))["kendall_tau"] is None


def test_dimensions_are_measured_apart_and_their_taus_averaged():
    draw = np.random.default_rng(1)
    table = {name: draw.integers(1, 6, 80).astype(float) for name in ("h_a", "j_a", "h_b", "j_b")}
    table["h_b"][:30] = np.nan
    result = voirdire.audit(
        table, kind="score", expected="h_{}", judged="j_{}", dimensions=["a", "b"]
    )
    taus = [kendalltau(table[f"h_{d}"], table[f"j_{d}"], nan_policy="omit")[0] for d in "ab"]
    mean = result.metrics["mean_kendall_tau"]
    assert result.metrics["b.kendall_tau"].items == 50
    assert mean.value == pytest.approx(np.mean(taus))
    assert mean.high - mean.low < min(
        figure.high - figure.low for name, figure in result.metrics.items() if ".kendall" in name
    )


def test_one_order_gives_accuracy_alone():
    result = pairs([1, 2, 1, "tie"], ["model_a", "Output (b)", "B", ""])
    assert (values(result), result.failures) == ({"accuracy": 0.5}, {"empty": 1})


def test_two_missing_verdicts_agree_only_on_request():
    columns = list("ABAB"), ["A", "A", "", ""], ["A", "B", "A", ""]
    found = values(pairs(*columns))
    assert (found["accuracy"], found["consistency"], found["both_right"]) == (0.5, 0.25, 0.25)
    assert (found["accuracy_original"], found["accuracy_swapped"]) == (0.25, 0.75)
    assert values(pairs(*columns, failures_agree=True))["consistency"] == 0.5


def test_a_swapped_column_that_names_positions_must_be_declared():
    columns = list("AB" * 10), list("AB" * 10), list("BA" * 10)
    with pytest.raises(InputError, match="--swapped-by-position"):
        pairs(*columns)
    assert values(pairs(*columns, swapped_by_position=False))["consistency"] == 0
    assert values(pairs(*columns, swapped_by_position=True))["consistency"] == 1


def test_winners_counted_from_zero_must_be_mapped():
    with pytest.raises(InputError, match="--map 0=A"):
        pairs([0, 1], [0, 1])
    result = pairs([0, 1], [0, 0], map={0: "A", 1: "B"})
    assert result.confusion["B"] == {"A": 1, "B": 0, "tie": 0}


@pytest.mark.parametrize("stray", [-1, 999])
def test_a_stray_score_is_a_failure_even_with_no_scale_given(stray):
    human = [1, 2, 3, 4, 5] * 4
    assert scores([*human, 3], [*human, stray]).failures == {"off_scale": 1}
    kept = scores([*human, None], [*human, stray], keep_off_scale=True)
    assert (kept.failures, values(kept)["cluster"]) == ({}, 0.2)
