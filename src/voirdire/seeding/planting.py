"""Applying faults to good items, and laying out the suite that results."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import Any

from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.files.storage import digest
from voirdire.result import Result
from voirdire.seeding.faults import Borrowed, Fault, Original
from voirdire.seeding.source import Form

UNCHANGED = "unchanged"
_PROVENANCE = ("origin", "fault", "change", "planted_by")
_NOT_APPLICABLE = "not applicable"
_TOKEN = re.compile(r"\w+(?:[.,]\d+)*|[^\w\s.,;:!?'\"‘’“”]")


class FaultCount(Strict):
    planted: int
    skipped: dict[str, int]
    """Reason → items."""


class Seeding(Strict, Result):
    """What `seed` wrote."""

    path: Path
    profile: str | None
    """The profile whose columns and labels the suite has."""
    originals: int
    planted: int
    left_out: dict[str, int]
    """Label → rows of the input, for the labels that aren't good."""
    faults: dict[str, FaultCount]
    calls_made: int
    written_by_the_judge: bool
    """Whether the profile's own model wrote, and so chose, some of the faults."""


@dataclass(frozen=True)
class Planted:
    original: Original
    fault: str
    change: str | Borrowed
    by: str = "rule"

    @property
    def look(self) -> tuple[str, str]:
        if isinstance(self.change, Borrowed):
            return _look(self.original.claim, self.change.evidence_of.evidence)
        return _look(self.change, self.original.evidence)


class Bed:
    """The faults planted so far, and the count of those skipped, by fault and reason."""

    def __init__(self, originals: Sequence[Original], faults: Sequence[str], seed: int) -> None:
        self.originals = originals
        self.seed = seed
        self.planted: dict[str, list[Planted]] = {original.id: [] for original in originals}
        self.skipped: dict[str, Counter[str]] = {name: Counter() for name in faults}
        self._looks = {_look(original.claim, original.evidence) for original in originals}

    def apply(self, name: str, fault: Fault) -> None:
        for original in self.originals:
            try:
                change = fault(original, Random(digest([self.seed, original.id, name])))
            except Exception as error:
                raise InputError(f"the fault {name} raised {error!r} on {original.id}") from error
            if not isinstance(change, str | Borrowed | None):
                raise InputError(
                    f"the fault {name} returned {type(change).__name__}; "
                    "it must return the changed claim, or None"
                )
            if change is None:
                self.skipped[name][_NOT_APPLICABLE] += 1
            else:
                self.add(Planted(original, name, change))

    def objection(self, planted: Planted) -> str | None:
        """Why a change is no new fault, whoever made it."""
        claim, evidence = planted.look
        original = planted.original
        if not claim.strip() or (claim, evidence) == _look(original.claim, original.evidence):
            return "no change"
        if claim in _plain(evidence):
            return "in the evidence"
        return "duplicate" if (claim, evidence) in self._looks else None

    def add(self, planted: Planted) -> None:
        if reason := self.objection(planted):
            self.skipped[planted.fault][reason] += 1
        else:
            self._looks.add(planted.look)
            self.planted[planted.original.id].append(planted)

    def thin(self, per_item: int) -> None:
        """Keep a few faults for each item: those that have been kept least so far."""
        kept: Counter[str] = Counter()
        for item_id in sorted(self.planted, key=lambda item_id: digest([self.seed, item_id])):
            ranked = sorted(self.planted[item_id], key=lambda planted: kept[planted.fault])
            self.planted[item_id] = ranked[:per_item]
            kept.update(planted.fault for planted in ranked[:per_item])
            for planted in ranked[per_item:]:
                self.skipped[planted.fault]["over --per-item"] += 1

    def rows(self, form: Form) -> Iterator[dict[str, Any]]:
        """Each original, followed by its faults, in the columns that the profile reads."""
        taken = {column for original in self.originals for column in original.fields}
        taken |= {*form.columns, *form.columns.values()}
        prefix = ""
        while any(prefix + name in taken for name in _PROVENANCE):
            prefix += "seed_"
        for original in self.originals:
            own = self.planted[original.id]
            for planted in (None, *own):
                record = (planted.fault, _describe(planted), planted.by) if planted else ()
                provenance = zip(_PROVENANCE, (original.id, *record), strict=False)
                yield self._row(original, planted, form) | {prefix + k: v for k, v in provenance}

    def _row(self, original: Original, planted: Planted | None, form: Form) -> dict[str, Any]:
        category, expected = form.column("category"), form.column("expected")
        row = {form.column("id"): original.id, **original.fields}
        if planted is None:
            row[category] = row.get(category) or UNCHANGED
            row[expected] = original.fields.get(expected, form.good)
        else:
            item_id = f"{original.id}~{planted.fault}"
            if item_id in self.planted:
                raise InputError(f"the id {item_id!r} is taken; rename that item")
            row |= {form.column("id"): item_id, category: planted.fault, expected: form.bad}
            row |= _changed_fields(planted, form)
        group = form.column("group")
        if group in (form.column("id"), form.column(form.claim), category, expected):
            raise InputError(f"a fault changes {group!r}, so give the `group` a column of its own")
        if group != form.column(form.evidence):
            row[group] = original.group
        return row


def _changed_fields(planted: Planted, form: Form) -> Mapping[str, Any]:
    if isinstance(planted.change, Borrowed):
        column = form.column(form.evidence)
        return {column: planted.change.evidence_of.fields[column]}
    return {form.column(form.claim): planted.change}


def _describe(planted: Planted) -> str:
    if isinstance(planted.change, Borrowed):
        return f"the evidence of {planted.change.evidence_of.id}"
    old, new = planted.original.claim.split(), planted.change.split()
    return "; ".join(
        f"{' '.join(old[start:end]) or '∅'} → {' '.join(new[first:last]) or '∅'}"
        for action, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if action != "equal"
    )


def _plain(text: str) -> str:
    """Without letter case or punctuation, but with the signs that can make a fault."""
    return f" {' '.join(_TOKEN.findall(text.casefold()))} "


def _look(claim: str, evidence: str) -> tuple[str, str]:
    return _plain(claim), evidence
