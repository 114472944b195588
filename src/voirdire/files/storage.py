"""Whole-file reads and atomic writes, and the hashes that bind results to their inputs."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple, TextIO

from voirdire.errors import InputError

_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_UNDECODED = re.compile("[\udc80-\udcff]")
_canonical = json.JSONEncoder(
    sort_keys=True,
    separators=(",", ":"),
    check_circular=False,
    default=lambda value: dict(value) if isinstance(value, Mapping) else str(value),
).encode


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever the system says against reading it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from error


@contextmanager
def open_text(path: Path, *, max_bytes: int, newline: str | None = None) -> Iterator[TextIO]:
    """Open a UTF-8 file, refused unread if it is larger than `max_bytes`."""
    with reading(path):
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(f"{path} holds {size:,} bytes; the limit is {max_bytes:,}")
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            try:
                yield file
            except UnicodeDecodeError:
                where = f"{path}: {_first_undecodable_line(file)}"
                raise InputError(f"{where}not UTF-8 text; save the file as UTF-8") from None


def _first_undecodable_line(file: TextIOWrapper) -> str:
    if not file.seekable():
        return ""
    file.seek(0)
    file.reconfigure(errors="surrogateescape", newline=None)
    line = 1
    while chunk := file.read(2**20):
        if found := _UNDECODED.search(chunk):
            line += chunk.count("\n", 0, found.start())
            break
        line += chunk.count("\n")
    return f"line {line}: "


def read_text(path: Path, *, max_bytes: int) -> str:
    """A UTF-8 file's text, refused unread if the file is larger than `max_bytes`."""
    with open_text(path, max_bytes=max_bytes) as file:
        return file.read()


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Replace a file atomically: a reader, or a crash, sees the old text or the new.

    A large text is best given in parts, so that it is never whole in memory.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            with suppress(OSError):  # a private file stays private
                shutil.copymode(path, draft)
            file.writelines([text] if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def untracked_folder(folder: Path) -> Path:
    """Create a folder that git ignores, wherever it lies."""
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "*\n")
    return folder


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Stamp(NamedTuple):
    """What any write to a file, or its replacement, changes."""

    size: int
    inode: int
    modified: int
    changed: int


def file_stamp(path: Path) -> Stamp | None:
    """`None` for a file that isn't there to be read."""
    with suppress(OSError):
        found = path.stat()
        return Stamp(found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns)
    return None


def safe_name(name: str, what: str) -> str:
    """Check a name that becomes part of a path."""
    if not _SAFE_NAME.fullmatch(name):
        raise InputError(
            f"{name!r} can't name a {what}: use up to 64 of a-z, 0-9, '.', '_' and '-', "
            "starting with a letter or digit"
        )
    return name
