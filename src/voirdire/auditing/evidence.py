"""An audit's rows as numbers: all that its figures are computed from."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.auditing.table import Selection
from voirdire.judges.ranges import Range
from voirdire.stats.distinct import Numbers
from voirdire.stats.jackknife import Floats

CAUSES = ("", "empty", "unreadable", "off_scale", "refusal", "truncated")
"""Why a cell holds no verdict. Receipts store the position, so add only at the end."""
CUSTOMARY_SCALES = ((0.0, 1.0), (1.0, 5.0), (0.0, 10.0), (0.0, 100.0))


def span(*values: Floats) -> Range:
    low = min(float(np.fmin.reduce(part, axis=None, initial=np.inf)) for part in values)
    return low, max(float(np.fmax.reduce(part, axis=None, initial=-np.inf)) for part in values)


def customary_scale(*values: Floats) -> Range:
    """The narrowest usual scale that holds the values, or else their own span."""
    low, high = span(*values)
    fitting = (scale for scale in CUSTOMARY_SCALES if scale[0] <= low and high <= scale[1])
    return next(fitting, (low, high if high > low else low + 1))


def intended_scale(marks: Collection["Marks"]) -> Range:
    """A guessed scale without its strays, such as a -1 or a 999 among scores from 1 to 5."""
    scale = customary_scale(*(part for m in marks for part in (m.low, m.high, m.verdicts)))
    if scale in CUSTOMARY_SCALES:
        return scale
    low, high = usual = customary_scale(*(end for m in marks for end in (m.low, m.high)))
    inside = sum(((low <= m.verdicts) & (m.verdicts <= high)).sum() for m in marks)
    scored = sum((~np.isnan(m.verdicts)).sum() for m in marks)
    return usual if usual in CUSTOMARY_SCALES and 2 * inside > scored else scale


@dataclass(frozen=True)
class Marks:
    """One dimension, a row a verdict. Labels are numbered, and NaN stands for nothing."""

    low: Floats
    """The known answers, a column a rater."""
    high: Floats
    """The same array, unless the answers are ranges."""
    verdicts: Floats
    """One column, or for a pair one for each order."""
    causes: NDArray[np.int8]

    @property
    def answered(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.low).all(axis=1))

    @property
    def ratings(self) -> Floats:
        return self.low if self.high is self.low else (self.low + self.high) / 2

    def ends(self, slack: float | None) -> tuple[Floats, Floats]:
        """Each row's expected range of scores: from its lowest rating to its highest, widened."""
        low, high = np.fmin.reduce(self.low, axis=1), np.fmax.reduce(self.high, axis=1)
        return low - (slack or 0), high + (slack or 0)

    def differ_from(self, others: Numbers) -> NDArray[np.bool_]:
        """For each row, whether its known answers aren't those of the row named."""
        alike = (np.isclose(ends, ends[others], equal_nan=True) for ends in (self.low, self.high))
        return np.asarray(~np.logical_and(*alike).all(axis=1))

    def held_to(self, scale: Range) -> "Marks":
        """With each score off the scale as a failure."""
        off = (self.verdicts < scale[0]) | (self.verdicts > scale[1])
        causes = np.where(off, CAUSES.index("off_scale"), self.causes).astype(np.int8)
        return Marks(self.low, self.high, np.where(off, np.nan, self.verdicts), causes)

    def take(self, rows: Selection) -> "Marks":
        low = self.low[rows]
        high = low if self.high is self.low else self.high[rows]
        return Marks(low, high, self.verdicts[rows], self.causes[rows])


@dataclass(frozen=True)
class Evidence:
    marks: dict[str, Marks]
    """By dimension."""
    items: Numbers
    groups: Numbers
    slices: Numbers
    slice_names: list[list[str]]
    labels: list[str] = field(default_factory=list)
    flag: list[str] = field(default_factory=list)
    scale: Range | None = None

    def take(self, rows: Selection) -> "Evidence":
        if rows.dtype == bool and rows.all():
            return self
        numbers: dict[str, Any] = {n: getattr(self, n)[rows] for n in ("items", "groups", "slices")}
        return replace(self, marks={n: m.take(rows) for n, m in self.marks.items()}, **numbers)
