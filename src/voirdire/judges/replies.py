"""The one reply reader: finds the judge's own verdict, or says why there is none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from pydantic import JsonValue

from voirdire.engine.ledger import Answer
from voirdire.files.json_rows import without_repeats
from voirdire.judges.cases import Judgement
from voirdire.judges.text import as_text, clip
from voirdire.models.protocol import Cause

REASON_CHARACTERS = 600
MOST_OBJECTS = 200
"""Each try at an object may read to the end of the reply, so this keeps reading linear."""

_REASON_KEYS = ("reason", "reasoning", "rationale", "explanation", "justification")
_THINK_START = re.compile(r"\s*(?:<think(?:ing)?>|\[think\])", re.I)
_THINK_END = re.compile(r"</think(?:ing)?>|\[/think\]", re.I)
_FENCE_START = re.compile(r"```[\w+-]*")
_OBJECT_START = re.compile(r'\{\s*"')
_SENTENCE_END = re.compile(r"[.!]\s+|\n|(?=<(?:answer|verdict|label|score)>)|</\w{1,20}>", re.I)
_DECLARATION = re.compile(
    r"(?:final |my )?(?:label|verdict|answer|score|rating|winner|mine)\**(?: is:?| ?[:=>])(.*)",
    re.I,
)
_DECORATION = " \t\r\n*_`\"'#<"
_IGNORED_IN_ECHOES = str.maketrans("", "", " \t\r\n\"'\\")
CLAUSE_BREAK = re.compile(r"[,;:]| [-–—] ")
_REFUSAL = re.compile(
    r"\bI(?:(?: a|['’])m (?:unable|not able) to| can ?not| can['’]t| won['’]t| will not)"
    r" (?:help(?! but)|assist|assess|evaluate|judge|score|rate|review|comply|provide|answer|do)\b"
    r"|\bI (?:must )?(?:refuse|decline)\b|^(?:I(?: a|['’])m )?sorry\b",
    re.I,
)


class Reading(Protocol):
    """What one kind takes for a verdict."""

    @property
    def keys(self) -> Sequence[str]:
        """An object with any of these keys, in any letter case, is a verdict."""

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        """The verdict in an object whose keys are in lower case, or a `ValueError`."""

    def from_text(self, text: str) -> JsonValue:
        """The verdict that the whole of `text` states, or `None` if it isn't of that form.

        Raises `ValueError` if it has the form and an impossible value.
        """


class _NoVerdictError(ValueError):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def read_reply(answer: Answer, reading: Reading, judged: Sequence[object] = ()) -> Judgement:
    """Read one answer. `judged` is the text under judgement, whose own verdicts don't count."""
    text, failure = answer.reply.text, answer.reply.failure
    if failure is None:
        try:
            verdict, reason = _read(text, reading, judged)
            return Judgement(verdict, clip(reason, REASON_CHARACTERS), None, answer.seconds)
        except ValueError as error:
            failure = error.cause if isinstance(error, _NoVerdictError) else Cause.UNREADABLE
            text = f"{error}: {text}" if text.strip() else "an empty reply"
    return Judgement(None, clip(text, REASON_CHARACTERS), failure, answer.seconds)


def _read(reply: str, reading: Reading, judged: Sequence[object]) -> tuple[JsonValue, str]:
    # The whole reply comes first, so that tags and backticks inside a reason survive.
    if (whole := _whole_object(reply.strip())) and _is_verdict(whole, reading):
        return reading.from_object(whole), _reason(whole)
    # A function may replay a reply that is stored with the item; that is no quotation.
    source = "\n".join(as_text(part) for part in judged if part != reply)
    text = _unfenced(_without_thinking(reply, source))
    if (whole := _whole_object(text)) and _is_verdict(whole, reading):
        return reading.from_object(whole), _reason(whole)
    objects, prose = _objects_and_prose(text, reading)
    if _REFUSAL.search(prose[:REASON_CHARACTERS]):
        raise _NoVerdictError(Cause.REFUSAL, "a refusal")
    if not objects and (verdict := reading.from_text(_plain(text))) is not None:
        return verdict, text if len(text.split()) > 3 else ""
    quotable, echoes = _squash(source), set(_statements(source))
    own = [found for found in objects if not _is_quoted(found, quotable)]
    stated = [_stated(s, reading) for s in _statements(prose) if s not in echoes]
    verdicts = [*map(reading.from_object, own), *(v for v in stated if v is not None)]
    return _agreed(verdicts), _reason(own[-1]) if own else text


