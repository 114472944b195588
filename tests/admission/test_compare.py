from random import Random

import pytest
from scipy.stats import binom

from tests.support.packs import labelled_items, oracle
from tests.support.simulation import BAD, GOOD, label_profile
from voirdire.admission.comparison import paired_metric
from voirdire.judges.cases import Case


@pytest.fixture
def two(pack, server):
    def script(call):
        number = int(call.prompt.split()[-3])
        missed = number < (100 if call.body["model"] == "weak" else 60)
        return "good" if missed else oracle(call)

    server.script = script
    pack.suite(labelled_items(200))
    pack.profile("weak", **server.profile("openai", "weak"), prices={"input": 1, "output": 1})
    pack.profile("strong", **server.profile("openai", "strong"))
    return pack


def test_pairing_finds_a_difference_that_overlapping_intervals_hide(two):
    result = two.json("compare", "weak", "strong")
    recall = result["metrics"]["recall"]
    assert recall["b"]["low"] < recall["a"]["high"] + 0.01
    assert recall["difference"]["value"] == pytest.approx(0.2)
    assert 0.08 < recall["difference"]["low"] < 0.2 < recall["difference"]["high"] < 0.32
    assert (recall["better"], result["metrics"]["false_alarm"]["better"]) == ("strong", None)
    assert {d["id"] for d in result["disagreements"]} == {f"i{n}" for n in range(61, 100, 2)}
    assert {d["closer"] for d in result["disagreements"]} == {"strong"}
    assert result["a"]["usage"]["cost"] > 0
    assert "strong is better on recall" in two.run("compare", "weak", "strong").stdout
    assert not two.receipt_path("weak").exists()


def test_unlike_judges_and_a_spent_budget_give_no_comparison(two, server):
    assert two.run("compare", "weak", "strong", "--max-calls", 250).exit_code == 3
    two.profile("strong", flag=["good"])
    assert two.run("compare", "weak", "strong").exit_code == 2
    assert len(server.calls) == 250


@pytest.mark.parametrize(("groups", "size"), [(20, 1), (120, 1), (25, 4)])
@pytest.mark.parametrize(("only_a", "only_b"), [(0, 0.04), (0.1, 0.2)])
def test_paired_intervals_cover(groups, size, only_a, only_b):
    random, recall, trials, missed = Random(3), label_profile().metrics()[0], 60, 0
    for _ in range(trials):
        a, b = [], []
        for group in range(groups):
            outcomes = [(BAD, GOOD), (GOOD, BAD), (GOOD, GOOD), (BAD, BAD)]
            pair = random.choices(outcomes, [only_a, only_b, 0.2, 0.8 - only_a - only_b])[0]
            for cases, judgement in zip((a, b), pair, strict=True):
                cases += [Case("", "bad", str(group), None, [judgement])] * size
        change = paired_metric(recall, a, b, ("a", "b")).difference
        missed += not change.low <= only_b - only_a <= change.high
    assert missed <= binom.ppf(0.999, trials, 0.05)
