"""A study's settings. Every default is the registered value."""

from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from voirdire.errors import InputError
from voirdire.files.config import Strict, read_yaml

PLAN_FILE = "plan.yaml"
REGISTERED_MODEL = "local/Qwen/Qwen2.5-Coder-7B-Instruct"
REGISTERED_REVISION = "c03e6d358207e414f1eca0bb1891e29f1db0e242"
GREEDY = {"temperature": 0, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}

Metric = Literal["exact_match", "log_prob"]
Precision = Literal["float32", "bfloat16", "float16"]
Share = Annotated[float, Field(ge=0, le=1)]
Similarity = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, strict=True)]
OrganizationName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,39}$")]


class _Section(Strict):
    """A setting's docstring becomes its comment in `plan.yaml`."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Windows(_Section):
    """The first day of each window, in UTC. A window ends where the next begins."""

    pilot: date = date(2024, 10, 1)
    train: date = date(2024, 11, 1)
    """Pools come from here."""
    dev: date = date(2025, 9, 1)
    """Targets come from here."""
    test: date = date(2025, 11, 1)
    """Sealed."""
    end: date = date(2026, 11, 1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(later < earlier for earlier, later in pairwise(day for _, day in self)):
            raise ValueError("the days must be in the order pilot, train, dev, test, end")
        return self


class Corpus(_Section):
    """One organization's examples."""

    file: str = ""
    """Absolute, or relative to the plan's folder."""
    windows: Windows = Windows()


class Generator(_Section):
    """The model that answers in every arm. Decoding is always greedy, with no penalty."""

    model: str = REGISTERED_MODEL
    """local/HUB_ID or local/FOLDER runs in process; openai/NAME runs on a server."""
    revision: str | None = REGISTERED_REVISION
    """Of the weights on the hub."""
    dtype: Precision = "float32"
    """For a server, the precision that it was started with."""
    max_new_tokens: Count = 256
    base_url: str | None = None
    weights: str | None = None
    """For a server: the same model as local/..., to count tokens and train the adapters."""
    server_options: dict[str, JsonValue] = Field(default={"repetition_penalty": 1.0})
    """For a server: sent with the greedy settings, to undo the model's own defaults."""

    @model_validator(mode="after")
    def _has_a_route(self) -> Self:
        if not self.model.startswith(("local/", "openai/")):
            raise ValueError(f"the model {self.model!r} must start with local/ or openai/")
        if self.weights and not self.weights.startswith("local/"):
            raise ValueError(f"the weights {self.weights!r} must start with local/")
        if not self.served and (self.base_url or self.weights):
            raise ValueError("base_url and weights go with an openai/ model")
        if fixed := self.server_options.keys() & {*GREEDY, "max_tokens"}:
            raise ValueError(f"decoding is greedy, so server_options can't set {min(fixed)}")
        return self

    @property
    def served(self) -> bool:
        return self.model.startswith("openai/")

    @property
    def decoding(self) -> dict[str, JsonValue]:
        """Every decoding option, as a server is sent them."""
        extra = self.server_options if self.served else {"repetition_penalty": 1.0}
        return {**GREEDY, "max_tokens": self.max_new_tokens, **extra}

    @property
    def local_model(self) -> str | None:
        """The model string of the weights and tokenizer, if this machine has them."""
        return self.weights if self.served else self.model


class Arms(_Section):
    """What is run besides the base, own, sibling and foreign arms."""

    adapters: bool = True
    random_shots: bool = True


class Subset(_Section):
    """Cuts a study down. The registered study cuts nothing."""

    max_characters: Count | None = None
    """Keep only examples whose comments, before and after are this short together."""
    targets_per_project: Count | None = None
    """Score only the first example of each project's first changes in dev."""


class Admissibility(_Section):
    """What each half's train rows must meet, besides holding `training_size` rows."""

    min_projects: Count = 3
    max_project_share: Share = 0.5
    max_file_type_distance: Share = 0.31874
    """Total variation between the halves' shares of file types."""
    listed: Count = 40
    """How many admissible partitions are listed before any run."""
    last_seed: Annotated[Count, Field(le=100_000)] = 2000


class Thresholds(_Section):
    duplicate_jaccard: Similarity = 0.8
    leakage_jaccard: Similarity = 0.7
    """Also flags targets for the near-duplicate re-read."""
    max_leaking_share: Share = 0.02
    max_dropped_share: Share = 0.01
    min_changes: Annotated[Count, Field(ge=2)] = 10
    """In each half of each run."""
    max_tokens: Count = 2048
    """A longer row leaves its pool and its training set."""


