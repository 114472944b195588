"""How scores move: between versions, between runs, and when names are withheld."""

from dataclasses import replace

import numpy as np

from voirdire.gym.figures import LOWER_IS_BETTER, interval, mean_interval
from voirdire.gym.records import Change, Comparison, Direction, Move, NameEffect, Stability
from voirdire.gym.results import Run
from voirdire.gym.sheets import Markbook, Marks, mean_of_runs, number_or_none
from voirdire.judges.score import METRICS
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.models.routes import takes_fields
from voirdire.stats.jackknife import Floats, difference


def what_changed(run: Run, earlier: Run) -> list[str]:
    is_function = takes_fields(run.model) and takes_fields(earlier.model)
    differs = {
        "function" if is_function else "model": (run.model, run.model_digest)
        != (earlier.model, earlier.model_digest),
        "prompt": run.prompt != earlier.prompt,
        "options": run.model == earlier.model and run.settings != earlier.settings,
        "dimensions": run.dimensions != earlier.dimensions,
        "scale": run.scale != earlier.scale,
    }
    return [name for name, changed in differs.items() if changed] or ["reply format"]


def compare(book: Markbook, new: Marks, old: Marks, listed: int) -> Comparison | None:
    """None if the two versions have no entry in common."""
    new, old = new.shared_with(old), old.shared_with(new)
    if not len(new.entries):
        return None
    closer = (_distance(old.sheet) - _distance(new.sheet)).round(9)
    moved, moves = _moves(book, new, old.sheet, closer, listed)
    return Comparison(
        version=book.results.number(old.run),
        model=old.run.model,
        changed=what_changed(new.run, old.run),
        entries=len(new.entries),
        changes={metric: _change(metric, new.sheet, old.sheet) for metric in METRICS},
        closer=int((closer > 0).sum()),
        further=int((closer < 0).sum()),
        moved=moved,
        moves=moves,
    )


def _change(metric: str, new: ScoreSheet, old: ScoreSheet) -> Change:
    after, before = new.measure(metric), old.measure(metric)
    change = difference(after, before) if after and before else None
    direction: Direction = "unclear"
    if change and not change.low <= 0 <= change.high:
        direction = "better" if (change.value > 0) != (metric == LOWER_IS_BETTER) else "worse"
    return Change(
        **interval(change),
        before=before.value if before else None,
        after=after.value if after else None,
        direction=direction,
    )


def _span(sheet: ScoreSheet) -> float:
    return sheet.scale[1] - sheet.scale[0]


def _distance(sheet: ScoreSheet) -> Floats:
    return np.asarray(np.nan_to_num(abs(sheet.gaps), nan=_span(sheet)).mean(axis=1))


def _moves(
    book: Markbook, new: Marks, old: ScoreSheet, closer: Floats, listed: int
) -> tuple[int, list[Move]]:
    """How many entries moved, and the largest moves."""
    before, after = mean_of_runs(old.scores), mean_of_runs(new.sheet.scores)
    rows = np.flatnonzero(~np.isclose(before, after, 0, 1e-9, equal_nan=True) | (closer != 0))
    size = np.nan_to_num(abs(after - before), nan=_span(old))
    largest = rows[np.argsort(-size[rows], kind="stable")[:listed]]
    return len(rows), [
        Move(
            **book.describe(new, row),
            before=number_or_none(before[row]),
            after=number_or_none(after[row]),
            closer=closer[row],
        )
        for row in largest.tolist()
    ]


def stability(sheet: ScoreSheet) -> Stability | None:
    """None after one run. An entry with a failed call didn't get the same score every time."""
    if (runs := sheet.scores.shape[1]) == 1:
        return None
    same = (np.ptp(sheet.scores, axis=1) == 0).astype(float)
    steps = mean_of_runs(abs(sheet.scores - np.roll(sheet.scores, 1, axis=1)))
    return Stability(
        runs=runs,
        same=mean_interval(same, sheet, (0, 1)),
        move=mean_interval(steps, sheet, (0, _span(sheet))),
    )


def name_effect(book: Markbook, marks: Marks, listed: int) -> NameEffect | None:
    """None unless the run was also made blind."""
    if marks.scored.blind is None:
        return None
    named, span = marks.sheet, _span(marks.sheet)
    blind = replace(named, scores=marks.scores_in(marks.scored.blind))
    added = named.scores - blind.scores
    closer = (_distance(blind) - _distance(named)).round(9)
    moved, moves = _moves(book, marks, blind, closer, listed)
    return NameEffect(
        entries=int((~np.isnan(added)).any(axis=1).sum()),
        shift=mean_interval(mean_of_runs(added), named, (-span, span)),
        move=mean_interval(mean_of_runs(abs(added)), named, (0, span)),
        moved=moved,
        moves=moves,
    )
