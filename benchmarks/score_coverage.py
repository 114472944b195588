"""How often the score metrics' 95% intervals hold the truth, by simulation.

Run it from the checkout as `python -m benchmarks.score_coverage`.
"""

from statistics import mean

from tests.support.scorers import SCORERS, Design, coverage

TRIALS = 1000
DESIGNS = {
    "15 entries": Design(15),
    "60 entries": Design(60),
    "15 groups of 4, 2 runs": Design(15, members=4, runs=2),
}

if __name__ == "__main__":
    for name, design in DESIGNS.items():
        held = {label: coverage(scorer, design, TRIALS) for label, scorer in SCORERS.items()}
        print(name)
        for metric in held["good"]:
            shares = {label: figures[metric] for label, figures in held.items()}
            worst = min(shares, key=shares.__getitem__)
            print(
                f"  {metric}: {mean(shares.values()):.1%}, at worst {shares[worst]:.1%} ({worst})"
            )
