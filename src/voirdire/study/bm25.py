"""BM25 as sparse products, summed in the alphabetical order of the terms."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from voirdire.study.corpus import Example

K1 = 1.2
B = 0.75
_SCORES_AT_ONCE = 2**18
_LARGE_POOL = 5000

_CASE_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(_CASE_BREAK.sub(" ", text).lower())


def search_text(example: Example) -> str:
    """An example as a document or a query. Its answer is no part of it."""
    return "\n".join((*example.comments, example.before))


def count_terms(texts: Sequence[Sequence[str]]) -> csr_array:
    """A row for each tokenized text and a column for each term, in alphabetical order."""
    seen: dict[str, int] = defaultdict(count().__next__)
    starts = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    terms = np.fromiter(map(seen.__getitem__, chain.from_iterable(texts)), np.int32, starts[-1])
    columns = np.argsort([seen[term] for term in sorted(seen)]).astype(np.int32)
    terms = columns[terms]
    shape = len(texts), max(len(seen), 1)
    # Going by columns and back sorts each row, in linear time.
    by_column = csr_array((np.ones_like(terms), terms, starts), shape=shape).tocsc()
    del terms
    by_column.sum_duplicates()
    return by_column.tocsr().astype(np.float64)


class Index:
    """One pool's documents, as rows from `count_terms`."""

    def __init__(self, documents: csr_array) -> None:
        self._size = documents.shape[0]
        lengths = documents.sum(axis=1)
        postings = documents.T.tocsr()
        holders = np.diff(postings.indptr)
        idf = np.repeat(np.log(1 + (self._size - holders + 0.5) / (holders + 0.5)), holders)
        tf, length = postings.data, lengths[postings.indices]
        postings.data = idf * tf * (K1 + 1) / (tf + K1 * (1 - B + B * length / lengths.mean()))
        self._weights = postings

    def scores(self, queries: csr_array) -> NDArray[np.float64]:
        if self._size < _LARGE_POOL:
            return np.asarray((queries @ self._weights).toarray())
        # The same sums. A product with a dense result skips the search for its own non-zeros.
        terms = (slice(*ends) for ends in pairwise(queries.indptr))
        return np.array([queries.data[t] @ self._weights[queries.indices[t]] for t in terms])

    def top(self, queries: csr_array, k: int) -> NDArray[np.int64]:
        """Each query's best `k` documents, best first. A tie goes to the earlier document."""
        best = np.zeros((queries.shape[0], k), dtype=np.int64)
        step = max(1, _SCORES_AT_ONCE // self._size)
        for start in range(0, len(best), step):
            scores = self.scores(queries[start : start + step])
            for rank in range(k):
                best[start : start + step, rank] = winners = scores.argmax(axis=1)
                scores[np.arange(len(scores)), winners] = -1
        return best


class Retriever:
    """Searches any pool drawn from some examples, each of which is tokenized once."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._row = {example: row for row, example in enumerate(examples)}
        self._counts = count_terms([tokenize(search_text(example)) for example in examples])

    def search(
        self, pool: Sequence[Example], targets: Sequence[Example], k: int
    ) -> dict[Example, tuple[Example, ...]]:
        best = Index(self._terms(pool)).top(self._terms(targets), k).tolist()
        return {t: tuple(pool[i] for i in rows) for t, rows in zip(targets, best, strict=True)}

    def _terms(self, examples: Sequence[Example]) -> csr_array:
        return self._counts[np.array([self._row[example] for example in examples])]
