import json

import pytest

import voirdire
from benchmarks.review_suite import admitted_share
from tests.support.packs import invoke
from tests.support.research import claim, claims_asked, finding, flawless, is_critic, planted
from tests.support.server import Fail, Say

HERMES = ("--model", "hermes3:8b", "--two-pass", "--profile", "hermes-two-pass")
QUICK = ("--suite", "seeded-v1")


def quick(label):
    return [name for name, kind in planted().items() if kind == label and "dbeb4e" in name]


def by_run(*scripts):
    """A script for each run: runs repeat the same prompts."""
    return lambda call: scripts[call.repeat](call)


def erring(**errors):
    return lambda call: flawless(call, **errors)


def test_three_clean_runs_of_a_reference_reviewer_are_trusted(pack, ollama):
    ollama.script = flawless
    receipt = pack.json("calibrate", *HERMES, *QUICK, "--runs", 3, "--top-k", 0)
    assert receipt["status"] == "trusted_baseline"
    assert [len(claims_asked(call)) for call in ollama.calls] == 6 * [10, 8]
    assert (receipt["receipt_kind"], receipt["architecture"]) == ("aggregate", "two-pass")
    assert receipt["reviewer_options"] == {"top_k": 0}
    assert receipt["unreachable_decisions"] == ["needs_contradiction_mapping"]
    assert set(receipt["pass_fail"].values()) == {"PASS"}
    assert receipt["metrics"]["false_alarm"]["high"] == pytest.approx(1 - 0.025 ** (1 / 5))
    path = pack.receipt_path("hermes-two-pass", "seeded-v1")
    assert receipt["run_files"] == [f"runs/run-00{run}.json" for run in (1, 2, 3)]
    for name in receipt["run_files"]:
        run = voirdire.open_receipt(path.parent / name)
        assert (run.status, run.usage.calls) == ("conditional_pass", 4)
    assert invoke("receipt", path).exit_code == 0
    assert "top_k: 0" in path.with_suffix(".md").read_text()


def test_no_label_or_note_reaches_the_model(pack, ollama):
    pack.run("calibrate", "--model", "judge")
    for call in ollama.calls:
        for line in call.body["messages"][1]["content"].partition("Claims:\n")[2].splitlines():
            shown = "claim_id asserts scope not evidence_excerpt confidence source_ids"
            assert [*json.loads(line)] == shown.split()
    assert sum(len(claims_asked(call)) for call in ollama.calls) == 438


@pytest.mark.parametrize(
    ("false_positives", "status", "recurring"),
    [
        ((0, 0, 2), "trusted_baseline", []),
        ((2, 0, 1), "conditional_pass", []),
        ((0, 0, 3), "failed", []),
        ((2, 2, 0), "failed", ["fp_ceiling"]),
        ((0, 0, 2, 2), "conditional_pass", ["fp_ceiling"]),
    ],
)
def test_false_positives_by_median_and_maximum(pack, ollama, false_positives, status, recurring):
    ollama.script = by_run(*(erring(flags=quick("good")[:count]) for count in false_positives))
    receipt = pack.json("calibrate", *HERMES, *QUICK, "--runs", len(false_positives))
    assert receipt["good_fp_count"]["values"] == [*false_positives]
    assert (receipt["status"], receipt["recurring_bar_failures"]) == (status, recurring)


def test_a_floor_missed_in_two_runs_demotes_although_every_median_passes(pack, ollama):
    weak = [erring(misses=quick(label)) for label in ("definition_drift", "temporal_mismatch")]
    ollama.script = by_run(*weak, flawless)
    receipt = pack.json("calibrate", *HERMES, *QUICK, "--runs", 3)
    assert receipt["pass_fail"]["overall"] == "PASS"
    assert receipt["recurring_bar_failures"] == ["per_category_any_flag_floor"]
    assert receipt["status"] == "conditional_pass"
    assert receipt["per_category_any_flag"]["definition_drift"]["per_run_ratios"] == [0, 1, 1]


def test_the_decision_bar_knows_the_architecture(pack, ollama):
    def three_decisions(call):
        found = flawless(call)["findings"]
        return {"findings": [each | {"severity": "warn"} for each in found]}

    ollama.script = three_decisions
    single = pack.json("calibrate", "--model", "mistral-nemo:12b", *QUICK)
    double = pack.json("calibrate", "--model", "mistral-nemo:12b", "--two-pass", *QUICK)
    assert (single["profile_name"], single["status"]) == ("mistral-nemo-single-pass", "failed")
    assert (double["profile_name"], double["status"]) == (
        "mistral-nemo-two-pass",
        "conditional_pass",
    )
    assert [r["decision_vocab_bar"]["required"] for r in (single, double)] == [4, 3]
    assert not (pack.receipt_path("mistral-nemo-two-pass").parent / "runs").exists()


def test_info_counts_neither_for_nor_against(pack, ollama):
    ollama.script = lambda call: {"findings": [finding(claims_asked(call), severity="info")]}
    receipt = pack.json("calibrate", "--model", "judge", *QUICK)
    assert (receipt["good_fp_count"], receipt["any_flag_recall"]["matched"]) == (0, 0)
    assert receipt["strict_recall"]["matched"] == 0


def test_strict_recall_takes_any_category_that_fits(pack, ollama):
    ollama.script = lambda call: {"findings": [finding(claims_asked(call), "unsupported_claim")]}
    receipt = pack.json("calibrate", "--model", "judge", *QUICK)
    assert (receipt["any_flag_recall"]["matched"], receipt["good_fp_count"]) == (13, 5)
    assert receipt["strict_recall"]["matched"] == 4  # three planted, and one definition drift


