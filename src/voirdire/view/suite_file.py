"""A suite's file, read as it stands and changed one cell at a time."""

import os
from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from voirdire.errors import InputError
from voirdire.files.csv_rows import read_separated
from voirdire.files.json_rows import read_json, read_json_lines
from voirdire.files.rows import MAX_JSON_BYTES, Row, TableError
from voirdire.files.storage import open_text, write_text
from voirdire.view.splicing import JsonLines, JsonList, Separated

_READERS = {JsonLines: read_json_lines, JsonList: read_json, Separated: read_separated}
_FORMATS: dict[str, type[JsonLines] | type[Separated]] = {
    ".jsonl": JsonLines,
    ".ndjson": JsonLines,
    ".json": JsonList,
    ".csv": Separated,
    ".tsv": Separated,
}


class ChangedError(InputError):
    """Someone else changed the file, or the item, since it was read."""


def _read(path: Path) -> tuple[str, str]:
    """A file's byte-order mark, if it has one, and its text."""
    with open_text(path, max_bytes=MAX_JSON_BYTES, newline="") as file:
        text = file.read()
        file.buffer.seek(0)
        return "\ufeff" * (file.buffer.read(len(BOM_UTF8)) == BOM_UTF8), text


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    wanted: Collection[str]
    mark: str = ""
    text: str = ""
    rows: tuple[Row, ...] = ()

    def refreshed(self) -> Self:
        """The file as it is now; this same object if it hasn't changed."""
        if self.path.suffix.lower() not in _FORMATS:
            raise InputError(f"labels can't be saved in {self.path.name}; save it as CSV or JSONL")
        mark, text = _read(self.path)
        if (mark, text) == (self.mark, self.text):
            return self
        return replace(self._holding(text), mark=mark)

    @property
    def _format(self) -> type[JsonLines] | type[Separated]:
        return _FORMATS[self.path.suffix.lower()]

    def _holding(self, text: str) -> Self:
        try:
            rows = tuple(_READERS[self._format](StringIO(text, newline=""), self.wanted))
        except TableError as error:
            raise InputError(f"{self.path}: {error}") from None
        return replace(self, text=text, rows=rows)

    def source_of(self, value: JsonValue) -> str:
        return self._format(self.text, self.rows, self.wanted).source_of(value)

    def edited(self, place: int, column: str, source: str | None) -> tuple[Self, str | None]:
        """The file with one cell replaced, not yet saved, and that cell's old source."""
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path} is read-only")
        splicer = self._format(self.text, self.rows, self.wanted)
        text, old_source = splicer.splice(self.rows[place], column, source)
        try:
            new = self._holding(text)
        except InputError:
            new = replace(self, rows=())
        if len(new.rows) != len(self.rows) or not all(
            _same_but_for(before, after, column, at == place)
            for at, (before, after) in enumerate(zip(self.rows, new.rows, strict=True))
        ):
            raise InputError(
                f"{self.path} can't take this label without its other cells being read "
                f"differently, so it is left as it was; give every row a column {column!r} first"
            )
        return new, old_source

    def save(self, instead_of: Self) -> None:
        if instead_of.refreshed() is not instead_of:
            raise ChangedError(f"{self.path} changed just now, so this wasn't saved; try again")
        write_text(self.path, self.mark + self.text)


def _same_but_for(before: Row, after: Row, column: str, is_edited: bool) -> bool:
    if is_edited:
        return before.values | {column: None} == after.values | {column: None}
    return after.values in (before.values, {column: ""} | before.values)
