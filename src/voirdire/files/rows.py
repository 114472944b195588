"""What every row format shares: the row, the limits and the matching of column names."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TextIO

MAX_FILE_BYTES = 4 * 2**30
MAX_JSON_BYTES = 2**28  # a .json file is parsed whole
MAX_WORKBOOK_BYTES = 2**30  # unpacked; a workbook is held whole too
MAX_ROW_CHARACTERS = 2**24
MAX_ROWS = 10_000_000
MAX_DEPTH = 64

_WORD_BREAKS = re.compile(r"[\s_-]+")


class Row(NamedTuple):
    """One record of a file."""

    where: str
    """Where it starts, for messages: "line 12", or "item 3" in a JSON list."""
    values: dict[str, Any]


Record = tuple[int, list[str]]
"""The cells of one row, and the line that it starts on."""


class Grid(NamedTuple):
    """A spreadsheet below its header."""

    columns: dict[str, int]
    """Each named column's place in a record."""
    records: Iterator[Record]
    unit: str = "line"

    def rows(self) -> Iterator[Row]:
        columns = list(self.columns.items())
        for line, cells in self.records:
            yield Row(f"{self.unit} {line}", {name: cells[at] for name, at in columns})


class TableError(ValueError):
    """A problem inside a file, to which `read_rows` adds the file's name."""


def bounded_lines(file: TextIO) -> Iterator[str]:
    """A file's lines, never holding more of one than the limit."""
    for number, line in enumerate(iter(partial(file.readline, MAX_ROW_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_ROW_CHARACTERS:
            raise TableError(f"line {number}: past the limit of {MAX_ROW_CHARACTERS:,} characters")
        yield line.removeprefix("\ufeff")  # files joined end to end keep their byte-order marks


def fold(name: str) -> str:
    """A name without its case, spaces, underscores and hyphens."""
    return _WORD_BREAKS.sub("", name).casefold()


def respell(names: Sequence[str], wanted: Collection[str]) -> list[str]:
    """`names`, with each near match of an absent wanted name under the wanted spelling."""
    spelled = list(names)
    folded = [None if name in wanted else fold(name) for name in names]
    for want in dict.fromkeys(wanted):
        if want in names:
            continue
        key = fold(want)
        near = [index for index, other in enumerate(folded) if other == key]
        if len(near) > 1:
            first, second = names[near[0]], names[near[1]]
            raise ValueError(f"{first!r} and {second!r} could both be {want!r}; rename one")
        for index in near:
            if spelled[index] != names[index]:
                raise ValueError(
                    f"{names[index]!r} could be {spelled[index]!r} or {want!r}; spell it exactly"
                )
            spelled[index] = want
    return spelled
