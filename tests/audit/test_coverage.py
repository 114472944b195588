"""The intervals that only an audit has hold the truth 95% of the time, in seeded samples."""

import numpy as np
import pytest
from scipy.stats import norm

import voirdire
from voirdire.auditing.scores import mean_tau
from voirdire.stats.auroc import auroc
from voirdire.stats.estimate import Tails
from voirdire.stats.prediction_powered import powered_mean

TRIALS = 200
LEAST = 0.95 - 2 * (0.95 * 0.05 / TRIALS) ** 0.5


def held(truth, trial):
    random = np.random.default_rng(0)
    return np.mean([(f := trial(random)).low <= truth <= f.high for _ in range(TRIALS)])


@pytest.mark.parametrize(("shift", "group_size"), [(1, 1), (3, 1), (1.5, 4)])
def test_auroc(shift, group_size):
    groups = np.arange(80) // group_size
    positive = groups % 5 == 0

    def trial(random):
        noise = (random.normal(size=80) + random.normal(size=80)[groups]) / 2**0.5
        return auroc(positive, (noise + shift * positive)[:, None], groups, Tails())

    assert held(norm.cdf(shift / 2**0.5), trial) >= LEAST


def test_f1():
    def trial(random):
        bad = random.random(50) < 0.2
        table = {"bad": bad, "said": random.random(50) < np.where(bad, 0.8, 0.1)}
        result = voirdire.audit(table, kind="label", expected="bad", judged="said", flag=True)
        return result.metrics["f1"]

    assert held(2 * 0.16 / (0.2 + 0.16 + 0.08), trial) >= LEAST


def test_the_mean_of_taus_that_rise_and_fall_together():
    groups = np.arange(40)

    def trial(random):
        truth, noise = random.normal(size=(2, 40, 1))
        return mean_tau([(truth, truth + scale * noise, groups) for scale in (0.5, 1)])

    taus = [2 / np.pi * np.arctan(1 / scale) for scale in (0.5, 1)]
    assert held(np.mean(taus), trial) >= LEAST


def test_a_corrected_rate_whose_groups_are_labelled_in_part():
    groups = np.arange(400) // 10

    def trial(random):
        truth = (random.random(40) < 0.4)[groups].astype(float)
        said = np.where(random.random(400) < 0.9, truth, 1 - truth)
        known = np.where(random.random(400) < 0.4, truth, np.nan)
        return powered_mean(known, said, groups, (0, 1)).estimate

    assert held(0.4, trial) >= LEAST
