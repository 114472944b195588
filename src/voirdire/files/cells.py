"""Numbers, lists and text, from a cell's text or from a JSON value."""

import json
import math
import re
import reprlib
from typing import Any

from voirdire.files.json_rows import parse_json

_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,.'’ \u00a0\u202f])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?"
)


def cell_text(value: object) -> str:
    """A typed value as a CSV file would hold it: 3.0 is `3`, and a missing one is blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else float.__repr__(value).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def read_number(value: object) -> float:
    """A finite number, with a decimal point or comma. Anything else is a ValueError."""
    if isinstance(value, str):
        number = float(_with_decimal_point(value))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        try:
            number = float(value)
        except OverflowError:
            number = math.inf
    else:
        raise ValueError(f"{reprlib.repr(value)} is not a number")
    if not math.isfinite(number):
        raise ValueError(f"{reprlib.repr(value)} is not a finite number")
    return number


def _with_decimal_point(cell: str) -> str:
    text = cell.strip().replace("−", "-")
    if "," in text and _AMBIGUOUS.fullmatch(text):
        raise ValueError(
            f"{text!r} is ambiguous, as its comma may mark decimals or thousands; "
            f"write {text.replace(',', '.')} or {text.replace(',', '')}"
        )
    if _PLAIN.fullmatch(text):
        return text.replace(",", ".")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped["mark"], "").replace(",", ".")
    if text.lstrip("+-").lower() in ("nan", "inf", "infinity"):
        return text
    raise ValueError(f"{reprlib.repr(cell)} is not a number")


def read_list(value: object) -> list[Any]:
    """A list, or the JSON array in a cell; a blank cell is empty. Anything else is a ValueError."""
    parsed = value
    if isinstance(value, str):
        try:
            parsed = parse_json(value.strip() or "[]")
        except json.JSONDecodeError:
            parsed = None
    if not isinstance(parsed, list):
        raise ValueError(f'{reprlib.repr(value)} is not a list; write a JSON array, as ["a", "b"]')
    return parsed
