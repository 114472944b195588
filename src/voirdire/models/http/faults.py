"""What a server's error means, from its status and its codes."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from textwrap import shorten
from typing import Any

from pydantic import BaseModel, ValidationError

from voirdire.models.http.response import Response
from voirdire.models.protocol import Cause

MESSAGE_CHARACTERS = 400

_QUOTA_CODES = {
    "insufficient_quota",
    "billing_error",
    "billing_not_active",
    "daily_quota",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
}
_CONTEXT_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "string_above_max_length",
    "request_too_large",
}
_REFUSAL_CODES = {
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "bio_policy",
    "cyber_policy",
    "moderation",
}
# For an error object inside a 200, whose own status says nothing.
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
# Anthropic, Gemini, Ollama and vLLM have no code for these, so a plain 400 is read for its words.
_CONTEXT_WORDS = re.compile(
    r"prompt is too long|maximum (context|model) length|input token count"
    r"|(exceeds?|longer than) (the )?(model's )?(available )?context (length|limit|size|window)",
    re.IGNORECASE,
)
_REFUSAL_WORDS = re.compile(r"blocked by content filtering")


class _Violation(BaseModel):
    quotaId: str = ""  # noqa: N815


class _GoogleDetail(BaseModel):
    reason: str | None = None
    retryDelay: str = ""  # noqa: N815
    violations: list[_Violation] = []


class _Error(BaseModel):
    message: Any = None
    code: Any = None
    type: Any = None
    param: Any = None
    details: Any = None
    metadata: Any = None


@dataclass(frozen=True)
class Fault:
    """An error response, whichever provider's shape it came in."""

    status: int
    message: str
    codes: frozenset[str] = frozenset()
    parameter: str = ""
    retry_after: float | None = None

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message}" if self.message else f"HTTP {self.status}"

    @property
    def spent_quota(self) -> bool:
        return self.status == 402 or bool(self.codes & _QUOTA_CODES)

    @property
    def about_key(self) -> bool:
        return self.status == 401 or "API_KEY_INVALID" in self.codes

    @property
    def item_failure(self) -> Cause | None:
        """Set if this prompt is at fault, and other prompts may fare better."""
        plain_words = self.message if self.status in (400, 422) else ""
        if self.status == 413 or self.codes & _CONTEXT_CODES or _CONTEXT_WORDS.search(plain_words):
            return Cause.CONTEXT
        if self.codes & _REFUSAL_CODES or _REFUSAL_WORDS.search(plain_words):
            return Cause.REFUSAL
        return None

    @property
    def passing_failure(self) -> Cause | None:
        """Set if asking again may succeed."""
        if self.status in (429, 529):
            return Cause.RATE_LIMIT
        if self.status in (408, 504):
            return Cause.TIMEOUT
        return Cause.TRANSPORT if self.status == 409 or self.status >= 500 else None


def read_fault(response: Response) -> Fault | None:
    """The error in a response, even in one with the status 200."""
    data = response.data
    if isinstance(data, list) and data:  # Gemini wraps its errors in a list
        data = data[0]
    body = data if isinstance(data, dict) else {}
    inner = body.get("error") or (body if body.get("object") == "error" else None)
    succeeded = 200 <= response.status < 300
    if succeeded and not inner:
        return None
    inner = inner or body
    error = _Error.model_validate(inner if isinstance(inner, dict) else {"message": inner})
    codes = [code for code in (error.code, error.type) if isinstance(code, str)]
    if isinstance(error.metadata, dict) and "flagged_input" in error.metadata:  # OpenRouter
        codes.append("moderation")
    if isinstance(error.details, dict):  # Anthropic
        codes.append(str(error.details.get("error_code")))
    delay = _retry_after(response.headers)
    for detail in _google_details(error.details):
        codes += [detail.reason] if detail.reason else []
        codes += ["daily_quota" for spent in detail.violations if "PerDay" in spent.quotaId]
        delay = delay or _seconds(detail.retryDelay.removesuffix("s"))
    message = str(error.message or response.text)[: 4 * MESSAGE_CHARACTERS]
    return Fault(
        _inner_status(error.code, codes) if succeeded else response.status,
        shorten("".join(c if c.isprintable() else " " for c in message), MESSAGE_CHARACTERS),
        frozenset(codes),
        str(error.param or ""),
        delay,
    )


def _inner_status(code: object, codes: list[str]) -> int:
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return next((_STATUS_OF_CODE[code] for code in codes if code in _STATUS_OF_CODE), 500)


def _google_details(details: object) -> list[_GoogleDetail]:
    with suppress(ValidationError):
        if isinstance(details, list):
            return [_GoogleDetail.model_validate(detail) for detail in details]
    return []


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(0.0, mktime_tz(date) - time.time())
    return _seconds(value)


def _seconds(text: str) -> float | None:
    try:
        seconds = float(text)
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None