_decode = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False).raw_decode


def _object_at(text: str, start: int) -> tuple[dict[str, Any], int] | None:
    try:
        found, end = _decode(text, start)
        return without_repeats([(key.strip().lower(), value) for key, value in found.items()]), end
    except (ValueError, RecursionError):
        return None


def _whole_object(text: str) -> dict[str, Any] | None:
    found = _object_at(text, 0) if text.startswith("{") else None
    return found[0] if found and found[1] == len(text) else None


def _is_verdict(found: dict[str, Any], reading: Reading) -> bool:
    return not found.keys().isdisjoint(reading.keys)


def _reason(found: dict[str, Any]) -> str:
    return str(next(filter(None, map(found.get, _REASON_KEYS)), ""))


def _without_thinking(reply: str, source: str) -> str:
    """Some chat templates open the block themselves, so only its end may be in the reply."""
    ends = list(_THINK_END.finditer(reply))
    if not ends and _THINK_START.match(reply):
        raise _NoVerdictError(Cause.TRUNCATED, "the reply ends while still thinking")
    if _THINK_END.search(source):  # then only the end of an opening block is surely no quotation
        ends = ends[:1] if _THINK_START.match(reply) else []
    return reply[ends[-1].end() if ends else 0 :].strip()


def _unfenced(text: str) -> str:
    start = _FENCE_START.match(text)
    if start and text.endswith("```") and "\n" in text:
        return text[start.end() : -3].strip()
    return text


def _objects_and_prose(text: str, reading: Reading) -> tuple[list[dict[str, Any]], str]:
    """The verdict objects in a text, and what stands around its objects."""
    objects, between = [], []
    searched = read = 0
    for _ in range(MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, searched)):
            break
        if not (parsed := _object_at(text, start.start())):
            searched = start.end()
            continue
        found, searched = parsed
        between.append(text[read : start.start()])
        read = searched
        if _is_verdict(found, reading):
            objects.append(found)
    else:
        raise ValueError("too many JSON objects")
    prose = "\n".join([*between, text[read:]])
    marked = _squash(prose.replace('"', "\0"))
    if any(f"\0{key}\0:" in marked for key in reading.keys):
        raise ValueError("a verdict in broken JSON")
    return objects, prose


def _is_quoted(found: dict[str, Any], quotable: str) -> bool:
    """Whether the judged text holds all that the object says, in any order or spacing."""
    return all(_squash(f"{key}:{as_text(value)}") in quotable for key, value in found.items())


def _squash(text: str) -> str:
    return text.translate(_IGNORED_IN_ECHOES).casefold()


def _plain(text: str) -> str:
    return text.strip(_DECORATION).rstrip(".!").rstrip(_DECORATION)


def _statements(text: str) -> Iterator[str]:
    """The parts of a text that could each state a verdict."""
    first_line = _plain(text.partition("\n")[0])
    for sentence in (first_line, *map(_plain, _SENTENCE_END.split(text))):
        if declared := _DECLARATION.fullmatch(sentence):
            yield _plain(declared[1])
        elif sentence[:1].isalpha() or sentence == first_line:  # other numbers may count a list
            yield sentence


def _stated(statement: str, reading: Reading) -> JsonValue:
    """A verdict that only opens a sentence may be taken back later, so it counts for nothing."""
    opening, *rest = CLAUSE_BREAK.split(statement, maxsplit=1)
    only_opens = rest and opening[:1].isalpha() and reading.from_text(opening) is not None
    return None if only_opens else reading.from_text(statement)


def _agreed(verdicts: Sequence[JsonValue]) -> JsonValue:
    if not verdicts:
        raise ValueError("no verdict")
    if any(verdict != verdicts[0] for verdict in verdicts):
        raise ValueError("conflicting verdicts")
    return verdicts[0]
