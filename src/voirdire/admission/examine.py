"""Running an exam, and drawing up its receipt."""

from datetime import UTC, datetime
from heapq import nlargest

from voirdire.admission.assessment import assess
from voirdire.admission.bindings import bind_judge
from voirdire.admission.exam import Exam
from voirdire.admission.history import record_attempt
from voirdire.admission.labels import count_changed_after_verdict
from voirdire.admission.receipt import FORMAT_VERSION, Miss, Receipt, Usage
from voirdire.admission.stopping import rounds
from voirdire.engine.engine import Job
from voirdire.judges.judge import Judge
from voirdire.judges.text import as_text, clip
from voirdire.version import __version__

MISSES_LISTED = 10
_SHOWN_CHARACTERS = 300


async def judge_cases(exam: Exam, job: Job) -> None:
    """Fill in the exam's cases, until the stopping rule or the budget says stop."""
    cases = {case.id: case for case in exam.layout.cases}
    items = {item.id: item for item in exam.layout.items}
    asker = exam.prober or exam.judge
    job.will_send(exam.profile.locate_suite(exam.pack).path, exam.judge.models.values())
    async with exam.judge.opened(job):
        for wanted in rounds(exam.bars, exam.layout.cases, exam.design.test):
            judged = await asker.judge([items[case.id] for case in wanted], exam.profile.runs)
            for item_id, judgements in judged.items():
                cases[item_id].judgements = cases[item_id].judgements or judgements
            if job.budget.exhausted:
                break


async def examine(exam: Exam, job: Job) -> Receipt:
    """Judge the items, count the attempt, and return the receipt, not yet saved."""
    for warning in exam.warnings():
        job.progress.note(warning)
    await judge_cases(exam, job)
    return await draw_up(exam)


async def draw_up(exam: Exam, *, in_history: bool = True) -> Receipt:
    """The receipt for an exam's cases as they stand."""
    judge, profile = exam.judge, exam.profile
    assessment = assess(profile, exam.layout.cases, exam.design)
    binding = bind_judge(profile, judge, exam.pack)
    now = datetime.now(UTC)
    times = (answer.at for answers in judge.answers.values() for answer in answers.values())
    return Receipt(
        **dict(assessment),
        format_version=FORMAT_VERSION,
        voirdire_version=__version__,
        profile=exam.name,
        kind=profile.kind,
        runs=profile.runs,
        design=exam.design,
        judge=binding,
        suite=exam.suite,
        attempts=await record_attempt(exam, binding, assessment, now, keep=in_history),
        labels_changed_after_verdict=count_changed_after_verdict(exam),
        created_at=now,
        oldest_reply_at=datetime.fromtimestamp(min(times, default=now.timestamp()), UTC),
        usage=usage_of(judge),
        warnings=exam.warnings(),
        misses=[] if exam.suite.split == "holdout" else _worst_misses(exam),
        settings=profile.model_dump(mode="json"),
        cases=list(exam.layout.cases),
    )


def usage_of(judge: Judge) -> Usage:
    everything = [answer for answers in judge.answers.values() for answer in answers.values()]
    costs = [
        prices.cost(answer.reply.input_tokens, answer.reply.output_tokens)
        for role, answers in judge.answers.items()
        if (prices := judge.models[role].prices)
        for answer in answers.values()
    ]
    return Usage(
        calls=len(everything),
        input_tokens=sum(answer.reply.input_tokens for answer in everything),
        output_tokens=sum(answer.reply.output_tokens for answer in everything),
        cost=sum(costs) if costs else None,
        seconds=sum(answer.seconds for answer in everything),
    )


def _worst_misses(exam: Exam) -> list[Miss]:
    scored = (
        (exam.profile.total_badness(case), case, item)
        for case, item in zip(exam.layout.cases, exam.layout.items, strict=True)
    )
    misses = []
    for total, case, item in nlargest(MISSES_LISTED, scored, key=lambda entry: entry[0]):
        if total > 0:
            worst = exam.profile.worst_run(case)
            misses.append(
                Miss(
                    id=case.id,
                    expected=case.expected,
                    verdict=worst.verdict,
                    failure=worst.failure,
                    reason=worst.reason,
                    shown={
                        name: clip(as_text(value), _SHOWN_CHARACTERS)
                        for name, value in exam.judge.seen(item).items()
                    },
                )
            )
    return misses
