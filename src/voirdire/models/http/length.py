"""Telling, with no tokenizer, that a prompt can't fit or that the server has cut it."""

import re
from collections.abc import Sequence

from voirdire.models.protocol import Message, Reply

TOKENS_PER_PIECE = 0.75
"""Tokenizers split at words and long numbers, so they give at least 1; the rest is margin."""
SHORTEST_CHECKED = 750
"""Prompts with a lower floor of tokens are too short for reported usage to prove a cut."""
SMALLEST_WINDOW = 128
"""Lower usage is absent or a placeholder, and not what was left after a cut."""
BYTES_PER_TOKEN = 5
"""Usage with fewer bytes than this to a token is believed."""

_PIECE = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,4}|[^\W\d_]{1,12}|\d{1,3}")


def fewest_tokens(messages: Sequence[Message]) -> int:
    """A floor under the prompt's length in any model's tokens."""
    return int(TOKENS_PER_PIECE * sum(_PIECE.subn("", turn["content"])[1] for turn in messages))


def too_long(messages: Sequence[Message], window: int | None) -> str | None:
    """Why the prompt isn't worth sending, if it is certain not to fit."""
    if window and size_in_bytes(messages) > window and (floor := fewest_tokens(messages)) > window:
        return f"the prompt has at least {floor:,} tokens, and the window holds {window:,}"
    return None


def was_cut(messages: Sequence[Message], reply: Reply, window: int | None) -> str | None:
    """Why the reply's usage shows that the model didn't see the whole prompt, if it does."""
    read = reply.input_tokens
    if window and (read >= window or read + reply.output_tokens > window + 1):
        return f"the prompt ({read:,} tokens read) and its reply overran the window of {window:,}"
    # Counting costs more than the rest of a call, and prose that was read whole needs none.
    if read < SMALLEST_WINDOW or size_in_bytes(messages) < BYTES_PER_TOKEN * read:
        return None
    if (floor := fewest_tokens(messages)) >= SHORTEST_CHECKED and read < floor:
        return f"the server read {read:,} tokens of a prompt that has at least {floor:,}"
    return None


def size_in_bytes(messages: Sequence[Message]) -> int:
    """A ceiling on the prompt's length in tokens, its chat template aside."""
    return sum(len(turn["content"].encode(errors="replace")) for turn in messages)
