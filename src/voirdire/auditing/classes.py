"""Figures for labels and pairs, from the kinds' own metrics and a few that only an audit has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.admission.figures import Figure
from voirdire.auditing.evidence import Evidence
from voirdire.auditing.settings import Settings
from voirdire.auditing.sheet import Sheet, majority
from voirdire.judges import pair_metrics
from voirdire.judges.case_table import CaseTable
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.label import LabelProfile
from voirdire.judges.metrics import NO_VERDICT, Metric, Rate
from voirdire.models.protocol import Cause
from voirdire.stats.auroc import auroc
from voirdire.stats.distinct import first_of_each, number_rows, renumber
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats, Groups, tally
from voirdire.stats.rates import rate_interval

Mask = NDArray[np.bool_]

RECORDED = "python:recorded:verdicts"
"""A profile must name a model. An audit takes the profile's metrics and never calls it."""
_FAILED = Judgement(failure=Cause.UNREADABLE)


def figure(estimate: Callable[[bool], Estimate], failed: bool | np.bool_, groups: Groups) -> Figure:
    """From an estimate that takes whether failures go against the judge."""
    worst = estimate(True)
    count = int(np.count_nonzero(np.bincount(groups)))
    return Figure.between(worst, estimate(False) if failed else worst, len(groups), count, [])


def label_metrics(labels: list[str], flag: list[str]) -> Sequence[Metric]:
    return LabelProfile(model=RECORDED, labels=labels, flag=flag).metrics()


def decided(verdicts: Floats, settings: Settings) -> Floats:
    """Verdicts as label numbers, once any threshold is applied."""
    if settings.flag_above is not None:
        return np.where(np.isnan(verdicts), np.nan, verdicts > settings.flag_above)
    if settings.flag_below is not None:
        return np.where(np.isnan(verdicts), np.nan, verdicts < settings.flag_below)
    return verdicts


def class_figures(sheet: Sheet, evidence: Evidence, settings: Settings) -> dict[str, Figure]:
    expected, groups = majority(sheet.answers.low)[0], renumber(sheet.groups)
    verdicts = decided(sheet.verdicts, settings)
    if settings.kind == "pair" and settings.swapped:
        metrics = _pair_metrics(settings)
    elif settings.kind == "pair":
        metrics = label_metrics(evidence.labels, [])[:1]
    else:
        metrics = label_metrics(evidence.labels, evidence.flag)
    figures = measure(metrics, expected, verdicts, groups, evidence.labels)
    if evidence.flag:
        flags = [evidence.labels.index(label) for label in evidence.flag]
        positive, failed = np.isin(expected, flags), np.isnan(verdicts[..., 0])
        flagged = np.isin(verdicts[..., 0], flags)
        figures |= _precision_and_f1(positive[:, None], flagged, failed, groups)
        if settings.has_threshold:
            scores = sheet.verdicts[..., 0] * (1 if settings.flag_below is None else -1)
            area = partial(auroc, positive, scores, groups, Tails())
            figures["auroc"] = figure(area, failed.any(), groups)
    return figures


def measure(
    metrics: Sequence[Metric], expected: Floats, verdicts: Floats, groups: Groups, labels: list[str]
) -> dict[str, Figure]:
    """Verdicts are by item, run and order."""
    table = _case_table(expected, verdicts, groups, labels)
    failed = bool(np.isnan(verdicts).any())
    figures = {}
    for metric in metrics:
        covered = table.where(metric.covers)
        if isinstance(metric, Rate):
            estimate = _rate(metric, covered)
        else:
            estimate = partial(metric.estimate, covered, Tails())
        figures[metric.name] = figure(estimate, failed, covered.groups)
    return figures


def confusion(sheet: Sheet, labels: list[str], settings: Settings) -> dict[str, dict[str, int]]:
    """Expected → judged → count, with every run and order counting once."""
    width = len(labels) + 1
    judged = np.nan_to_num(decided(sheet.verdicts, settings), nan=len(labels))
    cells = (majority(sheet.answers.low)[0][:, None, None] * width + judged).astype(np.int64)
    counts = np.bincount(cells.ravel(), minlength=len(labels) * width).reshape(-1, width)
    columns = [*labels, NO_VERDICT] if counts[:, -1].any() else labels
    return {
        label: dict(zip(columns, row, strict=False))
        for label, row in zip(labels, counts.tolist(), strict=True)
    }


