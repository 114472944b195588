"""A figure with its interval, and the search that inverts a test into a bound."""

from collections.abc import Callable
from typing import NamedTuple


class Tails(NamedTuple):
    """The chance allowed that the truth lies below an interval, and above it."""

    below: float = 0.025
    above: float = 0.025


class Estimate(NamedTuple):
    """`value` is `None` where the data don't define one; the interval is then the whole range."""

    value: float | None
    low: float
    high: float


def last_true(holds: Callable[[float], bool], low: float, high: float, steps: int = 44) -> float:
    """Where `holds` stops being true between `low` and `high`; `low` if it never is."""
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
