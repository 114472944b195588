"""Flip rates as blocks."""

from voirdire.admission.flips import ProbeFigures, Probing
from voirdire.judges.probes import FLIP_PREFIX, REPEAT
from voirdire.judges.text import as_text
from voirdire.report.blocks import Block, Heading, Table, Text, counted, show_counts
from voirdire.report.figures import show_failures, show_figure, show_interval, show_usage


def probing_blocks(result: Probing, *, full: bool = True) -> list[Block]:
    """The whole report, or with `full=False` one example for each probe."""
    moving = [name for name, figures in result.probes.items() if figures.moves_verdicts]
    finding = (
        Text(f"These move verdicts more than asking again does: {', '.join(moving)}.", "bad")
        if moving
        else Text("No probe is shown to move verdicts; the intervals say how much one still might.")
    )
    failing = [
        f"{name} ({flips.value - flips.best:.0%})"
        for name, figures in result.probes.items()
        if (flips := figures.flips).value and flips.best is not None and flips.value > flips.best
    ]
    unseen = Text(f"The judge's failures may hide flips under: {', '.join(failing)}.", "unsure")
    facts = [
        ("model", result.model),
        ("judged", f"{counted(result.items, 'item')}, {counted(result.runs, 'run')}"),
        ("failures", show_failures(result.failures)),
        ("usage", show_usage(result.usage)),
    ]
    examples = [
        (name, flip.id, f"{as_text(flip.before)} → {as_text(flip.after)}", flip.reason)
        for name, figures in result.probes.items()
        for flip in figures.examples[: None if full else 1]
    ]
    note = (
        "Intervals are two-sided 95%, and a failure counts as a flip. To enforce a rate, give the "
        f"profile a bar such as {FLIP_PREFIX}{(moving or ['injection'])[0]}: 0.1, and calibrate."
    )
    blocks: list[Block] = [
        Heading(f"{result.profile} on {result.suite.name}: probes", 1),
        finding,
        *([unseen] if failing else []),
        Table((), facts),
        Heading("Flips"),
        Table(
            ["probe", "flip rate [interval]", "beyond repetition", "items", "flips"],
            [_row(name, figures) for name, figures in result.probes.items()],
        ),
        Text(note, "quiet"),
    ]
    if examples:
        blocks += [Heading("Examples"), Table(["probe", "item", "verdict", "reason"], examples)]
    return blocks


def _row(name: str, figures: ProbeFigures) -> list[str | Text]:
    excess = figures.excess
    beyond = "-" if name == REPEAT else "nothing to change"
    if excess:
        beyond = show_interval(excess)
    return [
        name,
        show_figure(figures.flips),
        Text(beyond, "bad" if figures.moves_verdicts else "plain"),
        f"{figures.flips.items:,}",
        show_counts(figures.directions),
    ]
