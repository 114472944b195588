"""The frame around every page: its styles and scripts, and a policy that allows nothing else."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from voirdire.report.html.markup import Content, join, tag

ASSETS = Path(__file__).parent / "assets"


@cache
def asset(path: Path) -> Markup:
    """A file's text, after its licence if it has one beside it."""
    licence = path.with_name(f"{path.name.partition('.')[0]}.LICENSE")
    notice = f"/*!\n{licence.read_text(encoding='utf-8')}*/\n" if licence.exists() else ""
    return Markup(notice + path.read_text(encoding="utf-8"))


@cache
def _hash(path: Path) -> str:
    return f"'sha256-{b64encode(sha256(asset(path).encode()).digest()).decode()}'"


def policy(assets: Sequence[Path], *, connects: bool = False) -> str:
    """A Content-Security-Policy under which these files run, and nothing loads or leaves."""
    allowed = {
        suffix: " ".join(_hash(path) for path in assets if path.suffix == suffix) or "'none'"
        for suffix in (".js", ".css")
    }
    return (
        f"default-src 'none'; script-src {allowed['.js']}; style-src {allowed['.css']}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        + "; connect-src 'self'"
        * connects
    )


def document(
    title: str,
    body: Content,
    assets: Sequence[Path],
    *,
    connects: bool = False,
    data: Iterable[str] | None = None,
) -> Iterator[str]:
    """`data` is JSON for the scripts. With no `<` left in it, nothing in it can end its element."""
    head = [
        tag("meta", charset="utf-8"),
        tag("title", title),
        tag("meta", name="generator", content="voirdire"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag(
            "meta", http_equiv="Content-Security-Policy", content=policy(assets, connects=connects)
        ),
        tag("meta", name="referrer", content="no-referrer"),
        tag("link", rel="icon", href="data:,"),
        [tag("style", asset(path)) for path in assets if path.suffix == ".css"],
    ]
    scripts = (tag("script", asset(path)) for path in assets if path.suffix == ".js")
    # The data may run to tens of megabytes, which `tag` would copy at each level. A browser
    # reads it fastest in the head, where there is no page yet to lay out as it goes.
    yield f'<!doctype html>\n<html lang="en"><head>{join(head)}'
    if data is not None:
        yield '<script type="application/json" id="data">'
        yield from (part.replace("<", "\\u003c") for part in data)
        yield "</script>"
    yield f"</head>{tag('body', body, scripts)}</html>\n"


def masthead(where: str, links: Content = None) -> Markup:
    name = tag("span", tag("b", "voirdire"), tag("span", where), class_="name")
    return tag("header", tag("div", name, tag("nav", links)))
