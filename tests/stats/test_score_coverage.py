"""The score metrics' 95% intervals hold the truth, by seeded simulation."""

import pytest

from tests.support.scorers import SCORERS, Design, coverage

TRIALS = 150
LEAST = 0.9
"""Three standard errors of the simulation below 95%."""


@pytest.mark.parametrize("entries", [15, 60])
@pytest.mark.parametrize("scorer", SCORERS)
def test_intervals_hold(scorer, entries):
    held = coverage(SCORERS[scorer], Design(entries), TRIALS)
    assert len(held) == 8
    assert min(held.values()) >= LEAST, held


@pytest.mark.parametrize("scorer", ["weak", "mostly says 7"])
def test_intervals_hold_with_groups_and_repeated_runs(scorer):
    held = coverage(SCORERS[scorer], Design(groups=15, members=4, runs=2), TRIALS)
    assert min(held.values()) >= LEAST, held
