"""The judge that reads claims in windows, in one pass or two. Calibration and review share it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from pydantic import JsonValue, ValidationError

from voirdire.engine.ledger import Answer
from voirdire.files.config import describe
from voirdire.judges.cases import Judgement
from voirdire.judges.judge import Exchange, Judge
from voirdire.judges.replies import read_reply
from voirdire.judges.review.decisions import by_claim, decide
from voirdire.judges.review.findings import Claim, Fault, Pass
from voirdire.judges.review.prompts import Brief, Window, shown
from voirdire.judges.review.reply import Findings, read_fault
from voirdire.models.protocol import Request
from voirdire.models.routes import takes_fields
from voirdire.models.settings import ModelSettings
from voirdire.suites.items import Item

SUITE_SECTION = "01-findings"
SUITE_PURPOSE = "Collect findings that a reader could rely on in making a decision."
CLAIM_FIELDS = ("asserts", "scope", "not", "evidence_excerpt", "confidence", "source_ids")
REPLY_TOKENS_A_CLAIM = 50
"""For planning: a finding of about 100 tokens on every second claim."""

Element = TypeVar("Element")


@dataclass
class Reading:
    """What the passes made of one window in one run."""

    window: Window
    answers: dict[Pass, Answer] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    failures: dict[Pass, Judgement] = field(default_factory=dict)
    dropped: int = 0
    """Findings that named no known category, or no claim of the window."""

    def add(self, name: Pass, answer: Answer) -> None:
        self.answers[name] = answer
        judged = [value for claim in self.window.claims for value in shown(claim).values()]
        judgement = read_reply(answer, Findings(), judged)
        if judgement.failure:
            self.failures[name] = judgement
            return
        for finding in cast(list[dict[str, Any]], judgement.verdict):
            if fault := read_fault(finding, name, self.window):
                self.faults.append(fault)
            else:
                self.dropped += 1

    def judgements(self) -> dict[str, Judgement]:
        """By claim. If either pass failed, no claim of the window has a verdict."""
        claim_ids = self.window.claim_ids
        seconds = sum(answer.seconds for answer in self.answers.values()) / len(claim_ids)
        if self.failures:
            (_, first), *rest = self.failures.items()
            parts = {str(name): Judgement(failure=other.failure) for name, other in rest}
            return dict.fromkeys(claim_ids, replace(first, seconds=seconds, parts=parts or None))
        found = by_claim(self.faults)
        return {claim_id: _judgement(found[claim_id], seconds) for claim_id in claim_ids}


def _judgement(faults: Sequence[Fault], seconds: float) -> Judgement:
    findings = sorted({(f.found_by, f.category.value, f.severity) for f in faults})
    verdict: JsonValue = {"decision": decide(faults).value, "findings": [[*f] for f in findings]}
    return Judgement(verdict, next((f.summary for f in faults if f.flags), ""), None, seconds)


class Reviewer(Judge):
    def __init__(self, passes: Mapping[Brief, ModelSettings], window: int) -> None:
        self._briefs = list(passes)
        self._window = window
        self.reply_tokens = REPLY_TOKENS_A_CLAIM * window
        self._arranged: list[Sequence[Item]] = []
        self._window_of: dict[int, int] = {}
        """The place of each arranged item's window, by the item's identity."""
        self._exchanges: dict[int, Sequence[Exchange]] = {}
        self.after_run: Callable[[int, Sequence[Reading]], Awaitable[None]] | None = None
        """Told of each run over a suite as it ends."""
        blank = claim_of("id", {"asserts": "asserts", "evidence_excerpt": "excerpt"})
        prompts: dict[str, Any] = {brief.name: brief.instructions for brief in passes}
        prompts["schemas"] = [brief.schema(["first", "second"]) for brief in passes]
        prompts["layout"] = Window(SUITE_SECTION, SUITE_PURPOSE, [blank]).messages("")
        prompts["window"] = window
        super().__init__(
            {b.name: settings for b, settings in passes.items()}, prompts, CLAIM_FIELDS
        )

    def windows(self, section_id: str, purpose: str, claims: Sequence[Claim]) -> list[Window]:
        return [Window(section_id, purpose, part) for part in _split(claims, self._window)]

    async def read(
        self, windows: Sequence[Window], runs: Sequence[int] = (1,)
    ) -> dict[int, list[Reading]]:
        """Each run's readings. A window that the budget left unfinished is left out."""
        asked = [(run, Reading(window)) for window in windows for run in runs]
        for brief in self._briefs:
            requests = (self._request(brief, reading.window, run) for run, reading in asked)
            answers = await self.ask(brief.name, requests, len(asked))
            for (_, reading), answer in zip(asked, answers, strict=True):
                if answer:
                    reading.add(brief.name, answer)
        readings: dict[int, list[Reading]] = {run: [] for run in runs}
        for run, reading in asked:
            if len(reading.answers) == len(self._briefs):
                readings[run].append(reading)
        return readings

    def _request(self, brief: Brief, window: Window, run: int = 1) -> Request:
        if takes_fields(self.models[brief.name].model):
            claims = [shown(claim) for claim in window.claims]
            about = {"section_id": window.section_id, "purpose": window.purpose}
            return Request(fields={"pass": brief.name, **about, "claims": claims}, run=run)
        return Request(window.messages(brief.instructions), brief.schema(window.claim_ids), run=run)

    def arrange(self, items: Sequence[Item]) -> None:
        self._arranged = _split(items, self._window)
        self._window_of = {id(item): place // self._window for place, item in enumerate(items)}

    def exchanges(self, item: Item, runs: int) -> Sequence[Exchange]:
        """Those of its window, found once for all the claims in it."""
        if (place := self._window_of.get(id(item))) is None:
            return super().exchanges(item, runs)
        if not self._exchanges.get(place):
            self._exchanges[place] = super().exchanges(item, runs)
        return self._exchanges[place]

    def shown(self, fields: Mapping[str, Any]) -> JsonValue:
        return shown(claim_of("id", fields))

    def requests(self, items: Sequence[Item]) -> Iterable[tuple[str, Request]]:
        windows = self._windows_holding(items)
        return ((b.name, self._request(b, window)) for b in self._briefs for window in windows)

    async def judge(self, items: Sequence[Item], runs: int) -> dict[str, list[Judgement]]:
        windows = self._windows_holding(items)
        # A model that batches answers several runs of a window in about the time of one.
        together = all(engine.model.batch_size > 1 for engine in self.engines.values())
        judged: dict[str, list[Judgement]] = {}
        for some in _split(range(1, runs + 1), runs if together else 1):
            for run, readings in (await self.read(windows, some)).items():
                for reading in readings:
                    for claim_id, judgement in reading.judgements().items():
                        judged.setdefault(claim_id, []).append(judgement)
                if self.after_run and len(readings) == len(windows):
                    await self.after_run(run, readings)
        return {claim_id: own for claim_id, own in judged.items() if len(own) == runs}

    def _windows_holding(self, items: Sequence[Item]) -> list[Window]:
        """An arranged item is always asked beside the same neighbours."""
        if all(id(item) in self._window_of for item in items):
            places = sorted({self._window_of[id(item)] for item in items})
            parts = [self._arranged[place] for place in places]
        else:
            parts = _split(items, self._window)
        return [_suite_window(part) for part in parts]


def _suite_window(items: Sequence[Item]) -> Window:
    return Window(SUITE_SECTION, SUITE_PURPOSE, [claim_of(item.id, item.fields) for item in items])


def claim_of(claim_id: str, fields: Mapping[str, Any]) -> Claim:
    """A suite's item as a claim. Raises `ValueError` if it is none."""
    given = {name: fields[name] for name in CLAIM_FIELDS if fields.get(name)}
    if isinstance(given.get("source_ids"), str):
        given["source_ids"] = [given["source_ids"]]
    defaults = {"claim_id": claim_id, "confidence": "medium", "source_ids": ["unnamed"]}
    try:
        return Claim.model_validate(defaults | given)
    except ValidationError as error:
        raise ValueError("; ".join(describe(d, Claim) for d in error.errors())) from None


def _split(elements: Sequence[Element], size: int) -> list[Sequence[Element]]:
    return [elements[start : start + size] for start in range(0, len(elements), size)]
