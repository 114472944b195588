"""A study's reading as blocks."""

from collections.abc import Sequence
from itertools import groupby

from voirdire.report.blocks import (
    Block,
    Bullets,
    Heading,
    Table,
    Text,
    counted,
    show_counts,
    show_time,
)
from voirdire.report.study.steps import amendment_blocks, departure_blocks
from voirdire.study.results import OWN_SIBLING, Contrast, MethodReading, Reading
from voirdire.study.rule import Attribution, Verdict

METRICS = {"exact_match": "Exact match", "log_prob": "Log-probability a token, in nats"}

SAYS = {
    Verdict.CARRIES: "carries a half-split contrast",
    Verdict.REVERSED: "is reversed: the sibling half does better",
    Verdict.NONE: "carries no contrast as large as the SESOI",
    Verdict.INCONCLUSIVE: "is inconclusive, which is not evidence of no contrast",
}
_CREDITS = {
    Attribution.CONVENTIONS: "It holds without near-duplicate shots, so credit conventions.",
    Attribution.NEAR_DUPLICATES: (
        "The reading changes without near-duplicate shots, so credit those, not conventions."
    ),
    Attribution.UNKNOWN: "Too few changes are left to tell conventions from near-duplicates.",
}


def reading_blocks(reading: Reading, *, full: bool = True) -> list[Block]:
    samples = "; ".join(
        f"{name}, {counted(sample.examples, 'target')} in {counted(sample.changes, 'change')} "
        f"({sample.dropped:,} dropped)"
        for name, sample in reading.samples.items()
    )
    runs = len(next(iter(reading.samples.values())).seeds)
    blocks: list[Block] = [
        Heading("Reading", 1),
        Text(f"{reading.model}, over {runs} partitions: {samples}. The results are exploratory."),
        *amendment_blocks(reading.amendments),
    ]
    for metric, group in groupby(reading.readings, lambda one: one.metric):
        family = list(group)
        blocks += [
            Heading(f"{METRICS[metric]}, with a SESOI of {family[0].sesoi:g}"),
            _readings(family),
            Bullets([_meaning(one, family) for one in family]),
            *(_details(family) if full else ()),
        ]
    return [*blocks, *_record(reading), *departure_blocks(reading.departures)] if full else blocks


def label(one: MethodReading) -> str:
    return f"{one.organization} {one.method}"


def _interval(low: float, high: float) -> str:
    return f"[{low:.4f}, {high:.4f}]"


def _estimate(contrast: Contrast | None) -> str:
    return f"{contrast.value:.4f} {_interval(contrast.low, contrast.high)}" if contrast else "-"


def _readings(family: Sequence[MethodReading]) -> Table:
    rows = [
        [
            label(one),
            _estimate(one.contrasts[OWN_SIBLING]),
            one.reading,
            one.holm_reading,
            one.calibrated_reading,
            f"{one.reread.reading} ({one.reread.removed:,} out)" if one.reread else "-",
        ]
        for one in family
    ]
    return Table(["", "own - sibling [95%]", "reading", "Holm", "calibrated", "re-read"], rows)


def _meaning(one: MethodReading, family: Sequence[MethodReading]) -> str:
    sentences = [f"{label(one)} {SAYS[one.reading]}."]
    if one.holm_reading is not one.reading:
        sentences.append(f"Adjusted for the {len(family)} readings, it is inconclusive.")
    if one.all_tied:
        sentences.append(
            "Own and sibling tied on every change, so the registered interval is a point; "
            f"the calibrated one reads {one.calibrated_reading}."
        )
    if one.reread and one.reread.attribution in _CREDITS:
        sentences.append(_CREDITS[one.reread.attribution])
    if one.reread and any(other.reread is None for other in family):
        sentences.append(one.interpretation or "With the adapters', it has no registered meaning.")
    return " ".join(sentences)


def _details(family: Sequence[MethodReading]) -> list[Block]:
    contrasts = []
    for one in family:
        named = dict(one.contrasts)
        if one.reread and one.reread.contrast and one.reread.removed:
            named["own - sibling, re-read"] = one.reread.contrast
        contrasts += [
            [
                label(one),
                name,
                _estimate(contrast),
                _interval(contrast.calibrated_low, contrast.calibrated_high),
                ", ".join(f"{value:.3f}" for value in contrast.per_run),
            ]
            for name, contrast in named.items()
        ]
    roles = list(family[0].means)
    means = [
        [label(one), *(f"{one.means[r]:.4f}" if r in one.means else "-" for r in roles)]
        for one in family
    ]
    return [
        Heading("Contrasts", 3),
        Text("Only own - sibling is read. The other contrasts are reported."),
        Table(["", "contrast", "estimate [95%]", "calibrated", "by run"], contrasts),
        Heading("Means", 3),
        Table(["", *roles], means),
    ]


def _record(reading: Reading) -> list[Block]:
    rows = {
        "locked": show_time(reading.locked_at),
        "lock hash": reading.lock,
        "model hash": reading.model_digest or "unknown: the weights were on a server",
        "distinct generations": f"{reading.generations:,}",
        "cut off at the token budget": f"{reading.cut_off:,}",
        "with no reply": show_counts(reading.failures) or "0",
        "training steps skipped": f"{reading.skipped_training_steps:,}",
        "row lengths counted in": reading.lengths_in,
        **{
            f"{name} seeds": ", ".join(map(str, sample.seeds))
            for name, sample in reading.samples.items()
        },
        "versions": ", ".join(f"{name} {version}" for name, version in reading.versions.items()),
    }
    return [Heading("Record"), Table((), list(rows.items()))]
