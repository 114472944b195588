from collections import Counter
from math import log

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from voirdire.stats.betting import anytime_lower_bound, log_likelihood_ratio, proves_above
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import tally as tally_of
from voirdire.stats.rates import Tally, fixed_lower_bound, rate_interval
from voirdire.stats.sizing import items_at_this_pace, items_for_rate


def singly(hits):
    return Tally(Counter((float(hit), 1) for hit in hits), 1)


def independent(hits, items):
    return singly([1] * hits + [0] * (items - hits))


def grouped(hits, sizes):
    values = [float(k < hit) for hit, size in zip(hits, sizes, strict=True) for k in range(size)]
    return tally_of(np.array(values, dtype=float), np.repeat(range(len(sizes)), sizes))


@pytest.mark.parametrize(
    ("hits", "items"), [(0, 1), (1, 1), (0, 20), (6, 10), (20, 20), (187, 233)]
)
def test_independent_items_get_clopper_pearson(hits, items):
    reference = binomtest(hits, items).proportion_ci(method="exact")
    assert rate_interval(independent(hits, items)) == pytest.approx((hits / items, *reference))


@pytest.mark.parametrize("right", [0, 7, 12])
def test_groups_that_act_as_one_count_as_one_item_each(right):
    tally = grouped([10] * right + [0] * (12 - right), [10] * 12)
    assert rate_interval(tally) == pytest.approx(rate_interval(independent(right, 12)))


def test_repeats_are_never_worth_more_than_their_items():
    halves, whole = rate_interval(singly([0.5] * 40)), rate_interval(independent(20, 40))
    assert halves.low <= whole.low + 0.02
    assert halves.high >= whole.high - 0.02


def test_no_items_give_no_value():
    assert rate_interval(singly([])) == (None, 0, 1)


def test_the_beta_approximation_is_close_to_gaffke_s_bound_by_simulation():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 7, 40)
    hits = random.binomial(sizes, random.beta(2, 0.6, 40))
    weights = random.exponential(size=(100_000, 41))
    draws = weights @ [*hits, 0] / (weights @ [*sizes, sizes.max()])
    bound = fixed_lower_bound(grouped(hits, sizes), 0.025)
    assert bound == pytest.approx(np.quantile(draws, 0.025), abs=0.01)


@pytest.mark.parametrize("sizes", [[3] * 8, [5] * 30, [1, 2, 3, 12] * 6, [40] + [1] * 60])
@pytest.mark.parametrize(("rate", "strength"), [(0.5, 2), (0.8, 0.3), (0.95, 1)])
def test_fixed_intervals_cover_with_correlated_groups(sizes, rate, strength):
    random, trials = np.random.default_rng(1), 400
    chances = random.beta(rate * strength, (1 - rate) * strength, (trials, len(sizes)))
    intervals = [rate_interval(grouped(hits, sizes)) for hits in random.binomial(sizes, chances)]
    allowed = binom.ppf(0.999, trials, 0.025)
    assert sum(interval.low > rate for interval in intervals) <= allowed
    assert sum(interval.high < rate for interval in intervals) <= allowed


def test_one_bet_on_items_is_wald_s_likelihood_ratio():
    odds = (0.8 / 0.2) / (0.65 / 0.35)
    wald = 30 * log(0.8 / 0.65) + 10 * log(0.2 / 0.35)
    assert log_likelihood_ratio(independent(30, 40), 0.65, odds) == pytest.approx(wald)


@pytest.mark.parametrize("rate", [0.3, 0.65, 0.8, 0.95])
def test_looking_after_every_item_errs_at_most_five_percent_exactly(rate):
    undecided = np.array([1.0])
    for items in range(1, 401):
        undecided = np.convolve(undecided, [1 - rate, rate])
        hits = len(undecided) - 1
        while proves_above(Tally({(1, 1): hits, (0, 1): items - hits}, 1), rate, 0.05):
            hits -= 1
        undecided = undecided[: hits + 1]
    assert 0.025 < 1 - undecided.sum() <= 0.05


def test_the_anytime_interval_is_the_test_inverted_and_narrows_for_good():
    tally = grouped([3, 2, 3, 1] * 10, [3, 3, 3, 2] * 10)
    bound = anytime_lower_bound(tally, 0.05)
    assert proves_above(tally, bound - 1e-6, 0.05)
    assert not proves_above(tally, bound + 1e-6, 0.05)
    large = rate_interval(independent(7000, 10_000), Tails(), anytime_lower_bound)
    assert 0.67 < large.low < 0.7 < large.high < 0.73


def test_sizing_agrees_with_the_rule_of_three():
    def clears(tally):
        return fixed_lower_bound(tally, 0.05) > 0.99

    assert items_for_rate(independent(5, 5), 1.0, clears) == 299  # 0.99 ** 299 < 0.05
    assert items_at_this_pace(independent(5, 5), clears) == 299
    assert items_at_this_pace(independent(4, 5), clears) is None
