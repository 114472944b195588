"""An item's values as text."""

import json

from voirdire.suites.items import ListCell

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: object) -> str:
    """Text stays as it is, and anything else becomes JSON."""
    if isinstance(value, ListCell):
        return value.text
    return value if isinstance(value, str) else _encode(value)


def clip(text: str, length: int) -> str:
    """The start of a text, fit to store: JSON can spell half a surrogate pair, UTF-8 can't."""
    text = text.strip()[: length + 1].encode(errors="replace").decode()
    return text if len(text) <= length else text[: length - 1] + "…"
