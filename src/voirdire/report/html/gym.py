"""A gym run, and the agreement between models, as pages."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from voirdire.gym.figures import LOWER_IS_BETTER
from voirdire.gym.records import Agreement, CrossModelReport, Details, Figure, GymReport
from voirdire.gym.results import Run
from voirdire.gym.running import Session
from voirdire.gym.sheets import Markbook, Marks, mean_of_runs, number_or_none
from voirdire.judges.ranges import show_range
from voirdire.judges.score import METRICS
from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, counted
from voirdire.report.gym.figures import ranged, score, short, target, verdict
from voirdire.report.gym.run import gym_blocks
from voirdire.report.gym.tables import cross_model_blocks
from voirdire.report.html.cases import FAILURE, MISS, RIGHT
from voirdire.report.html.listing import MOST_ITEMS, Entry, Listing
from voirdire.report.html.page import Page, without
from voirdire.report.html.pictures import Cell, Grid, Intervals, Picture, Span
from voirdire.report.html.scores import ranges_picture

MOVES_SHOWN = 10
DIMENSIONS_NAMED = 3
TINT = 0.25
_TARGETS = "The upright mark is the target, and the tinted side of it meets it."


def gym_page(
    report: GymReport, book: Markbook, runs: Sequence[Run], sessions: Sequence[Session]
) -> Page:
    by_metric = {m: {name: own[m] for name, own in report.dimensions.items()} for m in METRICS}
    word, reason = _standing(by_metric, "target")
    facts = {
        "model": ", ".join(dict.fromkeys(details.model for details in report.details.values())),
        "entries": f"{max((one.entries for one in report.details.values()), default=0):,}",
        "new calls": f"{report.calls:,}",
    }
    marked = [marks for run in runs for name in run.dimensions if (marks := book.marks(run, name))]
    return Page(
        "Gym",
        f"The {report.gym} gym",
        word,
        [reason, Table((), [*facts.items()]), Bullets(report.notes)],
        [*_overview(report), *(one for name in report.dimensions for one in _parts(report, name))],
        _listing(book, marked, {session.assessor: session for session in sessions}),
        without(gym_blocks(report, MOVES_SHOWN), "Entries at", "Worst misses", "Notes"),
    )


def _standing(figures: Mapping[str, Mapping[str, Figure]], noun: str) -> tuple[Text, Text]:
    """The verdict in a few words and in a sentence, from figures by name and by dimension."""

    def with_verdict(wanted: str) -> Iterator[str]:
        for name, own in figures.items():
            found = [dimension for dimension, figure in own.items() if figure.verdict == wanted]
            if len(found) > DIMENSIONS_NAMED:
                yield f"{name} on {len(found)} of {len(own)} dimensions"
            elif found:
                yield f"{name} on {', '.join(found)}"

    verdicts = [figure.verdict for own in figures.values() for figure in own.values()]
    if not verdicts:
        return Text("nothing scored", "unsure"), Text("No entry has been scored.")
    missed, close = ("; ".join(with_verdict(wanted)) for wanted in ("missed", "too_close"))
    reason = f"Missed: {missed}. " * bool(missed) + f"Too close to call: {close}." * bool(close)
    word = f"{verdicts.count('met')} of {counted(len(verdicts), noun)} met"
    return (
        Text(word, "bad" if missed else "unsure" if close else "good"),
        Text(reason or f"Every {noun} is met, with its whole interval."),
    )


def _overview(report: GymReport) -> Iterator[Picture]:
    rows = [
        (name, [Cell(short(own[m].value), verdict(own[m]), TINT) for m in METRICS])
        for name, own in report.dimensions.items()
    ]
    if len(rows) > 1:
        caption = "A target is met or missed only when the whole 95% interval is on one side of it."
        yield Grid("Every dimension", caption, "dimension", METRICS, rows)


def _span(metric: str, figure: Figure) -> Span:
    low, high = figure.low or 0, figure.high or 0
    note, higher = f"needs {target(metric, figure)}", metric != LOWER_IS_BETTER
    return Span(metric, figure.value, low, high, note, verdict(figure), figure.target, higher)


def _parts(report: GymReport, name: str) -> Iterator[Picture | Block]:
    details, figures = report.details[name], report.dimensions[name]
    yield Heading(f"{name}, version {details.version}")
    yield Bullets(details.diagnosis)
    spans = [_span(metric, figure) for metric, figure in figures.items()]
    yield Intervals("Each target against its interval", _TARGETS, spans)
    yield ranges_picture(details.chart)
    yield from _changes(details)


def _changes(details: Details) -> Iterator[Picture]:
    if not (comparison := details.comparison):
        return
    outcomes = {"better": Text("better", "good"), "worse": Text("worse", "bad")}
    spans = [
        Span(
            metric,
            change.value,
            change.low or 0,
            change.high or 0,
            f"{short(change.before)} → {short(change.after)}",
            outcomes.get(change.direction, Text("unclear", "unsure")),
        )
        for metric, change in comparison.changes.items()
    ]
    caption = "Paired on the same entries. A change is clear when its interval leaves out zero."
    yield Intervals(f"The change from v{comparison.version}", caption, spans, differences=True)


def _listing(book: Markbook, marked: Sequence[Marks], sessions: Mapping[str, Session]) -> Listing:
    """An entry for each score: failures first, then those furthest from their ranges."""
    gaps = [np.nan_to_num(abs(marks.sheet.gaps), nan=np.inf).max(axis=1) for marks in marked]
    rows = [(marks, row) for marks in marked for row in range(len(marks.entries))]
    worst = np.argsort(-np.concatenate([[], *gaps]), kind="stable")[:MOST_ITEMS].tolist()
    entries = (_entry(book, sessions, *rows[place]) for place in worst)
    return Listing(["dimension", "expected", "score"], entries, len(rows))


def _entry(book: Markbook, sessions: Mapping[str, Session], marks: Marks, row: int) -> Entry:
    item, judge = book.gym.entries[marks.entries[row]], sessions[marks.run.assessor].judge
    scores, gaps = marks.sheet.scores[row], marks.sheet.gaps[row]
    reasons = [run[marks.stored[row]] for run in marks.scored.named.reasons]
    notes = [
        (f"run {run}", f"{score(number_or_none(one))}: {reason}")
        for run, (one, reason) in enumerate(zip(scores, reasons, strict=True), 1)
    ]
    return Entry(
        item.id,
        FAILURE if np.isnan(scores).any() else MISS if gaps.any() else RIGHT,
        [
            marks.dimension,
            show_range(marks.sheet.ranges[row]),
            score(number_or_none(mean_of_runs(scores[None])[0])),
        ],
        {"name": item.fields.get("name") or item.id} | judge.seen(item),
        notes if len(notes) > 1 else [("reason", reasons[0])],
        {"": judge.exchanges(item, len(scores))},
    )


def cross_model_page(report: CrossModelReport) -> Page:
    taus: dict[str, dict[str, Figure]] = {}
    for dimension, pairs in report.agreement.items():
        for pair in pairs:
            taus.setdefault(" with ".join(pair.models), {})[dimension] = pair.kendall_tau
    word, reason = _standing(taus, "agreement target")
    opening: list[Block] = [reason, Bullets(report.notes)]
    return Page(
        "Gym",
        f"Agreement between models in the {report.gym} gym",
        word,
        opening,
        [_grid(name, pairs, [*report.models]) for name, pairs in report.agreement.items() if pairs],
        None,
        [*cross_model_blocks(report)],
    )


def _grid(dimension: str, pairs: Sequence[Agreement], models: Sequence[str]) -> Grid:
    taus = {frozenset(pair.models): pair.kendall_tau for pair in pairs}

    def cell(first: str, second: str) -> Cell:
        if not (tau := taus.get(frozenset((first, second)))):
            return Cell("–")
        return Cell(ranged(tau), verdict(tau), TINT)

    caption = (
        "Kendall's τ between two models' scores, with its 95% interval. The target is above "
        f"{pairs[0].kendall_tau.target:g}."
    )
    rows = [(first, [cell(first, second) for second in models]) for first in models]
    return Grid(f"Agreement on {dimension}", caption, "model", models, rows)
