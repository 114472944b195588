"""Simulated own − sibling differences whose true mean is known."""

import numpy as np

from voirdire.stats.panel import Panel

SCENARIOS = {
    "noise": {},
    "lasting": {"lasting": 0.6},
    "lasting and runs": {"lasting": 0.6, "run_sd": 0.015},
    "rare": {"lasting": 0.6, "discordance": 0.01},
}


def simulated_panel(
    random, *, effect=0.0, runs=10, changes=250, discordance=0.1, lasting=0.0, run_sd=0.0
):
    """Differences of −1, 0 or 1. Whole projects change halves, and a change shares its luck.

    A change's luck is the same in every run with the chance `lasting`, and each run's effect
    strays from the true one by `run_sd`.
    """
    sizes = random.geometric(0.5, changes)
    projects = np.arange(changes) % 12
    halves = np.array([random.permutation(12)[projects] % 2 for _ in range(runs)])
    luck = np.where(
        random.random((runs, changes)) < lasting,
        random.random(changes),
        random.random((runs, changes)),
    )
    shift = effect + run_sd * random.standard_normal((runs, 1))
    signs = (luck < (discordance + shift) / 2) * 1.0 - (luck > 1 - (discordance - shift) / 2)
    return Panel(halves, signs * sizes, sizes)
