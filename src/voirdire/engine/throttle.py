"""A concurrency limit that halves under a rate limit and creeps back up."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    """Additive increase, multiplicative decrease, and a shared pause for `Retry-After`."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._in_flight = 0
        self._holds = 0
        self._paused_until = 0.0
        self._last_cut = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        """Take a place, first come first served, so that a retry can't be starved."""
        if self._waiting or self._in_flight >= int(self.limit):
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():
                    await self.__aexit__()
                raise
        else:
            self._in_flight += 1
        try:
            while (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        while self._waiting and self._in_flight < int(self.limit):
            if not (turn := self._waiting.popleft()).done():
                self._in_flight += 1
                turn.set_result(None)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the limit from rising, so that probing for room can't use up a call's attempts."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1

    def succeeded(self) -> None:
        if not self._holds:
            self.limit = min(self.ceiling, self.limit + 1 / self.limit)

    def rate_limited(self, started: float, retry_after: float) -> None:
        """Back off for a call that began at the monotonic time `started`."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + retry_after)
        if started > self._last_cut:  # calls that were in flight together are one signal
            self.limit = max(1.0, self.limit / 2)
            self._last_cut = now
