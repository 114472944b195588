"""What is wrong with an assessor, in the words that its author needs to mend the prompt."""

from collections.abc import Iterator, Mapping

import numpy as np

from voirdire.gym.records import Figure
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.stats.jackknife import Floats

LOW_ZONE, HIGH_ZONE = 0.4, 0.6
"""The shares of the scale at which its low part ends and its high part begins."""
LEAN_ENTRIES, LEAN_SHARE, LEAN_ODDS = 3, 1 / 3, 4
"""A lean takes this many misses a run on one side, this share of the scores, and these odds."""


def diagnose(sheet: ScoreSheet, figures: Mapping[str, Figure]) -> list[str]:
    """Statements about the scores that were given, each with the count behind it."""
    scores = sheet.scores[~np.isnan(sheet.scores)]
    if not len(scores):
        return ["Never gives a score: every call failed."]
    if len(sheet.scores) > 1 and np.ptp(scores) == 0 and np.ptp(sheet.midpoints) > 0:
        return [f"Gives {scores[0]:g} to every entry, so kendall_tau is undefined."]
    leans = list(_leans(sheet))
    return [
        *_reach(sheet, scores),
        *leans,
        *_favourite(scores, figures["cluster"]),
        *_order(figures["kendall_tau"], figures["range_accuracy"], bool(leans)),
    ]


def show_entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count:,} entries"


def _reach(sheet: ScoreSheet, scores: Floats) -> Iterator[str]:
    answered = sheet.ranges[~np.isnan(sheet.scores).all(axis=1)]
    if higher := int((answered[:, 0] > scores.max()).sum()):
        entries = show_entries(higher)
        yield f"Never scores above {scores.max():g}, though {entries} should be higher."
    if lower := int((answered[:, 1] < scores.min()).sum()):
        entries = show_entries(lower)
        yield f"Never scores below {scores.min():g}, though {entries} should be lower."


def _leans(sheet: ScoreSheet) -> Iterator[str]:
    bottom, top = sheet.scale
    low, high = (round(bottom + share * (top - bottom), 9) for share in (LOW_ZONE, HIGH_ZONE))
    gaps, midpoints = sheet.gaps, sheet.midpoints[:, 0]
    zones = {
        f"below {low:g}": gaps[midpoints < low],
        f"from {low:g} to {high:g}": gaps[(low <= midpoints) & (midpoints <= high)],
        f"above {high:g}": gaps[midpoints > high],
    }
    for sign, fault, side in ((1, "generous", "over"), (-1, "harsh", "under")):
        leaning = {zone: sign * part for zone, part in zones.items() if _leans_up(sign * part)}
        if len(leaning) == len(zones):
            leaning = {"throughout": sign * gaps}
        for zone, part in leaning.items():
            misses = part[part > 0]
            usual = float(f"{misses.mean():.2g}")
            yield (
                f"Too {fault} {zone}: {len(misses):,} of {part.size:,} scores lie {side} "
                f"their range, by {usual:g} on average."
            )


def _leans_up(gaps: Floats) -> bool:
    over, under = int((gaps > 0).sum()), int((gaps < 0).sum())
    return over >= max(LEAN_ENTRIES * gaps.shape[1], LEAN_SHARE * gaps.size, LEAN_ODDS * under)


def _favourite(scores: Floats, cluster: Figure) -> Iterator[str]:
    values, counts = np.unique(scores, return_counts=True)
    if len(scores) >= LEAN_ENTRIES and (share := counts.max() / len(scores)) >= cluster.target:
        yield f"Favours one score: {share:.0%} of its scores are {values[counts.argmax()]:g}."


def _order(tau: Figure, accuracy: Figure, leans: bool) -> Iterator[str]:
    if tau.low is None or tau.high is None or tau.value is None or tau.best != tau.value:
        return  # with failures counted in, τ says little about the scores that were given
    if tau.high < 0:
        yield "Ranks entries backwards: the higher the range, the lower the score."
    elif tau.low <= 0 and tau.verdict == "missed":
        yield "Shows no sign of telling high entries from low ones."
    elif tau.value > tau.target and accuracy.verdict == "missed":
        yield (
            "Ranks entries well but places them wrongly: mend the rubric's anchors."
            if leans
            else "Ranks entries well, and misses with no clear lean: look for noise with --runs."
        )
