"""Where a pack keeps its reviews."""

import json
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from voirdire.engine.ledger import LEDGERS_FOLDER
from voirdire.errors import InputError, suggest
from voirdire.files.journal import exclusive, journal_line
from voirdire.files.rows import MAX_FILE_BYTES
from voirdire.files.storage import open_text, safe_name, untracked_folder, write_text
from voirdire.review.pack import Section
from voirdire.review.reading import read_record
from voirdire.review.records import ClaimReview, Finding, Promotion, Review


def writing_to(section: Section) -> AbstractAsyncContextManager[None]:
    """One command at a time changes a pack's records: sections share `research.yaml`."""
    return exclusive(untracked_folder(section.pack / LEDGERS_FOLDER) / "reviews")


def review_path(section: Section, profile: str) -> Path:
    return section.folder / "reviews" / safe_name(profile, "profile") / "review.json"


def promotion_path(section: Section) -> Path:
    return section.folder / "review-active.json"


def read_review(section: Section, profile: str) -> Review:
    if not (path := review_path(section, profile)).exists():
        made = sorted(p.parent.name for p in path.parent.parent.glob("*/review.json"))
        hint = f" Of the profiles that have one, {suggest(profile, made)}" if made else ""
        raise InputError(
            f"{section.id} has no review by {profile!r}; make one with "
            f"`voirdire review {section.id} --profile {profile}`.{hint}"
        )
    review = read_record(path, Review)
    if review.section_id != section.id:
        raise InputError(f"{path} is a review of {review.section_id}; review {section.id} again")
    return review


def read_promotion(section: Section) -> Promotion | None:
    path = promotion_path(section)
    return read_record(path, Promotion) if path.exists() else None


def write_review(section: Section, profile: str, review: Review, markdown: str) -> Path:
    """Write a profile's own copy of a review."""
    path = review_path(section, profile)
    _append(path.with_name("findings.jsonl"), review.findings, review.reviewed_at)
    _append(path.with_name("claim-reviews.jsonl"), review.claim_reviews, review.reviewed_at)
    _write_snapshot(path, review, markdown)
    return path


def write_canonical(section: Section, review: Review, markdown: str, now: str) -> None:
    """Make a review the section's. A claim's newest record wins, so these are dated `now`."""
    audits = section.pack / "audits"
    _append(audits / f"{section.id}-findings.jsonl", review.findings, now)
    _append(section.folder / "claim-reviews.jsonl", review.claim_reviews, now)
    _write_snapshot(audits / f"{section.id}-review.json", review, markdown)


def write_promotion(section: Section, promotion: Promotion) -> None:
    _write_json(promotion_path(section), promotion.model_dump(mode="json"))


def _write_snapshot(path: Path, review: Review, markdown: str) -> None:
    _write_json(path, review.as_json())
    write_text(path.with_suffix(".md"), markdown)


def _write_json(path: Path, value: dict[str, Any]) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def _append(path: Path, records: Sequence[Finding | ClaimReview], now: str) -> None:
    """The file is replaced whole, as research-os reads it too and would stop at a torn line."""
    earlier = ""
    if path.exists():
        with open_text(path, max_bytes=MAX_FILE_BYTES, newline="") as file:
            earlier = file.read()
    if earlier and not earlier.endswith("\n"):
        earlier += "\n"
    added = (journal_line(record.as_json() | {"created_at": now}) for record in records)
    write_text(path, earlier + "".join(added))
