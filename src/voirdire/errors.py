"""Errors that the user can mend. The CLI prints them as one message."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

PROBLEMS_SHOWN = 10


class VoirdireError(Exception):
    """The base of every error that names its cause and its fix."""

    exit_code = 2


class InputError(VoirdireError):
    """A wrong call or a bad file."""

    @classmethod
    def listing(cls, where: object, problems: Sequence[str]) -> "InputError":
        """Report several problems in one place together."""
        if len(problems) == 1:
            return cls(f"{where}: {problems[0]}")
        lines = [f"{where} has {len(problems)} problems:", *problems[:PROBLEMS_SHOWN]]
        if len(problems) > PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - PROBLEMS_SHOWN} more")
        return cls("\n  ".join(lines))


class ModelError(VoirdireError):
    """A model can't be reached, or rejects the request in a way that asking again won't mend."""


class UnfinishedError(VoirdireError):
    """The budget ran out before there was a result. The replies so far are in the ledger."""

    exit_code = 3

    def __init__(self) -> None:
        super().__init__("--max-calls stopped it, and nothing is written; run it again to resume")


def suggest(wrong: str, known: Sequence[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    if close := get_close_matches(wrong.lower(), known, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from: {', '.join(known)}" if known else "there are none"


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap a late import, so that a missing package names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs {error.name}, which is in voirdire's {extra!r} extra. "
            f'In the checkout, run: pip install ".[{extra}]"'
        ) from error
