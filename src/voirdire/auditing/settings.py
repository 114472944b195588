"""What to audit, and by which conventions."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, model_validator

from voirdire.files.config import Strict
from voirdire.judges.label import Name
from voirdire.judges.score import MOST_DIMENSIONS, Scale

Kind = Literal["label", "score", "pair"]
PLACEHOLDER = "{}"
ONLY = ""
"""The dimension of an audit that names none."""

_KINDS_OF = {
    "labels": ("label",),
    "flag": ("label",),
    "flag_above": ("label",),
    "flag_below": ("label",),
    "combine": ("label", "score"),
    "dimensions": ("score",),
    "scale": ("score",),
    "keep_off_scale": ("score",),
    "within": ("score",),
    "ceiling_with_self": ("score",),
    "swapped": ("pair",),
    "swapped_by_position": ("pair",),
    "failures_agree": ("pair",),
}
_NEEDS = {
    "flag_above": "flag",
    "flag_below": "flag",
    "swapped_by_position": "swapped",
    "failures_agree": "swapped",
}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Names = Annotated[list[Name], BeforeValidator(_as_list), Field(default_factory=list)]
OneOrMore = str | Sequence[str]
Label = str | int | float | bool


class Options(TypedDict, total=False):
    """The settings beyond the kind and the two columns, as `audit` takes them."""

    swapped: str | None
    dimensions: OneOrMore
    id: OneOrMore
    group: str | None
    rater: str | None
    unjudged: Literal["fail", "skip"] | None
    where: OneOrMore
    by: OneOrMore
    labels: Sequence[Label]
    flag: Label | Sequence[Label]
    map: Mapping[Any, Label]
    map_judged: Mapping[Any, Label]
    flag_above: float | None
    flag_below: float | None
    combine: Literal["max", "min", "mean"] | None
    scale: str | Sequence[float] | None
    within: float | None
    corrected: bool
    swapped_by_position: bool | None
    keep_off_scale: bool
    failures_agree: bool
    ceiling_with_self: bool


class Settings(Strict):
    """Each is the command line's option of the same name."""

    kind: Kind
    expected: Annotated[Names, Field(min_length=1)]
    """The column of known answers, or one column for each rater."""
    judged: Name
    swapped: Name | None = None
    """The verdicts with the candidates in the other order."""
    dimensions: Annotated[Names, Field(max_length=MOST_DIMENSIONS)]
    """Each stands in turn for `{}` in `expected` and `judged`."""
    id: Names
    """The columns that name an item; by default `id`, if there is one."""
    group: Name | None = None
    """The column that says which items share a source; by default `group`, if there is one."""
    rater: Name | None = None
    """The column that tells one item's raters apart, where each has a row."""
    unjudged: Literal["fail", "skip"] | None = None
    """What becomes of a second file's answers that have no verdict."""
    where: Names
    by: Names
    labels: Names
    flag: Names
    map: dict[Name, Name] = Field(default_factory=dict)
    """Cells to read as something else, in both columns."""
    map_judged: dict[Name, Name] = Field(default_factory=dict)
    flag_above: float | None = None
    flag_below: float | None = None
    combine: Literal["max", "min", "mean"] | None = None
    """How the numbers of one item's rows become one verdict."""
    scale: Scale | None = None
    within: float | None = Field(default=None, ge=0)
    """How far outside the expected range a score is still right."""
    corrected: bool = False
    swapped_by_position: bool | None = None
    """Unset, it is false, unless the verdicts suggest otherwise, which is then an error."""
    keep_off_scale: bool = False
    failures_agree: bool = False
    ceiling_with_self: bool = False

    @property
    def has_threshold(self) -> bool:
        return self.flag_above is not None or self.flag_below is not None

    def answer_columns(self, dimension: str) -> list[str]:
        return [_fill(column, dimension) for column in self.expected]

    def verdict_columns(self, dimension: str) -> list[str]:
        return [_fill(column, dimension) for column in (self.judged, self.swapped) if column]

    def _is_set(self, name: str) -> bool:
        value = getattr(self, name)
        return not (value is None or value is False or value == [])

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for name, kinds in _KINDS_OF.items():
            if self._is_set(name) and self.kind not in kinds:
                raise ValueError(f"{_option(name)} is for --kind {' or '.join(kinds)}")
        for name, needed in _NEEDS.items():
            if self._is_set(name) and not self._is_set(needed):
                raise ValueError(f"{_option(name)} needs {_option(needed)}")
        if self.flag_above is not None and self.flag_below is not None:
            raise ValueError("give --flag-above or --flag-below, not both")
        if self.combine and self.kind == "label" and not self.has_threshold:
            raise ValueError("--combine works on numbers, so it needs --flag-above or --flag-below")
        return self

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.dimensions and not all(PLACEHOLDER in c for c in (*self.expected, self.judged)):
            raise ValueError("--dimensions needs {} in both columns' names, as in human_{}")
        for name in ("expected", "dimensions", "by", "id"):
            if len(set(names := getattr(self, name))) < len(names):
                raise ValueError(f"{_option(name)} names one column twice")
        if self.swapped == self.judged:
            raise ValueError("--swapped and --judged name the same column")
        return self


def _fill(column: str, dimension: str) -> str:
    return column.replace(PLACEHOLDER, dimension) if dimension else column


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
