"""Blocking work, kept off the event loop and stopped when its caller is cancelled."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from contextvars import ContextVar, copy_context
from typing import TypeVar

Returned = TypeVar("Returned")

# torch's threads spin while they wait for each other, which is ruinous once another program wants
# a core. OpenMP reads this when torch is first imported, which comes after this module.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


def checkpoint(*_: object) -> None:
    """End the work in this thread if nobody waits for it any more."""
    if (cancelled := _cancelled.get()) and cancelled.is_set():
        raise CancelledError


async def run_interruptibly(
    work: Callable[[], Returned], executor: Executor | None = None
) -> Returned:
    """Run `work` in a thread. Once this is cancelled, it ends at its next `checkpoint`."""
    context, cancelled = copy_context(), threading.Event()
    context.run(_cancelled.set, cancelled)
    try:
        return await asyncio.get_running_loop().run_in_executor(executor, context.run, work)
    finally:
        cancelled.set()


async def run_detached(work: Callable[[], Returned]) -> Returned:
    """Run work that has no checkpoints, in a thread that doesn't hold up the process's exit."""
    outcome: Future[Returned] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)
