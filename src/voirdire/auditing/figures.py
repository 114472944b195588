"""The records of an audit's findings, as they stand in its receipt."""

from voirdire.admission.figures import Figure, Interval
from voirdire.files.config import Strict


class Corrected(Interval):
    """A true rate or mean over all the items, whether they have a known answer or not."""

    judge: float | None
    """What the judge's verdicts say, uncorrected, with its failures left out."""
    labels_alone: Interval
    labels: int
    """How many items have a known answer."""
    items: int
    worth: int
    """About how many known answers would give as narrow an interval with no judge."""
    weight: float
    """What the judge's verdicts count for, from 0 to 1."""


class Agreement(Strict):
    raters: Figure
    """A rater against the other raters."""
    judge: Figure
    """The judge in that rater's place."""


class Ceiling(Strict):
    raters: int
    """The most that any item has."""
    items: int
    """Those with two ratings or more."""
    tied: int
    """Items on which no label had most votes."""
    metrics: dict[str, Agreement]


class Findings(Strict):
    items: int
    """How many items have a known answer, and so are measured."""
    runs: int
    """The verdicts on each of them."""
    unlabelled: int
    """Rows with no known answer."""
    failures: dict[str, int]
    """Cause → cells with no verdict, on the items measured."""
    metrics: dict[str, Figure]
    confusion: dict[str, dict[str, int]]
    """Expected → judged → count."""
    corrected: dict[str, Corrected]
    """By label or dimension, if asked for."""


class Slice(Findings):
    by: dict[str, str]
    """The value that its rows have in each `by` column."""


class AuditFindings(Findings):
    """Everything that follows from the evidence, and so can be recomputed."""

    ceiling: Ceiling | None
    slices: list[Slice]
