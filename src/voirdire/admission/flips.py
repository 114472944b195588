"""Each probe's flip rate, and how far it exceeds that of plain repetition."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import JsonValue

from voirdire.admission.assessment import figure
from voirdire.admission.evidence import Stream
from voirdire.admission.figures import Figure, Interval
from voirdire.admission.receipt import SuiteBinding, Usage
from voirdire.files.config import Strict
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.probes import REPEAT, FlipRate
from voirdire.judges.profile import Profile
from voirdire.result import Result
from voirdire.stats.estimate import Tails
from voirdire.stats.jackknife import Measure, bounded_mean, difference, number_groups

EXAMPLES_KEPT = 5


class Flip(Strict):
    id: str
    before: JsonValue
    after: JsonValue
    reason: str


class ProbeFigures(Strict):
    flips: Figure
    """A failure on either side counts as a flip in the value, and as none in `best`."""
    excess: Interval | None
    """Over repetition on the same items. The interval allows failures to have gone either way."""
    directions: dict[str, int]
    """How many flips went `to pass` and `to flag`, for a judge that flags."""
    examples: list[Flip]

    @property
    def moves_verdicts(self) -> bool:
        return self.excess is not None and self.excess.low > 0


class Probing(Strict, Result):
    """What `probe` found. It vouches for nothing; a `flip_<probe>` bar in a receipt does."""

    format: Literal["voirdire-probes"] = "voirdire-probes"
    format_version: Literal[1] = 1
    profile: str
    model: str
    suite: SuiteBinding
    items: int
    runs: int
    failures: dict[str, int]
    probes: dict[str, ProbeFigures]
    usage: Usage
    path: Path | None = None
    """Where it was written. The file itself leaves this out."""


def probe_figures(profile: Profile, cases: Sequence[Case]) -> dict[str, ProbeFigures]:
    rates = {rate.probe: rate for rate in profile.measured() if isinstance(rate, FlipRate)}
    found = {}
    for name, rate in rates.items():
        stream = Stream(rate, cases)
        covered = stream.cases
        flips = list(_flips(rate, covered))
        crossings = (
            "to pass" if profile.flags(flip.before) else "to flag"
            for flip in flips
            if profile.flags(flip.before) != profile.flags(flip.after)
        )
        found[name] = ProbeFigures(
            flips=figure(stream, "fixed"),
            excess=_excess(rate, rates[REPEAT], covered) if covered and name != REPEAT else None,
            directions=dict(sorted(Counter(crossings).items(), reverse=True)),
            examples=[*islice({flip.id: flip for flip in flips}.values(), EXAMPLES_KEPT)],
        )
    return found


def _flips(rate: FlipRate, cases: Sequence[Case]) -> Iterator[Flip]:
    for case in cases:
        for judgement in case.judgements:
            if sum(rate.credit(case, judgement)) < 1:
                probed: Judgement = (judgement.parts or {})[rate.probe]
                yield Flip(
                    id=case.id, before=judgement.verdict, after=probed.verdict, reason=probed.reason
                )


def _excess(probe: FlipRate, repeat: FlipRate, cases: Sequence[Case]) -> Interval:
    groups = number_groups(case.group for case in cases)

    def least_and_most(rate: FlipRate) -> list[Measure]:
        credits = np.array([[rate.credit(case, j) for j in case.judgements] for case in cases])
        held, lost = credits.mean(axis=1).T
        return [
            bounded_mean(flips, groups, (0, 1), Tails()) for flips in (1 - held - lost, 1 - held)
        ]

    (least, most), (noise_least, noise_most) = least_and_most(probe), least_and_most(repeat)
    return Interval(
        value=most.value - noise_most.value,
        low=difference(least, noise_most).low,
        high=difference(most, noise_least).high,
    )
