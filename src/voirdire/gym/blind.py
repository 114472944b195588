"""Entries with their names taken out."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from voirdire.suites.items import Item

WITHHELD = "[name withheld]"
_WORD = re.compile(r"[^\W_]+")
_PARTICLES = {"al", "bin", "da", "de", "del", "den", "der", "di", "du", "la", "le", "van", "von"}
_TITLES = {"Dr", "Prof", "Professor", "Sir", "Dame", "Jr", "Sr", "Mr", "Mrs", "Ms", "The"}
_LONGEST_PERSONAL_NAME = 5


def blinded(entry: Item) -> Item:
    """The entry with its name and its `aliases` withheld wherever they appear, in its id too.

    Raises `ValueError` if it has no name.
    """
    name, aliases = entry.fields.get("name"), entry.fields.get("aliases")
    if not isinstance(name, str) or not _WORD.search(name):
        raise ValueError("--blind needs a `name` to withhold")
    others = aliases if isinstance(aliases, list) else [aliases]
    names = [name, *(alias for alias in others if isinstance(alias, str))]
    fields = _without(dict(entry.fields), _pattern(names))
    slug = _unaccented(entry.id).casefold()
    words = _WORD.findall(_unaccented(" ".join(names)).casefold())
    if any(word in slug for word in words if len(word) > 2):
        fields["id"] = WITHHELD
    return replace(entry, fields=fields | {"name": WITHHELD})


def _unaccented(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    spellings = {spelling for name in names for spelling in _spellings(name)}
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    # Only Latin letters mark a longer word: other scripts join names to the words around them.
    return re.compile(rf"(?<![A-Za-zÀ-ɏ])(?:{'|'.join(longest_first)})(?![A-Za-zÀ-ɏ])")


def _spellings(name: str) -> Iterator[str]:
    """Patterns for the whole name, as in text, a slug or an address, and for a person's parts."""
    name = unicodedata.normalize("NFC", re.sub(r"(?<=[^\W_])\s*\([^()]*\)$", "", name.strip()))
    for form in {name, _unaccented(name)}:
        if not (words := _WORD.findall(form)):
            continue
        words = [word for word in words if word not in _TITLES] or words
        yield "(?i:" + r"[\W_]{0,2}".join(map(re.escape, words)) + ")"
        parts = [word for word in words if word not in _PARTICLES]
        # "The fall of Rome" is a title, whose words mean something apart from it.
        if len(parts) <= _LONGEST_PERSONAL_NAME and all(part[0].isupper() for part in parts):
            for part in (part for part in parts if len(part) > 1):
                yield re.escape(part)
                yield re.escape(part.upper())
                # In lower case it may be a common word, unless it stands in an address.
                yield rf"(?<=[/@._=]){re.escape(words[0][0].lower())}?{re.escape(part.lower())}"
                yield rf"{re.escape(words[0][0].lower())}?{re.escape(part.lower())}(?=@|\.[a-z])"


def _without(value: Any, name: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        text, found = name.subn(WITHHELD, unicodedata.normalize("NFC", value))
        return text if found else value
    if isinstance(value, list):
        return [_without(item, name) for item in value]
    if isinstance(value, dict):
        return {key: _without(item, name) for key, item in value.items()}
    return value
