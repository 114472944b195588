"""Figures for scores, from the score kind's own sheet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from voirdire.admission.figures import Figure
from voirdire.auditing.classes import RECORDED, figure
from voirdire.auditing.settings import Settings
from voirdire.auditing.sheet import Sheet
from voirdire.judges.ranges import Range
from voirdire.judges.score import METRICS, ScoreProfile
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.stats.distinct import renumber
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats, Groups, bounded, within
from voirdire.stats.scores import DECIMALS, kendall_tau

Ranking = tuple[Floats, Floats, Groups]
"""A reference, the scores that should follow it, and their groups."""


def score_figures(sheets: dict[str, Sheet], scale: Range, settings: Settings) -> dict[str, Figure]:
    """With several raters, the range is from the lowest to the highest, and τ is to their mean."""
    band = ScoreProfile(model=RECORDED, scale=scale).band_width
    figures, rankings = {}, []
    for dimension, sheet in sheets.items():
        if not len(sheet.groups):
            continue
        answers, scores = sheet.answers, sheet.verdicts[..., 0]
        ranges = np.stack(answers.ends(settings.within), axis=1)
        ranged = ScoreSheet(
            ranges.round(DECIMALS), scores.round(DECIMALS), renumber(sheet.groups), scale, band
        )
        mean = np.nanmean(answers.ratings, axis=1, keepdims=True)
        ranked = replace(ranged, ranges=np.broadcast_to(mean, ranges.shape))
        rankings.append((mean, scores, sheet.groups))
        for metric in METRICS:
            estimate = partial((ranked if metric == "kendall_tau" else ranged).estimate, metric)
            name = f"{dimension}.{metric}" if len(sheets) > 1 else metric
            figures[name] = figure(partial(estimate, Tails()), np.isnan(scores).any(), sheet.groups)
    if len(sheets) > 1 and len(rankings) == len(sheets):
        figures["mean_kendall_tau"] = mean_tau(rankings)
    return figures


def mean_tau(rankings: Sequence[Ranking]) -> Figure:
    """The mean of several τ-b, whose items may overlap. It is undefined if any of them is."""
    widest = max((groups for _, _, groups in rankings), key=len)
    count = max(int(groups.max()) for _, _, groups in rankings) + 1

    def estimate(against: bool) -> Estimate:
        measures = []
        for reference, scores, groups in rankings:
            if not (tau := kendall_tau(reference, scores, renumber(groups), Tails(), against)):
                return Estimate(None, -1.0, 1.0)
            measures.append(within(tau, groups, count))
        present = np.any([np.bincount(groups, minlength=count) for *_, groups in rankings], axis=0)
        left_out = np.mean([measure.left_out[present] for measure in measures], axis=0)
        value = float(np.mean([measure.value for measure in measures]))
        return bounded(value, left_out, widest, (-1, 1), Tails()).estimate

    return figure(estimate, any(np.isnan(scores).any() for _, scores, _ in rankings), widest)
