"""What an exam will need and cost, worked out with no call."""

from math import ceil

from voirdire.admission.bars import Trial, set_trials
from voirdire.admission.evidence import Test
from voirdire.admission.exam import Exam
from voirdire.files.config import Strict
from voirdire.judges.metrics import Rate
from voirdire.models.protocol import count_characters
from voirdire.result import Result
from voirdire.stats.betting import COMFORTABLE_ODDS
from voirdire.stats.sizing import NINE_IN_TEN, items_for_rate

CHARACTERS_PER_TOKEN = 4


class Need(Strict):
    """The items that one bar needs, for judges that err independently."""

    bar: str
    of: str
    available: int
    fewest: int | None
    """For a flawless judge."""
    comfortable: float | None
    """The value of a judge comfortably past the bar, which the next two assume."""
    typical: int | None
    nine_in_ten: int | None


class Spending(Strict):
    items: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Plan(Strict, Result):
    profile: str
    suite: str
    runs: int
    test: Test
    needs: list[Need]
    typical: Spending
    """For a judge comfortably past its bars, with nothing yet in the ledger."""
    most: Spending
    reply_tokens: int
    """The length assumed for a reply."""
    warnings: list[str]


def plan_exam(exam: Exam) -> Plan:
    trials = set_trials(exam.bars, exam.layout.cases, exam.design.test)
    needs = [_need(trial) for trial in trials]
    most = _spending(exam)
    share = 1.0
    if exam.design.test == "sequential":
        wanted = set()
        for trial, need in zip(trials, needs, strict=True):
            members = [case.id for group in trial.stream.groups for case in group]
            wanted.update(members[: need.typical])
        share = len(wanted) / len(exam.layout.cases)
    return Plan(
        profile=exam.name,
        suite=exam.suite.source,
        runs=exam.profile.runs,
        test=exam.design.test,
        needs=needs,
        typical=Spending.model_validate(
            {
                name: value and (value * share if name == "cost" else ceil(value * share - 1e-9))
                for name, value in most
            }
        ),
        most=most,
        reply_tokens=exam.judge.reply_tokens,
        warnings=exam.warnings(),
    )


def _need(trial: Trial) -> Need:
    bar, layout = trial.bar, trial.stream.layout()
    fewest = typical = nine_in_ten = comfortable = None
    if isinstance(bar.metric, Rate) and bar.rule != "point" and 0 < trial.target < 1:
        odds = COMFORTABLE_ODDS * trial.target / (1 - trial.target)
        rate = odds / (1 + odds)
        comfortable = rate if bar.metric.higher_is_better else 1 - rate
        fewest = items_for_rate(layout, 1.0, trial.proven_by)
        typical = items_for_rate(layout, rate, trial.proven_by)
        nine_in_ten = items_for_rate(layout, rate, trial.proven_by, NINE_IN_TEN)
    if bar.rule == "floor":  # it passes on the observed rate, so it never needs more than it has
        fewest, typical, nine_in_ten = (
            min(count or trial.stream.size, trial.stream.size)
            for count in (fewest, typical, nine_in_ten)
        )
    return Need(
        bar=f"{bar.metric.name} in {bar.category}" if bar.category else bar.name,
        of=bar.metric.of,
        available=trial.stream.size,
        fewest=fewest,
        comfortable=comfortable,
        typical=typical,
        nine_in_ten=nine_in_ten,
    )


def _spending(exam: Exam) -> Spending:
    calls, tokens, costs = 0, 0.0, []
    asked = exam.prober.planned(exam.layout.items) if exam.prober else exam.layout.items
    for role, request in exam.judge.requests(asked):
        prompt = count_characters(request.messages) / CHARACTERS_PER_TOKEN
        calls, tokens = calls + 1, tokens + prompt
        if prices := exam.judge.models[role].prices:
            costs.append(prices.cost(prompt, exam.judge.reply_tokens))
    runs = exam.profile.runs
    return Spending(
        items=len(exam.layout.items),
        calls=calls * runs,
        input_tokens=ceil(tokens * runs),
        output_tokens=calls * runs * exam.judge.reply_tokens if tokens else 0,
        cost=sum(costs) * runs if costs else None,
    )
