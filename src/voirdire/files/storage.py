"""Whole-file reads and atomic writes, and the hashes that bind results to their inputs."""

import hashlib
import json
import os
import re
import uuid
from pathlib import Path

from voirdire.errors import InputError

_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def read_text(path: Path, *, max_bytes: int) -> str:
    """A UTF-8 file's text, refused unread if the file is larger than `max_bytes`."""
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(f"{path} holds {size:,} bytes; the limit is {max_bytes:,}")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from error


def write_text(path: Path, text: str) -> None:
    """Replace a file atomically: a reader, or a crash, sees the old text or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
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


def safe_name(name: str, what: str) -> str:
    """Check a name that becomes part of a path."""
    if not _SAFE_NAME.fullmatch(name):
        raise InputError(
            f"{name!r} can't name a {what}: use up to 64 of a-z, 0-9, '.', '_' and '-', "
            "starting with a letter or digit"
        )
    return name
