"""Intervals for bounded statistics, from what each takes when one group is left out.

A jackknife or a bootstrap alone sees no variation in a sample without mistakes, and so claims
certainty where 15 entries give least. Each end of these intervals therefore also allows for one
unseen group that goes wholly the other way. For a share, that is the Clopper-Pearson interval.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.rates import Tally

Floats = NDArray[np.float64]
Groups = NDArray[np.int64]
"""Each item's group, numbered from 0 with no gaps."""

UNSEEN_GROUPS_IN_A_DIFFERENCE = 7
"""Discounts a correlation by n / (n + 7). Two shares that agree on every item then get about
the 3.7 / n either way that an unseen disagreement calls for."""


@dataclass(frozen=True)
class Measure:
    """A statistic with its interval."""

    value: float
    low: float
    high: float
    left_out: Floats
    """The statistic without each group in turn, which pairs it with another on the same groups."""
    size: float
    """How many groups of equal size would carry as much as these (Kish's effective number)."""

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high)


def number_groups(names: Iterable[Hashable]) -> Groups:
    """Groups, from any name for each item's."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)


def tally(hits: Floats, groups: Groups) -> Tally:
    """From one value between 0 and 1 for each item."""
    sizes = np.bincount(groups)
    # As complex numbers, the pairs are sorted far faster than as rows.
    kinds, counts = np.unique(np.bincount(groups, hits) + 1j * sizes, return_counts=True)
    pairs = ((kind.real, int(kind.imag)) for kind in kinds.tolist())
    return Tally(dict(zip(pairs, counts.tolist(), strict=True)), int(sizes.max(initial=1)))


def bounded(
    value: float, left_out: Floats, groups: Groups, limits: tuple[float, float], tails: Tails
) -> Measure:
    """The interval of a statistic that lies within `limits`."""
    size = len(groups) ** 2 / float(np.square(np.bincount(groups)).sum())
    least, span = limits[0], limits[1] - limits[0]
    share = min(max((value - least) / span, 0.0), 1.0)
    variance = float(left_out.var()) * (len(left_out) - 1) / span**2
    low = least + span * _lower_share(share, variance, size, tails.below)
    high = least + span * (1 - _lower_share(1 - share, variance, size, tails.above))
    return Measure(value, min(low, value), max(high, value), left_out, size)


def _lower_share(share: float, variance: float, size: float, tail: float) -> float:
    """A quantile of the beta with the moments of a Bayesian bootstrap that has one more zero."""
    kept = size / (size + 1)
    mean = share * kept
    spread = (variance * size * kept + share**2 * kept / (size + 1)) / (size + 2)
    if not 0 < spread < mean * (1 - mean):
        return 0.0
    strength = mean * (1 - mean) / spread - 1
    from scipy.special import betaincinv  # slow to import, and `number_groups` needs none

    return float(betaincinv(mean * strength, (1 - mean) * strength, tail))


def bounded_mean(
    values: Floats, groups: Groups, limits: tuple[float, float], tails: Tails
) -> Measure:
    """The mean of one value an item; there must be at least one."""
    mean = float(values.mean())
    others = len(values) - np.bincount(groups)
    sums = values.sum() - np.bincount(groups, values)
    left_out = np.divide(sums, others, out=np.full(len(sums), mean), where=others > 0)
    return bounded(mean, left_out, groups, limits, tails)


def within(measure: Measure, own: Groups, count: int) -> Measure:
    """A measure on some of `count` groups, numbered `own` among them, fit to pair with others."""
    left_out = np.full(count, measure.left_out.mean())
    left_out[np.flatnonzero(np.bincount(own))] = measure.left_out
    return replace(measure, left_out=left_out)


def difference(after: Measure, before: Measure) -> Measure:
    """`after` minus `before`, both measured on the same groups.

    The two intervals are combined through their correlation (Zou's method of variance estimates
    recovery), so what they allow for, skew included, carries over.
    """
    size = min(after.size, before.size)
    correlation = _correlation(after.left_out, before.left_out)
    if correlation > 0:
        correlation *= size / (size + UNSEEN_GROUPS_IN_A_DIFFERENCE)

    def reach(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    change = after.value - before.value
    low = change - reach(after.value - after.low, before.high - before.value)
    high = change + reach(after.high - after.value, before.value - before.low)
    return Measure(change, low, high, after.left_out - before.left_out, size)


def _correlation(first: Floats, second: Floats) -> float:
    if min(np.ptp(first), np.ptp(second)) < 1e-12:
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
