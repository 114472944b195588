"""Simulated label judges, taken through the real stopping rule and assessment."""

from dataclasses import dataclass

from voirdire.admission.bars import set_trials
from voirdire.admission.stopping import choose_test, rounds
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.label import LabelProfile
from voirdire.models.protocol import Cause

GOOD, BAD, FAILED = Judgement("good"), Judgement("bad"), Judgement(failure=Cause.TIMEOUT)


def label_profile(**settings):
    defaults = {"model": "python:none:none", "labels": ["good", "bad"], "flag": ["bad"]}
    return LabelProfile(**defaults | {"bars": {"recall": 0.65, "false_alarm": 0.2}} | settings)


@dataclass(frozen=True)
class SimulatedJudge:
    """`recall` and `false_alarm` are its true rates, with failures counted against it."""

    recall: float
    false_alarm: float
    correlation: float = 0
    """Between two items of a group, or two runs of an item: difficulty is drawn for each group."""
    failing_share: float = 0
    """The share of its mistakes that are failures rather than wrong labels."""

    def chance_right(self, expected, random):
        mean = self.recall if expected == "bad" else 1 - self.false_alarm
        if self.correlation == 0 or mean in (0, 1):
            return mean
        if self.correlation == 1:
            return float(random.random() < mean)
        strength = 1 / self.correlation - 1
        return random.betavariate(mean * strength, (1 - mean) * strength)

    def judgement(self, expected, chance, random):
        right, wrong = (BAD, GOOD) if expected == "bad" else (GOOD, BAD)
        if random.random() < chance:
            return right
        return FAILED if random.random() < self.failing_share else wrong


def suite_cases(items=600, sizes=(1,), categories=1):
    """Groups of the given sizes in turn, alternately good and bad."""
    cases, group = [], 0
    while len(cases) < items:
        expected, turn = ("good", "bad")[group % 2], group // 2
        category = f"{expected}-{turn % categories}"
        for _ in range(sizes[turn % len(sizes)]):
            cases.append(Case(str(len(cases)), expected, str(group), category))
        group += 1
    return cases


def simulate(judge, random, cases=None, profile=None, test=None):
    """Judge the cases as `calibrate` would. Returns the status in one word, and the calls made."""
    cases, profile = cases or suite_cases(), profile or label_profile()
    bars = profile.bars_for(cases)
    test = test or choose_test(bars, cases)
    chances, calls = {}, 0
    for wanted in rounds(bars, cases, test):
        for case in wanted:
            if case.group not in chances:
                chances[case.group] = judge.chance_right(case.expected, random)
            case.judgements = [
                judge.judgement(case.expected, chances[case.group], random)
                for _ in range(profile.runs)
            ]
            calls += profile.runs
    outcomes = {trial.outcome() for trial in set_trials(bars, cases, test)}
    status = (
        "failed" if "failed" in outcomes else "inconclusive" if "open" in outcomes else "passed"
    )
    return status, calls
