"""Keeping other people's text from acting on whatever shows it."""

import re

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out escape codes, direction overrides and other control characters."""
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), text.replace("\r\n", "\n"))
