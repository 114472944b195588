"""Whether a profile's receipt vouches for the judge as it stands now."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from voirdire.admission.bindings import bind_judge, judge_changes
from voirdire.admission.exam import Exam
from voirdire.admission.figures import Status
from voirdire.admission.receipt import Receipt, ReceiptError, read_receipt
from voirdire.admission.store import PARTIAL, receipt_path
from voirdire.errors import InputError, VoirdireError
from voirdire.result import Result

_UNITS = ("hours", "days", "weeks", "seconds", "minutes")


@dataclass
class Verification(Result):
    """The answer to `verify`. It is true only if nothing is wrong."""

    profile: str
    path: Path
    receipt: Receipt | None = None
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was checked live, and what couldn't be checked."""
    stale: bool = False
    drifted: bool = False
    """Whether it was a live check that found it stale."""

    def __bool__(self) -> bool:
        return not self.problems

    @property
    def exit_code(self) -> int:
        only_unsettled = self.receipt and self.receipt.status is Status.INCONCLUSIVE
        return 0 if self else 3 if only_unsettled and len(self.problems) == 1 else 1

    def add_changes(self, changes: list[str]) -> None:
        self.problems += [f"stale: {change}" for change in changes]
        self.stale |= bool(changes)

    def require(self) -> Receipt:
        """The receipt, if it verifies. Otherwise raises `NotVerifiedError`."""
        if self.problems or self.receipt is None:
            raise NotVerifiedError(self)
        return self.receipt


class NotVerifiedError(VoirdireError):
    """A judge was needed that no current receipt admits."""

    def __init__(self, verification: Verification) -> None:
        super().__init__(
            f"the judge {verification.profile} is not verified: {'; '.join(verification.problems)}"
        )
        self.verification = verification


def read_age(age: str | float | timedelta) -> timedelta:
    """A number alone is days. A bare `m` is refused: it could be minutes or months."""
    if isinstance(age, timedelta):
        return age
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([a-z]*)", str(age).strip().lower())
    named = found and found[2] != "m" and [u for u in _UNITS if u.startswith(found[2] or "d")]
    if not (found and named):
        raise InputError(f"{age!r} is no age; write it like 30d, 12h, 2w or 45min")
    return timedelta(**{named[0]: float(found[1])})


def verify_exam(
    exam: Exam, require: Status = Status.CONDITIONAL_PASS, max_age: timedelta | None = None
) -> Verification:
    """Check the exam's receipt with no call, running none of the pack's code."""
    result = Verification(exam.name, receipt_path(exam.pack, exam.name, exam.suite))
    if not result.path.exists():
        result.problems.append(f"there is no receipt at {result.path}")
        return result
    try:
        receipt = result.receipt = read_receipt(result.path)
    except ReceiptError as error:
        result.problems.append(f"the receipt {result.path} is invalid: {error.reason}")
        return result
    now = bind_judge(exam.profile, exam.judge, exam.pack)
    result.add_changes(judge_changes(receipt.judge, now) + _exam_changes(receipt, exam))
    unchecked = {
        identity.model
        for role, identity in receipt.judge.models.items()
        if identity.digest and role in now.models and not now.models[role].digest
    }
    result.notes += [
        f"The digest of {m} wasn't checked; `--live` does that." for m in sorted(unchecked)
    ]
    if not receipt.status.admitted:
        result.problems.append(f"its status is {receipt.status}")
    elif later := overruled_by(receipt, result.path):
        result.problems.append(f"a later run, asked afresh, was {later.status}; examine it again")
    elif require is Status.TRUSTED_BASELINE and receipt.status is not require:
        result.problems.append(f"its status is {receipt.status}, and {require} is required")
    if max_age is not None and (age := datetime.now(UTC) - receipt.oldest_reply_at) > max_age:
        result.problems.append(
            f"its oldest reply is {age / timedelta(days=1):.1f} days old, past the maximum age "
            f"of {max_age / timedelta(days=1):.3g} (`calibrate --fresh` asks anew)"
        )
    return result


def overruled_by(receipt: Receipt, path: Path) -> Receipt | None:
    """A single run is kept beside a receipt of several, but new bad news in it still counts."""
    if not (beside := path.with_suffix(PARTIAL)).exists():
        return None
    later = read_receipt(beside)
    is_news = later.oldest_reply_at > receipt.created_at and not later.cut_short
    same_judge = not judge_changes(receipt.judge, later.judge, served=False)
    return later if is_news and same_judge and later.status.exit_code else None


def _exam_changes(receipt: Receipt, exam: Exam) -> list[str]:
    then, now = receipt.examined_profile(), exam.profile
    changes = [
        f"the setting `{name}` changed"
        for name in now.examined_settings
        if getattr(then, name, None) != getattr(now, name)
    ]
    if now.runs > receipt.runs:
        changes.append(f"the profile asks for {now.runs} runs, and the receipt has {receipt.runs}")
    if receipt.suite.digest != exam.suite.digest:
        changes.append(f"the suite {exam.suite.source} changed")
    elif not changes and receipt.suite.excluded == exam.suite.excluded:
        stated, actual = (
            {case.id: (case.expected, case.category) for case in cases}
            for cases in (receipt.cases, exam.layout.cases)
        )
        if stated != actual:
            changes.append("the receipt's items aren't those of the suite")
    return changes
