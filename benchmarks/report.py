"""What a report costs: to write, to open and filter in Chromium, and to save one label.

Writing is set against the rest of a calibration that finds every reply in its ledger, opening
against a report on 200 items, and a label against reading the suite once.
Run it from the checkout as `python -m benchmarks.report [SIZE ...]`.
"""

import json
import random
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import sync_playwright

import voirdire
from scripts.install_chromium import find_chromium
from voirdire.api import calibrate
from voirdire.files.tables import read_rows
from voirdire.suites.items import BUNDLED

SIZES = (200, 10_000, 100_000)
REPEATS = 3
PROFILE = """
profiles:
  judge:
    kind: label
    model: python:judge:judge
    prompt: "{{ claim }} {{ evidence }}"
    labels: [supported, unsupported]
    flag: [unsupported]
    suite: items.jsonl
    bars: {recall: 0.65, false_alarm: 0.2}
"""
JUDGE = """
async def judge(item):
    return {"reason": item["evidence"][:150], "label": item["verdict"]}
"""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def write_pack(pack: Path, size: int) -> None:
    """Items of about 600 characters, in the demo's words, of which the judge gets 15% wrong."""
    draw, labels = random.Random(0), ["supported", "unsupported"]
    words = [
        w for row in read_rows(BUNDLED / "demo/claims.jsonl") for w in row.values["claim"].split()
    ]
    rows = (
        {
            "id": f"item-{number}",
            "expected": labels[number % 2],
            "verdict": labels[(number + (draw.random() < 0.15)) % 2],
            "category": f"topic {number % 7}",
            "claim": " ".join(draw.choices(words, k=20)),
            "evidence": " ".join(draw.choices(words, k=90)),
        }
        for number in range(size)
    )
    (pack / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (pack / "voirdire.yaml").write_text(PROFILE)
    (pack / "judge.py").write_text(JUDGE)


def seconds(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def writing(pack: Path) -> tuple[float, float]:
    """The seconds that a resumed calibration spends on its report, and on all else."""
    spent = []

    def timed(work):
        def call(*arguments, **options):
            start = time.perf_counter()
            result = work(*arguments, **options)
            spent.append(time.perf_counter() - start)
            return result

        return call

    steps = {name: timed(getattr(calibrate, name)) for name in ("calibration_page", "write_page")}
    with patch.multiple(calibrate, **steps):
        whole = seconds(voirdire.calibrate, pack=pack, all_items=True, progress=False)
    return sum(spent), whole - sum(spent)


def browsing(browser, report: Path) -> tuple[float, ...]:
    """The seconds until the page is painted: once opened, after a search, and after a filter.

    The last figure is the tab's processor time for all three, which other programs don't affect.
    """
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def painted(work, *arguments) -> float:
        return seconds(work, *arguments) + seconds(page.evaluate, PAINTED)

    times = (
        painted(page.goto, report.as_uri()),
        painted(page.get_by_role("searchbox").fill, "the room"),
        painted(page.get_by_label("outcome").select_option, "miss"),
    )
    assert page.locator("details").count()
    metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    page.close()
    return *times, metrics["ProcessTime"]


def medians(work, *arguments, repeats: int = REPEATS) -> list[float]:
    return [*map(median, zip(*(work(*arguments) for _ in range(repeats)), strict=True))]


def labelling(pack: Path) -> tuple[float, float]:
    labels = voirdire.labelling(pack=pack)
    saved = seconds(labels.label, "item-0", "unsupported")
    labels.undo()
    return saved, seconds(lambda: [*read_rows(pack / "items.jsonl")])


def main() -> None:
    smallest = None
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        for size in map(int, sys.argv[1:] or SIZES):
            with TemporaryDirectory() as folder:
                write_pack(pack := Path(folder), size)
                report = voirdire.calibrate(pack=pack, all_items=True, progress=False).report
                written, rest = medians(writing, pack, repeats=REPEATS if size <= 10_000 else 1)
                opened, searched, filtered, processor = medians(browsing, browser, report)
                saved, read = medians(labelling, pack)
                smallest = smallest or opened
                print(
                    f"{size:,} items, {report.stat().st_size / 1e6:.1f} MB\n"
                    f"  write  {written:.3f} s, {written / rest:.2f} of the rest of the run\n"
                    f"  open   {opened:.2f} s, {opened / smallest:.1f} of the smallest report's\n"
                    f"  search {searched:.2f} s, filter {filtered:.2f} s\n"
                    f"  the three took {processor:.2f} s of the tab's processor time\n"
                    f"  label  {saved:.3f} s, {saved / read:.1f} readings of the suite",
                    flush=True,
                )


if __name__ == "__main__":
    main()
