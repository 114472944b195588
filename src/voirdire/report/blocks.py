"""A report as headings, paragraphs and tables of plain text, whatever shows it.

Every string in a block is text: each renderer escapes it for its own medium.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

Tone = Literal["plain", "good", "bad", "unsure", "quiet"]


@dataclass(frozen=True)
class Text:
    """A paragraph, or a table cell. The tone only ever repeats what the words say."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    """Empty for a table of names and values, which has no header."""
    rows: Sequence[Sequence[str | Text]]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = Text | Heading | Table | Bullets


def toned(cell: str | Text) -> Text:
    return cell if isinstance(cell, Text) else Text(cell)


def number(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"


def with_interval(value: float | None, low: float, high: float) -> str:
    if value is None or low == high:
        return number(value)
    return f"{number(value)} [{number(low)}, {number(high)}]"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_counts(counts: Mapping[Any, int]) -> str:
    """As in `3 timeout, 1 refusal`."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def show_time(moment: datetime) -> str:
    """Of a stored time, which is in UTC."""
    return f"{moment:%Y-%m-%d %H:%M} UTC"
