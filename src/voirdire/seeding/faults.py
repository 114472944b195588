"""What a fault is. The built-in ones and a user's own have the same form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from voirdire.seeding import english


@dataclass
class Original:
    """A good item: a claim, and the evidence that supports it."""

    id: str
    claim: str
    evidence: str
    """As text. A list has one line for each of its entries."""
    fields: Mapping[str, Any]
    """The whole row."""
    group: str
    others: Sequence["Original"] = field(default=(), repr=False, compare=False)
    """A seeded sample of good items from other groups, to borrow from."""

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The evidence's words, in lower case."""
        return frozenset(english.words(self.evidence))

    @cached_property
    def closest_sentence(self) -> str:
        """The sentence of the evidence that shares the most words with the claim."""
        wanted = english.content_words(self.claim)
        sentences = english.sentences(self.evidence)
        return max(sentences, key=lambda text: len(wanted.intersection(english.words(text))))

    @cached_property
    def negated_from(self) -> int:
        """Where the claim's first negation starts, or its length if it has none."""
        found = english.NEGATIVE.search(self.claim)
        return found.start() if found else len(self.claim)

    @cached_property
    def names(self) -> Sequence[english.ProperName]:
        """The proper names in the claim."""
        return english.proper_names(self.claim, self.evidence)


@dataclass(frozen=True)
class Borrowed:
    """The claim as it is, beside another item's evidence."""

    evidence_of: Original


Fault = Callable[[Original, Random], str | Borrowed | None]
"""Returns the faulty claim, or `None` unless it is sure that the evidence doesn't support one."""


@dataclass(frozen=True)
class Rewrite:
    """A fault that a model plants."""

    name: str
    instruction: str
    """What to do to the claim, as an order: "Give the credit to the wrong party."."""
