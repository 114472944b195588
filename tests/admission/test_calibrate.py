"""From a profile to a status, through the command line and a loopback server."""

import json
import random

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import voirdire
from tests.support.packs import labelled_items, oracle
from tests.support.server import Break, Fail, Say


@pytest.fixture
def ready(pack, server):
    server.script = oracle
    pack.profile(**server.profile(), attempts=1)
    pack.suite(labelled_items(400))
    return pack


def number(call):
    return int(call.prompt.split()[-3])


def wrong_on(is_wrong):
    def script(call):
        truth = oracle(call)["label"]
        label = {"good": "bad", "bad": "good"}[truth] if is_wrong(call) else truth
        return {"reason": f"thought about {number(call)}", "label": label}

    return script


def test_metrics_agree_with_independent_references(ready, server):
    server.script = wrong_on(lambda call: number(call) % 7 == 0 or number(call) % 20 == 1)
    result = ready.json("calibrate", "--all-items")
    truth = [n % 2 for n in range(400)]
    said = [(n % 2) ^ (n % 7 == 0 or n % 20 == 1) for n in range(400)]
    caught, alarms = sum(said[1::2]), sum(said[::2])
    for name, hits, items in [
        ("recall", caught, 200),
        ("false_alarm", alarms, 200),
        ("accuracy", caught + 200 - alarms, 400),
    ]:
        figure = result["metrics"][name]
        expected = (hits / items, *binomtest(hits, items).proportion_ci())
        assert (figure["value"], figure["low"], figure["high"]) == pytest.approx(expected)
    assert result["metrics"]["kappa"]["value"] == pytest.approx(cohen_kappa_score(truth, said))
    assert result["confusion"]["bad"] == {"good": 200 - caught, "bad": caught}


@pytest.mark.parametrize(
    ("script", "settings", "flags", "status", "code"),
    [
        (oracle, {}, [], "conditional_pass", 0),
        (oracle, {"reference": True}, ["--runs", 2], "conditional_pass", 0),
        (oracle, {}, ["--runs", 3], "conditional_pass", 0),
        (oracle, {"reference": True}, ["--runs", 3], "trusted_baseline", 0),
        ("good", {}, [], "failed", 1),
        ("bad", {}, [], "failed", 1),
        ("good", {}, ["--mode", "comparison-only"], "comparison_only", 0),
        (oracle, {"bars": None}, [], "comparison_only", 0),
        (oracle, {"bars": {"recall": 0.99}}, [], "inconclusive", 3),
        (oracle, {"bars": {"kappa": 0.8}}, [], "conditional_pass", 0),
        ("good", {"bars": {"kappa": 0.4}}, [], "failed", 1),
    ],
)
def test_status_and_exit_code(ready, server, script, settings, flags, status, code):
    server.script = script
    ready.profile(**settings)
    result = ready.run("calibrate", *flags, "--json")
    assert (json.loads(result.stdout)["status"], result.exit_code) == (status, code)
    assert voirdire.open_receipt(ready.receipt_path()).status == status
    assert status in ready.receipt_path().with_suffix(".md").read_text()


@pytest.mark.parametrize(
    ("action", "cause"),
    [("Hmm.", "unreadable"), ("Sorry, I won't assess this.", "refusal"), (Fail(503), "transport")],
)
def test_a_judge_with_no_verdicts_catches_nothing_and_clears_nothing(ready, server, action, cause):
    server.script = [action]
    ready.suite(labelled_items(40, category="all"))
    result = ready.json("calibrate")
    assert (result["status"], result["failures"]) == ("failed", {cause: 40})
    assert result["metrics"]["recall"]["value"] == 0
    assert result["metrics"]["false_alarm"]["value"] == 1
    assert result["categories"]["all"]["failures"] == {cause: 40}


def test_six_right_and_four_time_outs_are_sixty_to_a_hundred_percent(ready, server):
    server.script = lambda call: oracle(call) if number(call) < 6 else Break.HANG
    ready.suite(labelled_items(10))
    ready.profile(timeout=1)
    result = ready.json("calibrate")
    accuracy = result["metrics"]["accuracy"]
    assert result["failures"] == {"timeout": 4}
    assert (accuracy["value"], accuracy["best"], accuracy["high"]) == (0.6, 1, 1)
    assert accuracy["low"] == pytest.approx(binomtest(6, 10).proportion_ci().low)
    assert result["metrics"]["kappa"]["value"] == pytest.approx(0.2)


