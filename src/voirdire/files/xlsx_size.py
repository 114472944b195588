"""What a workbook would take in memory, found before it is loaded.

The reader fills in every cell between a sheet's corners, and copies a shared text into each cell
that names it, so a small file can be a vast table.
"""

import re
from collections import Counter
from collections.abc import Iterator
from zipfile import ZipFile, ZipInfo

from voirdire.files.rows import MAX_WORKBOOK_BYTES, TableError

MAX_CELLS = 64_000_000

_CHUNK_BYTES = 2**22
_LONGEST_TAG = 64
_NARROW = 26
_WIDE_COLUMN = re.compile(rb"""r=["']([A-Z]{2,7})\d+["'][^<>/]{0,99}>""")
_FILLED_ROW = re.compile(rb"""r=["'][A-Z]+(\d{1,10})["'][^<>/]{0,99}>""")
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s*<(?:\w+:)?v>(\d{1,10})""")
_END_OF_TEXT = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


def check_workbook(archive: ZipFile) -> None:
    members = archive.infolist()
    _check_bytes(sum(member.file_size for member in members))
    texts = [m for m in members if m.filename.lower().endswith("sharedstrings.xml")]
    lengths = [length for member in texts for length in _text_lengths(archive, member)]
    longest, cells, copies = max(lengths, default=0), 0, 0
    for sheet in (member for member in members if member not in texts):
        height = width = shared = 0
        for chunk in _chunks(archive, sheet):
            # Rows ascend, so the last filled cell of a chunk is nearly always near its end.
            rows = _FILLED_ROW.findall(chunk[-4096:]) or _FILLED_ROW.findall(chunk)
            height = max([height, *map(int, rows)])
            width = max([width, _NARROW, *map(_column_number, set(_WIDE_COLUMN.findall(chunk)))])
            shared += chunk.count(b'"s"') + chunk.count(b"'s'")
        if (cells := cells + height * width) > MAX_CELLS:
            raise TableError(
                f"its sheets span more than {MAX_CELLS:,} cells, the limit; "
                "clear any stray cell far from the table, or use CSV"
            )
        copied = shared * longest
        if copied > MAX_WORKBOOK_BYTES // len(members):  # only then is it worth counting
            uses = Counter(n for c in _chunks(archive, sheet) for n in _SHARED_CELL.findall(c))
            copied = sum(lengths[int(n)] * uses[n] for n in uses if int(n) < len(lengths))
        _check_bytes(copies := copies + copied)


def _check_bytes(size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise TableError(f"it unpacks past the limit of {MAX_WORKBOOK_BYTES:,} bytes; use CSV")


def _chunks(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    """Reading to the end also finds a member that is larger than it says."""
    with archive.open(member) as file:
        while chunk := file.read(_CHUNK_BYTES):
            for _ in range(_LONGEST_TAG):  # a tag cut in two would go uncounted
                if chunk.endswith(b">"):
                    break
                chunk += file.read(1)
            yield chunk


def _text_lengths(archive: ZipFile, member: ZipInfo) -> Iterator[int]:
    unended = 0
    for chunk in _chunks(archive, member):
        *ended, rest = map(len, _END_OF_TEXT.split(chunk))
        for length in ended:
            yield unended + length
            unended = 0
        unended += rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
