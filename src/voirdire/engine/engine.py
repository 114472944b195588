"""Answers requests from the ledger where it can, and from the model where it must."""

import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from voirdire.engine.caller import Caller
from voirdire.engine.ledger import LEDGERS_FOLDER, Answer, Ledger, NoLedger, request_key
from voirdire.engine.progress import Budget, Progress
from voirdire.engine.versions import Sighting, Versions
from voirdire.engine.workers import run_workers
from voirdire.errors import ModelError
from voirdire.files.journal import Journal, exclusive
from voirdire.files.storage import digest, untracked_folder
from voirdire.models.protocol import Model, Reply, Request, TransientError, count_characters
from voirdire.models.routes import build_model
from voirdire.models.sending import check_sending
from voirdire.models.settings import ModelSettings

OUTAGE_CALLS = 64
"""This many calls in a row lost on the way, with no answer since they began, are an outage."""
BATCHES_SORTED_TOGETHER = 16

Keyed = tuple[str, Request]


@dataclass(frozen=True)
class Job:
    """What the engines of one command share."""

    pack: Path
    budget: Budget = field(default_factory=Budget)
    progress: Progress = field(default_factory=Progress)
    fresh: bool = False
    """Ask everything anew."""
    ledgers: Path | None = None
    """The folder for ledgers, in place of the pack's `.voirdire`."""
    record: bool = True
    """Whether to use a ledger at all. Production calls and replays don't."""
    versions: dict[str, Versions] = field(default_factory=dict, repr=False)
    """What its engines have seen of each model."""
    closed: list[Ledger] = field(default_factory=list, repr=False)
    """The ledgers that it has done with."""

    def will_send(self, file: Path, models: Iterable[ModelSettings]) -> None:
        """Call before a file's items go to models, in case it is none of the pack's."""
        for note in check_sending(file, self.pack, (model.base_url for model in models)):
            self.progress.note(note)

    def finish(self) -> None:
        """Call once the results are written. Until then, a fresh start resumes if asked again."""
        while self.closed and not self.budget.exhausted:
            self.closed.pop().finish()


class Engine:
    """One open model and its ledger. Get one from `open_engine`."""

    def __init__(
        self, model: Model, model_digest: str | None, ledger: Ledger, versions: Versions, job: Job
    ) -> None:
        self._versions = versions
        self.model = model
        self.digest = model_digest
        self.ledger = ledger
        self._job = job
        self._caller = Caller(model, job.budget)
        self.version: str | None = None
        """The version that every reply must report: the first seen, unless set beforehand."""
        self._version_replaced = False
        self._answered = 0
        self._lost_in_a_row = 0

    async def ask(self, requests: Iterable[Request], count: int) -> list[Answer | None]:
        """Answer `count` requests, in order; `None` for those that the budget left unasked.

        Requests are drawn from the iterable as they are needed, and identical ones are asked
        once. A call lost on the way gives an answer with a failure, which isn't stored.
        """
        progress, task = self._job.progress, self.model.settings.model
        progress.expect(task, count)
        keys: list[str] = []
        answers: dict[str, Answer | None] = {}

        def unanswered() -> Iterator[Keyed]:
            for request in requests:
                keys.append(key := request_key(request))
                if key not in answers:
                    stored = answers[key] = self.ledger.get(key)
                    if stored is None:
                        yield key, request
                        continue
                    self._accept(stored)
                progress.advance(task, 1)

        batches = _batches(unanswered(), self.model.batch_size)

        async def work() -> None:
            for batch in batches:
                for answer in await self._call(batch):
                    answers[answer.key] = answer
                    progress.advance(task, 1)

        await run_workers(work, min(count, self._caller.throttle.ceiling))
        return [answers[key] for key in keys]

    async def _call(self, batch: list[Keyed]) -> list[Answer]:
        answered_before = self._answered
        try:
            replies, seconds = await self._caller.call([request for _, request in batch])
        except TransientError as error:
            # Time-outs end last, and so together, even when the server answers everything else.
            if self._answered == answered_before:
                self._lost_in_a_row += len(batch)
            if error.unreachable or self._lost_in_a_row >= OUTAGE_CALLS:
                raise ModelError(
                    f"{self.model.settings.model} isn't answering: {error}. "
                    "Finished calls are kept; run the command again once the server is up."
                ) from None
            return [Answer(key, Reply(str(error), error.cause), time.time(), 0) for key, _ in batch]
        answers = [
            Answer(key, reply, time.time(), seconds / len(replies))
            for (key, _), reply in zip(batch, replies, strict=False)
        ]
        for answer in answers:
            # A straggler from the replaced version would pass for the server's latest.
            if not (self._version_replaced and answer.reply.version == self.version):
                self.ledger.add(answer)
        for answer in answers:
            self._accept(answer)
        return answers

    def _accept(self, answer: Answer) -> None:
        self._answered += 1
        self._lost_in_a_row = 0
        if (version := answer.reply.version) is None or version == self.version:
            return
        if self.version is not None:
            self._version_replaced = True
            raise self._versions.changed(self.version, version)
        self.version = version
        self._versions.check(Sighting(answer.at, version))


def _batches(requests: Iterator[Keyed], size: int) -> Iterator[list[Keyed]]:
    """Batches of similar length, which waste the least on padding."""
    if size == 1:
        yield from ([keyed] for keyed in requests)
    while pool := list(islice(requests, size * BATCHES_SORTED_TOGETHER)):
        pool.sort(key=lambda keyed: count_characters(keyed[1].messages))
        yield from (pool[start : start + size] for start in range(0, len(pool), size))


def call_shape(model: Model) -> dict[str, object]:
    """The settings that shape a model's replies, as opposed to how fast they come."""
    settings = model.settings
    return {
        "options": model.effective_options(),
        "structured": settings.structured,
        "context_window": settings.context_window,
    }


@asynccontextmanager
async def open_engine(settings: ModelSettings, job: Job, scope: str) -> AsyncIterator[Engine]:
    """Open a model with its ledger.

    Each model, digest, set of options and `scope` has a ledger of its own. Pass the hash of the
    prompt as the scope: ledgers then stay small, and different prompts can run side by side.
    """
    model = build_model(settings, job.pack)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(model.close)
        model_digest = await model.open()
        folder = untracked_folder(job.ledgers or job.pack / LEDGERS_FOLDER) if job.record else None
        key = digest([model.address(), call_shape(model)])[:24]
        versions = job.versions.setdefault(key, Versions(settings.model, key, model_digest, folder))
        versions.check_digest(model_digest)
        if not folder:
            yield Engine(model, model_digest, NoLedger(), versions, job)
            return
        name = digest([model.address(), model_digest, call_shape(model), scope])[:24]
        path = folder / f"ledger-{name}.jsonl"
        waiting = "Waiting for another command that is calling the same judge."
        await stack.enter_async_context(exclusive(path, lambda: job.progress.note(waiting)))
        ledger = Ledger(path, stack.enter_context(Journal(path)), fresh=job.fresh)
        ledger.version = versions.noted_since(ledger.last_reply_at) or ledger.version
        yield Engine(model, model_digest, ledger, versions, job)
        job.closed.append(ledger)