def test_an_unreachable_server_is_an_error_with_no_receipt(ready, server):
    with type(server)() as gone:
        ready.profile(**gone.profile())
    result = ready.run("calibrate")
    assert result.exit_code == 2
    assert "isn't answering" in result.stderr
    assert not ready.receipt_path().exists()


def test_it_stops_early_and_its_intervals_agree_with_its_bars(ready, server):
    server.script = lambda call: "Hmm." if number(call) % 23 == 0 else oracle(call)
    result = ready.json("calibrate")
    assert (result["status"], result["stop"]) == ("conditional_pass", "settled")
    assert result["items"] == len(server.calls) < 100
    assert result["metrics"]["recall"]["low"] > 0.65
    assert result["metrics"]["false_alarm"]["high"] < 0.2


def test_it_spends_first_on_the_bar_that_looks_like_failing(ready, server):
    server.script = wrong_on(lambda call: number(call) % 2 and number(call) % 10 > 3)
    metrics = ready.json("calibrate")["metrics"]
    assert metrics["recall"]["high"] < 0.65
    assert metrics["false_alarm"]["items"] < metrics["recall"]["items"]


def test_the_result_is_the_same_at_any_concurrency_and_row_order(ready, server):
    judge = wrong_on(lambda call: number(call) % 9 == 0)
    server.script = lambda call: Say(json.dumps(judge(call)), delay=number(call) % 5 / 1000)
    serial = ready.json("calibrate", "--concurrency", 1)
    ready.suite(random.Random(0).sample(labelled_items(400), 400))
    together = ready.json("calibrate", "--concurrency", 64, "--fresh")
    for key in ("metrics", "bars", "items", "misses", "calls_made", "suite"):
        assert serial[key] == together[key]


def test_max_calls_never_admits_and_the_same_command_carries_on(ready, server):
    first = ready.json("calibrate", "--all-items", "--max-calls", 300)
    assert (first["status"], first["stop"], len(server.calls)) == ("inconclusive", "max_calls", 300)
    assert ready.run("verify").exit_code == 3
    second = ready.json("calibrate", "--all-items", "--max-calls", 300)
    assert (second["status"], len(server.calls)) == ("conditional_pass", 400)
    assert ready.json("calibrate", "--all-items")["calls_made"] == 0


def test_a_thinner_receipt_never_replaces_a_fuller_one(ready):
    ready.run("calibrate", "--runs", 3)
    standing = ready.receipt_path().read_text()
    for flags in ([], ["--runs", 3, "--fresh", "--max-calls", 5]):
        assert ready.json("calibrate", *flags)["receipt"].endswith("items.partial.json")
    assert ready.receipt_path().read_text() == standing


def test_repeats_are_new_calls_but_not_new_items(ready, server):
    ready.suite(labelled_items(40))
    once, thrice = (ready.json("calibrate", "--runs", runs) for runs in (1, 3))
    assert len(server.calls) == 120
    assert thrice["metrics"]["recall"]["low"] == once["metrics"]["recall"]["low"]

    server.script = lambda call: ("good", "bad")[call.repeat % 2]
    alternating = ready.json("calibrate", "--runs", 3, "--fresh")
    assert alternating["unstable_items"] == 40
    assert alternating["recurring_failures"]


