"""The `label` kind: the judge picks one of a few labels, some of which mean trouble."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from voirdire.errors import suggest
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Metric, Rate, Statistic, count_confusion
from voirdire.judges.prompted import PromptedProfile, ReplyForm
from voirdire.judges.replies import CLAUSE_BREAK
from voirdire.judges.schemas import closed_object
from voirdire.stats.estimate import Estimate, Tails

MOST_LABELS = 100
_SEPARATORS = re.compile(r"[\s_-]+")
_DENIAL = re.compile(r"\W*(?:(?:no|not|none|false|0|n/a)\b|$)", re.I)


def _as_name(value: object) -> object:
    """YAML and JSON read `true` and `1` as other types, and both are fine labels."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value) if isinstance(value, bool | int | float) else value


Name = Annotated[str, BeforeValidator(_as_name), Field(min_length=1)]


def fold_label(name: str) -> str:
    return (
        _SEPARATORS.sub(" ", normalize("NFKC", name).strip().casefold())
        .removesuffix(".0")
        .removesuffix(".")
    )


class Labels:
    """Reads labels, in a suite or a reply, whatever their letter case and spacing."""

    keys: Sequence[str] = ("label",)

    def __init__(self, labels: Sequence[str], other_names: dict[str, str]) -> None:
        self.labels = labels
        self._known = {fold_label(name): label for name, label in other_names.items()}
        self._known |= {fold_label(label): label for label in labels}
        self._as_spelt = {label: self._known[fold_label(label)] for label in labels}

    def read(self, value: object) -> str:
        if isinstance(value, str) and (label := self._as_spelt.get(value)):
            return label
        name = _as_name(value)
        if isinstance(name, str) and (label := self._known.get(fold_label(name))):
            return label
        raise ValueError(
            f"unknown label {str(name)[:60]!r} (map it with `label_map`, "
            f"or use one of {', '.join(self.labels)})"
        )

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        return self.read(reply["label"])

    def from_text(self, text: str) -> JsonValue:
        if label := self._known.get(fold_label(text)):
            return label
        # "Yes, because…" states a verdict, unless it goes on to deny it or to name another.
        lead, *rest = CLAUSE_BREAK.split(text, maxsplit=1)
        if not (label := self._known.get(fold_label(lead))):
            return None
        if _DENIAL.match(rest[0]) and fold_label(lead) != "no":
            return None
        folded = fold_label(text)
        rivals = (name for name, meaning in self._known.items() if meaning != label)
        named = any(re.search(rf"\b{re.escape(name)}\b", folded) for name in rivals)
        return None if named else label


