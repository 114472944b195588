"""Holds a reply to a JSON Schema while it is written."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import torch
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from voirdire.errors import ModelError
from voirdire.models.local.loading import Tokenizer

# Free whitespace lets a weak model spend all its tokens on blank lines.
_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammars:
    """Compiles schemas for one tokenizer."""

    def __init__(self, tokenizer: Tokenizer, vocabulary_size: int, stops: Collection[int]) -> None:
        size = max(vocabulary_size, len(tokenizer))
        self._tokenizer = from_tokenizer(tokenizer, size, sorted(stops) or None)

    def matcher(self, schema: Mapping[str, Any]) -> LLMatcher:
        """A matcher at the start of a reply."""
        grammar = LLMatcher.grammar_from_json_schema(json.dumps(dict(schema)), overrides=_LAYOUT)
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        check(matcher)
        return matcher


def masked(matcher: LLMatcher, logits: torch.Tensor) -> torch.Tensor:
    """The logits, less those of tokens that would break the schema."""
    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
    return logits.cpu().masked_fill(allowed[: len(logits)] == 0, -torch.inf)


def check(matcher: LLMatcher) -> None:
    """Raise a matcher's error, which llguidance only records."""
    if matcher.is_error():
        reason = matcher.get_error().partition("\n")[0]
        raise ModelError(
            f"a local model can't be held to the reply's schema: {reason}. "
            "Set `structured: false` to let it write freely"
        )
