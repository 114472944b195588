"""What every profile has, and what a kind must add."""

import os
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from voirdire.errors import InputError, suggest
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.judge import Judge
from voirdire.judges.metrics import Bar, Metric, Rate
from voirdire.judges.text import as_text
from voirdire.models.routes import split_model
from voirdire.models.settings import ModelSettings
from voirdire.suites.items import ROLES, Suite, read_suite

CATEGORY_PREFIX = "category_"
MOST_RUNS = 100
FAILURE_SEVERITY = 0.5


class SuiteLocation(NamedTuple):
    name: str
    """What its receipt is called."""
    source: str
    """What tells it from another suite of the same name."""
    path: Path


class Profile(ModelSettings):
    """One judge, fully named, with the suite and bars that it is examined on."""

    examined_settings: ClassVar[tuple[str, ...]] = (
        "bars",
        "category_minimum",
        "reference",
        "holdout",
    )
    """Settings that `verify` compares with a receipt's, and names if they have changed."""

    kind: str
    suite: str | None = None
    """The suite's file, relative to the pack."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The suite's own name for `id`, `expected`, `category`, `group` or a field."""
    bars: dict[str, float] = Field(default_factory=dict)
    """Metric → threshold. `category_<metric>` is a floor that each category must hold."""
    category_minimum: int = Field(default=5, ge=1)
    """The fewest items that a category needs for a floor to apply to it."""
    runs: int = Field(default=1, ge=1, le=MOST_RUNS)
    reference: bool = False
    """Whether this judge may become a `trusted_baseline`."""
    holdout: float | None = Field(default=None, gt=0, lt=1)
    """The share of the suite's groups held out for admission; the rest are for tuning."""

    @property
    def only_compared(self) -> bool:
        """Whether this judge is measured for comparison, whatever the command asks."""
        return False

    @abstractmethod
    def judge(self, pack: Path) -> Judge:
        """The judge that this profile names. Building it calls nothing and runs no pack code."""

    @abstractmethod
    def read_expected(self, value: Any) -> JsonValue:
        """A suite's known answer in this kind's form. Raises `ValueError` if it is none."""

    @abstractmethod
    def metrics(self) -> Sequence[Metric]:
        """What is measured, in the order shown."""

    def measured(self) -> Sequence[Metric]:
        """The kind's metrics, and any that the profile adds. Each may have a bar."""
        return self.metrics()

    @abstractmethod
    def severity(self, case: Case, verdict: Any) -> float:
        """How wrong a verdict is: 0 if it is right, and about 1 for an ordinary miss."""

    def badness(self, case: Case, judgement: Judgement) -> float:
        """`severity`, with a failure ranked below a wrong verdict, which says more."""
        return FAILURE_SEVERITY if judgement.failure else self.severity(case, judgement.verdict)

    def worst_run(self, case: Case) -> Judgement:
        return max(case.judgements, key=lambda judgement: self.badness(case, judgement))

    def total_badness(self, case: Case) -> float:
        """What ranks the misses: `badness` over all of a case's runs."""
        return sum(self.badness(case, judgement) for judgement in case.judgements)

    @abstractmethod
    def grading(self) -> JsonValue:
        """The settings that turn replies into verdicts and verdicts into metrics."""

    def confusion(self, cases: Sequence[Case]) -> dict[str, dict[str, int]]:
        """Expected → judged → count over all runs, for kinds whose verdicts are classes."""
        return {}

    def cautions(self, cases: Sequence[Case]) -> list[str]:
        """This kind's own reasons to keep a passing judge from being a `trusted_baseline`."""
        return []

    def describe(self, answer: Any) -> str:
        """A known answer or a verdict, as people read it."""
        return as_text(answer)

    def choices(self) -> Sequence[str]:
        """The known answers that someone labelling an item picks from, if they are few."""
        return ()

    def warnings(self) -> list[str]:
        """What is unwise in the profile, to be said before any call."""
        return []

    def flags(self, verdict: Any) -> bool:
        """Whether a verdict means that something is wrong."""
        return False

    def names_of(self, field: str) -> set[str]:
        """Every name under which an item holds a field, given `columns`."""
        column = self.columns.get(field, field)
        return {field, column, *(name for name, held in self.columns.items() if held == column)}

    def read_suite(self, path: Path, fields: Collection[str]) -> Suite:
        return read_suite(path, self.read_expected, self.columns, fields)

    def locate_suite(self, pack: Path) -> SuiteLocation:
        if self.suite is None:
            raise InputError("the profile names no suite: set `suite`, or pass --suite")
        path = pack / Path(self.suite).expanduser()
        name = re.sub(r"[^a-z0-9._-]+", "-", path.stem.lower()).strip("._-")[:48] or "suite"
        return SuiteLocation(name, Path(os.path.relpath(path, pack)).as_posix(), path)

    def bars_for(self, cases: Sequence[Case]) -> list[Bar]:
        """The bars, with one floor for each category that is large enough."""
        metrics = {metric.name: metric for metric in self.measured()}
        bars = []
        for name, threshold in self.bars.items():
            if name in metrics:
                bars.append(Bar(name, metrics[name], threshold))
                continue
            metric = metrics[name.removeprefix(CATEGORY_PREFIX)]
            sizes = Counter(c.category for c in cases if c.category and metric.covers(c))
            floors = [
                Bar(name, metric, threshold, "floor", category)
                for category, size in sorted(sizes.items())
                if size >= self.category_minimum
            ]
            if not floors:
                raise InputError(
                    f"the bar {name} would check nothing: no `category` in the suite has "
                    f"{self.category_minimum} {metric.of} (see `category_minimum`)"
                )
            bars += floors
        return bars

    @field_validator("model")
    @classmethod
    def _check_route(cls, model: str) -> str:
        try:
            split_model(model)
        except InputError as error:
            raise ValueError(str(error)) from None
        return model

    @model_validator(mode="after")
    def _check_bars(self) -> Self:
        metrics = self.measured()
        rates = [m.name for m in metrics if isinstance(m, Rate)]
        rates += [CATEGORY_PREFIX + name for name in rates]
        known = list(dict.fromkeys([*(metric.name for metric in metrics), *rates]))
        for name, threshold in self.bars.items():
            if name not in known:
                raise ValueError(f"bars: unknown metric {name!r}; {suggest(name, known)}")
            if name in rates and not 0 <= threshold <= 1:
                raise ValueError(f"bars: {name} is a share from 0 to 1, not {threshold:g}")
            if name in rates and threshold in (0, 1) and not name.startswith(CATEGORY_PREFIX):
                raise ValueError(f"bars: no sample can test a {name} of exactly {threshold:g}")
        return self

    @model_validator(mode="after")
    def _hide_expected(self) -> Self:
        answers = self.columns.get("expected", "expected")
        for name, column in self.columns.items():
            if column == answers and name not in ROLES:
                raise ValueError(f"columns: {name} would show the judge the expected answer")
        return self
