"""A run's stored scores, joined to the corpus as it is now."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.gym.folder import Gym
from voirdire.gym.index import CorpusIndex, corpus_index
from voirdire.gym.results import Replies, Results, Run, Scored
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.models.protocol import Cause
from voirdire.stats.jackknife import Floats, number_groups

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Marks:
    """One run on one dimension, over the entries that still read as they did when scored."""

    run: Run
    dimension: str
    sheet: ScoreSheet
    entries: Rows
    """Each row's place in the corpus, in ascending order."""
    stored: Rows
    """Each row's place in `scored`."""
    scored: Scored

    def scores_in(self, replies: Replies) -> Floats:
        return np.array(replies.scores[self.dimension], dtype=float).T[self.stored]

    def failures(self) -> dict[Cause, int]:
        failed = self.stored[np.isnan(self.sheet.scores).any(axis=1)].tolist()
        causes = (run[place] for run in self.scored.named.failures for place in failed)
        return dict(Counter(filter(None, causes)).most_common())

    def shared_with(self, other: "Marks") -> "Marks":
        kept = np.isin(self.entries, other.entries)
        if kept.all():
            return self
        sheet = self.sheet.take(kept)
        return replace(self, sheet=sheet, entries=self.entries[kept], stored=self.stored[kept])


class Markbook:
    """Reads each stored run once."""

    def __init__(self, gym: Gym, results: Results) -> None:
        self.gym = gym
        self.results = results
        self._loaded: dict[str, tuple[Scored, Rows]] = {}
        self._ranges: dict[str, Floats] = {}

    @cached_property
    def _index(self) -> CorpusIndex:
        return corpus_index(self.gym, self.results.folder)

    @cached_property
    def _groups(self) -> Rows:
        return number_groups(self._index.groups)

    def ranges(self, dimension: str) -> Floats:
        """A row an entry, with NaN for one that leaves the dimension out."""
        if dimension not in self._ranges:
            ends = self._index.ranges.get(dimension, [None, None] * len(self._index.ids))
            self._ranges[dimension] = np.array(ends, dtype=float).reshape(-1, 2)
        return self._ranges[dimension]

    def expected_count(self, dimension: str) -> int:
        return int((~np.isnan(self.ranges(dimension)[:, 0])).sum())

    def marks(self, run: Run, dimension: str) -> Marks | None:
        """None if no score of the run bears on the dimension any more."""
        settings = self.gym.settings
        if dimension not in run.dimensions or run.scale != settings.scale:
            return None
        scored, places = self._load(run)
        ranges = self.ranges(dimension)
        entries = np.flatnonzero((places >= 0) & ~np.isnan(ranges[:, 0]))
        if not len(entries):
            return None
        scores = np.array(scored.named.scores[dimension], dtype=float).T[places]
        whole = ScoreSheet(ranges, scores, self._groups, run.scale, settings.band or settings.fifth)
        return Marks(run, dimension, whole.take(entries), entries, places[entries], scored)

    def _load(self, run: Run) -> tuple[Scored, Rows]:
        if run.file not in self._loaded:
            scored = self.results.load(run)
            places = _places(self._index, scored)
            self._loaded[run.file] = scored, places
        return self._loaded[run.file]

    def failures(self, run: Run) -> Iterator[Cause | None]:
        """How each of a run's calls failed, if it did."""
        return chain.from_iterable(self._load(run)[0].named.failures)

    def describe(self, marks: Marks, row: int) -> dict[str, Any]:
        """The id, name and range of one row."""
        index, place = self._index, marks.entries[row]
        expected = marks.sheet.ranges[row].tolist()
        return {"id": index.ids[place], "name": index.names[place], "expected": expected}


def _places(index: CorpusIndex, scored: Scored) -> Rows:
    """Where each of today's entries is among those scored; -1 if it is new or has been edited."""
    if (index.ids, index.contents) == (scored.ids, scored.contents):
        return np.arange(len(index.ids))
    stored = {key: place for place, key in enumerate(zip(scored.ids, scored.contents, strict=True))}
    keys = zip(index.ids, index.contents, strict=True)
    return np.array([stored.get(key, -1) for key in keys], dtype=np.int64)


def mean_of_runs(scores: Floats) -> Floats:
    """Each row's mean, without its failures; NaN if it has nothing else."""
    counts = (~np.isnan(scores)).sum(axis=1)
    return np.asarray(np.nansum(scores, axis=1) / np.where(counts, counts, np.nan))


def number_or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
