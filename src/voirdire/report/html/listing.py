"""A report's items, as data for `items.js` to list, filter and open."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from markupsafe import Markup

from voirdire.judges.judge import Exchange
from voirdire.judges.text import as_text
from voirdire.report.blocks import Text
from voirdire.report.html.markup import SIGNS, tag
from voirdire.report.safety import printable

MOST_ITEMS = 10_000
MOST_CHARACTERS = 30_000_000
_REFERENCE_CHARACTERS = 6


@dataclass(frozen=True)
class Entry:
    id: str
    outcome: Text
    cells: Sequence[str]
    """One for each of the listing's columns."""
    fields: Mapping[str, Any]
    """What the judge saw."""
    notes: Sequence[tuple[str, str]] = ()
    """Reasons and the like, each under a name."""
    calls: Mapping[str, Sequence[Exchange]] = field(default_factory=dict)
    """By who made them, or under "" if one judge made them all."""


@dataclass(frozen=True)
class Listing:
    columns: Sequence[str]
    entries: Iterable[Entry]
    """Worst first. Only as many are drawn as the report has room for."""
    total: int
    caption: str = "Misses come first. Open an item for its exact prompt and raw reply."


class _Store:
    """Keeps each distinct line and call once: prompts repeat their template, and share windows."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.calls: list[list[Any]] = []
        self.characters = 0
        self._call_numbers: dict[tuple[str, str, str], int] = {}

    def line(self, line: str) -> int:
        number = self.lines.setdefault(line, known := len(self.lines))
        self.characters += _REFERENCE_CHARACTERS + len(line) * (number == known)
        return number

    def named(self, texts: Iterable[tuple[str, str]]) -> list[list[int]]:
        return [[self.line(name), *map(self.line, text.split("\n"))] for name, text in texts]

    def call(self, maker: str, exchange: Exchange) -> int:
        key = maker, exchange.role, exchange.answer.key
        if key not in self._call_numbers:
            self._call_numbers[key] = len(self.calls)
            run = exchange.request.run
            title = ", ".join(filter(None, [maker or exchange.role, f"run {run}" * (run > 1)]))
            self.calls.append([self.line(title), self.named(_turns(exchange))])
        return self._call_numbers[key]

    def entry(self, entry: Entry) -> list[Any]:
        return [
            [self.line(text) for text in (entry.id, entry.outcome.text, *entry.cells)],
            entry.outcome.tone,
            self.named((name, as_text(value)) for name, value in entry.fields.items()),
            self.named(note for note in entry.notes if note[1]),
            [self.call(maker, one) for maker, made in entry.calls.items() for one in made],
        ]


def _turns(exchange: Exchange) -> list[tuple[str, str]]:
    request, reply = exchange.request, exchange.answer.reply
    turns: list[tuple[str, str]] = [(turn["role"], turn["content"]) for turn in request.messages]
    if request.fields is not None:
        turns.append(("argument", as_text(dict(request.fields))))
    if request.text_pair is not None:
        turns.append(("second text", request.text_pair))
    return [*turns, (f"reply ({reply.failure})" if reply.failure else "reply", reply.text)]


def _printable_lines(lines: Iterable[str]) -> list[str]:
    return [printable(line.removesuffix("\r")) for line in lines]


def render_listing(listing: Listing) -> tuple[list[Markup], str]:
    """What stands in the page, and the JSON that the script fills it from."""
    store, entries = _Store(), []
    for entry in islice(listing.entries, MOST_ITEMS):
        entries.append(store.entry(entry))
        if store.characters > MOST_CHARACTERS:
            break
    caption = listing.caption
    if len(entries) < listing.total:
        caption += f" There is room here for the first {len(entries):,} of {listing.total:,}."
    data = {
        "columns": _printable_lines(["outcome", *listing.columns]),
        "signs": SIGNS,
        "lines": _printable_lines(store.lines),
        "calls": store.calls,
        "entries": entries,
    }
    holder = [tag("p", caption, class_="quiet"), tag("div", id="listing")]
    return holder, json.dumps(data, ensure_ascii=False, separators=(",", ":"))
