"""Paired differences in runs crossed with changes, each run splitting the changes in two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from voirdire.errors import InputError
from voirdire.stats.jackknife import Floats


class TooFewError(InputError):
    """There are too few runs or changes for a reliable interval."""


class Pair(NamedTuple):
    """One example in one run."""

    id: str
    change: str
    half: int
    """0 or 1."""
    difference: float


@dataclass(frozen=True)
class Panel:
    """A row for each run and a column for each change, in the order of their ids."""

    halves: NDArray[np.int64]
    sums: Floats
    """Of the differences of a change's examples."""
    sizes: NDArray[np.int64]
    """How many examples each change has, in every run alike."""

    @classmethod
    def of(cls, runs: Sequence[Sequence[Pair]], min_changes: int) -> Self:
        if len(runs) < 2:
            raise TooFewError(f"an interval needs 2 runs or more, not {len(runs)}")
        sizes = Counter(pair.change for pair in runs[0])
        if "" in sizes:
            raise InputError("an example has an empty change id")
        column = {change: index for index, change in enumerate(sorted(sizes))}
        halves = np.zeros((len(runs), len(column)), dtype=np.int64)
        sums = np.zeros(halves.shape)
        for row, run in enumerate(runs):
            _check_run(f"run {row + 1}", run, sizes, min_changes)
            columns = [column[pair.change] for pair in run]
            halves[row, columns] = [pair.half for pair in run]
            sums[row] = np.bincount(columns, [pair.difference for pair in run])
        if not np.isfinite(sums).all():
            raise InputError("a score is not a finite number")
        return cls(halves, sums, np.array([sizes[change] for change in column]))

    def minus(self, other: Self) -> Self:
        """The difference of two contrasts on the same examples."""
        return replace(self, sums=self.sums - other.sums)

    def values(self, weights: Floats) -> Floats:
        """Each run's mean of its halves' means, for each row of weights; NaN if a half is empty."""
        sides = np.stack([self.halves == 0, self.halves == 1])
        totals = np.stack([sides * self.sums, sides * self.sizes]) @ weights.T
        with np.errstate(invalid="ignore"):
            means: Floats = (totals[0] / totals[1]).mean(axis=0).T
        return means

    @property
    def per_run(self) -> Floats:
        return self.values(np.ones((1, len(self.sizes)))).ravel()

    @property
    def estimate(self) -> float:
        return float(self.per_run.mean())


def _check_run(name: str, run: Sequence[Pair], sizes: Counter[str], min_changes: int) -> None:
    if len({pair.id for pair in run}) < len(run):
        repeated = Counter(pair.id for pair in run).most_common(1)[0][0]
        raise InputError(f"{name} holds the example {repeated!r} twice")
    if dict(Counter(pair.change for pair in run)) != dict(sizes):
        raise InputError(f"{name} and run 1 differ in their changes or their example counts")
    first, second = ({pair.change for pair in run if pair.half == half} for half in (0, 1))
    if both := first & second:
        raise InputError(f"the change {min(both)!r} lies in both halves of {name}")
    if (fewest := min(len(first), len(second))) < max(min_changes, 1):
        raise TooFewError(f"a half of {name} has {fewest} changes, and needs {min_changes}")
