"""The production path: a verified judge as a callable."""

import asyncio
import weakref
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Thread, current_thread
from typing import Any, Self

from voirdire.admission.bindings import bind_judge, judge_changes
from voirdire.admission.exam import Exam
from voirdire.admission.verify import NotVerifiedError, Verification
from voirdire.engine.engine import Job
from voirdire.engine.versions import VersionChangedError
from voirdire.errors import InputError, VoirdireError
from voirdire.judges.cases import Judgement
from voirdire.models.protocol import Cause
from voirdire.suites.items import Item, visible_fields

Fields = Mapping[str, Any]
_CLOSE_SECONDS = 5


@dataclass(frozen=True)
class Verdict:
    """What the judge said of one item."""

    value: Any
    """The label, score or other verdict of the profile's kind."""
    reason: str
    flagged: bool
    """Whether it means that something is wrong."""

    @property
    def label(self) -> str:
        return str(self.value)


class NoVerdictError(VoirdireError):
    """The judge timed out, refused or couldn't be read. That is never a pass."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(f"the judge gave no verdict ({cause}): {detail}")
        self.cause = cause


class VerifiedJudge:
    """Runs the prompt, options and reply reader that were calibrated, and stores nothing.

    It may be shared among threads and tasks; all their calls keep to the profile's concurrency.
    """

    def __init__(self, exam: Exam, verification: Verification) -> None:
        self.receipt = verification.require()
        self._session = _Session(exam, verification)
        self._close = weakref.finalize(self, self._session.close)

    def __call__(self, item: Fields | None = None, /, **fields: Any) -> Verdict:
        """Judge one item, given as a mapping or as keywords.

        Raises:
            NoVerdictError: If the judge fails on it.
            NotVerifiedError: If the server now reports another model.
        """
        return _only(self.many([_as_fields(item, fields)]))

    async def call_async(self, item: Fields | None = None, /, **fields: Any) -> Verdict:
        return _only(await self.many_async([_as_fields(item, fields)]))

    def many(self, items: Iterable[Fields]) -> list[Verdict | NoVerdictError]:
        """Judge items together. A failure takes its item's place, so that the rest aren't lost."""
        pending = self._session.submit(items)
        try:
            return pending.result()
        finally:
            pending.cancel()  # after Ctrl-C

    async def many_async(self, items: Iterable[Fields]) -> list[Verdict | NoVerdictError]:
        return await asyncio.wrap_future(self._session.submit(items))

    def close(self) -> None:
        """Release connections and weights. This also happens once the judge is dropped."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_fields(item: object, keywords: Fields) -> Fields:
    if not isinstance(item, Mapping | None):
        raise InputError("give the item's fields by name, as in judge(claim=..., evidence=...)")
    return {**(item or {}), **keywords}


def _only(results: list[Verdict | NoVerdictError]) -> Verdict:
    if isinstance(results[0], NoVerdictError):
        raise results[0]
    return results[0]


class _Session:
    """Holds the judge open on an event loop of its own, which callers of any sort can reach."""

    def __init__(self, exam: Exam, verification: Verification) -> None:
        self._pack, self._profile, self._judge = exam.pack, exam.profile, exam.judge
        self._verification = verification
        self._closing = asyncio.Event()
        self._opened: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._hold_open()], daemon=True)
        self._thread.start()
        self._loop = self._opened.result()

    async def _hold_open(self) -> None:
        calibrated = self._verification.require().judge
        try:
            async with self._judge.opened(Job(self._pack, record=False)):
                served = bind_judge(self._profile, self._judge, self._pack)
                self._verification.add_changes(judge_changes(calibrated, served))
                self._verification.require()
                for role, engine in self._judge.engines.items():
                    engine.version = calibrated.models[role].version
                self._opened.set_result(asyncio.get_running_loop())
                await self._closing.wait()
        except Exception as error:
            self._opened.set_exception(error)

    def submit(self, rows: Iterable[Fields]) -> Future[list[Verdict | NoVerdictError]]:
        if not self._thread.is_alive():
            raise InputError("this judge is closed, or was loaded before a fork; load it again")
        items = [self._item(number, fields) for number, fields in enumerate(rows)]
        return asyncio.run_coroutine_threadsafe(self._ask(items), self._loop)

    def _item(self, number: int, row: Fields) -> Item:
        fields = visible_fields(row, self._profile.columns)
        try:
            self._judge.shown(fields)
        except ValueError as error:
            raise InputError(f"item {number + 1}: {error}") from None
        return Item(str(number), None, fields)

    async def _ask(self, items: list[Item]) -> list[Verdict | NoVerdictError]:
        self._judge.arrange(items)
        try:
            judged = await self._judge.judge(items, runs=1)
        except VersionChangedError as error:
            self._verification.add_changes([error.change] if self._verification else [])
            raise NotVerifiedError(self._verification) from None
        finally:
            for answers in self._judge.answers.values():
                answers.clear()
        return [self._result(judged[item.id][0]) for item in items]

    def _result(self, judgement: Judgement) -> Verdict | NoVerdictError:
        if cause := next(judgement.causes(), None):
            return NoVerdictError(cause, judgement.reason)
        return Verdict(judgement.verdict, judgement.reason, self._profile.flags(judgement.verdict))

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            if current_thread() is not self._thread:  # the collector may run on any thread
                self._thread.join(_CLOSE_SECONDS)