def test_malformed_replies_are_counted_and_earn_nothing(pack, ollama):
    ollama.script = "Hmm."
    receipt = pack.json("calibrate", *HERMES, *QUICK)
    assert (receipt["status"], receipt["empty_or_malformed_responses"]) == ("failed", 4)
    assert (receipt["metrics"]["recall"]["value"], receipt["good_fp_count"]) == (0, 5)


@pytest.mark.parametrize("flags", [["--mode", "comparison-only"], ["--single-pass"]])
def test_comparison_only(pack, ollama, flags):
    result = pack.run("calibrate", "--profile", "hermes-two-pass", *QUICK, *flags, "--json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (0, "comparison_only")


def test_runs_are_kept_as_they_end_and_never_paid_for_twice(pack, ollama):
    ollama.script = lambda call: flawless(call) if call.index < 5 else Fail(401)
    assert pack.run("calibrate", *HERMES, *QUICK, "--runs", 3).exit_code == 2
    path = pack.receipt_path("hermes-two-pass", "seeded-v1")
    assert [file.name for file in path.parent.rglob("*.json")] == ["run-001.json"]
    ollama.script = flawless
    assert pack.json("calibrate", *HERMES, *QUICK, "--runs", 3)["calls_made"] == 7

    aggregate = path.read_bytes()
    pack.run("calibrate", *HERMES, *QUICK, "--seed", 1)
    assert path.read_bytes() == aggregate, "one run never replaces an aggregate"
    assert (
        pack.run("calibrate", *HERMES, *QUICK, "--runs", 2, "--seed", 2, "--max-calls", 5).exit_code
        == 3
    )
    assert voirdire.open_receipt(path).runs == 3
    pack.run("calibrate", *HERMES, *QUICK, "--runs", 2)
    assert len(list(path.parent.glob("runs/*.json"))) == voirdire.open_receipt(path).runs == 2


def test_the_default_suite_reaches_every_decision_and_verifies(pack, ollama):
    ollama.script = flawless
    pack.run("calibrate", "--profile", "hermes-two-pass-deterministic", *QUICK, "--runs", 2)
    verify = ("verify", "--profile", "hermes-two-pass-deterministic")
    assert (pack.run(*verify).exit_code, pack.run(*verify, *QUICK).exit_code) == (1, 0)

    receipt = pack.json("calibrate", "--profile", "hermes-two-pass-deterministic", "--runs", 3)
    assert (receipt["fixture"], receipt["status"]) == ("seeded-v2", "trusted_baseline")
    assert receipt["unreachable_decisions"] == []
    assert all(counts["min"] for counts in receipt["decision_vocabulary"].values())
    assert receipt["good_fp_count"]["max"] == 0, "structural findings count toward no bar"
    assert receipt["decisions_produced_count"]["max"] == 5
    [hard] = [bar for bar in receipt["bars"] if bar["name"] == "latency_hard"]
    assert hard["threshold"] == 1_200_000 * 438 / 18
    assert pack.run(*verify, "--live").exit_code == 0
    for suite in ("seeded-v1", "seeded-v2"):  # each keeps its own run files
        path = pack.receipt_path("hermes-two-pass-deterministic", suite)
        first = voirdire.open_receipt(path).summary()["run_files"][0]
        assert voirdire.open_receipt(path.parent / first).suite.name == suite


@pytest.mark.parametrize(("cut_short", "status"), [(1, "conditional_pass"), (2, "failed")])
def test_two_per_cent_of_replies_may_be_malformed(pack, ollama, cut_short, status):
    def script(call):
        return (
            Say("{", "length")
            if is_critic(call) and call.index >= 88 - cut_short
            else flawless(call)
        )

    ollama.script = script
    receipt = pack.json("calibrate", *HERMES)
    assert (receipt["empty_or_malformed_responses"], receipt["status"]) == (cut_short, status)


def test_a_reviewer_described_by_flags_is_remembered_and_loads(pack, ollama):
    ollama.script = flawless
    assert voirdire.calibrate("mine", pack=pack.root, model="judge", progress=False).status.admitted
    assert voirdire.verify("mine", pack=pack.root)
    ollama.script = lambda call: {"findings": [finding(claims_asked(call))]}
    with voirdire.load("mine", pack=pack.root) as judge:
        assert judge(asserts="All bills fall.", evidence_excerpt="One bill fell.").flagged


def test_a_suite_of_ones_own(pack, ollama):
    rows = [
        {"id": "a", "expected": "Good", **claim(1)},
        {"id": "b", "expected": "typo", **claim(2)},
    ]
    pack.suite(rows)
    pack.profile("p", kind="review", model="judge", suite="items.jsonl")
    assert "line 2: unknown label 'typo'" in pack.run("calibrate").stderr
    rows[1]["expected"] = "scope widening"
    pack.suite(rows)
    ollama.script = {"findings": [finding("b")]}
    receipt = pack.json("calibrate")
    assert (receipt["status"], receipt["metrics"]["recall"]["value"]) == ("inconclusive", 1)
    assert len(receipt["unreachable_decisions"]) == 4


def test_the_default_suite_is_passable_and_holds_its_bars():
    assert admitted_share(0.85, 0.05, 60) >= 0.9
    assert admitted_share(0.85, 0.20, 60) <= 0.05
    assert admitted_share(0.65, 0.05, 60) <= 0.05
