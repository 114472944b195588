"""From the answer that someone gives to the value that their suite should hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from voirdire.admission.labels import read_label
from voirdire.files.json_rows import parse_json
from voirdire.files.rows import fold
from voirdire.judges.profile import Profile
from voirdire.judges.ranges import plain_number
from voirdire.judges.score import UNNAMED, ScoreProfile


def dimensions_of(profile: Profile) -> Sequence[str]:
    """What a range is typed for, where answers aren't picked from a few."""
    return profile.dimensions if isinstance(profile, ScoreProfile) else ()


def value_for(profile: Profile, answer: Any, before: Any, others: Iterable[Any]) -> JsonValue:
    """Raises `ValueError` for what is no answer. `others` are the suite's own labels."""
    expected = profile.read_expected(answer)
    if isinstance(expected, dict):
        return _with_ranges(expected, before, [*dimensions_of(profile)])
    # A suite that spells its labels 0 and 1, or YES and NO, goes on doing so.
    spellings = Counter(held for held in others if isinstance(held, str | int | float))
    alike = (held for held, _ in spellings.most_common() if read_label(profile, held) == expected)
    return next(alike, expected)


def _with_ranges(expected: dict[str, Any], before: Any, dimensions: list[str]) -> JsonValue:
    """Ranges for other judges' dimensions stay, and each dimension keeps its spelling."""
    if not expected:
        raise ValueError("give a range, such as 7-9, or a score")
    ranges: dict[str, Any] = {name: [*map(plain_number, ends)] for name, ends in expected.items()}
    with suppress(ValueError):
        before = parse_json(before) if isinstance(before, str) else before
    held: dict[str, Any] = before if isinstance(before, dict) else {}
    if dimensions == [UNNAMED] and len(held) < 2:
        return dict.fromkeys(held, ranges[UNNAMED]) if held else [*ranges[UNNAMED]]
    spelt = {fold(name): name for name in held}
    return held | {spelt.get(fold(name), name): ends for name, ends in ranges.items()}
