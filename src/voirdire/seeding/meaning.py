"""Faults that change what a claim asserts: a negation, a dropped qualifier, a widened scope."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from voirdire.seeding import english
from voirdire.seeding.english import NEGATIVE, any_of, replaced
from voirdire.seeding.faults import Original

# "Some are" and "some are not" can both hold, and so can two things that may be or are asked.
_TWO_SIDED = any_of(
    "some|many|several|few|sometimes|often|either|or|if|whether|unless|may|might|could"
)
_AUXILIARY = r"is|are|was|were|will|can|must|(?:has|have|had)(?= (?:been|\w+ed)\b)"
_AFFIRMED = re.compile(rf"(?<=\w )({_AUXILIARY})(?: also| still| already)?(?= \w)")
_DENIED = re.compile(rf"\b({_AUXILIARY}|has|have|had|do|does|did) not(?= )(?! only| just| yet)")
_PAST = (
    r"[a-z]{2,}ed|won|lost|began|became|made|took|gave|wrote|led|left|held|built|sold|met|ran|"
    r"grew|rose|fell|found|went|came|spoke|paid|sent|spent|taught|bought"
)
_DONE = re.compile(rf"\b(?:[A-Z]\w+|he|she|it|they|we|[Tt]he [a-z]+) (?:also )?({_PAST})\b(?! by)")
_SUBORDINATE = any_of("who|which|that|when|where|while|after|before|although|because|since|until")


class _Edit(NamedTuple):
    pattern: re.Pattern[str]
    new: str
    cue: re.Pattern[str]
    """For a qualifier, the evidence's own hedge. For a scope, what would bear the wider one out."""


_DOUBT = "reportedly|allegedly|possibly|probably|perhaps|apparently|supposedly|potentially"
_HEDGE = any_of(f"{_DOUBT}|may|might|could|likely|alleged|possible|suspected|believed|thought")
_ROUGH = "about|around|approximately|roughly|nearly|almost|an estimated"
_BEFORE_A_NUMBER = r"(?= [$£€]?\d)(?! (?:1\d|20)\d\d\b)"
_CONDITION = "only if|only when|if|unless|except|provided that|as long as|subject to"
_QUALIFIERS = (
    _Edit(re.compile(rf"\b(?:{_DOUBT}) ", re.I), "", _HEDGE),
    _Edit(re.compile(r"\b(?:may|might) have\b"), "definitely", _HEDGE),
    _Edit(re.compile(r"\b(?:may|might)(?= [a-z])(?! have\b)"), "will", _HEDGE),
    _Edit(
        re.compile(r"\b(?:is|are) (?:expected|likely|projected|forecast) to\b"),
        "will certainly",
        any_of("expect\\w*|likely|projected|forecast\\w*|may|might|could"),
    ),
    _Edit(
        re.compile(rf"\b(?:{_ROUGH}){_BEFORE_A_NUMBER}", re.I),
        "exactly",
        re.compile(rf"\b(?:{_ROUGH}|some){_BEFORE_A_NUMBER}", re.I),
    ),
    _Edit(re.compile(rf"\bup to{_BEFORE_A_NUMBER}", re.I), "a full", any_of("up to|at most")),
    _Edit(re.compile(r"\b(?:nearly|almost) (?=all\b|every)", re.I), "", any_of("nearly|almost")),
    _Edit(
        re.compile(r",? (?:unless|except|provided that|as long as|subject to) [^,.;]+(?=\.?$)"),
        " in every case",
        any_of(_CONDITION),
    ),
)

_ALL = any_of("all|every|each|entire|whole")
_SOME = r"some|many|several|most|a few"
# Elsewhere "all" may only describe: "a copy with all cosmetic changes".
_SOME_OF = rf"(?<!the )(?<!how )(?<!as )(?<!so )(?<!too )\b(?:{_SOME})(?= of )"
_SOME_AS_SUBJECT = rf"(?:^|(?<=that ))(?:{_SOME})(?= [a-z])(?! (?:year|month|week|day|time))"
_SCOPES = (
    _Edit(
        re.compile(f"{_SOME_OF}|{_SOME_AS_SUBJECT}", re.I),
        "all",
        _ALL,
    ),
    _Edit(
        re.compile(r"(?<!more )(?<!most )\b(?:sometimes|often|usually|occasionally)(?= )", re.I),
        "always",
        any_of("always|invariably|every|each"),
    ),
    _Edit(
        any_of("partly|partially|mostly|largely|mainly|primarily|predominantly"),
        "entirely",
        any_of("entirely|wholly|fully|completely|exclusively|solely|only|all"),
    ),
)
_RECORD = re.compile(
    r"\b(?:the|its) (?:first|only|(?:larg|bigg|small|old|long|tall|high|busi|earli)est)\b"
    r"[\w ,-]{1,60}? (in (?:the )?[A-Z]\w+(?:,? [A-Z]\w+){0,3})(?=[,.]|$| [a-z])"
)
_WORLD = any_of("world|worldwide|global|globally|earth|anywhere|ever")


def negation(item: Original, rng: Random) -> str | None:
    claim = item.claim
    if _TWO_SIDED.search(claim) or "?" in claim:
        return None
    if negatives := NEGATIVE.findall(claim):
        denied = _DENIED.search(claim) if len(negatives) == 1 else None
        return denied and _in_main_clause(denied, *denied.span(), denied[1])
    verbs = [found for pattern in (_AFFIRMED, _DONE) if (found := pattern.search(claim))]
    if not (verb := min(verbs, key=lambda found: found.start(1), default=None)):
        return None
    if verb.re is _DONE:
        return _in_main_clause(verb, *verb.span(1), f"never {verb[1]}")
    return _in_main_clause(verb, *verb.span(), "cannot" if verb[1] == "can" else f"{verb[1]} not")


def dropped_qualifier(item: Original, rng: Random) -> str | None:
    """Only a hedge that the evidence makes too: without the writer's own, a claim still holds."""
    return _apply(item, _QUALIFIERS, rng, cue_needed=True)


def widened_scope(item: Original, rng: Random) -> str | None:
    record = _RECORD.search(item.claim)
    if record and not _WORLD.search(item.evidence) and not NEGATIVE.search(item.claim):
        place = english.words(record[1])[-1]
        if place in item.vocabulary and place.capitalize() not in english.MONTHS:
            return replaced(item.claim, *record.span(1), "in the world")
    return _apply(item, _SCOPES, rng, cue_needed=False)


def _in_main_clause(verb: re.Match[str], start: int, end: int, new: str) -> str | None:
    clause = verb.string[:start].rpartition(",")[2]
    is_quoted = verb.string.count('"', 0, start) % 2
    return (
        None if is_quoted or _SUBORDINATE.search(clause) else replaced(verb.string, start, end, new)
    )


def _apply(item: Original, edits: Sequence[_Edit], rng: Random, cue_needed: bool) -> str | None:
    claim = item.claim
    for edit in rng.sample(edits, len(edits)):
        found = edit.pattern.search(claim)
        # Under a negation, the stronger word makes the weaker claim: "not always".
        if not found or item.negated_from < found.start():
            continue
        if bool(edit.cue.search(item.closest_sentence)) != cue_needed:
            continue
        changed = replaced(claim, *found.span(), edit.new)
        phrase = english.words(changed[found.start() :])[: len(edit.new.split()) + 1]
        if not edit.new or " ".join(phrase) not in " ".join(english.words(item.evidence)):
            return changed
    return None
