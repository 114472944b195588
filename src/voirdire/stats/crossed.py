"""Intervals for a panel: the crossed bootstrap, and a closed form that covers nearer to 95%."""

from collections.abc import Iterator
from random import Random

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voirdire.stats.jackknife import Floats
from voirdire.stats.panel import Panel, TooFewError

TAIL = 0.025
_WORDS_AT_ONCE = 2**18

Picks = tuple[NDArray[np.int64], Floats]


def crossed_draws(panel: Panel, draws: int, seed: int) -> Floats:
    """Bootstrap means over resampled runs and changes, in the order in which they are drawn.

    One weighting of the changes serves all the runs of a draw. A draw in which a picked run has
    an empty half is discarded.
    """
    kept, discarded = [], 0
    wanted = draws
    run_count, change_count = panel.sums.shape
    for runs, weights in _picks(seed, run_count, change_count, draws):
        means = np.take_along_axis(panel.values(weights), runs, axis=1).mean(axis=1)
        valid = np.flatnonzero(~np.isnan(means))[:wanted]
        wanted -= len(valid)
        discarded += (len(means) if wanted else valid[-1] + 1) - len(valid)
        kept.append(means[valid])
        if discarded > draws:
            raise TooFewError(f"more than {draws:,} bootstrap draws had an empty half")
        if not wanted:
            break
    return np.concatenate(kept)


def _picks(seed: int, runs: int, changes: int, wanted: int) -> Iterator[Picks]:
    """Draw after draw of `Random(seed).randrange`: picked runs, then counts of picked changes.

    `randrange(n)` takes the top bits of the generator's next word until they are below n, and
    numpy has the same generator, so whole blocks of words can be sifted at once.
    """
    *key, position = Random(seed).getstate()[1]
    generator = np.random.MT19937()
    state = {"key": np.array(key, dtype=np.uint32), "pos": position}
    generator.state = {"bit_generator": "MT19937", "state": state}  # type: ignore[typeddict-item]
    words = np.zeros(0, dtype=np.uint32)
    block = min(_WORDS_AT_ONCE, wanted * (runs + changes) // 2 + 1)
    while True:
        words = np.concatenate([words, generator.random_raw(block).astype(np.uint32)])
        run_places, run_picks = _below(words, runs)
        change_places, change_picks = _below(words, changes)
        starts, used = [], 0
        while (run := run_places.searchsorted(used)) + runs <= len(run_places):
            change = change_places.searchsorted(run_places[run + runs - 1] + 1)
            if change + changes > len(change_places):
                break
            starts.append((run, change))
            used = change_places[change + changes - 1] + 1
        words = words[used:]
        if starts:
            run_starts, change_starts = np.array(starts).T
            cells = sliding_window_view(change_picks, changes)[change_starts]
            cells = cells + changes * np.arange(len(starts))[:, None]
            weights = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
            yield sliding_window_view(run_picks, runs)[run_starts], weights.astype(np.float64)


def _below(words: NDArray[np.uint32], bound: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where `randrange(bound)` would accept a word, and what it would then return."""
    values = words >> (32 - bound.bit_length())
    places = np.flatnonzero(values < bound)
    return places, values[places].astype(np.int64)


def percentile_interval(draws: Floats) -> tuple[float, float]:
    ordered, outside = np.sort(draws), round(TAIL * len(draws))
    return float(ordered[outside - 1]), float(ordered[len(draws) - outside])


def two_way_interval(panel: Panel, step: float = 0) -> tuple[float, float]:
    """A 95% t interval that counts the noise of a change within a run once.

    The crossed bootstrap counts that noise three times: among the changes, among the runs, and
    where they cross. Here the variance is that of the changes, plus whatever the runs vary
    beyond their noise.

    Args:
        panel: The differences.
        step: The least that two scores can differ by, 1 for a match. One such difference each
            way is added to the variance, so that a handful of ties doesn't pass for certainty.
    """
    from scipy.special import stdtrit

    runs, changes = panel.sums.shape
    influence = np.zeros(panel.sums.shape)
    for half in (0, 1):
        inside = panel.halves == half
        examples = (inside * panel.sizes).sum(axis=1, keepdims=True)
        mean = (inside * panel.sums).sum(axis=1, keepdims=True) / examples
        members = inside.sum(axis=1, keepdims=True)
        unbiased = np.sqrt(members / np.maximum(members - 1, 1))
        influence += inside * unbiased * (panel.sums - mean * panel.sizes) / (2 * examples)
    lasting = influence.mean(axis=0)
    of_changes = (lasting**2).sum() + 2 * (step / panel.sizes.sum()) ** 2
    noise = ((influence - lasting) ** 2).sum() / (runs * (runs - 1))
    of_runs = max(0.0, panel.per_run.var(ddof=1) / runs - noise)
    if not (variance := of_changes + of_runs):
        return panel.estimate, panel.estimate
    freedom = variance**2 / (of_changes**2 / max(changes - 2, 1) + of_runs**2 / (runs - 1))
    reach = float(stdtrit(freedom, 1 - TAIL) * np.sqrt(variance))
    return panel.estimate - reach, panel.estimate + reach
