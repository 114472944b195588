"""How well scores rank, and how much of the scale they use.

Scores come as a row an item and a column a run, with NaN where the judge failed. A figure is
that of a single call, taken over all the runs: averaging an item's scores first would hide noise
that production will have. Its value comes from the scores that were given, and its interval
reaches to where the figure would be had every failure gone against the judge.
"""

import math
from dataclasses import replace

import numpy as np

from voirdire.stats.concordance import Counts, pair_counts
from voirdire.stats.jackknife import Floats, Groups, Measure, bounded, bounded_mean, effective_size

Scale = tuple[float, float]

DECIMALS = 9
"""Scores are compared at this precision, so that 0.1 + 0.2 ties with 0.3."""


def kendall_tau(reference: Floats, scores: Floats, groups: Groups, tail: float) -> Measure | None:
    """Kendall's τ-b, or None if either side is constant.

    `reference` has one column or as many as `scores`, and may have failures of its own.
    """
    x, y = np.broadcast_arrays(reference.round(DECIMALS), scores.round(DECIMALS))
    measure = _tau(x, y, groups, tail)
    if measure and np.isnan(x + y).any() and (worst := _tau(*_opposed(x, y), groups, tail)):
        return replace(measure, low=min(measure.low, worst.low))
    return measure


def _opposed(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Put each missing value beyond all the others, at the end opposite to its partner."""
    x = np.where(np.isnan(x), np.where(y > np.nanmedian(y), -np.inf, np.inf), x)
    return x, np.where(np.isnan(y), np.where(x > np.median(x), -np.inf, np.inf), y)


def _tau(x: Floats, y: Floats, groups: Groups, tail: float) -> Measure | None:
    known = ~(np.isnan(x) | np.isnan(y))
    group_count = int(groups.max()) + 1
    totals = [
        _pair_totals(x[kept, run], y[kept, run], groups[kept], group_count)
        for run, kept in enumerate(known.T)
        if kept.any()
    ]
    if not any(total[1:, 0].all() for total in totals):
        return None
    taus = np.mean([_ratio(total) for total in totals], axis=0)
    return bounded(float(taus[0]), taus[1:], _size(known, groups), (-1, 1), tail)


def _pair_totals(x: Floats, y: Floats, groups: Groups, group_count: int) -> Floats:
    """The three sums of τ-b: first over every pair, then without each group."""
    x_ranks, y_ranks = _ranks(x), _ranks(y)
    counts = pair_counts(x_ranks, y_ranks, np.zeros_like(groups))
    lost = 2 * counts
    if np.bincount(groups).max() > 1:  # a pair inside the group would be taken away twice
        lost -= pair_counts(x_ranks, y_ranks, groups)
    by_group = [np.bincount(groups + 1, row, group_count + 1) for row in lost]
    return np.asarray(counts.sum(axis=1, keepdims=True) - np.stack(by_group))


def _ranks(values: Floats) -> Counts:
    return np.unique(values, return_inverse=True)[1]


def _ratio(totals: Floats) -> Floats:
    """τ-b for each column. Among others that have one, a constant scorer counts as no agreement."""
    untied = np.sqrt(totals[1] * totals[2])
    return np.asarray(np.divide(totals[0], untied, out=np.zeros_like(untied), where=untied > 0))


def spread(scores: Floats, groups: Groups, scale: Scale, tail: float) -> Measure | None:
    """The sample standard deviation, or None with fewer than two scores."""
    scored_twice = scores[:, (~np.isnan(scores)).sum(axis=0) > 1]
    if not scored_twice.size:
        return None
    measure = _spread(scored_twice, groups, scale, tail)
    if np.isnan(scores).any():
        at_the_mean = np.nan_to_num(scores, nan=float(np.nanmean(scores)))
        return replace(measure, low=min(measure.low, _spread(at_the_mean, groups, scale, tail).low))
    return measure


def _spread(scores: Floats, groups: Groups, scale: Scale, tail: float) -> Measure:
    variances = np.mean([_variances(run, groups) for run in scores.T], axis=0)
    variance, mean = float(variances[0]), float(np.nanmean(scores))
    # The most that one unseen score could add; for few scores the sample variance can exceed it.
    farthest = max((mean - scale[0]) ** 2, (scale[1] - mean) ** 2, variance)
    measure = bounded(
        variance, variances[1:], _size(~np.isnan(scores), groups), (0, farthest), tail
    )
    value = math.sqrt(variance)
    high = min(math.sqrt(measure.high), max((scale[1] - scale[0]) / 2, value))
    return replace(measure, value=value, low=math.sqrt(measure.low), high=high)


def _variances(scores: Floats, groups: Groups) -> Floats:
    """The sample variance: first of every score, then without each group."""
    known = ~np.isnan(scores)
    centred = np.where(known, scores - np.nanmedian(scores), 0)
    count, total, squares = (
        part.sum() - np.bincount(groups + 1, part) for part in (known, centred, centred**2)
    )
    scatter = squares - total**2 / np.maximum(count, 1)
    return np.asarray(np.maximum(scatter, 0) / np.maximum(count - 1, 1))


def fullest_band(scores: Floats, width: float) -> float:
    """The `x` for which `[x, x + width)` holds the most scores; there must be at least one."""
    values, counts = np.unique(scores[~np.isnan(scores)].round(DECIMALS), return_counts=True)
    below = np.concatenate([[0], counts.cumsum()])
    inside = below[np.searchsorted(values, (values + width).round(DECIMALS))] - below[:-1]
    return float(values[inside.argmax()])


def cluster(scores: Floats, groups: Groups, width: float, tail: float) -> Measure | None:
    """The largest share of scores in one band `[x, x + width)`, or None with no scores."""
    failed = np.isnan(scores)
    if failed.all():
        return None
    rounded, start = scores.round(DECIMALS), fullest_band(scores, width)
    inside = (rounded >= start) & (rounded < np.round(start + width, DECIMALS))
    each = groups.repeat(scores.shape[1])
    given = np.where(failed, np.nan, inside).ravel()
    # The band was picked as the fullest of several, so the low end must hold for all at once.
    bands = len(np.unique(rounded[~failed]))
    measure = bounded_mean(given, each, (0, 1), tail / bands)
    worst = bounded_mean((inside | failed).ravel().astype(float), each, (0, 1), tail)
    return replace(measure, high=worst.high) if measure and worst else None


def _size(known: np.typing.NDArray[np.bool_], groups: Groups) -> float:
    return effective_size(np.bincount(groups, known.any(axis=1)))
