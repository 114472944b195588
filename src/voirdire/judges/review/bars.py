"""A reviewer's bars: the quick check's point bars, or rates proven by interval."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil

from voirdire.judges.cases import Case
from voirdire.judges.metrics import Bar
from voirdire.judges.review.decisions import Decision, unreachable_decisions
from voirdire.judges.review.findings import Category
from voirdire.judges.review.metrics import FALSE_ALARM, RECALL, STRICT_RECALL, is_bad, over_runs
from voirdire.judges.review.scorecard import (
    DECISIONS_REQUIRED,
    QUICK_CHECK_CLAIMS,
    SOFT_BAR,
    Architecture,
    PointBar,
    point_bars,
)

RATE_BARS = {"false_alarm": 0.2, "recall": 0.65, "category_recall": 0.5, "strict_recall": 0.2}
MALFORMED_SHARE = 0.02


def planted_categories(cases: Sequence[Case]) -> set[Category]:
    """Every category that would be a right finding on some case."""
    return {Category(str(n)) for c in cases if isinstance(c.expected, list) for n in c.expected}


def decisions_required(cases: Sequence[Case], architecture: Architecture) -> int:
    """No suite demands more decisions than its claims can lead to."""
    has_good = not all(map(is_bad, cases))
    unreachable = unreachable_decisions(planted_categories(cases), has_good=has_good)
    return min(DECISIONS_REQUIRED[architecture], len(Decision) - len(unreachable))


def quick_check_bars(architecture: Architecture, window: int, runs: int) -> list[Bar]:
    points = point_bars(DECISIONS_REQUIRED[architecture])
    return [_bar(point, window) for point in points if runs > 1 or not point.part]


def admission_bars(
    cases: Sequence[Case],
    thresholds: Mapping[str, float],
    architecture: Architecture,
    window: int,
    category_minimum: int,
) -> list[Bar]:
    """The same bars for a larger suite: rates are proven, and time and replies scale with it."""
    rates = {**RATE_BARS, **thresholds}
    sizes = Counter(str(case.category) for case in cases if is_bad(case))
    points = {point.name: point for point in point_bars(decisions_required(cases, architecture))}
    replies = ceil(len(cases) / window) * (2 if architecture == "two-pass" else 1)
    malformed = points["empty_or_malformed"]._replace(
        figure_name="malformed_share",
        figure=lambda runs: sum(run.malformed for run in runs) / (replies * len(runs)),
        threshold=MALFORMED_SHARE,
    )
    latencies = [
        point._replace(threshold=round(point.threshold * len(cases) / QUICK_CHECK_CLAIMS))
        for point in (points[SOFT_BAR], points["latency_hard"])
    ]
    return [
        Bar("fp_ceiling", FALSE_ALARM, rates["false_alarm"]),
        Bar("any_flag_recall_floor", RECALL, rates["recall"]),
        *(
            Bar("per_category_any_flag_floor", RECALL, rates["category_recall"], "floor", category)
            for category, size in sorted(sizes.items())
            if size >= category_minimum
        ),
        Bar("strict_recall_floor", STRICT_RECALL, rates["strict_recall"]),
        *(_bar(p, window) for p in (points["decision_vocab_completeness"], *latencies, malformed)),
    ]


def _bar(point: PointBar, window: int) -> Bar:
    metric = over_runs(point.figure_name, point.figure, window, higher_is_better=point.at_least)
    name = f"{point.name} ({point.part})" if point.part else point.name
    return Bar(name, metric, point.threshold, "point", soft=point.name == SOFT_BAR)
