"""Freezing a plan with the hashes of what it selects, and amending it in the open."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, Field

from voirdire.errors import InputError
from voirdire.files.config import Strict, validate
from voirdire.files.storage import digest
from voirdire.study.corpus import rows_digest
from voirdire.study.design import Design, Half, load_design
from voirdire.study.ledger import read_generations
from voirdire.study.plan import PLAN_FILE, Plan, read_plan
from voirdire.study.plan_text import Difference, differences, settings_of
from voirdire.study.prompts import PROMPT_DIGEST
from voirdire.study.records import read_record, write_record

LOCK_FILE = "plan.lock.json"


class Amendment(Strict):
    """A change to a locked plan."""

    at: AwareDatetime
    reason: str
    changes: list[Difference]
    generations: int
    """How many were already in the ledgers; 0 means before the first."""


class Lock(Strict):
    format_version: Literal[1] = 1
    locked_at: AwareDatetime
    plan: dict[str, Any]
    prompt: str
    """The hash of the prompt's wording."""
    corpora: dict[str, dict[str, Any]]
    """For each organization: counts, admissible seeds, and hashes of rows, pools and targets."""
    amendments: list[Amendment] = Field(default_factory=list)

    @property
    def digest(self) -> str:
        """What to publish as the registration."""
        return digest(self.model_dump(mode="json"))

    def settings(self) -> dict[str, Any]:
        """The locked values, with the default for any setting that is newer than the lock."""
        return settings_of(validate(Plan, self.plan, LOCK_FILE))


def read_lock(folder: Path) -> Lock | None:
    return read_record(Lock, folder / LOCK_FILE)


def write_lock(folder: Path, design: Design, reason: str | None) -> Lock:
    """Lock the design. Changing a lock, or locking once there are generations, takes a reason."""
    now = datetime.now(UTC).replace(microsecond=0)
    old = read_lock(folder)
    new = Lock(
        locked_at=now, plan=settings_of(design.plan), prompt=PROMPT_DIGEST, corpora=_hashes(design)
    )
    changes = _changes(old, design) if old else []
    generations = len(read_generations(folder))
    if old and not changes:
        if reason is not None:
            raise InputError(f"there is nothing to amend: {PLAN_FILE} agrees with its lock")
        return old
    if old or generations:
        if not (reason and reason.strip()):
            raise _refusal(folder, changes)
        amendment = Amendment(at=now, reason=reason, changes=changes, generations=generations)
        history = old or new
        new = new.model_copy(
            update={"locked_at": history.locked_at, "amendments": [*history.amendments, amendment]}
        )
    elif reason is not None:
        raise InputError("the plan isn't locked yet, so lock it without --amend")
    write_record(new, folder / LOCK_FILE)
    return new


def open_design(folder: Path) -> tuple[Design, Lock | None]:
    """The folder's design and its lock, if it has one. Refuses a design that differs from it."""
    plan, lock = read_plan(folder), read_lock(folder)
    if lock and (changes := differences(lock.settings(), settings_of(plan))):
        raise _refusal(folder, changes)
    design = load_design(plan, folder)
    if lock and (changes := _changes(lock, design)):
        raise _refusal(folder, changes)
    return design, lock


def open_locked(folder: Path) -> tuple[Design, Lock]:
    design, lock = open_design(folder)
    if lock is None:
        raise InputError(f"the plan isn't locked; first run: voirdire study lock {folder}")
    return design, lock


def _changes(lock: Lock, design: Design) -> list[Difference]:
    """Changed settings, wording and rows. Partitions and pools show only if those don't."""
    hashes = _hashes(design)

    def sources(prompt: str, corpora: dict[str, Any]) -> dict[str, Any]:
        rows = {f"{name}'s rows": corpus.get("rows") for name, corpus in corpora.items()}
        return {"the prompt's wording": prompt, **rows}

    return [
        *differences(lock.settings(), settings_of(design.plan)),
        *differences(sources(lock.prompt, lock.corpora), sources(PROMPT_DIGEST, hashes)),
    ] or differences(lock.corpora, hashes)


def _refusal(folder: Path, changes: list[Difference]) -> InputError:
    amend = f'voirdire study lock {folder} --amend "REASON"'
    if not changes:
        return InputError(
            f"{folder} has generations but no {LOCK_FILE}. Restore it, or run: {amend}"
        )
    shown = "".join(f"\n  {change}" for change in changes[:10])
    return InputError(
        f"the study differs from its lock ({folder / LOCK_FILE}):{shown}\n"
        f"Undo that, or record it as an amendment: {amend}"
    )


def _hashes(design: Design) -> dict[str, Any]:
    return {
        organization.name: {
            "rows": organization.corpus.digest,
            "counts": organization.corpus.counts,
            "windows": organization.windows,
            "admissible_seeds": organization.admissible_seeds,
            "halves": {half.label: _half_hashes(half) for half in organization.halves},
        }
        for organization in design.organizations
    }


def _half_hashes(half: Half) -> dict[str, Any]:
    return {
        "projects": sorted(half.side.projects),
        "examples": half.side.examples,
        "boilerplate": half.side.boilerplate,
        "train": len(half.side.windows["train"]),
        "dev": len(half.side.windows["dev"]),
        "pool": rows_digest(half.pool),
        "targets": rows_digest(half.targets),
    }
