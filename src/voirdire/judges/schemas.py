"""The JSON Schemas that replies are held to."""

from collections.abc import Mapping
from typing import Any


def closed_object(properties: Mapping[str, object]) -> dict[str, Any]:
    """An object with all these properties and no other. A model writes them in this order."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }
