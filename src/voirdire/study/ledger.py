"""Generations, appended to their job's ledger as they arrive and found again by fingerprint."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from voirdire.errors import InputError
from voirdire.files.journal import Journal, read_versioned
from voirdire.study.scoring import scores

if TYPE_CHECKING:
    from voirdire.study.schedule import Prompt, Schedule

FORMAT_VERSION = 1
RUNS_FOLDER = "runs"


@dataclass(frozen=True, slots=True)
class Generation:
    """What the model made of one prompt."""

    prediction: str
    seconds: float = 0
    """Since the job's previous row."""
    tokens: int = 0
    cut_off: bool = False
    """Whether it reached the token budget. It is scored as it stands."""
    failure: str | None = None
    """Why there is no reply to score."""
    log_prob: float | None = None
    version: str | None = None
    """The hash of the adapter's weights, or else the model's version as a server gave it."""


Record = Callable[["Prompt", Generation], None]


def ledger_path(folder: Path, job: str) -> Path:
    return folder / RUNS_FOLDER / f"{job}.jsonl"


def read_generations(folder: Path, job: str = "*") -> dict[str, Generation]:
    """One job's generations, or every job's, by fingerprint. The newest counts."""
    newest: dict[str, tuple[float, Generation]] = {}
    for path in sorted((folder / RUNS_FOLDER).glob(f"{job}.jsonl")):
        for record in read_versioned(path, FORMAT_VERSION):
            try:
                generation = Generation(*(record[name] for name in Generation.__slots__))
                if record["at"] >= newest.get(record["fingerprint"], (0,))[0]:
                    newest[record["fingerprint"]] = record["at"], generation
            except (KeyError, TypeError):
                raise InputError(
                    f"{path}: the row {record.get('fingerprint')} is damaged; delete its line"
                ) from None
    return {fingerprint: generation for fingerprint, (_, generation) in newest.items()}


def find(
    generations: Mapping[str, Generation], prompt: "Prompt", weights: str | None
) -> Generation | None:
    """A prompt's generation. An adapter's counts only if it came from these weights."""
    generation = generations.get(prompt.fingerprint)
    stale = generation and prompt.adapter and (not weights or generation.version != weights)
    return None if stale else generation


def server_versions(schedule: "Schedule", generations: Mapping[str, Generation]) -> set[str]:
    """The names under which a server has answered this schedule's prompts."""
    prompts = (prompt for arm in schedule.arms if not arm.adapter for prompt in arm.prompts)
    found = (generations.get(prompt.fingerprint) for prompt in prompts)
    return {generation.version for generation in found if generation and generation.version}


def append(journal: Journal, prompt: "Prompt", reference: str, generation: Generation) -> None:
    journal.append(
        {
            "format_version": FORMAT_VERSION,
            "fingerprint": prompt.fingerprint,
            "at": time.time(),
            "arm": prompt.arm,
            "id": prompt.target.id,
            "change_id": prompt.target.change_id,
            "path": prompt.target.path,
            "shot_jaccard": prompt.shot_jaccard,
            **{name: getattr(generation, name) for name in Generation.__slots__},
            "scores": None if generation.failure else scores(generation.prediction, reference),
        }
    )
