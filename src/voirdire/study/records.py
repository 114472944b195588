"""The JSON files that a study writes and later reads back."""

import json
from pathlib import Path

from pydantic import BaseModel

from voirdire.errors import InputError
from voirdire.files.config import Record, validate
from voirdire.files.storage import read_text, write_text

MAX_BYTES = 2**26


def read_record(record: type[Record], path: Path) -> Record | None:
    """None if the file doesn't exist."""
    if not path.exists():
        return None
    try:
        data = json.loads(read_text(path, max_bytes=MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from None
    return validate(record, data, path)


def write_record(record: BaseModel, path: Path) -> None:
    write_text(path, record.model_dump_json(indent=1) + "\n")
