"""Threads for calls that may never return."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread


class DaemonPool:
    """Runs each call at once, on an idle thread or a new one, for one event loop.

    `ThreadPoolExecutor` joins its threads at exit, so one hung call would hang the command.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], object], asyncio.Future[object]] | None]
        self._calls = SimpleQueue()
        self._busy = 0
        self._threads = 0

    def submit(self, call: Callable[[], object]) -> asyncio.Future[object]:
        future = asyncio.get_running_loop().create_future()
        self._calls.put((call, future))
        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            Thread(target=self._work, name="voirdire-judge", daemon=True).start()
        return future

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    def _work(self) -> None:
        for call, future in iter(self._calls.get, None):
            result = error = None
            try:
                result = None if future.cancelled() else call()
            except BaseException as raised:
                error = raised
            with suppress(RuntimeError):  # the call has outlived its loop
                future.get_loop().call_soon_threadsafe(self._settle, future, result, error)

    def _settle(
        self, future: asyncio.Future[object], result: object, error: BaseException | None
    ) -> None:
        self._busy -= 1
        if future.cancelled():
            return
        if error is None:
            future.set_result(result)
        else:
            future.set_exception(error)
