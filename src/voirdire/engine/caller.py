"""One batch of requests, tried until it is answered or its attempts run out."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import ExitStack

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from voirdire.engine.progress import Budget
from voirdire.engine.throttle import Throttle
from voirdire.errors import ModelError
from voirdire.models.protocol import Cause, Model, Reply, Request, TransientError

LONGEST_WAIT_SECONDS = 300

_backoff = wait_exponential(0.25, max=30) + wait_random(0, 0.25)


class Caller:
    """Applies the deadline, the throttle, the budget and the retry rule to a model."""

    def __init__(self, model: Model, budget: Budget) -> None:
        settings = model.settings
        self.throttle = Throttle(min(settings.concurrency, model.max_concurrency or 2**31))
        self._model = model
        self._budget = budget
        self._timeout = settings.timeout or model.default_timeout

    async def call(self, requests: Sequence[Request]) -> tuple[list[Reply], float]:
        """The replies and the seconds that they took; fewer replies if the budget ran out.

        Raises the last `TransientError` once every attempt has failed.
        """
        # The first attempt bypasses tenacity, whose set-up is a large part of a call's CPU time.
        try:
            return await self._attempt(requests)
        except TransientError as error:
            failures = [error]

        async def resume() -> tuple[list[Reply], float]:
            if failures:
                raise failures.pop()
            try:
                return await self._attempt(requests)
            except TransientError as error:
                if error.cause is Cause.RATE_LIMIT:
                    holds.enter_context(self.throttle.held())
                raise

        with ExitStack() as holds:
            return await AsyncRetrying(
                retry=retry_if_exception(lambda error: isinstance(error, TransientError)),
                stop=stop_after_attempt(self._model.settings.attempts),
                wait=_wait,
                reraise=True,
            )(resume)

    async def _attempt(self, requests: Sequence[Request]) -> tuple[list[Reply], float]:
        async with self.throttle:
            if not (granted := self._budget.take(len(requests))):
                return [], 0.0
            started = time.monotonic()
            try:
                async with asyncio.timeout(self._timeout):
                    replies = await self._model.complete(requests[:granted])
            except TimeoutError:
                raise TransientError(Cause.TIMEOUT, f"no reply in {self._timeout} s") from None
            except TransientError as error:
                if (error.retry_after or 0) > LONGEST_WAIT_SECONDS:
                    raise ModelError(
                        f"the server asks for a wait of {error.retry_after:,.0f} s ({error}). "
                        "Finished calls are kept; run the command again after that."
                    ) from None
                if error.unreachable:  # no call was made, and a spent budget mustn't hide that
                    self._budget.calls -= granted
                if error.cause is Cause.RATE_LIMIT:
                    self.throttle.rate_limited(started, error.retry_after or 0)
                raise
            self.throttle.succeeded()
            return replies, time.monotonic() - started


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if not isinstance(error, TransientError):
        return 0
    if error.retry_after is not None:
        return max(error.retry_after, _backoff(state))
    # Rate limits are counted by the minute, so they take longer to pass than a hiccup.
    return _backoff(state) * (8 if error.cause is Cause.RATE_LIMIT else 1)
