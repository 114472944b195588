"""Results in a notebook, as DataFrames and as CSV."""

import csv
import shutil
import sys
from pathlib import Path

import pytest

import voirdire
from tests.support import gyms, studies
from tests.support.browser import MARKUP
from tests.support.packs import labelled_items, oracle
from voirdire.report.results import _forms
from voirdire.suites.items import BUNDLED

EXAMPLE = Path(__file__).parents[2] / "examples/research-pack"


@pytest.fixture
def ready(pack, server):
    server.script = oracle
    pack.suite(labelled_items(12))
    pack.profile(**server.profile())
    return pack


def check(result, *columns):
    assert "<table" in result._repr_html_() or "<p" in result._repr_html_()
    frame = result.to_frame()
    assert len(frame) and set(columns) <= set(frame.columns)
    for name in _forms(result._record())[1](result._record()):
        result.to_frame(name)


def test_the_results_of_examining(ready, server):
    quietly = {"pack": ready.root, "progress": False}
    ready.profile("other", **server.profile(name="other"))
    check(voirdire.calibrate("judge", **quietly), "metric", "value", "low", "high")
    check(voirdire.plan("judge", pack=ready.root), "bar", "fewest")
    check(voirdire.verify("judge", pack=ready.root), "verified", "stale")
    check(voirdire.compare("judge", "other", **quietly), "a_value", "difference_low")
    check(voirdire.probe("judge", items=2, **quietly), "probe", "flips_value")
    rows = [{"h": n % 2, "j": n % 3 % 2, "part": n // 6} for n in range(12)]
    audit = voirdire.audit(rows, kind="label", expected="h", judged="j", by="part")
    check(audit, "metric", "value")
    assert set(audit.to_frame("slices")["by_part"]) == {"0", "1"}


def test_the_results_of_a_gym_and_a_study(pack, server):
    server.script = gyms.assessor()
    gyms.GymPack(pack.root, server).write_corpus(gyms.PEOPLE[:8])
    quietly = {"pack": pack.root, "progress": False}
    check(voirdire.gym_run("academic", **quietly), "dimension", "metric", "verdict")
    check(voirdire.gym_history(pack=pack.root), "assessor", "version", "value")
    check(voirdire.gym_cross_model("openai/judge,openai/b", "academic", **quietly), "models")
    server.script = "a rewrite"
    folder = studies.finished(pack.root / "study", server)
    check(voirdire.dry_run_study(folder), "organization")
    check(voirdire.read_study(folder, progress=False), "method", "contrast", "low")


def test_the_results_of_seeding_and_reviewing(pack):
    claims = BUNDLED / "demo/claims.jsonl"
    seeded = voirdire.seed(claims, out=pack.root / "s.jsonl", pack=pack.root, progress=False)
    check(seeded, "fault")
    research = shutil.copytree(EXAMPLE, pack.root / "research")
    review = voirdire.review_claims("01-heat-pumps", pack=research, heuristic_only=True)
    check(review, "claim_id", "decision")


def test_the_items_table_gives_the_receipts_figures(ready, server):
    server.script = lambda call: "?" if "item 3 " in call.prompt else oracle(call)
    result = voirdire.calibrate(pack=ready.root, progress=False, runs=2)
    frame = result.to_frame("items")
    assert len(frame) == 24
    assert frame["right"].mean() == pytest.approx(result.metrics["accuracy"].value)
    with pytest.raises(voirdire.InputError, match="did you mean 'items'"):
        result.to_frame("item")


def test_held_out_items_are_not_listed(ready):
    ready.profile(holdout=0.5)
    with pytest.raises(voirdire.InputError, match="held-out"):
        voirdire.calibrate(pack=ready.root, progress=False).to_frame("items")


def test_text_stays_text_in_a_notebook_and_a_spreadsheet(ready, server, monkeypatch):
    reasons = [MARKUP, "=1+1", "@SUM(A1)", "+cmd", "-2+3", "-0.5", "a;=1"]
    server.script = lambda call: {"reason": reasons[call.index % 7], "label": "good"}
    result = voirdire.calibrate(pack=ready.root, progress=False)
    server.script = {"reason": MARKUP, "label": "good"}
    shown = voirdire.calibrate(pack=ready.root, progress=False, fresh=True)._repr_html_()
    assert "&lt;img" in shown and "<img" not in shown and "<script" not in shown

    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(voirdire.InputError, match="pip install pandas"):
        result.to_frame()
    result.to_csv(path := ready.root / "items.csv", "items")
    with path.open(encoding="utf-8-sig", newline="") as file:
        written = {row["reason"] for row in csv.DictReader(file)}
    assert written == {MARKUP, "'=1+1", "'@SUM(A1)", "'+cmd", "'-2+3", "-0.5", "a;=1"}
