"""Many cases, with those that are alike kept once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.judges.cases import Case
from voirdire.stats.distinct import Numbers, renumber
from voirdire.stats.jackknife import Groups, number_groups


@dataclass(frozen=True)
class CaseTable(Sequence[Case]):
    """A statistic that reads its cases through `each` is as quick on a million as on a few."""

    distinct: Sequence[Case]
    """Their ids and groups mean nothing."""
    rows: Numbers
    """Which of them each item is."""
    groups: Groups

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "CaseTable":
        if isinstance(cases, CaseTable):
            return cases
        return cls(cases, np.arange(len(cases)), number_groups(case.group for case in cases))

    def each(self, value: Callable[[Case], Any]) -> NDArray[Any]:
        """A number, or a row of numbers, for each item."""
        return np.asarray(np.array([value(case) for case in self.distinct])[self.rows])

    def where(self, covers: Callable[[Case], bool]) -> "CaseTable":
        kept = self.each(covers).astype(bool)
        if kept.all():
            return self
        distinct = [case for case in self.distinct if covers(case)]
        return CaseTable(distinct, renumber(self.rows[kept]), renumber(self.groups[kept]))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: Any) -> Any:
        return replace(self.distinct[self.rows[row]], id=str(row), group=str(self.groups[row]))
