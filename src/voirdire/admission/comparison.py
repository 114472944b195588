"""Two judges on the same items: the paired difference in each metric."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import JsonValue

from voirdire.admission.assessment import count_failures
from voirdire.admission.evidence import Stream
from voirdire.admission.exam import Exam
from voirdire.admission.figures import Interval
from voirdire.admission.receipt import Receipt, Usage
from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.metrics import Metric
from voirdire.result import Result
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import Measure, difference

_BLOCKS = 50
_GROUPS_FOR_BLOCKS_ALONE = 1000


class PairedMetric(Strict):
    """Failures count against the judge that had them."""

    a: Interval
    b: Interval
    difference: Interval | None
    """B minus A; null if either is undefined."""
    better: str | None
    """The better profile, if the difference's interval leaves out zero."""
    items: int


class Side(Strict):
    profile: str
    failures: dict[str, int]
    usage: Usage


class Disagreement(Strict):
    id: str
    expected: JsonValue
    a: Judgement
    b: Judgement
    closer: str | None
    """The profile that was nearer the known answer."""


class Comparison(Strict, Result):
    format: Literal["voirdire-comparison"] = "voirdire-comparison"
    format_version: Literal[1] = 1
    suite: str
    items: int
    a: Side
    b: Side
    metrics: dict[str, PairedMetric]
    disagreements: list[Disagreement]
    """Every item on which they differ, in the first run in which they do."""


def check_comparable(a: Exam, b: Exam) -> None:
    """Refuse two judges that aren't answering the same question, before anything is spent."""
    first, second = (
        (p.kind, sorted(p.confusion([])), [metric.name for metric in p.metrics()])
        for p in (a.profile, b.profile)
    )
    if first != second:
        raise InputError(f"{a.name} and {b.name} differ in kind, labels or metrics")
    answers = {case.id: case.expected for case in b.layout.cases}
    for case in a.layout.cases:
        same = answers.get(case.id, case.expected) == case.expected
        if not same or a.profile.flags(case.expected) != b.profile.flags(case.expected):
            raise InputError(
                f"{a.name} and {b.name} read the known answer to {case.id} differently"
            )


def compare_receipts(a: Receipt, b: Receipt) -> Comparison:
    """Compare two examinations of one suite, on the items that count for both."""
    theirs = {case.id: case for case in b.cases}
    pairs = [(case, theirs[case.id]) for case in a.cases if case.id in theirs]
    cases_a = [mine for mine, _ in pairs]
    cases_b = [replace(other, group=mine.group) for mine, other in pairs]
    profile = a.examined_profile()
    names = (a.profile, b.profile)
    disagreements = []
    for case, other in pairs:
        runs = zip(case.judgements, other.judgements, strict=True)
        if differing := next(((x, y) for x, y in runs if x.verdict != y.verdict), None):
            gap = profile.badness(case, differing[0]) - profile.badness(case, differing[1])
            disagreements.append(
                Disagreement(
                    id=case.id,
                    expected=case.expected,
                    a=differing[0],
                    b=differing[1],
                    closer=names[gap > 0] if gap else None,
                )
            )
    return Comparison(
        suite=a.suite.source,
        items=len(pairs),
        a=Side(profile=a.profile, failures=count_failures(cases_a), usage=a.usage),
        b=Side(profile=b.profile, failures=count_failures(cases_b), usage=b.usage),
        metrics={
            metric.name: paired_metric(metric, cases_a, cases_b, names)
            for metric in profile.metrics()
        },
        disagreements=disagreements,
    )


def paired_metric(
    metric: Metric, a: Sequence[Case], b: Sequence[Case], names: tuple[str, str]
) -> PairedMetric:
    streams = Stream(metric, a), Stream(metric, b)
    first, second = (Interval(**s.estimate("fixed", Tails())._asdict()) for s in streams)
    change = better = None
    if first.value is not None and second.value is not None:
        before = Measure(first.value, first.low, first.high, *_variation(streams[0], first.value))
        after = Measure(
            second.value, second.low, second.high, *_variation(streams[1], second.value)
        )
        paired = difference(after, before)
        change = Interval(value=paired.value, low=paired.low, high=paired.high)
        if paired.low > 0 or paired.high < 0:
            better = names[(paired.value > 0) == metric.higher_is_better]
    return PairedMetric(a=first, b=second, difference=change, better=better, items=streams[0].size)


def _variation(stream: Stream, whole: float) -> tuple[np.ndarray, float]:
    """How the metric moves from one block of groups to the next, and the groups' worth.

    Only the correlation between the two judges' movements is used. Leaving each block out gives
    it on a small suite; on a large one each block alone does, at a fiftieth of the cost.
    """
    groups = stream.groups
    blocks, alone = min(_BLOCKS, len(groups)), len(groups) >= _GROUPS_FOR_BLOCKS_ALONE
    values = []
    for block in range(blocks):
        kept = (
            groups[block::blocks]
            if alone
            else [g for n, g in enumerate(groups) if n % blocks != block]
        )
        value = Stream(stream.metric, [case for group in kept for case in group]).observed()
        values.append(whole if value is None else value)
    return np.array(values), stream.size**2 / sum(len(group) ** 2 for group in groups)
