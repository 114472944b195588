"""Running the gym and reading its report."""

import json
import subprocess

import numpy as np
import pytest
from scipy import stats

import voirdire
from tests.support.gyms import PEOPLE, assessor, entry_in
from tests.support.server import Fail

MIDPOINTS = np.array([np.mean(entry["expected"]["academic"]) for entry in PEOPLE])


def verdicts(figures):
    return [figure["verdict"] for figure in figures.values()]


def test_a_flawless_assessor_meets_every_target_with_one_call_an_entry(pack):
    report = pack.json("run")
    assert len(report["dimensions"]) == 7
    assert report["calls"] == len(pack.server.calls) == 5 * len(PEOPLE)
    for name, figures in report["dimensions"].items():
        assert verdicts(figures)[:3] == ["met"] * 3
        assert figures["cluster"]["value"] < 0.5
        assert report["details"][name]["diagnosis"] == report["details"][name]["misses"] == []
    assert not any("expected" in json.dumps(call.body) for call in pack.server.calls)
    subprocess.run(["git", "init", "-q"], cwd=pack.root, check=True)
    status = subprocess.check_output(["git", "status", "-suall"], cwd=pack.root, text=True)
    assert "corpus.jsonl" in status
    assert "results" not in status


def test_a_timid_assessor_is_measured_and_diagnosed(pack):
    pack.server.script = assessor(lambda score, _: round(5 + 0.3 * score))
    figures, details = pack.academic()
    scores = np.array([round(5 + 0.3 * midpoint) for midpoint in MIDPOINTS])
    ranges = np.array([entry["expected"]["academic"] for entry in PEOPLE])
    assert [figure["value"] for figure in figures.values()] == pytest.approx(
        [
            np.mean((ranges[:, 0] <= scores) & (scores <= ranges[:, 1])),
            stats.kendalltau(MIDPOINTS, scores).statistic,
            scores.std(ddof=1),
            np.isin(scores, [5, 6]).mean(),
        ]
    )
    assert verdicts(figures)[:3] == ["missed", "met", "missed"]
    text = pack.text("report")
    for finding in ("Never scores above 8", "Never scores below 5", "Too generous below 4"):
        assert finding in text
    assert "Ranks entries well but places them wrongly" in text
    worst = details["misses"][0]
    assert (worst["score"], worst["expected"]) == (5, [0, 0])
    assert f"judged {worst['id']}" in text
    assert sum(sum(row["counts"]) for row in details["chart"]["rows"]) == len(PEOPLE)


def test_a_constant_assessor_has_no_tau_and_misses_its_target(pack):
    pack.server.script = "7"
    figures, details = pack.academic()
    assert (figures["kendall_tau"]["value"], figures["kendall_tau"]["verdict"]) == (None, "missed")
    assert (figures["spread"]["value"], figures["cluster"]["value"]) == (0, 1)
    assert details["diagnosis"] == ["Gives 7 to every entry, so kendall_tau is undefined."]
    assert "undefined" in pack.text("report")


def test_a_backwards_assessor_is_called_so(pack):
    pack.server.script = assessor(lambda score, _: 10 - score)
    diagnosis = " ".join(pack.academic()[1]["diagnosis"])
    assert "backwards" in diagnosis
    assert "Too harsh above 6" in diagnosis


def test_fifteen_entries_cannot_settle_tau_and_the_corpus_takes_its_blame(pack):
    pack.write_corpus(PEOPLE[:15])
    report = pack.json("run", "--assessor", "core")
    assert report["dimensions"]["prior_success"]["kendall_tau"]["low"] < 0.74
    notes = report["details"]["network_quality"]["corpus_notes"]
    assert "own midpoints miss the cluster target" in notes[0]
    assert "too close to call for range_accuracy and kendall_tau" in notes[1]


def test_failures_are_counted_by_cause_and_against_the_assessor(pack):
    pack.write_corpus(PEOPLE[:10])
    bad = ["140", '{"score": "high"}', "Sorry, I won't assess this.", Fail(503, "down")]
    faults = {entry["id"]: fault for entry, fault in zip(PEOPLE, bad, strict=False)}
    pack.server.script = lambda call: faults.get(entry_in(call)["id"]) or assessor()(call)
    figures, details = pack.academic()
    assert details["failures"] == {"unreadable": 2, "refusal": 1, "transport": 1}
    accuracy = figures["range_accuracy"]
    assert (accuracy["value"], accuracy["best"], accuracy["high"]) == (0.6, 1, 1)
    assert figures["kendall_tau"]["value"] < 0.5
    assert [miss["score"] for miss in details["misses"]] == [None] * 4
    assert "4 of 10 calls failed" in pack.text("report")
    assert pack.json("run", "--assessor", "academic")["calls"] == 1  # only the transport error


def test_an_assessor_that_always_fails_meets_nothing(pack):
    pack.server.script = "Hmm."
    figures, details = pack.academic("--runs", 2, "--blind")
    assert verdicts(figures) == ["missed"] * 4
    assert details["name_effect"]["shift"]["value"] is None
    assert "every call failed" in pack.text("report")


