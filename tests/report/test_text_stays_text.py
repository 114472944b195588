import io

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from voirdire.report.blocks import Bullets, Heading, Table, Text
from voirdire.report.markdown import to_markdown
from voirdire.report.terminal import show

HOSTILE = [
    "<script>alert(1)</script> &amp;",
    "![x](http://example.org/a.png) [y][z] <http://example.org>",
    "[z]: http://example.org",
    "a | b \\| `c` **d** _e_ ~~f~~ snake_case",
    "# heading",
    "1. first",
    "- item",
    "[bold red]x[/] [/nothing] :smile:",
]


def blocks(text):
    return [Heading(text), Text(text), Bullets([text]), Table([text, "b"], [[text, "c"]])]


@pytest.mark.parametrize("text", HOSTILE)
def test_markdown_renders_it_back_as_it_was(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    inline = [token.children for token in parser.parse(to_markdown(blocks(text))) if token.children]
    assert {child.type for children in inline for child in children} == {"text"}
    rendered = ["".join(child.content for child in children) for children in inline]
    assert rendered == [text, text, text, text, "b", text, "c"]


@pytest.mark.parametrize("text", HOSTILE)
def test_the_terminal_prints_it_as_it_was(text):
    console = Console(file=io.StringIO(), width=200)
    show(blocks(text), console)
    assert console.file.getvalue().count(text) == 5


def test_control_characters_are_spelt_out():
    console = Console(file=io.StringIO(), width=200)
    show(blocks("\x1b[2J\u202e\r"), console)
    assert console.file.getvalue().count(r"\x1b[2J\u202e\r") == 5
