"""Expected ranges of scores, as people write them."""

import re
import reprlib
from collections.abc import Sequence
from typing import Any

from voirdire.errors import suggest
from voirdire.files.rows import fold
from voirdire.files.tables import read_list, read_number

Range = tuple[float, float]

_NUMBER = r"[+−-]?(?:\d+(?:[.,]\d+)?|\.\d+)"
_SPAN = re.compile(rf"({_NUMBER})\s*(?:[-‐‑–—−]|\.\.|to)\s*({_NUMBER})", re.IGNORECASE)
_PLAIN = {int, float}
_PAIR = re.compile(r"\d,\d")


def read_span(value: Any) -> Range:
    """`[7, 9]`, `7-9` or one number, with both ends included. Anything else is a `ValueError`."""
    ends = _ends(value.strip()) if isinstance(value, str) else value
    if not isinstance(ends, list | tuple):
        ends = [ends]
    try:
        if len(ends) not in (1, 2):
            raise ValueError
        low, high = read_number(ends[0]), read_number(ends[-1])
    except ValueError:
        shown = reprlib.repr(value)
        raise ValueError(f"{shown} is not a range; write it as 7-9, [7, 9] or 8") from None
    if low > high:
        raise ValueError(f"{low:g}-{high:g} runs backwards; write {high:g}-{low:g}")
    return low, high


def _ends(text: str) -> Sequence[Any]:
    if text.startswith("["):
        return read_list(text)
    if span := _SPAN.fullmatch(text):
        return span.groups()
    if _PAIR.search(text) and text.count(",") == 1:
        low, high = text.split(",")
        raise ValueError(f"{text!r} is ambiguous; write {low}-{high} or {low}.{high}")
    return [text]


def read_range(value: Any, scale: Range) -> Range:
    """A range that lies on the scale."""
    # Nearly every range is two plain numbers, and a corpus has tens of thousands.
    if type(value) is list and len(value) == 2:
        low, high = value
        if {type(low), type(high)} <= _PLAIN and scale[0] <= low <= high <= scale[1]:
            return float(low), float(high)
    low, high = read_span(value)
    if low < scale[0] or high > scale[1]:
        raise ValueError(f"{show_range((low, high))} is off the scale of {show_range(scale)}")
    return low, high


def show_range(ends: Sequence[float]) -> str:
    low, high = ends
    if low == high:
        return f"{low:g}"
    return f"{low:g} to {high:g}" if low < 0 else f"{low:g}-{high:g}"


def find_dimension(name: str, dimensions: Sequence[str], *, by_prefix: bool = False) -> str:
    """The dimension that `name` spells, in any case and with any word breaks."""
    if name in dimensions:
        return name
    key = fold(name)
    found = [dimension for dimension in dimensions if fold(dimension) == key]
    if not found and by_prefix and key:
        found = [dimension for dimension in dimensions if fold(dimension).startswith(key)]
    if len(found) > 1:
        raise ValueError(f"{name!r} could be {' or '.join(found)}; spell more of it")
    if not found:
        raise ValueError(f"unknown dimension {name!r}; {suggest(name, dimensions)}")
    return found[0]


def plain_number(number: float) -> float:
    """A whole number as an `int`, so that JSON and YAML write 7 and not 7.0."""
    return int(number) if float(number).is_integer() else number
