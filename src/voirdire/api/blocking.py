"""The synchronous twin of an async function."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from voirdire.api.collector import collecting_seldom

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def blocking(
    function: Callable[Arguments, Coroutine[Any, Any, Returned]],
) -> Callable[Arguments, Returned]:
    """Works in a script, and in a notebook, whose own event loop is already running."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        work = function(*args, **kwargs)
        with collecting_seldom():
            return _run_beside(work) if _loop_is_running() else asyncio.run(work)

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _run_beside(work: Coroutine[Any, Any, Returned]) -> Returned:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:  # an interrupted cell must stop spending
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        loop.close()
