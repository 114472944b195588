"""Which readings a design can reach, projected before anything is generated."""

import math
from dataclasses import replace
from statistics import median

import numpy as np

from voirdire.files.config import Strict
from voirdire.stats.crossed import crossed_draws, percentile_interval
from voirdire.study.pairing import Method, in_every_run
from voirdire.study.plan import Plan
from voirdire.study.rule import Verdict
from voirdire.study.schedule import Role

SIMULATIONS = 21
DRAWS = 400
_POWER_80 = 1 + 0.8416 / 1.96
"""In half-widths, how far past the SESOI an effect must lie to be found 4 times in 5."""


class Power(Strict):
    """The projection for own − sibling in exact match."""

    organization: str
    method: str
    half_width: float
    reachable: list[Verdict]
    detectable: float
    """The true contrast that reads as "carries" 4 times in 5."""
    targets_for_none: int
    """About how many it would take for the half-width to come down to the SESOI."""


def project_power(method: Method, plan: Plan) -> Power:
    """Simulate a null contrast on the real changes, halves and prompts.

    Some changes are taken to be sensitive to their shots, and there each distinct prompt matches
    or misses at even odds. A prompt that recurs from run to run keeps its score, as it will.
    """
    kept = in_every_run(method.organization)
    layout = method.contrast(Role.OWN, Role.SIBLING, kept, lambda _: 0, plan.thresholds.min_changes)
    column = {change: index for index, change in enumerate(sorted({t.change_id for t in kept}))}
    numbers: dict[str, int] = {}
    cells = [
        (run - 1, column[target.change_id], sign, numbers.setdefault(p.fingerprint, len(numbers)))
        for run, target in method.cells(kept)
        for role, sign in ((Role.OWN, 1), (Role.SIBLING, -1))
        for p in method.prompts(role, run, target)
    ]
    runs, columns, signs, prompts = np.array(cells).T
    random, discordance = np.random.default_rng(0), plan.assumptions.discordance
    widths = []
    for seed in range(SIMULATIONS):
        sensitive = random.permutation(len(column)) < math.ceil(2 * discordance * len(column))
        matched = random.integers(2, size=len(numbers))
        sums = np.zeros(layout.sums.shape)
        np.add.at(sums, (runs, columns), signs * matched[prompts] * sensitive[columns])
        low, high = percentile_interval(crossed_draws(replace(layout, sums=sums), DRAWS, seed))
        widths.append((high - low) / 2)
    width = median(widths)
    possible = {
        Verdict.CARRIES: plan.sesoi + width < 1,
        Verdict.REVERSED: plan.sesoi + width < 1,
        Verdict.NONE: width < plan.sesoi,
        Verdict.INCONCLUSIVE: True,
    }
    return Power(
        organization=method.organization.name,
        method=method.name,
        half_width=width,
        reachable=[verdict for verdict, holds in possible.items() if holds],
        detectable=plan.sesoi + _POWER_80 * width,
        targets_for_none=math.ceil(len(kept) * (width / plan.sesoi) ** 2),
    )
