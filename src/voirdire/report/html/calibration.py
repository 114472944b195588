"""A receipt as a page."""

from collections.abc import Iterator, Sequence

from voirdire.admission.bars import Trial, set_trials
from voirdire.admission.receipt import Receipt
from voirdire.judges.judge import Judge
from voirdire.judges.metrics import Rate
from voirdire.judges.profile import Profile
from voirdire.report.blocks import Bullets, Text
from voirdire.report.html.assessment import (
    bar_span,
    bars_picture,
    category_pictures,
    confusion_pictures,
    status_word,
)
from voirdire.report.html.cases import case_listing
from voirdire.report.html.page import Page, split_opening, without
from voirdire.report.html.pictures import Curve, Growth, Picture
from voirdire.report.receipt import receipt_blocks
from voirdire.suites.items import Item

LOOKS = 20
MOST_CURVES = 6
HELD_OUT = Text(
    "These items are held out, so none is shown: a prompt tuned on them would no longer be "
    "tested by them. `voirdire calibrate --tune` reports on the others."
)
_STOPS = {
    "settled": "Judging stopped once the bars were settled.",
    "futility": "Judging stopped once a pass looked out of reach.",
    "max_calls": "Judging stopped at --max-calls.",
    "all_items": "Every item was judged.",
}
_BANDS = {
    "sequential": "The band is the interval, which holds at every step.",
    "fixed": "The band is the interval, and only its last step decides.",
}


def calibration_page(
    receipt: Receipt, items: Sequence[Item] = (), judge: Judge | None = None
) -> Page:
    """`judge` is the one that gave the receipt's verdicts on `items`."""
    profile = receipt.examined_profile()
    title, opening, tables = split_opening(receipt_blocks(receipt))
    confusion = confusion_pictures(receipt.confusion, receipt.runs)
    lower_is_better = [m.name for m in profile.measured() if not m.higher_is_better]
    held_out = receipt.suite.split == "holdout"
    return Page(
        "Calibration",
        title.removesuffix(f": {receipt.status}"),
        status_word(receipt.status),
        [*opening, Bullets(receipt.warnings)],
        [
            bars_picture(receipt.bars, receipt.metrics),
            *_growth(receipt, profile),
            *_ranges(receipt, profile),
            *category_pictures(receipt, lower_is_better),
            *confusion,
        ],
        HELD_OUT if held_out else case_listing(profile, receipt.cases, items, judge),
        without(tables, "Worst misses", "Warnings", *["Confusion"] * len(confusion)),
    )


def _growth(receipt: Receipt, profile: Profile) -> Iterator[Picture]:
    trials = set_trials(profile.bars_for(receipt.cases), receipt.cases, receipt.design.test)
    drawn = [
        (trial, bar)
        for trial, bar in zip(trials, receipt.bars, strict=True)
        if bar.rule == "proven" and isinstance(trial.bar.metric, Rate) and trial.stream.counted > 1
    ]
    if curves := [Curve(bar_span(bar), bar.of, [*_looks(t)]) for t, bar in drawn[:MOST_CURVES]]:
        caption = f"{_STOPS[receipt.stop]} {_BANDS[receipt.design.test]}"
        yield Growth("The evidence as it grew", caption, curves)


def _looks(trial: Trial) -> Iterator[tuple[float, float, float, float]]:
    """The looks are closer at the start, where the interval moves most."""
    steps = {max(1, round(trial.stream.counted * ((n + 1) / LOOKS) ** 1.5)) for n in range(LOOKS)}
    for stream in trial.stream.replay(sorted(steps)):
        value, low, high = stream.estimate(trial.test, trial.tails)
        yield stream.tally().items, value or 0, low, high


def _ranges(receipt: Receipt, profile: Profile) -> Iterator[Picture]:
    if profile.kind == "score":
        from voirdire.report.html.scores import case_ranges  # numpy is slow to import

        yield from case_ranges(profile, receipt.cases)
