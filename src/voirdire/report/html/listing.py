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
_WORTH_A_CUT = 24
_MOST_CUTS = 16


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
    """Keeps each distinct piece of text, and each call, once.

    A prompt is cut around its item's own texts, which leaves pieces of a template that all share.
    """

    def __init__(self) -> None:
        self.pieces: dict[str, int] = {}
        self.calls: list[list[Any]] = []
        self.characters = 0
        self._call_numbers: dict[tuple[str, str, str], int] = {}

    def _piece(self, text: str) -> int:
        number = self.pieces.setdefault(text, known := len(self.pieces))
        self.characters += _REFERENCE_CHARACTERS + len(text) * (number == known)
        return number

    def _call(self, maker: str, exchange: Exchange, own: Sequence[str]) -> int:
        key = maker, exchange.role, exchange.answer.key
        if key not in self._call_numbers:
            self._call_numbers[key] = len(self.calls)
            run = exchange.request.run
            title = (maker or exchange.role) + f", run {run}" * (run > 1)
            turns = [
                [*map(self._piece, [name, *_cut(text, own)])] for name, text in _turns(exchange)
            ]
            self.calls.append([self._piece(title), turns])
        return self._call_numbers[key]

    def entry(self, entry: Entry) -> list[Any]:
        fields = [(name, as_text(value)) for name, value in entry.fields.items()]
        notes = [note for note in entry.notes if note[1]]
        own = [text for _, text in fields + notes if len(text) >= _WORTH_A_CUT][:_MOST_CUTS]
        own.sort(key=len, reverse=True)
        return [
            [*map(self._piece, (entry.id, entry.outcome.text, *entry.cells))],
            entry.outcome.tone,
            [[*map(self._piece, pair)] for pair in fields],
            [[*map(self._piece, pair)] for pair in notes],
            [self._call(maker, one, own) for maker, made in entry.calls.items() for one in made],
        ]


def _cut(text: str, around: Sequence[str]) -> list[str]:
    """Pieces that join to give the text."""
    for at, known in enumerate(around):
        before, found, after = text.partition(known)
        if found:
            return [*_cut(before, around[at + 1 :]), found, *_cut(after, around[at + 1 :])]
    return [text] if text else []


def _turns(exchange: Exchange) -> list[tuple[str, str]]:
    request, reply = exchange.request, exchange.answer.reply
    turns: list[tuple[str, str]] = [(turn["role"], turn["content"]) for turn in request.messages]
    if request.fields is not None:
        turns.append(("argument", as_text(dict(request.fields))))
    if request.text_pair is not None:
        turns.append(("second text", request.text_pair))
    return [*turns, (f"reply ({reply.failure})" if reply.failure else "reply", reply.text)]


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
        "columns": [*map(printable, ["outcome", *listing.columns])],
        "signs": SIGNS,
        "pieces": [*map(printable, store.pieces)],
        "calls": store.calls,
        "entries": entries,
    }
    holder = [tag("p", caption, class_="quiet"), tag("div", id="listing")]
    return holder, json.dumps(data, ensure_ascii=False, separators=(",", ":"))
