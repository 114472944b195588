"""A profile made ready to call: its prompts, its models and what it has spent."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import JsonValue

from voirdire.engine.engine import Engine, Job, open_engine
from voirdire.engine.ledger import Answer, request_key
from voirdire.files.storage import digest
from voirdire.judges.cases import Judgement
from voirdire.models.protocol import Request
from voirdire.models.settings import ModelSettings
from voirdire.suites.items import ROLES, Item


class Exchange(NamedTuple):
    """One call, exactly as it was asked and answered."""

    role: str
    request: Request
    answer: Answer


class Judge(ABC):
    """Turns items into requests, and replies into judgements."""

    reply_tokens = 60
    """For planning: a verdict and a short reason. A model that thinks first writes far more."""

    def __init__(
        self,
        models: Mapping[str, ModelSettings],
        prompts: Mapping[str, JsonValue],
        fields: Collection[str],
    ) -> None:
        self.models = models
        """By role. Most judges have one."""
        self.prompts = prompts
        """Everything besides the item that goes into a request: templates, schemas, layout."""
        self.fields = fields
        """The item fields that the prompts use."""
        self.engines: dict[str, Engine] = {}
        self.answers: dict[str, dict[str, Answer]] = {}
        """Every answer used since the judge was opened, by role and ledger key."""

    @asynccontextmanager
    async def opened(self, job: Job) -> AsyncIterator[None]:
        """Open the models and their ledgers."""
        async with AsyncExitStack() as stack:
            for role, settings in self.models.items():
                engine = open_engine(settings, job, digest([role, self.prompts]))
                self.engines[role] = await stack.enter_async_context(engine)
                self.answers[role] = {}
            yield

    async def ask(self, role: str, requests: Iterable[Request], count: int) -> list[Answer | None]:
        answers = await self.engines[role].ask(requests, count)
        self.answers[role].update((answer.key, answer) for answer in answers if answer)
        return answers

    def seen(self, item: Item) -> dict[str, Any]:
        """The item's fields that the judge is shown, for people to read."""
        names = [*self.fields] or [name for name in item.fields if name not in ROLES]
        return {name: item.fields[name] for name in names if item.fields.get(name) is not None}

    def exchanges(self, item: Item, runs: int) -> Sequence[Exchange]:
        """The calls behind an item's judgements, among those made since the judge was opened."""
        first = [*self.requests([item])] if self.answers else []
        asked = first + [
            (role, replace(one, run=n + 1)) for n in range(1, runs) for role, one in first
        ]
        return [
            Exchange(role, request, answer)
            for role, request in asked
            if (answer := self.answers[role].get(request_key(request)))
        ]

    def arrange(self, items: Sequence[Item]) -> None:  # noqa: B027
        """Learn of all the items that may be asked, in order, for a judge that asks in windows."""

    @abstractmethod
    def shown(self, fields: Mapping[str, Any]) -> JsonValue:
        """What the judge sees of an item. Raises `ValueError` if the item can't be shown."""

    @abstractmethod
    def requests(self, items: Sequence[Item]) -> Iterable[tuple[str, Request]]:
        """The role and request of each call in one run over the items, for planning."""

    @abstractmethod
    async def judge(self, items: Sequence[Item], runs: int) -> Mapping[str, Sequence[Judgement]]:
        """Each item's judgements, one a run, by id.

        An item that the budget left unfinished is left out. Items that shared a call with those
        asked for may be included.
        """
