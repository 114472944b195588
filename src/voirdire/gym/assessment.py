"""The report on stored runs, and the history of every version. Neither calls a model."""

from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.errors import InputError
from voirdire.gym.chart import chart
from voirdire.gym.diagnosis import diagnose
from voirdire.gym.figures import corpus_notes, figures
from voirdire.gym.folder import Gym
from voirdire.gym.movement import compare, name_effect, stability, what_changed
from voirdire.gym.records import Comparison, Details, Figure, GymHistory, GymReport, Miss, Version
from voirdire.gym.results import Run
from voirdire.gym.sheets import Markbook, Marks, number_or_none
from voirdire.models.routes import build_model, takes_fields
from voirdire.models.settings import ModelSettings


def latest_run(book: Markbook, assessor: str, model: str | None = None) -> Run | None:
    """An assessor's last run, on any model or on one."""
    runs = [run for run in book.results.runs if run.assessor == assessor]
    if model is not None:
        wanted = book.gym.profile(assessor, model).model
        runs = [run for run in runs if run.model == wanted]
    tuned = [run for run in runs if not run.for_agreement]
    # A model asked for by name is shown at its newest version, whichever command ran it.
    return next(reversed(runs if model else tuned or runs), None)


def assess(
    book: Markbook, runs: Sequence[Run], notes: Sequence[str], against: int | None, listed: int
) -> GymReport:
    """The report on one run of each assessor."""
    settings, notes = book.gym.settings, list(notes)
    dimensions: dict[str, dict[str, Figure]] = {}
    details: dict[str, Details] = {}
    for run in runs:
        earlier = _earlier(book, run, against)
        notes += _edits_since(book, run)
        for dimension in settings.dimensions_of(run.assessor):
            marks = book.marks(run, dimension)
            notes += _unscored(book, dimension, len(marks.entries) if marks else 0)
            if marks:
                dimensions[dimension] = figures(marks.sheet, settings)
                details[dimension] = _details(book, marks, dimensions[dimension], earlier, listed)
    return GymReport(gym=book.gym.name, dimensions=dimensions, details=details, notes=notes)


def _details(
    book: Markbook, marks: Marks, measured: dict[str, Figure], earlier: Run | None, listed: int
) -> Details:
    sheet = marks.sheet
    old = book.marks(earlier, marks.dimension) if earlier else None
    comparison: Comparison | None = compare(book, marks, old, listed) if old else None
    return Details(
        assessor=marks.run.assessor,
        version=book.results.number(marks.run),
        model=marks.run.model,
        entries=len(marks.entries),
        runs=sheet.scores.shape[1],
        failures=marks.failures(),
        diagnosis=diagnose(sheet, measured),
        corpus_notes=corpus_notes(sheet, book.gym.settings),
        chart=chart(sheet),
        missed=int((sheet.gaps != 0).any(axis=1).sum()),
        misses=list(_misses(book, marks, listed)),
        comparison=comparison,
        stability=stability(sheet),
        name_effect=name_effect(book, marks, listed),
    )


def _misses(book: Markbook, marks: Marks, listed: int) -> Iterator[Miss]:
    """Failures first, then the scores that lie furthest from their ranges."""
    distances = np.nan_to_num(abs(marks.sheet.gaps), nan=np.inf)
    worst, replies = distances.max(axis=1), marks.scored.named
    for row in np.argsort(-worst, kind="stable")[: min(listed, (worst > 0).sum())].tolist():
        stored, run = marks.stored[row], distances[row].argmax()
        yield Miss(
            **book.describe(marks, row),
            score=number_or_none(marks.sheet.scores[row, run]),
            reason=replies.reasons[run][stored],
            failure=replies.failures[run][stored],
        )


def _earlier(book: Markbook, run: Run, against: int | None) -> Run | None:
    """The version asked for, or else the last other one to run: on the same model, if any did."""
    if against is not None:
        versions = book.results.versions(run.assessor)
        if against not in versions:
            raise InputError(
                f"{run.assessor} has no version {against}, as its last is {len(versions)}; "
                "see `voirdire gym history`, and choose one assessor with --assessor"
            )
        return versions[against] if versions[against].version != run.version else None
    before = book.results.runs[: book.results.runs.index(run)]
    others = [r for r in before if r.assessor == run.assessor and r.version != run.version]
    others = [other for other in others if book.results.has(other)]
    same_model = [other for other in others if other.model == run.model]
    return next(reversed(same_model or [r for r in others if not r.for_agreement]), None)


def _edits_since(book: Markbook, run: Run) -> Iterator[str]:
    if _edited(book.gym, run):
        yield (
            f"{run.assessor} has been edited since these results; "
            f"run `voirdire gym run --assessor {run.assessor}`."
        )


def _edited(gym: Gym, run: Run) -> bool:
    function = gym.settings.assessors[run.assessor].function
    try:
        if gym.prompt(run.assessor) != run.prompt or function not in (None, run.model):
            return True
        if not takes_fields(run.model):
            return False
        code = build_model(ModelSettings(model=run.model), gym.pack).stored_digest()
    except InputError:  # a file in the middle of an edit mustn't hide the last results
        return True
    return code != run.model_digest


def _unscored(book: Markbook, dimension: str, scored: int) -> Iterator[str]:
    expected = book.expected_count(dimension)
    if not expected:
        yield f"No entry has a range for {dimension}."
    elif scored < expected:
        yield (
            f"{dimension} leaves out {expected - scored:,} of its {expected:,} entries, which are "
            "new, edited or not yet scored; `voirdire gym run` asks for only those."
        )


def history(book: Markbook, assessors: Sequence[str]) -> GymHistory:
    versions = {assessor: list(_versions(book, assessor)) for assessor in assessors}
    return GymHistory(gym=book.gym.name, assessors={a: v for a, v in versions.items() if v})


def _versions(book: Markbook, assessor: str) -> Iterator[Version]:
    versions, latest = book.results.versions(assessor), latest_run(book, assessor)
    for number, run in versions.items():
        found = (book.marks(run, dimension) for dimension in run.dimensions)
        marked = [marks for marks in found if marks]
        before = [versions[earlier] for earlier in range(1, number)]
        same_model = [other for other in before if other.model == run.model]
        yield Version(
            version=number,
            model=run.model,
            at=run.at,
            changed=what_changed(run, (same_model or before)[-1]) if before else [],
            prompt=run.prompt,
            latest=latest is not None and run.version == latest.version,
            entries={marks.dimension: len(marks.entries) for marks in marked},
            dimensions={m.dimension: figures(m.sheet, book.gym.settings) for m in marked},
        )
