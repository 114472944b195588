"""Rows from separated text, as spreadsheets and people save it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

from voirdire.files.rows import MAX_ROW_CHARACTERS, Row, TableError, bounded_lines, fold, respell

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_CHARACTERS = 2**18
_HEAD_ROWS = 50
_QUOTING = 'put a cell that holds a separator or a quote in quotes, and write its quotes as ""'


@dataclass(frozen=True)
class _Layout:
    """One reading of the top of a file."""

    separator: str
    lines_above: int
    header: list[str]
    body: list[list[str]]
    matches: int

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
    """The rows under the header, with every cell as it was written."""
    if csv.field_size_limit() < MAX_ROW_CHARACTERS:
        csv.field_size_limit(MAX_ROW_CHARACTERS)
    lines = bounded_lines(file)
    head = _head(lines)
    if not (layout := _find_layout(head, wanted)):
        return
    names = _names(layout, wanted)
    count, width = len(names), layout.width
    has_unnamed = "" in names
    repeat = None if layout.header_could_be_data else layout.header
    records = _records(chain(head[layout.lines_above :], lines), layout)
    next(records)
    for line, cells in records:
        if cells == repeat or not any(map(str.strip, cells)):
            continue
        if len(cells) != count and (not count < len(cells) <= width or _filled(cells[count:])):
            fix = _QUOTING if len(cells) > count else "give every row a cell for each column"
            raise TableError(
                f"line {line}: the row has {len(cells)} cells, but the header on line "
                f"{layout.lines_above + 1} has {count}; {fix}"
            )
        values = dict(zip(names, cells))  # noqa: B905 (the keyword costs a tenth of the time)
        if has_unnamed:
            del values[""]
        yield Row(f"line {line}", values)


def _records(lines: Iterator[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=layout.separator, strict=True)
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
        size += len(line) if line.strip(f'{_SEPARATORS}" \r\n') else 0
        if size > _HEAD_CHARACTERS:
            break
    return head


def _find_layout(head: list[str], wanted: Collection[str]) -> _Layout | None:
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    if declared:
        head = ["\n", *head[1:]]
    keys = {fold(name) for name in wanted}
    layouts = [_layout(head, mark, keys) for mark in (declared[1] if declared else _SEPARATORS)]
    return max(filter(None, layouts), key=lambda layout: layout.fit, default=None)


def _layout(head: list[str], separator: str, keys: set[str]) -> _Layout | None:
    top = list(islice(_filled_records(head, separator), _HEAD_ROWS))
    if not top:
        return None
    rows = [cells for _, cells in top]
    matches = [len(keys.intersection(map(fold, cells))) for cells in rows]
    at = _header_index(rows, matches)
    body = [cells for cells in rows[at + 1 :] if cells != rows[at]]
    return _Layout(separator, top[at][0], rows[at], body, matches[at])


def _filled_records(head: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(head, delimiter=separator)
    lines_above = 0
    with suppress(csv.Error):  # reported with its line when the rows are read
        for cells in reader:
            if _filled(cells):
                yield lines_above, cells
            lines_above = reader.line_num


def _header_index(rows: list[list[str]], matches: list[int]) -> int:
    """The row that names most wanted columns, or else the first that isn't a one-cell title."""
    best = matches.index(max(matches))
    filled = [_filled(cells) for cells in rows]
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
    where = f"line {layout.lines_above + 1}"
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
