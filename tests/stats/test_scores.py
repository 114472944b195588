"""The score metrics against scipy, numpy and their definitions."""

import numpy as np
import pytest
from scipy import stats

from voirdire.stats.concordance import pair_counts
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import bounded_mean, difference
from voirdire.stats.scores import cluster, kendall_tau, spread

TAILS = Tails()
SCALE = (0, 10)


def column(values):
    return np.asarray(values, dtype=float)[:, None]


def alone(values):
    return np.arange(len(values))


def tau(x, y, groups=None):
    return kendall_tau(column(x), column(y), alone(x) if groups is None else groups, TAILS)


def tied_sample(seed):
    rng = np.random.default_rng(seed)
    size, levels = rng.integers(5, 120), rng.choice([2, 3, 11, 21, 1000])
    x = rng.integers(0, levels, size)
    y = np.clip(x * rng.choice([-1, 1]) % levels + rng.integers(-2, 3, size), 0, levels - 1)
    return x * 10 / (levels - 1), y * 10 / (levels - 1)


@pytest.mark.parametrize("seed", range(40))
def test_values_match_independent_references(seed):
    x, y = tied_sample(seed)
    assert tau(x, y).value == pytest.approx(stats.kendalltau(x, y).statistic)
    assert spread(column(y), alone(y), SCALE, TAILS).value == pytest.approx(np.std(y, ddof=1))
    fullest = max(np.mean((y >= start) & (y < start + 2 - 1e-9)) for start in y)
    assert cluster(column(y), alone(y), 2, TAILS).value == pytest.approx(fullest)


@pytest.mark.parametrize("seed", range(10))
def test_pair_counts_match_the_quadratic_definition(seed):
    rng = np.random.default_rng(seed)
    x, y, blocks = (rng.integers(0, top, 80) for top in (rng.integers(1, 40), 37, 4))
    together = blocks[:, None] == blocks
    dx, dy = np.sign(x[:, None] - x) * together, np.sign(y[:, None] - y) * together
    expected = [(dx * dy).sum(axis=1), abs(dx).sum(axis=1), abs(dy).sum(axis=1)]
    assert np.array_equal(pair_counts(x, y, blocks), expected)


def test_leaving_a_group_out_matches_recomputing_without_it():
    rng = np.random.default_rng(0)
    x, y, groups = rng.integers(0, 6, 50), rng.integers(0, 11, 50), np.arange(50) % 7
    kept = [groups != group for group in range(7)]
    taus = [stats.kendalltau(x[rows], y[rows]).statistic for rows in kept]
    assert tau(x, y, groups).left_out == pytest.approx(taus)
    variances = [np.var(y[rows], ddof=1) for rows in kept]
    assert spread(column(y), groups, SCALE, TAILS).left_out == pytest.approx(variances)


def test_a_band_holds_two_adjacent_whole_scores_and_not_its_upper_edge():
    assert cluster(column([5, 6, 7, 7]), np.arange(4), 2, TAILS).value == 0.75
    assert cluster(column([0.1, 0.3]), np.arange(2), 0.2, TAILS).value == 0.5


def test_what_cannot_be_measured_is_undefined():
    assert tau([1, 2, 3], [7, 7, 7]) is None
    assert tau([4, 4, 4], [1, 2, 3]) is None
    assert tau([1, 2], [np.nan, np.nan]) is None
    assert spread(column([3, np.nan]), np.arange(2), SCALE, TAILS) is None
    assert cluster(column([np.nan]), np.arange(1), 2, TAILS) is None


def test_a_sample_without_a_mistake_is_not_certainty():
    small, large = tau(range(15), range(15)), tau(range(60), range(60))
    assert small.value == large.value == 1
    assert small.low < 0.8 < large.low < 0.9


def test_a_share_without_a_miss_gets_the_exact_binomial_bound():
    measure = bounded_mean(np.ones(15), np.arange(15), (0, 1), TAILS)
    assert measure.low == pytest.approx(stats.binomtest(15, 15).proportion_ci().low)


def measures(x, scores, groups, tails=TAILS, against=True):
    return (
        kendall_tau(column(x), scores, groups, tails, against),
        spread(scores, groups, SCALE, tails, against),
        cluster(scores, groups, 2, tails, against),
    )


def noisy(size=40):
    rng = np.random.default_rng(1)
    x = rng.integers(0, 11, size)
    return x, column(np.clip(x + rng.integers(-2, 3, size), 0, 10))


def test_identical_runs_add_no_evidence():
    x, scores = noisy()
    for once, five in zip(
        measures(x, scores, alone(x)), measures(x, scores.repeat(5, axis=1), alone(x)), strict=True
    ):
        assert (five.value, five.low, five.high) == pytest.approx((once.value, once.low, once.high))


def test_copies_within_a_group_add_no_evidence():
    x, scores = noisy()
    copied = measures(x.repeat(5), scores.repeat(5, axis=0), alone(x).repeat(5))
    for once, five in zip(measures(x, scores, alone(x)), copied, strict=True):
        assert five.high - five.low == pytest.approx(once.high - once.low, rel=0.03)


def test_runs_are_not_averaged_into_a_better_judge():
    x = np.arange(20.0) / 2
    wobble = np.where(np.arange(20) % 2, 2.0, -2.0)
    scores = np.stack([x + wobble, x - wobble], axis=1)
    each = [stats.kendalltau(x, run).statistic for run in scores.T]
    assert kendall_tau(column(x), scores, alone(x), TAILS).value == pytest.approx(np.mean(each))


def test_a_smaller_tail_widens_the_interval():
    x, scores = noisy()
    strict = measures(x, scores, alone(x), tails=Tails(0.001, 0.001))
    for usual, wider in zip(measures(x, scores, alone(x)), strict, strict=True):
        assert wider.low < usual.low <= usual.high < wider.high


@pytest.mark.parametrize("seed", range(10))
def test_failing_never_helps_a_judge_to_prove_a_target(seed):
    x, scores = noisy()
    failing = np.where(np.random.default_rng(seed).random((40, 1)) < 0.2, np.nan, scores)
    whole, partial = measures(x, scores, alone(x)), measures(x, failing, alone(x))
    assert partial[0].low < whole[0].low
    assert partial[1].low < whole[1].low
    assert partial[2].high >= whole[2].high
    at_best = measures(x, failing, alone(x), against=False)
    assert at_best[0].value > partial[0].value
    assert at_best[1].value >= whole[1].value
    assert at_best[2].value <= whole[2].value


def test_failures_on_either_side_lower_the_agreement_that_is_proven():
    x = np.arange(60.0)
    holes = np.where(x % 10 == 0, np.nan, x)
    for first, second in ((holes, x), (x, holes), (holes, holes)):
        assert tau(first, second).low < 0.7


def test_pairing_narrows_a_difference_but_never_to_nothing():
    x, scores = noisy(60)
    for measure in measures(x, scores, alone(x)):
        same = difference(measure, measure)
        assert same.low < same.value == 0 < same.high
        assert same.high - same.low < measure.high - measure.low
