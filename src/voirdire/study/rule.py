"""From an interval to a reading, and from readings to what they may be taken to mean."""

from enum import StrEnum

from voirdire.stats.jackknife import Floats


class Verdict(StrEnum):
    """What an own − sibling interval says."""

    CARRIES = "carries"
    """A half-split contrast larger than the SESOI."""
    REVERSED = "reversed"
    NONE = "none"
    """No contrast as large as the SESOI."""
    INCONCLUSIVE = "inconclusive"
    UNREADABLE = "unreadable"
    """Too few changes are left for an interval."""


class Attribution(StrEnum):
    """What the near-duplicate re-read credits."""

    CONVENTIONS = "conventions"
    NEAR_DUPLICATES = "near_duplicates"
    UNCHANGED = "unchanged"
    """The readings agree, and find no contrast to credit."""
    UNKNOWN = "unknown"


_INTERPRETATIONS = {
    (Verdict.CARRIES, Verdict.NONE): (
        "Conventions can be had at inference time, and adapters at this training size miss them."
    ),
    (Verdict.NONE, Verdict.NONE): "Neither method finds a convention at the half boundary.",
    (Verdict.NONE, Verdict.CARRIES): "The adapters hold something that retrieval misses.",
}


def read_interval(low: float, high: float, sesoi: float) -> Verdict:
    if low > sesoi:
        return Verdict.CARRIES
    if high < -sesoi:
        return Verdict.REVERSED
    if low > -sesoi and high < sesoi:
        return Verdict.NONE
    return Verdict.INCONCLUSIVE


def p_value(draws: Floats, sesoi: float) -> float:
    """The least α at which the draws' 1 − α percentile interval is conclusive."""
    against = min(
        (draws <= sesoi).sum(),
        (draws >= -sesoi).sum(),
        max((draws <= -sesoi).sum(), (draws >= sesoi).sum()),
    )
    return min(1.0, 2 * (int(against) + 1) / len(draws))


def attribute(reading: Verdict, reread: Verdict) -> Attribution:
    if reread is Verdict.UNREADABLE:
        return Attribution.UNKNOWN
    if reread is not reading:
        return Attribution.NEAR_DUPLICATES
    return Attribution.CONVENTIONS if reading is Verdict.CARRIES else Attribution.UNCHANGED


def interpret(retrieval: Verdict, attribution: Attribution, adapters: Verdict) -> str | None:
    """The registered meaning, if there is one. Inconclusive is never taken for "does not"."""
    if attribution in (Attribution.NEAR_DUPLICATES, Attribution.UNKNOWN):
        return None
    return _INTERPRETATIONS.get((retrieval, adapters))
