"""The one reader of row files: JSON lines, JSON, CSV and TSV."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from voirdire.errors import InputError
from voirdire.files.cells import read_list, read_number
from voirdire.files.csv_rows import read_separated
from voirdire.files.json_rows import read_json, read_json_lines
from voirdire.files.rows import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_ROWS, Row, TableError
from voirdire.files.storage import open_text

__all__ = ["SUFFIXES", "Row", "read_list", "read_number", "read_rows"]

_FORMATS = {
    ".jsonl": (read_json_lines, MAX_FILE_BYTES),
    ".ndjson": (read_json_lines, MAX_FILE_BYTES),
    ".json": (read_json, MAX_JSON_BYTES),
    ".csv": (read_separated, MAX_FILE_BYTES),
    ".tsv": (read_separated, MAX_FILE_BYTES),
}
SUFFIXES = tuple(_FORMATS)


def read_rows(path: Path, wanted: Collection[str] = ()) -> Iterator[Row]:
    """Yield a file's rows. A problem is an InputError that names the file and the line.

    Args:
        path: The file, whose suffix gives its format.
        wanted: Columns that the caller will look for; some may be absent. A name that differs
            from one only in case, spaces, underscores or hyphens comes back as spelt here. They
            also locate a CSV file's header and separator.
    """
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"can't read rows from {path}; save it as one of {', '.join(SUFFIXES)}")
    read, max_bytes = _FORMATS[path.suffix.lower()]
    with open_text(path, max_bytes=max_bytes, newline="") as file:
        rows = read(file, wanted)
        try:
            yield from islice(rows, MAX_ROWS)
            if extra := next(rows, None):
                raise TableError(f"{extra.where}: past the limit of {MAX_ROWS:,} rows")
        except TableError as error:
            raise InputError(f"{path}: {error}") from None
