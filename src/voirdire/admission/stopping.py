"""Which items to judge next, and when to stop.

Items are asked in rounds, and each round depends only on the verdicts of those before. So the
result is the same at any concurrency, in any order of arrival, and after any interruption.
"""

from collections.abc import Iterator, Sequence
from math import log

from voirdire.admission.bars import Trial, set_trials
from voirdire.admission.evidence import Test
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Bar, Rate
from voirdire.stats.betting import COMFORTABLE_ODDS, log_likelihood_ratio
from voirdire.stats.rates import Tally

ROUND_ITEMS = 8
"""The most items that one bar adds to an early round. Later rounds may grow with the evidence."""
ROUND_GROWTH = 0.25
FUTILITY_ODDS = 5000
"""A bar is given up once the evidence is this many to one against a comfortable judge."""
REFUTATION_REACH = 4
"""...unless this many times the evidence so far would refute it, which is the clearer answer."""
ROOM_TO_STOP = 1.5
"""Early stopping needs this many times the items on which a flawless judge would pass."""


def choose_test(bars: Sequence[Bar], cases: Sequence[Case]) -> Test:
    """Sequential where it can save calls. The choice rests on the suite alone, not on replies."""
    blocking = [trial for trial in set_trials(bars, cases, "sequential") if not trial.bar.soft]
    proofs = [trial for trial in blocking if trial.bar.rule == "proven"]
    roomy = all(
        isinstance(trial.bar.metric, Rate)
        and trial.proven_by(trial.stream.layout().scaled(1 / ROOM_TO_STOP))
        for trial in proofs
    )
    whole_suite_needed = any(trial.bar.rule == "point" for trial in blocking)
    return "sequential" if proofs and roomy and not whole_suite_needed else "fixed"


def rounds(bars: Sequence[Bar], cases: Sequence[Case], test: Test) -> Iterator[Sequence[Case]]:
    """Yield cases to judge. The caller fills in their judgements before asking for more."""
    if test == "fixed":
        yield cases
        return
    trials = set_trials(bars, cases, test)
    while wanted := next_round(trials):
        yield wanted


def next_round(trials: Sequence[Trial]) -> list[Case]:
    for trial in trials:
        trial.stream.catch_up()
    outcomes = [(trial, trial.outcome()) for trial in trials if not trial.bar.soft]
    if any(outcome == "failed" for _, outcome in outcomes):
        return []
    unsettled = [t for t, outcome in outcomes if outcome == "open" and not t.stream.finished]
    # Floors wait: the items that prove the other bars count toward them too.
    unsettled = [trial for trial in unsettled if trial.bar.rule == "proven"] or unsettled
    if any(map(is_futile, unsettled)):
        return []
    failing = [trial for trial in unsettled if _looks_like_failing(trial)]
    wanted = {case.id: case for trial in failing or unsettled for case in _next_cases(trial)}
    return list(wanted.values())


def is_futile(trial: Trial) -> bool:
    """Whether a bar looks neither provable nor cheap to refute."""
    if trial.bar.rule != "proven" or not _looks_like_failing(trial):
        return False
    tally = trial.stream.tally()
    if log_likelihood_ratio(tally, trial.target, COMFORTABLE_ODDS) > -log(FUTILITY_ODDS):
        return False
    return not trial.refuted_by(tally.scaled(REFUTATION_REACH))


def _looks_like_failing(trial: Trial) -> bool:
    rate = trial.stream.tally().rate
    return rate is not None and rate < trial.target


def _next_cases(trial: Trial) -> list[Case]:
    """The next groups, and no more of them than could settle the bar."""
    stream = trial.stream
    seen = stream.tally()
    most = max(ROUND_ITEMS, ROUND_GROWTH * seen.items)
    all_right, all_wrong = dict(seen.groups), dict(seen.groups)
    cases: list[Case] = []
    for position in range(stream.counted, len(stream.groups)):
        group = stream.groups[position]
        size = len(group)
        cases += group
        all_right[size, size] = all_right.get((size, size), 0) + 1
        all_wrong[0, size] = all_wrong.get((0, size), 0) + 1
        if len(cases) >= most or trial.proven_by(Tally(all_right, stream.largest)):
            break
        if _looks_like_failing(trial) and trial.refuted_by(Tally(all_wrong, stream.largest)):
            break
    return [case for case in cases if not case.judgements]
