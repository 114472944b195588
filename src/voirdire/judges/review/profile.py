"""A reviewer's settings, its suites, and how it is graded."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, JsonValue, field_validator, model_validator

from voirdire.errors import InputError, suggest
from voirdire.files.config import validate
from voirdire.files.rows import fold
from voirdire.files.tables import read_list
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Bar, Metric
from voirdire.judges.profile import Profile, SuiteLocation
from voirdire.judges.review import metrics as measures
from voirdire.judges.review.bars import RATE_BARS, admission_bars, quick_check_bars
from voirdire.judges.review.findings import Category
from voirdire.judges.review.prompts import GENERAL, GENERAL_ALONE, NARROW_CRITIC, Brief
from voirdire.judges.review.reviewer import CLAIM_FIELDS, Reviewer
from voirdire.judges.review.scorecard import Architecture, weakest_category
from voirdire.models.routes import split_model
from voirdire.models.settings import ModelSettings
from voirdire.suites.items import BUNDLED, Item, Suite

EMBEDDED_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"
QUICK_CHECK = "seeded-v1"
DEFAULT_SUITE = "seeded-v2"
BUNDLED_SUITES = (DEFAULT_SUITE, QUICK_CHECK)
CRITIC_SECONDS = 600
TOKENS_A_FINDING = 300

_LABELS = {fold(label): str(label) for label in (measures.GOOD, *Category)}


def _spelt_with_underscore(mode: object) -> object:
    return mode.strip().lower().replace("-", "_") if isinstance(mode, str) else mode


Mode = Annotated[Literal["general", "two_pass"], BeforeValidator(_spelt_with_underscore)]


class _Sampling(BaseModel, allow_inf_nan=False, defer_build=True):
    """The options that every reviewer may have, in the order in which they are shown."""

    num_ctx: int | None = Field(default=None, gt=0)
    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = None
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = Field(default=None, ge=0)
    repeat_penalty: float | None = Field(default=None, ge=0)


def checked_options(options: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Options in their stable order, with `0.0` and `0` as one value. Others are the route's."""
    try:
        sampling = validate(_Sampling, options, "bad value").model_dump(exclude_none=True)
    except InputError as error:
        raise ValueError(str(error)) from None
    whole = {name: int(value) for name, value in sampling.items() if value == int(value)}
    others = {name: value for name, value in options.items() if name not in _Sampling.model_fields}
    return sampling | whole | others


