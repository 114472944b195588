"""From a reply to its scores."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from voirdire.study.corpus import Example
from voirdire.study.plan import Plan
from voirdire.study.similarity import collapse

_FENCE = "```"
_OPENING = re.compile(r"```[^`\s]*[ \t]*\n|^[ \t]*```[^`\n]*\n", re.MULTILINE)


def extract_code(reply: str) -> str:
    """The first fenced block, whatever its tag and even if unclosed, or else the whole reply."""
    code = reply.replace("\r\n", "\n")
    if opening := _OPENING.search(code):
        code = code[opening.end() :].partition(_FENCE)[0]
    return code.rstrip("\n")


def reference_of(target: Example, plan: Plan) -> str:
    return target.after.rstrip("\n") if plan.strip_reference_newlines else target.after


def exact_match(reply: str, reference: str) -> int:
    return int(_code(reply, reference) == reference)


def scores(reply: str, reference: str) -> dict[str, float]:
    code = _code(reply, reference)
    return {
        "exact_match": int(code == reference),
        "raw_match": int(reply == reference),
        "collapsed_match": int(collapse(code) == collapse(reference)),
        "edit_similarity": _edit_similarity(code, reference),
    }


@lru_cache(maxsize=2**14)  # many arms give a target the same reply
def _edit_similarity(code: str, reference: str) -> float:
    return SequenceMatcher(None, code, reference, autojunk=False).ratio()


def _code(reply: str, reference: str) -> str:
    # A lone fence may open a block that was never closed, or belong to a hunk of Markdown.
    is_bare = reply.count(_FENCE) == 1 and reply.rstrip("\n") == reference
    return reference if is_bare else extract_code(reply)
