"""What each kind makes of an audit's cells."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from voirdire.auditing.cells import Cells, ReadAnswer, Verdict, failure, read_as_reply
from voirdire.auditing.evidence import Evidence, Marks, customary_scale, intended_scale
from voirdire.auditing.settings import ONLY
from voirdire.errors import InputError, suggest
from voirdire.files.tables import read_number
from voirdire.judges.label import MOST_LABELS, Labels, fold_label
from voirdire.judges.pair import Winners
from voirdire.judges.pair_metrics import UNSWAPPED, WINNERS
from voirdire.judges.ranges import Range, read_range
from voirdire.judges.score import LONGEST_SCALE, UNNAMED
from voirdire.judges.score_replies import ScoreReading
from voirdire.stats.distinct import first_of_each, number_rows
from voirdire.stats.jackknife import Floats

_ANY_SCALE = (-LONGEST_SCALE / 2, LONGEST_SCALE / 2)
_SPELLINGS = (("true", "yes", "1"), ("false", "no", "0"))
_COMMA = re.compile(r"-?(\d+),(\d+)")
_WORDS = re.compile(r"[\w-]+(?: [\w-]+){0,2}")
_FAILURE_WORDS = re.compile(
    r"error|exception|time[ds]? ?out|refus|unreadable|unpars|truncat|rate.?limit|"
    r"^(?:err|none|invalid|unknown|skipped|missing|empty|no (?:answer|response|verdict))$",
    re.I,
)
_ANY_OTHER = "(other)"
_COMBINE = {"max": np.maximum, "min": np.minimum, "mean": np.add}


def read_evidence(cells: Cells) -> Evidence:
    rows, settings = cells.rows, cells.settings
    bare = Evidence({}, rows.items, rows.groups, rows.slices, rows.slice_names)
    evidence = {"label": _labels, "pair": _pairs, "score": _scores}[settings.kind](cells, bare)
    for dimension, marks in evidence.marks.items():
        if not marks.answered.any():
            raise _no_answers(cells, dimension)
    return _combined(evidence, cells, settings.combine) if settings.combine else evidence


def _no_answers(cells: Cells, dimension: str) -> InputError:
    column = cells.settings.answer_columns(dimension)[0]
    return InputError(f"{cells.rows.answers.name}: no row has a known answer in {column!r}")


def _labels(cells: Cells, evidence: Evidence) -> Evidence:
    settings = cells.settings
    labels = _label_names(cells)
    reading = Labels(labels, _other_spellings(labels))
    flag = list(dict.fromkeys(_label(name, reading, "--flag") for name in settings.flag))
    if len(labels) < 2:
        raise InputError("--labels needs two labels or more")
    if len(flag) == len(labels):
        raise InputError("--flag names every label; name the others with --labels")
    numbers = {label: number for number, label in enumerate(labels)}
    if settings.has_threshold:
        numbers = {label: int(label in flag) for label in labels}
        labels, flag = [f"not {' or '.join(flag)}", " or ".join(flag)], [" or ".join(flag)]
    answers = cells.answers(
        ONLY, _class_answer(reading, numbers, "add it to --labels, or --map it")
    )
    if settings.has_threshold:
        marks = cells.marks(ONLY, answers, _score_verdict(1, _ANY_SCALE), _ANY_SCALE)
    else:
        renamed = {name: _label(to, reading, "--map") for name, to in cells.verdict_map.items()}
        kept = [label for label in labels if fold_label(label) not in renamed]
        spoken = Labels(kept, _other_spellings(labels) | renamed)
        marks = cells.marks(ONLY, answers, _class_verdict(reading, spoken, numbers))
    return replace(evidence, marks={ONLY: marks}, labels=labels, flag=flag)


def _label_names(cells: Cells) -> list[str]:
    """Those declared, or else the known answers' own, each as it is most often spelt."""
    settings = cells.settings
    names = settings.labels or [name for name, _ in cells.answer_texts().most_common()]
    if not names:
        raise _no_answers(cells, ONLY)
    found = {fold_label(name): name for name in reversed(names)}
    if len(found) > MOST_LABELS:
        raise InputError(
            f"{settings.expected[0]} holds over {MOST_LABELS} labels; is it --kind score?"
        )
    if settings.labels:
        return list(reversed(found.values()))
    elsewhere = {fold_label(name): name for name in cells.answer_texts(unfiltered=True)}
    for key in elsewhere.keys() & map(fold_label, settings.flag):
        found.setdefault(key, elsewhere[key])
    if not settings.has_threshold:
        _add_the_judges_own(found, elsewhere, cells)
    if len(found) == 1:
        found = {fold_label(name): name for name in settings.flag} | found
    return sorted(found.values()) + [_ANY_OTHER] * (len(found) == 1)


def _add_the_judges_own(found: dict[str, str], elsewhere: Mapping[str, str], cells: Cells) -> None:
    """Verdicts that no measured answer has are labels if an option or another row has them.

    So is the commonest short one, where the answers alone would leave nothing to confuse, unless
    it is how tools record a failed call.
    """
    named = {fold_label(name) for name in (*cells.settings.flag, *cells.verdict_map.values())}
    spellings = _other_spellings(list(found.values()))
    said = {fold_label(text): text for text, _ in reversed(cells.verdict_texts().most_common())}
    new = [key for key in reversed(said) if key not in found and key not in spellings]
    vouched = [key for key in new if key in named or key in elsewhere]
    if len(found) == 1 and not vouched and named <= found.keys():
        short = (key for key in new if _WORDS.fullmatch(said[key]))
        vouched = [key for key in short if not _FAILURE_WORDS.search(said[key])][:1]
    found |= {key: said[key] for key in vouched[: MOST_LABELS - len(found)]}


