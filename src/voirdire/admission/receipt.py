"""The receipt: the evidence, what it vouches for, and the status that follows."""

import json
import os
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, ConfigDict, JsonValue, TypeAdapter

from voirdire.admission.assessment import assess
from voirdire.admission.bindings import JudgeBinding
from voirdire.admission.figures import Assessment, Design
from voirdire.errors import InputError
from voirdire.files.config import Strict, validate
from voirdire.files.storage import open_text, read_text
from voirdire.judges.cases import Case
from voirdire.judges.kinds import profile_class
from voirdire.judges.profile import Profile
from voirdire.result import Result

FORMAT_VERSION = 1
MAX_BYTES = 2**30
_HEAD_CHARACTERS = 2**20
_CASES_START, _CASES_END = ',\n  "cases": [\n    ', "\n  ]\n}\n"

Split = Literal["whole", "tune", "holdout"]


class ReceiptError(InputError):
    """A receipt that can't be read, or doesn't add up."""

    code = "CALIBRATION_RECEIPT_MALFORMED"

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Invalid calibration receipt at {path}: {reason}")
        self.reason = reason


class SuiteBinding(Strict):
    name: str
    source: str
    """Its file relative to the pack, or a bundled suite's name."""
    digest: str
    """SHA-256 of its items, whatever their order or file format."""
    size: int
    split: Split
    excluded: list[str]
    """Ids of items that appear in the judge's own prompt, and so don't count."""


class Usage(Strict):
    """What the replies behind a result took, whenever they were paid for."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In the currency of the profile's `prices`; null without them."""
    seconds: float
    """The calls' own durations, added up."""


class Miss(Strict):
    id: str
    expected: JsonValue
    verdict: JsonValue
    failure: str | None
    reason: str
    shown: dict[str, str]
    """The start of each field that the judge saw."""


class Attempts(Strict):
    """Different judges, or fresh starts, tried on these items in this pack, this one included."""

    profile: int
    suite: int
    """By any profile."""


class Receipt(Assessment, Result):
    """The result of examining one profile on one suite. A kind may add keys of its own."""

    model_config = ConfigDict(extra="allow")

    format_version: Literal[1]
    voirdire_version: str
    profile: str
    kind: str
    runs: int
    design: Design
    judge: JudgeBinding
    suite: SuiteBinding
    attempts: Attempts
    labels_changed_after_verdict: int = 0
    """Items whose label was changed in `voirdire view` after a judge's verdict on them was seen."""
    created_at: AwareDatetime
    oldest_reply_at: AwareDatetime
    """A receipt is as old as this."""
    usage: Usage
    warnings: list[str]
    misses: list[Miss]
    """The worst few. A held-out split lists none, so that they can't be tuned on."""
    settings: dict[str, JsonValue]
    """The profile as it was examined."""
    cases: list[Case]
    """Every item that counts, judged or not, in the order in which it counts."""

    @property
    def cut_short(self) -> bool:
        """Whether the budget or an outage, more than the judge, decided it."""
        outage = 2 * self.lost_calls >= self.items * self.runs and not self.status.admitted
        return self.stop == "max_calls" or outage

    def examined_profile(self) -> Profile:
        return validate(profile_class(self.kind), self.settings, "settings")

    def summary(self) -> dict[str, Any]:
        """The receipt without its cases, as JSON values."""
        return self.model_dump(mode="json", exclude={"cases"})

    def to_json(self) -> str:
        return "".join(self.json_parts())

    def json_parts(self) -> Iterator[str]:
        """Indented for reading, with one line to a case so that large ones stay small."""
        dump_case = TypeAdapter(Case).serializer.to_json
        yield json.dumps(self.summary(), indent=2, ensure_ascii=False).removesuffix("\n}")
        yield _CASES_START
        for position, case in enumerate(self.cases):
            yield ",\n    " * (position > 0) + dump_case(case, exclude_defaults=True).decode()
        yield _CASES_END


