"""Simulated judges whose true rate or mean is known, for checking corrected figures."""

from typing import NamedTuple

import numpy as np

ITEMS = 4000


class Scene(NamedTuple):
    mean: float
    recall: float = 1
    false_alarm: float = 0
    limits: tuple = (0, 1)
    group_size: int = 1
    """Items in a group share their truth, and are labelled together."""


SCENES = {
    "rate 0.3, right 97%": Scene(0.3, 0.97, 0.03),
    "rate 0.3, right 80%": Scene(0.3, 0.8, 0.2),
    "rate 0.3, guessing": Scene(0.3, 0.5, 0.5),
    "rate 0.05, recall 70%, false alarms 2%": Scene(0.05, 0.7, 0.02),
    "rate 0.3, right 90%, groups of 5": Scene(0.3, 0.9, 0.1, group_size=5),
    "mean 4.2 of 1-5, half a point harsh": Scene(4.2, limits=(1, 5)),
}


def draw(scene, labels, random, items=ITEMS):
    """The truth (NaN past the first `labels`), the judge's values and the groups."""
    groups = np.arange(items) // scene.group_size
    low, high = scene.limits
    share = (scene.mean - low) / (high - low)
    truth = (low + random.binomial(high - low, share, groups[-1] + 1))[groups].astype(float)
    if scene.limits == (0, 1):
        said = random.random(items) < np.where(truth, scene.recall, scene.false_alarm)
    else:
        said = (truth - 0.5 + random.normal(0, 0.5, items)).round().clip(low, high)
    truth[labels:] = np.nan
    return truth, said.astype(float), groups
