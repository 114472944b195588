"""Faults that change a fact: a number, a date, a name or the whole evidence.

A value is changed only if the evidence states it, and only to one that the evidence lacks.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from random import Random
from typing import TypeVar

from voirdire.seeding import english
from voirdire.seeding.english import MONTHS, WEEKDAYS, any_of, before, replaced
from voirdire.seeding.faults import Borrowed, Original

MOST_SHARED_WORDS = 0.25
"""Borrowed evidence may hold at most this share of the claim's content words."""

_CARDINALS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    *("nineteen", "twenty"),
)
_ORDINALS = (
    *("zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"),
    *("ninth", "tenth", "eleventh", "twelfth"),
)
_SPELT = {word: n for series in (_CARDINALS, _ORDINALS) for n, word in enumerate(series)}
_DIGITS = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?"
_IN_WORDS = "|".join([*_CARDINALS[2:], *_ORDINALS[3:]])
_NUMBER = re.compile(
    rf"(?<![\w.,:/–-])(?:({_DIGITS})(st|nd|rd|th)?|((?a:{_IN_WORDS})))"
    r"(?![\w/–+]|[.,:-]\d|-(?:one|two|three|four|five|six|seven|eight|nine))",
    re.I,
)
_YEAR = r"(?:1[0-9]|20)\d\d"
_MONTH = "|".join(MONTHS)
_DATE_PART = re.compile(
    rf"(?<![\w.,$£€/–-])(?:{_YEAR}|{_MONTH}|{'|'.join(WEEKDAYS)})(?![\w/–-]|[.,]\d)"
)
_DAY = re.compile(rf"(?:{_MONTH}) (\d\d?)(?!\d)|(\d\d?)(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})")
# Another value may meet a bound as well, so bounded values are left alone.
_BOUND = any_of("than|over|under|above|below|least|most|up to|within|top|between|exceed\\w*|as")
_OPEN_END = re.compile(r"[\w% ]{0,20}? (?:or|and) (?:more|less|fewer|over|under|above|older|later)")
_DATE_BOUND = re.compile(
    r"\b(?:before|after|by|since|until|till|between|as of|around|circa|c|than|prior to)"
    r"(?: (?!in\b|on\b)\w+)*$"
)
_SPAN = re.compile(
    rf"(?<![\d.])({_DIGITS})%? ?(?:[–-]|to|until|through) ?\$?({_DIGITS})|"
    rf"between ({_DIGITS}) and ({_DIGITS})"
)
_ONWARD = re.compile(
    rf"(?:at least|minimum of|since) \$?({_DIGITS})|"
    rf"({_DIGITS})(?:\+|[a-z% ]{{0,12}}? (?:or|and) (?:more|over|above|older|later|up)\b| onward)"
)
_ROUGHLY = any_of("about|around|approximately|roughly|nearly|almost|some|estimated")

Choice = TypeVar("Choice")


def changed_number(item: Original, rng: Random) -> str | None:
    claim, stated = item.claim, _values(item.evidence)
    taken = stated | _values(claim)
    days = {day.start(day.lastindex or 0) for day in _DAY.finditer(claim)}
    for found in _shuffled(list(_NUMBER.finditer(claim)), rng):
        value = Decimal(_SPELT[found[3].lower()] if found[3] else found[1].replace(",", ""))
        is_date = found.start() in days or re.fullmatch(_YEAR, found[0])
        if is_date or value in (0, 1) or value not in stated or _is_open(item, found, _BOUND, 2):
            continue
        for new in _other_values(value, found, rng):
            holds = new in taken or _in_one_span(item, value, new)
            if not holds and (written := _written_like(found, new)):
                return replaced(claim, *found.span(), written)
    return None


def changed_date(item: Original, rng: Random) -> str | None:
    claim = item.claim
    # Three letters stand for a month or a day, and two digits for a year: Sept., 2015–16.
    taken = {
        word[-2:] if word.isdigit() else word[:3]
        for word in item.vocabulary.union(english.words(claim))
    }
    for found in _shuffled(list(_DATE_PART.finditer(claim)), rng):
        old = found[0]
        if old.lower() not in item.vocabulary or _is_open(item, found, _DATE_BOUND, 4):
            continue
        if old.isdigit():
            options = [str(int(old) + step) for step in range(-9, 10) if abs(step) > 1]
        elif old in WEEKDAYS or _is_month(claim, found):
            options = [*(WEEKDAYS if old in WEEKDAYS else MONTHS)]
        else:
            continue
        for new in _shuffled(options, rng):
            if old.isdigit() and _in_one_span(item, Decimal(old), Decimal(new)):
                continue
            if (new[-2:] if new.isdigit() else new[:3].lower()) not in taken:
                return replaced(claim, *found.span(), new)
    return None


