"""The record of an adapter's training, which is all that reading needs of it."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field

from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.study.corpus import rows_digest
from voirdire.study.plan import Lora
from voirdire.study.records import read_record, write_record
from voirdire.study.schedule import Adapter

ADAPTERS_FOLDER = "adapters"
RECORD_FILE = "training.json"


class Training(Strict):
    format_version: Literal[1] = 1
    identity: str
    """The hash of the model, the settings, the seed and the rows."""
    half: str
    seed: int
    rows: int
    rows_digest: str
    lora: Lora
    steps: int
    losses: list[float | None] = Field(default_factory=list)
    """One for each step taken; None for a step that was skipped as not finite."""
    seconds: float = 0
    weights: str | None = None
    """The hash of the finished adapter."""

    @classmethod
    def planned(cls, adapter: Adapter, lora: Lora) -> "Training":
        return cls(
            identity=adapter.identity,
            half=adapter.half.label,
            seed=adapter.half.position,
            rows=len(adapter.rows),
            rows_digest=rows_digest(adapter.rows),
            lora=lora,
            steps=lora.epochs * math.ceil(len(adapter.rows) / lora.batch),
        )

    @property
    def skipped(self) -> int:
        return self.losses.count(None)


def adapter_folder(folder: Path, adapter: Adapter) -> Path:
    return folder / ADAPTERS_FOLDER / adapter.name


def read_training(folder: Path, adapter: Adapter, lora: Lora) -> Training:
    """How far an adapter's training has come. Refuses the record of any other training."""
    path = adapter_folder(folder, adapter) / RECORD_FILE
    planned = Training.planned(adapter, lora)
    stored = read_record(Training, path) or planned
    fixed = ("half", "seed", "rows", "rows_digest", "lora", "steps", "identity")
    if wrong := [name for name in fixed if getattr(stored, name) != getattr(planned, name)]:
        raise InputError(
            f"{path} is not the counterpart of the pool {adapter.half.label}: it differs in "
            f"{', '.join(wrong)}. Delete its folder, and run the study again"
        )
    return stored


def write_training(folder: Path, adapter: Adapter, training: Training) -> None:
    write_record(training, adapter_folder(folder, adapter) / RECORD_FILE)