def test_an_entry_counts_only_where_it_has_a_range(pack):
    partial = [entry | {"expected": {"prior_success": "0-10"}} for entry in PEOPLE[:5]]
    pack.write_corpus([*partial, *PEOPLE[5:20]])
    report = pack.json("run", "--assessor", "core,academic")
    entries = {name: details["entries"] for name, details in report["details"].items()}
    assert (entries["prior_success"], entries["network_quality"], entries["academic"]) == (
        20,
        15,
        15,
    )
    assert report["calls"] == 35


def test_entries_in_one_group_are_less_evidence(pack):
    alone = pack.academic()[0]
    pack.write_corpus([entry | {"group": place // 6} for place, entry in enumerate(PEOPLE)])
    grouped = pack.academic()[0]
    assert all(grouped[metric]["low"] < alone[metric]["low"] for metric in alone)


def test_runs_show_instability_and_add_no_entries(pack):
    once = pack.academic()[0]
    figures, details = pack.academic("--runs", 3)
    assert figures["range_accuracy"] == once["range_accuracy"]
    assert details["stability"]["same"]["value"] == 1
    assert len(pack.server.calls) == 3 * len(PEOPLE)
    pack.edit_prompt()
    pack.server.script = lambda call: str(4 + 2 * (call.repeat % 2))
    stability = pack.academic("--runs", 2)[1]["stability"]
    assert (stability["same"]["value"], stability["move"]["value"]) == (0, 2)


def test_blind_measures_what_the_name_alone_does(pack):
    pack.server.script = assessor(lambda score, call: 10 if "Collison" in call.prompt else score)
    effect = pack.academic("--blind")[1]["name_effect"]
    assert effect["shift"]["value"] == pytest.approx(7.5 / len(PEOPLE))
    assert [(m["id"], m["before"], m["after"]) for m in effect["moves"]] == [
        ("patrick-collison", 2.5, 10)
    ]
    assert "What the name alone does" in pack.text("report")


def test_a_capped_run_says_what_is_left_and_resumes(pack):
    partial = pack.json("run", "--assessor", "academic", "--max-calls", 20, code=3)
    assert partial["details"]["academic"]["entries"] == 20
    assert f"leaves out {len(PEOPLE) - 20}" in pack.text("report")
    assert pack.academic()[1]["entries"] == len(pack.server.calls) == len(PEOPLE)


def test_a_function_gets_the_entry_unchanged_and_never_its_ranges(pack):
    (pack.root / "mine.py").write_text(
        "import json\n"
        "def score(entry):\n"
        "    print('chatter')\n"
        "    if entry['id'] == 'sales-vp':\n"
        "        raise KeyError('boom')\n"
        "    return {'score': 0, 'reason': json.dumps([sorted(entry), entry['enrichment']])}\n"
    )
    pack.configure(assessors={"academic": {"function": "mine:score"}})
    details = pack.academic("--model", "opus")[1]
    assert details["failures"] == {"exception": 1}
    keys, enrichment = json.loads(details["misses"][1]["reason"])
    assert keys == ["enrichment", "id", "name", "note", "research"]
    assert enrichment == PEOPLE[0]["enrichment"]
    assert not pack.server.calls
    (pack.root / "mine.py").write_text("async def score(entry):\n    return 5\n")
    assert "academic has been edited" in pack.text("report")
    assert pack.academic()[1]["comparison"]["changed"] == ["function"]


def test_a_reason_stays_text_on_the_terminal(pack):
    pack.server.script = {"reason": "[bold]x\x1b[2J", "score": 10}
    assert r"[bold]x\x1b[2J" in pack.text("run", "--assessor", "academic")


async def test_the_api_matches_the_command_and_works_inside_a_running_loop(pack):
    awaited = await voirdire.gym_run_async("academic", pack=pack.root, progress=False)
    again = voirdire.gym_run("academic", pack=pack.root, progress=False)
    assert (awaited.calls, again.calls) == (len(PEOPLE), 0)
    assert again.dimensions == awaited.dimensions == voirdire.gym_report(pack=pack.root).dimensions


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"expected": {"academic": [9, 7]}}, "line 3: academic: 9-7 runs backwards"),
        ({"expected": {"academic": [9, 11]}}, "line 3: academic: 9-11 is off the scale"),
        ({"expected": {"acadmic": [1, 2]}}, "unknown dimension 'acadmic'; did you mean 'academic'"),
        ({"id": "yann-lecun"}, "already used on line 2"),
        ({"id": "a\ud800"}, "line 3: id holds half a character"),
        ({"research": None}, "line 3: research is empty"),
    ],
)
def test_a_bad_entry_is_named_before_any_call(pack, change, problem):
    pack.write_corpus([*PEOPLE[:2], PEOPLE[2] | change])
    assert problem in pack.error("run")
    assert not pack.server.calls


def test_wrong_calls_name_the_fix(pack):
    assert "did you mean 'academic'" in pack.error("run", "--assessor", "acadmic")
    assert "run `voirdire gym run`" in pack.error("report")
    pack.edit_prompt("media", "{{ expected }}")
    assert "must never see" in pack.error("run")
    pack.configure(targets={"kendall_tau": 80})
    assert "kendall_tau must lie between -1 and 1" in pack.error("run")
    assert not pack.server.calls
