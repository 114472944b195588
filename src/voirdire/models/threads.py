"""Threads for calls that may never return."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Semaphore, Thread


class DaemonPool:
    """Runs each call at once, on an idle thread or a new one.

    `ThreadPoolExecutor` joins its threads at exit, so one hung call would hang the command.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], object], Future[object]] | None] = SimpleQueue()
        self._idle = Semaphore(0)
        self._threads = 0

    def submit(self, call: Callable[[], object]) -> Future[object]:
        future: Future[object] = Future()
        self._calls.put((call, future))
        if not self._idle.acquire(blocking=False):
            self._threads += 1
            Thread(target=self._work, name="voirdire-judge", daemon=True).start()
        return future

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    def _work(self) -> None:
        for call, future in iter(self._calls.get, None):
            if not future.set_running_or_notify_cancel():
                self._idle.release()
                continue
            try:
                result = call()
            except BaseException as error:
                self._idle.release()
                future.set_exception(error)
            else:
                self._idle.release()
                future.set_result(result)
