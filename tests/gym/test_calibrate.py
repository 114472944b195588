"""A gym's targets as bars, and `score` profiles of the user's own."""

import json

import pytest

from tests.support.gyms import PEOPLE, assessor, entry_in
from tests.support.packs import TemporaryPack, invoke


def calibrate(pack, *words):
    result = pack.invoke("calibrate", "--json", *words)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def test_an_assessor_earns_a_receipt_that_an_edit_makes_stale(pack):
    result = calibrate(pack, "--profile", "core")
    assert result["status"] == "conditional_pass"
    assert len(result["metrics"]) == 12
    assert "tuned on" in invoke("receipt", result["receipt"]).stdout
    assert pack.invoke("verify", "--profile", "core").exit_code == 0
    pack.edit_prompt("core")
    assert pack.invoke("verify", "--profile", "core").exit_code == 1


def test_the_receipt_and_the_gym_give_the_same_figures(pack):
    noisy = assessor(lambda score, call: min(score + len(call.prompt) % 3, 10))
    pack.server.script = lambda call: "140" if entry_in(call) in PEOPLE[:3] else noisy(call)
    figures = pack.academic()[0]
    result = calibrate(pack, "--profile", "people.academic")
    assert result["failures"] == {"unreadable": 3}
    for name, figure in figures.items():
        for key in ("value", "best"):
            assert result["metrics"][name][key] == pytest.approx(figure[key])
        for key in ("low", "high"):  # a receipt shares the chance of a false failure among bars
            assert result["metrics"][name][key] == pytest.approx(figure[key], abs=0.15)


def test_fifteen_flawless_entries_prove_nothing(pack):
    pack.write_corpus(PEOPLE[:15])
    assert calibrate(pack, "--profile", "academic")["status"] == "inconclusive"


def test_held_out_entries_are_kept_for_the_receipt(pack):
    pack.configure(holdout=0.5)
    pack.academic()
    tuned = {entry_in(call)["id"] for call in pack.server.calls}
    calibrate(pack, "--profile", "academic")
    examined = {entry_in(call)["id"] for call in pack.server.calls[len(tuned) :]}
    assert min(len(tuned), len(examined)) > 20
    assert len(tuned | examined) == len(tuned) + len(examined) == len(PEOPLE)


@pytest.mark.parametrize(
    ("reply", "status"), [("row['words']", "conditional_pass"), ("3", "failed")]
)
def test_a_score_profile_reads_a_spreadsheet_of_ranges(tmp_path, reply, status):
    own = TemporaryPack(tmp_path)
    own.write("mine.py", f"def score(row):\n    return {reply}\n")
    rows = "".join(f"{n};{n % 5 + 1};{n % 5 + 1}-5\n" for n in range(80))
    own.write("essays.csv", "id;words;expected\n" + rows)
    settings = {"suite": "essays.csv", "scale": [1, 5], "bars": {"kendall_tau": 0.8}}
    own.profile(kind="score", model="python:mine:score", **settings)
    assert own.json("calibrate")["status"] == status
