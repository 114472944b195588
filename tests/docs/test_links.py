"""Links lead somewhere, and every page can be reached from the README."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.docs import PAGES, ROOT, code_spans, tokens

BUNDLED_PAGES = sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("src/**/README.md"))


def local_links(page):
    """The file and the anchor of each link that stays in the project."""
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and not (link := urlsplit(address)).scheme:
            target = (ROOT / page).parent / unquote(link.path) if link.path else ROOT / page
            yield target.resolve(), unquote(link.fragment)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = (
        "".join(child.content for child in inline.children)
        for opening, inline in pairwise(tokens(page))
        if opening.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *BUNDLED_PAGES])
def test_links_and_anchors_resolve(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in local_links("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


def test_the_scripts_and_tests_that_are_named_exist():
    texts = {page: (ROOT / page).read_text("utf-8") for page in PAGES}
    named = {
        (page, path.replace(".", "/") + ".py")
        for page, text in texts.items()
        for path in re.findall(r"\b(?:benchmarks|scripts|tests)[/\w]+(?=\.py\b)", text)
        + re.findall(r"(?<=-m )benchmarks\.\w+", text)
    }
    assert named
    assert [(page, path) for page, path in named if not (ROOT / path).exists()] == []


def test_the_architecture_names_every_package():
    packages = {path.parent.name for path in ROOT.glob("src/voirdire/*/__init__.py")}
    assert packages - set(code_spans("docs/architecture.md")) == set()
