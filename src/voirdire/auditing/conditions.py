"""`--where`: conditions on cells, whatever their letter case or way of writing a number."""

import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from voirdire.auditing.table import Table
from voirdire.errors import InputError, suggest
from voirdire.files.tables import read_number

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_SUGGESTED = 30


class Condition(NamedTuple):
    column: str
    relation: str
    value: str

    @classmethod
    def read(cls, text: str) -> "Condition":
        if not (found := _CONDITION.fullmatch(text)):
            raise InputError(f"--where {text!r}: write COLUMN=VALUE, or use !=, <, <=, > or >=")
        return cls(found[1].strip(), found[2].replace("==", "="), found[3].strip())

    def __str__(self) -> str:
        return "".join(self)


def comparable(text: str) -> float | str:
    """What two cells share if they differ only in how they were typed."""
    if text[-1:].isdigit() and len(text) < 16:  # longer ones are ids, which a float would round
        with suppress(ValueError):
            return read_number(text)
    return normalize("NFKC", text).casefold()


def meeting(table: Table, conditions: Sequence[Condition]) -> NDArray[np.bool_]:
    """The rows that meet all the conditions. Of several `=` on one column, one is enough."""
    met = np.ones(len(table), dtype=bool)
    any_of: dict[str, NDArray[np.bool_]] = {}
    for condition in conditions:
        if condition.relation in _ORDERS:
            met &= table.column(condition.column).each(partial(_in_order, table, condition))
        elif condition.relation == "!=":
            met &= ~_equal(table, condition)
        else:
            any_of[condition.column] = _equal(table, condition) | any_of.get(
                condition.column, False
            )
    for rows in any_of.values():
        met &= rows
    return met


def _equal(table: Table, condition: Condition) -> NDArray[np.bool_]:
    column, value = table.column(condition.column), comparable(condition.value)
    equal = column.each(lambda text: comparable(text) == value)
    if condition.value and not equal.any():  # a slip here would change the figures unseen
        known = suggest(condition.value, column.texts[:_MOST_SUGGESTED])
        raise InputError(f"--where {condition}: no row of {table.name} has that value; {known}")
    return equal


def _in_order(table: Table, condition: Condition, text: str) -> bool:
    """Numbers by size, and ISO dates by their spelling. A blank cell meets no bound."""
    if not text:
        return False
    holds = _ORDERS[condition.relation]
    if all(re.match(r"\d{4}-\d\d-\d\d", side) for side in (text, condition.value)):
        bound = condition.value.replace("T", " ")
        return bool(holds(text.replace("T", " ")[: len(bound)], bound))
    try:
        return bool(holds(read_number(text), read_number(condition.value)))
    except ValueError as error:
        raise InputError(
            f"--where {condition} in {table.name}: {error}, and {condition.relation} compares "
            "numbers, or dates written as 2026-03-01"
        ) from None
