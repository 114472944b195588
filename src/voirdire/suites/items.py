"""Suites: items with known answers, read and checked before any call is made."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import JsonValue

from voirdire.errors import InputError
from voirdire.files.shelf import Shelf
from voirdire.files.storage import digest
from voirdire.files.tables import SPREADSHEETS, Row, read_list, read_rows

ROLES = ("id", "expected", "category", "group")
BUNDLED = Path(__file__).parent / "bundled"
ITEMS_IN_MEMORY = 5000
"""The fields of any further items wait in a temporary file."""
_MOST_PROBLEMS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_GROUP_COLUMNS = ("group", "group_id", "group_name", "groups")
"""Groups that went unread would make every interval too narrow."""


class BlankCell(str):
    """A spreadsheet cell left empty, as opposed to text that is known to be empty."""


class ListCell(list[Any]):
    """A spreadsheet cell that holds a JSON array: a list to loop over, printed as it was typed."""

    text: str


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to judge."""

    id: str
    expected: JsonValue
    fields: Mapping[str, Any]
    """What the judge may see. The expected answer is never among them."""
    category: str | None = None
    group: str | None = None
    where: str = ""
    """Its place in the file, for messages."""


@dataclass(frozen=True)
class Suite:
    path: Path
    items: Sequence[Item]

    @cached_property
    def digest(self) -> str:
        """Covers every item, whatever the order of the rows."""
        return digest(sorted(map(_item_digest, self.items)))


def content_of(item: Item) -> str:
    """A short hash of an item's fields, which tells whether it has been edited."""
    return digest(item.fields)[:16]


def _item_digest(item: Item) -> str:
    content = {name: value for name, value in item.fields.items() if name not in ROLES}
    return digest([item.id, item.expected, item.category, item.group, content])


def read_suite(
    path: Path,
    read_expected: Callable[[Any], JsonValue],
    columns: Mapping[str, str],
    fields: Collection[str] = (),
) -> Suite:
    """Read a suite, reporting all its bad rows together.

    `read_expected` raises `ValueError` for a value that is no answer. `columns` maps a role or a
    field to its column in the file, and `fields` are those that the prompt uses.
    """
    source = {name: columns.get(name, name) for name in (*ROLES, *fields, *columns)}
    items: dict[str, Item] = {}
    problems: list[str] = []
    columns_seen: dict[str, None] = {}
    last_columns: list[str] = []
    shelf = None
    for row in read_rows(path, {*source.values(), *_GROUP_COLUMNS}):
        if (row_columns := [*row.values]) != last_columns:
            columns_seen |= dict.fromkeys(last_columns := row_columns)
            if "group" not in columns:
                source["group"] = next((c for c in _GROUP_COLUMNS if c in row.values), "group")
        if len(items) >= ITEMS_IN_MEMORY:
            shelf = shelf or Shelf()
        try:
            item = _item(path, row, source, read_expected, shelf)
            if (first := items.setdefault(item.id, item)) is not item:
                raise ValueError(f"the id {item.id!r} is already used on {first.where}")
        except ValueError as error:
            problems.append(f"{row.where}: {error}")
            if len(problems) == _MOST_PROBLEMS:
                break
    _check_columns(
        path, {name: source[name] for name in ("id", "expected", *columns)}, columns_seen
    )
    if problems:
        raise InputError.listing(path, problems)
    found = _one_spelling(list(items.values()))
    if path.suffix.lower() in SPREADSHEETS:
        _check_merged_cells(path, found)
    return Suite(path, found)


def _check_columns(path: Path, needed: Mapping[str, str], seen: Collection[str]) -> None:
    if not seen:
        raise InputError(f"{path} holds no items")
    for name, column in needed.items():
        if column not in seen:
            raise InputError(
                f"{path} has no column {column!r}, only {', '.join(seen)}. "
                f"Name the one that holds `{name}` in the profile: columns: {{{name}: COLUMN}}"
            )


def _one_spelling(items: list[Item]) -> list[Item]:
    categories = _respellings(item.category for item in items)
    groups = _respellings(item.group for item in items)
    if not (categories or groups):
        return items
    return [
        replace(
            i, category=categories.get(i.category, i.category), group=groups.get(i.group, i.group)
        )
        for i in items
    ]


def _respellings(names: Iterable[str | None]) -> dict[str | None, str]:
    """`Date` and `date` are one category or group, under whichever spelling is commoner."""
    counts = Counter(filter(None, names))
    usual: dict[str, str] = {}
    return {
        name: spelling
        for name in sorted(counts, key=lambda name: (-counts[name], name.swapcase()))
        if (spelling := usual.setdefault(_loosely(name), name)) != name
    }


def _loosely(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().split()).removesuffix(".")


def _check_merged_cells(path: Path, items: Sequence[Item]) -> None:
    """Merged cells are saved with the value on their first row alone."""
    groups = [item.group for item in items if item.group]
    if items[0].group and len(set(groups)) == len(groups) < len(items):
        blank = next(item for item in items if not item.group)
        raise InputError(
            f"{path}: {blank.where}: the group is empty, and no group is named twice. "
            "If cells were merged, repeat the group on each of its rows."
        )


def _item(
    path: Path,
    row: Row,
    source: Mapping[str, str],
    read_expected: Callable[[Any], JsonValue],
    shelf: Shelf | None,
) -> Item:
    values = row.values
    item_id = name_in(values, source["id"])
    category, group = name_in(values, source["category"]), name_in(values, source["group"])
    if item_id is None:
        raise ValueError(f"{source['id']} is missing")
    if (expected := values.get(source["expected"])) in (None, ""):
        raise ValueError(f"{source['expected']} is missing; label it in `voirdire view`")
    fields = visible_fields(typed_cells(path, values), source)
    kept = shelf.put(fields) if shelf else fields
    category = category and sys.intern(category)
    return Item(item_id, read_expected(expected), kept, category, group, row.where)


def visible_fields(values: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """What a judge may see of a row: all but the known answer, under the mapped names too."""
    hidden = ("expected", columns.get("expected"))
    fields = {column: value for column, value in values.items() if column not in hidden}
    mapped = {name: fields[column] for name, column in columns.items() if column in fields}
    fields.update(mapped)
    return fields


def typed_cells(path: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """A row's values, with a spreadsheet's blanks and lists told from its text."""
    if not path.name.lower().endswith(SPREADSHEETS):
        return dict(values)
    return {column: _cell(text) for column, text in values.items()}


def name_in(values: Mapping[str, Any], column: str) -> str | None:
    value = values.get(column)
    if isinstance(value, (list, dict)):
        raise ValueError(f"{column} must be text or a number")
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        raise ValueError(f"{column} holds half a character, which no file can store; remove it")
    return None if value is None else str(value).strip() or None


def _cell(text: str) -> object:
    if not text.strip():
        return BlankCell(text)
    if not text.startswith("["):
        return text
    try:
        cell = ListCell(read_list(text))
    except ValueError:
        return text
    cell.text = text
    return cell
