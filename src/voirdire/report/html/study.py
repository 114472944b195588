"""A study's reading as a page."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from voirdire.engine.ledger import Answer
from voirdire.judges.judge import Exchange
from voirdire.models.protocol import Reply, Request
from voirdire.report.blocks import Text, Tone
from voirdire.report.html.cases import FAILURE, MISS, RIGHT
from voirdire.report.html.listing import Entry, Listing
from voirdire.report.html.page import Page, split_opening
from voirdire.report.html.pictures import Intervals, Span
from voirdire.report.study.reading import METRICS, SAYS, label, reading_blocks
from voirdire.study.reading import Answered
from voirdire.study.results import OWN_SIBLING, MethodReading, Reading
from voirdire.study.rule import Verdict

_TONES: dict[Verdict, Tone] = {
    Verdict.CARRIES: "good",
    Verdict.REVERSED: "bad",
    Verdict.NONE: "plain",
}
_ROWS = "A row is one target in one arm, and misses come first. Open one for its prompt and reply."


def reading_page(reading: Reading, answered: Sequence[Answered]) -> Page:
    _, opening, tables = split_opening(reading_blocks(reading))
    families = [list(group) for _, group in groupby(reading.readings, lambda one: one.metric)]
    ranked = sorted(answered, key=lambda one: (MISS, FAILURE, RIGHT).index(_outcome(one)))
    return Page(
        "Study",
        " and ".join(reading.samples),
        _verdict(families[0]),
        [Text(" ".join(_sentences(families[0]))), *opening],
        [*map(_forest, families)],
        Listing(["organization", "method", "arm"], map(_entry, ranked), len(ranked), _ROWS),
        tables,
    )


def _word(reading: Verdict) -> Text:
    return Text(reading.value, _TONES.get(reading, "unsure"))


def _verdict(family: Sequence[MethodReading]) -> Text:
    readings = [one.reading for one in family]
    if len(set(readings)) == 1:
        return Text("no contrast") if readings[0] is Verdict.NONE else _word(readings[0])
    return Text(f"a contrast in {readings.count(Verdict.CARRIES)} of {len(readings)} readings")


def _sentences(family: Sequence[MethodReading]) -> Iterator[str]:
    metric = METRICS[family[0].metric].partition(",")[0].lower()
    findings = [
        f"{_subject(names, len(family))} {SAYS[reading]}"
        for reading in Verdict
        if (names := [label(one) for one in family if one.reading is reading])
    ]
    yield f"On {metric}, {'; '.join(findings)}."
    if lost := [label(one) for one in family if one.holm_reading is not one.reading]:
        yield f"Adjusted for their number, {_subject(lost, len(family))} is inconclusive."


def _subject(names: Sequence[str], readings: int) -> str:
    if len(names) == 1:
        return names[0]
    if len(names) == readings:
        return f"each of the {readings} readings"
    return f"each of {', '.join(names[:-1])} and {names[-1]}"


def _forest(family: Sequence[MethodReading]) -> Intervals:
    spans = [
        Span(
            label(one),
            contrast.value,
            contrast.low,
            contrast.high,
            "all tied" if one.all_tied else f"Holm: {one.holm_reading}",
            _word(one.reading),
            second=(contrast.calibrated_low, contrast.calibrated_high),
        )
        for one in family
        if (contrast := one.contrasts[OWN_SIBLING])
    ]
    sesoi = family[0].sesoi
    return Intervals(
        f"{METRICS[family[0].metric]}: own − sibling",
        "The solid line is the registered 95% interval, and the dotted one is the calibrated "
        f"interval. The band is the smallest effect of interest (SESOI), ±{sesoi:g}.",
        spans,
        differences=True,
        band=sesoi,
    )


def _outcome(one: Answered) -> Text:
    return FAILURE if one.generation.failure else RIGHT if one.matches else MISS


def _entry(one: Answered) -> Entry:
    prompt, generation, target = one.prompt, one.generation, one.prompt.target
    arm = one.arm
    method = "adapter" if arm.adapter else f"{arm.k} retrieved" if arm.k else ""
    run = "" if arm.position is None else f", partition {arm.position}"
    answer = Answer(prompt.fingerprint, Reply(generation.prediction), 0, generation.seconds)
    fields = {"comments": "\n".join(target.comments), "path": target.path, "before": target.before}
    return Entry(
        target.id,
        _outcome(one),
        [arm.organization, method, f"{arm.role}{run}"],
        fields,
        [("reference", target.after), ("failure", generation.failure or "")],
        {"": [Exchange("generator", Request(prompt.messages), answer)]},
    )
