"""An audit as blocks."""

from collections.abc import Iterator, Sequence

from voirdire.auditing.figures import Ceiling, Corrected, Slice
from voirdire.auditing.receipt import Audit
from voirdire.judges.text import as_text
from voirdire.report.blocks import (
    Block,
    Bullets,
    Heading,
    Table,
    Text,
    counted,
    number,
    show_time,
)
from voirdire.report.figures import (
    confusion_table,
    metrics_table,
    show_failures,
    show_figure,
    show_interval,
)

_UNVERIFIED = (
    "The judge's identity is unverified: nothing ties these verdicts to a model or a prompt, so "
    "an audit admits no judge."
)
_SLICE_METRICS = (
    "recall",
    "false_alarm",
    "accuracy",
    "kappa",
    "consistency",
    "lean",
    "range_accuracy",
    "kendall_tau",
    "mean_kendall_tau",
)
_MOST_SLICE_METRICS = 3


def audit_blocks(audit: Audit, *, full: bool = True) -> list[Block]:
    """The whole receipt, or with `full=False` the part that suits a terminal."""
    blocks: list[Block] = [
        Heading(f"Audit of {audit.settings.judged} in {audit.source.name or 'a table'}", 1),
        Text(_UNVERIFIED, "unsure"),
        Table((), list(_facts(audit))),
        Heading("Metrics"),
        metrics_table(audit.metrics, bool(audit.failures)),
        Text(_intervals(audit), "quiet"),
    ]
    if audit.confusion:
        blocks += [Heading("Confusion"), confusion_table(audit.confusion)]
    if audit.ceiling:
        blocks += _ceiling(audit.ceiling)
    if audit.slices:
        blocks += [Heading(f"By {' and '.join(audit.settings.by)}"), _slice_table(audit)]
    if audit.corrected:
        what = "means" if audit.settings.kind == "score" else "rates"
        blocks += [Heading(f"Corrected {what}"), _corrected_table(audit)]
    if audit.notes:
        blocks += [Heading("Notes"), Bullets(audit.notes)]
    if full:
        blocks += [Heading("What was audited"), Table((), list(_provenance(audit)))]
    return blocks


def _facts(audit: Audit) -> Iterator[tuple[str, str]]:
    runs = f", {audit.runs} verdicts on each" if audit.runs > 1 else ""
    yield "measured", counted(audit.items, "item") + runs
    if audit.settings.where:
        yield "where", ", ".join(audit.settings.where)
    yield "failures", show_failures(audit.failures)


def _intervals(audit: Audit) -> str:
    failures = " Values count failures against the judge; intervals allow for either outcome."
    return "Intervals are two-sided 95%." + (failures if audit.failures else "")


def _ceiling(ceiling: Ceiling) -> Iterator[Block]:
    yield Heading("Ceiling: the raters' own agreement")
    yield Table(
        ["metric", "a rater with the others", "the judge in that rater's place"],
        [
            [name, show_figure(agreement.raters), show_figure(agreement.judge)]
            for name, agreement in ceiling.metrics.items()
        ],
    )
    yield Text(
        f"On {counted(ceiling.items, 'item')} with up to {ceiling.raters} raters. A judge that "
        "matches the first column is as good as one of them.",
        "quiet",
    )


def _slice_table(audit: Audit) -> Table:
    names = [name for name in _SLICE_METRICS if name in audit.metrics][:_MOST_SLICE_METRICS]
    failures = ["failures"] if audit.failures else []
    return Table(
        [*audit.settings.by, "items", *names, *failures],
        [
            [
                *_title(part),
                f"{part.items:,}",
                *(show_figure(part.metrics.get(name)) for name in names),
                *(show_failures(part.failures) for _ in failures),
            ]
            for part in audit.slices
        ],
    )


def _title(part: Slice) -> list[str]:
    return [value or "(blank)" for value in part.by.values()]


def _corrected_table(audit: Audit) -> Table:
    by = audit.settings.by
    parts = [
        (["(all)"] * len(by), audit.corrected),
        *((_title(s), s.corrected) for s in audit.slices),
    ]
    return Table(
        [*by, "of", "corrected", "judge says", "labels alone", "labels", "worth"],
        [
            [*title, name, *_corrected_cells(figure)]
            for title, figures in parts
            for name, figure in figures.items()
        ],
    )


def _corrected_cells(figure: Corrected) -> Sequence[str]:
    return [
        show_interval(figure),
        number(figure.judge),
        show_interval(figure.labels_alone),
        f"{figure.labels:,} of {figure.items:,}",
        f"{figure.worth:,}",
    ]


def _provenance(audit: Audit) -> Iterator[tuple[str, str]]:
    for role, origin in (("verdicts", audit.source), ("answers", audit.expected_from)):
        if origin and origin.name:
            yield role, f"{origin.name}, SHA-256 {origin.digest}"
    yield "settings", as_text(audit.settings.model_dump(mode="json", exclude_defaults=True))
    yield "written", f"{show_time(audit.created_at)}, voirdire {audit.voirdire_version}"