def changed_name(item: Original, rng: Random) -> str | None:
    taken = item.vocabulary.union(english.words(item.claim))
    # A lone word says the least about what it names, so it is the last resort.
    for name in sorted(_shuffled(item.names, rng), key=lambda name: name.setting == ("", 1)):
        stated = item.vocabulary.issuperset(english.words(name.text))
        if not stated or item.negated_from < name.start:
            continue
        for other in (theirs for lender in item.others for theirs in lender.names):
            if other.setting == name.setting and taken.isdisjoint(english.words(other.text)):
                return replaced(item.claim, name.start, name.start + len(name.text), other.text)
    return None


def swapped_evidence(item: Original, rng: Random) -> Borrowed | None:
    # Evidence on another subject does bear out "The report doesn't mention the cost."
    if not (wanted := english.content_words(item.claim)) or english.NEGATIVE.search(item.claim):
        return None
    names = english.content_words(" ".join(name.text for name in item.names))
    # Few shared words mean nothing unless the item's own evidence shares more.
    most = min(MOST_SHARED_WORDS * len(wanted), len(wanted & item.vocabulary) - 1)
    for other in _shuffled(item.others, rng):
        shared = wanted & other.vocabulary
        if len(shared) <= most and names.isdisjoint(shared):
            return Borrowed(other)
    return None


def _shuffled(options: Sequence[Choice], rng: Random) -> list[Choice]:
    return rng.sample(options, len(options))


def _values(text: str) -> set[Decimal]:
    """Every number in a text, in digits or in words."""
    spelt = {Decimal(_SPELT[word]) for word in english.words(text) if word in _SPELT}
    return spelt | {Decimal(digits.replace(",", "")) for digits in re.findall(_DIGITS, text)}


def _is_open(item: Original, found: re.Match[str], bound: re.Pattern[str], reach: int) -> bool:
    """Whether the claim could hold with another value here: "over 400", "not in 2004"."""
    return bool(
        bound.search(before(item.claim, found.start(), reach))
        or _OPEN_END.match(item.claim, found.end())
        or item.negated_from < found.start()
    )


def _in_one_span(item: Original, old: Decimal, new: Decimal) -> bool:
    """Whether the evidence covers both values: "from 1995 to 2005", "12 or older"."""
    sentence = item.closest_sentence.lower()
    for found in (*_SPAN.finditer(sentence), *_ONWARD.finditer(sentence)):
        low, *high = (Decimal(end.replace(",", "")) for end in found.groups() if end)
        if low <= min(old, new) and (max(old, new) <= high[0] if high else low == old):
            return True
    return False


def _is_month(claim: str, found: re.Match[str]) -> bool:
    """As opposed to Theresa May, or "May be used"."""
    lead = before(claim, found.start(), 1)
    dated = re.match(r",? \d", claim[found.end() :]) or lead[:1].isdigit()
    return bool(dated) or lead in ("in", "early", "late", "last", "each", "every")


def _other_values(value: Decimal, found: re.Match[str], rng: Random) -> Iterator[Decimal]:
    """Larger values, since whoever has three also has two, and too far off to be a rounding."""
    claim = found.string
    is_rough = _ROUGHLY.search(before(claim, found.start(), 2))
    is_share = value <= 100 and re.match(r" ?(?:%|per ?cent)", claim[found.end() :])
    step = Decimal(1).scaleb(int(value.as_tuple().exponent))
    while value % (step * 10) == 0 and value >= step * 100:
        step *= 10
    for tenths in _shuffled(range(8, 16) if is_rough else range(2, 9), rng):
        change = max(1, round(value * tenths / 10 / step)) * step
        if not is_share or value + change < 100:
            yield value + change
        elif change < value:
            yield value - change


def _written_like(found: re.Match[str], value: Decimal) -> str | None:
    if spelt := found[3]:
        series = _CARDINALS if spelt.lower() in _CARDINALS else _ORDINALS
        word = series[int(value)] if value < len(series) else None
        return word and (word.capitalize() if spelt.istitle() else word)
    digits = f"{value:,f}" if "," in found[1] else f"{value:f}"
    if not found[2]:
        return digits
    last = 0 if int(value) % 100 in (11, 12, 13) else int(value) % 10
    return digits + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
