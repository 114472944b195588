"""The one reader of row files: JSON lines, JSON, CSV, TSV and Excel."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from voirdire.errors import InputError
from voirdire.files.cells import read_list, read_number
from voirdire.files.csv_rows import read_separated
from voirdire.files.json_rows import read_json, read_json_lines
from voirdire.files.rows import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_ROWS, Row, TableError
from voirdire.files.storage import open_text, reading

__all__ = ["SPREADSHEETS", "SUFFIXES", "Row", "read_list", "read_number", "read_rows"]

_FORMATS = {
    ".jsonl": (read_json_lines, MAX_FILE_BYTES),
    ".ndjson": (read_json_lines, MAX_FILE_BYTES),
    ".json": (read_json, MAX_JSON_BYTES),
    ".csv": (read_separated, MAX_FILE_BYTES),
    ".tsv": (read_separated, MAX_FILE_BYTES),
}
SUFFIXES = (*_FORMATS, ".xlsx")
SPREADSHEETS = (".csv", ".tsv", ".xlsx")
"""The formats in which every cell is text."""


def read_rows(path: Path, wanted: Collection[str] = ()) -> Iterator[Row]:
    """Yield a file's rows. A problem is an InputError that names the file and the line.

    Args:
        path: The file, whose suffix gives its format.
        wanted: Columns that the caller will look for; some may be absent. A name that differs
            from one only in case, spaces, underscores or hyphens comes back as spelt here. They
            also locate a spreadsheet's header, and its separator or sheet.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"can't read rows from {path}; save it as one of {', '.join(SUFFIXES)}")
    with closing(_rows(path, wanted)) as rows:
        try:
            yield from islice(rows, MAX_ROWS)
            if extra := next(rows, None):
                raise TableError(f"{extra.where}: past the limit of {MAX_ROWS:,} rows")
        except TableError as error:
            raise InputError(f"{path}: {error}") from None


def _rows(path: Path, wanted: Collection[str]) -> Generator[Row]:
    if path.suffix.lower() in _FORMATS:
        read, max_bytes = _FORMATS[path.suffix.lower()]
        with open_text(path, max_bytes=max_bytes, newline="") as file:
            yield from read(file, wanted)
        return
    from voirdire.files.xlsx_rows import read_workbook

    with reading(path):
        yield from read_workbook(path, wanted)
