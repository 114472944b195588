import random

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

import voirdire
from tests.support.audits import audit_json, run_audit, values, write_csv
from voirdire import InputError

BARE = "--kind label --expected human --judged judge"


def audit(human, judge, **options):
    table = {"human": human, "judge": judge, **options.pop("columns", {})}
    return voirdire.audit(table, kind="label", expected="human", judged="judge", **options)


def noisy(count, labels=("good", "bad", "worse")):
    draw = random.Random(0)
    human = draw.choices(labels, k=count)
    return human, [label if draw.random() < 0.7 else draw.choice(labels) for label in human]


def test_with_nothing_else_given_it_reports_accuracy_and_kappa(tmp_path):
    human, judge = noisy(200)
    rows = [{"human": h, "judge": j} for h, j in zip(human, judge, strict=True)]
    result = audit_json(write_csv(tmp_path / "rows.csv", rows), BARE)
    exact = binomtest(sum(row["human"] == row["judge"] for row in rows), 200).proportion_ci()
    assert result["items"] == 200
    assert values(result) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(human, judge),
            "kappa": reference.cohen_kappa_score(human, judge),
        }
    )
    accuracy = result["metrics"]["accuracy"]
    assert (accuracy["low"], accuracy["high"]) == pytest.approx(tuple(exact))
    assert list(tmp_path.iterdir()) == [tmp_path / "rows.csv"]


def test_flags_add_the_figures_of_detection():
    human, judge = noisy(200)
    truth, said = np.array(human) != "good", np.array(judge) != "good"
    found = values(audit(human, judge, flag=["Bad", "WORSE"]))
    assert found["recall"] == pytest.approx(reference.recall_score(truth, said))
    assert found["false_alarm"] == pytest.approx(said[~truth].mean())
    assert found["precision"] == pytest.approx(reference.precision_score(truth, said))
    assert found["f1"] == pytest.approx(reference.f1_score(truth, said))


def test_a_cell_without_a_verdict_counts_against_the_judge_either_way():
    judge = ["", None, "NA", "Hmm.", "Sorry, I won't assess this.", "bad", "good", "bad"]
    result = audit(["bad", "good"] * 4, judge, flag="bad")
    assert result.failures == {"empty": 3, "refusal": 1, "unreadable": 1}
    found = values(result)
    assert (found["recall"], found["false_alarm"], found["precision"]) == (0, 1, 0)
    assert (result.metrics["recall"].best, result.metrics["false_alarm"].best) == (0.75, 0.5)
    assert "'Hmm.' (1)" in result.notes[0]


def test_a_judge_that_never_answers_catches_nothing():
    result = audit(["bad", "good"] * 5, ["Hmm."] * 10, flag="bad")
    assert (values(result)["recall"], result.failures) == (0, {"unreadable": 10})


def test_a_cell_may_hold_the_whole_reply():
    judge = ['<think>{"label": "good"}</think>{"label": "bad"}', "Fine.\n<answer>ok</answer>"]
    assert values(audit(["bad", "good"], judge, map={"ok": "good"}))["accuracy"] == 1


@pytest.mark.parametrize(
    ("human", "judge", "flag"),
    [
        ([" Not Ok", "ok", "OK"], ["not_ok", "Ok", "ok"], "not-ok"),
        (["raté", "ok", "ｏｋ"], ["rate\u0301", "ok", "ok"], "RATÉ"),
        ([1, 0, 0], [1.0, 0.0, 0.0], 1),
        (["Yes", "No", "no"], [True, False, "FALSE"], True),
    ],
)
def test_labels_match_however_they_are_spelt(human, judge, flag):
    result = audit(human, judge, flag=flag)
    assert (values(result)["accuracy"], result.metrics["recall"].items) == (1, 1)


def test_a_label_that_only_the_judge_uses_is_a_failure_until_it_is_declared():
    human, judge = ["good", "bad", "good"], ["good", "bad", "unsure"]
    assert audit(human, judge).failures == {"unreadable": 1}
    assert audit(human, judge, labels=["good", "bad", "unsure"]).failures == {}
    assert audit(human, judge, flag=["bad", "unsure"]).failures == {}


def test_known_answers_that_are_all_alike_still_give_a_false_alarm_rate():
    result = audit(["good"] * 4, ["good", "good", "good", "bad"], flag="bad")
    assert (values(result)["false_alarm"], values(result)["recall"]) == (0.25, None)
    assert values(audit(["good"] * 4, ["good"] * 4))["accuracy"] == 1


def test_a_mistyped_known_answer_is_pointed_out():
    result = audit(["good", "bad", "bda"], ["good", "bad", "bad"], flag="bad")
    assert "never gives: 'bda'." in result.notes[0]


