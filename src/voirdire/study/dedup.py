"""Removing copies, near-copies, boilerplate and repeated ids, always keeping the earliest."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

import numpy as np

from voirdire.study.corpus import Example
from voirdire.study.similarity import Shingles, collapse


def deduplicate(
    examples: Sequence[Example], shingles: Shingles, threshold: float
) -> tuple[list[Example], dict[str, int]]:
    """The rows kept, and how many each stage removed. Rows must come oldest first."""
    stages: dict[str, Callable[[list[Example]], list[Example]]] = {
        "copies": lambda rows: _first_of_each(rows, _collapsed_sides),
        "near_copies": lambda rows: _without_near_copies(rows, shingles, threshold),
        "boilerplate": lambda rows: Boilerplate(rows, shingles).without(rows),
        "repeated_ids": lambda rows: _first_of_each(rows, lambda row: row.id),
    }
    kept, removed = list(examples), {}
    for name, stage in stages.items():
        before, kept = len(kept), stage(kept)
        removed[name] = before - len(kept)
    return kept, removed


class Boilerplate:
    """The one stage that can remove more from a part of an already deduplicated corpus."""

    def __init__(self, examples: Sequence[Example], shingles: Shingles) -> None:
        self._shingles = shingles
        matrix = shingles.of(examples)
        holders = np.bincount(matrix.indices)[matrix.indices]
        # Half of a row's shingles are in this many rows of the whole, and in no more of a part.
        self._spread = {
            example: int(np.sort(holders[start:end])[(end - start) // 2])
            for example, (start, end) in zip(examples, pairwise(matrix.indptr), strict=True)
        }

    def without(self, part: Sequence[Example]) -> list[Example]:
        most = max(5, math.ceil(0.1 * len(part)))
        if all(self._spread[example] <= most for example in part):
            return list(part)
        matrix = self._shingles.of(part)
        common = np.bincount(matrix.indices, minlength=matrix.shape[1]) > most
        stock = 2 * (matrix @ common.astype(np.int32)) >= np.diff(matrix.indptr)
        return [example for example, is_stock in zip(part, stock, strict=True) if not is_stock]


def _collapsed_sides(example: Example) -> tuple[str, str]:
    return collapse(example.before), collapse(example.after)


def _first_of_each(examples: list[Example], key: Callable[[Example], Hashable]) -> list[Example]:
    first: dict[Hashable, Example] = {}
    for example in examples:
        first.setdefault(key(example), example)
    return list(first.values())


def _without_near_copies(
    examples: list[Example], shingles: Shingles, threshold: float
) -> list[Example]:
    # A block at a time, against the rows kept so far, so that a flood of near-copies of one
    # row doesn't make a pair of every two of them.
    kept: dict[Example, None] = {}
    for start in range(0, len(examples), 1024):
        block = examples[start : start + 1024]
        near = shingles.neighbours(block, [*kept, *block], threshold)
        for example in block:
            if kept.keys().isdisjoint(near.get(example, ())):
                kept[example] = None
    return list(kept)
