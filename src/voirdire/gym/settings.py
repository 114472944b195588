"""A gym's `gym.yaml`."""

from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.files.rows import fold
from voirdire.files.storage import safe_name
from voirdire.judges.score import BANDS_IN_A_SCALE, METRICS, Dimensions, Scale, check_target
from voirdire.models.routes import split_model, takes_fields
from voirdire.models.settings import ModelSettings

PACE = {"timeout", "attempts", "concurrency"}
"""Settings that suit any model, as they shape no reply."""
_SERVER = {"base_url", "options", "structured"}

Alias = Annotated[
    ModelSettings,
    BeforeValidator(lambda given: {"model": given} if isinstance(given, str) else given),
]


class Targets(Strict):
    """`cluster` must be below its target, and the others above."""

    range_accuracy: float = 0.8
    kendall_tau: float = 0.8
    spread: float | None = None
    """By default a fifth of the scale."""
    cluster: float = 0.5
    agreement: float = Field(default=0.7, gt=-1, lt=1)
    """τ-b between two models."""


class Assessor(Strict):
    """A prompt or a function that scores entries."""

    prompt_file: str | None = None
    """A Jinja2 template over an entry, relative to the gym's folder."""
    function: str | None = None
    """`python:module:function`, importable from the pack."""
    dimensions: Dimensions | None = None
    """By default the assessor's name."""
    system: str | None = None
    """Plain text in place of the system message that describes the reply; empty for none."""

    @field_validator("function")
    @classmethod
    def _name_the_route(cls, function: str | None) -> str | None:
        return function if not function or takes_fields(function) else f"python:{function}"

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if bool(self.prompt_file) == bool(self.function):
            raise ValueError("set either `prompt_file` or `function`")
        return self


class GymSettings(ModelSettings):
    """The default model with its settings, and the rest of the gym."""

    aliases: dict[str, Alias] = Field(default_factory=dict)
    scale: Scale = (0, 10)
    whole_scores: bool = False
    band: float | None = Field(default=None, gt=0)
    dimensions: Dimensions | None = None
    """Dimensions that the corpus may have ranges for, besides those of the assessors."""
    targets: Targets = Field(default_factory=Targets)
    assessors: dict[str, Assessor] = Field(min_length=1)
    holdout: float | None = Field(default=None, gt=0, lt=1)
    """The share of the corpus that the gym never shows, so that `calibrate` can use it."""
    data_dir: str = "data"
    """Where `harvest` finds pipeline output, relative to the pack."""

    @model_validator(mode="before")
    @classmethod
    def _functions_need_no_model(cls, data: Any) -> Any:
        with suppress(TypeError, LookupError, AttributeError):  # the fields' checks name these
            functions = [assessor["function"] for assessor in data["assessors"].values()]
            if "model" not in data and all(functions):
                return data | {"model": f"python:{functions[0].removeprefix('python:')}"}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        scorers: dict[str, str] = {}
        for name in self.assessors:
            try:
                safe_name(name, "prompt or function")
            except InputError as error:
                raise ValueError(f"assessors: {error}") from None
            for dimension in self.dimensions_of(name):
                if (other := scorers.setdefault(fold(dimension), name)) != name:
                    raise ValueError(
                        f"assessors: {other} and {name} both score {dimension}. Keep one: "
                        "a report compares each version of an assessor with the one before"
                    )
        try:
            split_model(self.model_settings(None)["model"])
        except InputError as error:
            raise ValueError(str(error)) from None
        for metric in METRICS:
            try:
                check_target(metric, self.target(metric), self.scale)
            except ValueError as error:
                raise ValueError(f"targets: {error}") from None
        return self

    def dimensions_of(self, assessor: str) -> list[str]:
        return self.assessors[assessor].dimensions or [assessor]

    def all_dimensions(self) -> list[str]:
        scored = [name for assessor in self.assessors for name in self.dimensions_of(assessor)]
        taken = {fold(name) for name in scored}
        return [*scored, *(name for name in self.dimensions or () if fold(name) not in taken)]

    @property
    def fifth(self) -> float:
        return (self.scale[1] - self.scale[0]) / BANDS_IN_A_SCALE

    def target(self, metric: str) -> float:
        target: float | None = getattr(self.targets, metric)
        return self.fifth if target is None else target

    def model_settings(self, name: str | None) -> dict[str, Any]:
        """The settings for an alias or a model string, or with `None` for the default model.

        The default's address and options pass only to a model string on the same route. So one
        provider's key is never sent to an address that was set for another.
        """
        default = self._alias(self.model) | self._own(set(ModelSettings.model_fields) - {"model"})
        if name is None or name in (self.model, default["model"]):
            return default
        chosen = self._alias(name)
        same_route = split_model(chosen["model"])[0] == split_model(default["model"])[0]
        shares_server = same_route and name not in self.aliases and not takes_fields(name)
        inherited = PACE | _SERVER if shares_server else PACE
        return {key: value for key, value in default.items() if key in inherited} | chosen

    def function_settings(self, function: str) -> dict[str, Any]:
        return self._own(PACE) | {"model": function}

    def _alias(self, name: str) -> dict[str, Any]:
        alias = self.aliases.get(name)
        return alias.model_dump(exclude_unset=True) if alias else {"model": name}

    def _own(self, keys: set[str]) -> dict[str, Any]:
        return self.model_dump(include=keys, exclude_unset=True)
