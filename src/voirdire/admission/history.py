"""Every attempt made in a pack. Trying judge after judge on one suite wears the suite out."""

from datetime import datetime
from pathlib import Path
from typing import Any

from voirdire.admission.bindings import JudgeBinding
from voirdire.admission.exam import Exam
from voirdire.admission.figures import Assessment
from voirdire.admission.receipt import Attempts, Receipt, SuiteBinding
from voirdire.files.journal import Journal, exclusive, read_journal
from voirdire.files.storage import digest

FORMAT_VERSION = 1


def history_path(pack: Path) -> Path:
    return pack / "calibration" / "attempts.jsonl"


async def record_attempt(
    exam: Exam, judge: JudgeBinding, assessment: Assessment, now: datetime, *, keep: bool = True
) -> Attempts:
    """Add a result to the history, unless it only repeats the last, and count the attempts.

    Without `keep`, the result is only counted.
    """
    replies = [engine.ledger.start for engine in exam.judge.engines.values()]
    versions = [identity.version for identity in judge.models.values()]
    test = [exam.profile.bars, exam.profile.runs, exam.design.test]
    # A ledger is one model, prompt and set of options, so its start stands for them all.
    attempt = [replies, versions, judge.grading, test]
    entry: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "profile": exam.name,
        **_items(exam.suite, exam.profile.holdout),
        "attempt": digest(attempt)[:16],
        "status": assessment.status.value,
        "items": assessment.items,
        "runs": exam.profile.runs,
        "metrics": {name: [m.value, m.low, m.high] for name, m in assessment.metrics.items()},
    }
    path = history_path(exam.pack)
    async with exclusive(path):
        earlier = [past for past in read_journal(path) if _same_items(past, entry)]
        own = [past for past in earlier if past.get("profile") == exam.name]
        if (
            keep
            and assessment.items
            and (not own or entry != {key: own[-1].get(key) for key in entry})
        ):
            with Journal(path) as journal:
                journal.append(entry | {"at": now.isoformat()})
    return _count([*earlier, entry], exam.name)


def count_attempts(pack: Path, receipt: Receipt) -> Attempts:
    """The attempts that the history now holds on a receipt's items."""
    items = _items(receipt.suite, receipt.examined_profile().holdout)
    made = [past for past in read_journal(history_path(pack)) if _same_items(past, items)]
    return _count(made, receipt.profile)


def _count(made: list[dict[str, Any]], profile: str) -> Attempts:
    return Attempts(
        profile=len({past.get("attempt") for past in made if past.get("profile") == profile}),
        suite=len({past.get("attempt") for past in made}),
    )


def _items(suite: SuiteBinding, holdout: float | None) -> dict[str, Any]:
    return {
        "suite": suite.source,
        "suite_digest": suite.digest,
        "split": suite.split,
        "holdout": holdout,
    }


def _same_items(past: dict[str, Any], entry: dict[str, Any]) -> bool:
    """Editing or renaming a suite doesn't renew it, and tuning leaves held-out items unworn."""
    same_suite = any(past.get(key) == entry[key] for key in ("suite", "suite_digest"))
    tuning, held = sorted((past, entry), key=lambda attempt: attempt.get("split") != "tune")
    apart = (tuning.get("split"), held.get("split")) == ("tune", "holdout")
    return same_suite and not (apart and (tuning.get("holdout") or 0) >= (held.get("holdout") or 0))