def _case_table(expected: Floats, verdicts: Floats, groups: Groups, labels: list[str]) -> CaseTable:
    count, runs, orders = verdicts.shape
    outcomes = verdicts.reshape(-1, orders)
    outcome = number_rows(np.nan_to_num(outcomes, nan=-1).astype(np.int64).T)
    judgements = [_judgement(row, labels) for row in outcomes[first_of_each(outcome)].tolist()]
    # No figure here depends on the order of an item's runs, and sorted ones repeat more often.
    by_item = np.sort(outcome.reshape(count, runs), axis=1)
    rows = number_rows([expected.astype(np.int64), *by_item.T])
    distinct = [
        Case("", labels[int(expected[row])], "", None, [judgements[n] for n in by_item[row]])
        for row in first_of_each(rows)
    ]
    return CaseTable(distinct, rows, groups)


def _judgement(orders: list[float], labels: list[str]) -> Judgement:
    each = [_FAILED if isnan(number) else Judgement(labels[int(number)]) for number in orders]
    return pair_metrics.both_orders(*each) if len(each) > 1 else each[0]


def _rate(metric: Rate, table: CaseTable) -> Callable[[bool], Estimate]:
    credits = table.each(
        lambda case: np.mean([metric.credit(case, j) for j in case.judgements], axis=0)
    ).reshape(-1, 2)

    def estimate(against: bool) -> Estimate:
        counted = tally(credits[:, 0] if against else credits.sum(axis=1).clip(max=1), table.groups)
        return rate_interval(counted if metric.higher_is_better else counted.complement())

    return estimate


def _precision_and_f1(
    positive: Mask, flagged: Mask, failed: Mask, groups: Groups
) -> dict[str, Figure]:
    """Hits among the flags. Among the flags and misses together, their share J gives F1."""

    def counted(with_misses: bool, against: bool) -> tuple[Mask, Mask]:
        said = np.where(failed, positive != against, flagged)
        return said & positive, said | (positive & with_misses)

    def estimate(with_misses: bool, against: bool) -> Estimate:
        hits, among = counted(with_misses, against)
        own = renumber(groups[np.nonzero(among)[0]])  # an item's runs all fall in its group
        value, low, high = rate_interval(tally(hits[among].astype(float), own))
        if not with_misses or value is None:
            return Estimate(value, low, high)
        return Estimate(*(2 * share / (1 + share) for share in (value, low, high)))

    return {
        name: figure(
            partial(estimate, with_misses),
            failed.any(),
            groups[counted(with_misses, True)[1].any(axis=1)],
        )
        for name, with_misses in (("precision", False), ("f1", True))
    }


@dataclass(frozen=True)
class _OneOrder(Rate):
    order: int = 0

    def credit(self, case: Case, judgement: Judgement) -> tuple[float, float]:
        won = pair_metrics.winners(judgement)[self.order]
        return (0, 1) if won is None else (self.right(case, won), 0)


@dataclass(frozen=True)
class _FailuresAgree(Rate):
    def credit(self, case: Case, judgement: Judgement) -> tuple[float, float]:
        original, swapped = pair_metrics.winners(judgement)
        return (1, 0) if original == swapped else (0, None in (original, swapped))


def _pair_metrics(settings: Settings) -> Sequence[Metric]:
    def right(case: Case, won: Any) -> bool:
        return bool(won == case.expected)

    metrics = {metric.name: metric for metric in pair_metrics.METRICS}
    if settings.failures_agree:
        metrics["consistency"] = _FailuresAgree("consistency", right)
    orders = enumerate(("accuracy_original", "accuracy_swapped"))
    return [*metrics.values(), *(_OneOrder(name, right, order=order) for order, name in orders)]
