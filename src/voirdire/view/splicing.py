"""Replacing one value in a row file's text, with every other character left as it was.

A value's `source` is its text in the file, or `None` where the row lacks the column.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from io import StringIO
from itertools import accumulate, islice
from typing import NamedTuple

from pydantic import JsonValue

from voirdire.files.cells import cell_text
from voirdire.files.csv_rows import find_header
from voirdire.files.rows import Row, respell

_GAP = re.compile(r"[\s,:\ufeff]*")
_decode_at = json.JSONDecoder().raw_decode


class Spliced(NamedTuple):
    text: str
    old_source: str | None


class _Member(NamedTuple):
    key: str
    start: int
    key_end: int
    value_start: int
    end: int


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(map(len, StringIO(text, newline="")))]


def _number(row: Row) -> int:
    """Of its line, or of its place in a JSON list, from 0."""
    return int(row.where.split()[-1]) - 1


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _members(text: str, opening: int) -> Iterator[_Member]:
    """Where the parts of a JSON object or list lie. The text is known to be valid."""
    end = opening + 1
    while text[start := _past_gap(text, end)] not in "]}":
        key, key_end = _decode_at(text, start) if text[opening] == "{" else ("", start)
        _, end = _decode_at(text, value_start := _past_gap(text, key_end))
        yield _Member(key, start, key_end, value_start, end)


class JsonLines:
    def __init__(self, text: str, rows: Sequence[Row], wanted: Collection[str]) -> None:
        self._text, self._wanted = text, wanted

    def source_of(self, value: JsonValue) -> str:
        return json.dumps(value, ensure_ascii=self._text.isascii())

    def _opening(self, row: Row) -> int:
        return _past_gap(self._text, _line_starts(self._text)[_number(row)])

    def splice(self, row: Row, column: str, source: str | None) -> Spliced:
        text = self._text
        members = [*_members(text, opening := self._opening(row))]
        keys = respell([member.key for member in members], self._wanted)
        if column not in keys:
            last = members[-1]
            colon = text[last.key_end : last.value_start]
            comma = "," + (text[opening + 1 : members[0].start] or " " * colon.endswith(" "))
            added = "" if source is None else f"{comma}{self.source_of(column)}{colon}{source}"
            return Spliced(text[: last.end] + added + text[last.end :], None)
        held = members[at := keys.index(column)]
        start, end = held.value_start, held.end
        if source is None:
            start, end = (members[at - 1].end, end) if at else (held.start, members[1].start)
        return Spliced(
            text[:start] + (source or "") + text[end:], text[held.value_start : held.end]
        )


class JsonList(JsonLines):
    def _opening(self, row: Row) -> int:
        text = self._text
        if text[opening := _past_gap(text, 0)] == "{":
            opening = next(
                at
                for at in (member.value_start for member in _members(text, opening))
                if text[at] == "[" and any(text[m.start] == "{" for m in _members(text, at))
            )
        return next(islice(_members(text, opening), _number(row), None)).start


class Separated:
    def __init__(self, text: str, rows: Sequence[Row], wanted: Collection[str]) -> None:
        self._text, self._rows = text, rows
        self._header = header = find_header(StringIO(text, newline=""), wanted)
        lead, mark = " *" if header.spaced else "", re.escape(header.separator)
        self._cell = re.compile(rf'\ufeff?{lead}("[^"]*+(?:""[^"]*+)*+"|[^{mark}\r\n]*)')

    def source_of(self, value: JsonValue) -> str:
        text = cell_text(value)
        is_plain = {*text}.isdisjoint(f'"\r\n{self._header.separator}')
        return text if is_plain else '"' + text.replace('"', '""') + '"'

    def _span(self, start: int, column: int) -> tuple[int, int]:
        for _ in range(column + 1):
            cell = self._cell.match(self._text, start)
            assert cell  # an empty cell matches too
            start = cell.end() + 1
        assert cell
        return cell.span(1)

    def splice(self, row: Row, column: str, source: str | None) -> Spliced:
        text, header, lines = self._text, self._header, _line_starts(self._text)
        if column in header.names:
            start, end = self._span(lines[_number(row)], header.names.index(column))
            return Spliced(text[:start] + (source or "") + text[end:], text[start:end])
        added = dict.fromkeys([header.line, *map(_number, self._rows)], "")
        added |= {header.line: self.source_of(column), _number(row): source or ""}
        pieces, done = [], 0
        for line, cell in added.items():
            _, end = self._span(lines[line], len(header.names) - 1)
            pieces += [text[done:end], header.separator, " " * header.spaced, cell]
            done = end
        return Spliced("".join(pieces) + text[done:], None)
