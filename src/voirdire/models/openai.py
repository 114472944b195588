"""The Chat Completions protocol: OpenAI, vLLM, llama.cpp, OpenRouter and many more."""

import sys
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from voirdire.errors import InputError, ModelError
from voirdire.models.http.length import size_in_bytes
from voirdire.models.http.model import HttpModel
from voirdire.models.keys import Provider
from voirdire.models.ollama import COMPATIBLE_OPTIONS, loaded_window
from voirdire.models.protocol import Cause, Reply, Request, TransientError
from voirdire.models.settings import ModelSettings

SMALLEST_OLLAMA_WINDOW = 2048
TEMPLATE_TOKENS_PER_TURN = 8

_COMMON_OPTIONS = [*COMPATIBLE_OPTIONS, "max_completion_tokens", "logit_bias", "verbosity"]
_FAILURES = {
    "length": Cause.TRUNCATED,
    "max_tokens": Cause.TRUNCATED,
    "model_length": Cause.TRUNCATED,
    "content_filter": Cause.REFUSAL,
    "refusal": Cause.REFUSAL,
    # Gemini's own reasons, which reach this protocol untranslated.
    "safety": Cause.REFUSAL,
    "recitation": Cause.REFUSAL,
    "blocklist": Cause.REFUSAL,
    "prohibited_content": Cause.REFUSAL,
    "spii": Cause.REFUSAL,
}
_BROKEN_OFF = {"error", "abort", "insufficient_system_resource"}


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None

    def tokens(self) -> tuple[int, int]:
        read = self.prompt_tokens or 0
        cached = (self.prompt_tokens_details and self.prompt_tokens_details.cached_tokens) or 0
        if cached > read:  # a gateway that leaves cached tokens out of the prompt's
            read += cached
        # Gemini counts thinking, which is paid for, in the total alone.
        return read, max(self.completion_tokens or 0, (self.total_tokens or 0) - read)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None
    system_fingerprint: str | None = None


class OpenAI(HttpModel):
    """`openai/NAME`."""

    provider = Provider("https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL")
    path = "chat/completions"
    reserved_options = ("n", "stream_options")
    schema_option = "response_format"
    schema_keywords = ("minimum", "maximum", "minItems", "maxItems")

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        self._is_ollama = False
        # Servers have options of their own, and many ignore the rest, so only near misses stop.
        for option in settings.options.keys() - _COMMON_OPTIONS:
            if close := get_close_matches(option.lower(), _COMMON_OPTIONS, n=1, cutoff=0.85):
                raise InputError(
                    f"{settings.model}: unknown option {option}; did you mean {close[0]!r}?"
                )

    def body(self, request: Request, schema: Mapping[str, Any] | None) -> dict[str, Any]:
        body = {"model": self.name, "messages": request.messages, **self._options}
        if schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": schema},
            }
        return body

    async def read(self, data: object) -> Reply:
        completion = _Completion.model_validate(data)
        choice = completion.choices[0]
        reason = (choice.finish_reason or "").partition(":")[0].lower()
        failure = _FAILURES.get(reason)
        if choice.error or reason in _BROKEN_OFF or not (choice.message or failure):
            raise TransientError(Cause.TRANSPORT, f"{self.base_url} broke off its reply")
        message = choice.message or _Message()
        text = message.content or ""
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text")
        if message.refusal:
            text, failure = message.refusal, Cause.REFUSAL
        if completion.system_fingerprint == "fp_ollama" and not self._is_ollama:
            await self._adjust_to_ollama()
        read, written = completion.usage.tokens() if completion.usage else (0, 0)
        return Reply(text, failure, read, written, sys.intern(completion.model or "") or None)

    async def ask(self, request: Request) -> Reply:
        reply = await super().ask(request)
        if self._is_ollama and not reply.failure and self._ollama_may_have_cut(request):
            raise self._needs_own_route("may drop part of a prompt this long without a trace")
        return reply

    async def _adjust_to_ollama(self) -> None:
        """At this endpoint Ollama cuts long prompts and drops options, and reports neither."""
        if dropped := sorted(self._options.keys() - COMPATIBLE_OPTIONS):
            raise self._needs_own_route(f"ignores {', '.join(dropped)}")
        if window := await loaded_window(self.connection, self.base_url.parent, self.name):
            self.window = min(window, self.window or window)
        self._is_ollama = True

    def _ollama_may_have_cut(self, request: Request) -> bool:
        # A cut inside the last turn fills the window, which shows. Whole turns go unseen.
        turns = sum(turn["role"] != "system" for turn in request.messages)
        if self.window and turns == 1:
            return False
        template = TEMPLATE_TOKENS_PER_TURN * len(request.messages)
        return size_in_bytes(request.messages) + template > (self.window or SMALLEST_OLLAMA_WINDOW)

    def _needs_own_route(self, problem: str) -> ModelError:
        return ModelError(
            f"{self.base_url} is Ollama, which {problem} at this endpoint. "
            f"Use the model ollama/{self.name}, with no /v1 in its address."
        )
