"""The gym's report as blocks."""

from collections.abc import Iterator, Mapping, Sequence

from voirdire.gym.diagnosis import show_entries
from voirdire.gym.records import Comparison, Details, Figure, GymReport, Move, NameEffect, Stability
from voirdire.judges.ranges import show_range
from voirdire.judges.score import METRICS
from voirdire.judges.text import clip
from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, Tone, counted, show_counts
from voirdire.report.gym.figures import MARKS, drawn, marked, ranged, score, short, target, verdict

_DIRECTIONS: dict[str, Tone] = {"better": "good", "worse": "bad", "unclear": "unsure"}
_REASON_CHARACTERS = 200


def gym_blocks(report: GymReport, shown: int) -> Iterator[Block]:
    """The summary comes last, where a terminal leaves the reader."""
    for dimension, figures in report.dimensions.items():
        yield from _dimension(dimension, figures, report.details[dimension], shown)
    if len(report.dimensions) > 1:
        yield Heading("Summary")
        yield Table(
            ["dimension", "accuracy", "tau", "spread", "cluster", "change"],
            [
                [name, *(marked(figures[m]) for m in METRICS), _overall(report.details[name])]
                for name, figures in report.dimensions.items()
            ],
        )
        yield MARKS
    if report.notes:
        yield Heading("Notes")
        yield Bullets(report.notes)


def _dimension(
    name: str, figures: Mapping[str, Figure], details: Details, shown: int
) -> Iterator[Block]:
    by = "" if details.assessor == name else f"{details.assessor} "
    runs = f", {details.runs} runs" if details.runs > 1 else ""
    yield Heading(f"{name}: {by}v{details.version}, {show_entries(details.entries)}{runs}", 1)
    yield Text(details.model, "quiet")
    failed = bool(details.failures)
    yield Table(
        ["metric", "value [95%]", *["at best"] * failed, "target", "verdict"],
        [
            [metric, ranged(f), *[short(f.best)] * failed, target(metric, f), verdict(f)]
            for metric, f in figures.items()
        ],
    )
    if findings := [*_failures(details), *details.diagnosis, *details.corpus_notes]:
        yield Text("")
        yield Bullets(findings)
    yield Heading("Entries at each score, with their expected range in brackets")
    yield drawn(details.chart)
    yield from _misses(details, shown)
    if stability := details.stability:
        yield Heading(f"Stability over {stability.runs} runs")
        same = ("share of entries with one score in every run", ranged(stability.same))
        yield Table((), [same, ("mean move from run to run", ranged(stability.move))])
    if details.name_effect:
        yield from _name_effect(details.name_effect, details.stability, shown)
    if details.comparison:
        yield from _comparison(details.comparison, details.model, shown)


def _failures(details: Details) -> Iterator[str]:
    if failed := sum(details.failures.values()):
        yield (
            f"{failed:,} of {counted(details.entries * details.runs, 'call')} failed "
            f"({show_counts(details.failures)}). Values and verdicts count them against "
            "the assessor."
        )


def _misses(details: Details, shown: int) -> Iterator[Block]:
    if not (misses := details.misses[:shown]):
        return
    yield Heading(f"Worst misses ({len(misses)} of {details.missed:,})")
    yield Bullets(
        [
            f"{miss.name}: {miss.failure or score(miss.score)}, "
            f"expected {show_range(miss.expected)}. {_clipped(miss.reason)}"
            for miss in misses
        ]
    )


def _clipped(reason: str) -> str:
    return clip(" ".join(reason.split()), _REASON_CHARACTERS)


def _name_effect(effect: NameEffect, stability: Stability | None, shown: int) -> Iterator[Block]:
    yield Heading(f"What the name alone does, on {show_entries(effect.entries)}")
    repeat = ranged(stability.move) if stability else "not measured; add --runs 2"
    yield Table(
        (),
        [
            ("the name adds, on average", ranged(effect.shift, "+")),
            ("mean move, in either direction", ranged(effect.move)),
            ("mean move on a plain repeat", repeat),
            ("entries that moved", f"{effect.moved:,}"),
        ],
    )
    yield from _moves(effect.moves[:shown], "blind", "named")


def _comparison(comparison: Comparison, model: str, shown: int) -> Iterator[Block]:
    old, changed = f"v{comparison.version}", " and ".join(comparison.changed)
    entries = show_entries(comparison.entries)
    yield Heading(f"Against {old}, on the same {entries} ({changed} changed)")
    if comparison.model != model:
        yield Text(f"{old} ran on {comparison.model}", "quiet")
    yield Table(
        ["metric", old, "now", "change [paired 95%]", ""],
        [
            [
                metric,
                short(change.before),
                short(change.after),
                ranged(change, "+"),
                Text(change.direction, _DIRECTIONS[change.direction]),
            ]
            for metric, change in comparison.changes.items()
        ],
    )
    yield Text(
        f"\n{show_entries(comparison.moved)} moved: {comparison.closer:,} closer to the "
        f"expected range, {comparison.further:,} further from it."
    )
    yield from _moves(comparison.moves[:shown], old, "now")


def _moves(moves: Sequence[Move], before: str, after: str) -> Iterator[Block]:
    if moves:
        yield Table(
            ["largest moves", "expected", before, after, ""],
            [
                [m.name, show_range(m.expected), score(m.before), score(m.after), _way(m.closer)]
                for m in moves
            ],
        )


def _way(closer: float) -> Text:
    if not closer:
        return Text("")
    return Text("closer", "good") if closer > 0 else Text("further", "bad")


def _overall(details: Details) -> Text:
    if not details.comparison:
        return Text("")
    clear = {change.direction for change in details.comparison.changes.values()} - {"unclear"}
    word = "mixed" if len(clear) > 1 else next(iter(clear), "unclear")
    return Text(word, _DIRECTIONS.get(word, "unsure"))
