"""What each run scored, kept under `results/` so that a report needs no model."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import JsonValue, ValidationError, model_validator

from voirdire.errors import InputError
from voirdire.files.config import Strict, validate
from voirdire.files.journal import Journal, read_versioned
from voirdire.files.rows import MAX_FILE_BYTES
from voirdire.files.storage import digest, read_text, untracked_folder, write_text
from voirdire.judges.cases import Judgement
from voirdire.judges.ranges import Range
from voirdire.models.protocol import Cause

RESULTS = "results"
FORMAT_VERSION = 1


class Replies(Strict):
    """Each table holds a list for each run, with a value for each entry."""

    scores: dict[str, list[list[float | None]]]
    reasons: list[list[str]]
    failures: list[list[Cause | None]]

    @classmethod
    def of(cls, judged: Sequence[Sequence[Judgement]], dimensions: Sequence[str]) -> "Replies":
        """From each entry's judgements."""
        runs = list(zip(*judged, strict=True))
        verdicts: Any = [[judgement.verdict or {} for judgement in run] for run in runs]
        return cls(
            scores={d: [[one.get(d) for one in run] for run in verdicts] for d in dimensions},
            reasons=[[judgement.reason for judgement in run] for run in runs],
            failures=[[judgement.failure for judgement in run] for run in runs],
        )


class Scored(Strict):
    """One assessor's replies. Ranges aren't here, so that mending one needs no new run."""

    format_version: Literal[1] = 1
    ids: list[str]
    contents: list[str]
    """A hash of each entry as it was scored."""
    named: Replies
    blind: Replies | None = None

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        tables: list[Sequence[Sequence[object]]] = []
        for replies in filter(None, (self.named, self.blind)):
            tables += [*replies.scores.values(), replies.reasons, replies.failures]
        entries = {len(self.ids), len(self.contents), *(len(run) for t in tables for run in t)}
        if len(entries) > 1 or len(set(map(len, tables))) > 1:
            raise ValueError("its lists differ in length")
        return self


class Run(Strict):
    """One line of the history."""

    format_version: Literal[1] = 1
    assessor: str
    version: str
    """A hash of everything that shapes the scores."""
    model: str
    model_digest: str | None
    settings: dict[str, JsonValue]
    prompt: str | None
    dimensions: list[str]
    scale: Range
    at: datetime
    file: str
    """The hash that names the file of its replies."""
    for_agreement: bool = False
    """A run made to compare models doesn't displace the one that the user is tuning."""


class Results:
    """A gym's `results/` folder."""

    def __init__(self, gym_folder: Path) -> None:
        self.folder = gym_folder / RESULTS
        self._history = self.folder / "history.jsonl"

    @cached_property
    def runs(self) -> list[Run]:
        """Oldest first."""
        records = read_versioned(self._history, FORMAT_VERSION)
        return [validate(Run, record, self._history) for record in records]

    def add(self, scored: Scored, details: Mapping[str, Any]) -> Run:
        text = json.dumps(scored.model_dump(mode="json"), separators=(",", ":"))
        run = Run(**details, file=digest(text)[:24])
        untracked_folder(self.folder)
        write_text(self._path(run), text)
        self.runs.append(run)
        with Journal(self._history) as journal:
            journal.append(run.model_dump(mode="json"))
        return run

    def load(self, run: Run) -> Scored:
        path = self._path(run)
        try:
            return Scored.model_validate_json(read_text(path, max_bytes=MAX_FILE_BYTES))
        except (InputError, ValidationError):
            raise InputError(
                f"{path} is missing or damaged; run that version of {run.assessor} again, or "
                f"delete {self._history} to start the history anew (paid replies are kept)"
            ) from None

    def has(self, run: Run) -> bool:
        return self._path(run).exists()

    def _path(self, run: Run) -> Path:
        return self.folder / "scores" / f"{Path(run.file).name}.json"

    def versions(self, assessor: str) -> dict[int, Run]:
        """The last run of each version, numbered in the order in which they first ran."""
        last = {run.version: run for run in self.runs if run.assessor == assessor}
        return dict(enumerate(last.values(), 1))

    def number(self, run: Run) -> int:
        versions = self.versions(run.assessor)
        return next(number for number, other in versions.items() if other.version == run.version)
