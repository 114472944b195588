import csv
import json
import random
import re

import pytest
from scipy.stats import binomtest

import voirdire
from tests.support.data import DATA
from tests.support.server import Say
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.pair import Winners
from voirdire.judges.pair_metrics import LEAN, both_orders
from voirdire.stats.estimate import Tails

LLMBAR = DATA / "llmbar"
PROMPT = "First: {{ a }}\nSecond: {{ b }}"
QUALITY = {"A": (9, 1), "B": (1, 9), "tie": (5, 5)}


def pairs(count, winners=("A", "B", "tie")):
    chosen = [winners[number % len(winners)] for number in range(count)]
    return [
        {
            "id": n,
            "expected": won,
            "a": f"x{n} q={QUALITY[won][0]}",
            "b": f"y{n} q={QUALITY[won][1]}",
        }
        for n, won in enumerate(chosen)
    ]


def fair(call):
    first, second = re.findall(r"q=(\d)", call.prompt)
    return {"winner": "tie" if first == second else "A" if first > second else "B"}


def set_up(pack, server, script, rows, **settings):
    server.script = script
    pack.suite(rows)
    pack.profile(
        **{"kind": "pair", "prompt": PROMPT, "suite": "items.jsonl"} | server.profile() | settings
    )


def values(result):
    return {name: figure["value"] for name, figure in result["metrics"].items()}


def test_a_fair_judge_is_admitted_and_verifies(pack, server):
    set_up(pack, server, fair, pairs(30), bars={"accuracy": 0.7, "consistency": 0.7})
    result = pack.json("calibrate", "--all-items")
    assert result["status"] == "conditional_pass"
    assert values(result) == {"accuracy": 1, "consistency": 1, "both_right": 1, "lean": 0}
    assert result["metrics"]["accuracy"]["low"] == pytest.approx(
        binomtest(30, 30).proportion_ci().low
    )
    assert len(server.calls) == 60
    assert pack.run("verify").exit_code == 0
    pack.profile(kind="pair", candidates=["b", "a"])
    assert pack.run("verify").exit_code == 1


@pytest.mark.parametrize(("reply", "lean"), [("A", 1), ("B", -1)])
def test_a_judge_that_picks_a_position_is_found_out(pack, server, reply, lean):
    set_up(pack, server, reply, pairs(12, "A"), bars={"consistency": 0.7})
    result = pack.json("calibrate", "--all-items")
    assert result["status"] == "failed"
    assert values(result) == {"accuracy": 0.5, "consistency": 0, "both_right": 0, "lean": lean}


def test_one_failed_order_costs_that_order_alone(pack, server):
    def script(call):
        return Say("{", finish="length") if "First: y" in call.prompt else fair(call)

    set_up(pack, server, script, pairs(10, "AB"))
    result = pack.json("calibrate")
    assert result["failures"] == {"truncated": 10}
    assert [result["metrics"]["accuracy"][key] for key in ("value", "best")] == [0.5, 1]
    assert [result["metrics"]["consistency"][key] for key in ("value", "best")] == [0, 1]
    assert result["metrics"]["lean"]["low"] < -0.5 < 0.5 < result["metrics"]["lean"]["high"]
    assert voirdire.open_receipt(pack.receipt_path()).failures == {"truncated": 10}


def test_in_production_half_a_verdict_is_none(pack, server):
    set_up(pack, server, fair, pairs(20), bars={"accuracy": 0.7})
    pack.run("calibrate")
    with voirdire.load("judge", pack=pack.root) as judge:
        assert judge(a="x q=1", b="y q=2").value == ["B", "B"]
        server.script = lambda call: "Hmm." if "First: y" in call.prompt else fair(call)
        with pytest.raises(voirdire.NoVerdictError, match="unreadable"):
            judge(a="x q=1", b="y q=2")


def test_two_failures_do_not_agree(pack, server):
    set_up(pack, server, "Hmm.", pairs(6))
    result = pack.json("calibrate")
    assert result["failures"] == {"unreadable": 12}
    assert values(result)["consistency"] == values(result)["accuracy"] == 0


@pytest.mark.parametrize(
    "prompt", ["{{ a }}", "{{ a }} or {{ a }}", "{{ a }}{% if b %} and another{% endif %}"]
)
def test_a_prompt_must_show_both_candidates(pack, server, prompt):
    set_up(pack, server, fair, pairs(3), prompt=prompt)
    result = pack.run("calibrate")
    assert (result.exit_code, len(server.calls)) == (2, 0)
    assert "must show both candidates" in result.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bars": {"lean": 0.1}}, "set a bar on consistency"),
        ({"candidates": ["a", "a"]}, "two different fields"),
        ({"ties": False}, "line 3: a tie"),
        ({"label_map": {"b": "A"}}, "is a winner already"),
    ],
)
def test_bad_settings_are_named(pack, server, settings, message):
    set_up(pack, server, fair, pairs(3), **settings)
    assert message in pack.run("calibrate").stderr


