"""The words that the model is given."""

from collections.abc import Sequence
from functools import lru_cache

from voirdire.files.storage import digest
from voirdire.models.protocol import Message
from voirdire.study.corpus import Example

_TASK = (
    "Rewrite the code so that it meets every review comment.\n"
    "Answer with the rewritten code alone.\n\n"
    "Review comments:\n{comments}\n\n"
    "Code:\n{before}"
)
PROMPT_DIGEST = digest(_TASK)


@lru_cache(maxsize=2**13)  # an example is a shot in many prompts
def task(example: Example) -> str:
    comments = "\n".join(f"- {comment}" for comment in example.comments)
    return _TASK.format(comments=comments, before=example.before)


def messages(target: Example, shots: Sequence[Example] = ()) -> list[Message]:
    """The chat for a target. Shots are given best first, and the best is shown last."""
    turns: list[Message] = []
    for shot in reversed(shots):
        turns.append({"role": "user", "content": task(shot)})
        turns.append({"role": "assistant", "content": shot.after})
    return [*turns, {"role": "user", "content": task(target)}]
