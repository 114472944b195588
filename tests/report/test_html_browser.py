"""The reports, opened from disk in Chromium."""

import csv

import pytest

import voirdire
from tests.support import gyms, studies
from tests.support.browser import MARKUP
from tests.support.packs import TemporaryPack, labelled_items, oracle
from tests.support.server import FakeServer

FORMULA = '=HYPERLINK("x","y")'
REPORTS = {
    "calibration/reviewer-profiles/judge/items.html": {"span", "growth"},
    "calibration/comparisons/judge/vs-other.html": {"span"},
    "calibration/probes/other/items.html": {"span"},
    "gyms/people/results/run.html": {"span", "ranges"},
    "gyms/people/results/cross-model.html": set(),
    "audit.html": {"span", "ranges"},
    "study/reading.html": {"span"},
}


def judge(call):
    if MARKUP in call.prompt:
        return {"reason": MARKUP, "label": "good"}
    if FORMULA in call.prompt or "other" in call.body["model"]:
        return {"reason": FORMULA, "label": "bad"}
    return oracle(call)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    pack = TemporaryPack(tmp_path_factory.mktemp("pack"))
    quietly = {"pack": pack.root, "progress": False}
    odd = [
        {"id": MARKUP, "expected": "bad", "text": f"{MARKUP}\n\x1b[2J\u202e", "category": MARKUP},
        {"id": "formula", "expected": "good", "text": FORMULA},
    ]
    pack.suite([*labelled_items(60, category="plain"), *odd])
    with FakeServer(judge) as server:
        pack.profile(**server.profile())
        pack.profile("other", **server.profile(name="other"))
        voirdire.calibrate("judge", all_items=True, **quietly)
        voirdire.compare("judge", "other", **quietly)
        voirdire.probe("other", items=4, probes="injection", **quietly)
        server.script = gyms.assessor(lambda score, _: min(10, score + 1))
        gym = gyms.GymPack(pack.root, server)
        gym.write_corpus(gyms.PEOPLE[:12])
        voirdire.gym_run("academic", **quietly)
        voirdire.gym_cross_model("openai/judge,openai/second", "academic", **quietly)
        server.script = "a rewrite"
        voirdire.read_study(studies.finished(pack.root / "study", server), progress=False)
    rows = [{"id": f"{MARKUP}{n}", MARKUP: n % 5 + 1, "said": n % 4 + 1} for n in range(20)]
    voirdire.audit(
        rows, kind="score", expected=MARKUP, judged="said", receipt=pack.root / "audit.json"
    )
    return pack.root


@pytest.fixture
def report(root, page):
    page.goto((root / next(iter(REPORTS))).as_uri())
    return page


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_draws_itself_with_no_network_and_fits_a_phone(root, page, name):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((root / name).as_uri())
    drawn = page.locator("[data-chart]").evaluate_all(
        "all => all.map(chart => chart.querySelector('svg') && chart.dataset.chart)"
    )
    assert set(drawn) == REPORTS[name]
    assert page.locator("h1").is_visible() and page.locator(".reason").is_visible()
    assert not page.locator("#no-scripts").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (page.asked, page.complaints) == ([page.url], [])


def test_an_item_full_of_markup_stays_text(report):
    first = report.locator("details").first
    first.locator("summary").click()
    first.locator(".opened").wait_for()
    text, reason, _, prompt, reply = first.locator("dd").all_text_contents()
    assert text == f"{MARKUP}\n\\x1b[2J\\u202e"
    assert (reason, prompt) == (MARKUP, f"Judge this: {text}")
    assert "<b>bold</b>" in reply
    assert report.locator(".span .label b", has_text="<b>bold</b>").count() == 1
    assert report.locator("main img, main b b, dd *").count() == 0
    assert report.evaluate("window.ran") is None


def test_the_policy_stops_a_script_that_is_not_the_reports_own(root, page, tmp_path):
    text = (root / "audit.html").read_text()
    (tampered := tmp_path / "tampered.html").write_text(
        text.replace("<main>", "<main><script>window.ran = 1</script>")
    )
    page.goto(tampered.as_uri())
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.complaints[0]


def test_items_are_searched_filtered_and_opened_by_keyboard(report):
    status = report.get_by_role("status")
    assert status.text_content() == "62 of 62 items"
    report.keyboard.press("j")
    report.keyboard.press("j")
    report.keyboard.press("Enter")
    assert FORMULA in report.locator("details[open] .opened").text_content()
    report.keyboard.press("/")
    report.keyboard.type("ITEM 17")
    assert status.text_content() == "1 of 62 items"
    report.get_by_role("searchbox").fill("")
    report.get_by_label("outcome").select_option("right")
    assert status.text_content() == "60 of 62 items"
    report.get_by_text("Show more").click()
    assert report.locator("details").count() == 60


def test_a_confusion_cell_leads_to_its_items(report):
    report.get_by_label("Show the items: expected good, judged bad").click()
    assert report.locator("summary small").first.text_content() == "formula"
    assert report.locator("details").count() == 1


def test_the_csv_holds_the_filtered_items_and_no_formula(report):
    report.get_by_label("outcome").select_option("miss")
    with report.expect_download() as download:
        report.get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert first["id"] == MARKUP
    assert (second["text"], second["reason"]) == (f"'{FORMULA}", f"'{FORMULA}")


def test_dark_follows_the_system(report):
    def brightness():
        colour = report.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    light = brightness()
    report.emulate_media(color_scheme="dark")
    assert brightness() < 50 < 200 < light
