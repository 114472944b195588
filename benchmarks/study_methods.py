"""BM25 against bm25s, and the leakage check and the bootstrap against plain Python.

Run it from the checkout as `python -m benchmarks.study_methods STUDY`, on a folder from
`voirdire study init`, with bm25s installed. Times are CPU seconds. Documents and queries are
the study's own, each with a tenth of its words redrawn, so that there can be any number of them.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import TypeVar

import bm25s
import numpy as np

from tests.support import study_reference as reference
from voirdire.stats.crossed import crossed_draws
from voirdire.stats.panel import Pair, Panel
from voirdire.study.bm25 import K1, B, Index, count_terms, search_text, tokenize
from voirdire.study.design import Design
from voirdire.study.lock import open_design
from voirdire.study.similarity import Shingles

Result = TypeVar("Result")


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return float(np.median(times)), result


def show(what: str, ours: float, theirs: float, target: int) -> None:
    print(
        f"{what}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f} times (target {target})"
    )


def texts(design: Design, count: int) -> list[list[str]]:
    real = [tokenize(search_text(row)) for o in design.organizations for row in o.corpus.examples]
    words, random = [word for text in real for word in text], Random(0)
    return [
        [random.choice(words) if random.random() < 0.1 else word for word in random.choice(real)]
        for _ in range(count)
    ]


def top_three(tokenized: list[list[str]], documents: int) -> np.ndarray:
    counts = count_terms(tokenized)
    return Index(counts[:documents]).top(counts[documents:], 3)


def bm25(design: Design, documents: int = 20_000, queries: int = 2_000) -> None:
    tokenized = texts(design, documents + queries)

    def peer() -> np.ndarray:
        index = bm25s.BM25(k1=K1, b=B, method="lucene")
        index.index(tokenized[:documents], show_progress=False)
        return np.asarray(index.retrieve(tokenized[documents:], k=3, show_progress=False).scores)

    ours, best = timed(lambda: top_three(tokenized, documents), 3)
    theirs, their_scores = timed(peer, 3)
    counts = count_terms(tokenized)
    scores = Index(counts[:documents]).scores(counts[documents : documents + 200])
    # bm25s leaves out the constant factor k1 + 1, and keeps its scores in float32.
    our_scores = np.take_along_axis(scores, best[:200], axis=1) / (K1 + 1)
    np.testing.assert_allclose(our_scores, their_scores[:200], rtol=1e-4)
    show(f"BM25, {documents:,} by {queries:,}, bm25s {bm25s.__version__}", ours, theirs, 2)


def bm25_memory(design: Design) -> None:
    for documents, queries in ((20_000, 2_000), (200_000, 20_000)):
        tokenized = texts(design, documents + queries)
        tracemalloc.start()
        seconds, _ = timed(partial(top_three, tokenized, documents))
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        what = f"BM25's peak memory beyond its input, {documents:,} by {queries:,}"
        print(f"{what}: {peak:.0f} MB, in {seconds:.0f} s")


def leakage(design: Design) -> None:
    organization, threshold = design.organizations[0], design.plan.thresholds.leakage_jaccard
    targets, pool = organization.targets, organization.partitions[0][0].pool
    ours, found = timed(lambda: Shingles([*targets, *pool]).neighbours(targets, pool, threshold), 3)
    theirs, expected = timed(lambda: reference.leaking(targets, pool, threshold))
    assert set(found) == set(expected)
    show(f"leakage, {len(targets)} targets by {len(pool)} rows", ours, theirs, 30)


def bootstrap(design: Design) -> None:
    random, draws = Random(0), design.plan.draws
    runs = [
        [
            Pair(target.id, target.change_id, side, random.choice((-1, 0, 0, 0, 1)))
            for side, half in enumerate(halves)
            for target in half.targets
        ]
        for halves in design.organizations[0].partitions
    ]
    ours, found = timed(lambda: crossed_draws(Panel.of(runs, 2), draws, 7), 3)
    theirs, (_, expected) = timed(lambda: reference.crossed(runs, draws))
    np.testing.assert_allclose(found, expected, atol=1e-12)
    show(f"bootstrap, {len(runs)} runs, {len(runs[0])} targets, {draws:,} draws", ours, theirs, 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--large", action="store_true", help="also BM25 at ten times the size")
    arguments = parser.parse_args()
    loaded, _ = open_design(arguments.study)
    for benchmark in (bm25, leakage, bootstrap, *[bm25_memory] * arguments.large):
        benchmark(loaded)
