"""A report's items, as data for `items.js` to list, filter and open."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from markupsafe import Markup
from pydantic_core import to_json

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
_VALUES_A_PART = 500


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
        self.characters += _REFERENCE_CHARACTERS
        if (number := self.pieces.get(text)) is None:
            number = self.pieces[text] = len(self.pieces)
            self.characters += len(text)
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


def render_listing(listing: Listing) -> tuple[list[Markup], Iterator[str]]:
    """What stands in the page, and in parts the JSON that the script fills it from."""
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
    return holder, _json_parts(data)


def _json_parts(data: Mapping[str, Any]) -> Iterator[str]:
    """Whole, tens of megabytes would be copied several times on their way to the file."""
    for position, (key, value) in enumerate(data.items()):
        yield f'{"," if position else "{"}"{key}":'
        if not isinstance(value, list):
            yield to_json(value).decode()
            continue
        yield "["
        for start in range(0, len(value), _VALUES_A_PART):
            yield "," * (start > 0) + to_json(value[start : start + _VALUES_A_PART]).decode()[1:-1]
        yield "]"
    yield "}"
