"""The reading, as it is stored."""

from typing import Literal

from pydantic import AwareDatetime

from voirdire.files.config import Strict
from voirdire.result import Result
from voirdire.study.lock import Amendment
from voirdire.study.plan import Metric
from voirdire.study.plan_text import Difference
from voirdire.study.rule import Attribution, Verdict

OWN_SIBLING = "own - sibling"
VERSUS_ADAPTERS = "retrieval - adapters"


class Contrast(Strict):
    value: float
    low: float
    high: float
    """The registered 95% interval, from the crossed bootstrap."""
    calibrated_low: float
    calibrated_high: float
    per_run: list[float]


class Reread(Strict):
    """Own − sibling without the targets that were shown a near-duplicate."""

    removed: int
    contrast: Contrast | None
    reading: Verdict
    attribution: Attribution


class MethodReading(Strict):
    """One organization's retrieval at one k, or its adapters, on one metric."""

    metric: Metric
    organization: str
    method: str
    sesoi: float
    reading: Verdict
    """The registered rule on the registered interval of own − sibling."""
    calibrated_reading: Verdict
    p: float
    holm_p: float
    """Adjusted over all the readings of this metric."""
    holm_reading: Verdict
    all_tied: bool
    """Own and sibling tied on every change, so the registered interval is a point."""
    contrasts: dict[str, Contrast]
    means: dict[str, float]
    reread: Reread | None = None
    interpretation: str | None = None
    """Of this retrieval reading with the adapters'; None where none is registered."""


class Sample(Strict):
    examples: int
    changes: int
    dropped: int
    seeds: list[int]
    pool_sizes: dict[str, int]


class Reading(Strict, Result):
    """What a finished study found."""

    format_version: Literal[1] = 1
    lock: str
    locked_at: AwareDatetime
    amendments: list[Amendment]
    departures: list[Difference]
    """From the registered settings, which are the old values."""
    model: str
    model_digest: str | None
    versions: dict[str, str]
    lengths_in: str
    generations: int
    cut_off: int
    failures: dict[str, int]
    skipped_training_steps: int
    samples: dict[str, Sample]
    readings: list[MethodReading]
