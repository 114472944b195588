"""How a workflow tells whoever is watching what it is doing, and what it may spend."""

from dataclasses import dataclass


class Progress:
    """Receives progress and ignores it. Subclass to show it."""

    def expect(self, task: str, count: int) -> None:
        """`count` more steps of `task` are about to be taken."""

    def advance(self, task: str, count: int) -> None:
        """`count` steps of `task` are done."""

    def note(self, message: str) -> None:
        """Something that the user should know now, such as a warning before calls are spent."""


@dataclass
class Budget:
    """Counts the calls of one command, retries included, against an optional cap."""

    max_calls: int | None = None
    calls: int = 0
    exhausted: bool = False
    """Whether the cap has left a request unasked."""

    def take(self, wanted: int) -> int:
        """Spend up to `wanted` calls, and return how many were granted."""
        granted = wanted if self.max_calls is None else min(wanted, self.max_calls - self.calls)
        self.calls += granted
        self.exhausted |= granted < wanted
        return granted
