"""HTML from text. Only what `tag` builds is markup: every other string is escaped."""

from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup, escape

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, Tone, toned
from voirdire.report.safety import printable

Content = str | None | Iterable["Content"]

MOST_ROWS = 500
SIGNS: dict[Tone, str] = {"good": "✓", "bad": "✕", "unsure": "?"}
_VOID = {"input", "meta", "link"}


def tag(element: str, /, *content: Content, **attributes: str | int | bool | None) -> Markup:
    """An element. In an attribute's name `_` stands for `-`, and a last one is dropped."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{"" if value is True else _text(str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    closing = "" if element in _VOID else f"{join(content)}</{element}>"
    return Markup(f"<{element}{written}>{closing}")


def join(content: Content) -> Markup:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else _text(content)
    return Markup("".join(map(join, content or ())))


def _text(text: str) -> Markup:
    return escape(printable(text))


def prose(text: str) -> Markup:
    """A sentence in which backticks mark a command or a setting."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return join(tag("code", part) if at % 2 else part for at, part in enumerate(parts))


def badge(text: Text | None) -> Markup | None:
    """A word with a sign, so that its colour is never all that tells it from another."""
    if text is None:
        return None
    sign = tag("span", SIGNS[text.tone], aria_hidden="true") if text.tone in SIGNS else None
    return tag("span", sign, text.text, class_=f"badge {text.tone}")


def scrolling(table: Markup) -> Markup:
    """A wide table scrolls on its own, and a keyboard can reach it to do so."""
    return tag("div", table, class_="scroll", tabindex=0)


def render_blocks(blocks: Iterable[Block], top_level: int = 3) -> Iterator[Markup]:
    """`top_level` is that of the highest heading among them."""
    blocks = list(blocks)
    highest = min((block.level for block in blocks if isinstance(block, Heading)), default=1)
    for block in blocks:
        match block:
            case Heading(text, level):
                yield tag(f"h{min(level - highest + top_level, 6)}", text)
            case Text(text, tone) if text.strip():
                text = text.strip("\n")
                yield tag("pre" if "\n" in text else "p", text, class_=tone)
            case Bullets(items) if items:
                yield tag("ul", (tag("li", item) for item in items))
            case Table(columns, rows) if rows:
                yield _table(columns, rows[:MOST_ROWS])
                if len(rows) > MOST_ROWS:
                    yield tag("p", f"The first {MOST_ROWS} of {len(rows):,} rows.", class_="quiet")


def _table(columns: Sequence[str], rows: Sequence[Sequence[str | Text]]) -> Markup:
    def row(cells: Sequence[str | Text]) -> Markup:
        first, *rest = map(toned, cells)
        return tag(
            "tr",
            tag("th", first.text, scope="row", class_=first.tone),
            (tag("td", cell.text, class_=cell.tone) for cell in rest),
        )

    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in columns)))
    body = tag("tbody", map(row, rows))
    return scrolling(tag("table", head, body) if columns else tag("table", body, class_="pairs"))
