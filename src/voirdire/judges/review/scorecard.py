"""The counts of each run, and the figures and point bars that research-os publishes for them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import median
from typing import Any, Literal, NamedTuple

from voirdire.judges.review.decisions import Decision

Architecture = Literal["single-pass", "two-pass"]

DECISIONS_REQUIRED: dict[Architecture, int] = {"single-pass": 4, "two-pass": 3}
"""A critic hardens cases that a single pass would send to a human, so two passes need fewer."""
QUICK_CHECK_CLAIMS = 18
SOFT_BAR = "latency_soft"


class Share(NamedTuple):
    matched: int
    total: int

    @property
    def ratio(self) -> float:
        return self.matched / self.total if self.total else 0.0

    @classmethod
    def sum(cls, shares: Mapping[str, "Share"]) -> "Share":
        return cls(sum(s.matched for s in shares.values()), sum(s.total for s in shares.values()))


@dataclass(frozen=True)
class RunCounts:
    """What one run over a suite came to."""

    runtime_ms: int
    false_positives: int
    any_flag: Mapping[str, Share]
    """By planted category: the bad claims that were flagged."""
    strict: Mapping[str, Share]
    """By planted category: the bad claims that were flagged in a category that fits."""
    decisions: Mapping[str, int]
    decisions_produced: int
    malformed: int


class PointBar(NamedTuple):
    """A threshold on a figure of the runs that were made."""

    name: str
    figure_name: str
    figure: Callable[[Sequence[RunCounts]], float]
    threshold: float
    at_least: bool
    part: str = ""
    """Tells a bar's second threshold from its first."""

    def holds(self, runs: Sequence[RunCounts]) -> bool:
        value = self.figure(runs)
        return value >= self.threshold if self.at_least else value <= self.threshold


def point_bars(decisions_required: int) -> list[PointBar]:
    """The quick check's bars, in their published order. `fp_ceiling` has two parts."""

    def middle(of: Callable[[RunCounts], float]) -> Callable[[Sequence[RunCounts]], float]:
        return lambda runs: median(map(of, runs))

    def worst(of: Callable[[RunCounts], float]) -> Callable[[Sequence[RunCounts]], float]:
        return lambda runs: max(map(of, runs))

    recall = middle(lambda run: Share.sum(run.any_flag).ratio)
    strict = middle(lambda run: Share.sum(run.strict).ratio)
    decisions = middle(lambda run: run.decisions_produced)
    false_positives, runtime = attrgetter("false_positives"), attrgetter("runtime_ms")
    return [
        PointBar("fp_ceiling", "median_false_positives", middle(false_positives), 1, False),
        PointBar(
            "fp_ceiling", "most_false_positives", worst(false_positives), 2, False, "worst run"
        ),
        PointBar("any_flag_recall_floor", "median_recall", recall, 0.65, True),
        PointBar("per_category_any_flag_floor", "weakest_category", weakest_category, 0.5, True),
        PointBar("strict_recall_floor", "median_strict_recall", strict, 0.2, True),
        PointBar("decision_vocab_completeness", "decisions", decisions, decisions_required, True),
        PointBar(SOFT_BAR, "median_runtime_ms", middle(runtime), 600_000, False),
        PointBar("latency_hard", "longest_runtime_ms", worst(runtime), 1_200_000, False),
        PointBar("empty_or_malformed", "malformed", worst(attrgetter("malformed")), 0, False),
    ]


def weakest_category(runs: Sequence[RunCounts], fewest: int = 2) -> float:
    """The lowest median recall among the categories with at least `fewest` claims."""
    shares = [run.any_flag for run in runs]
    large = [category for category, total in _totals(shares).items() if total >= fewest]
    return min((median(_ratios(shares, category)) for category in large), default=1.0)


def bar_figures(
    failed: Collection[str], failed_by_run: Sequence[Collection[str]]
) -> dict[str, Any]:
    """`pass_fail` from the bars that didn't pass, and for several runs the recurring failures."""
    names = list(dict.fromkeys(bar.name for bar in point_bars(0)))
    hard = [name for name in names if name != SOFT_BAR]
    missed = {name: "WARN" if name == SOFT_BAR else "FAIL" for name in failed}
    verdicts = {name: missed.get(name, "PASS") for name in names}
    found: dict[str, Any] = {
        "pass_fail": verdicts | {"overall": "FAIL" if missed.keys() & hard else "PASS"}
    }
    if (runs := len(failed_by_run)) > 1:
        found["recurring_bar_failures"] = [
            name for name in hard if 2 * sum(name in run for run in failed_by_run) >= runs
        ]
    return found


def figures(runs: Sequence[RunCounts], architecture: Architecture, required: int) -> dict[str, Any]:
    """The figures of a receipt: plain for one run, and spreads for several."""
    produced = median(run.decisions_produced for run in runs)
    vocabulary_bar = {
        "architecture": architecture,
        "required": required,
        "produced" if len(runs) == 1 else "median_produced": produced,
        "passed": produced >= required,
    }

    def counts(of: Callable[[RunCounts], int]) -> object:
        return of(runs[0]) if len(runs) == 1 else _spread([of(run) for run in runs])

    def decided(decision: Decision) -> object:
        return counts(lambda run: run.decisions.get(decision, 0))

    return {
        "runtime_ms": counts(lambda run: run.runtime_ms),
        "good_fp_count": counts(lambda run: run.false_positives),
        **_recalls("any_flag", [run.any_flag for run in runs]),
        **_recalls("strict", [run.strict for run in runs]),
        "decision_vocabulary": {decision.value: decided(decision) for decision in Decision},
        "decisions_produced_count": counts(lambda run: run.decisions_produced),
        "decision_vocab_bar": vocabulary_bar,
        "empty_or_malformed_responses": counts(lambda run: run.malformed),
    }


def _recalls(name: str, runs: Sequence[Mapping[str, Share]]) -> dict[str, Any]:
    if len(runs) == 1:
        return {
            f"{name}_recall": _share(Share.sum(runs[0])),
            f"per_category_{name}": {category: _share(s) for category, s in runs[0].items()},
        }
    by_category = {}
    for category, total in _totals(runs).items():
        ratios = _ratios(runs, category)
        by_category[category] = {
            "median_ratio": median(ratios),
            "min_ratio": min(ratios),
            "max_ratio": max(ratios),
            "total": total,
            "per_run_ratios": ratios,
        }
    overall = _spread([Share.sum(run).ratio for run in runs])
    return {f"{name}_recall_ratio": overall, f"per_category_{name}": by_category}


def _totals(runs: Sequence[Mapping[str, Share]]) -> dict[str, int]:
    return {category: share.total for run in runs for category, share in run.items()}


def _ratios(runs: Sequence[Mapping[str, Share]], category: str) -> list[float]:
    return [run[category].ratio if category in run else 0.0 for run in runs]


def _share(share: Share) -> dict[str, float]:
    return {"matched": share.matched, "total": share.total, "ratio": share.ratio}


def _spread(values: Sequence[float]) -> dict[str, Any]:
    return {"median": median(values), "min": min(values), "max": max(values), "values": values}
