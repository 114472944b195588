"""A comparison as a page."""

from collections.abc import Iterator

from voirdire.admission.comparison import Comparison, PairedMetric
from voirdire.admission.exam import Exam
from voirdire.report.blocks import Table, Text, number
from voirdire.report.comparison import comparison_blocks
from voirdire.report.html.cases import said
from voirdire.report.html.listing import Entry, Listing
from voirdire.report.html.page import Page, split_opening, without
from voirdire.report.html.pictures import Intervals, Span

_CAPTION = "These are the items on which the two differ. Open one for both prompts and raw replies."


def comparison_page(result: Comparison, first: Exam, second: Exam) -> Page:
    a, b = result.a.profile, result.b.profile
    title, opening, tables = split_opening(comparison_blocks(result, full=False))
    better = {metric.better for metric in result.metrics.values() if metric.better}
    verdict = "a trade-off" if len(better) > 1 else "no clear difference"
    differences = Intervals(
        f"{b} − {a}",
        "A difference is clear when its interval leaves out zero. Both judged the same items.",
        [*_differences(result)],
        differences=True,
    )
    differing = len(result.disagreements)
    listing = Listing(["expected", a, b], _entries(result, first, second), differing, _CAPTION)
    return Page(
        "Comparison",
        title,
        Text(f"{better.pop()} is better", "good") if len(better) == 1 else Text(verdict, "unsure"),
        [opening[0], Table((), [(exam.name, exam.profile.model) for exam in (first, second)])],
        [differences],
        listing if differing else Text("The two gave the same verdict on every item."),
        [*opening[1:], *without(tables, "They differ")],
    )


def _differences(result: Comparison) -> Iterator[Span]:
    for name, metric in result.metrics.items():
        if change := metric.difference:
            note = f"{number(metric.a.value)} → {number(metric.b.value)}"
            outcome = _outcome(metric, result.b.profile)
            yield Span(name, change.value, change.low, change.high, note, outcome)


def _outcome(metric: PairedMetric, b: str) -> Text:
    if not metric.better:
        return Text("unclear", "unsure")
    return Text(f"{b} is better", "good") if metric.better == b else Text(f"{b} is worse", "bad")


def _entries(result: Comparison, first: Exam, second: Exam) -> Iterator[Entry]:
    """What B broke comes first."""
    a, b, profile = result.a.profile, result.b.profile, first.profile
    mine, theirs = ({item.id: item for item in exam.layout.items} for exam in (first, second))
    outcomes = {
        None: Text("neither is closer", "unsure"),
        a: Text(f"{b} is worse", "bad"),
        b: Text(f"{b} is better", "good"),
    }
    for one in sorted(result.disagreements, key=lambda d: (d.closer != a, d.closer is None)):
        yield Entry(
            one.id,
            outcomes[one.closer],
            [profile.describe(one.expected), said(profile, one.a), said(second.profile, one.b)],
            first.judge.seen(mine[one.id]) | second.judge.seen(theirs[one.id]),
            [(f"{a}'s reason", one.a.reason), (f"{b}'s reason", one.b.reason)],
            {
                a: first.judge.exchanges(mine[one.id], profile.runs),
                b: second.judge.exchanges(theirs[one.id], profile.runs),
            },
        )
