"""Simulated scorers, whose true figures are known, for checking how often intervals hold."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import stats

from voirdire.judges.score import METRICS
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.stats.jackknife import difference

POPULATION = 100_000


def noisy(deviation):
    return lambda truth, luck, rng: truth + deviation * luck


def sometimes(share, wrong):
    """Exact, but for a share of entries on which it answers `wrong(truth, rng)`."""
    edge = stats.norm.ppf(share)
    return lambda truth, luck, rng: np.where(luck < edge, wrong(truth, rng), truth)


SCORERS = {
    "near perfect": noisy(0.3),
    "good": noisy(1),
    "weak": noisy(2.5),
    "random": sometimes(1, lambda truth, rng: rng.integers(0, 11, truth.shape)),
    "stays within 5-8": lambda truth, luck, rng: np.clip(5 + truth / 3.5 + 0.6 * luck, 5, 8),
    "mostly says 7": sometimes(0.8, lambda truth, rng: 7),
    "exact, 4% wild": sometimes(0.04, lambda truth, rng: rng.integers(0, 11, truth.shape)),
    "exact, 10% reversed": sometimes(0.1, lambda truth, rng: 10 - truth),
}


@dataclass(frozen=True)
class Design:
    groups: int
    members: int = 1
    """Entries in a group. They share their truth and most of their luck."""
    runs: int = 1


def draw(scorer, design, rng):
    """The truth, and the scores before and after an edit that mends a fifth of the entries."""
    groups = np.arange(design.groups).repeat(design.members)
    truth = rng.integers(0, 11, design.groups)[groups, None] * np.ones(design.runs)
    luck = 0.9 * rng.normal(size=design.groups)[groups, None]
    luck = luck + np.sqrt(1 - 0.9**2) * rng.normal(size=truth.shape)
    before = np.clip(np.round(scorer(truth, luck, rng)), 0, 10).astype(float)
    after = np.where(rng.random(design.groups)[groups, None] < 0.2, truth, before)
    return truth, before, after, groups


def true_figures(truth, scores):
    shares = np.bincount(scores.astype(int), minlength=11) / len(scores)
    return {
        "range_accuracy": np.mean(abs(scores - truth) <= 1),
        "kendall_tau": stats.kendalltau(truth, scores).statistic,
        "spread": scores.std(),
        "cluster": (shares[1:] + shares[:-1]).max(),
    }


def measured(truth, scores, groups):
    sheet = ScoreSheet(truth[:, :1] + [-1, 1], scores, groups, (0, 10), 2)
    return {metric: sheet.measure(metric) for metric in METRICS}


def coverage(scorer, design, trials, seed=0):
    """The share of 95% intervals that hold the truth, for each metric and for its change."""
    rng = np.random.default_rng(seed)
    truth, before, after, _ = (part.ravel() for part in draw(scorer, Design(POPULATION), rng))
    true_before, true_after = true_figures(truth, before), true_figures(truth, after)
    held, defined = Counter(), Counter()
    for _ in range(trials):
        truth, before, after, groups = draw(scorer, design, rng)
        first, second = measured(truth, before, groups), measured(truth, after, groups)
        for name, true in true_before.items():
            if not (first[name] and second[name]):
                continue
            change = difference(second[name], first[name])
            checks = [
                (name, first[name], true),
                (f"{name} change", change, true_after[name] - true),
            ]
            for key, interval, target in checks:
                defined[key] += 1
                held[key] += interval.low - 1e-9 <= target <= interval.high + 1e-9
    return {key: held[key] / count for key, count in defined.items()}