class Seeds(_Section):
    split: int = 0
    bootstrap: int = 7
    random_shots: int = 0

    @field_validator("split")
    @classmethod
    def _is_zero(cls, seed: int) -> int:
        if seed != 0:
            raise ValueError("must be 0, or the pools would be cut differently from every other's")
        return seed


class Lora(_Section):
    """The adapters. Each is trained with its partition's position, from 1, as the seed."""

    rank: Count = 32
    alpha: Count = 64
    dropout: float = Field(default=0.05, ge=0, lt=1)
    modules: tuple[str, ...] = Field(
        default=("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"),
        min_length=1,
    )
    base_dtype: Literal["float32", "bfloat16"] = "bfloat16"
    """Of the frozen weights in training. The adapter is always float32."""
    learning_rate: float = Field(default=2e-4, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    warm_up: Share = 0.03
    epochs: Count = 2
    batch: Count = 16
    gradient_clip: float = Field(default=1.0, gt=0)


class Assumptions(_Section):
    """Used by the dry run's projections, and by nothing else."""

    discordance: float = Field(default=0.1, gt=0, le=0.5)
    """The share of targets that own and sibling score differently."""
    tokens_per_second: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] = (
        38,
        43,
    )
    """Slowest and fastest. The registered pair is one prompt at a time on a GH200."""


class Plan(_Section):
    """Everything that is fixed before the first generation."""

    format_version: Literal[1] = 1
    corpora: dict[OrganizationName, Corpus]
    generator: Generator = Generator()
    k: tuple[Annotated[Count, Field(le=32)], ...] = Field(default=(1, 3), min_length=1)
    """Shots in a prompt."""
    runs: Annotated[Count, Field(ge=2, le=200)] = 10
    """K: how many partitions are evaluated."""
    training_size: Count = 1850
    """N: the rows in each pool and each adapter's training set."""
    evaluate: str = "dev"
    metrics: tuple[Metric, ...] = Field(default=("exact_match",), min_length=1)
    """Add log_prob for the reference's mean log-probability a token (in process only)."""
    sesoi: float = Field(default=0.01, gt=0, lt=1)
    """The smallest effect of interest, in exact match."""
    sesoi_log_prob: float = Field(default=0.0183, gt=0)
    """The same in nats."""
    strip_reference_newlines: bool = False
    """Replies lose their final line feeds, so a reference that keeps one can't be matched."""
    draws: Annotated[Count, Field(ge=100, le=1_000_000)] = 10_000
    arms: Arms = Arms()
    subset: Subset = Subset()
    admissibility: Admissibility = Admissibility()
    thresholds: Thresholds = Thresholds()
    seeds: Seeds = Seeds()
    lora: Lora = Lora()
    assumptions: Assumptions = Assumptions()

    @field_validator("evaluate")
    @classmethod
    def _is_dev(cls, window: str) -> str:
        if window != "dev":
            raise ValueError("must be dev: pools come from train, and the test window is sealed")
        return window

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        served = self.generator.served
        refusals = {
            "corpora must name two organizations, each foreign to the other": (
                len(self.corpora) != 2
            ),
            "k and metrics must not repeat a value": (
                len(set(self.k)) < len(self.k) or len(set(self.metrics)) < len(self.metrics)
            ),
            "k is larger than training_size, so a pool can't supply the shots": (
                max(self.k) > self.training_size
            ),
            "admissibility.listed is below runs, and the runs are taken from that list": (
                self.admissibility.listed < self.runs
            ),
            "the log_prob metric needs a local/ model": served and "log_prob" in self.metrics,
            "adapters for a served model need generator.weights, the same model as local/...; "
            "or set arms.adapters to false": (
                self.arms.adapters and not self.generator.local_model
            ),
        }
        if problems := [message for message, holds in refusals.items() if holds]:
            raise ValueError("; ".join(problems))
        return self

    def sesoi_of(self, metric: Metric) -> float:
        return self.sesoi if metric == "exact_match" else self.sesoi_log_prob


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_FILE
    if not path.exists():
        raise InputError(
            f"{path} doesn't exist; write it with: "
            f"voirdire study init {folder} --corpus FILE --corpus FILE"
        )
    document = read_yaml(path)
    plan = document.validate(Plan, document.data)
    if lacking := [name for name, corpus in plan.corpora.items() if not corpus.file]:
        raise InputError(f"{path}: corpora.{lacking[0]}.file is missing")
    return plan
