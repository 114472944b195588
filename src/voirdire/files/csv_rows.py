"""Rows from separated text, as spreadsheets and people save it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple, TextIO

from voirdire.files.cells import read_number
from voirdire.files.rows import (
    MAX_ROW_CHARACTERS,
    Grid,
    Record,
    Row,
    TableError,
    bounded_lines,
    fold,
    respell,
)

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_CHARACTERS = 2**18
HEAD_ROWS = 50
_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_QUOTING = 'put a cell that holds a separator or a quote in quotes, and write its quotes as ""'


@dataclass(frozen=True)
class _Layout:
    """One reading of the top of a file."""

    separator: str
    spaced: bool
    """Whether a space follows each separator, as people type it."""
    lines_above: int
    header: list[str]
    body: list[list[str]]
    matches: int
    unit: str = "line"

    @property
    def fit(self) -> tuple[int, bool, bool, int, int]:
        columns = _filled(self.header)
        regular = _is_regular(self.header, self.body)
        return self.matches, columns > 1, regular, -self.lines_above, columns

    @property
    def width(self) -> int:
        """Cells a row may have. An extra blank one in some rows only is a cell that split."""
        return max(len(self.header), min(map(len, self.body), default=0))

    @property
    def header_could_be_data(self) -> bool:
        """As with raters named A and B, whose verdicts are A and B."""
        cells = {cell for row in self.body for cell in row}
        return _filled(self.header) == 1 or cells.issuperset(self.header)


def read_separated(file: TextIO, wanted: Collection[str]) -> Iterator[Row]:
    """The rows under the header, with every cell as text."""
    yield from separated_grid(file, wanted).rows()


def separated_grid(file: TextIO, wanted: Collection[str]) -> Grid:
    if csv.field_size_limit() < MAX_ROW_CHARACTERS:
        csv.field_size_limit(MAX_ROW_CHARACTERS)
    lines = bounded_lines(file)
    head = _head(lines)
    if not (layout := _find_layout(head, wanted)):
        if any(line.strip() for line in lines):
            raise TableError(f"no header in the first {_HEAD_CHARACTERS:,} characters")
        return Grid({}, iter(()))
    records = _records(chain(head[layout.lines_above :], lines), layout)
    next(records)
    return grid_under(layout, records, wanted)


class Header(NamedTuple):
    """What it takes to find a column's cells in the file's text."""

    separator: str
    spaced: bool
    line: int
    """Counted from 0."""
    names: list[str]


def find_header(file: TextIO, wanted: Collection[str]) -> Header:
    """The header that `read_separated` goes by."""
    if not (layout := _find_layout(_head(bounded_lines(file)), wanted)):
        raise TableError("there is no header")
    return Header(layout.separator, layout.spaced, layout.lines_above, _names(layout, wanted))


def grid_layout(top: list[Record], wanted: Collection[str]) -> _Layout:
    """The layout of a sheet, whose cells are already apart, from its first filled rows."""
    records = [(number - 1, cells) for number, cells in top]
    return replace(_layout_of(records, ",", {fold(name) for name in wanted}, False), unit="row")


def grid_under(layout: _Layout, records: Iterator[Record], wanted: Collection[str]) -> Grid:
    """The records below a header, under its names."""
    names = _names(layout, wanted)
    columns = {name: at for at, name in enumerate(names) if name}
    return Grid(columns, _checked(records, layout, len(names)), layout.unit)


def _checked(records: Iterator[Record], layout: _Layout, count: int) -> Iterator[Record]:
    unit, width = layout.unit, layout.width
    repeat = None if layout.header_could_be_data else layout.header
    last_line, last_cells = 0, [""]
    for line, cells in records:
        if cells == repeat or not ((cells and cells[0].strip()) or _filled(cells)):
            continue
        if len(cells) != count and (not count < len(cells) <= width or _filled(cells[count:])):
            fix = _QUOTING if len(cells) > count else "give every row a cell for each column"
            fix = fix if unit == "line" else "give every column a name"
            raise TableError(
                f"{unit} {line}: the row has {len(cells)} cell(s), but the header on {unit} "
                f"{layout.lines_above + 1} has {count}; {fix}"
            )
        last_line, last_cells = line, cells
        yield line, cells
    if _is_total(last_cells, layout):
        raise TableError(
            f"{unit} {last_line}: the last row looks like a total; delete it, or move it up if not"
        )


def _is_total(cells: list[str], layout: _Layout) -> bool:
    """Whether a row is only figures after a word like "Total", which no other row holds."""
    word, *figures = [cell for cell in cells if cell.strip()] or [""]
    if fold(word).rstrip(":") not in _TOTALS or sum(word in row for row in layout.body) > 1:
        return False
    try:
        return bool([read_number(figure) for figure in figures])
    except ValueError:
        return False


def _records(lines: Iterator[str], layout: _Layout) -> Iterator[Record]:
    reader = csv.reader(
        lines, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True
    )
    line = first = layout.lines_above + 1
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        problem = "a quote is never closed, or text follows a closing quote"
        if "limit" in str(error):
            problem = (
                f"a cell is past the limit of {MAX_ROW_CHARACTERS:,} characters, "
                "or its quote is never closed"
            )
        raise TableError(f"line {line}: {problem}; {_QUOTING}") from None


def _head(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS:
            break
    return head


def _find_layout(head: list[str], wanted: Collection[str]) -> _Layout | None:
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    if declared:
        head = ["\n", *head[1:]]
    keys = {fold(name) for name in wanted}
    layouts = [_layout(head, mark, keys) for mark in (declared[1] if declared else _SEPARATORS)]
    readable = [layout for layout in layouts if layout]
    # Rows that one separator finds empty (",,,") are no header under another.
    if len(readable) < len(layouts):
        return None
    return max(readable, key=lambda layout: layout.fit)


def _layout(
    head: list[str], separator: str, keys: set[str], spaced: bool = False
) -> _Layout | None:
    top = list(islice(_filled_records(head, separator, spaced), HEAD_ROWS))
    if not top:
        return None
    layout = _layout_of(top, separator, keys, spaced)
    if not spaced and {cell[:1] for cell in layout.header[1:]} == {" "}:
        return _layout(head, separator, keys, spaced=True)
    return layout


def _layout_of(
    top: list[tuple[int, list[str]]], separator: str, keys: set[str], spaced: bool
) -> _Layout:
    rows = [cells for _, cells in top]
    matches = [len(keys.intersection(map(fold, cells))) for cells in rows]
    at = _header_index(rows, matches)
    body = [cells for cells in rows[at + 1 :] if cells != rows[at]]
    return _Layout(separator, spaced, top[at][0], rows[at], body, matches[at])


def _filled_records(
    head: list[str], separator: str, spaced: bool
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=spaced)
    lines_above = 0
    with suppress(csv.Error):  # reported with its line when the rows are read
        for cells in reader:
            if _filled(cells):
                yield lines_above, cells
            lines_above = reader.line_num


def _header_index(rows: list[list[str]], matches: list[int]) -> int:
    """The row that names most wanted columns, or else the first that isn't a one-cell title."""
    filled = [_filled(cells) for cells in rows]
    best = matches.index(max(matches))
    # Data can spell column names too: a row as full, higher up, that names any is the header.
    best = next((at for at in range(best) if matches[at] and filled[at] >= filled[best]), best)
    # One match may be a cell of data, so it counts only if the rows above look like titles.
    if matches[best] > 1 or (matches[best] and all(n < filled[best] for n in filled[:best])):
        return best
    wide = next((index for index, count in enumerate(filled) if count > 1), 0)
    return wide if _is_regular(rows[wide], rows[wide + 1 :]) else 0


def _is_regular(header: list[str], body: list[list[str]]) -> bool:
    return 2 * sum(len(cells) == len(header) for cells in body) > len(body)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _names(layout: _Layout, wanted: Collection[str]) -> list[str]:
    """The header up to its last name. A column with no name, such as an index, gets ""."""
    where = f"{layout.unit} {layout.lines_above + 1}"
    names = [cell if cell in wanted else cell.strip() for cell in layout.header]
    while not names[-1]:
        names.pop()
    if any("\0" in name for name in names):
        raise TableError(f"{where}: not UTF-8 text; save the file as UTF-8")
    for name, times in Counter(names).items():
        if name and times > 1:
            raise TableError(f"{where}: {times} columns are named {name!r}; rename all but one")
    try:
        return respell(names, wanted)
    except ValueError as error:
        raise TableError(f"{where}: {error}") from None
