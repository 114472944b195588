"""Rows from JSON and from JSON lines."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any, TextIO

from voirdire.files.rows import MAX_DEPTH, Row, TableError, bounded_lines, respell

_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
_ONE_A_LINE = "a .jsonl file holds one {...} object a line, and a .json file one list of them"


def read_json_lines(file: TextIO, wanted: Collection[str]) -> Iterator[Row]:
    """One object a line."""
    rename = _renamer(wanted)
    for number, line in enumerate(bounded_lines(file), 1):
        if not (text := line.rstrip()):
            continue
        try:
            values = rename(parse_json(text))
        except json.JSONDecodeError as error:
            raise TableError(f"line {number}: {_describe(error)}; {_ONE_A_LINE}") from None
        except ValueError as error:
            raise TableError(f"line {number}: {error}") from None
        yield Row(f"line {number}", values)


def read_json(file: TextIO, wanted: Collection[str]) -> Iterator[Row]:
    """A list of objects, alone or as the only such list in an object."""
    rename = _renamer(wanted)
    for number, item in enumerate(_items(file.read()), 1):
        try:
            values = rename(item)
        except ValueError as error:
            raise TableError(f"item {number}: {error}") from None
        yield Row(f"item {number}", values)


def parse_json(text: str) -> Any:
    """Parse JSON, raising ValueError for a repeated key or nesting past the limit."""
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise ValueError(_TOO_DEEP)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The object with these members. A repeated key is a `ValueError`."""
    values = dict(pairs)
    if len(values) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object; keep one")
    return values


_decode = json.JSONDecoder(object_pairs_hook=without_repeats).decode


def _describe(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"


def _items(text: str) -> list[Any]:
    if not text or text.isspace():
        return []
    try:
        document = parse_json(text)
    except json.JSONDecodeError as error:
        hint = f"; {_ONE_A_LINE}" if error.msg == "Extra data" else ""
        raise TableError(f"line {error.lineno}: {_describe(error)}{hint}") from None
    except ValueError as error:
        raise TableError(str(error)) from None
    if isinstance(document, list):
        return document
    members = document.items() if isinstance(document, dict) else ()
    lists = {
        key: value
        for key, value in members
        if isinstance(value, list) and any(isinstance(item, dict) for item in value)
    }
    if len(lists) > 1:
        raise TableError(f"the rows could be under any of {list(lists)}; keep one list")
    if not lists:
        raise TableError("found no list of objects; write the rows as [{...}, {...}]")
    return lists.popitem()[1]


def _renamer(wanted: Collection[str]) -> Callable[[Any], dict[str, Any]]:
    @lru_cache(maxsize=256)
    def new_keys(keys: tuple[str, ...]) -> list[str] | None:
        spelled = respell(keys, wanted)
        return None if tuple(spelled) == keys else spelled

    def rename(item: Any) -> dict[str, Any]:
        if not isinstance(item, dict):
            raise ValueError(f"the row is not a JSON object; {_ONE_A_LINE}")
        keys = new_keys(tuple(item))
        return item if keys is None else dict(zip(keys, item.values(), strict=True))

    return rename