def _other_spellings(labels: list[str]) -> dict[str, str]:
    """Where the labels are a yes and a no, every usual way to write them."""
    spellings = {
        word: label
        for label in labels
        for words in _SPELLINGS
        if fold_label(label) in words
        for word in words
    }
    return spellings if len(spellings) == 3 * len(labels) else {}


def _label(name: str, reading: Labels, option: str) -> str:
    try:
        return reading.read(name)
    except ValueError:
        raise InputError(
            f"{option}: {name!r} is no label; {suggest(name, reading.labels)}"
        ) from None


def _class_answer(reading: Labels, numbers: Mapping[str, int], fix: str) -> ReadAnswer:
    def read(text: str) -> tuple[float, float]:
        try:
            number = numbers[reading.read(text)]
        except ValueError:
            known = ", ".join(reading.labels)
            raise ValueError(f"{text[:60]!r} is none of {known}; {fix}") from None
        return number, number

    return read


def _class_verdict(
    reading: Labels, spoken: Labels, numbers: Mapping[str, int]
) -> Callable[[str], Verdict]:
    """`spoken` knows the labels under the names that they have inside a longer reply."""

    def read(text: str) -> Verdict:
        with suppress(ValueError):
            return numbers[reading.read(text)], 0
        return read_as_reply(text, spoken, numbers.__getitem__)

    return read


def _pairs(cells: Cells, evidence: Evidence) -> Evidence:
    numbers = {winner: number for number, winner in enumerate(WINNERS)}
    reading = Winners()
    spoken = Winners({name: _label(to, reading, "--map") for name, to in cells.verdict_map.items()})
    fix = "say what each value means, as in --map 0=A --map 1=B"
    answers = cells.answers(
        ONLY, _class_answer(spoken if cells.answer_map else reading, numbers, fix)
    )
    marks = cells.marks(ONLY, answers, _class_verdict(spoken, spoken, numbers))
    if cells.settings.swapped_by_position:
        swapped = marks.verdicts[:, 1].copy()
        for shown, winner in UNSWAPPED.items():
            marks.verdicts[swapped == numbers[shown], 1] = numbers[winner]
    return replace(evidence, marks={ONLY: marks}, labels=[*WINNERS])


def _scores(cells: Cells, evidence: Evidence) -> Evidence:
    settings = cells.settings
    declared = settings.scale or _ANY_SCALE
    allowed = _ANY_SCALE if settings.keep_off_scale else declared
    marks = {}
    for dimension in settings.dimensions or [ONLY]:
        decimal = _has_decimal_commas(cells, dimension)
        answers = cells.answers(dimension, partial(_score_answer, declared, decimal), declared)
        top = (settings.scale or customary_scale(answers))[1]
        marks[dimension] = cells.marks(dimension, answers, _score_verdict(top, allowed), allowed)
    scale = settings.scale or intended_scale(marks.values())
    if not (settings.scale or settings.keep_off_scale):
        marks = {dimension: found.held_to(scale) for dimension, found in marks.items()}
    return replace(evidence, marks=marks, scale=scale)


def _has_decimal_commas(cells: Cells, dimension: str) -> bool:
    """Whether some cell shows that 7,9 is one number here, and not a range."""
    judged = cells.rows.verdicts.column(cells.settings.verdict_columns(dimension)[0])
    answers = map(cells.rows.answers.column, cells.settings.answer_columns(dimension))
    pairs = (_COMMA.fullmatch(text) for c in answers for text in c.texts if "," in text)
    return any(_COMMA.fullmatch(text) for text in judged.texts if "," in text) or any(
        pair
        and (int(pair[1]) > int(pair[2]) or (len(pair[2]) > len(pair[1]) and pair[2][-1] != "0"))
        for pair in pairs
    )


def _score_answer(scale: Range, decimal_commas: bool, text: str) -> Range:
    return read_range(
        read_number(text) if decimal_commas and _COMMA.fullmatch(text) else text, scale
    )


def _score_verdict(top: float, allowed: Range) -> Callable[[str], Verdict]:
    # The second reading is for "7/10", which is a score only if the scale ends at 10.
    readings = [ScoreReading([UNNAMED], scale) for scale in (_ANY_SCALE, (_ANY_SCALE[0], top))]

    def read(text: str) -> Verdict:
        try:
            score = read_number(text)
        except ValueError:
            found = [read_as_reply(text, reading, itemgetter(UNNAMED)) for reading in readings]
            score, cause = min(found, key=itemgetter(1))
            if cause:
                return score, cause
        return (score, 0) if allowed[0] <= score <= allowed[1] else failure("off_scale")

    return read


def _combined(evidence: Evidence, cells: Cells, how: str) -> Evidence:
    """One row for each item of each slice. A failure in any of its rows is the item's."""
    keys = number_rows([evidence.items, evidence.slices])
    first = first_of_each(keys)
    order, sizes = np.argsort(keys, kind="stable"), np.bincount(keys)
    starts = sizes.cumsum() - sizes
    combined = evidence.take(first)
    for dimension, marks in evidence.marks.items():
        if len(differing := np.flatnonzero(marks.differ_from(first[keys]))):
            problem = "the known answer differs from the item's first, so --combine can't apply"
            raise cells.rows.verdicts.problem(differing[0], problem)
        verdicts: Floats = _COMBINE[how].reduceat(marks.verdicts[order], starts)
        own = combined.marks[dimension]
        combined.marks[dimension] = Marks(
            own.low,
            own.high,
            verdicts / sizes[:, None] if how == "mean" else verdicts,
            np.maximum.reduceat(marks.causes[order], starts),
        )
    return combined
