"""The overview and the labelling page, in Chromium."""

import json

from tests.support.browser import MARKUP, viewing
from tests.support.packs import labelled_items


def labels(pack):
    rows = map(json.loads, (pack.root / "items.jsonl").read_text().splitlines())
    return {row["id"]: row.get("expected") for row in rows}


def shows(page, text):
    page.get_by_text(text).first.wait_for()


def test_unlabelled_items_come_first_and_are_saved_by_keyboard(examined, page):
    rows = labelled_items(12)
    del rows[1]["expected"]
    rows += [{"id": MARKUP, "text": MARKUP, "old_verdict": "hidden"}, {"id": "last", "text": "z"}]
    original = examined.suite(rows).read_text()
    with viewing(examined.root) as address:
        page.goto(address)
        page.get_by_text("Labels: 3 unlabelled, 2 disagreements").click()
        shows(page, "item 1 is bad")
        assert page.locator(".question dt").all_text_contents() == ["text"]
        page.keyboard.press("2")
        shows(page, "Saved i1 as bad")
        assert labels(examined)["i1"] == "bad"
        assert page.locator(".question dd").all_text_contents() == [MARKUP]
        page.keyboard.press("1")
        shows(page, "as good")
        page.keyboard.type("uu")
        shows(page, "Undid the last step on i1")
        assert (examined.root / "items.jsonl").read_text() == original
        page.keyboard.type("2121\n")
        shows(page, "it only seems so")
        assert [labels(examined)[key] for key in ("i1", MARKUP, "last")] == ["bad", "good", "bad"]
        assert page.evaluate("window.ran") is None
        assert page.complaints == []


def test_settling_a_disagreement_makes_the_receipt_stale(examined, page):
    with viewing(examined.root) as address:
        page.goto(f"{address}labels/judge")
        shows(page, "it only seems so")
        assert page.locator(".dispute dd").all_text_contents()[:2] == ["bad", "good"]
        page.keyboard.press("Enter")
        shows(page, "Kept")
        page.keyboard.press("1")
        shows(page, "Saved")
        page.reload()
        shows(page, "Disagreements: 1")
        page.get_by_text("All profiles").click()
        assert page.locator(".badge").first.text_content() == "?stale"
        shows(page, "the suite items.jsonl changed")
        page.get_by_text("History: 1 result").click()
        assert "recall 0.667" in page.locator("tbody").text_content()
    assert list(labels(examined).values()).count("good") == 7


def test_a_label_for_an_item_that_changed_is_not_saved(examined, page):
    examined.suite([{"id": "a", "text": "first wording"}, {"id": "b", "text": "other"}])
    with viewing(examined.root) as address:
        page.goto(f"{address}labels/judge")
        shows(page, "first wording")
        examined.suite([{"id": "a", "text": "second wording"}, {"id": "b", "text": "other"}])
        page.keyboard.press("1")
        shows(page, "a has changed in items.jsonl")
        shows(page, "second wording")
    assert labels(examined) == {"a": None, "b": None}


def test_a_range_is_typed(pack, page):
    pack.suite([{"id": "a", "text": "x"}])
    pack.profile(kind="score", model="openai/judge", prompt="{{ text }}", suite="items.jsonl")
    with viewing(pack.root) as address:
        page.goto(f"{address}labels/judge")
        page.get_by_label("score").wait_for()
        page.keyboard.type("7 to 9\n")
        shows(page, "Saved a as 7-9")
    assert labels(pack) == {"a": [7, 9]}


def test_a_report_opens_from_the_overview_and_a_strangers_script_does_not_run(examined, page):
    report = examined.receipt_path().with_suffix(".html")
    with viewing(examined.root) as address:
        page.goto(address)
        page.get_by_text("Report on items").click()
        page.locator("[data-chart=growth] svg").first.wait_for()
        with page.expect_download():
            page.get_by_text("Download CSV").click()
        assert page.complaints == []
        report.write_text("<p>theirs</p><script>window.ran = 1</script>")
        page.reload()
        shows(page, "theirs")
        assert page.evaluate("window.ran") is None
