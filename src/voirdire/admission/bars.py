"""Bars against their evidence: passed, failed or still open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from voirdire.admission.evidence import BOUNDS, Stream, Test, by_category
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Bar, Rate
from voirdire.stats.betting import proves_above
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.rates import Tally

Outcome = Literal["passed", "failed", "open"]

PASS_TAIL: dict[Test, float] = {"sequential": 0.05, "fixed": 0.025}
"""The chance that a judge exactly on a bar passes it. Admission needs every bar, so more bars
don't add to that chance."""
FAIL_BUDGET = 0.05
"""The chance that a judge that meets every bar is failed, shared among them."""
FLOORS_SHARE = 0.2
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Trial:
    """One bar, its evidence, and the errors allowed on each side."""

    bar: Bar
    stream: Stream
    test: Test
    pass_tail: float
    fail_tail: float

    @property
    def target(self) -> float:
        """For a rate: the share of verdicts that must count for the judge."""
        return self.bar.threshold if self.bar.metric.higher_is_better else 1 - self.bar.threshold

    @property
    def tails(self) -> Tails:
        tails = Tails(self.pass_tail, self.fail_tail)
        return tails if self.bar.metric.higher_is_better else Tails(*reversed(tails))

    def estimate(self) -> Estimate:
        """With every failure against the judge."""
        return self.stream.estimate(self.test, self.tails)

    def meets(self, value: float | None) -> bool:
        if value is None:
            return False
        margin = value - self.bar.threshold
        return (margin if self.bar.metric.higher_is_better else -margin) >= -_ROUNDING

    def proven_by(self, tally: Tally) -> bool:
        return self._above(tally, self.target, self.pass_tail)

    def refuted_by(self, tally: Tally) -> bool:
        return self._above(tally.complement(), 1 - self.target, self.fail_tail)

    def _above(self, tally: Tally, rate: float, tail: float) -> bool:
        if self.test == "sequential":
            return proves_above(tally, rate, tail)
        return BOUNDS[self.test](tally, tail) > rate

    def outcome(self) -> Outcome:
        stream, rule = self.stream, self.bar.rule
        if self.test == "fixed" and not stream.finished:
            return "open"  # a fixed-size interval may be read only at its fixed size
        if rule != "proven" and self._observed_to_hold():
            return "passed"
        if rule == "point" and stream.finished:
            return "failed"
        if isinstance(self.bar.metric, Rate):
            proven, refuted = self.proven_by(stream.tally()), self.refuted_by(stream.tally())
        else:
            value, low, high = self.estimate()
            proven = value is not None and self.meets(low) and self.meets(high)
            refuted = not (self.meets(low) or self.meets(high))
        if refuted:
            return "failed"
        # An interval may settle a floor early, but never overrules the whole category's rate.
        return "passed" if proven and (rule == "proven" or not stream.finished) else "open"

    def _observed_to_hold(self) -> bool:
        """Whether the value over all its items meets the bar, whatever the unjudged ones do."""
        stream = self.stream
        if isinstance(self.bar.metric, Rate):
            return stream.size > 0 and stream.tally().hits / stream.size >= self.target - _ROUNDING
        return stream.finished and self.meets(stream.observed())


def set_trials(bars: Sequence[Bar], cases: Sequence[Case], test: Test) -> list[Trial]:
    """Pair each bar with its evidence, and share out the chance of a false failure."""
    rules = [bar.rule for bar in bars]
    floors, proofs = rules.count("floor"), rules.count("proven")
    floor_budget = FAIL_BUDGET * (FLOORS_SHARE if proofs else 1) if floors else 0
    fail_tail = {
        "floor": floor_budget / max(floors, 1),
        "proven": (FAIL_BUDGET - floor_budget) / max(proofs, 1),
        "point": Tails().above,
    }
    categories = by_category(cases) if any(bar.category for bar in bars) else {}
    return [
        Trial(
            bar,
            Stream(bar.metric, categories[bar.category] if bar.category else cases),
            test,
            PASS_TAIL[test],
            min(fail_tail[bar.rule], Tails().above),
        )
        for bar in bars
    ]
