"""The true rate or mean over all the rows, from the few that have a known answer."""

from collections.abc import Iterator

import numpy as np

from voirdire.admission.figures import Interval
from voirdire.auditing.classes import decided
from voirdire.auditing.evidence import Evidence, Marks, customary_scale
from voirdire.auditing.figures import Corrected
from voirdire.auditing.settings import Settings
from voirdire.auditing.sheet import majority
from voirdire.judges.ranges import Range
from voirdire.stats.distinct import Numbers, first_of_each, renumber
from voirdire.stats.jackknife import Floats
from voirdire.stats.prediction_powered import powered_mean

Quantity = tuple[str, Floats, Floats, Range]
"""Its name, its true value in each row, the judge's in each order, and its limits."""


def corrected(evidence: Evidence, settings: Settings) -> dict[str, Corrected]:
    """By label, or by dimension. An item's rows are averaged, so that it counts once."""
    items = renumber(evidence.items)
    if any(
        marks.differ_from(first_of_each(items)[items]).any() for marks in evidence.marks.values()
    ):
        items = np.arange(len(items))  # rows with answers of their own are items of their own
    groups = renumber(evidence.groups[first_of_each(items)])
    found = {}
    for name, known, said, limits in _quantities(evidence, settings):
        truth, predicted = _means(known[:, None], items), _means(said, items)
        if np.isnan(truth).all():
            continue
        result = powered_mean(truth, predicted, groups, limits)
        found[name] = Corrected(
            **result.estimate._asdict(),
            judge=None if np.isnan(predicted).all() else float(np.nanmean(predicted)),
            labels_alone=Interval(**result.labels_alone._asdict()),
            labels=int((~np.isnan(truth)).sum()),
            items=len(truth),
            worth=result.worth,
            weight=result.weight,
        )
    return found


def _quantities(evidence: Evidence, settings: Settings) -> Iterator[Quantity]:
    for dimension, marks in evidence.marks.items():
        if settings.kind == "score":
            truth = _means(marks.ratings, np.arange(len(marks.low)))
            scale = settings.scale or customary_scale(marks.low, marks.high)
            yield dimension or "score", truth, marks.verdicts, scale
        else:
            yield from _rates(marks, evidence, settings)


def _rates(marks: Marks, evidence: Evidence, settings: Settings) -> Iterator[Quantity]:
    expected, verdicts = majority(marks.low)[0], decided(marks.verdicts, settings)
    named = {label: [label] for label in evidence.labels}
    if len(evidence.flag) > 1:
        named = {" or ".join(evidence.flag): evidence.flag} | named
    for name, labels in named.items():
        numbers = [evidence.labels.index(label) for label in labels]
        truth, said = (
            np.where(np.isnan(side), np.nan, np.isin(side, numbers))
            for side in (expected, verdicts)
        )
        yield name, truth, said, (0, 1)


def _means(values: Floats, items: Numbers) -> Floats:
    """Of each item's values, or NaN if it has none."""
    counts = np.bincount(items, (~np.isnan(values)).sum(axis=1))
    sums = np.bincount(items, np.nansum(values, axis=1))
    return np.asarray(np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0))