class ReviewProfile(Profile):
    """A judge that returns `{"findings": [...]}` for a window of claims."""

    examined_settings: ClassVar[tuple[str, ...]] = (
        *Profile.examined_settings,
        "review_window",
        "quick_check",
    )

    kind: Literal["review"] = "review"
    model: str = Field(default=EMBEDDED_MODEL, min_length=1)
    general_model: str | None = None
    """For the general pass, in place of `model`."""
    critic_model: str | None = None
    """For the narrow critic, in place of `model`."""
    mode: Mode = "general"
    """With `two_pass`, a narrow critic reads every window as well."""
    review_window: int = Field(default=30, ge=1, le=1000)
    """The most claims in one request."""
    suite: str | None = DEFAULT_SUITE
    """`seeded-v2`, `seeded-v1` or a file."""

    _check_options = field_validator("options")(checked_options)

    @model_validator(mode="after")
    def _check_bar_names(self) -> Self:
        for name in self.bars.keys() - RATE_BARS:
            raise ValueError(f"bars: a reviewer has no bar {name!r}; {suggest(name, [*RATE_BARS])}")
        return self

    @property
    def architecture(self) -> Architecture:
        return "two-pass" if self.mode == "two_pass" else "single-pass"

    @property
    def quick_check(self) -> bool:
        """Whether the published point bars apply, in place of rates proven by interval."""
        return self.suite == QUICK_CHECK

    @property
    def model_names(self) -> list[str]:
        """The general pass's model, then the critic's if it is another."""
        critics = [self.critic_model or self.model] if self.mode == "two_pass" else []
        return list(dict.fromkeys([self.general_model or self.model, *critics]))

    @property
    def only_compared(self) -> bool:
        """A reference reviewer is its two passes; one of them alone is a side run."""
        return self.reference and self.mode == "general"

    def judge(self, pack: Path) -> Reviewer:
        general = self._calling(self.general_model or self.model)
        passes: dict[Brief, ModelSettings] = {GENERAL_ALONE: general}
        if self.mode == "two_pass":
            critic = self._calling(self.critic_model or self.model, CRITIC_SECONDS)
            passes = {GENERAL: general, NARROW_CRITIC: critic}
        return Reviewer(passes, self.review_window)

    def _calling(self, model: str, timeout: float | None = None) -> ModelSettings:
        route, _ = split_model(model)
        settings = {name: getattr(self, name) for name in ModelSettings.model_fields}
        if route == "local/":
            room = TOKENS_A_FINDING * self.review_window
            settings["options"] = {"max_tokens": room, **self.options}
        elif route != "python:":
            settings["timeout"] = self.timeout or timeout
        # Ollama queues requests by default, and a long queue of windows would time out.
        if route == "ollama/" and "concurrency" not in self.model_fields_set:
            settings["concurrency"] = 1
        return ModelSettings.model_validate(settings | {"model": model})

    def locate_suite(self, pack: Path) -> SuiteLocation:
        if self.suite not in BUNDLED_SUITES:
            return super().locate_suite(pack)
        return SuiteLocation(self.suite, self.suite, BUNDLED / self.suite / "claims.jsonl")

    def read_expected(self, value: Any) -> str:
        if label := _LABELS.get(fold(str(value))):
            return label
        raise ValueError(f"unknown label {value!r}; {suggest(str(value), [*_LABELS.values()])}")

    def read_suite(self, path: Path, fields: Collection[str]) -> Suite:
        """A bad claim expects a list: its planted category, then others that describe it."""

        def graded(item: Item) -> Item:
            label = str(item.expected)
            try:
                others = map(self.read_expected, read_list(item.fields.get("also_matches") or []))
                expected: JsonValue = label if label == measures.GOOD else [label, *others]
            except ValueError as error:
                raise InputError(f"{path}: {item.where}: also_matches: {error}") from None
            claim = {name: item.fields.get(name) for name in CLAIM_FIELDS}
            # The quick check has one source, so its intervals are for claims on that source.
            group = None if self.quick_check else item.group
            return replace(item, expected=expected, category=label, fields=claim, group=group)

        suite = super().read_suite(path, [*fields, "also_matches"])
        return Suite(path, [graded(item) for item in suite.items])

    def metrics(self) -> Sequence[Metric]:
        return (measures.RECALL, measures.STRICT_RECALL, measures.FALSE_ALARM)

    def bars_for(self, cases: Sequence[Case]) -> list[Bar]:
        if self.quick_check:
            return quick_check_bars(self.architecture, self.review_window, self.runs)
        return admission_bars(
            cases, self.bars, self.architecture, self.review_window, self.category_minimum
        )

    def cautions(self, cases: Sequence[Case]) -> list[str]:
        runs = measures.count_runs(cases, self.review_window) if cases else []
        if self.quick_check:
            flawed = runs and median(run.false_positives for run in runs) > 0
            return ["it flags a good claim in the quick check"] if flawed else []
        floor = {**RATE_BARS, **self.bars}["category_recall"]
        missed = sum(weakest_category([run], self.category_minimum) < floor for run in runs)
        recurs = len(runs) > 1 and 2 * missed >= len(runs)
        return ["some category missed its floor in half or more of the runs"] if recurs else []

    def choices(self) -> Sequence[str]:
        return [*_LABELS.values()]

    def severity(self, case: Case, verdict: Any) -> float:
        return float(measures.flagged(verdict) != measures.is_bad(case))

    def describe(self, answer: Any) -> str:
        if not isinstance(answer, dict):
            # The planted category alone: labelling compares this with the suite's own cell.
            return str(answer if isinstance(answer, str) else answer[0])
        found = dict.fromkeys(f"{category}, {level}" for _, category, level in answer["findings"])
        return f"{answer['decision']} ({'; '.join(found) or 'no finding'})"

    def flags(self, verdict: Any) -> bool:
        return measures.flagged(verdict)

    def grading(self) -> JsonValue:
        return None
