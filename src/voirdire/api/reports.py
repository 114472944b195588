"""Writing a result's readable forms beside it."""

from collections.abc import Iterable
from pathlib import Path

from voirdire.files.storage import write_text
from voirdire.report.blocks import Block
from voirdire.report.html.page import Page, html_parts
from voirdire.report.markdown import to_markdown

_IGNORED = "# Reports hold the items' text and the raw replies.\n*.html\n"


def write_markdown(blocks: Iterable[Block], result: Path) -> None:
    write_text(result.with_suffix(".md"), to_markdown(blocks))


def write_page(page: Page, result: Path, *, pack: Path | None = None) -> Path:
    """With `pack`, git is told to leave out the pages among its receipts, which it does keep."""
    if pack and not (ignore := pack / "calibration" / ".gitignore").exists():
        write_text(ignore, _IGNORED)
    write_text(path := result.with_suffix(".html"), html_parts(page))
    return path
