"""Exact Jaccard similarity over character 5-grams, as sparse products."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from voirdire.study.corpus import Example

SHINGLE = 5
_ROWS_AT_ONCE = 512
_PAIRS_AT_ONCE = 4096

Indices = NDArray[np.int64]


def collapse(text: str) -> str:
    """Text with each run of whitespace as one space, and none at its ends."""
    return " ".join(text.split())


def pair_text(example: Example) -> str:
    return collapse(f"{example.before} {example.after}")


def shingle_matrix(texts: Sequence[str]) -> csr_array:
    """A row a text, with a 1 for each of its shingles. Columns run from rare to common.

    Texts must be collapsed: line feeds pad one that is shorter than a shingle.
    """
    padded = [text.ljust(SHINGLE, "\n") if text else "" for text in texts]
    lengths = np.array([len(text) for text in padded], dtype=np.int64)
    counts = np.maximum(lengths - SHINGLE + 1, 0)
    rows = np.repeat(np.arange(len(texts)), counts)
    starts = np.arange(len(rows)) + np.cumsum([0, *(lengths - counts)])[rows]

    points = np.frombuffer("".join(padded).encode("utf-32-le"), dtype=np.uint32)
    letters = np.cumsum(np.bincount(points, minlength=1) > 0)
    characters = letters[points]
    codes = np.zeros(len(rows), dtype=np.int64)
    for offset in range(SHINGLE):
        codes = _with_digit(codes, characters[offset:][starts], int(letters[-1]) + 1)

    # With the row as its last digit, one sort of the codes lays out the matrix by columns.
    cells = np.sort(_with_digit(codes, rows, len(texts)))
    shingles, rows = np.divmod(cells[np.diff(cells, prepend=-1) > 0], len(texts))
    firsts = np.flatnonzero(np.diff(shingles, prepend=-1))
    matrix = csc_array(
        (np.ones(len(rows), dtype=np.int32), rows, np.append(firsts, len(rows))),
        shape=(len(texts), len(firsts)),
    )
    return matrix[:, np.argsort(np.diff(matrix.indptr))].tocsr()


def _with_digit(codes: Indices, digits: Indices, base: int) -> Indices:
    if int(codes.max(initial=0)) >= 2**62 // base:  # only with hundreds of distinct letters
        codes = np.unique(codes, return_inverse=True)[1]
    return codes * base + digits


def jaccard(matrix: csr_array, left: Indices, right: Indices) -> NDArray[np.float64]:
    """J between the rows `left[i]` and `right[i]`; 0 where both are empty."""
    sizes = np.diff(matrix.indptr)
    shared = np.zeros(len(left))
    for start in range(0, len(left), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        shared[part] = np.diff(matrix[left[part]].multiply(matrix[right[part]]).indptr)
    union: NDArray[np.float64] = sizes[left] + sizes[right] - shared
    return shared / np.maximum(union, 1)


def similar_pairs(
    matrix: csr_array, left: Indices, right: Indices, threshold: float
) -> tuple[Indices, Indices]:
    """Every pair of a row in `left` and a row in `right` whose J reaches the threshold.

    Common shingles make a full product nearly dense, so each left row enters with its rarer
    part only. Counting all the rest as shared bounds J from above, and the few pairs that
    clear the bound are then measured exactly.
    """
    sizes = np.diff(matrix.indptr)
    holders = matrix[right].T.tocsr()
    found = [(left[:0], right[:0])]
    for start in range(0, len(left), _ROWS_AT_ONCE):
        rows = left[start : start + _ROWS_AT_ONCE]
        common = np.floor(0.75 * threshold * sizes[rows]).astype(np.int64)
        overlap = (_without_last(matrix[rows], common) @ holders).tocoo()
        first, second = rows[overlap.row], right[overlap.col]
        most = np.minimum(overlap.data + common[overlap.row], sizes[second])
        possible = most / (sizes[first] + sizes[second] - most) >= threshold
        first, second = first[possible], second[possible]
        similar = jaccard(matrix, first, second) >= threshold
        found.append((first[similar], second[similar]))
    firsts, seconds = zip(*found, strict=True)
    return np.concatenate(firsts), np.concatenate(seconds)


def _without_last(rows: csr_array, counts: Indices) -> csr_array:
    ends = np.repeat(rows.indptr[1:] - counts, np.diff(rows.indptr))
    rows.data = (np.arange(rows.nnz) < ends).astype(np.int32)
    rows.eliminate_zeros()
    return rows


class Shingles:
    """The shingles of some examples' pair texts."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._row = {example: row for row, example in enumerate(examples)}
        self._matrix = shingle_matrix([pair_text(example) for example in examples])

    def of(self, examples: Sequence[Example]) -> csr_array:
        return self._matrix[self._rows(examples)]

    def jaccard(self, left: Sequence[Example], right: Sequence[Example]) -> list[float]:
        """J between `left[i]` and `right[i]`."""
        return list(map(float, jaccard(self._matrix, self._rows(left), self._rows(right))))

    def neighbours(
        self, left: Sequence[Example], right: Sequence[Example], threshold: float
    ) -> dict[Example, set[Example]]:
        """For each of `left` that has any, those of `right` with a J that reaches the threshold."""
        near: dict[Example, set[Example]] = {}
        pairs = similar_pairs(self._matrix, self._rows(left), self._rows(right), threshold)
        for first, second in zip(*pairs, strict=True):
            near.setdefault(self._examples[first], set()).add(self._examples[second])
        return near

    def _rows(self, examples: Sequence[Example]) -> Indices:
        return np.array([self._row[example] for example in examples], dtype=np.int64)
