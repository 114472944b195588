"""Quick seeded versions of benchmarks/admission.py."""

from random import Random

import pytest
from scipy.stats import binom

from benchmarks.admission import JUDGES, SETTINGS, measure
from tests.support.simulation import SimulatedJudge, label_profile, simulate, suite_cases
from voirdire.admission.assessment import assess
from voirdire.admission.figures import Design

TRIALS = 120
# What a true rate of 5% exceeds once in a thousand simulations.
FIVE_PERCENT = binom.ppf(0.999, TRIALS, 0.05) / TRIALS


def test_a_verdict_takes_a_third_of_a_fixed_test_s_calls():
    results = {rates: measure(TRIALS, rates) for rates in JUDGES}
    assert sum(calls for _, _, calls in results.values()) / len(JUDGES) <= 78
    assert results[0.80, 0.10][0] >= 0.9
    assert all(results[rates][0] <= 0.01 for rates in JUDGES[4:])


@pytest.mark.parametrize("name", SETTINGS)
def test_a_judge_on_a_bar_is_rarely_admitted_or_failed(name):
    setting = SETTINGS[name]
    assert measure(TRIALS, (1, 0.2), setting)[0] <= FIVE_PERCENT
    assert measure(TRIALS, (0.65, 0.2), setting)[1] <= FIVE_PERCENT


def test_ignoring_groups_would_admit_a_judge_on_the_bar():
    random, profile, admitted = Random(1), label_profile(), 0
    for _ in range(TRIALS):
        cases = suite_cases(200, sizes=(10,))
        simulate(SimulatedJudge(1, 0.2, correlation=1), random, cases, test="fixed")
        for case in cases:
            case.group = case.id
        admitted += assess(profile, cases, Design(test="fixed")).status.admitted
    assert admitted / TRIALS > FIVE_PERCENT
