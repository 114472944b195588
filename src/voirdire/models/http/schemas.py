"""A JSON Schema, narrowed to what a provider's constrained decoding accepts."""

import json
from collections.abc import Collection, Mapping
from typing import Any

_EVERYWHERE = {"type", "enum", "description", "title", "$ref"}


def strict_schema(schema: Mapping[str, Any], keywords: Collection[str]) -> dict[str, Any]:
    """The schema with closed objects whose properties are all required.

    Constraints outside `keywords` move to the description, where the model still reads them.
    Replies are validated locally in any case.
    """
    strict: dict[str, Any] = {}
    unenforced = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            strict[keyword] = {name: strict_schema(part, keywords) for name, part in value.items()}
        elif keyword in ("anyOf", "oneOf"):
            strict["anyOf"] = [strict_schema(part, keywords) for part in value]
        elif keyword == "items":
            strict[keyword] = strict_schema(value, keywords)
        elif keyword == "const":
            strict["enum"] = [value]
        elif keyword in _EVERYWHERE or keyword in keywords:
            strict[keyword] = value
        elif keyword not in ("required", "additionalProperties", "default", "$schema"):
            unenforced[keyword] = value
    if unenforced:
        strict["description"] = f"{strict.get('description', '')} {json.dumps(unenforced)}".strip()
    return _closed(strict)


def _closed(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:  # OpenAI allows nothing beside a reference
        return {keyword: node[keyword] for keyword in ("$ref", "$defs") if keyword in node}
    if "properties" in node:
        return node | {"required": list(node["properties"]), "additionalProperties": False}
    if "type" not in node and {type(value) for value in node.get("enum", ())} == {str}:
        return node | {"type": "string"}
    return node
