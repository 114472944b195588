"""Bounds on a rate that hold however often one looks: a betting confidence sequence.

To test that a rate is at most m, bet on each group that it does better. If the rate is m or
less, wealth is a non-negative supermartingale, so by Ville's inequality it ever reaches 1/α with
probability at most α. On single items a bet is Wald's likelihood ratio against a rate whose odds
are a given multiple of m's. Wealth is spread over several such multiples.

Receipts are recomputed with these stakes, so changing one changes the receipt format.
"""

from math import exp, log

from voirdire.stats.estimate import last_true
from voirdire.stats.rates import Tally

COMFORTABLE_ODDS = 2.2
"""A judge comfortably past a bar has this multiple of its odds: 0.80 for 0.65, 0.90 for 0.80."""

# Odds multiple → share of the wealth. The timid bets let a judge near the bar prove itself in
# the end. A group's mean varies less than one item does, so groups can bear bolder bets.
_ITEM_STAKES = {1.15: 0.02, 1.5: 0.06, 2.6: 0.72, 6.0: 0.20}
_GROUP_STAKES = {1.15: 0.02, 1.5: 0.08, 2.6: 0.30, 8.0: 0.35, 40.0: 0.25}


def log_likelihood_ratio(tally: Tally, rate: float, odds: float) -> float:
    """The log wealth of one bet, that the odds of a hit are `odds` times those of `rate`."""
    edge = odds - 1
    fair = 1 + edge * rate
    return sum(
        count * log(1 + edge * (hits - rate * size) / (tally.largest * fair))
        for (hits, size), count in tally.groups.items()
    )


def log_wealth(tally: Tally, rate: float) -> float:
    """The evidence that the true rate is above `rate`."""
    stakes = _ITEM_STAKES if tally.largest == 1 else _GROUP_STAKES
    bets = [log(share) + log_likelihood_ratio(tally, rate, odds) for odds, share in stakes.items()]
    best = max(bets)
    return best + log(sum(exp(bet - best) for bet in bets))


def proves_above(tally: Tally, rate: float, tail: float) -> bool:
    return log_wealth(tally, rate) >= -log(tail)


def anytime_lower_bound(tally: Tally, tail: float) -> float:
    """The highest rate that the evidence rules out. Wealth falls as the rate rises."""
    return last_true(lambda rate: proves_above(tally, rate, tail), 0.0, 1.0)
