"""How a kind declares what is measured, and the bars that are set on it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from voirdire.judges.cases import Case, Judgement
from voirdire.stats.estimate import Estimate, Tails

NO_VERDICT = "(failure)"


@dataclass(frozen=True)
class Rate:
    """A share of items. It gets intervals, per-category figures and early stopping for free."""

    name: str
    right: Callable[[Case, Any], float]
    """Whether a verdict counts for the judge, or what share of it. Failures never reach it."""
    covers: Callable[[Case], bool] = lambda case: True
    """Which cases it is a share of. This may depend on the known answer, not on the verdict."""
    higher_is_better: bool = True
    """If not, the figure shown is the share that counts against the judge."""
    of: str = "items"
    """What the covered items are called."""

    def credit(self, case: Case, judgement: Judgement) -> tuple[float, float]:
        """The share of a judgement that counts for the judge, and the share lost to failures."""
        return (0, 1) if judgement.failure else (self.right(case, judgement.verdict), 0)


@dataclass(frozen=True)
class Statistic:
    """Any other figure. A bar that must be proven on one needs the whole suite judged."""

    name: str
    estimate: Callable[[Sequence[Case], Tails, bool], Estimate]
    """From judged cases, perhaps none. Failures go against the judge if the flag is true, and
    otherwise for it. An exact count has both ends of its interval at its value."""
    higher_is_better: bool = True
    covers: Callable[[Case], bool] = lambda case: True
    of: str = "items"


Metric = Rate | Statistic
Rule = Literal["proven", "floor", "point"]


@dataclass(frozen=True)
class Bar:
    """A threshold on one metric."""

    name: str
    metric: Metric
    threshold: float
    rule: Rule = "proven"
    """`proven` passes when the interval clears it. `floor` passes on the observed value, and
    `point` also fails on it; the other two fail only when the interval refutes them."""
    category: str | None = None
    """Set if the bar holds for one category alone."""
    soft: bool = False
    """A soft bar is shown, and never blocks."""


def count_confusion(
    classes: Sequence[str], verdicts: Iterable[tuple[Any, Any]]
) -> dict[str, dict[str, int]]:
    """Expected → judged → count, from pairs of the two in which `None` is a failure."""
    counts = Counter((expected, judged or NO_VERDICT) for expected, judged in verdicts)
    failed = any(judged == NO_VERDICT for _, judged in counts)
    columns = [*classes, NO_VERDICT] if failed else classes
    return {row: {column: counts[row, column] for column in columns} for row in classes}
