"""What the engine asks of a model, whichever route leads to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, TypedDict

from voirdire.models.settings import ModelSettings


class Cause(StrEnum):
    """Why a call gave no verdict."""

    TIMEOUT = "timeout"
    RATE_LIMIT = "rate_limit"
    TRANSPORT = "transport"
    """A 5xx, a reset or half a reply."""
    CONTEXT = "context"
    """The prompt doesn't fit the model's window."""
    TRUNCATED = "truncated"
    REFUSAL = "refusal"
    UNREADABLE = "unreadable"
    EXCEPTION = "exception"
    """A `python:` judge raised."""


LOST_ON_THE_WAY = (Cause.TIMEOUT, Cause.RATE_LIMIT, Cause.TRANSPORT)
"""Failures that aren't stored, and so are asked again by the next command."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


def count_characters(messages: Sequence[Message]) -> int:
    return sum(len(turn["content"]) for turn in messages)


@dataclass(frozen=True, slots=True)
class Request:
    """Everything about one call that shapes its reply, besides the model's settings."""

    messages: Sequence[Message] = ()
    schema: Mapping[str, Any] | None = None
    """The JSON Schema that the reply should follow."""
    choices: Sequence[str] = ()
    """When the reply is one of a few labels: those labels, for models that can rank them."""
    fields: Mapping[str, Any] | None = None
    """The item itself, given in place of messages to a `python:` judge."""
    text_pair: str | None = None
    """A text classifier's second input; the last message is its first."""
    run: int = 1
    """Which repeat this is. Repeats are separate calls."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What came back. With a `failure`, the text is the partial reply or the explanation."""

    text: str
    failure: Cause | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    version: str | None = None
    """The model's version as the server reported it with this reply."""


class TransientError(Exception):
    """A call failed on the way, and asking again may succeed."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        *,
        retry_after: float | None = None,
        unreachable: bool = False,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.unreachable = unreachable
        """No connection was made. If that lasts, it is an error and not a judge failure."""


class Model(ABC):
    """A route to one model. Building it has no side effects and runs none of the pack's code."""

    batch_size: int = 1
    """The most requests that `complete` takes at once."""
    max_concurrency: int | None = None
    """Set where more simultaneous calls can't help."""
    default_timeout: float | None = 180
    """Seconds that one attempt may take, unless the settings say otherwise."""

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        self.name = name
        """The model string without its route."""
        self.settings = settings
        self.pack = pack

    def address(self) -> str:
        """Which model this is and where it is served, with no secret in it."""
        return self.settings.model

    def effective_options(self) -> dict[str, Any]:
        """Every setting that shapes replies, as really sent, the route's own defaults included."""
        return dict(self.settings.options)

    def stored_digest(self) -> str | None:
        """The digest, where files on this machine give it with no network and no code run."""
        return None

    async def open(self) -> str | None:
        """Get ready for calls, and return the model's digest if it has one.

        Raises `ModelError` if the model is missing or can't be reached.
        """
        return self.stored_digest()

    @abstractmethod
    async def complete(self, requests: Sequence[Request]) -> list[Reply]:
        """One attempt at each request, in order.

        Raises `TransientError` if another attempt may succeed and `ModelError` if none will.
        """

    async def close(self) -> None:  # noqa: B027
        """Release whatever `open` took, even if it failed part-way."""
