"""What the gym reports. Every interval is a 95% one."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from voirdire.files.config import Strict
from voirdire.judges.ranges import Range
from voirdire.models.protocol import Cause
from voirdire.result import Result

Verdict = Literal["met", "missed", "too_close"]
Direction = Literal["better", "worse", "unclear"]


class Interval(Strict):
    """All three are `None` where the figure is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Figure(Interval):
    """A metric against its target.

    The value and the verdict count every failure against the assessor. The interval allows for
    sampling, and for failures having gone either way.
    """

    target: float
    verdict: Verdict
    best: float | None
    """The value had every failure gone the assessor's way."""


class Change(Interval):
    """The new figure minus the old, with a paired interval."""

    before: float | None
    after: float | None
    direction: Direction


class Miss(Strict):
    """An entry's worst call."""

    id: str
    name: str
    expected: Range
    score: float | None
    reason: str
    """The assessor's reason, or what went wrong."""
    failure: Cause | None


class Move(Strict):
    """An entry that scored differently. Scores are means over runs, and `None` if all failed."""

    id: str
    name: str
    expected: Range
    before: float | None
    after: float | None
    closer: float
    """How much nearer to its range it came; a failure lies a whole scale away."""


class Comparison(Strict):
    """This version against another, on the entries that both scored."""

    version: int
    model: str
    changed: list[str]
    """What differs between the two: the prompt, the function, the model or its settings."""
    entries: int
    changes: dict[str, Change]
    closer: int
    further: int
    moved: int
    moves: list[Move]
    """The largest of them."""


class Stability(Strict):
    runs: int
    same: Interval
    """The share of entries that got one score in every run."""
    move: Interval
    """The mean distance between an entry's scores in two runs."""


class NameEffect(Strict):
    """Scores with names, against scores without."""

    entries: int
    """Those that got a score both ways."""
    shift: Interval
    """The mean of what the name adds."""
    move: Interval
    """The mean distance that the name moves a score, in either direction."""
    moved: int
    moves: list[Move]
    """The largest, from `before` without the name to `after` with it."""


class ChartRow(Strict):
    """The scores of entries with like ranges."""

    expected: Range
    counts: list[int]
    first: int
    last: int
    """The columns of the range's two ends."""
    failures: int


class Chart(Strict):
    scores: list[float]
    """The middle of each column."""
    rows: list[ChartRow]


class Details(Strict):
    """What lies behind one dimension's figures."""

    assessor: str
    version: int
    model: str
    entries: int
    runs: int
    failures: dict[Cause, int]
    diagnosis: list[str]
    corpus_notes: list[str]
    """Targets that this corpus puts out of any assessor's reach."""
    chart: Chart
    missed: int
    """How many entries missed their range, or failed, in any run."""
    misses: list[Miss]
    """The worst of them."""
    comparison: Comparison | None
    stability: Stability | None
    name_effect: NameEffect | None


class GymReport(Strict, Result):
    gym: str
    dimensions: dict[str, dict[str, Figure]]
    """Dimension → metric → figure."""
    details: dict[str, Details]
    notes: list[str]
    calls: int = 0
    """How many calls this command made."""
    complete: bool = True
    """False if `max_calls` ended the run early."""
    report: Path | None = None
    """The HTML report, if this command wrote one."""


class Version(Strict):
    """One version of an assessor, against today's ranges."""

    version: int
    model: str
    at: datetime
    changed: list[str]
    """What differs from the version before: on the same model, if there is one."""
    prompt: str | None
    latest: bool
    entries: dict[str, int]
    dimensions: dict[str, dict[str, Figure]]


class GymHistory(Strict, Result):
    gym: str
    assessors: dict[str, list[Version]]


class Agreement(Strict):
    """Two models on one dimension."""

    models: tuple[str, str]
    entries: int
    kendall_tau: Figure
    offset: Interval
    """The mean of the first model's score minus the second's, which τ doesn't see."""


class CrossModelReport(Strict, Result):
    gym: str
    agreement: dict[str, list[Agreement]]
    """Dimension → each pair of models."""
    models: dict[str, dict[str, dict[str, Figure]]]
    """Model → dimension → metric → figure, since models can agree and both be wrong."""
    failures: dict[str, dict[Cause, int]]
    """Model → cause → calls."""
    notes: list[str]
    calls: int
    complete: bool
    report: Path | None = None
    """The HTML report."""
