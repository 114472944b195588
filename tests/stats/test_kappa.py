import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score

from voirdire.stats.kappa import kappa_interval


@pytest.mark.parametrize("labels", [2, 3, 5])
def test_kappa_agrees_with_scikit_learn(labels):
    random = np.random.default_rng(labels)
    expected = random.integers(labels, size=900)
    runs = np.where(
        random.random((900, 3)) < 0.6, expected[:, None], random.integers(2, size=(900, 3))
    )
    pooled = cohen_kappa_score(np.repeat(expected, 3), runs.ravel())
    value, low, high = kappa_interval(expected, runs, range(900))
    assert value == pytest.approx(pooled)
    assert value - 0.06 < low < value < high < value + 0.06


def test_kappa_is_undefined_with_one_label_and_uncertain_when_perfect():
    assert kappa_interval([0, 0, 0], [0, 0, 0], range(3)) == (None, -1, 1)
    value, low, high = kappa_interval([0, 1] * 5, [0, 1] * 5, range(10))
    assert (value, high) == (1, 1)
    assert low < 0.6


@pytest.mark.parametrize(("groups", "size"), [(20, 1), (100, 1), (15, 6)])
@pytest.mark.parametrize(("prevalence", "right"), [(0.5, 0.7), (0.5, 0.95), (0.15, 0.9)])
def test_intervals_cover(groups, size, prevalence, right):
    random, trials, missed = np.random.default_rng(2), 100, 0
    flagged = prevalence * right + (1 - prevalence) * (1 - right)
    chance = prevalence * flagged + (1 - prevalence) * (1 - flagged)
    for _ in range(trials):
        group = np.repeat(range(groups), size)
        expected = random.random(groups * size) < prevalence
        correct = random.random(groups * size) < random.beta(right, 1 - right, groups)[group]
        _, low, high = kappa_interval(expected, expected == correct, group)
        missed += not low <= (right - chance) / (1 - chance) <= high
    assert missed <= binom.ppf(0.999, trials, 0.05)
