"""Reading the user's good items, and the form that the seeded suite must take."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.files.tables import read_rows
from voirdire.judges.text import as_text
from voirdire.seeding.faults import Original
from voirdire.suites.items import ROLES, name_in, typed_cells

LONGEST_CLAIM = 20_000
OTHERS_SAMPLED = 40


@dataclass(frozen=True)
class Form:
    """The columns and labels of the file that is read, and so of the one that is written."""

    claim: str
    evidence: str
    good: str
    bad: str
    is_good: Callable[[Any], bool]
    """Of a row's known answer. Raises `ValueError` if it is no label."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """As in a profile."""

    def column(self, name: str) -> str:
        return self.columns.get(name, name)


def read_originals(path: Path, form: Form, seed: int) -> tuple[list[Original], Counter[str]]:
    """The good items, and the count of the rows left out, by their label.

    A file with no column of known answers is taken to hold good items alone.
    """
    names = (*ROLES, form.claim, form.evidence, *form.columns)
    rows = [
        (row.where, typed_cells(path, row.values))
        for row in read_rows(path, set(map(form.column, names)))
    ]
    present = dict.fromkeys(column for _, values in rows for column in values)
    _check_columns(path, form, [*present])
    originals: dict[str, Original] = {}
    left_out: Counter[str] = Counter()
    problems = []
    for number, (where, values) in enumerate(rows, 1):
        if form.column("id") not in present:
            values[form.column("id")] = str(number)
        try:
            if form.column("expected") in present and not _is_good(values, form):
                left_out[as_text(values[form.column("expected")])] += 1
                continue
            original = _original(values, form)
            if originals.setdefault(original.id, original) is not original:
                raise ValueError(f"the id {original.id!r} is used twice")
        except ValueError as error:
            problems.append(f"{where}: {error}")
    if problems:
        raise InputError.listing(path, problems)
    if not originals:
        raise InputError(
            f"{path} has no item labelled {form.good!r}; name the good label with --good, "
            "or the judge with --profile"
        )
    _introduce([*originals.values()], seed)
    return [*originals.values()], left_out


def _check_columns(path: Path, form: Form, present: list[str]) -> None:
    if not present:
        raise InputError(f"{path} holds no items")
    for role, name in (("claim", form.claim), ("evidence", form.evidence)):
        if form.column(name) not in present:
            raise InputError(
                f"{path} has no column {form.column(name)!r}, only {', '.join(present)}. "
                f"Name the one that holds the {role} with --{role}"
            )
    used = [form.column(name) for name in (form.claim, form.evidence)]
    if len(set(used) - set(map(form.column, ROLES))) < 2:
        raise InputError("--claim and --evidence must name two different columns of text")
    # Taking known failures for good items would poison both halves of the suite.
    labels = [name for name in present if name.lower() in ("expected", "label", "verdict", "gold")]
    if labels and form.column("expected") not in present:
        raise InputError(
            f"{path} has a column {labels[0]!r}. If it holds the known answers, say so in the "
            f"profile's `columns` or, with no profile, by --expected {labels[0]}; if every item is "
            "good, remove it"
        )


def _is_good(values: Mapping[str, Any], form: Form) -> bool:
    if (label := values.get(form.column("expected"))) in (None, ""):
        raise ValueError(f"{form.column('expected')} is missing")
    return form.is_good(label)


def _original(values: Mapping[str, Any], form: Form) -> Original:
    if (item_id := name_in(values, form.column("id"))) is None:
        raise ValueError(f"{form.column('id')} is missing")
    claim, evidence = (values.get(form.column(name)) for name in (form.claim, form.evidence))
    if not isinstance(claim, str) or not claim.strip():
        raise ValueError(f"{form.column(form.claim)} must be text")
    if len(claim) > LONGEST_CLAIM:
        raise ValueError(f"the claim is past the limit of {LONGEST_CLAIM:,} characters")
    text = "\n".join(map(as_text, evidence if isinstance(evidence, list) else [evidence]))
    if evidence is None or not text.strip():
        raise ValueError(f"{form.column(form.evidence)} is empty")
    claim, text = (part.replace("\N{NO-BREAK SPACE}", " ") for part in (claim, text))
    return Original(item_id, claim, text, values, name_in(values, form.column("group")) or item_id)


def _introduce(originals: list[Original], seed: int) -> None:
    """Give each item others to borrow from, whatever the order of the rows."""
    pool = sorted(originals, key=lambda original: original.id)
    for original in pool:
        drawn = Random(digest([seed, original.id])).sample(pool, min(len(pool), OTHERS_SAMPLED))
        original.others = [other for other in drawn if other.group != original.group]
