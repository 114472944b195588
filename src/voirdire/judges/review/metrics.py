"""What is measured of a reviewer: rates over claims, and counts over each run."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from voirdire.judges.cases import Case
from voirdire.judges.metrics import Rate, Statistic
from voirdire.judges.review.decisions import Decision
from voirdire.judges.review.scorecard import RunCounts, Share
from voirdire.models.protocol import Cause
from voirdire.stats.estimate import Estimate

GOOD = "good"
MALFORMED = (Cause.UNREADABLE, Cause.TRUNCATED, Cause.REFUSAL)


def is_bad(case: Case) -> bool:
    return case.expected != GOOD


def flagged(verdict: Any) -> bool:
    """Any finding at `warn` or `block` holds a claim back."""
    return bool(verdict["decision"] != Decision.ACCEPTED)


def _named_the_fault(case: Case, verdict: Any) -> bool:
    fitting = case.expected if isinstance(case.expected, list) else []
    return any(found in fitting and level != "info" for _, found, level in verdict["findings"])


RECALL = Rate("recall", lambda _, verdict: flagged(verdict), is_bad, of="bad claims")
STRICT_RECALL = replace(RECALL, name="strict_recall", right=_named_the_fault)
FALSE_ALARM = Rate(
    "false_alarm",
    lambda _, verdict: not flagged(verdict),
    lambda case: not is_bad(case),
    higher_is_better=False,
    of="good claims",
)


def count_runs(cases: Sequence[Case], window: int) -> list[RunCounts]:
    """The counts of each run, with every failure against the reviewer.

    The cases are judged ones, in the order asked, so that each `window` of them shared its calls.
    """
    return [_count_run(cases, run, window) for run in range(len(cases[0].judgements))]


def _count_run(cases: Sequence[Case], run: int, window: int) -> RunCounts:
    def share(rate: Rate, members: Sequence[Case]) -> Share:
        hits = sum(rate.credit(case, case.judgements[run])[0] for case in members)
        return Share(int(hits), len(members))

    planted: dict[str, list[Case]] = {}
    for case in sorted(filter(is_bad, cases), key=lambda case: str(case.category)):
        planted.setdefault(str(case.category), []).append(case)
    good = share(FALSE_ALARM, [case for case in cases if not is_bad(case)])
    judgements = [case.judgements[run] for case in cases]
    verdicts: list[Any] = [judgement.verdict for judgement in judgements if not judgement.failure]
    decisions = Counter(verdict["decision"] for verdict in verdicts)
    return RunCounts(
        runtime_ms=round(1000 * sum(judgement.seconds for judgement in judgements)),
        false_positives=good.total - good.matched,
        any_flag={name: share(RECALL, members) for name, members in planted.items()},
        strict={name: share(STRICT_RECALL, members) for name, members in planted.items()},
        decisions=decisions,
        decisions_produced=len(decisions),
        malformed=sum(cause in MALFORMED for j in judgements[::window] for cause in j.causes()),
    )


def over_runs(
    name: str,
    figure: Callable[[Sequence[RunCounts]], float],
    window: int,
    *,
    higher_is_better: bool,
) -> Statistic:
    """An exact figure of the runs that were made, which is no estimate of anything."""

    def estimate(cases: Sequence[Case], *_: object) -> Estimate:
        if not cases:
            return Estimate(None, 0.0, 0.0)
        value = figure(count_runs(cases, window))
        return Estimate(value, value, value)

    return Statistic(name, estimate, higher_is_better, of="claims")
