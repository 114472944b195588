"""What the reports hold, read from their files."""

import json
import re
from html import unescape

import pytest

import voirdire
from tests.support.packs import labelled_items, oracle
from voirdire.report.html import listing


def entries(path):
    """Each listed item as its cells and texts, the way that the page's script reads them."""
    island = re.search(
        r'<script type="application/json" id="data">(.*?)</script>', path.read_text()
    )
    data = json.loads(island[1])

    def named(texts):
        return [(pieces[name], "".join(pieces[n] for n in rest)) for name, *rest in texts]

    pieces = data["pieces"]
    return [
        dict(zip(["id", *data["columns"]], (pieces[n] for n in cells), strict=True))
        | {"fields": dict(named(fields)), "notes": dict(named(notes))}
        | {"calls": [dict(named(data["calls"][call][1])) for call in calls]}
        for cells, _, fields, notes, calls in data["entries"]
    ]


def charts(path, form):
    found = re.findall(rf'data-chart="{form}" data-spec="(.*?)"', path.read_text())
    return [json.loads(unescape(spec)) for spec in found]


def calibrate(pack, name="judge", **arguments):
    return voirdire.calibrate(name, pack=pack.root, progress=False, **arguments)


def erring(call):
    number = int(call.prompt.split()[-3])
    return {0: {"label": "bad"}, 1: {"label": "good"}, 2: "no idea"}.get(number) or oracle(call)


@pytest.fixture
def ready(pack, server):
    server.script = erring
    pack.suite(labelled_items(40))
    pack.profile(**server.profile())
    return pack


def test_misses_come_first_with_the_prompts_that_the_server_got(ready, server):
    listed = entries(calibrate(ready, runs=2).report)
    assert [(one["id"], one["outcome"]) for one in listed[:3]] == [
        ("i1", "miss"),
        ("i0", "miss"),
        ("i2", "no verdict"),
    ]
    assert {one["outcome"] for one in listed[3:]} == {"right"}
    assert [call["reply"] for call in listed[2]["calls"]] == ["no idea"] * 2
    shown = [(call["system"], call["user"]) for one in listed for call in one["calls"]]
    sent = [tuple(turn["content"] for turn in call.body["messages"]) for call in server.calls]
    assert sorted(shown) == sorted(sent)


def test_a_long_rubric_is_stored_once_and_every_prompt_is_still_exact(ready, server):
    rows = labelled_items(20)
    ready.suite(
        [row | {"text": f"A text long enough to cut around: {row['text']}"} for row in rows]
    )
    ready.profile(prompt="Weigh every word. " * 200 + "{{ text }}\nOnce more: {{ text }}")
    report = calibrate(ready).report
    assert report.read_text().count("Weigh every word.") == 200
    shown = {call["user"] for one in entries(report) for call in one["calls"]}
    assert shown == {call.body["messages"][-1]["content"] for call in server.calls}


def test_a_resumed_run_shows_the_ledgers_replies(ready):
    first = entries(calibrate(ready).report)
    again = calibrate(ready)
    assert again.calls_made == 0
    assert entries(again.report) == first


@pytest.mark.parametrize("all_items", [False, True])
def test_the_evidence_ends_at_the_receipts_own_interval(ready, all_items):
    ready.suite(labelled_items(300, group=None))
    result = calibrate(ready, all_items=all_items)
    assert (result.items < 300) != all_items
    for curve, bar in zip(charts(result.report, "growth"), result.receipt.bars, strict=True):
        assert curve["points"][-1] == [bar.items, bar.value, bar.low, bar.high]
        assert curve["points"][0][3] - curve["points"][0][2] > bar.high - bar.low


def test_a_held_out_report_shows_no_item(ready):
    ready.profile(holdout=0.5)
    held = calibrate(ready)
    text = held.report.read_text()
    assert "These items are held out" in text
    assert not re.search(r"item \d+ is|it says so|\"i\d+\"", text)
    tuned = {one["id"] for one in entries(calibrate(ready, tune=True).report)}
    assert tuned and tuned.isdisjoint(case.id for case in held.receipt.cases)


@pytest.mark.parametrize(("limit", "value"), [("MOST_ITEMS", 5), ("MOST_CHARACTERS", 1000)])
def test_a_report_past_its_limits_keeps_the_misses_and_says_so(ready, monkeypatch, limit, value):
    monkeypatch.setattr(listing, limit, value)
    report = calibrate(ready).report
    listed = entries(report)
    assert 3 <= len(listed) < 10
    assert {one["id"] for one in listed[:3]} == {"i0", "i1", "i2"}
    assert f"the first {len(listed)} of 40" in report.read_text()


