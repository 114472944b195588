"""Intervals for a share of items, where items in one group may rise and fall together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from voirdire.stats.estimate import Estimate, Tails


@dataclass(frozen=True)
class Tally:
    """How many groups had each (hits, size).

    An item asked several times contributes the share of its runs that hit, so repeats never
    count as new items.
    """

    groups: Mapping[tuple[float, int], float]
    largest: int
    """The size of the largest group that could have been drawn, seen yet or not."""

    @property
    def items(self) -> float:
        return sum(size * count for (_, size), count in self.groups.items())

    @property
    def hits(self) -> float:
        return sum(hits * count for (hits, _), count in self.groups.items())

    @property
    def rate(self) -> float | None:
        return self.hits / self.items if self.groups else None

    def complement(self) -> "Tally":
        """The same groups, counting misses."""
        flipped: dict[tuple[float, int], float] = {}
        for (hits, size), count in self.groups.items():
            flipped[size - hits, size] = flipped.get((size - hits, size), 0) + count
        return Tally(flipped, self.largest)

    def scaled(self, factor: float) -> "Tally":
        """What `factor` times as many groups of the same sort would show."""
        return Tally({key: count * factor for key, count in self.groups.items()}, self.largest)


LowerBound = Callable[[Tally, float], float]


def fixed_lower_bound(tally: Tally, tail: float) -> float:
    """A lower bound for a sample whose size was fixed beforehand.

    Gaffke's bound: weight the groups at random, along with one more group, as large as any, in
    which nothing hit. The weighted rate is approximated by the beta distribution of the same
    mean and variance. That is Clopper-Pearson exactly, on items when there are no groups and on
    groups when equal groups each act as one. The extra group keeps the bound honest when a clean
    record could be the luck of a few groups.
    """
    from scipy.special import betaincinv  # slow to import, and sequential tests don't need it

    if tally.hits <= 0:
        return 0.0
    groups = [*tally.groups.items(), ((0.0, tally.largest), 1.0)]
    items = tally.items + tally.largest
    mean = tally.hits / items
    residual = sum(count * (hits - mean * size) ** 2 for (hits, size), count in groups)
    effective_groups = items**2 / sum(count * size**2 for (_, size), count in groups)
    variance = residual / items**2 * effective_groups / (effective_groups + 1)
    # Groups and repeats may cost evidence, but never add to what independent items would give.
    worth = min(mean * (1 - mean) / variance - 1, items)
    return float(betaincinv(mean * worth, (1 - mean) * worth, tail))


def rate_interval(
    tally: Tally, tails: Tails = Tails(), bound: LowerBound = fixed_lower_bound
) -> Estimate:
    """The share of items that hit, with its interval."""
    if (rate := tally.rate) is None:
        return Estimate(None, 0.0, 1.0)
    low, high = bound(tally, tails.below), 1 - bound(tally.complement(), tails.above)
    return Estimate(rate, min(low, rate), max(high, rate))
