"""A few columns of a file or a DataFrame, with each distinct cell kept once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voirdire.auditing.logs import read_log
from voirdire.errors import InputError, suggest
from voirdire.files.cells import cell_text
from voirdire.files.rows import Row, respell
from voirdire.files.tables import SPREADSHEETS, read_columns, read_rows
from voirdire.stats.distinct import Numbers, renumber

Source = Any
"""A path, a pandas or Polars DataFrame, a mapping of columns, or an iterable of dicts."""
Selection = Numbers | NDArray[np.bool_]
Chunk = dict[str, list[Any]]

_CHUNK_ROWS = 1024
_MOST_NAMES = 60
_ABSENT = object()


@dataclass(frozen=True)
class Column:
    texts: list[str]
    """Its distinct cells, without the spaces around them."""
    codes: Numbers
    """Which of them each row holds."""

    def each(self, value: Callable[[str], Any]) -> NDArray[Any]:
        """A value for each row, worked out once for each distinct cell."""
        return np.asarray(np.array([value(text) for text in self.texts])[self.codes])

    @property
    def blank(self) -> NDArray[np.bool_]:
        return np.asarray(self.codes == self._blank_code)

    @property
    def _blank_code(self) -> int:
        return self.texts.index("") if "" in self.texts else len(self.texts)

    def take(self, rows: Selection) -> "Column":
        """Some rows, where row -1 is a blank one."""
        codes = self.codes if rows.dtype == bool else np.append(self.codes, self._blank_code)
        codes = codes[rows]
        texts = [*self.texts, ""]
        return Column(
            [texts[c] for c in np.flatnonzero(np.bincount(codes)).tolist()], renumber(codes)
        )

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Column]
    """The wanted columns that it has."""
    names: Callable[[], list[str]]
    """The columns that could have been asked for, looked up only for a message."""
    origins: Numbers
    """Each row's place in the source."""
    locate: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.origins)

    def column(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"{self.name} has no column {name!r}; {suggest(name, self.names())}")
        return self.columns[name]

    def take(self, rows: Selection) -> "Table":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, origins=self.origins[rows])

    def problem(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}: {self.locate(int(self.origins[row]))}: {message}")


def source_file(source: Source) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def read_table(source: Source, wanted: Collection[str]) -> Table:
    """Read the wanted columns. A name with dots in it reaches into nested objects."""
    names: Callable[[], list[str]]
    chunks: Iterable[Chunk]
    locate: Callable[[int], str] = "row {} (counting from 0)".format
    if path := source_file(source):
        rows = partial(file_rows, path, wanted)
        names, locate = lambda: _names(row.values for row in rows()), partial(_where, rows)
        if path.suffix.lower() in SPREADSHEETS:
            chunks = read_columns(path, wanted)
        else:
            chunks = _row_chunks(map(itemgetter(1), rows()), wanted)
    elif isinstance(source, Mapping) or hasattr(source, "columns"):
        spelled, chunks = _frame_chunks(source, wanted)
        names = spelled.copy
    elif isinstance(source, Iterable):
        records = map(_as_dict, source)
        first = list(islice(records, _MOST_NAMES))
        names, chunks = partial(_names, first), _row_chunks(chain(first, records), wanted)
    else:
        raise InputError(f"give a file, a DataFrame or a list of dicts, not {source!r}")
    title = str(source) if path else "the table"
    columns, size = _encode(chunks, wanted)
    if not size and not (path and names()):  # a file may only lack every wanted column
        raise InputError(f"{title} holds no rows")
    return Table(title, columns, names, np.arange(size), locate)


def file_rows(path: Path, wanted: Collection[str]) -> Iterator[Row]:
    return read_log(path) or read_rows(path, wanted)


def _where(rows: Callable[[], Iterator[Row]], origin: int) -> str:
    """Reading again for one message is cheaper than keeping every row's place."""
    return next((row.where for row in islice(rows(), origin, None)), f"row {origin + 1}")


def _as_dict(row: object) -> Mapping[str, Any]:
    if not isinstance(row, Mapping):
        raise InputError(f"each row must be a dict, not {type(row).__name__}")
    return row


def _names(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    paths = dict.fromkeys(path for row in islice(rows, _MOST_NAMES) for path in _paths(row))
    return list(islice(paths, _MOST_NAMES))


def _row_chunks(rows: Iterator[Mapping[str, Any]], wanted: Collection[str]) -> Iterator[Chunk]:
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield {name: _cells(chunk, name) for name in wanted}


def _cells(chunk: Sequence[Mapping[str, Any]], name: str) -> list[Any]:
    if "." in name:
        return [_nested(row, name) for row in chunk]
    return [row.get(name, _ABSENT) for row in chunk]


def _nested(value: Any, path: str) -> Any:
    if not isinstance(value, Mapping):
        return _ABSENT
    if path in value:
        return value[path]
    at = path.find(".")
    while at > 0 and path[:at] not in value:
        at = path.find(".", at + 1)
    return _nested(value[path[:at]], path[at + 1 :]) if at > 0 else _ABSENT


def _paths(row: Mapping[str, Any], above: str = "") -> Iterator[str]:
    for key, value in row.items():
        if isinstance(value, dict) and value:
            yield from _paths(value, f"{above}{key}.")
        else:
            yield f"{above}{key}"


def _frame_chunks(frame: Any, wanted: Collection[str]) -> tuple[list[str], Iterable[Chunk]]:
    if hasattr(frame, "reset_index") and any(set(frame.index.names) - {*frame.columns}):
        frame = frame.reset_index()  # pandas keeps an id in its index
    keys = list(frame if isinstance(frame, Mapping) else frame.columns)
    try:
        spelled = respell([str(key) for key in keys], wanted)
    except ValueError as error:
        raise InputError(f"the table: {error}") from None
    if repeated := [name for name in wanted if spelled.count(name) > 1]:
        raise InputError(f"the table has two columns named {repeated[0]!r}; rename one")
    found = {
        name: _values(frame[k]) for name, k in zip(spelled, keys, strict=True) if name in wanted
    }
    sizes = {len(values) for values in found.values()} or {1}
    if len(sizes) > 1:
        raise InputError("the table's columns differ in length")
    absent = [_ABSENT] * sizes.pop()
    return spelled, [{name: found.get(name, absent) for name in wanted}]


def _values(column: Any) -> list[Any]:
    if hasattr(column, "notna"):  # pandas has several values that mean "missing"
        column = column.astype(object).where(column.notna(), None)
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise InputError("a dict must hold a list of cells for each column; put one row in a list")
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _encode(chunks: Iterable[Chunk], wanted: Collection[str]) -> tuple[dict[str, Column], int]:
    numbers: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in wanted}
    codes = {name: array("q") for name in wanted}
    present = set()
    for chunk in chunks:
        for name, cells in chunk.items():
            types, number = set(map(type, cells)), numbers[name].__getitem__
            if types == {object}:
                codes[name].extend(array("q", [number("")]) * len(cells))
                continue
            present.add(name)
            if types != {str}:
                cells = ["" if cell is _ABSENT else cell_text(cell) for cell in cells]
            codes[name].extend(map(number, map(str.strip, cells)))
    columns = {name: Column(list(numbers[name]), np.asarray(codes[name])) for name in present}
    return columns, max(map(len, codes.values()))
