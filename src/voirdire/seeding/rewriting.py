"""Subtler faults, written by a model and then checked by it in a fresh call."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import JsonValue

from voirdire.engine.engine import Job, open_engine
from voirdire.errors import UnfinishedError
from voirdire.files.storage import digest
from voirdire.judges.label import LabelProfile
from voirdire.judges.replies import read_reply
from voirdire.judges.schemas import closed_object
from voirdire.models.protocol import Request
from voirdire.models.settings import ModelSettings
from voirdire.seeding import english
from voirdire.seeding.faults import Original, Rewrite
from voirdire.seeding.planting import Bed, Planted
from voirdire.suites.items import Item

FEWEST_KEPT_WORDS = 0.5
"""A rewrite that keeps a smaller share of the claim's words is another claim, not a subtle one."""

_WRITE = (
    "You write test cases for a fact checker. You are given evidence and a claim that it supports. "
    "Change the claim as instructed, with as few words as you can, so that it still reads "
    "naturally and the evidence no longer supports it. Answer with one JSON object whose only key "
    'is "rewritten", the changed claim. If the instruction doesn\'t suit the claim, leave it empty.'
)
_CHECK = (
    "Evidence: {{ evidence }}\n\nClaim: {{ claim }}\n\n"
    "Does the evidence support everything that the claim says?"
)


class _Rewritten:
    keys = ("rewritten",)

    def from_object(self, reply: dict[str, Any]) -> JsonValue:
        if not isinstance(claim := reply["rewritten"], str):
            raise ValueError("the claim is no text")
        return claim.strip()

    def from_text(self, text: str) -> JsonValue:
        return None


async def rewrite(bed: Bed, faults: Sequence[Rewrite], model: ModelSettings, job: Job) -> None:
    """Plant the rewrites in which the model, not told what was changed, sees a fault.

    It must also pass the original: a model that rejects everything confirms nothing.
    """
    checker = LabelProfile(**dict(model), prompt=_CHECK, labels=["supported", "unsupported"])
    judge = checker.judge(job.pack)

    async def verdicts(claims: Sequence[tuple[object, Original]]) -> list[str]:
        items = [
            Item(str(number), None, {"claim": claim, "evidence": original.evidence})
            for number, (claim, original) in enumerate(claims)
        ]
        if len(judged := await judge.judge(items, 1)) < len(items):
            raise UnfinishedError
        return [str(j.failure or j.verdict) for item in items for j in judged[item.id]]

    async with judge.opened(job):
        controls = await verdicts([(original.claim, original) for original in bed.originals])
        passed = []
        for original, verdict in zip(bed.originals, controls, strict=True):
            if verdict == "supported":
                passed.append(original)
                continue
            for fault in faults:
                reason = "model doubts the original" if verdict == "unsupported" else verdict
                bed.skipped[fault.name][reason] += 1
        drafts = await _draft(bed, passed, faults, model, job)
        checks = await verdicts([(draft.change, draft.original) for draft in drafts])
    for draft, verdict in zip(drafts, checks, strict=True):
        if verdict == "unsupported":
            bed.add(draft)
        else:
            bed.skipped[draft.fault]["still supported" if verdict == "supported" else verdict] += 1


async def _draft(
    bed: Bed,
    originals: Sequence[Original],
    faults: Sequence[Rewrite],
    model: ModelSettings,
    job: Job,
) -> list[Planted]:
    wanted = [(original, fault) for original in originals for fault in faults]
    async with open_engine(model, job, digest([_WRITE, bed.seed])) as engine:
        answers = await engine.ask((_request(*pair) for pair in wanted), len(wanted))
    drafts = []
    for (original, fault), answer in zip(wanted, answers, strict=True):
        if answer is None:
            raise UnfinishedError
        reply = read_reply(answer, _Rewritten(), [original.claim, original.evidence])
        draft = Planted(original, fault.name, str(reply.verdict), model.model)
        if reason := reply.failure or bed.objection(draft) or _strays(original, str(draft.change)):
            bed.skipped[fault.name][str(reason)] += 1
        else:
            drafts.append(draft)
    return drafts


def _request(original: Original, fault: Rewrite) -> Request:
    task = (
        f"Evidence: {original.evidence}\n\nClaim: {original.claim}\n\n"
        f"Instruction: {fault.instruction}"
    )
    room = 2 ** (2 * len(original.claim) + 200).bit_length()  # a small model may never stop
    return Request(
        [{"role": "system", "content": _WRITE}, {"role": "user", "content": task}], _schema(room)
    )


@cache
def _schema(longest: int) -> dict[str, Any]:
    return closed_object({"rewritten": {"type": "string", "maxLength": longest}})


def _strays(original: Original, claim: str) -> str | None:
    old, new = set(english.words(original.claim)), set(english.words(claim))
    if new < old:
        return "only shortened"
    too_far = len(old & new) < FEWEST_KEPT_WORDS * len(old) or len(new) > 2 * len(old) + 10
    return "strays from the claim" if too_far else None
