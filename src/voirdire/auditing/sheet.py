"""Rows arranged as the metrics take them: an item a row, a run a column."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voirdire.auditing.evidence import Evidence, Marks
from voirdire.judges.profile import MOST_RUNS
from voirdire.stats.distinct import Numbers, first_of_each, renumber
from voirdire.stats.jackknife import Floats, Groups


@dataclass(frozen=True)
class Sheet:
    """The items of one dimension that have a known answer."""

    answers: Marks
    verdicts: Floats
    """By item, run and order."""
    groups: Groups
    """Numbered among all the evidence's groups, so there may be gaps."""


def arrange(evidence: Evidence, dimension: str) -> Sheet:
    """Rows that share an id are runs of one item, if every item has as many and one answer.

    Otherwise each row stands as an item, in one group with the others of its id.
    """
    evidence = evidence.take(evidence.marks[dimension].answered)
    marks, items = evidence.marks[dimension], renumber(evidence.items)
    if (runs := count_runs(marks, items)) == 1:
        return Sheet(marks, marks.verdicts[:, None], evidence.groups)
    rows = np.argsort(items, kind="stable").reshape(-1, runs)
    return Sheet(marks.take(rows[:, 0]), marks.verdicts[rows], evidence.groups[rows[:, 0]])


def count_runs(marks: Marks, items: Numbers) -> int:
    sizes = np.bincount(items)
    if not (len(sizes) and 1 < sizes.min() == sizes.max() <= MOST_RUNS):
        return 1
    return 1 if marks.differ_from(first_of_each(items)[items]).any() else int(sizes[0])


def majority(ratings: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each row's commonest rating, and whether another is as common.

    A tie goes to the first rater in it. Leaving such items out would flatter the judge.
    """
    if ratings.shape[1] == 1:
        return ratings[:, 0], np.zeros(len(ratings), dtype=bool)
    votes = np.stack([(ratings == rater[:, None]).sum(axis=1) for rater in ratings.T], axis=1)
    most = votes.max(axis=1, keepdims=True)
    tied = ((votes == most).sum(axis=1) > most[:, 0]) & (most[:, 0] > 0)
    return ratings[np.arange(len(ratings)), votes.argmax(axis=1)], tied
