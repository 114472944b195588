"""The gym's history, its agreement table and a harvested entry, as blocks."""

from collections.abc import Iterator, Sequence

from voirdire.gym.harvest import Harvested
from voirdire.gym.records import CrossModelReport, GymHistory, Version
from voirdire.judges.ranges import show_range
from voirdire.judges.score import METRICS
from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, show_counts
from voirdire.report.gym.figures import MARKS, marked, ranged, short, verdict

_METRIC_COLUMNS = ("accuracy", "tau", "spread", "cluster")


def history_blocks(history: GymHistory) -> Iterator[Block]:
    if not history.assessors:
        yield Text("Nothing has run yet; start with `voirdire gym run`.")
        return
    for assessor, versions in history.assessors.items():
        yield Heading(assessor, 1)
        yield Table(
            ["", "last run", "changed", "model"],
            [
                [_label(v), f"{v.at.astimezone():%Y-%m-%d %H:%M}", ", ".join(v.changed), v.model]
                for v in versions
            ],
        )
        for dimension in dict.fromkeys(name for v in versions for name in v.dimensions):
            yield Text("")
            yield _versions_table(dimension, versions)
    yield Text("\n* the latest", "quiet")
    yield MARKS


def _label(version: Version) -> str:
    return f"v{version.version}{'*' * version.latest}"


def _versions_table(dimension: str, versions: Sequence[Version]) -> Table:
    return Table(
        [dimension, "entries", *_METRIC_COLUMNS],
        [
            [_label(v), f"{v.entries[dimension]:,}", *(marked(figures[m]) for m in METRICS)]
            for v in versions
            if (figures := v.dimensions.get(dimension))
        ],
    )


def cross_model_blocks(report: CrossModelReport) -> Iterator[Block]:
    for dimension, pairs in report.agreement.items():
        yield Heading(dimension, 1)
        yield Table(
            ["against the ranges", *_METRIC_COLUMNS],
            [
                [model, *(marked(figures[dimension][metric]) for metric in METRICS)]
                for model, figures in report.models.items()
                if dimension in figures
            ],
        )
        if pairs:
            yield Text("")
            yield Table(
                ["pair", "tau [95%]", f"above {pairs[0].kendall_tau.target:g}", "offset"],
                [
                    [
                        ", ".join(pair.models),
                        ranged(pair.kendall_tau),
                        verdict(pair.kendall_tau),
                        short(pair.offset.value, "+"),
                    ]
                    for pair in pairs
                ],
            )
    yield Text("\nThe offset is the first model's mean score minus the second's.", "quiet")
    yield MARKS
    failures = [
        f"{model} failed on some calls ({show_counts(counts)}), which count against agreement."
        for model, counts in report.failures.items()
        if counts
    ]
    if notes := [*failures, *report.notes]:
        yield Heading("Notes")
        yield Bullets(notes)


def harvest_blocks(entry: Harvested) -> Iterator[Block]:
    verb = "Replaced" if entry.replaced else "Added"
    yield Text(f"{verb} {entry.id} ({entry.name}) in {entry.corpus}")
    yield Table((), [(name, show_range(ends)) for name, ends in entry.expected.items()])
    if entry.dropped:
        yield Text(f"It no longer has a range for {', '.join(entry.dropped)}.", "unsure")