@pytest.mark.parametrize(
    "settings", [{"columns": {"a": "left", "b": "right"}}, {"candidates": ["left", "right"]}]
)
def test_a_function_sees_the_swap_under_the_suites_own_names(pack, settings):
    pack.write(
        "j.py", "def longer(f):\n    return 'A' if len(f['left']) > len(f['right']) else 'B'"
    )
    pack.write("items.csv", "id,left,right,expected\n1,long,s,left\n2,x,longer,2\n3,big,y,a\n")
    pack.profile(kind="pair", model="python:j:longer", suite="items.csv", **settings)
    assert values(pack.json("calibrate"))["both_right"] == 1


def test_consistent_pairs_narrow_the_lean():
    cases = [Case(str(n), "A", str(n), None, [Judgement(["A", "A"])]) for n in range(100)]
    _, low, high = LEAN.estimate(cases, Tails(), True)
    assert [-low, high] == pytest.approx([1 - 0.025 ** (1 / 100)] * 2)


def test_a_mirrored_pair_is_not_new_evidence(pack, server):
    [row] = pairs(1)
    set_up(pack, server, fair, [row, {"id": "m", "expected": "B", "a": row["b"], "b": row["a"]}])
    assert pack.json("calibrate")["metrics"]["accuracy"]["groups"] == 1
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("text", "winner"),
    [
        ("Output (b)", "B"),
        ("[[A]]", "A"),
        ("Therefore, Response B is better", "B"),
        ("It's a tie", "tie"),
        ("A better answer would cite it", None),
        ("First, both are long", None),
        ("Neither A nor B is better", None),
        ("Output (c)", None),
    ],
)
def test_winners_in_plain_text(text, winner):
    assert Winners().from_text(text) == winner


def test_numbers_counted_from_zero_are_never_guessed():
    assert Winners().read(1) == Winners({"0": "A"}).read(0) == "A"
    for reading, number in ((Winners(), 0), (Winners({"0": "A"}), 1)):
        with pytest.raises(ValueError, match="label_map"):
            reading.read(number)


@pytest.mark.parametrize(
    "chances", [(0.25, 0.05, 0.6, 0.1), (0.08, 0, 0.92, 0), (0.9, 0.1, 0, 0)], ids=str
)
def test_the_lean_interval_covers_the_truth(chances):
    rng, covered = random.Random(0), 0
    outcomes = [["A", "B"], ["B", "A"], ["A", "A"], ["A", "tie"]]
    for _ in range(300):
        drawn = rng.choices(outcomes, chances, k=20)
        cases = [
            Case(f"{n}.{twin}", "A", str(n), None, [both_orders(*map(Judgement, won))])
            for n, won in enumerate(drawn)
            for twin in range(2)
        ]
        _, low, high = LEAN.estimate(cases, Tails(), True)
        covered += low <= chances[0] - chances[1] + chances[3] / 2 <= high
    assert covered >= 0.95 * 300


@pytest.mark.skipif(not LLMBAR.exists(), reason="needs the LLMBar data")
@pytest.mark.parametrize("style", ["Vanilla", "CoT"])
def test_gpt4s_own_replies_give_llmbars_figures(pack, style):
    def rows(name):
        return [json.loads(line) for line in (LLMBAR / name).read_text().splitlines()]

    wanted = {"evaluator": "GPT-4", "prompt": style}
    replies = {row["id"]: row for row in rows("responses.jsonl") if wanted.items() <= row.items()}
    natural = [row for row in rows("items.jsonl") if row["id"] in replies]
    pack.suite([row | {"first": row["output_1"]} for row in natural])
    pack.write(
        "j.py",
        f"REPLIES = {replies!r}\ndef replay(f):\n    own = REPLIES[f['id']]\n"
        "    return own['response_original' if f['a'] == f['first'] else 'response_swapped']",
    )
    columns = {"a": "output_1", "b": "output_2", "expected": "label"}
    pack.profile(kind="pair", model="python:j:replay", suite="items.jsonl", columns=columns)
    with (LLMBAR / "published.csv").open() as file:
        wanted["subset"] = "Natural"
        [published] = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    found = values(pack.json("calibrate"))
    assert found["accuracy"] == pytest.approx(float(published["accuracy"]))
    assert found["consistency"] == pytest.approx(float(published["positional_agreement"]))
    assert found["both_right"] == pytest.approx(int(published["correct_both"]) / 100)
