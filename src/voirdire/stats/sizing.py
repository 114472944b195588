"""How many items it takes for a bound to clear a bar."""

from collections.abc import Callable
from math import ceil, comb, exp, log, sqrt

from voirdire.stats.estimate import last_true
from voirdire.stats.rates import Tally

MOST_ITEMS = 1_000_000
NINE_IN_TEN = 1.2816
"""Standard errors by which a sample falls short of its rate one time in ten."""
_LARGEST_GROUP_ENUMERATED = 50

Clears = Callable[[Tally], bool]


def items_to_clear(tally_of: Callable[[float], Tally], clears: Clears) -> int | None:
    """The fewest items at which `tally_of(items)` clears; `None` past `MOST_ITEMS`."""
    if not clears(tally_of(MOST_ITEMS)):
        return None
    short = last_true(lambda size: not clears(tally_of(exp(size))), 0, log(MOST_ITEMS), steps=32)
    return ceil(exp(short))


def items_at_this_pace(tally: Tally, clears: Clears) -> int | None:
    """The items needed in all, if further groups look like those seen."""
    if not tally.groups:
        return None
    return items_to_clear(lambda items: tally.scaled(items / tally.items), clears)


def items_for_rate(layout: Tally, rate: float, clears: Clears, margin: float = 0) -> int | None:
    """The items that a judge at `rate` needs, in groups sized like those of `layout`.

    The judge errs independently, and its sample falls `margin` standard errors short.
    """

    def tally_of(items: float) -> Tally:
        seen = max(0.0, rate - margin * sqrt(rate * (1 - rate) / items))
        return _expected(layout, seen).scaled(items / layout.items)

    return items_to_clear(tally_of, clears) if layout.groups else None


def _expected(layout: Tally, rate: float) -> Tally:
    groups: dict[tuple[float, int], float] = {}
    for (_, size), count in layout.groups.items():
        if size > _LARGEST_GROUP_ENUMERATED:
            chances = {rate * size: 1.0}
        else:
            chances = {
                float(hits): comb(size, hits) * rate**hits * (1 - rate) ** (size - hits)
                for hits in range(size + 1)
            }
        for hits, chance in chances.items():
            groups[hits, size] = groups.get((hits, size), 0) + count * chance
    return Tally(groups, layout.largest)
