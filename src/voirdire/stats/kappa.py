"""Cohen's kappa, with an interval that respects groups."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voirdire.stats.distinct import Numbers, first_of_each, number_rows, renumber
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats

_DRAWS = 4000
_MOST_ROWS = 500


def kappa_interval(
    expected: ArrayLike, judged: ArrayLike, groups: ArrayLike, tails: Tails = Tails()
) -> Estimate:
    """Unweighted kappa from label numbers: `expected` by item, `judged` by item and run.

    The interval is a Bayesian bootstrap over groups. As in `fixed_lower_bound`, each end is
    computed with one more group, as large as any, in the cell that pulls hardest that way.
    """
    truth = np.asarray(expected, dtype=np.intp)
    if not truth.size:
        return Estimate(None, -1.0, 1.0)
    verdicts = np.asarray(judged, dtype=np.intp).reshape(len(truth), -1)
    labels = max(2, int(max(truth.max(), verdicts.max())) + 1)
    rows, counts = _distinct_groups(truth, verdicts, renumber(np.asarray(groups)), labels)
    total = counts @ rows
    if np.isnan(value := _kappa(total)):
        return Estimate(None, -1.0, 1.0)

    cells = np.indices((labels, labels)).reshape(2, -1)
    extras = _group_rows(cells[0], cells[1][:, None], np.arange(labels**2), labels)
    extras *= rows[:, 0].max()
    pulls = _kappa(total + extras)
    agreeing = cells[0] == cells[1]
    # On a tie, as under perfect agreement, the rarest label has the most to lose or gain.
    pulls = np.where(agreeing, pulls + 1e-9 / (1 + total[2 + cells[0]]), pulls)

    random = np.random.RandomState(0)  # its stream is frozen, so receipts recompute for good
    sums = _weighted_sums(rows, counts, random)
    weight = random.standard_exponential((_DRAWS, 1))
    low = np.nanquantile(_kappa(sums + weight * extras[np.nanargmin(pulls)]), tails.below)
    high = np.nanquantile(_kappa(sums + weight * extras[np.nanargmax(pulls)]), 1 - tails.above)
    return Estimate(float(value), min(float(low), float(value)), max(float(high), float(value)))


def _distinct_groups(
    truth: Numbers, verdicts: Numbers, group: Numbers, labels: int
) -> tuple[Floats, Numbers]:
    """The distinct rows of `_group_rows`, in an order that the items' own doesn't change."""
    times = None
    if group.max() + 1 == len(group):  # each item stands alone, so those alike need one row
        alike = number_rows([truth, *verdicts.T])
        first, times = first_of_each(alike), np.bincount(alike)
        truth, verdicts, group = truth[first], verdicts[first], np.arange(len(first))
    rows = _group_rows(truth, verdicts, group, labels)
    kinds = number_rows(np.rint(column * verdicts.shape[1]).astype(np.int64) for column in rows.T)
    return rows[first_of_each(kinds)], np.bincount(kinds, times).astype(np.int64)


def _group_rows(
    truth: NDArray[np.intp], verdicts: NDArray[np.intp], group: NDArray[np.intp], labels: int
) -> Floats:
    """For each group: its size, its agreements, and the count of each label on either side."""
    count, width = int(group.max()) + 1, 2 + 2 * labels
    start = group * width

    def add(column: NDArray[np.intp] | int, amount: Floats | None = None) -> Floats:
        return np.bincount(start + column, amount, count * width).astype(np.float64)

    rows = add(0) + add(1, (verdicts == truth[:, None]).mean(axis=1)) + add(2 + truth)
    for run in verdicts.T:
        rows += add(2 + labels + run) / verdicts.shape[1]
    return rows.reshape(count, width)


def _weighted_sums(rows: Floats, counts: Numbers, random: np.random.RandomState) -> Floats:
    if len(rows) > _MOST_ROWS:
        # Random pools of groups are independent groups too, and bound the cost.
        shuffled = random.permutation(np.arange(len(rows)).repeat(counts))
        rows = np.array([rows[pool].sum(axis=0) for pool in np.array_split(shuffled, _MOST_ROWS)])
        counts = np.ones(_MOST_ROWS, dtype=np.int64)
    return random.standard_gamma(counts, (_DRAWS, len(counts))) @ rows


def _kappa(sums: Floats) -> Floats:
    size = sums[..., 0]
    truth, verdicts = np.split(sums[..., 2:], 2, axis=-1)
    by_chance = 1 - (truth * verdicts).sum(axis=-1) / size**2
    kappa: Floats = 1 - (1 - sums[..., 1] / size) / np.where(by_chance > 1e-12, by_chance, np.nan)
    return kappa
