"""Ollama's own API."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ValidationError
from yarl import URL

from voirdire.errors import InputError, ModelError, suggest
from voirdire.models.http.faults import Fault, read_fault
from voirdire.models.http.model import HttpModel
from voirdire.models.keys import Provider
from voirdire.models.protocol import Cause, Reply, Request, TransientError
from voirdire.models.settings import ModelSettings

if TYPE_CHECKING:
    from voirdire.models.http.connection import Connection

DEFAULT_WINDOW = 8192
PORT = 11434
LISTING_SECONDS = 30

COMPATIBLE_OPTIONS = (
    *("temperature", "top_p", "seed", "stop", "max_tokens", "response_format"),
    *("frequency_penalty", "presence_penalty", "reasoning", "reasoning_effort"),
    *("logprobs", "top_logprobs"),
)
"""What Ollama reads at its Chat Completions endpoint."""

# Ollama ignores a name that it doesn't know, so these are all that may be sent.
_REQUEST_OPTIONS = ("think", "keep_alive", "format")
_MODEL_OPTIONS = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p", "seed", "stop", "num_predict"),
    *("repeat_last_n", "repeat_penalty", "presence_penalty", "frequency_penalty"),
    *("num_ctx", "num_keep", "num_batch", "num_gpu", "main_gpu", "num_thread", "use_mmap"),
)


class _Message(BaseModel):
    content: str = ""


class _Chat(BaseModel):
    message: _Message
    done: Literal[True]
    done_reason: str | None = None
    model: str | None = None
    prompt_eval_count: int = 0
    eval_count: int = 0


class _Listed(BaseModel):
    name: str
    digest: str
    context_length: int | None = None


class _Listing(BaseModel):
    models: list[_Listed] | None

    def find(self, name: str) -> _Listed | None:
        spellings = (name.lower(), f"{name.lower()}:latest")
        return next((model for model in self.models or () if model.name.lower() in spellings), None)


class Ollama(HttpModel):
    """`ollama/NAME`, or a bare name."""

    provider = Provider("https://ollama.com", ("OLLAMA_API_KEY",), "OLLAMA_HOST")
    path = "api/chat"
    reserved_options = ("truncate", "shift")
    schema_option = "format"

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        known = [*_MODEL_OPTIONS, *_REQUEST_OPTIONS]
        for option in self._options.keys() - {*known, *self.reserved_options}:
            raise InputError(f"{settings.model}: unknown option {option}; {suggest(option, known)}")
        self.window = self._options["num_ctx"]
        if type(self.window) is not int or self.window < 1:
            raise InputError(f"{settings.model}: the option num_ctx must be a count of tokens")
        if settings.context_window not in (None, self.window):
            raise InputError(f"{settings.model}: num_ctx and context_window differ; keep one")
        self._fixed = {
            **{name: value for name, value in self._options.items() if name not in _MODEL_OPTIONS},
            "options": {n: value for n, value in self._options.items() if n in _MODEL_OPTIONS},
        }
        self._digest: str | None = None
        self._digest_checked_at = 0.0
        self._checking = asyncio.Lock()

    def default_url(self) -> URL:
        return URL(f"http://127.0.0.1:{PORT}")

    def spell_out(self, address: str) -> str:
        """`OLLAMA_HOST` may leave out the scheme, the host or the port."""
        scheme, _, rest = address.strip("\"'").rpartition("://")
        authority, slash, path = rest.partition("/")
        if authority.count(":") > 1 and not authority.startswith("["):
            authority = f"[{authority}]"
        host, colon, port = authority.rpartition(":")
        if not colon or port.endswith("]"):
            host, port = authority, "" if scheme else str(PORT)
        if not scheme and host == "ollama.com":
            return self.provider.home
        if host in ("", "0.0.0.0", "[::]"):  # where the server listens, and not an address to call
            host = "[::1]" if host == "[::]" else "127.0.0.1"
        return f"{scheme or 'http'}://{host}{':' if port else ''}{port}{slash}{path}"

    def effective_options(self) -> dict[str, Any]:
        options = {
            "num_ctx": self.settings.context_window or DEFAULT_WINDOW,
            **self.settings.options,
        }
        if "max_tokens" in options and "num_predict" not in options:
            options["num_predict"] = options.pop("max_tokens")
        return {**options, "truncate": False, "shift": False}

    def adapt(self, schema: Mapping[str, Any]) -> Mapping[str, Any]:
        return dict(schema)

    def body(self, request: Request, schema: Mapping[str, Any] | None) -> dict[str, Any]:
        body = {"model": self.name, "messages": request.messages, "stream": False, **self._fixed}
        if schema is not None:
            body["format"] = schema
        return body

    async def open(self) -> str:
        await super().open()
        try:
            async with asyncio.timeout(self.settings.timeout or LISTING_SECONDS):
                self._digest = await self._current_digest()
        except (TransientError, TimeoutError) as error:
            raise ModelError(
                f"Ollama isn't answering at {self.base_url}: {str(error) or 'timed out'}. "
                "Start it with `ollama serve`, or give its address in OLLAMA_HOST or base_url."
            ) from None
        return self._digest

    async def read(self, data: object) -> Reply:
        chat = _Chat.model_validate(data)
        await self._confirm_digest()
        failure = Cause.TRUNCATED if chat.done_reason == "length" else None
        tokens = chat.prompt_eval_count, chat.eval_count
        return Reply(chat.message.content, failure, *tokens, chat.model or None)

    async def _confirm_digest(self) -> None:
        """A reply doesn't say which weights gave it. Replies that come together share a check."""
        arrived = time.perf_counter()
        async with self._checking:
            if self._digest_checked_at > arrived:
                return
            asked = time.perf_counter()
            if await self._current_digest() != self._digest:
                raise ModelError(
                    f"the model behind {self.settings.model} changed during the run, and one "
                    "result can't vouch for two. Run the command again to examine the new one."
                )
            self._digest_checked_at = asked

    async def _current_digest(self) -> str:
        response = await self.connection.send(self.base_url / "api/tags")
        if (fault := read_fault(response)) and fault.status != 404:
            raise self.error_for(fault)
        try:
            model = _Listing.model_validate(response.data).find(self.name)
        except ValidationError:
            raise ModelError(
                f"{self.base_url} doesn't answer as Ollama does. Ollama's address has no /v1 or "
                f"/api; for another server, use the model openai/{self.name}."
            ) from None
        if model is None:
            raise ModelError(f"Ollama at {self.base_url} has no {self.name}. {self._how_to_pull}")
        return model.digest

    def advice(self, fault: Fault) -> str | None:
        return self._how_to_pull if fault.status == 404 else super().advice(fault)

    @property
    def _how_to_pull(self) -> str:
        return f"Get it with: ollama pull {self.name}"


async def loaded_window(connection: "Connection", server: URL, name: str) -> int | None:
    """The window that Ollama has loaded a model with, if it says."""
    try:
        model = _Listing.model_validate((await connection.send(server / "api/ps")).data).find(name)
    except ValidationError:
        return None
    return model.context_length if model else None
