"""The one reader of row files: JSON lines, JSON, CSV, TSV and Excel."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from pathlib import Path

from voirdire.errors import InputError
from voirdire.files.cells import read_list, read_number
from voirdire.files.csv_rows import separated_grid
from voirdire.files.json_rows import read_json, read_json_lines
from voirdire.files.rows import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_ROWS, Grid, Row, TableError
from voirdire.files.storage import open_text, reading

__all__ = [
    "SPREADSHEETS",
    "SUFFIXES",
    "Row",
    "read_columns",
    "read_list",
    "read_number",
    "read_rows",
]

_JSON_FORMATS = {
    ".jsonl": (read_json_lines, MAX_FILE_BYTES),
    ".ndjson": (read_json_lines, MAX_FILE_BYTES),
    ".json": (read_json, MAX_JSON_BYTES),
}
_BATCH_ROWS = 512
SPREADSHEETS = (".csv", ".tsv", ".xlsx")
"""The formats in which every cell is text."""
SUFFIXES = (*_JSON_FORMATS, *SPREADSHEETS)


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
    with _naming(path), _rows(path, wanted) as rows:
        yield from islice(rows, MAX_ROWS)
        if extra := next(rows, None):
            raise _too_long(extra.where)


def read_columns(path: Path, wanted: Collection[str]) -> Iterator[dict[str, list[str]]]:
    """The wanted columns that one of `SPREADSHEETS` has, in batches. Quicker than `read_rows`."""
    with _naming(path), _grid(path, wanted) as grid:
        records = map(itemgetter(1), islice(grid.records, MAX_ROWS))
        places = {name: at for name, at in grid.columns.items() if name in wanted}
        while batch := list(islice(records, _BATCH_ROWS)):
            yield {name: [cells[at] for cells in batch] for name, at in places.items()}
        if extra := next(grid.rows(), None):
            raise _too_long(extra.where)


def _too_long(where: str) -> TableError:
    return TableError(f"{where}: past the limit of {MAX_ROWS:,} rows")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def _rows(path: Path, wanted: Collection[str]) -> Iterator[Iterator[Row]]:
    if path.suffix.lower() in SPREADSHEETS:
        with _grid(path, wanted) as grid:
            yield grid.rows()
    else:
        read, max_bytes = _JSON_FORMATS[path.suffix.lower()]
        with open_text(path, max_bytes=max_bytes, newline="") as file:
            yield read(file, wanted)


@contextmanager
def _grid(path: Path, wanted: Collection[str]) -> Iterator[Grid]:
    if path.suffix.lower() == ".xlsx":
        from voirdire.files.xlsx_rows import workbook_grid

        with reading(path):
            yield workbook_grid(path, wanted)
    else:
        with open_text(path, max_bytes=MAX_FILE_BYTES, newline="") as file:
            yield separated_grid(file, wanted)
