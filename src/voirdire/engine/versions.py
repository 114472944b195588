"""One command meets one version of each model, however many ledgers it keeps for it."""

import time
from pathlib import Path
from typing import NamedTuple

from voirdire.errors import ModelError
from voirdire.files.journal import Journal, read_journal

FORMAT_VERSION = 1
CHANGES_FILE = "versions.jsonl"


class VersionChangedError(ModelError):
    """The server now reports another model under the same name."""

    def __init__(self, model: str, old: str | None, new: str | None) -> None:
        self.change = f"the model behind {model} changed from {old} to {new}"
        super().__init__(
            f"{self.change}, and one result can't vouch for two. "
            "Run the command again to examine the new one."
        )


class Sighting(NamedTuple):
    at: float
    version: str


class Versions:
    """What a command has seen of one model. A change is noted for the ledgers that missed it."""

    def __init__(self, name: str, key: str, digest: str | None, folder: Path | None) -> None:
        self._name, self._key, self._digest = name, key, digest
        self._changes = folder and folder / CHANGES_FILE
        self._first: Sighting | None = None

    def check_digest(self, digest: str | None) -> None:
        if digest != self._digest:
            raise VersionChangedError(self._name, self._digest, digest)

    def check(self, seen: Sighting) -> None:
        """Compare an engine's first reply, stored or new, with that of the engines before it."""
        self._first = self._first or seen
        if seen.version != self._first.version:
            old, new = sorted((self._first, seen))
            raise self.changed(old.version, new.version)

    def changed(self, old: str | None, new: str | None) -> VersionChangedError:
        if self._changes:
            change = {"model": self._key, "version": new, "at": time.time()}
            with Journal(self._changes) as journal:
                journal.append({"format_version": FORMAT_VERSION, **change})
        return VersionChangedError(self._name, old, new)

    def noted_since(self, at: float) -> str | None:
        """The version that the model was last found to have changed to, if that was after `at`."""
        version = None
        for change in read_journal(self._changes) if self._changes else ():
            noted = change.get("at")
            if change.get("model") == self._key and isinstance(noted, float) and noted > at:
                version = str(change.get("version"))
        return version
