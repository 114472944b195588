"""How often seeded-v2 admits a simulated reviewer: python -m benchmarks.review_suite [TRIALS]"""

import random
import sys
from pathlib import Path

from voirdire.admission.assessment import assess
from voirdire.admission.exam import set_exam
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.review import ReviewProfile
from voirdire.judges.review.decisions import decide
from voirdire.judges.review.findings import Category, Fault

REVIEWERS = [(0.85, 0.05), (0.85, 0.20), (0.65, 0.05)]


def admitted_share(recall: float, false_alarm: float, trials: int) -> float:
    """For one run of a reviewer that errs independently, and names half the faults it catches."""
    exam = set_exam(Path(), "simulated", ReviewProfile(model="simulated", mode="two_pass"))
    draw = random.Random(0).random

    def judgement(case: Case) -> Judgement:
        faults = []
        if draw() < (false_alarm if case.expected == "good" else recall):
            named = case.expected != "good" and draw() < 0.5
            category = Category(case.category if named else "hidden_synthesis")
            faults = [Fault("general", category, "block", (case.id,))]
        found = [[fault.found_by, fault.category, fault.severity] for fault in faults]
        return Judgement({"decision": decide(faults), "findings": found})

    admitted = 0
    for _ in range(trials):
        for case in exam.layout.cases:
            case.judgements = [judgement(case)]
        admitted += assess(exam.profile, exam.layout.cases, exam.design).status.admitted
    return admitted / trials


if __name__ == "__main__":
    for rates in REVIEWERS:
        print(*rates, f"{admitted_share(*rates, int(sys.argv[1]) if sys.argv[1:] else 300):.1%}")
