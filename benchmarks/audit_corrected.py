"""How often a corrected figure's 95% interval holds the truth, beside ppi_py's on the same data.

pip install ppi-python && python benchmarks/audit_corrected.py
"""

import sys
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))  # ppi_py shadows `tests`

from corrected import SCENES, draw

from voirdire.stats.prediction_powered import powered_mean

TRIALS = 500


def main() -> None:
    print("| judge | labels | held | width | worth | ppi_py held | ppi_py width |")
    print("|---|---|---|---|---|---|---|")
    largest_gap = 0.0
    for name, scene in SCENES.items():
        for labels in (20, 200):
            random, trials = np.random.default_rng(labels), []
            for _ in range(TRIALS):
                truth, said, groups = draw(scene, labels, random)
                ours = powered_mean(truth, said, groups, scene.limits)
                known = ~np.isnan(truth)
                data = truth[known], said[known], said[~known]
                theirs = np.clip(np.ravel(ppi_mean_ci(*data, alpha=0.05)), *scene.limits)
                point = np.clip(ppi_mean_pointestimate(*data).item(), *scene.limits)
                largest_gap = max(largest_gap, abs(point - ours.estimate.value))
                ends = (ours.estimate[1:], theirs)
                pairs = [(low <= scene.mean <= high, high - low) for low, high in ends]
                trials.append([*pairs[0], ours.worth, *pairs[1]])
            held, width, worth, their_held, their_width = np.mean(trials, axis=0)
            print(
                f"| {name} | {labels} | {held:.1%} | {width:.3f} | {worth:.0f} "
                f"| {their_held:.1%} | {their_width:.3f} |"
            )
    print(f"The point estimates differ by at most {largest_gap:.1e}.")


if __name__ == "__main__":
    main()
