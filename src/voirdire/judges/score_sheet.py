"""One dimension's ranges and scores as arrays, and the four metrics on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.judges.cases import Case
from voirdire.judges.ranges import Range
from voirdire.stats.distinct import renumber
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats, Groups, Measure, bounded_mean, number_groups, tally
from voirdire.stats.rates import rate_interval
from voirdire.stats.scores import cluster, kendall_tau, spread


@dataclass(frozen=True)
class ScoreSheet:
    """A row an item."""

    ranges: Floats
    """Two columns: the low and high ends."""
    scores: Floats
    """A column a run, with NaN where the judge failed."""
    groups: Groups
    scale: Range
    band: float

    @classmethod
    def of(cls, cases: Sequence[Case], dimension: str, scale: Range, band: float) -> "ScoreSheet":
        """From judged cases that all have a range on the dimension."""

        def pick(by_dimension: Any) -> Any:
            return by_dimension[dimension] if by_dimension else None

        ranges = np.array([pick(case.expected) for case in cases], dtype=float).reshape(-1, 2)
        scores = np.array([[pick(j.verdict) for j in c.judgements] for c in cases], dtype=float)
        groups = number_groups(case.group for case in cases)
        return cls(ranges, scores if cases else np.empty((0, 1)), groups, scale, band)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> "ScoreSheet":
        groups = renumber(self.groups[rows])
        return replace(self, ranges=self.ranges[rows], scores=self.scores[rows], groups=groups)

    @cached_property
    def midpoints(self) -> Floats:
        return np.asarray(self.ranges.mean(axis=1, keepdims=True))

    @cached_property
    def gaps(self) -> Floats:
        """How far each score lies above its range, or below if negative; NaN for a failure."""
        return np.asarray(self.scores - self.scores.clip(self.ranges[:, :1], self.ranges[:, 1:]))

    def measure(self, metric: str, tails: Tails = Tails(), against: bool = True) -> Measure | None:
        """A metric, or None where it is undefined."""
        if not len(self.scores):
            return None
        if metric == "kendall_tau":
            return kendall_tau(self.midpoints, self.scores, self.groups, tails, against)
        if metric == "spread":
            return spread(self.scores, self.groups, self.scale, tails, against)
        if metric == "cluster":
            return cluster(self.scores, self.groups, self.band, tails, against)
        hits = np.where(np.isnan(self.scores), not against, self.gaps == 0).mean(axis=1)
        # The interval is the one that every share gets; the jackknife serves to pair it.
        _, low, high = rate_interval(tally(hits, self.groups), tails)
        return replace(bounded_mean(hits, self.groups, (0, 1), tails), low=low, high=high)

    def estimate(self, metric: str, tails: Tails, against: bool) -> Estimate:
        """A metric as a bar is judged on it."""
        if measure := self.measure(metric, tails, against):
            return measure.estimate
        if metric == "kendall_tau":
            # Where there is an order to find, a judge that gives one score has found none of it.
            has_order = len(self.scores) > 0 and np.ptp(self.midpoints) > 0
            return Estimate(None, -1, 0 if has_order and against else 1)
        return Estimate(None, 0, (self.scale[1] - self.scale[0]) / 2 if metric == "spread" else 1)
