"""How far models that were given the same prompt rank entries alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from voirdire.engine.progress import Budget
from voirdire.gym.figures import figure, figures, mean_interval
from voirdire.gym.records import Agreement, CrossModelReport
from voirdire.gym.results import Run
from voirdire.gym.sheets import Markbook, Marks, mean_of_runs
from voirdire.models.protocol import Cause
from voirdire.stats.estimate import Tails
from voirdire.stats.scores import kendall_tau


def cross_model_report(
    book: Markbook, runs: Mapping[str, Sequence[Run]], notes: Sequence[str], budget: Budget
) -> CrossModelReport:
    """`runs` holds each model's run of each assessor, under the name that the user gave it."""
    settings = book.gym.settings
    marked: dict[str, dict[str, Marks]] = {}
    failures: dict[str, Counter[Cause]] = {model: Counter() for model in runs}
    for model, own in runs.items():
        for run in own:
            for dimension in run.dimensions:
                if marks := book.marks(run, dimension):
                    marked.setdefault(dimension, {})[model] = marks
            failures[model].update(filter(None, book.failures(run)))
    return CrossModelReport(
        gym=book.gym.name,
        agreement={
            dimension: [
                _agreement(first, second, by_model, settings.targets.agreement)
                for first, second in combinations(by_model, 2)
                if np.isin(by_model[first].entries, by_model[second].entries).any()
            ]
            for dimension, by_model in marked.items()
        },
        models={
            model: {d: figures(m[model].sheet, settings) for d, m in marked.items() if model in m}
            for model in runs
        },
        failures={model: dict(counts) for model, counts in failures.items()},
        notes=list(notes),
        calls=budget.calls,
        complete=not budget.exhausted,
    )


def _agreement(first: str, second: str, marks: Mapping[str, Marks], target: float) -> Agreement:
    one = marks[first].shared_with(marks[second]).sheet
    other = marks[second].shared_with(marks[first]).sheet
    offsets, span = one.scores - other.scores, one.scale[1] - one.scale[0]
    return Agreement(
        models=(first, second),
        entries=len(offsets),
        kendall_tau=figure(
            lambda against: kendall_tau(one.scores, other.scores, one.groups, Tails(), against),
            target,
            failed=bool(np.isnan(offsets).any()),
        ),
        offset=mean_interval(mean_of_runs(offsets), one, (-span, span)),
    )
