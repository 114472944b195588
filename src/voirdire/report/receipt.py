"""A receipt as blocks."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from voirdire.admission.figures import Assessment
from voirdire.admission.receipt import Miss, Receipt
from voirdire.judges.text import as_text
from voirdire.report.blocks import (
    Block,
    Bullets,
    Heading,
    Table,
    Text,
    counted,
    show_time,
    with_interval,
)
from voirdire.report.figures import (
    confusion_table,
    metrics_table,
    show_failures,
    show_figure,
    show_usage,
)
from voirdire.report.verdict import STATUS_TONES, outcome, reason, requirement

MISSES_ON_TERMINAL = 5
_INTERVALS = {
    "fixed": "Intervals are two-sided 95%, widened on a bar's failing side when bars are many.",
    "sequential": (
        "Intervals hold wherever judging stopped. A judge exactly on a bar passes it at most 5% "
        "of the time, and one that meets every bar is failed at most 5% of the time."
    ),
}
_SPLITS = {"whole": "", "tune": " (items for tuning)", "holdout": " (held-out items)"}


def receipt_blocks(receipt: Receipt, *, full: bool = True) -> list[Block]:
    """The whole receipt, or with `full=False` the part that suits a terminal."""
    suite = receipt.suite
    misses = receipt.misses if full else receipt.misses[:MISSES_ON_TERMINAL]
    blocks: list[Block] = [
        Heading(f"{receipt.profile} on {suite.name}{_SPLITS[suite.split]}: {receipt.status}", 1),
        Text(reason(receipt), STATUS_TONES[receipt.status]),
        Table((), list(_facts(receipt))),
        *_assessment(receipt),
        Text(_INTERVALS[receipt.design.test], "quiet"),
        *_misses(misses, receipt.examined_profile().describe),
    ]
    if full and receipt.kind == "review":
        from voirdire.report.review_receipt import reviewer_blocks

        blocks += reviewer_blocks(receipt.summary())
    if receipt.warnings:
        blocks += [Heading("Warnings"), Bullets(receipt.warnings)]
    if full:
        blocks += [Heading("What this receipt vouches for"), Table((), list(_bindings(receipt)))]
    return blocks


def _assessment(result: Assessment) -> Iterator[Block]:
    if result.bars:
        yield Heading("Bars")
        yield Table(
            ["bar", "needs", "value [interval]", "items", "outcome"],
            [
                [
                    bar.title,
                    requirement(bar),
                    with_interval(bar.value, bar.low, bar.high),
                    f"{bar.items:,}",
                    outcome(bar),
                ]
                for bar in result.bars
            ],
        )
    yield Heading("Metrics")
    yield metrics_table(result.metrics, bool(result.failures))
    if result.confusion:
        yield Heading("Confusion")
        yield confusion_table(result.confusion)
    if result.categories:
        yield Heading("By category")
        yield _category_table(result)


def _facts(receipt: Receipt) -> Iterator[tuple[str, str]]:
    yield "model", ", ".join(dict.fromkeys(m.model for m in receipt.judge.models.values()))
    early = " (stopped early)" if receipt.stop in ("settled", "futility") else ""
    judged = f"{receipt.items:,} of {counted(len(receipt.cases), 'item')}{early}"
    yield "judged", f"{judged}, {counted(receipt.runs, 'run')}"
    if receipt.runs > 1:
        yield "unstable", f"{counted(receipt.unstable_items, 'item')} changed verdict between runs"
    yield "failures", show_failures(receipt.failures)
    yield "usage", show_usage(receipt.usage)
    attempts = receipt.attempts
    others = f" ({attempts.suite} by all profiles)" if attempts.suite > attempts.profile else ""
    worn = "; each one is another chance to pass by luck" if attempts.suite > 2 else ""
    yield "attempt", f"{attempts.profile} on these items{others}{worn}"
    if changed := receipt.labels_changed_after_verdict:
        yield "labels", f"{changed:,} changed after seeing a verdict, which can flatter the judge"


def _category_table(result: Assessment) -> Table:
    categories = result.categories
    names = [name for name in result.metrics if any(name in c.metrics for c in categories.values())]
    if len(names) > 2:  # within a category, accuracy mostly repeats recall or false alarms
        names = [name for name in names if name != "accuracy"]
    failures = ["failures"] if result.failures else []
    return Table(
        ["category", "items", *names, *failures],
        [
            [
                title,
                f"{category.items:,}",
                *(show_figure(category.metrics.get(name)) for name in names),
                *(show_failures(category.failures) for _ in failures),
            ]
            for title, category in categories.items()
        ],
    )


def _misses(misses: Sequence[Miss], describe: Callable[[Any], str]) -> Iterator[Block]:
    if misses:
        yield Heading("Worst misses")
    for miss in misses:
        said = (
            f"no verdict ({miss.failure})" if miss.failure else f"judged {describe(miss.verdict)}"
        )
        yield Text(f"{miss.id}: expected {describe(miss.expected)}, {said}", "bad")
        rows = [*miss.shown.items(), *([("reason", miss.reason)] if miss.reason else [])]
        yield Table((), [(Text(f"  {name}", "quiet"), text) for name, text in rows])


def _bindings(receipt: Receipt) -> Iterator[tuple[str, str]]:
    for role, identity in receipt.judge.models.items():
        yield role, identity.address
        yield "digest", identity.digest or "not available"
        yield "reported version", identity.version or "not reported"
        yield "options", as_text(identity.options)
    yield "prompt hash", receipt.judge.prompt
    yield "options hash", receipt.judge.options
    yield "suite", receipt.suite.source
    yield "suite hash", receipt.suite.digest
    yield "oldest reply", show_time(receipt.oldest_reply_at)
    yield "written", f"{show_time(receipt.created_at)}, voirdire {receipt.voirdire_version}"
