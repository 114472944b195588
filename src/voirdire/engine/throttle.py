"""A concurrency limit that halves under a rate limit and creeps back up."""

import asyncio
import time
from collections import deque


class Throttle:
    """Additive increase, multiplicative decrease, and a shared pause for `Retry-After`."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._in_flight = 0
        self._paused_until = 0.0
        self._last_cut = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        while True:
            if (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight < int(self.limit):
                self._in_flight += 1
                return
            else:
                self._waiting.append(asyncio.get_running_loop().create_future())
                await self._waiting[-1]

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        free = int(self.limit) - self._in_flight
        while free > 0 and self._waiting:
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)
                free -= 1

    def succeeded(self) -> None:
        self.limit = min(self.ceiling, self.limit + 1 / self.limit)

    def rate_limited(self, started: float, retry_after: float) -> None:
        """Back off for a call that began at the monotonic time `started`."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + retry_after)
        if started > self._last_cut:  # calls that were in flight together are one signal
            self.limit = max(1.0, self.limit / 2)
            self._last_cut = now
