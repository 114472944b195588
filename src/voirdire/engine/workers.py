"""Several copies of one piece of work, side by side."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any


async def run_workers(work: Callable[[], Coroutine[Any, Any, None]], count: int) -> None:
    """The first error cancels the others, and is raised as itself rather than in a group."""
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(count):
                workers.create_task(work())
                await asyncio.sleep(0)  # or none sends its request until all have connected
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
