"""What a judge said about each item: the evidence that every figure is computed from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from voirdire.models.protocol import Cause


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict or a failure, never both."""

    verdict: JsonValue = None
    reason: str = ""
    """The judge's reason, or what went wrong."""
    failure: Cause | None = None
    seconds: float = 0.0
    """This item's share of the time that its calls took."""
    parts: "Mapping[str, Judgement] | None" = None
    """Further judgements of the item in this run, by name: a probe's, or an order that failed."""

    def causes(self) -> Iterator[Cause]:
        """Its own failure, and those of its parts."""
        if self.failure:
            yield self.failure
        for part in (self.parts or {}).values():
            yield from part.causes()


@dataclass(slots=True)
class Case:
    """An item without its text."""

    id: str
    expected: JsonValue
    group: str
    """Cases with the same group aren't independent."""
    category: str | None = None
    judgements: Sequence[Judgement] = ()
    """One for each run, or none if the item wasn't judged."""
    unprobed: tuple[str, ...] = ()
    """The probes that can't change this item, and whose rates leave it out."""
