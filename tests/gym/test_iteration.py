"""Editing a prompt or the corpus, and comparing versions and models."""

import pytest
from scipy import stats

from tests.support.gyms import PEOPLE, assessor, entry_in
from tests.support.server import FakeServer
from voirdire.gym.folder import Gym


def generous_unless_strict(score, call):
    return score if "Be strict" in call.prompt else max(score, 6)


def test_an_edit_calls_one_assessor_and_is_compared_with_the_version_before(pack):
    pack.server.script = assessor(generous_unless_strict)
    pack.json("run", "--assessor", "academic,media")
    pack.edit_prompt()
    assert "academic has been edited" in pack.text("report")
    report = pack.json("run", "--assessor", "academic,media")
    assert report["calls"] == len(PEOPLE)
    assert report["details"]["media"]["comparison"] is None
    comparison = report["details"]["academic"]["comparison"]
    assert (comparison["version"], comparison["changed"]) == (1, ["prompt"])
    assert {change["direction"] for change in comparison["changes"].values()} == {"better"}
    low = {entry["id"] for entry in PEOPLE if sum(entry["expected"]["academic"]) < 12}
    assert {move["id"] for move in comparison["moves"]} == low
    assert comparison["further"] == 0
    assert pack.json("report")["details"]["academic"]["comparison"] == comparison
    assert f"{len(low)} entries moved" in pack.text("report")


def test_an_edit_that_moves_two_entries_is_not_called_an_improvement(pack):
    wrong = ("Hinton", "LeCun")
    pack.server.script = assessor(lambda s, call: 7 if any(n in call.prompt for n in wrong) else s)
    pack.academic()
    pack.edit_prompt()
    pack.server.script = assessor()
    comparison = pack.academic()[1]["comparison"]
    assert comparison["closer"] == 2
    assert {change["direction"] for change in comparison["changes"].values()} == {"unclear"}


def test_going_back_to_a_prompt_is_free_and_the_history_keeps_every_version(pack):
    pack.server.script = assessor(generous_unless_strict)
    path = pack.folder / "assessors/academic.md"
    original = path.read_text()
    first = pack.academic()[0]
    for addition in ("Be strict.", "Really."):
        pack.edit_prompt(addition=addition)
        pack.academic()
    against_first = pack.json("report", "--against", 1)["details"]["academic"]["comparison"]
    assert against_first["changes"]["range_accuracy"]["direction"] == "better"
    path.write_text(original)
    details = pack.academic()[1]
    assert len(pack.server.calls) == 3 * len(PEOPLE)
    assert (details["version"], details["comparison"]["version"]) == (1, 3)
    assert details["comparison"]["changes"]["range_accuracy"]["direction"] == "worse"
    versions = pack.json("history")["assessors"]["academic"]
    assert [version["latest"] for version in versions] == [True, False, False]
    assert (versions[0]["prompt"], versions[0]["dimensions"]["academic"]) == (original, first)
    assert "v1*" in pack.text("history")
    assert "no version 9" in pack.error("report", "--against", 9)


def test_a_mended_range_needs_no_call_and_an_edited_entry_needs_one(pack):
    pack.academic()
    mended = PEOPLE[0] | {"expected": {"academic": [0, 1]}}
    edited = PEOPLE[1] | {"enrichment": {"headline": "Rewritten"}}
    pack.write_corpus([*PEOPLE[2:], edited, mended])
    report = pack.json("report")
    assert [miss["id"] for miss in report["details"]["academic"]["misses"]] == ["geoffrey-hinton"]
    assert any("leaves out 1 of" in note for note in report["notes"])
    assert pack.json("run", "--assessor", "academic")["calls"] == 1


def test_versions_are_compared_on_the_entries_that_both_scored(pack):
    pack.write_corpus(PEOPLE[20:40])
    pack.academic()
    pack.write_corpus(PEOPLE[:30])
    pack.edit_prompt()
    details = pack.academic()[1]
    assert (details["entries"], details["comparison"]["entries"]) == (30, 10)
    assert details["comparison"]["moved"] == 0


