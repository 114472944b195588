"""Blocks as Markdown."""

import re
from collections.abc import Iterable, Sequence

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, toned
from voirdire.report.safety import printable

# An underscore inside a word, and brackets with no link after them, already stay text.
_MARKUP = re.compile(
    r"(?=[^a-zA-Z0-9 ])"  # passes over most characters with one test
    r"(?:[\\`*<>|~&$@]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])"
    r"|:(?=//)|(?<=www)\.|^[#+=-]|(?<=\d)[.)](?= |$))"
)


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_render, blocks)) + "\n"


def _render(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Text(text):
            return escape(text)
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Table(columns, rows):
            header = columns or [""] * max(map(len, rows), default=1)
            return "\n".join([_row(header), "|" + "---|" * len(header), *map(_row, rows)])


def _row(cells: Sequence[str | Text]) -> str:
    return "| " + " | ".join(escape(toned(cell).text) for cell in cells) + " |"
