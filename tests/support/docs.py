"""The manual's pages, and the code and commands in them."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md")
    for path in sorted(ROOT.glob(pattern))
]


@cache
def tokens(page):
    """Every block and inline token of a page, in order."""
    blocks = MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code_blocks(page):
    """The language and text of each block. One that names no language may be shell."""
    blocks = (token for token in tokens(page) if token.type in ("fence", "code_block"))
    return [(block.info or "sh", block.content) for block in blocks]


def code_spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def commands(script):
    """The arguments of each `voirdire` command in a shell script."""
    lines = re.findall(r"^ *voirdire( .*)", script.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def file_named_in(code):
    """The file that a block's opening comment says it belongs in, if it does."""
    named = re.match(r"# ([\w/]+\.(?:py|yaml))\b", code)
    return named and named[1]
