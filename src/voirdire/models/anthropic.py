"""Anthropic's Messages API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from voirdire.errors import InputError
from voirdire.models.http.model import HttpModel
from voirdire.models.keys import Provider
from voirdire.models.protocol import Cause, Reply, Request
from voirdire.models.settings import ModelSettings

DEFAULT_MAX_TOKENS = 4096

_FAILURES = {
    "max_tokens": Cause.TRUNCATED,
    "pause_turn": Cause.TRUNCATED,
    "model_context_window_exceeded": Cause.CONTEXT,
    "refusal": Cause.REFUSAL,
    "schema_enforcement_failed": Cause.UNREADABLE,
}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str
    model: str | None = None
    usage: _Usage | None = None


class Anthropic(HttpModel):
    """`anthropic/NAME`."""

    provider = Provider("https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL")
    path = "v1/messages"
    reserved_options = ("system",)
    schema_option = "output_format"

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        if self.base_url.name == "v1":  # as other routes' addresses are written
            self._chat_url = self.base_url / "messages"
        config = self._options.get("output_config", {})
        if not isinstance(config, dict) or (settings.structured and "format" in config):
            raise InputError(
                f"{settings.model}: the option output_config must be a mapping, "
                "and a format in it needs `structured: false`"
            )

    def effective_options(self) -> dict[str, Any]:
        # The protocol requires max_tokens, and thinking is paid out of it.
        thinking = self.settings.options.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
        max_tokens = DEFAULT_MAX_TOKENS + (budget if isinstance(budget, int) else 0)
        return {"max_tokens": max_tokens, **self.settings.options}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, request: Request, schema: Mapping[str, Any] | None) -> dict[str, Any]:
        turns = [turn for turn in request.messages if turn["role"] != "system"]
        body = {"model": self.name, "messages": turns, **self._options}
        if system := [turn["content"] for turn in request.messages if turn["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        if schema is not None:
            reply_format = {"type": "json_schema", "schema": schema}
            body["output_config"] = {**body.get("output_config", {}), "format": reply_format}
        return body

    async def read(self, data: object) -> Reply:
        message = _Message.model_validate(data)
        usage = message.usage or _Usage()
        read = usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens
        return Reply(
            "".join(block.text for block in message.content if block.type == "text"),
            _FAILURES.get(message.stop_reason),
            sum(filter(None, read)),
            usage.output_tokens or 0,
            message.model or None,
        )