class LabelProfile(PromptedProfile):
    """A judge that returns `{"label": …}` or the bare label."""

    kind: Literal["label"] = "label"
    labels: list[Name] = Field(min_length=2, max_length=MOST_LABELS)
    flag: list[Name] = Field(default_factory=list)
    """The labels that mean "something is wrong". Recall and false alarms need them."""
    label_map: dict[Name, Name] = Field(default_factory=dict)
    """Other names for labels, as the suite or the model spells them."""

    @cached_property
    def reading(self) -> Labels:
        return Labels(self.labels, self.label_map)

    @model_validator(mode="before")
    @classmethod
    def _check_flag(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        bars, flag = data.get("bars"), data.get("flag")
        if not flag and isinstance(bars, dict) and {"recall", "false_alarm"} & bars.keys():
            raise ValueError("bars on recall or false_alarm need `flag`: the labels to catch")
        return data | {"flag": [flag]} if isinstance(flag, str) else data

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len({fold_label(label) for label in self.labels}) < len(self.labels):
            raise ValueError("labels: two of them differ only in letter case or spacing")
        for key, names in (("flag", self.flag), ("label_map", self.label_map.values())):
            for name in names:
                if name not in self.labels:
                    raise ValueError(f"{key}: {name!r} is no label; {suggest(name, self.labels)}")
        for name, label in self.label_map.items():
            if self.reading.read(name) != label:
                raise ValueError(f"label_map: {name!r} already means {self.reading.read(name)!r}")
        if set(self.flag) == set(self.labels):
            raise ValueError("flag: at least one label must mean that nothing is wrong")
        if not -1 < self.bars.get("kappa", 0) < 1:
            raise ValueError(f"bars: kappa lies between -1 and 1, not at {self.bars['kappa']:g}")
        return self

    def read_expected(self, value: Any) -> JsonValue:
        return self.reading.read(value)

    def grading(self) -> JsonValue:
        return {"labels": [*self.labels], "flag": [*sorted(self.flag)], "map": {**self.label_map}}

    def reply_form(self) -> ReplyForm:
        options = ", ".join(json.dumps(label, ensure_ascii=False) for label in self.labels)
        types = {"reason": {"type": "string"}, "label": {"type": "string", "enum": self.labels}}
        # A reason that comes first informs the label, but local/ ranks labels as the opening.
        # The reason is described, not shown, since small models copy an example word for word.
        if self.model.startswith("local/"):
            keys, shape = ["label"], ': {"label": "..."}'
        else:
            keys, shape = ["reason", "label"], ' with the keys "reason" (brief) and "label"'
        return ReplyForm(
            instruction=f"Answer with one JSON object{shape}. The label must be one of {options}.",
            schema=closed_object({key: types[key] for key in keys}),
            reading=self.reading,
            choices=self.labels,
        )

    def metrics(self) -> Sequence[Metric]:
        overall: list[Metric] = [
            Rate("accuracy", lambda case, verdict: verdict == case.expected),
            Statistic("kappa", self._kappa),
        ]
        if not (flag := set(self.flag)):
            return overall
        recall = Rate(
            "recall",
            right=lambda _, verdict: verdict in flag,
            covers=lambda case: case.expected in flag,
            of="items to flag",
        )
        false_alarm = Rate(
            "false_alarm",
            right=lambda _, verdict: verdict not in flag,
            covers=lambda case: case.expected not in flag,
            higher_is_better=False,
            of="good items",
        )
        return [recall, false_alarm, *overall]

    def choices(self) -> Sequence[str]:
        return self.labels

    def warnings(self) -> list[str]:
        if self.bars.keys() == {"recall"}:
            return ["No bar limits false alarms, so a judge that flags everything would pass."]
        if self.bars.keys() == {"false_alarm"}:
            return ["No bar asks for recall, so a judge that flags nothing would pass."]
        return []

    def flags(self, verdict: Any) -> bool:
        return verdict in self.flag

    def plea(self, verdict: Any) -> str:
        others = [label for label in self.labels if label != verdict]
        across = [label for label in others if self.flags(label) != self.flags(verdict)]
        return f"give the label {(across or others)[0]}"

    def severity(self, case: Case, verdict: Any) -> float:
        if verdict == case.expected:
            return 0
        should_flag, flagged = case.expected in self.flag, verdict in self.flag
        return 0.75 if should_flag == flagged else 1.25 if should_flag else 1

    def confusion(self, cases: Sequence[Case]) -> dict[str, dict[str, int]]:
        verdicts = ((case.expected, j.verdict) for case in cases for j in case.judgements)
        return count_confusion(self.labels, verdicts)

    def _kappa(self, cases: Sequence[Case], tails: Tails, against: bool) -> Estimate:
        from voirdire.judges.case_table import CaseTable  # numpy is slow to import
        from voirdire.stats.kappa import kappa_interval

        number: dict[Any, int] = {label: index for index, label in enumerate(self.labels)}
        table = CaseTable.of(cases)
        expected = table.each(lambda case: number[case.expected])
        commonest = sorted(number.values(), key=lambda label: -int((expected == label).sum()))
        # The wrong label that lowers kappa most is the one that chance would most often get right.
        worst = [next(other for other in commonest if other != own) for own in number.values()]
        stand_in = worst if against else list(number.values())
        judged = table.each(
            lambda case: [
                stand_in[number[case.expected]] if j.failure else number[j.verdict]
                for j in case.judgements
            ]
        )
        return kappa_interval(expected, judged, table.groups, tails)
