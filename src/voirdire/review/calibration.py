"""A reviewer's exam: the common one, with a receipt for each run and the structural checks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import date
from pathlib import Path

from voirdire.admission.exam import Exam
from voirdire.admission.examine import draw_up, examine
from voirdire.admission.receipt import Receipt, ReceiptError, read_receipt_data
from voirdire.admission.store import receipt_path
from voirdire.engine.engine import Job
from voirdire.judges.review.decisions import by_claim
from voirdire.judges.review.profile import DEFAULT_SUITE
from voirdire.judges.review.reviewer import Reading, Reviewer, claim_of
from voirdire.review.evidence import (
    CitingClaim,
    Evidence,
    Source,
    SourceCard,
    read_open_contradictions,
)
from voirdire.review.reading import read_records
from voirdire.review.receipts import Structural, with_review_keys
from voirdire.review.structural import structural_faults


class _SuiteSource(SourceCard):
    text: str


async def examine_reviewer(exam: Exam, job: Job, save: Callable[[Receipt, Path], None]) -> Receipt:
    """Examine a reviewer, saving each of several runs as it ends. The aggregate isn't saved."""
    assert isinstance(exam.judge, Reviewer)
    structural = _structural(exam)
    path = receipt_path(exam.pack, exam.name, exam.suite)
    folder = _runs_folder(exam, path)
    saved: list[Path] = []

    async def save_run(run: int, readings: Sequence[Reading]) -> None:
        receipt = await draw_up(_one_run(exam, readings), in_history=False)
        saved.append(folder / f"run-{run:03}.json")
        save(with_review_keys(receipt, structural, []), saved[-1])

    if exam.profile.runs > 1:
        exam.judge.after_run = save_run
    receipt = await examine(exam, job)
    if len(saved) == exam.profile.runs:
        for file in folder.glob("run-[0-9][0-9][0-9].*"):
            if file.with_suffix(".json") not in saved:  # left by a calibration with more runs
                file.unlink()
    names = [file.relative_to(path.parent).as_posix() for file in saved]
    return with_review_keys(receipt, structural, names)


def _one_run(exam: Exam, readings: Sequence[Reading]) -> Exam:
    judged = {key: value for reading in readings for key, value in reading.judgements().items()}
    cases = [replace(case, judgements=[judged[case.id]]) for case in exam.layout.cases]
    judge = copy(exam.judge)
    judge.answers = {role: {} for role in judge.models}
    for reading in readings:
        for role, answer in reading.answers.items():
            judge.answers[role][answer.key] = answer
    profile = exam.profile.model_copy(update={"runs": 1})
    return replace(exam, profile=profile, judge=judge, layout=replace(exam.layout, cases=cases))


def _runs_folder(exam: Exam, path: Path) -> Path:
    """`runs/`, or a folder within it once another suite's runs are there."""
    plain = path.parent / "runs"
    if (own := plain / path.stem).exists():
        return own
    with suppress(ReceiptError):
        if (first := plain / "run-001.json").exists():
            data = read_receipt_data(first)
            held = data.get("suite") or {"source": data.get("fixture"), "split": "whole"}
            if (held.get("source"), held.get("split")) != (exam.suite.source, exam.suite.split):
                return own
    return plain


def _structural(exam: Exam) -> Structural:
    """What the structural checks flag in a suite that has sources for them to read."""
    if exam.profile.suite != DEFAULT_SUITE:
        return {}
    folder = exam.profile.locate_suite(exam.pack).path.parent
    cards = read_records(folder / "sources.jsonl", _SuiteSource)
    sources = {card.source_id: Source(card, [card.text]) for card in cards}
    claims = [
        CitingClaim.model_validate(claim_of(item.id, item.fields).model_dump())
        for item in exam.layout.items
    ]
    evidence = Evidence(sources, read_open_contradictions(folder))
    flags = by_claim(f for f in structural_faults(claims, evidence, date.today()) if f.flags)
    return {key: [(f.category, f.severity) for f in faults] for key, faults in flags.items()}
