"""A model's digest, which is the same wherever its files lie."""

import os
import re
from contextlib import suppress
from pathlib import Path

from voirdire.files.storage import digest, file_digest, write_text
from voirdire.models.local.location import model_files

REMEMBERED_FROM_BYTES = 2**24

_SHA256 = re.compile(r"[0-9a-f]{64}")


def model_digest(folder: Path) -> str:
    """One hash of the weights, the config, the tokenizer and the chat template."""
    return digest({path.name: _file_hash(path.resolve()) for path in model_files(folder)})


def _file_hash(path: Path) -> str:
    if path.parent.name == "blobs" and _SHA256.fullmatch(path.name):
        return path.name  # the Hub's cache names large files by their SHA-256
    stat = path.stat()
    if stat.st_size < REMEMBERED_FROM_BYTES:
        return file_digest(path)
    # The change time catches a copy that keeps the size and the modification time.
    version = digest([str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    note = cache / "voirdire" / "file-hashes" / version
    with suppress(OSError):
        return note.read_text()
    file_hash = file_digest(path)
    with suppress(OSError):
        write_text(note, file_hash)
    return file_hash
