"""The crossed bootstrap, the calibrated interval, Holm's adjustment and the reading rule."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tests.support import study_reference as reference
from tests.support.study_simulation import SCENARIOS, simulated_panel
from voirdire.errors import InputError
from voirdire.stats.crossed import crossed_draws, percentile_interval, two_way_interval
from voirdire.stats.holm import holm
from voirdire.stats.panel import Pair, Panel, TooFewError
from voirdire.study.rule import Attribution, Verdict, attribute, interpret, p_value, read_interval


def random_runs(runs, changes, in_first_half=None):
    random = Random(changes)
    sizes = [random.randint(1, 3) for _ in range(changes)]
    return [
        [
            Pair(f"{c}.{i}", str(c), int(c not in first), random.choice((-1, 0, 0.5, 1)))
            for c in range(changes)
            for i in range(sizes[c])
        ]
        for first in (
            random.sample(range(changes), in_first_half or changes // 2) for _ in range(runs)
        )
    ]


@pytest.mark.parametrize(
    ("runs", "changes", "in_first_half", "draws"),
    [(10, 37, None, 500), (2, 32, None, 500), (3, 129, None, 1500), (2, 9, 2, 500)],
    ids=["registered K", "powers of two", "past one block of words", "with discarded draws"],
)
def test_the_draws_are_the_very_ones_of_the_reference(runs, changes, in_first_half, draws):
    data = random_runs(runs, changes, in_first_half)
    panel = Panel.of(data, 2)
    estimate, expected = reference.crossed(data, draws)
    assert panel.estimate == pytest.approx(estimate, abs=1e-14)
    np.testing.assert_allclose(crossed_draws(panel, draws, 7), expected, rtol=0, atol=1e-14)


def test_halves_count_equally_whatever_their_size():
    run = [Pair(str(i), str(i), int(i < 2), float(i < 2)) for i in range(10)]
    assert Panel.of([run, run], 2).estimate == 0.5


def test_the_interval_is_at_the_registered_ranks():
    assert percentile_interval(np.arange(10_000.0)[::-1]) == (249, 9750)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a, b: [a], "2 runs or more"),
        (lambda a, b: [a, [b[0]._replace(id=b[1].id), *b[1:]]], "twice"),
        (lambda a, b: [[a[0]._replace(change=""), *a[1:]], b], "empty change id"),
        (lambda a, b: [a, [b[0]._replace(difference=float("nan")), *b[1:]]], "not a finite"),
        (lambda a, b: [a, [b[0]._replace(half=1), *b[1:]]], "both halves"),
        (lambda a, b: [a, b[1:]], "differ in their changes or their example counts"),
        (lambda a, b: [a, b[2:]], "differ in their changes"),
        (lambda a, b: [a[2:], b[2:]], "has 9 changes, and needs 10"),
    ],
)
def test_invalid_clusters_are_refused(spoil, message):
    run = [Pair(str(i), str(i // 2), i // 20, 0.0) for i in range(40)]
    Panel.of([run, run], 10)
    with pytest.raises(InputError, match=message):
        Panel.of(spoil(run, run), 10)


def test_more_discarded_draws_than_kept_ones_are_refused():
    with pytest.raises(TooFewError, match="empty half"):
        crossed_draws(Panel.of(random_runs(10, 30, 1), 1), 200, 7)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(("runs", "changes"), [(10, 250), (2, 30)])
def test_the_calibrated_interval_covers(scenario, runs, changes):
    random, options = np.random.default_rng(0), SCENARIOS[scenario]
    panels = (
        simulated_panel(random, effect=0.005, runs=runs, changes=changes, **options)
        for _ in range(500)
    )
    covered = np.mean(
        [low <= 0.005 <= high for low, high in (two_way_interval(p, 1) for p in panels)]
    )
    assert covered >= 0.93  # 95%, less two standard errors
    assert covered < 0.99 or runs == 2 or scenario == "rare"


@pytest.mark.parametrize(("runs", "changes"), [(10, 250), (2, 30)])
def test_the_calibrated_interval_covers_on_continuous_scores(runs, changes):
    random, covered = np.random.default_rng(0), 0
    for _ in range(500):
        layout = simulated_panel(random, runs=runs, changes=changes)
        lasting, noise = random.standard_t(5, changes), random.standard_t(5, (runs, changes))
        low, high = two_way_interval(replace(layout, sums=(lasting + noise) * layout.sizes))
        covered += low <= 0 <= high
    assert 0.93 <= covered / 500 < 0.99


def test_the_calibrated_interval_is_narrower_where_the_bootstrap_over_covers():
    panel = simulated_panel(np.random.default_rng(0))
    assert np.ptp(two_way_interval(panel, 1)) < 0.85 * np.ptp(
        percentile_interval(crossed_draws(panel, 2000, 7))
    )


@pytest.mark.parametrize(
    ("effect", "verdict", "least", "most"),
    [
        (0.07, Verdict.CARRIES, 36, 40),
        (-0.07, Verdict.REVERSED, 36, 40),
        (0, Verdict.CARRIES, 0, 1),
    ],
)
def test_a_planted_contrast_is_found_and_a_null_one_is_not(effect, verdict, least, most):
    random = np.random.default_rng(0)
    panels = [simulated_panel(random, effect=effect, lasting=0.6) for _ in range(40)]
    intervals = [percentile_interval(crossed_draws(panel, 400, 7)) for panel in panels]
    assert least <= [read_interval(*one, 0.01) for one in intervals].count(verdict) <= most


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.0023, 0.0412, "inconclusive"),  # the six published intervals
        (0.0059, 0.0468, "inconclusive"),
        (-0.0086, 0.0244, "inconclusive"),
        (-0.0121, 0.0240, "inconclusive"),
        (-0.0066, 0.0257, "inconclusive"),
        (-0.0130, 0.0182, "inconclusive"),
        (0.0101, 0.03, "carries"),
        (0.01, 0.03, "inconclusive"),
        (-0.03, -0.0101, "reversed"),
        (-0.03, -0.01, "inconclusive"),
        (-0.0099, 0.0099, "none"),
        (-0.01, 0.0099, "inconclusive"),
        (0.001, 0.01, "inconclusive"),
    ],
)
def test_the_reading_rule(low, high, verdict):
    assert read_interval(low, high, 0.01) == verdict


def test_a_p_value_is_small_exactly_when_the_reading_is_conclusive():
    noise = np.random.default_rng(0).normal(0, 0.004, 1000).round(4)
    for shift in np.linspace(-0.03, 0.03, 601).round(4):
        draws = noise + shift
        conclusive = read_interval(*percentile_interval(draws), 0.01) is not Verdict.INCONCLUSIVE
        assert (p_value(draws, 0.01) <= 0.05) == conclusive


def test_holm():
    assert holm([0.04, 0.005, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.025, 0.12, 1, 1])


def test_only_the_three_registered_combinations_have_a_meaning():
    meant = {
        (retrieval, adapters)
        for retrieval in Verdict
        for adapters in Verdict
        if interpret(retrieval, attribute(retrieval, retrieval), adapters)
    }
    assert meant == {("carries", "none"), ("none", "none"), ("none", "carries")}
    assert interpret(Verdict.CARRIES, Attribution.NEAR_DUPLICATES, Verdict.NONE) is None
