"""The records of an assessment, as they stand in a receipt."""

from enum import StrEnum
from typing import Literal

from voirdire.admission.bars import Outcome
from voirdire.admission.evidence import Test
from voirdire.files.config import Strict
from voirdire.judges.metrics import Rule
from voirdire.models.protocol import LOST_ON_THE_WAY
from voirdire.stats.estimate import Estimate


class Status(StrEnum):
    TRUSTED_BASELINE = "trusted_baseline"
    CONDITIONAL_PASS = "conditional_pass"
    COMPARISON_ONLY = "comparison_only"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"

    @property
    def admitted(self) -> bool:
        return self in (Status.TRUSTED_BASELINE, Status.CONDITIONAL_PASS)

    @property
    def exit_code(self) -> int:
        return {Status.FAILED: 1, Status.INCONCLUSIVE: 3}.get(self, 0)


class Interval(Strict):
    value: float | None
    low: float
    high: float


class Figure(Strict):
    """A metric. Its interval allows for sampling, and for failures having gone either way."""

    value: float | None
    """With every failure against the judge. Null where no item defines it."""
    low: float
    high: float
    best: float | None
    """The value had every failure gone the judge's way."""
    items: int
    """How many items it rests on."""
    groups: int
    runs: list[float | None]
    """The value in each run alone, when there were several."""

    @classmethod
    def between(
        cls, worst: Estimate, best: Estimate, items: int, groups: int, runs: list[float | None]
    ) -> "Figure":
        """From the estimates with failures against the judge, and for it."""
        return cls(
            value=worst.value,
            low=min(worst.low, best.low),
            high=max(worst.high, best.high),
            best=best.value,
            items=items,
            groups=groups,
            runs=runs,
        )


class BarResult(Strict):
    """A bar. Its value and interval count every failure against the judge."""

    name: str
    metric: str
    category: str | None
    direction: Literal["at_least", "at_most"]
    threshold: float
    rule: Rule
    soft: bool
    outcome: Outcome
    value: float | None
    low: float
    high: float
    items: int
    of: str
    """What its items are called."""
    available: int
    """How many such items the suite has."""
    more_items: int | None
    """For an open bar: about how many more such items would settle it, if they look alike."""
    missed_in_runs: list[int]
    """The runs whose own value misses the threshold, when there were several."""

    @property
    def title(self) -> str:
        return f"{self.metric} in {self.category}" if self.category else self.name


class Category(Strict):
    items: int
    failures: dict[str, int]
    metrics: dict[str, Figure]


class Design(Strict):
    """How an examination is run, chosen before any reply is seen."""

    test: Test
    """`sequential` may stop early. `fixed` judges every item."""
    comparison_only: bool = False


Stop = Literal["all_items", "settled", "futility", "max_calls"]


class Assessment(Strict):
    """Everything that follows from the cases, and so can be recomputed."""

    status: Status
    items: int
    """How many items were judged."""
    failures: dict[str, int]
    """Cause → judgements with no verdict."""
    metrics: dict[str, Figure]
    bars: list[BarResult]
    cautions: list[str]
    """Why a judge that passes is no `trusted_baseline`."""
    recurring_failures: list[str]
    """Bars missed in half or more of several runs."""
    stop: Stop
    """Why judging ended."""
    unstable_items: int
    """Items whose verdict differed between runs."""
    categories: dict[str, Category]
    confusion: dict[str, dict[str, int]]
    """Expected → judged → count, over all runs."""

    @property
    def lost_calls(self) -> int:
        """Failures that may be the server's rather than the judge's."""
        return sum(self.failures.get(cause, 0) for cause in LOST_ON_THE_WAY)
