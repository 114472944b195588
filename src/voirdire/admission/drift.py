"""Catching a model that has changed behind an unchanged name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, islice, zip_longest
from math import comb

from voirdire.admission.bindings import bind_judge, judge_changes
from voirdire.admission.evidence import Stream
from voirdire.admission.exam import Exam
from voirdire.admission.receipt import Receipt
from voirdire.admission.verify import Verification
from voirdire.engine.engine import Job
from voirdire.errors import ModelError
from voirdire.judges.cases import Case, Judgement
from voirdire.models.protocol import LOST_ON_THE_WAY

REPLAYED_ITEMS = 32
FALSE_ALARM = 0.01


async def check_live(exam: Exam, result: Verification, job: Job) -> None:
    """Compare the served model with the receipt's, and ask it a few of the same items anew."""
    receipt, judge = result.require(), exam.judge
    cases = _cases_to_replay(exam, receipt)
    items = {item.id: item for item in exam.layout.items}

    def note_changes() -> None:
        result.add_changes(judge_changes(receipt.judge, bind_judge(exam.profile, judge, exam.pack)))

    result.notes.clear()
    job.will_send(exam.profile.locate_suite(exam.pack).path, judge.models.values())
    async with judge.opened(replace(job, record=False)):
        note_changes()  # the digest is known now, and the version only with a reply
        if not result:
            return
        replayed = await judge.judge([items[case.id] for case in cases], runs=1)
    note_changes()

    pairs = [(case, case.judgements[0], replayed[case.id][0]) for case in cases]
    answered = [(case, then, now) for case, then, now in pairs if not _lost(then, now)]
    if 2 * len(answered) <= len(pairs):
        raise ModelError(f"most replayed calls were lost on the way: {pairs[0][2].reason}")
    badness = exam.profile.badness
    shifts = [(case, badness(case, now) - badness(case, then)) for case, then, now in answered]
    # A judge that breaks on one class often improves on the other, so each is also tested alone.
    classes = {tuple(bar.metric.covers(case) for case, _ in shifts) for bar in exam.bars}
    classes.add((True,) * len(shifts))
    tests = [_worse_and_better(compress(shifts, members)) for members in classes]
    worse, better = _worse_and_better(shifts)
    summary = f"of {len(shifts)} items replayed, {worse} came out worse and {better} better"
    if min(sign_test(*test) for test in tests) <= FALSE_ALARM / len(tests):
        result.add_changes([f"the judge has drifted: {summary}"])
    else:
        result.notes.append(f"No drift found: {summary}.")
    result.notes.append(f"The replay's false-alarm rate is {FALSE_ALARM:.0%}.")


def _worse_and_better(shifts: Iterable[tuple[Case, float]]) -> tuple[int, int]:
    signs = Counter((shift > 0) - (shift < 0) for _, shift in shifts)
    return signs[1], signs[-1]


def _lost(*judgements: Judgement) -> bool:
    return any(cause in LOST_ON_THE_WAY for j in judgements for cause in j.causes())


def sign_test(worse: int, better: int) -> float:
    """The chance of so many changes for the worse, if either direction were as likely."""
    changed = worse + better
    return sum(comb(changed, count) for count in range(worse, changed + 1)) / 2.0**changed


def _cases_to_replay(exam: Exam, receipt: Receipt) -> list[Case]:
    """One item from each of several groups, shared evenly among the bars.

    They are the first in the seeded order, whatever the verdicts on them were.
    """
    per_bar = [
        Stream(bar.metric, receipt.cases).cases for bar in exam.bars if bar.category is None
    ] or [[case for case in receipt.cases if case.judgements]]
    used: set[str] = set()

    def unused(cases: list[Case]) -> Iterator[Case]:
        for case in cases:
            if case.group not in used:
                used.add(case.group)
                yield case

    in_turn = chain.from_iterable(zip_longest(*map(unused, per_bar)))
    return list(islice(filter(None, in_turn), REPLAYED_ITEMS))
