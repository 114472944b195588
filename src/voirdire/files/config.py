"""YAML settings, validated so that each problem is reported with its file and line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from voirdire.errors import InputError, suggest
from voirdire.files.storage import read_text

MAX_BYTES = 2**20
MAX_VALUES = 100_000
MAX_CHARACTERS = 2**24
"""With every alias written out."""
MAX_DEPTH = 32

Location = tuple[str, ...]
_UNSEEN = re.compile(r"^ *[\t\u00a0]|:\u00a0", re.MULTILINE)


class Strict(BaseModel):
    """A record that rejects unknown keys and never changes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Record = TypeVar("Record", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A YAML mapping, with the line of each key."""

    path: Path
    data: dict[str, Any]
    lines: Mapping[Location, int]

    def validate(self, record: type[Record], data: object, at: Location = ()) -> Record:
        """Validate `data`, which stands in the document under the keys `at`."""
        try:
            return record.model_validate(data)
        except ValidationError as error:
            problems = [
                self.line_of((*at, *map(str, detail["loc"]))) + describe(detail, record, at)
                for detail in error.errors()
            ]
            raise InputError.listing(self.path, problems) from None

    def line_of(self, location: Location) -> str:
        """The start of a message about a key, or about the nearest key above it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"line {self.lines[location]}: " if location else ""


def validate(record: type[Record], data: object, where: object) -> Record:
    """Validate data that has no lines to point at, such as a JSON file or API arguments."""
    try:
        return record.model_validate(data)
    except ValidationError as error:
        raise InputError.listing(where, [describe(d, record) for d in error.errors()]) from None


def describe(detail: ErrorDetails, record: type[BaseModel], at: Location = ()) -> str:
    """One validation problem in plain words."""
    location = [*at, *map(str, detail["loc"])]
    name = ".".join(location)
    if detail["type"] == "extra_forbidden":
        return f"unknown key {name}; {suggest(location[-1], _keys_beside(record, detail['loc']))}"
    if detail["type"] == "missing":
        return f"{name} is missing"
    message = detail["msg"].removeprefix("Value error, ")
    if detail["type"].startswith("date_"):
        message = "write the date as 2025-03-14, with the year first"
    elif detail["type"] == "model_type":
        message = "it must hold `key: value` settings"
    return f"{name}: {message}" if name else message


def _keys_beside(record: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    schema = record.model_json_schema()
    node = schema
    for step in (*location[:-1], None):
        node = node.get("anyOf", [node])[0]
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        if step is not None:
            inner = node.get("properties", {}).get(step)
            node = inner or node.get("additionalProperties") or node.get("items") or {}
    return list(node.get("properties", ()))


class _Loader(yaml.SafeLoader):
    """Reads values as YAML 1.2 does: `yes` and `1:30` are words, `010` is ten, `1e-4` a number."""

    def construct_word_or_bool(self, node: yaml.ScalarNode) -> bool | str:
        return {"true": True, "false": False}.get(node.value.lower(), str(node.value))

    def construct_word_or_int(self, node: yaml.ScalarNode) -> int | str:
        text = str(self.construct_scalar(node))
        if ":" in text:
            return text
        return int(text, 0 if "x" in text or "b" in text else 10)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_word_or_bool)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_word_or_int)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def read_yaml(path: Path) -> Document:
    """Read a YAML mapping. A repeated key is an error, not an override."""
    lines: dict[Location, int] = {}
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return Document(path, {}, lines)
        if _index(path, root, (), lines) > MAX_CHARACTERS:
            raise InputError(f"{path}: its aliases repeat past {MAX_CHARACTERS:,} characters")
        data = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}not valid YAML: {error.problem}{_unseen(text)}") from None
    except RecursionError:
        raise InputError(f"{path} is nested past the limit of {MAX_DEPTH} levels") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold `key: value` settings")
    return Document(path, data, lines)


def _unseen(text: str) -> str:
    """A likely cause of a syntax error that an editor doesn't show."""
    if not (found := _UNSEEN.search(text)):
        return ""
    line = text.count("\n", 0, found.start()) + 1
    what = "a tab" if found[0].endswith("\t") else "a no-break space"
    return f". Line {line} has {what} where YAML needs plain spaces"


def _index(path: Path, node: yaml.Node, at: Location, lines: dict[Location, int]) -> int:
    """Note the line of each key, and return the number of characters under the node."""
    # Aliases are counted as often as they are used, which is what bounds their expansion.
    if len(lines) > MAX_VALUES or len(at) > MAX_DEPTH:
        raise InputError(f"{path} is past the limit of {MAX_VALUES:,} values, {MAX_DEPTH} deep")
    if isinstance(node, yaml.MappingNode):
        if odd := [key for key, _ in node.value if not isinstance(key, yaml.ScalarNode)]:
            raise InputError(
                f"{path}: line {odd[0].start_mark.line + 1}: a key must be plain text. "
                "If the value starts with {{, put it in quotes"
            )
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(str(position), value, value) for position, value in enumerate(node.value)]
    else:
        return len(node.value)
    characters = 0
    for name, start, child in children:
        line = start.start_mark.line + 1
        if first := lines.get((*at, name)):
            raise InputError(f"{path}: line {line}: {name} is already set on line {first}")
        lines[(*at, name)] = line
        characters += len(name) + _index(path, child, (*at, name), lines)
    return characters
