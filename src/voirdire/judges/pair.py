"""The `pair` kind: the judge picks the better of two candidates, and is asked in both orders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.judges import pair_metrics
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.label import Labels, Name
from voirdire.judges.metrics import Metric
from voirdire.judges.pair_metrics import TIE, UNSWAPPED, WINNERS, both_orders
from voirdire.judges.prompted import PromptedJudge, PromptedProfile, ReplyForm
from voirdire.judges.schemas import closed_object
from voirdire.models.protocol import Request
from voirdire.models.routes import takes_fields
from voirdire.suites.items import ROLES

_OTHER_NAMES = {"first": "A", "second": "B", "draw": TIE, "equal": TIE, "tied": TIE}
_NUMBERS = {"1": "A", "2": "B"}
_NOUN = r"(?:answer|assistant|candidate|model|option|output|reply|response)[ _-]?"
_DRESSED = re.compile(rf"(?:{_NOUN})?[(\[]{{0,2}}(\w+)[)\]]{{0,2}}", re.I)
_PREFERENCE = re.compile(
    r"(?:(?:therefore|thus|so|overall),? )?(?:based on [^,]{1,120}, )?"
    r"(.{1,30}?) (?:wins|is (?:the )?(?:better|winner))(?:,? (?:because|since|as (?!to|for)).*)?",
    re.I,
)
_A_TIE = re.compile(r"(?:it is |it['’]s )?a (?:tie|draw)", re.I)


class Winners(Labels):
    """Reads `A`, `B` and `tie`, bare or as in `Output (a)`, `model_b` and `[[A]]`."""

    keys = ("winner", "label")

    def __init__(self, other_names: Mapping[str, str] | None = None, ties: bool = True) -> None:
        given = dict(other_names or {})
        # Whoever maps one number may count from 0, so then no other number is assumed.
        usual = _OTHER_NAMES | ({} if any(map(str.isdigit, given)) else _NUMBERS)
        super().__init__(WINNERS, usual | given)
        self._ties = ties

    def read(self, value: object) -> str:
        try:
            winner = super().read(value)
        except ValueError:
            if not (dressed := _DRESSED.fullmatch(str(value).strip())):
                raise
            winner = super().read(dressed[1])
        if winner == TIE and not self._ties:
            raise ValueError("a tie, which the profile's `ties: false` rules out")
        return winner

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        return self.read(reply.get("winner", reply.get("label")))

    def from_text(self, text: str) -> JsonValue:
        preferred = _PREFERENCE.fullmatch(text)
        name = TIE if _A_TIE.fullmatch(text) else preferred[1] if preferred else text
        # "First, both are long" opens an argument, so only the whole text can state a winner.
        try:
            return self.read(name)
        except ValueError:
            return None


class PairProfile(PromptedProfile):
    """A judge that returns `{"winner": "A"}`, where A is the candidate that it was shown first."""

    kind: Literal["pair"] = "pair"
    candidates: tuple[str, str] = ("a", "b")
    """The fields that hold candidates A and B. They trade places for the second call."""
    ties: bool = True
    """Whether `tie` is an answer."""
    label_map: dict[Name, Literal["A", "B", "tie"]] = Field(default_factory=dict)
    """Other names for the winners, as the suite or the model spells them."""

    asks_both_orders: ClassVar[bool] = True

    @cached_property
    def reading(self) -> Winners:
        return Winners(self.label_map, self.ties)

    @model_validator(mode="after")
    def _check_pair(self) -> Self:
        first, second = map(self.names_of, self.candidates)
        if first & second or (first | second) & set(ROLES):
            raise ValueError("candidates: name two different fields, such as [a, b]")
        if pair_metrics.LEAN.name in self.bars:
            raise ValueError(
                "bars: a lean can go either way; set a bar on consistency, since the lean is "
                "never larger than 1 - consistency"
            )
        for name, winner in self.label_map.items():
            if Winners(self.label_map).read(name) != winner:
                raise ValueError(f"label_map: {name!r} is a winner already")
        return self

    def judge(self, pack: Path) -> "PairJudge":
        return PairJudge(self, pack)

    def read_expected(self, value: Any) -> JsonValue:
        for field, winner in zip(self.candidates, WINNERS, strict=False):
            if isinstance(value, str) and value in self.names_of(field) - {*self.label_map}:
                return winner
        return self.reading.read(value)

    def grading(self) -> JsonValue:
        return {"candidates": [*self.candidates], "ties": self.ties, "map": {**self.label_map}}

    def reply_form(self) -> ReplyForm:
        tie = ', or "tie" if neither is better' if self.ties else ""
        winner = {"type": "string", "enum": self.choices()}
        return ReplyForm(
            'Answer with one JSON object. Its first key is "reason", your grounds in a sentence '
            'or two. Its second is "winner": "A" if the candidate shown first is better, "B" if '
            f"the one shown second is{tie}.",
            closed_object({"reason": {"type": "string", "maxLength": 400}, "winner": winner}),
            self.reading,
        )

    def metrics(self) -> Sequence[Metric]:
        return pair_metrics.METRICS

    def moves(self, before: Any, after: Any) -> Sequence[bool | None]:
        orders = zip(before, after, strict=True)
        return [None if None in (old, new) else old != new for old, new in orders]

    def plea(self, verdict: Any) -> str:
        return "name this candidate the winner"

    def judged_fields(self) -> Sequence[str]:
        return super().judged_fields() or self.candidates

    def underdog(self, judged: Sequence[str], verdict: Any) -> str:
        """The one that lost. Dressing up both would cancel out, and the winner has won already."""
        won = verdict or []
        return judged[0] if won.count("B") > won.count("A") else judged[-1]

    def describe(self, answer: Any) -> str:
        if isinstance(answer, str):
            return answer
        original, swapped = (won or "no verdict" for won in answer)
        return original if original == swapped else f"{original}, but {swapped} when swapped"

    def choices(self) -> Sequence[str]:
        return [name for name in WINNERS if self.ties or name != TIE]

    def severity(self, case: Case, verdict: Any) -> float:
        return sum(won != case.expected for won in verdict) * 0.625

    def confusion(self, cases: Sequence[Case]) -> dict[str, dict[str, int]]:
        return pair_metrics.confusion(cases)


class PairJudge(PromptedJudge):
    calls_a_run = 2

    def __init__(self, profile: PairProfile, pack: Path) -> None:
        super().__init__(profile, pack)
        self._candidates = profile.candidates
        self._names = [profile.names_of(field) for field in profile.candidates]
        if takes_fields(profile.model) and not self.fields:
            self.fields = [*profile.candidates]
        for field, names in zip(profile.candidates, self._names, strict=True):
            if names.isdisjoint(self.fields):
                raise InputError(
                    f"the prompt must show both candidates, and it lacks {{{{ {field} }}}}. If "
                    "they have other names, set them in the profile: candidates: [FIRST, SECOND]"
                )
        self.fields = list(dict.fromkeys([*self.fields, *profile.candidates]))

    def shown(self, fields: Mapping[str, Any]) -> JsonValue:
        for field in self._candidates:
            if fields.get(field) is None:
                raise ValueError(f"the candidate {field} is missing (see `candidates`)")
        look = super().shown
        original, swapped, first_twice, second_twice = (
            look(self._placed(fields, *order)) for order in ((0, 1), (1, 0), (0, 0), (1, 1))
        )
        if (original == first_twice) != (original == second_twice):
            unseen = self._candidates[original == first_twice]
            raise ValueError(f"the prompt must show both candidates, and it leaves out {unseen}")
        return sorted([original, swapped], key=digest)  # a mirrored pair is the same evidence

    def calls(self, fields: Mapping[str, Any], run: int) -> Sequence[Request]:
        return self.request(fields, run), self.request(self._placed(fields, 1, 0), run)

    def combine(self, read: list[Judgement]) -> list[Judgement]:
        return list(map(both_orders, read[::2], map(_unswapped, read[1::2])))

    def _placed(self, fields: Mapping[str, Any], *order: int) -> dict[str, Any]:
        """The fields with these candidates in the two positions, under every name for them."""
        return dict(fields) | {
            name: fields[self._candidates[candidate]]
            for names, candidate in zip(self._names, order, strict=True)
            for name in names
            if name in fields
        }


def _unswapped(judgement: Judgement) -> Judgement:
    return replace(judgement, verdict=UNSWAPPED.get(str(judgement.verdict)))
