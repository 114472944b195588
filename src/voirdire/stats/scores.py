"""How well scores rank, and how much of the scale they use.

Scores come as a row an item and a column a run, with NaN where the judge failed. A figure is
that of a single call, taken over all the runs: averaging an item's scores first would hide noise
that production will have. Failures count against the judge, or for it if `against` is false.
"""

import math
from dataclasses import replace

import numpy as np

from voirdire.stats.concordance import Counts, pair_counts
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import Floats, Groups, Measure, bounded, bounded_mean

Scale = tuple[float, float]

DECIMALS = 9
"""Scores are compared at this precision, so that 0.1 + 0.2 ties with 0.3."""


def kendall_tau(
    reference: Floats, scores: Floats, groups: Groups, tails: Tails, against: bool = True
) -> Measure | None:
    """Kendall's τ-b, or None if either side is constant.

    `reference` has one column or as many as `scores`, and may have failures of its own.
    """
    x, y = np.broadcast_arrays(reference.round(DECIMALS), scores.round(DECIMALS))
    known = ~np.isnan(x + y)
    if not (known.any() and np.ptp(x[known]) and np.ptp(y[known])):
        return None
    if not known.all():
        x, y = _opposed(x, y) if against else _aligned(x, y)
    taus = np.mean([_taus(*run, groups) for run in zip(x.T, y.T, strict=True)], axis=0)
    return bounded(float(taus[0]), taus[1:], groups, (-1, 1), tails)


def _opposed(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Put each missing value beyond all the others, at the end opposite to its partner."""
    x = np.where(np.isnan(x), np.where(y > np.nanmedian(y), np.nanmin(x) - 1, np.nanmax(x) + 1), x)
    y = np.where(np.isnan(y), np.where(x > np.median(x), np.nanmin(y) - 1, np.nanmax(y) + 1), y)
    return x, y


def _aligned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Give each missing value the rank that its partner has."""
    known = ~np.isnan(x + y)
    xs, ys = np.sort(x[known]), np.sort(y[known])
    x = np.where(np.isnan(x), np.interp(np.nan_to_num(y, nan=ys[0]), ys, xs), x)
    return x, np.where(np.isnan(y), np.interp(x, xs, ys), y)


def _taus(x: Floats, y: Floats, groups: Groups) -> Floats:
    """τ-b of every item, then without each group. Here a constant scorer counts as no agreement."""
    net, x_untied, y_untied = pair_totals(x, y, groups)
    untied = np.sqrt(x_untied * y_untied)
    return np.asarray(np.divide(net, untied, out=np.zeros_like(untied), where=untied > 0))


def pair_totals(x: Floats, y: Floats, groups: Groups) -> list[Floats]:
    """The three rows of `pair_counts`, each summed over every item and then without each group."""
    x_ranks, y_ranks = _ranks(x), _ranks(y)
    counts = pair_counts(x_ranks, y_ranks, np.zeros_like(groups))
    lost = 2 * counts
    if groups.max() + 1 < len(groups):  # a pair inside a group would be taken away twice
        lost -= pair_counts(x_ranks, y_ranks, groups)
    return [
        total - np.bincount(groups + 1, row)
        for total, row in zip(counts.sum(axis=1), lost, strict=True)
    ]


def _ranks(values: Floats) -> Counts:
    return np.unique(values, return_inverse=True)[1]


def spread(
    scores: Floats, groups: Groups, scale: Scale, tails: Tails, against: bool = True
) -> Measure | None:
    """The sample standard deviation, or None unless two items have scores."""
    if (~np.isnan(scores)).any(axis=1).sum() < 2:
        return None
    mean = float(np.nanmean(scores))
    runs = [np.nan_to_num(run, nan=mean) if against else _apart(run, scale) for run in scores.T]
    variances = np.mean([_variances(run, groups) for run in runs], axis=0)
    variance = float(variances[0])
    # The most that one unseen score could add; for few scores the sample variance can exceed it.
    farthest = max((mean - scale[0]) ** 2, (scale[1] - mean) ** 2, variance)
    measure = bounded(variance, variances[1:], groups, (0, farthest), tails)
    value = math.sqrt(variance)
    high = min(math.sqrt(measure.high), max((scale[1] - scale[0]) / 2, value))
    return replace(measure, value=value, low=math.sqrt(measure.low), high=high)


def _apart(scores: Floats, scale: Scale) -> Floats:
    """Share the missing scores between the ends of the scale, so as to centre the mean."""
    missing = np.isnan(scores)
    filled = np.where(missing, scale[0], scores)
    at_the_top = round((sum(scale) / 2 * len(scores) - filled.sum()) / (scale[1] - scale[0]))
    filled[np.flatnonzero(missing)[: max(at_the_top, 0)]] = scale[1]
    return filled


def _variances(scores: Floats, groups: Groups) -> Floats:
    """The sample variance of every score, then without each group."""
    centred = scores - np.median(scores)
    count, total, squares = (
        part.sum() - np.bincount(groups + 1, part)
        for part in (np.ones_like(centred), centred, centred**2)
    )
    scatter = squares - total**2 / np.maximum(count, 1)
    return np.asarray(np.maximum(scatter, 0) / np.maximum(count - 1, 1))


def cluster(
    scores: Floats, groups: Groups, width: float, tails: Tails, against: bool = True
) -> Measure | None:
    """The largest share of scores in one band `[x, x + width)`, or None with no scores."""
    failed = np.isnan(scores)
    if failed.all():
        return None
    rounded = scores.round(DECIMALS)
    starts, counts = np.unique(rounded[~failed], return_counts=True)
    ends = (starts + width).round(DECIMALS)
    below = np.concatenate([[0], counts.cumsum()])
    fullest = np.argmax(below[np.searchsorted(starts, ends)] - below[:-1])
    inside = np.where(failed, against, (rounded >= starts[fullest]) & (rounded < ends[fullest]))
    # The band was picked as the fullest of several, so the low end must hold for all at once.
    shared = Tails(tails.below / len(starts), tails.above)
    return bounded_mean(inside.mean(axis=1), groups, (0, 1), shared)
