"""Flip rates as a page."""

from dataclasses import replace
from itertools import starmap

from voirdire.admission.exam import Exam
from voirdire.admission.flips import ProbeFigures, Probing
from voirdire.judges.cases import Case
from voirdire.judges.probes import FlipRate
from voirdire.report.blocks import Text, counted
from voirdire.report.html.assessment import figure_span
from voirdire.report.html.cases import COLUMNS, case_entry
from voirdire.report.html.listing import Entry, Listing
from voirdire.report.html.page import Page, split_opening, without
from voirdire.report.html.pictures import Intervals
from voirdire.report.probe import probing_blocks
from voirdire.suites.items import Item


def probing_page(result: Probing, exam: Exam) -> Page:
    title, opening, tables = split_opening(probing_blocks(result))
    moving = sum(figures.moves_verdicts for figures in result.probes.values())
    spans = [
        replace(figure_span(name, figures.flips), outcome=_outcome(figures))
        for name, figures in result.probes.items()
    ]
    caption = "How often each change flipped the verdict. Asking again, unchanged, is the baseline."
    return Page(
        "Probes",
        title.removesuffix(": probes"),
        Text(f"moved by {counted(moving, 'probe')}", "bad") if moving else Text("no effect shown"),
        opening,
        [Intervals("Flip rates", caption, spans)],
        _listing(exam),
        without(tables, "Examples"),
    )


def _listing(exam: Exam) -> Listing:
    rates = [rate for rate in exam.profile.measured() if isinstance(rate, FlipRate)]

    def flipped_by(case: Case) -> list[str]:
        return [
            rate.probe
            for rate in rates
            if rate.covers(case) and any(rate.credit(case, j)[0] < 1 for j in case.judgements)
        ]

    def entry(probes: list[str], case: Case, item: Item) -> Entry:
        plain = case_entry(exam.profile, case, item, exam.judge)
        outcome = Text("flipped", "bad") if probes else Text("held", "good")
        return replace(plain, outcome=outcome, cells=[*plain.cells, ", ".join(probes)])

    cases, items = exam.layout.cases, exam.layout.items
    ranked = sorted(
        zip(map(flipped_by, cases), cases, items, strict=True), key=lambda r: -len(r[0])
    )
    caption = "Flips come first, and a failure counts as one. Open an item for each probe's prompt."
    return Listing([*COLUMNS, "by"], starmap(entry, ranked), len(ranked), caption)


def _outcome(figures: ProbeFigures) -> Text | None:
    if figures.moves_verdicts:
        return Text("moves verdicts", "bad")
    return Text("no effect shown") if figures.excess else None