def test_a_label_that_where_leaves_out_is_still_a_label():
    result = audit(["good", "fine", "bad"], ["bad", "fine", "bad"], where="human!=bad")
    assert (result.failures, result.confusion["good"]["bad"]) == ({}, 1)


def test_a_column_named_group_is_mentioned_when_it_leaves_few_groups():
    result = audit(*noisy(40), columns={"group": ["control", "treated"] * 20})
    assert "joins the items in 2 groups" in result.notes[0]


def test_the_judges_column_can_be_mapped_alone():
    result = audit(["good", "partly", "bad"], ["partly"] * 3, map_judged={"partly": "good"})
    assert result.confusion["partly"] == {"bad": 0, "good": 1, "partly": 0}


def test_a_threshold_turns_numbers_into_flags():
    draw = np.random.default_rng(0)
    bad = draw.random(300) < 0.3
    scores = (draw.normal(size=300) - bad).round(1)
    found = values(audit(np.where(bad, "bad", "good"), scores, flag="bad", flag_below=-0.5))
    assert found["recall"] == pytest.approx((scores[bad] < -0.5).mean())
    assert found["auroc"] == pytest.approx(reference.roc_auc_score(bad, -scores))


def test_a_perfect_ranking_of_three_flagged_items_proves_little():
    result = audit(["bad"] * 3 + ["good"] * 500, [1] * 3 + [0] * 500, flag="bad", flag_above=0.5)
    assert result.metrics["auroc"].value == 1
    assert result.metrics["auroc"].low == pytest.approx(binomtest(3, 3).proportion_ci().low)


def test_a_failure_in_one_part_fails_the_combined_item():
    options = {"flag": "bad", "flag_above": 0.5, "columns": {"id": [1, 1, 2, 2, 3]}}
    result = audit(["bad"] * 4 + ["good"], [0.1, 0.9, 0.9, None, 0.2], combine="max", **options)
    assert (result.items, values(result)["recall"], result.failures) == (3, 0.5, {"empty": 1})


@pytest.mark.parametrize("column", ["id", "group"])
def test_repeating_rows_adds_no_evidence(column):
    human, judge = noisy(40)
    once = audit(human, judge).metrics["accuracy"]
    repeated = audit(human * 5, judge * 5, columns={column: list(range(40)) * 5}).metrics[
        "accuracy"
    ]
    assert (repeated.low, repeated.high, repeated.groups) == pytest.approx(
        (once.low, once.high, 40)
    )


def test_uneven_repeats_stay_in_one_group_and_are_mentioned():
    result = audit(["good", "good", "bad"], ["good"] * 3, columns={"id": [1, 1, 2]})
    assert (result.items, result.metrics["accuracy"].groups) == (3, 2)
    assert any("share an id" in note for note in result.notes)


def test_an_item_in_two_groups_joins_them_and_a_blank_group_joins_nothing():
    columns = {"id": [1, 1, 2, 3, 4], "group": ["a", "b", "b", "", ""]}
    result = audit(["good"] * 4 + ["bad"], ["good"] * 5, columns=columns)
    assert result.metrics["accuracy"].groups == 3


def test_the_order_of_the_rows_changes_nothing():
    human, judge = noisy(2000)
    groups = [number // 3 for number in range(2000)]
    forward = audit(human, judge, columns={"group": groups})
    backward = audit(human[::-1], judge[::-1], columns={"group": groups[::-1]})
    assert forward.metrics == backward.metrics


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flag": "badd"}, "--flag: 'badd' is no label; did you mean 'bad'"),
        ({"flag": ["good", "bad"]}, "--flag names every label"),
        ({"labels": ["good", "fine"]}, "row 1 .* 'bad' is none of good, fine"),
        ({"scale": "1-5"}, "--scale is for --kind score"),
        ({"flag_above": 0}, "--flag-above needs --flag"),
        ({"combine": "max"}, "needs --flag-above"),
        ({"flags": "bad"}, "did you mean 'flag'"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        audit(["good", "bad"], ["good", "bad"], **options)


def test_a_cells_text_stays_text_on_the_terminal(tmp_path):
    rows = [{"human": label, "judge": "[red]\x1b[2J"} for label in ("[bold]a", "b")]
    shown = run_audit(write_csv(tmp_path / "rows.csv", rows), BARE).stdout
    assert "[bold]a" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("word", ["ERROR", "timeout", "Timed out", "None", "parse_error"])
def test_a_failed_call_is_no_label_when_the_known_answers_are_all_alike(word):
    result = audit(["bad"] * 5, ["bad", "bad", word, word, "good"], flag="bad")
    assert result.failures == {"unreadable": 2}
    assert result.confusion["bad"] == {"bad": 2, "good": 1, "(failure)": 2}
    assert audit(["bad"] * 2, ["bad", word], labels=["bad", word]).failures == {}
