"""Typed records from a pack's JSON files."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from voirdire.errors import InputError
from voirdire.files.config import Record, validate
from voirdire.files.json_rows import parse_json
from voirdire.files.rows import MAX_JSON_BYTES
from voirdire.files.storage import read_text
from voirdire.files.tables import read_rows
from voirdire.judges.review.findings import Lenient


class Verbatim(Lenient):
    """A record that keeps the keys it doesn't know, and so is written back whole."""

    model_config = ConfigDict(extra="allow")


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_text(path, max_bytes=MAX_JSON_BYTES))
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def read_record(path: Path, record: type[Record]) -> Record:
    """The one record in a JSON file."""
    return validate(record, read_json(path), path)


def read_records(path: Path, record: type[Record]) -> list[Record]:
    """Every record in a JSON lines file, or none if there is no such file."""
    if not path.exists():
        return []
    rows = read_rows(path, _keys(record))
    return [validate(record, row.values, f"{path}: {row.where}") for row in rows]


def _keys(record: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in record.model_fields.items()]
