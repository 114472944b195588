"""From an audit's cells to numbers, each distinct cell read once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from math import nan
from typing import Any

import numpy as np

from voirdire.auditing.evidence import CAUSES, Marks
from voirdire.auditing.gathering import Gathered
from voirdire.auditing.settings import Settings
from voirdire.auditing.table import Column
from voirdire.engine.ledger import Answer
from voirdire.judges.label import fold_label
from voirdire.judges.ranges import Range
from voirdire.judges.replies import Reading, read_reply
from voirdire.models.protocol import Reply
from voirdire.stats.jackknife import Floats

ReadAnswer = Callable[[str], tuple[float, float]]
"""The two ends of a known answer, or a `ValueError`."""
Verdict = tuple[float, int]
"""A number and 0, or NaN and a place in `CAUSES`."""

_MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null"))


def failure(cause: str) -> Verdict:
    return nan, CAUSES.index(cause)


def read_as_reply(text: str, reading: Reading, number: Callable[[Any], float]) -> Verdict:
    """A cell may hold the judge's whole reply, which is read as `calibrate` reads one."""
    judgement = read_reply(Answer("", Reply(text), 0, 0), reading)
    return failure(judgement.failure) if judgement.failure else (number(judgement.verdict), 0)


class Cells:
    """Readers get filled cells alone, after `map`. Plain numbers in `plain` need no reader."""

    def __init__(self, rows: Gathered, settings: Settings) -> None:
        self.rows, self.settings = rows, settings
        self.answer_map = _folded(settings.map)
        self.verdict_map = self.answer_map | _folded(settings.map_judged)
        self.unread: Counter[str] = Counter()
        """The filled cells that held no verdict."""
        declared = (*settings.labels, *settings.flag)
        self._missing = _MISSING - {label.casefold() for label in declared}

    def answer_texts(self, unfiltered: bool = False) -> Counter[str]:
        table = self.rows.unfiltered if unfiltered else self.rows.answers
        return self._texts(map(table.column, self.settings.expected), self.answer_map)

    def verdict_texts(self) -> Counter[str]:
        return self._texts([self.rows.verdicts.column(self.settings.judged)], self.verdict_map)

    def answers(self, dimension: str, read: ReadAnswer, plain: Range | None = None) -> Floats:
        """By row, rater and end."""
        names = self.settings.answer_columns(dimension)
        return np.hstack([self._answers(name, read, plain) for name in names])

    def marks(
        self,
        dimension: str,
        answers: Floats,
        read: Callable[[str], Verdict],
        plain: Range | None = None,
    ) -> Marks:
        low, high = answers[..., 0].copy(), answers[..., 1]
        columns = map(self.rows.verdicts.column, self.settings.verdict_columns(dimension))
        found = np.stack([self._verdicts(column, read, plain) for column in columns], axis=1)
        high = low if np.array_equal(low, high, equal_nan=True) else high.copy()
        return Marks(low, high, found[..., 0].copy(), found[..., 1].astype(np.int8))

    def _texts(self, columns: Iterable[Column], mapping: Mapping[str, str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for column in columns:
            for text, times in zip(column.texts, np.bincount(column.codes).tolist(), strict=True):
                found[self._mapped(text, mapping)] += times
        del found[""]
        return found

    def _mapped(self, text: str, mapping: Mapping[str, str]) -> str:
        if mapping and (key := fold_label(text)) in mapping:
            return mapping[key]
        return "" if text.casefold() in self._missing else text

    def _answers(self, name: str, read: ReadAnswer, plain: Range | None) -> Floats:
        table = self.rows.answers
        column = table.column(name)
        ends = np.full((len(column.texts) + 1, 2), nan)
        if plain and not self.answer_map:
            ends[:-1] = _plain_numbers(column.texts, plain)[:, None]
        for code in np.flatnonzero(np.isnan(ends[:-1, 0])).tolist():
            try:
                if text := self._mapped(column.texts[code], self.answer_map):
                    ends[code] = read(text)
            except ValueError as error:
                row = int((column.codes == code).argmax())
                raise table.problem(row, f"{name}: {error}") from None
        return np.asarray(ends[np.append(column.codes, -1)[self.rows.answer_rows]])

    def _verdicts(
        self, column: Column, read: Callable[[str], Verdict], plain: Range | None
    ) -> Floats:
        found = np.full((len(column.texts), 2), (nan, 0))
        if plain and not self.verdict_map:
            found[:, 0] = _plain_numbers(column.texts, plain)
        times = np.bincount(column.codes)
        for code in np.flatnonzero(np.isnan(found[:, 0])).tolist():
            text = self._mapped(column.texts[code], self.verdict_map)
            found[code] = verdict = read(text) if text else failure("empty")
            if text and verdict[1]:
                self.unread[text] += int(times[code])
        return np.asarray(found[column.codes])


def _folded(mapping: Mapping[str, str]) -> dict[str, str]:
    return {fold_label(name): meaning for name, meaning in mapping.items()}


def _plain_numbers(texts: list[str], limits: Range) -> Floats:
    def plain(text: str) -> float:
        try:
            return nan if "_" in text else float(text)
        except ValueError:
            return nan

    numbers = np.fromiter(map(plain, texts), np.float64, len(texts))
    return np.where((limits[0] <= numbers) & (numbers <= limits[1]), numbers, nan)
