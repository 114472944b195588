"""What is measured of a judge that picks between two candidates, shown in both orders.

A verdict is `[original, swapped]`: the winner in each order, named as in the suite whichever
position it was shown in. `None` stands for an order that gave no verdict.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from voirdire.judges.cases import Case, Judgement
from voirdire.judges.metrics import Metric, Rate, Statistic, count_confusion
from voirdire.stats.estimate import Estimate, Tails

TIE = "tie"
WINNERS = ("A", "B", TIE)
UNSWAPPED = {"A": "B", "B": "A", TIE: TIE}
"""From a winner named by its position in the swapped order to its name in the suite."""


def both_orders(original: Judgement, swapped: Judgement) -> Judgement:
    """One judgement from two whose verdicts both name the winner as the suite does."""
    seconds = original.seconds + swapped.seconds
    if original.failure and swapped.failure:
        return Judgement(None, original.reason, original.failure, seconds, {"swapped": swapped})
    orders = {"original": original, "swapped": swapped}
    failed = {name: order for name, order in orders.items() if order.failure}
    reason = " | ".join(f"{name}: {order.reason}" for name, order in orders.items() if order.reason)
    return Judgement([original.verdict, swapped.verdict], reason, None, seconds, failed or None)


def winners(judgement: Judgement) -> Sequence[str | None]:
    verdict: Any = judgement.verdict
    return verdict or (None, None)


@dataclass(frozen=True)
class _PairRate(Rate):
    """An order with no verdict costs only what its verdict could have changed."""

    def credit(self, case: Case, judgement: Judgement) -> tuple[float, float]:
        possible = product(*(WINNERS if won is None else (won,) for won in winners(judgement)))
        credits = [self.right(case, verdict) for verdict in possible]
        return min(credits), max(credits) - min(credits)


def _lean(cases: Sequence[Case], tails: Tails, against: bool) -> Estimate:
    """The share of verdicts for the first position, less the share for the second.

    Neither direction is the judge's way, so a failure picks no side in the value, and each end of
    the interval allows for its having picked that end's.
    """

    from voirdire.judges.case_table import CaseTable  # numpy is slow to import
    from voirdire.stats.jackknife import bounded_mean, difference

    if not cases:
        return Estimate(None, -1.0, 1.0)
    table = CaseTable.of(cases)
    toward_first = ({"A": 1, TIE: 0.5, "B": 0}, {"B": 1, TIE: 0.5, "A": 0})

    def estimate(failure: float) -> Estimate:
        def share(case: Case) -> float:
            return sum(
                failure if won is None else position[won]
                for judgement in case.judgements
                for position, won in zip(toward_first, winners(judgement), strict=True)
            ) / (2 * len(case.judgements))

        # As one rate, each consistent pair would be a half, and so pass for a coin flip.
        leans = 2 * table.each(share) - 1
        first = bounded_mean(leans.clip(0), table.groups, (0, 1), tails)
        second = bounded_mean((-leans).clip(0), table.groups, (0, 1), Tails(*reversed(tails)))
        lean = difference(first, second)
        return Estimate(lean.value, max(lean.low, -1.0), min(lean.high, 1.0))

    failed = any(None in winners(j) for case in table.distinct for j in case.judgements)
    value, low, high = estimate(0.5)
    if failed:
        low, high = estimate(0).low, estimate(1).high
    return Estimate(value, low, high)


LEAN = Statistic("lean", _lean, of="pairs")
METRICS: Sequence[Metric] = (
    _PairRate("accuracy", lambda case, won: won.count(case.expected) / 2, of="pairs"),
    _PairRate("consistency", lambda _, won: won[0] == won[1], of="pairs"),
    _PairRate("both_right", lambda case, won: won[0] == won[1] == case.expected, of="pairs"),
    LEAN,
)


def confusion(cases: Sequence[Case]) -> dict[str, dict[str, int]]:
    """Each order counts once."""
    verdicts = ((c.expected, won) for c in cases for j in c.judgements for won in winners(j))
    return count_confusion(WINNERS, verdicts)
