"""Numbering what is distinct, so that work on a million rows is done once for each kind of row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

_DENSE = 8
"""Whole numbers up to this many times their count are cheaper to tick off than to sort."""


def renumber(values: NDArray[Any]) -> Numbers:
    """Each value's rank among the distinct values."""
    if values.dtype.kind == "i" and len(values):
        above_least = values.astype(np.int64) - int(values.min())
        if above_least.max() < _DENSE * len(values):
            return np.cumsum(np.bincount(above_least) > 0, dtype=np.int64)[above_least] - 1
    return np.unique(values, return_inverse=True)[1]


def number_rows(columns: Iterable[NDArray[Any]]) -> Numbers:
    """Each row's rank among the distinct rows of one or more columns."""
    ranks = map(renumber, columns)
    rows = next(ranks)
    for rank in ranks:
        rows = renumber(rows * (rank.max(initial=0) + 1) + rank)
    return rows


def first_of_each(numbers: Numbers) -> Numbers:
    """Where each number first stands, or `len(numbers)` for one that is skipped."""
    first = np.full(numbers.max(initial=-1) + 1, len(numbers))
    np.minimum.at(first, numbers, np.arange(len(numbers)))
    return first


def places(numbers: Numbers) -> Numbers:
    """How many equal numbers come before each one."""
    sizes = np.bincount(numbers)
    found = np.zeros(len(numbers), dtype=np.int64)
    if sizes.max(initial=0) > 1:
        starts = (sizes.cumsum() - sizes).repeat(sizes)
        found[np.argsort(numbers, kind="stable")] = np.arange(len(numbers)) - starts
    return found
