"""Blocks on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, toned
from voirdire.report.safety import printable

_STYLES = {"plain": "", "good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}
_PIPED_WIDTH = 120


def show(blocks: Iterable[Block], console: Console | None = None) -> None:
    if console is None:
        console = Console()
        if not console.is_terminal:
            console.width = max(console.width, _PIPED_WIDTH)
    for position, block in enumerate(blocks):
        match block:
            case Heading(text):
                console.print(RichText("\n" * bool(position) + printable(text), "bold"))
            case Text():
                console.print(_styled(block), soft_wrap=not console.is_terminal)
            case Bullets(items):
                console.print(_table(Table((), [("-", item) for item in items]), gap=1))
            case Table():
                console.print(_table(block, gap=2))


def _styled(cell: str | Text) -> RichText:
    text = toned(cell)
    return RichText(printable(text.text), _STYLES[text.tone])


def _table(block: Table, gap: int) -> RichTable:
    table = RichTable(
        box=box.SIMPLE_HEAD if block.columns else None,
        show_header=bool(block.columns),
        show_edge=False,
        pad_edge=False,
        padding=(0, 1 if block.columns else gap, 0, 0),
    )
    for name in block.columns or [""] * max(map(len, block.rows), default=0):
        table.add_column(_styled(name), overflow="fold")
    for row in block.rows:
        table.add_row(*map(_styled, row))
    return table
