"""Metrics against the gym's targets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voirdire.gym.records import Figure, Interval, Verdict
from voirdire.gym.settings import GymSettings
from voirdire.judges.score import METRICS
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import Floats, Measure, bounded_mean

LOWER_IS_BETTER = "cluster"


def interval(measure: Measure | None) -> dict[str, float]:
    return {"value": measure.value, "low": measure.low, "high": measure.high} if measure else {}


def figure(
    measure: Callable[[bool], Measure | None], target: float, *, failed: bool, higher: bool = True
) -> Figure:
    """`measure` takes whether failures count against the assessor."""
    worst = measure(True)
    best = measure(False) if failed else worst
    if not (worst and best):
        return Figure(target=target, verdict="missed", best=None)
    return Figure(
        value=worst.value,
        low=min(worst.low, best.low),
        high=max(worst.high, best.high),
        target=target,
        verdict=_verdict(worst, target, higher),
        best=best.value,
    )


def _verdict(measure: Measure, target: float, higher: bool) -> Verdict:
    if measure.low <= target <= measure.high:
        return "too_close"
    return "met" if (measure.value > target) == higher else "missed"


def figures(sheet: ScoreSheet, settings: GymSettings) -> dict[str, Figure]:
    failed = bool(np.isnan(sheet.scores).any())

    def one(metric: str) -> Figure:
        return figure(
            lambda against: sheet.measure(metric, against=against),
            settings.target(metric),
            failed=failed,
            higher=metric != LOWER_IS_BETTER,
        )

    return {metric: one(metric) for metric in METRICS}


def corpus_notes(sheet: ScoreSheet, settings: GymSettings) -> list[str]:
    """What an assessor that gave every range's midpoint would still miss, or fail to prove."""
    notes, unprovable = [], []
    for metric, ideal in figures(replace(sheet, scores=sheet.midpoints), settings).items():
        sign = -1 if metric == LOWER_IS_BETTER else 1
        if ideal.value is None or sign * (ideal.value - ideal.target) <= 0:
            value = "undefined" if ideal.value is None else f"{ideal.value:.2f}"
            notes.append(
                f"The corpus's own midpoints miss the {metric} target ({value} against "
                f"{ideal.target:g}), so no assessor can be blamed for it. Add entries whose "
                "ranges lie elsewhere on the scale."
            )
        elif ideal.verdict != "met":
            unprovable.append(metric)
    if unprovable:
        notes.append(
            f"On these {len(sheet.scores):,} entries even the midpoints themselves are too close "
            f"to call for {' and '.join(unprovable)}. Add entries to settle it."
        )
    return notes


def mean_interval(values: Floats, sheet: ScoreSheet, limits: tuple[float, float]) -> Interval:
    """The mean of a value for each of the sheet's rows, over those that have one."""
    known = ~np.isnan(values)
    if not known.any():
        return Interval()
    return Interval(
        **interval(bounded_mean(values[known], sheet.take(known).groups, limits, Tails()))
    )
