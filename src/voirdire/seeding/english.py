"""The little English that the rules need: words, sentences and proper names."""

import re
from itertools import islice
from typing import NamedTuple

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def any_of(phrases: str) -> re.Pattern[str]:
    """Matches any of some alternatives as whole words, in any letter case."""
    return re.compile(rf"(?<![\w-])(?:{phrases})(?![\w-])", re.I)


NEGATIVE = any_of(r"not|no|never|none|neither|nor|cannot|without|nobody|nothing|\w+n['’]t")
_FUNCTION_WORDS = any_of(
    "a|an|the|and|or|but|of|in|on|at|to|for|from|by|with|as|is|are|was|were|be|been|has|have|had|"
    "i|we|you|he|she|it|they|his|her|its|their|our|this|that|these|those|there|who|which|when|"
    "while|also|after|before|during|since|into|not|no|will|all|some|mr|mrs|ms|dr|st"
)
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\"”]{2}[.!?])\s+|\n")
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]+(?:-[^\W\d_]+)*"
_NAME = re.compile(rf"(?<![\w.'’-]){_CAPITALISED}(?: {_CAPITALISED}){{0,5}}(?![\w-])")
_NAME_BEFORE = re.compile(rf"{_CAPITALISED}(?:['’]s?| of(?: the)?| &) $")
_NAME_AFTER = re.compile(r"(?: of(?: the)?| &) [A-Z]")
_BODY = any_of(
    "Academy|Airport|Awards?|Bank|Championships?|Church|College|Committee|Company|Council|County|"
    "Court|Cup|Festival|Hospital|Institute|League|Museum|Park|Party|Records|River|School|Station|"
    "Street|Team|Theatre|University"
)
_PLACING = ("in", "near")
_NEARBY = 40
_MID_SENTENCE = re.compile(rf"(?<=[a-z,] ){_CAPITALISED}")
_MOST_NAMES = 50


class ProperName(NamedTuple):
    text: str
    start: int
    setting: tuple[str, int]
    """Names with the same setting tend to be the same sort of thing."""


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def content_words(text: str) -> set[str]:
    return {word for word in words(text) if not _FUNCTION_WORDS.fullmatch(word)}


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def before(text: str, position: int, count: int) -> str:
    """The few words before a position, in lower case."""
    return " ".join(words(text[max(0, position - _NEARBY * count) : position])[-count:])


def replaced(text: str, start: int, end: int, new: str) -> str:
    """The text with a span replaced, keeping an opening capital and mending `a` or `an`."""
    head, tail = text[:start], new + text[end:]
    if text[start : start + 1].isupper() and (not head or head.endswith((". ", "\n"))):
        tail = tail[:1].upper() + tail[1:]
    if tail[:1].isalpha() and (article := re.search(r"\b([Aa])n? $", head[-5:])):
        ending = "n " if tail[0].lower() in "aeio" else " "
        head = head[: -len(article[0])] + article[1] + ending
    return head + tail


def proper_names(text: str, context: str) -> list[ProperName]:
    """Runs of capitalised words. The context tells a name from a word that opens a sentence."""
    found = []
    mid_sentence = set(_MID_SENTENCE.findall(context))
    for run in islice(_NAME.finditer(text), _MOST_NAMES):
        parts, start = run[0].split(), run.start()
        opens = not re.search(r"[\w,;] [\"“(]?$", text[max(0, start - 3) : start])
        if _FUNCTION_WORDS.fullmatch(parts[0]) or (opens and parts[0] not in mid_sentence):
            start += len(parts.pop(0)) + 1
        around = text[max(0, start - _NEARBY) : start], text[run.end() : run.end() + _NEARBY]
        is_fragment = _NAME_BEFORE.search(around[0]) or _NAME_AFTER.match(around[1])
        if parts and not is_fragment and {*MONTHS, *WEEKDAYS}.isdisjoint(parts):
            found.append(ProperName(" ".join(parts), start, _setting(parts, around[0])))
    return found


def _setting(parts: list[str], head: str) -> tuple[str, int]:
    lead, size = before(head, len(head), 1), min(len(parts), 3)
    if head.endswith(('"', "“")):
        return "title", 0
    if body := _BODY.search(" ".join(parts)):
        return body[0], 0
    if parts[-1].endswith(("ian", "ish", "ese", "can", "ans")):
        return parts[-1][-1], size
    if lead in _PLACING or re.search(rf"{_CAPITALISED}, $", head):
        return "place", 0
    return "thing" if lead in ("the", "a", "an") else "", size
