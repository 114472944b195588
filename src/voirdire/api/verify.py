"""The gate: does a current receipt admit this judge?"""

from datetime import timedelta
from pathlib import Path

from voirdire.admission.exam import Exam, set_exam
from voirdire.admission.figures import Status
from voirdire.admission.verify import Verification, read_age, verify_exam
from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.api.profiles import find_profile
from voirdire.errors import InputError
from voirdire.judges.pack import Pack


def verify_offline(
    profile: str | None,
    pack: Path | str,
    suite: Path | str | None,
    require: Status | str,
    max_age: timedelta | str | None,
) -> tuple[Exam, Verification]:
    admitting = [status.value for status in Status if status.admitted]
    if require not in admitting:
        raise InputError(f"require {' or '.join(admitting)}; {require!r} admits no judge")
    age = None if max_age is None else read_age(max_age)
    found = Pack(pack)
    exam = set_exam(found.root, *find_profile(found, profile, {"suite": suite}), all_items=True)
    return exam, verify_exam(exam, Status(require), age)


async def verify_async(
    profile: str | None = None,
    *,
    pack: Path | str = ".",
    suite: Path | str | None = None,
    require: Status | str = Status.CONDITIONAL_PASS,
    max_age: timedelta | str | None = None,
    live: bool = False,
) -> Verification:
    """Check that a profile's receipt recomputes, is current and admits the judge.

    The result is true if so, and otherwise lists its `problems`. Without `live` there is no
    call, and none of the pack's code runs.

    Args:
        profile: Its name in the pack's `voirdire.yaml`.
        pack: The folder with `voirdire.yaml`.
        suite: Check the receipt for this suite rather than the profile's own.
        require: The lowest status to accept.
        max_age: The most that the receipt's oldest reply may have aged, such as `"30d"`.
        live: Also check the served model's digest and version, and replay a few items.
    """
    exam, result = verify_offline(profile, pack, suite, require, max_age)
    if live and result:
        from voirdire.admission.drift import check_live

        with start_job(exam.pack) as job:
            await check_live(exam, result, job)
        result.drifted = result.stale
    return result


verify = blocking(verify_async)
