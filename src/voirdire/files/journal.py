"""Append-only JSON lines that survive a kill, a full disk and a second writer."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

from voirdire.errors import InputError

_encode = json.JSONEncoder(separators=(",", ":")).encode
_LOCK_POLL_SECONDS = 0.1


def read_journal(path: Path) -> Iterator[dict[str, Any]]:
    """Every whole record. A line that a crash tore is passed over."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in file:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record


def read_versioned(path: Path, version: int) -> Iterator[dict[str, Any]]:
    """The records of a journal in which each carries its `format_version`."""
    for record in read_journal(path):
        if record.get("format_version") != version:
            raise InputError(f"{path} is in a format that needs a newer voirdire")
        yield record


def journal_line(record: dict[str, Any]) -> str:
    return _encode(record) + "\n"


class Journal:
    """Appends records, each handed to the operating system before `append` returns."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():  # even within a pack, it could lead to a script such as a git hook
            raise InputError(f"{path} is a link, and voirdire appends to none; delete it")
        self._file = path.open("a+b")
        if self._file.tell():
            self._file.seek(-1, 2)
            if self._file.read(1) != b"\n":
                self._file.write(b"\n")  # so that a torn line doesn't take the next one with it
        self.size = self._file.tell()
        """The file's length in bytes, if nobody else has appended since it was opened."""

    def append(self, record: dict[str, Any]) -> None:
        self.size += self._file.write(journal_line(record).encode())
        self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()


def lock_path(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.lock")


@asynccontextmanager
async def exclusive(path: Path, on_wait: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
    """Hold `path` against other commands and tasks, waiting for one that holds it."""
    from filelock import FileLock, Timeout  # slow to import, and `verify` locks nothing

    def acquired() -> bool:
        try:
            lock.acquire()
        except Timeout:
            return False
        return True

    lock = FileLock(lock_path(path), blocking=False)
    if not acquired():
        on_wait()
        while not acquired():
            await asyncio.sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
