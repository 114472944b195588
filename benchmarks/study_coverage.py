"""How often each of a study's two 95% intervals holds the true contrast, by simulation.

Run it from the checkout as `python -m benchmarks.study_coverage`.
"""

import numpy as np

from tests.support.study_simulation import SCENARIOS, simulated_panel
from voirdire.stats.crossed import crossed_draws, percentile_interval, two_way_interval

STUDIES = 400
DRAWS = 400
SIZES = [(10, 250), (2, 30)]

if __name__ == "__main__":
    print("runs, changes, scenario: coverage (mean half-width), registered then calibrated")
    for runs, changes in SIZES:
        for name, scenario in SCENARIOS.items():
            random, effect = np.random.default_rng(0), 0.005
            found = []
            for seed in range(STUDIES):
                panel = simulated_panel(
                    random, effect=effect, runs=runs, changes=changes, **scenario
                )
                registered = percentile_interval(crossed_draws(panel, DRAWS, seed))
                found.append([registered, two_way_interval(panel, step=1)])
            low, high = np.array(found).T
            covered, width = ((low <= effect) & (effect <= high)).mean(1), (high - low).mean(1) / 2
            cells = (f"{c:.1%} ({w:.3f})" for c, w in zip(covered, width, strict=True))
            print(f"{runs}, {changes}, {name}:", *cells, flush=True)
