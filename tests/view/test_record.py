"""What a changed label does to receipts."""

import json

import pytest

import voirdire
from tests.support.packs import labelled_items


def counted(pack, **arguments):
    result = voirdire.calibrate("judge", pack=pack.root, progress=False, **arguments)
    return result.receipt.labels_changed_after_verdict


def test_a_label_changed_after_the_verdict_is_stale_and_then_counted(examined):
    labels = voirdire.labelling(pack=examined.root)
    assert sorted(labels.disagreements()) == ["i1", "i2", "i3"]
    assert labels.question("i1").verdict == "good"
    labels.label("i2", None)
    assert not voirdire.verify(pack=examined.root).stale
    labels.label("i1", "good")
    assert voirdire.verify(pack=examined.root).stale
    assert voirdire.labelling(pack=examined.root).disagreements() == ["i3"]
    assert counted(examined) == 1
    assert (
        "1 changed after seeing a verdict" in examined.receipt_path().with_suffix(".md").read_text()
    )
    journal = (examined.root / "calibration/labels.jsonl").read_text().splitlines()
    keys = ("format_version", "action", "id", "before", "after", "saw_verdict")
    assert [tuple(json.loads(line)[key] for key in keys) for line in journal] == [
        (1, "keep", "i2", "good", "good", True),
        (1, "label", "i1", "bad", "good", True),
    ]


def test_a_change_taken_back_is_not_counted(examined):
    labels = voirdire.labelling(pack=examined.root)
    labels.label("i2", "bad")
    labels.label("i2", "good")
    labels.label("i1", "good")
    assert labels.undo().id == "i1"
    labels.label("i3", None)
    labels.undo()
    assert {"i1", "i3"} <= set(labels.disagreements())
    assert not voirdire.verify(pack=examined.root).stale
    assert counted(examined) == 0


def test_a_copy_of_the_suite_and_another_judge_keep_the_count(examined, server):
    voirdire.labelling(pack=examined.root).label("i1", "good")
    examined.write("copy.jsonl", (examined.root / "items.jsonl").read_text())
    assert counted(examined, suite="copy.jsonl", model="openai/other") == 1


def test_an_unlabelled_item_is_refused_then_labelled_blind(examined):
    rows = labelled_items(12)
    del rows[1]["expected"]
    examined.suite(rows)
    assert "voirdire view" in examined.run("calibrate").stderr
    labels = voirdire.labelling(pack=examined.root)
    assert labels.unlabelled() == ["i1"]
    assert labels.question("i1").verdict is None
    assert labels.label("i1", "bad").verdict is None
    labels.label("i1", "good")
    assert counted(examined) == 0


def test_a_label_changed_after_a_later_verdict_is_counted_though_it_began_blind(examined):
    rows = labelled_items(12)
    del rows[1]["expected"]
    examined.suite(rows)
    labels = voirdire.labelling(pack=examined.root)
    labels.label("i1", "bad")
    assert counted(examined) == 0
    labels.refresh()
    assert "i1" in labels.disagreements()
    labels.label("i1", "good")
    assert counted(examined) == 1


def test_held_out_items_are_never_in_the_queue(examined, server):
    server.script = {"label": "good"}
    examined.profile(holdout=0.5, model="openai/lenient")
    held = voirdire.calibrate(pack=examined.root, progress=False).receipt
    assert voirdire.labelling(pack=examined.root).disagreements() == []
    voirdire.calibrate(pack=examined.root, progress=False, tune=True)
    labels = voirdire.labelling(pack=examined.root)
    assert labels.disagreements()
    assert set(labels.disagreements()).isdisjoint(case.id for case in held.cases)
    assert all(labels.question(case.id).verdict is None for case in held.cases)


def test_a_journal_from_a_newer_release_is_refused(examined):
    examined.write("calibration/labels.jsonl", '{"format_version": 2}\n')
    with pytest.raises(voirdire.InputError, match="newer voirdire"):
        counted(examined)