def test_a_damaged_result_is_named_and_a_run_mends_it_for_free(pack):
    pack.academic()
    next(pack.folder.glob("results/scores/*")).write_text("{")
    assert "damaged" in pack.error("report")
    assert pack.json("run", "--assessor", "academic")["calls"] == 0


def test_cross_model_runs_what_is_missing_and_leaves_the_report_alone(pack):
    changes = {"judge": lambda s: s, "coarse": lambda s: s // 4, "flat": lambda s: 5}
    pack.server.script = assessor(lambda score, call: changes[call.body["model"]](score))
    pack.configure(aliases={"flat": pack.server.profile("openai", "flat")})
    pack.academic()
    command = (
        "cross-model",
        "--models",
        "openai/judge,openai/coarse,flat",
        "--assessor",
        "academic",
    )
    report = pack.json(*command)
    assert report["calls"] == 2 * len(PEOPLE)
    scores = [sum(entry["expected"]["academic"]) / 2 for entry in PEOPLE]
    coarse, *with_flat = (pair["kendall_tau"] for pair in report["agreement"]["academic"])
    reference = stats.kendalltau(scores, [score // 4 for score in scores]).statistic
    assert coarse["value"] == pytest.approx(reference)
    assert [(tau["value"], tau["verdict"]) for tau in with_flat] == [(None, "missed")] * 2
    assert "0 new calls" in pack.text(*command)
    assert pack.json("report")["details"]["academic"]["model"] == "openai/judge"
    assert pack.json("report", "--model", "flat")["details"]["academic"]["model"] == "openai/flat"


def test_failures_count_against_agreement(pack):
    def script(call):
        fails = call.body["model"] == "other" and entry_in(call) in PEOPLE[:20]
        return "Hmm." if fails else assessor()(call)

    pack.server.script = script
    report = pack.json(
        "cross-model", "--models", "openai/judge,openai/other", "--assessor", "media"
    )
    assert report["failures"]["openai/other"] == {"unreadable": 20}
    assert report["agreement"]["media"][0]["kendall_tau"]["verdict"] == "missed"


def test_cross_model_needs_two_different_models(pack):
    assert "two or more" in pack.error("cross-model", "--models", "haiku")
    pack.configure(aliases={"a": "openai/x", "b": "openai/x"})
    assert "the same model" in pack.error("cross-model", "--models", "a,b")


def test_an_alias_goes_to_its_own_server(pack):
    with FakeServer("3") as other:
        pack.configure(aliases={"opus": other.profile("anthropic", "big")})
        assert pack.academic("--model", "opus")[1]["model"] == "anthropic/big"
        assert (len(other.calls), len(pack.server.calls)) == (len(PEOPLE), 0)


def test_another_provider_never_inherits_the_default_address(pack):
    pack.configure(options={"seed": 1})
    for model in ("sonnet", "anthropic/other"):
        profile = Gym(pack.root).profile("academic", model)
        assert (profile.base_url, profile.options, profile.attempts) == (None, {}, 1)


def test_a_gym_of_functions_needs_no_model_and_says_when_one_was_not_called(pack):
    (pack.root / "rubric.txt").write_text("3")
    (pack.root / "from_rubric.py").write_text(
        "from pathlib import Path\n"
        "def score(entry):\n"
        "    return Path(__file__).with_name('rubric.txt').read_text()\n"
    )
    pack.write_corpus([e | {"expected": {"academic": [7, 8]}} for e in PEOPLE[:3]])
    (pack.folder / "gym.yaml").write_text("assessors: {academic: {function: from_rubric:score}}")
    assert pack.json("run")["notes"] == []
    (pack.root / "rubric.txt").write_text("7")
    assert "pass --fresh" in pack.json("run")["notes"][0]
    assert pack.academic("--fresh")[0]["range_accuracy"]["value"] == 1