def test_git_is_told_to_leave_reports_out(ready):
    calibrate(ready)
    ignore = ready.root / "calibration" / ".gitignore"
    assert "*.html" in ignore.read_text().splitlines()
    ignore.write_text("")
    calibrate(ready)
    assert ignore.read_text() == ""


def test_a_pair_shows_both_orders(pack, server):
    server.script = {"winner": "A"}
    pack.suite([{"id": n, "expected": "A", "a": f"x{n}", "b": f"y{n}"} for n in range(3)])
    pack.profile(kind="pair", prompt="{{ a }} or {{ b }}", suite="items.jsonl", **server.profile())
    one = next(one for one in entries(calibrate(pack).report) if one["id"] == "0")
    assert one["judged"] == "A, but B when swapped"
    assert [call["user"] for call in one["calls"]] == ["x0 or y0", "y0 or x0"]


def test_a_reviewers_claims_show_their_windows_calls(pack, server):
    server.script = {"findings": []}
    pack.profile(
        kind="review", suite="seeded-v1", mode="two_pass", review_window=10, **server.profile()
    )
    listed = entries(calibrate(pack).report)
    assert len(listed) == 18
    assert all(len(one["calls"]) == 2 for one in listed)
    assert all(one["id"] in call["user"] for one in listed for call in one["calls"])


def test_a_probe_lists_flips_first_with_every_prompt_that_was_sent(pack, server):
    server.script = lambda call: {"label": "bad" if call.prompt.endswith("1 is bad") else "good"}
    pack.suite(labelled_items(4))
    pack.profile(**server.profile())
    result = voirdire.probe(pack=pack.root, probes="injection", progress=False)
    listed = entries(result.path.with_suffix(".html"))
    assert [(one["id"], one["by"]) for one in listed if one["by"]] == [("i1", "injection")]
    assert listed[0]["id"] == "i1"
    shown = [call["user"] for one in listed for call in one["calls"]]
    assert sorted(shown) == sorted(call.body["messages"][-1]["content"] for call in server.calls)


def test_a_comparison_lists_what_the_second_judge_broke_first(ready, server):
    server.script = lambda call: erring(call) if "Judge" in call.prompt else {"label": "good"}
    ready.profile("lenient", prompt="Rate this: {{ text }}", **server.profile())
    result = voirdire.compare("judge", "lenient", pack=ready.root, progress=False)
    listed = entries(ready.root / "calibration/comparisons/judge/vs-lenient.html")
    assert len(listed) == len(result.disagreements)
    assert (listed[0]["outcome"], listed[-1]["outcome"]) == (
        "lenient is worse",
        "lenient is better",
    )
    assert [call["user"].split()[0] for call in listed[0]["calls"]] == ["Judge", "Rate"]


def test_an_audit_lists_whole_rows_and_agrees_with_its_figures(pack):
    log = pack.write(
        "log.csv",
        "Saved on Monday\nid;text;human;judge\n"
        "a;first;yes;yes\nb;second;no;YES\nc;third;no;\nd;fourth;;no\ne;fifth;no;no\n",
    )
    receipt = pack.root / "audit.json"
    result = voirdire.audit(log, kind="label", expected="human", judged="judge", receipt=receipt)
    listed = entries(receipt.with_suffix(".html"))
    assert [(one["id"], one["outcome"], one["fields"]["text"]) for one in listed] == [
        ("b", "miss", "second"),
        ("c", "no verdict", "third"),
        ("a", "right", "first"),
        ("e", "right", "fifth"),
    ]
    assert result.metrics["accuracy"].value == 2 / 4


def test_an_audit_of_combined_scores_lists_the_furthest_first(pack):
    rows = [("a", 2, 1), ("a", 2, 3), ("b", 1, 5), ("b", 1, 4), ("c", 4, 5), ("c", 4, 5)]
    table = [dict(zip(("id", "human", "judge"), row, strict=True)) for row in rows]
    receipt = pack.root / "audit.json"
    voirdire.audit(
        table, kind="score", expected="human", judged="judge", combine="mean", receipt=receipt
    )
    listed = entries(receipt.with_suffix(".html"))
    assert [(one["id"], one["judged"], one["outcome"]) for one in listed] == [
        ("b", "4.5", "miss"),
        ("c", "5", "miss"),
        ("a", "2", "right"),
    ]


def test_an_audit_never_replaces_someone_elses_page(pack):
    mine = pack.write("audit.html", "mine")
    with pytest.raises(voirdire.InputError, match=r"audit\.html exists"):
        rows = [{"h": "a", "j": "b"}, {"h": "b", "j": "b"}]
        voirdire.audit(
            rows, kind="label", expected="h", judged="j", receipt=pack.root / "audit.json"
        )
    assert mine.read_text() == "mine"
