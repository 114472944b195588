"""For each item, how its pairs with the other items are ordered, in O(n log n)."""

import numpy as np
from numpy.typing import NDArray

from voirdire.stats.distinct import renumber

Counts = NDArray[np.int64]


def pair_counts(x: Counts, y: Counts, blocks: Counts) -> Counts:
    """Three rows, with a column an item, over its pairs with the other items of its block.

    The rows hold concordant minus discordant pairs, pairs not tied in `x`, and pairs not tied
    in `y`. All three arguments are whole-number ranks that start at 0.
    """
    block_x, same_x = _classes(blocks * (x.max() + 1) + x)
    block_y, same_y = _classes(blocks * (y.max() + 1) + y)
    # Ranks within a small block have few bits, and each bit costs a pass.
    lowest = np.full(blocks.max() + 1, len(y))
    np.minimum.at(lowest, blocks, block_y)
    y = block_y - lowest[blocks]
    if y.max() > x.max():  # the work grows with the bits of y
        return pair_counts(y, x, blocks)[[0, 2, 1]]
    bits = int(y.max()).bit_length()
    # Items with the same ranks have the same counts, and rubric scores have few distinct ranks.
    cell, same_both = _classes(block_x << bits | y)
    keys = np.empty(cell.max() + 1, dtype=np.int64)
    keys[cell] = blocks << bits | y
    discordant = _inversions(keys, np.bincount(cell), bits)[cell]
    size = np.bincount(blocks)[blocks]
    untied = size - same_x - same_y + same_both
    return np.stack([untied - 2 * discordant, size - same_x, size - same_y])


def _classes(keys: Counts) -> tuple[Counts, Counts]:
    """Each key's rank among the distinct keys, and how many keys equal it."""
    rank = renumber(keys)
    return rank, np.bincount(rank)[rank]


def _inversions(keys: Counts, weights: Counts, bits: int) -> Counts:
    """The weight of the greater keys before each key, and of the smaller keys after it.

    Keys are compared only if they share all but their lowest `bits` bits; such keys must be
    adjacent. A pair is counted at the highest bit in which it differs, as in a radix sort.
    """
    found = np.zeros(len(keys), dtype=np.int64)
    origin = np.arange(len(keys))
    for bit in reversed(range(bits)):
        is_set = (keys >> bit & 1).astype(bool)
        starts = np.flatnonzero(np.diff(keys >> (bit + 1), prepend=-1))
        sizes = np.diff(starts, append=len(keys))
        set_weights = weights * is_set
        set_so_far = np.cumsum(set_weights)
        clear_so_far = np.cumsum(weights - set_weights)
        set_before = set_so_far - (set_so_far[starts] - set_weights[starts]).repeat(sizes)
        clear_after = clear_so_far[starts + sizes - 1].repeat(sizes) - clear_so_far
        found += np.where(is_set, clear_after, set_before)
        order = np.argsort(is_set, kind="stable")
        keys, weights, found, origin = keys[order], weights[order], found[order], origin[order]
    inversions = np.empty_like(found)
    inversions[origin] = found
    return inversions
