"""Keeping other people's text from acting on whatever shows it."""

import re

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?")


def printable(text: str) -> str:
    """Spell out escape codes, direction overrides and other control characters."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), text.replace("\r\n", "\n"))


def inert_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
