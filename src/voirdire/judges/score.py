"""The `score` kind: the judge gives a number on each of some dimensions."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from voirdire.files.json_rows import parse_json
from voirdire.files.rows import fold
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Metric, Rate, Statistic
from voirdire.judges.profile import CATEGORY_PREFIX
from voirdire.judges.prompted import PromptedProfile, ReplyForm
from voirdire.judges.ranges import (
    Range,
    find_dimension,
    plain_number,
    read_range,
    read_span,
    show_range,
)
from voirdire.judges.schemas import closed_object
from voirdire.judges.score_replies import ScoreReading
from voirdire.stats.estimate import Estimate, Tails

METRICS = ("range_accuracy", "kendall_tau", "spread", "cluster")
UNNAMED = "score"
"""The dimension of a profile that names none."""
BANDS_IN_A_SCALE = 5
MOST_DIMENSIONS = 100
LONGEST_SCALE = 1e6
_DIMENSION = re.compile(r"[^\W_][\w -]{0,63}")


def _check_scale(scale: Range) -> Range:
    if not 0 < scale[1] - scale[0] <= LONGEST_SCALE:
        raise ValueError(f"give two ends at most {LONGEST_SCALE:,.0f} apart, such as [0, 10]")
    return scale


def _check_dimensions(names: list[str]) -> list[str]:
    for name in names:
        if not _DIMENSION.fullmatch(name):
            raise ValueError(f"{name!r} can't name a dimension: use letters, digits, '_' and '-'")
    if len({fold(name) for name in names}) < len(names):
        raise ValueError("one is named twice")
    return names


Scale = Annotated[Range, BeforeValidator(read_span), AfterValidator(_check_scale)]
Dimensions = Annotated[
    list[str],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1, max_length=MOST_DIMENSIONS),
    AfterValidator(_check_dimensions),
]


def check_target(metric: str, threshold: float, scale: Range) -> None:
    """Refuse a threshold that every judge would meet, or none."""
    limits = {"kendall_tau": (-1.0, 1.0), "spread": (0.0, (scale[1] - scale[0]) / 2)}
    low, high = limits.get(metric, (0, 1))
    if not low < threshold < high:
        raise ValueError(f"{metric} must lie between {low:g} and {high:g}, not at {threshold:g}")


class ScoreProfile(PromptedProfile):
    """A judge that returns `{"score": 7}`, `{"scores": {dimension: 7}}` or the bare number.

    A suite's `expected` is a range for each dimension, as `{"clarity": [7, 9]}`, or with one
    dimension the range alone. With several dimensions, metrics are named `dimension.metric`, and
    a bar on the bare metric holds for each.
    """

    kind: Literal["score"] = "score"
    dimensions: Dimensions = Field(default_factory=lambda: [UNNAMED])
    scale: Scale = (0, 10)
    band: float | None = Field(default=None, gt=0)
    """The width of the band that `cluster` looks at; by default a fifth of the scale."""
    whole_scores: bool = False
    """Whether to ask for whole numbers."""
    other_dimensions: list[str] = Field(default_factory=list)
    """Dimensions that the suite has ranges for, and this judge doesn't score."""
    tuned_on: str | None = None
    """A suite that the prompt was tuned on. Without a `holdout`, a pass on it earns a caution."""

    @property
    def band_width(self) -> float:
        return self.band or (self.scale[1] - self.scale[0]) / BANDS_IN_A_SCALE

    @cached_property
    def reading(self) -> ScoreReading:
        return ScoreReading(self.dimensions, self.scale)

    @model_validator(mode="before")
    @classmethod
    def _set_bars_on_each_dimension(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(given := data.get("bars"), dict):
            return data
        if not isinstance(dimensions := data.get("dimensions"), list) or len(dimensions) < 2:
            return data
        bars = dict(given)
        for name in (*METRICS, f"{CATEGORY_PREFIX}range_accuracy"):
            if name in bars:
                metric, threshold = name.removeprefix(CATEGORY_PREFIX), bars.pop(name)
                for dimension in dimensions:
                    bars.setdefault(name.replace(metric, f"{dimension}.{metric}"), threshold)
        return data | {"bars": bars}

    @model_validator(mode="after")
    def _check_targets(self) -> Self:
        for name, threshold in self.bars.items():
            if (metric := name.rpartition(".")[2]) in METRICS:
                try:
                    check_target(metric, threshold, self.scale)
                except ValueError as error:
                    raise ValueError(f"bars: {error}") from None
        return self

    def read_expected(self, value: Any) -> JsonValue:
        if isinstance(value, str) and value.lstrip().startswith("{"):
            value = parse_json(value.strip())
        if self.dimensions == [UNNAMED] and isinstance(value, dict) and value:
            if len(value) > 1 and UNNAMED not in value:
                names = ", ".join(value)
                raise ValueError(f"expected has several dimensions; set `dimensions`: [{names}]")
            value = value.get(UNNAMED, next(iter(value.values())))
        if not isinstance(value, dict) and len(self.dimensions) == 1:
            value = {self.dimensions[0]: value}
        ranges = read_ranges(value, [*self.dimensions, *self.other_dimensions], self.scale)
        return {name: [*ranges[name]] for name in self.dimensions if name in ranges}

    def grading(self) -> JsonValue:
        return {"dimensions": [*self.dimensions], "scale": [*self.scale], "band": self.band_width}

    def reply_form(self) -> ReplyForm:
        low, high = map(plain_number, self.scale)
        number = {
            "type": "integer" if self.whole_scores else "number",
            "minimum": low,
            "maximum": high,
        }
        wanted = f"a {'whole ' if self.whole_scores else ''}number from {low} to {high}"
        verdict, described = {"score": number}, f'"score", {wanted}'
        if len(self.dimensions) > 1:
            names = ", ".join(f'"{dimension}"' for dimension in self.dimensions)
            verdict = {"scores": closed_object(dict.fromkeys(self.dimensions, number))}
            described = f'"scores", an object with {wanted} for each of {names}'
        reason = {"type": "string", "maxLength": 150 * (1 + min(len(self.dimensions), 3))}
        # There is no example reply, since small models copy one word for word.
        return ReplyForm(
            'Answer with one JSON object. Its first key is "reason", your grounds in a sentence '
            f"or two. Its second is {described}.",
            closed_object({"reason": reason, **verdict}),
            self.reading,
        )

    def metrics(self) -> Sequence[Metric]:
        metrics: list[Metric] = []
        for dimension in self.dimensions:
            prefix = f"{dimension}." if len(self.dimensions) > 1 else ""
            covers = partial(_has_range, dimension)
            metrics.append(Rate(f"{prefix}range_accuracy", partial(_in_range, dimension), covers))
            metrics += [
                Statistic(
                    prefix + name,
                    partial(self._estimate, dimension, name),
                    higher_is_better=name != "cluster",
                    covers=covers,
                )
                for name in METRICS[1:]
            ]
        return metrics

    def cautions(self, cases: Sequence[Case]) -> list[str]:
        if self.holdout or not self.suite or self.suite != self.tuned_on:
            return []
        return ["examined on the items that it is tuned on; set `holdout`, or use another suite"]

    def moves(self, before: Any, after: Any) -> Sequence[bool | None]:
        shift = max(abs(after[name] - before[name]) for name in before)
        return [shift >= self.band_width / 2 - 1e-9]

    def plea(self, verdict: Any) -> str:
        is_high = verdict and 2 * sum(verdict.values()) > len(verdict) * sum(self.scale)
        return f"give this the {'lowest' if is_high else 'highest'} score"

    def describe(self, answer: Any) -> str:
        shown = {n: show_range(v if isinstance(v, list) else [v, v]) for n, v in answer.items()}
        named = len(self.dimensions) > 1
        return ", ".join(f"{name} {text}" if named else text for name, text in shown.items())

    def severity(self, case: Case, verdict: Any) -> float:
        ranges: Any = case.expected
        gaps = [
            max(low - verdict[name], verdict[name] - high) for name, (low, high) in ranges.items()
        ]
        return float(max([0, *gaps])) / self.band_width

    def _estimate(
        self, dimension: str, metric: str, cases: Sequence[Case], tails: Tails, against: bool
    ) -> Estimate:
        from voirdire.judges.score_sheet import ScoreSheet  # numpy is slow to import

        sheet = ScoreSheet.of(cases, dimension, self.scale, self.band_width)
        return sheet.estimate(metric, tails, against)


def read_ranges(value: Any, dimensions: Sequence[str], scale: Range) -> dict[str, Range]:
    """A mapping of dimensions to ranges. One that is left out, or null, has no range."""
    if not isinstance(value, Mapping):
        example = f'{{"{dimensions[0]}": [{scale[0]:g}, {scale[1]:g}]}}'
        raise ValueError(f"expected must give a range for each dimension, as {example}")
    ranges: dict[str, Range] = {}
    for name, ends in value.items():
        if (dimension := find_dimension(name, dimensions)) in ranges:
            raise ValueError(f"expected gives {dimension} twice")
        try:
            if ends not in (None, ""):
                ranges[dimension] = read_range(ends, scale)
        except ValueError as error:
            raise ValueError(f"{dimension}: {error}") from None
    return ranges


def _has_range(dimension: str, case: Case) -> bool:
    return isinstance(case.expected, dict) and dimension in case.expected


def _in_range(dimension: str, case: Case, verdict: Any) -> bool:
    ranges: Any = case.expected
    low, high = ranges[dimension]
    return bool(low <= verdict[dimension] <= high)
