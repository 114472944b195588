"""The scores in a reply. One that is missing, not a number or off the scale is never mended."""

import re
import reprlib
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from voirdire.files.rows import fold
from voirdire.files.tables import read_number
from voirdire.judges.ranges import Range, show_range

_NUMBER = r"[+−-]?\d+(?:[.,]\d+)?"
_SCORE = re.compile(rf"({_NUMBER})\**(?: ?(?:/|out of) ?({_NUMBER}))?", re.I)
_REASON_FOLLOWS = re.compile(
    r"\**(?:,? because|,? as|,? since|[,;:]| [-–—]| \() ?(?=[^\W\d])", re.I
)
_DIGIT = re.compile(r"\d")


class ScoreReading:
    """A verdict is a score for every dimension, so one bad score fails the whole reply."""

    def __init__(self, dimensions: Sequence[str], scale: Range) -> None:
        self.keys = ["score", "scores", *(name.lower() for name in dimensions)]
        self._dimensions = {fold(name): name for name in dimensions}
        self._only = dimensions[0] if len(dimensions) == 1 else None
        self._scale = scale

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        nested = reply.get("scores")
        stated = [*reply.items(), *(nested.items() if isinstance(nested, dict) else ())]
        scores: dict[str, JsonValue] = {}
        for key, value in stated:
            name = self._only if key == "score" else self._dimensions.get(fold(key))
            if name and scores.setdefault(name, score := self._score(name, value)) != score:
                raise ValueError(f"two different scores for {name}")
        if missing := [name for name in self._dimensions.values() if name not in scores]:
            raise ValueError(f"no score for {', '.join(missing)}")
        return scores

    def from_text(self, text: str) -> JsonValue:
        if not (self._only and (found := _SCORE.match(text))):
            return None
        rest = text[found.end() :]
        # "7, because…" states a score, unless it goes on to another number.
        if rest and (not _REASON_FOLLOWS.match(rest) or _DIGIT.search(rest)):
            return None
        return {self._only: self._score(self._only, found[0])}

    def _score(self, name: str, value: Any) -> float:
        if isinstance(value, dict):
            value = value.get("score", value)
        if isinstance(value, str) and (found := _SCORE.fullmatch(value.strip())):
            if found[2] and read_number(found[2]) != self._scale[1]:
                raise ValueError(f"{value} is on another scale than {show_range(self._scale)}")
            value = found[1]
        try:
            score = read_number(value)
        except ValueError:
            raise ValueError(f"{reprlib.repr(value)} for {name} is not a number") from None
        if not self._scale[0] <= score <= self._scale[1]:
            raise ValueError(f"{score:g} for {name} is off the scale of {show_range(self._scale)}")
        return score
