"""A mean from a few true values and many predictions of them.

The estimate is that of PPI++ (Angelopoulos, Duchi and Zrnic, 2023): the predictions' mean, plus
their mean error where the truth is known, with the predictions weighted by how much they help.
Its usual normal interval is too narrow while few errors have been seen. Here each of the two
means has the interval of `bounded_mean`, which allows for an error that hasn't been.
"""

from typing import NamedTuple

import numpy as np

from voirdire.stats.distinct import renumber
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats, Groups, Measure, bounded_mean, difference, within


class Powered(NamedTuple):
    estimate: Estimate
    labels_alone: Estimate
    weight: float
    """What the predictions count for, from 0 to 1."""
    worth: int
    """About how many true values would give as narrow an interval with no predictions."""


def powered_mean(
    truth: Floats,
    predicted: Floats,
    groups: Groups,
    limits: tuple[float, float],
    tails: Tails = Tails(),
) -> Powered:
    """`truth` is NaN where unknown, and the known values must be a random sample of the items.

    A prediction that is NaN is replaced by the others' mean. Like any poor prediction, that
    costs precision and adds no bias.
    """
    known = ~np.isnan(truth)

    def mean(values: Floats, rows: np.ndarray, ends: tuple[float, float]) -> Measure:
        measure = bounded_mean(values[rows], renumber(groups[rows]), ends, tails)
        return within(measure, groups[rows], int(groups.max()) + 1)

    alone = measure = mean(truth, known, limits)
    failed = np.isnan(predicted)
    predicted = np.where(failed, 0 if failed.all() else predicted[~failed].mean(), predicted)
    if weight := _weight(truth, predicted, known):
        offset = -weight * predicted
        least, most = float(offset.min()), float(offset.max())
        error = mean(truth + offset, known, (limits[0] + least, limits[1] + most))
        measure = difference(error, mean(offset, ~known, (least, most)))
    # Each end keeps its distance from an estimate that had to be brought within the limits.
    value = float(np.clip(measure.value, *limits))
    low = max(limits[0], min(measure.low, value - (measure.value - measure.low)))
    high = min(limits[1], max(measure.high, value + (measure.high - measure.value)))
    worth = known.sum() * ((alone.high - alone.low) / (high - low)) ** 2
    return Powered(
        Estimate(value, low, high),
        alone.estimate,
        weight,
        min(round(worth), len(truth)),
    )


def _weight(truth: Floats, predicted: Floats, known: np.ndarray) -> float:
    if known.all() or np.ptp(predicted) < 1e-12:
        return 0.0
    covariance = np.mean((truth[known] - truth[known].mean()) * predicted[known])
    weight = covariance * (1 - known.mean()) / predicted.var(ddof=1)
    return min(float(weight), 1.0) if weight > 1e-9 else 0.0
