"""Calls and error rates of the admission rule, over simulated judges.

python -m benchmarks.admission [TRIALS]
"""

import sys
from collections import Counter
from random import Random

from scipy.stats import binom

from tests.support.simulation import SimulatedJudge, label_profile, simulate, suite_cases

JUDGES = [
    (0.95, 0.02),
    (0.90, 0.05),
    (0.85, 0.05),
    (0.80, 0.10),
    (0.50, 0.10),
    (0.40, 0.10),
    (0.80, 0.35),
    (0.80, 0.50),
]
UNEVEN = (1, 2, 3, 8)
FLOORS = {"recall": 0.65, "false_alarm": 0.2, "category_recall": 0.65}
SETTINGS = {
    "independent items": ({}, {}, {}),
    "groups of 5, correlation 0.3": ({"correlation": 0.3}, {"sizes": (5,)}, {}),
    "groups of 5 that act as one": ({"correlation": 1}, {"sizes": (5,)}, {}),
    "groups of 1 to 8, correlation 0.6": ({"correlation": 0.6}, {"sizes": UNEVEN}, {}),
    "half of the mistakes are failures": ({"failing_share": 0.5}, {}, {}),
    "uneven difficulty, 3 runs": ({"correlation": 0.5}, {}, {"runs": 3}),
    "ten category floors too": ({}, {"categories": 10}, {"bars": FLOORS}),
}


def measure(trials, rates, setting=({}, {}, {}), test=None):
    judge, profile = SimulatedJudge(*rates, **setting[0]), label_profile(**setting[2])
    random = Random(f"{rates} {setting} {test}")
    results = [
        simulate(judge, random, suite_cases(**setting[1]), profile, test) for _ in range(trials)
    ]
    shares = Counter(status for status, _ in results)
    calls = sum(calls for _, calls in results) / trials
    return shares["passed"] / trials, shares["failed"] / trials, calls


def seeded_v1_admits(recall, false_alarm):
    """Its two overall point bars: 9 or more of 13 faults caught, at most 1 of 5 good flagged."""
    return binom.sf(8, 13, recall) * binom.cdf(1, 5, false_alarm)


def main(trials):
    print("| recall, false alarms | calls | admitted | failed | `seeded-v1` rule admits |")
    mean = 0
    for rates in JUDGES:
        admitted, failed, calls = measure(trials, rates)
        mean += calls / len(JUDGES)
        print(f"| {rates} | {calls:.0f} | {admitted:.1%} | {failed:.1%} ", end="")
        print(f"| {seeded_v1_admits(*rates):.1%} |", flush=True)
    print(f"mean calls: {mean:.1f}, {mean / 233:.2f} of a fixed-size test's 233\n")

    print("| suite | test | admitted on recall bar | on false-alarm bar | failed on both bars |")
    for name, setting in SETTINGS.items():
        for test in ("sequential", "fixed"):
            on_recall = measure(trials, (0.65, 0), setting, test)[0]
            on_false_alarm = measure(trials, (1, 0.2), setting, test)[0]
            failed = measure(trials, (0.65, 0.2), setting, test)[1]
            print(f"| {name} | {test} | {on_recall:.1%} | {on_false_alarm:.1%} | {failed:.1%} |")
    print(f"| `seeded-v1` rule | point | {seeded_v1_admits(0.65, 0):.1%} ", end="")
    print(f"| {seeded_v1_admits(1, 0.2):.1%} | {1 - seeded_v1_admits(0.65, 0.2):.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
