"""Loading a judge for production."""

from datetime import timedelta
from pathlib import Path

from voirdire.admission.figures import Status
from voirdire.admission.production import VerifiedJudge
from voirdire.api.verify import verify_offline


def load(
    profile: str,
    *,
    pack: Path | str = ".",
    suite: Path | str | None = None,
    require: Status | str = Status.CONDITIONAL_PASS,
    max_age: timedelta | str | None = None,
) -> VerifiedJudge:
    """The judge as a callable, if its receipt verifies and the served model is the one examined.

        judge = voirdire.load("support")
        if judge(claim=claim, evidence=evidence).flagged:
            ...

    The arguments are those of `verify`.

    Raises:
        NotVerifiedError: If no current receipt admits the judge.
    """
    return VerifiedJudge(*verify_offline(profile, pack, suite, require, max_age))
