"""Flip rates as a page."""

from dataclasses import replace

from voirdire.admission.flips import ProbeFigures, Probing
from voirdire.report.blocks import Text, counted
from voirdire.report.html.assessment import figure_span
from voirdire.report.html.page import Page, split_opening
from voirdire.report.html.pictures import Intervals
from voirdire.report.probe import probing_blocks


def probing_page(result: Probing) -> Page:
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
        None,
        tables,
    )


def _outcome(figures: ProbeFigures) -> Text | None:
    if figures.moves_verdicts:
        return Text("moves verdicts", "bad")
    return Text("no effect shown") if figures.excess else None
