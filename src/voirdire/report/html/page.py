"""A report: its verdict, then its pictures, its items and its tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from voirdire.report.blocks import Block, Heading, Table, Text, toned
from voirdire.report.html.document import ASSETS, document, masthead
from voirdire.report.html.listing import Listing, render_listing
from voirdire.report.html.markup import Content, badge, prose, render_blocks, tag
from voirdire.report.html.pictures import Picture, render_picture

_FILES = ("base.css", "report.css", "dom.js", "items.js")
_CHARTS = ("vendor/d3.min.js", "vendor/plot.umd.min.js", "charts.js")
REPORT_ASSETS = [ASSETS / name for name in (*_FILES, *_CHARTS)]
_NO_SCRIPTS = "The charts and the items need scripts. Open this file from disk in a browser."


@dataclass(frozen=True)
class Page:
    kind: str
    title: str
    verdict: Text
    """A word or two."""
    opening: Sequence[Block]
    """The reason first. A table of names and values becomes a strip of facts."""
    pictures: Sequence[Picture | Block]
    items: Listing | Text | None
    """Or why they aren't shown."""
    tables: Sequence[Block]


def split_opening(blocks: Iterable[Block]) -> tuple[str, list[Block], list[Block]]:
    """A report's title, what stands between that and the next heading, and the rest."""
    title, *body = blocks
    end = next((at for at, block in enumerate(body) if isinstance(block, Heading)), len(body))
    return title.text if isinstance(title, Heading) else "", body[:end], body[end:]


def without(blocks: Iterable[Block], *starts: str) -> list[Block]:
    """Leave out the sections whose headings start so, which the page shows in its own way.

    A quiet paragraph in one is a footnote to all that came before, and stays.
    """
    kept, dropping = [], False
    for block in blocks:
        dropping = block.text.startswith(starts) if isinstance(block, Heading) else dropping
        if not dropping or (isinstance(block, Text) and block.tone == "quiet"):
            kept.append(block)
    return kept


def to_html(page: Page) -> str:
    return "".join(html_parts(page))


def html_parts(page: Page) -> Iterator[str]:
    items, data = _items(page.items)
    sections: dict[str, Content] = {
        "Evidence": [
            render_picture(one) if isinstance(one, Picture) else render_blocks([one])
            for one in page.pictures
        ],
        "Items": items,
        "Tables": [*render_blocks(page.tables)],
    }
    names = [name for name, content in sections.items() if content]
    main = tag(
        "main",
        tag(
            "section",
            tag("div", tag("h1", page.title), badge(page.verdict), class_="title"),
            _opening(page.opening),
            class_="verdict",
        ),
        tag("p", _NO_SCRIPTS, id="no-scripts", class_="notice"),
        (tag("section", tag("h2", name), sections[name], id=name.lower()) for name in names),
    )
    links = (tag("a", name, href=f"#{name.lower()}") for name in names)
    title = f"{page.title}: {page.verdict.text}"
    return document(title, [masthead(page.kind, links), main], REPORT_ASSETS, data=data)


def _items(items: Listing | Text | None) -> tuple[Content, Iterator[str] | None]:
    if isinstance(items, Listing):
        return render_listing(items)
    return tag("p", prose(items.text), class_="notice") if items else None, None


def _opening(blocks: Sequence[Block]) -> Iterator[Markup]:
    for position, block in enumerate(blocks):
        if position == 0 and isinstance(block, Text):
            yield tag("p", prose(block.text), class_="reason")
        elif isinstance(block, Table) and not block.columns:
            pairs = ([toned(cell).text for cell in row] for row in block.rows)
            facts = (tag("div", tag("dt", name), tag("dd", values)) for name, *values in pairs)
            yield tag("dl", facts, class_="facts")
        else:
            yield from render_blocks([block])