def _without_cases(path: Path) -> str | None:
    """`None` unless the file is whole, and laid out as `json_parts` wrote it."""
    with open_text(path, max_bytes=MAX_BYTES) as file:
        head, found, _ = file.read(_HEAD_CHARACTERS).partition(_CASES_START + '{"id":"')
        if found:
            file.buffer.seek(-len(_CASES_END), os.SEEK_END)
        return head + "}" if found and file.buffer.read() == _CASES_END.encode() else None


def read_receipt_data(path: Path, *, cases: bool = True) -> dict[str, Any]:
    """Without `cases`, they are passed over where that saves reading them."""
    try:
        head = None if cases else _without_cases(path)
        data = json.loads(head or read_text(path, max_bytes=MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise ReceiptError(path, f"not JSON: {error}") from None
    if not isinstance(data, dict):
        raise ReceiptError(path, "not a JSON object")
    return data


def parse_receipt(data: dict[str, Any], path: Path) -> Receipt:
    """Validate a receipt and recompute it from its cases. Refuses one that doesn't add up."""
    if "schema_version" in data and "format_version" not in data:
        raise ReceiptError(path, "research-os's receipts carry no hashes; run `calibrate`")
    check_version(data, FORMAT_VERSION, path)
    if data.get("judge_identity") == "unverified":
        raise ReceiptError(path, "it is an audit's, which vouches for no judge; run `calibrate`")
    try:
        receipt = validate(Receipt, data, "the schema")
        profile = receipt.examined_profile()
        _check_cases(receipt, profile)
        recomputed = assess(profile, receipt.cases, receipt.design)
    except InputError as error:
        raise ReceiptError(path, str(error)) from None
    except (ValueError, TypeError, LookupError) as error:
        raise ReceiptError(path, f"its cases don't fit its profile: {error}") from None
    check_adds_up(receipt, recomputed, path)
    return receipt


def check_version(data: dict[str, Any], newest: int, path: Path) -> None:
    if "format_version" not in data:
        raise ReceiptError(path, "it has no format_version")
    if data["format_version"] != newest:
        raise ReceiptError(path, f"format_version {data['format_version']} needs a newer voirdire")


def check_adds_up(receipt: Strict, recomputed: Strict, path: Path) -> None:
    stated = receipt.model_dump(include=set(type(recomputed).model_fields), mode="json")
    if difference := next(differences(stated, recomputed.model_dump(mode="json"), ""), None):
        raise ReceiptError(path, f"it doesn't add up: {difference}")


def read_receipt(path: Path) -> Receipt:
    return parse_receipt(read_receipt_data(path), path)


def _check_cases(receipt: Receipt, profile: Profile) -> None:
    if len({case.id for case in receipt.cases}) < len(receipt.cases):
        raise ValueError("an id is repeated")
    if receipt.runs != profile.runs:
        raise ValueError(f"runs is {receipt.runs}, and its settings say {profile.runs}")
    for case in receipt.cases:
        if len(case.judgements) not in (0, receipt.runs):
            raise ValueError(f"{case.id} has {len(case.judgements)} of {receipt.runs} runs")
        if any((j.failure is None) == (j.verdict is None) for j in case.judgements):
            raise ValueError(f"{case.id} must have either a verdict or a failure in each run")


def differences(stated: Any, computed: Any, at: str) -> Iterator[str]:
    """Where two JSON values disagree by more than rounding."""
    if isinstance(stated, list) and isinstance(computed, list):
        if at == "cautions":  # their wording may change; the status shows whether there are any
            return
        stated, computed = dict(enumerate(stated)), dict(enumerate(computed))
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in computed | stated:
            where = f"{at}.{key}".lstrip(".")
            yield from differences(stated.get(key), computed.get(key), where)
    elif isinstance(stated, float) and isinstance(computed, float):
        if not isclose(stated, computed, rel_tol=1e-6, abs_tol=1e-6):
            yield f"{at} is {stated:.6g}, and its cases give {computed:.6g}"
    elif stated != computed:
        yield f"{at} is {stated}, and its cases give {computed}"
