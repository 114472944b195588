"""From a kind's name to the profile class that serves it."""

from importlib import import_module

from voirdire.errors import InputError, suggest
from voirdire.judges.profile import Profile

_KINDS = {
    "label": "LabelProfile",
    "pair": "PairProfile",
    "review": "ReviewProfile",
    "score": "ScoreProfile",
}


def profile_class(kind: object) -> type[Profile]:
    """The class lives in the module of `voirdire.judges` that is named after the kind."""
    if not isinstance(kind, str) or kind not in _KINDS:
        wrong = "`kind` is missing" if kind is None else f"unknown kind {kind!r}"
        raise InputError(f"{wrong}; {suggest(str(kind), list(_KINDS))}")
    found: type[Profile] = getattr(import_module(f"voirdire.judges.{kind}"), _KINDS[kind])
    return found
