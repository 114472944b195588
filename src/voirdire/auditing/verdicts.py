"""An audit's verdicts one by one, worst first, for people to read."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from voirdire.auditing.classes import decided
from voirdire.auditing.evidence import CAUSES, Evidence, Marks
from voirdire.auditing.gathering import Gathered
from voirdire.auditing.settings import Settings
from voirdire.auditing.sheet import majority
from voirdire.auditing.table import Source, file_rows, source_file
from voirdire.judges.ranges import show_range
from voirdire.stats.distinct import first_of_each, number_rows
from voirdire.stats.jackknife import Floats
from voirdire.stats.scores import DECIMALS


class Recorded(NamedTuple):
    id: str
    dimension: str
    slice: str
    expected: str
    judged: str
    missed: bool
    failed: bool
    cells: Mapping[str, Any]
    """Its whole row, if it came from a file, and otherwise the columns that were read."""


def count_verdicts(evidence: Evidence) -> int:
    return sum(int(marks.answered.sum()) for marks in evidence.marks.values())


def worst_verdicts(
    evidence: Evidence, gathered: Gathered, source: Source, settings: Settings, most: int
) -> Iterator[Recorded]:
    """Wrong verdicts, then failures, then right ones. Rows with no known answer are left out."""
    names, table = [*evidence.marks], gathered.verdicts
    ranks = np.concatenate([_ranks(m, evidence, settings) for m in evidence.marks.values()])
    worst = np.argsort(-ranks, kind="stable")[: min(most, count_verdicts(evidence))]
    dimensions, rows = np.divmod(worst, len(evidence.items))
    places = rows
    if settings.combine:
        places = first_of_each(number_rows([gathered.items, gathered.slices]))[rows]
    whole = _whole_rows(source, table.columns, set(table.origins[places].tolist()))
    ids = [name for name in settings.id or ["id"] if name in table.columns]
    for at, dimension, row, place in zip(worst, dimensions, rows, places.tolist(), strict=True):
        marks, origin = evidence.marks[names[dimension]].take(row[None]), int(table.origins[place])
        read = {name: column.text(place) for name, column in table.columns.items()}
        added = origin == 0 and place > 0  # for an answer that had no verdict
        yield Recorded(
            " ".join(read[name] for name in ids) or f"row {origin + 1}",
            names[dimension],
            ", ".join(evidence.slice_names[evidence.slices[row]]) if settings.by else "",
            *_said(marks, evidence, settings),
            missed=bool(ranks[at] > 0),
            failed=bool(ranks[at] == 0),
            cells=read if added else whole.get(origin, read),
        )


def _ranks(marks: Marks, evidence: Evidence, settings: Settings) -> Floats:
    """How far each row is wrong; 0 for a failure, -1 if it is right, and -2 with no answer."""
    if evidence.scale:
        low, high = (end[:, None] for end in marks.ends(settings.within))
        gaps = np.maximum(low - marks.verdicts, marks.verdicts - high).round(DECIMALS)
    else:
        gaps = np.sign(abs(decided(marks.verdicts, settings) - majority(marks.low)[0][:, None]))
    wrong = np.nan_to_num(gaps).clip(min=0).sum(axis=1)
    ranks = np.where(wrong > 0, wrong, np.isnan(marks.verdicts).any(axis=1) - 1.0)
    return np.where(marks.answered, ranks, -2)


def _said(marks: Marks, evidence: Evidence, settings: Settings) -> tuple[str, str]:
    """The known answer and the verdict of one row."""

    def name(verdict: float, cause: int) -> str:
        if isnan(verdict):
            return f"no verdict ({CAUSES[cause]})"
        return f"{verdict:g}" if evidence.scale else evidence.labels[int(verdict)]

    verdicts = decided(marks.verdicts, settings)[0].tolist()
    judged = ", then ".join(dict.fromkeys(map(name, verdicts, marks.causes[0].tolist())))
    if evidence.scale:
        return show_range([end[0] for end in marks.ends(settings.within)]), judged
    return name(majority(marks.low)[0][0], 0), judged


def _whole_rows(
    source: Source, columns: Collection[str], wanted: set[int]
) -> dict[int, Mapping[str, Any]]:
    if not (path := source_file(source)):
        return {}
    rows = islice(file_rows(path, columns), max(wanted, default=-1) + 1)
    return {origin: row.values for origin, row in enumerate(rows) if origin in wanted}