def test_groups_and_twins_widen_the_interval(ready, server):
    rows = labelled_items(400)
    alone = ready.json("calibrate", "--all-items")["metrics"]["recall"]
    ready.suite([row | {"group": n // 80} for n, row in enumerate(rows)])
    in_groups = ready.json("calibrate")
    assert in_groups["status"] == "inconclusive"
    assert in_groups["metrics"]["recall"]["low"] < 0.5 < 0.98 < alone["low"]

    ready.suite([row | {"text": rows[n % 10]["text"]} for n, row in enumerate(rows)])
    twins = ready.json("calibrate")
    assert twins["metrics"]["recall"] == in_groups["metrics"]["recall"]
    assert "390 of the items look the same" in twins["warnings"][-1]


def test_a_blind_spot_is_caught_by_a_category_floor(ready, server):
    rows = labelled_items(400)
    ready.suite([row | {"category": "dates" if n < 24 else "rest"} for n, row in enumerate(rows)])
    server.script = wrong_on(lambda call: number(call) < 24 and number(call) % 2)
    assert ready.json("calibrate")["status"] == "conditional_pass"
    ready.profile(bars={"recall": 0.65, "false_alarm": 0.2, "category_recall": 0.6})
    result = ready.json("calibrate")
    assert not voirdire.Status(result["status"]).admitted
    assert [bar["category"] for bar in result["bars"] if bar["outcome"] != "passed"] == ["dates"]


def test_a_small_suite_is_warned_of_runs_and_says_what_would_settle_it(ready, server):
    ready.suite(labelled_items(12))
    result = ready.run("calibrate")
    assert (result.exit_code, len(server.calls)) == (3, 12)
    assert "too small ever to pass false_alarm" in result.stderr
    assert "11 more good items would settle it" in result.stdout
    ready.suite(labelled_items(12 + 2 * 11))
    assert ready.run("calibrate").exit_code == 0


def test_the_plan_makes_no_call_and_predicts_a_flawless_run(ready, server):
    ready.profile(prices={"input": 1.0, "output": 2.0})
    plan = ready.json("calibrate", "--plan")
    assert server.calls == []
    assert 0 < plan["typical"]["cost"] < plan["most"]["cost"]
    assert plan["most"]["calls"] == 400
    result = ready.json("calibrate")
    assert [need["fewest"] for need in plan["needs"]] == [bar["items"] for bar in result["bars"]]
    usage = result["usage"]
    assert usage["cost"] == pytest.approx(
        (usage["input_tokens"] + 2 * usage["output_tokens"]) / 1e6
    )


def test_the_terminal_shows_bars_and_the_worst_misses_with_reasons(ready, server):
    server.script = wrong_on(lambda call: number(call) in (2, 3))
    output = ready.run("calibrate", "--all-items").stdout
    assert "0.995 [0.972, 1.000]" in output
    assert output.index("thought about 3") < output.index("thought about 2")


def test_suites_with_one_name_keep_their_own_receipts(ready):
    ready.suite(labelled_items(10), "other/items.jsonl")
    paths = {
        ready.json("calibrate", *flags)["receipt"]
        for flags in ([], ["--suite", "other/items.jsonl"])
    }
    assert len(paths) == 2
    assert ready.run("verify").exit_code == 0


async def test_the_api_works_awaited_and_from_inside_a_running_loop(ready):
    awaited = await voirdire.calibrate_async("judge", pack=ready.root, progress=False)
    as_in_a_notebook = voirdire.calibrate("judge", pack=ready.root)
    assert awaited.status == "conditional_pass"
    assert (as_in_a_notebook.metrics, as_in_a_notebook.calls_made) == (awaited.metrics, 0)


def test_another_model_can_stand_in_for_one_command(ready, server):
    ready.write("mine.py", "def judge(item):\n    return 'good'")
    assert ready.json("calibrate", "--model", "python:mine:judge")["status"] == "failed"
    assert "the model changed" in ready.run("verify").stdout
    assert server.calls == []


def test_floors_alone_earn_no_trust_and_name_what_they_skip(ready):
    ready.suite([row | {"category": min(n, 2)} for n, row in enumerate(labelled_items(20))])
    ready.profile(bars={"category_recall": 0.6}, reference=True, runs=3)
    result = ready.json("calibrate")
    assert result["status"] == "conditional_pass"
    assert "which have under 5 items to flag: 1." in result["warnings"][0]


def test_a_function_s_outage_or_bad_set_up_is_not_stored(ready, server, monkeypatch):
    with type(server)() as gone:
        monkeypatch.delenv("JUDGE_URL", raising=False)
    ready.write(
        "mine.py",
        "import os, urllib.request\n"
        "def judge(item):\n"
        "    if url := os.environ['JUDGE_URL']:\n"
        "        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url)\n"
        "    return item['text'].split()[-1]\n",
    )
    ready.profile(model="python:mine:judge", base_url=None)
    assert ready.json("calibrate")["failures"].keys() == {"exception"}
    monkeypatch.setenv("JUDGE_URL", gone.url)
    assert "isn't answering" in ready.run("calibrate").stderr
    monkeypatch.setenv("JUDGE_URL", "")
    assert ready.json("calibrate")["status"] == "conditional_pass"


def test_copies_of_an_item_are_no_new_evidence_for_a_function(ready):
    ready.write("mine.py", "def judge(item):\n    return item['text'].split()[-1]")
    ready.profile(model="python:mine:judge", base_url=None)
    rows = labelled_items(200)
    ready.suite([row | {"text": f"the very same text is {row['expected']}"} for row in rows])
    assert ready.json("calibrate")["status"] == "inconclusive"
