"""A research-os pack: `research.yaml`, its sections, and the claims that await review."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from voirdire.engine.ledger import LEDGERS_FOLDER
from voirdire.errors import InputError, suggest
from voirdire.files.config import read_yaml
from voirdire.files.links import refuse_links_out
from voirdire.files.storage import digest, read_text, safe_name, write_text
from voirdire.judges.review.findings import AnyCase, Lenient, OptionalText, Text
from voirdire.review.evidence import (
    MAX_SOURCE_BYTES,
    CitingClaim,
    Evidence,
    read_open_contradictions,
    read_sources,
)
from voirdire.review.reading import read_records

RESEARCH_FILE = "research.yaml"


class _SectionEntry(Lenient):
    id: Text
    purpose: Text
    status: Annotated[str, AnyCase] = "draft"


class _Freshness(Lenient):
    required: bool = True
    max_source_age_months: int | None = Field(default=None, gt=0)


class _Waiver(Lenient):
    section_id: str
    scope: str


class _Waivers(Lenient):
    section_waivers: tuple[_Waiver, ...] = ()


class _Research(Lenient):
    sections: tuple[_SectionEntry, ...]
    freshness: _Freshness = _Freshness()
    primary_source_waiver: _Waivers = _Waivers()


class PackClaim(CitingClaim):
    """A claim as `claims.jsonl` holds it."""

    review_state: Annotated[Text, AnyCase]
    frame_excluded: bool | None = None
    """Set when the claim was found to be off the section's topic as it was extracted."""
    frame_exclusion_reason: OptionalText = None
    frame_exclusion_rationale: OptionalText = None


class _Triage(Lenient):
    claim_id: Text
    decision: str


@dataclass(frozen=True)
class Section:
    """One section of a pack. Get one from `open_section`."""

    pack: Path
    id: str
    purpose: str
    _research: _Research

    @property
    def folder(self) -> Path:
        return self.pack / "sections" / self.id

    def candidates(self, *, triaged_only: bool = False) -> list[PackClaim]:
        """The claims that await review, in the order of the file."""
        path = self.folder / "claims.jsonl"
        if not path.exists():
            raise InputError(f"{path} doesn't exist; extract the section's claims first")
        claims = read_records(path, PackClaim)
        counts = Counter(claim.claim_id for claim in claims)
        if repeats := [f"{name} names {n} claims; keep one" for name, n in counts.items() if n > 1]:
            raise InputError.listing(path, repeats)
        claims = [claim for claim in claims if claim.review_state == "candidate"]
        if not triaged_only:
            return claims
        decisions = self._triage()
        return [c for c in claims if decisions.get(c.claim_id) == "selected_for_review"]

    def untriaged(self) -> list[str]:
        """The candidates that triage has neither selected nor set aside."""
        decisions = self._triage()
        claims = (claim for claim in self.candidates() if not claim.frame_excluded)
        return [claim.claim_id for claim in claims if claim.claim_id not in decisions]

    def _triage(self) -> dict[str, str]:
        if not (triage := self.folder / "claim-triage.jsonl").exists():
            raise InputError(f"{triage} doesn't exist; triage the claims, or review them all")
        return {entry.claim_id: entry.decision for entry in read_records(triage, _Triage)}

    def evidence(self, claims: list[PackClaim]) -> Evidence:
        freshness, brief = self._research.freshness, self.folder / "brief.md"
        waiver = _Waiver(section_id=self.id, scope="min_independent_publishers")
        return Evidence(
            read_sources(self.pack, claims),
            read_open_contradictions(self.folder),
            read_text(brief, max_bytes=MAX_SOURCE_BYTES) if brief.exists() else "",
            freshness.max_source_age_months if freshness.required else None,
            waiver in self._research.primary_source_waiver.section_waivers,
        )

    def mark_reviewed(self) -> bool:
        """Move a `gated` section to `reviewed`, and leave every other byte of the file as it is."""
        path = self.pack / RESEARCH_FILE
        text = path.read_bytes().decode()
        sections = _child(yaml.compose(text, yaml.SafeLoader), "sections")
        for entry in sections.value if sections else ():
            name, status = _child(entry, "id"), _child(entry, "status")
            if name and status and (name.value, status.value.lower()) == (self.id, "gated"):
                start, end = status.start_mark.index, status.end_mark.index
                if text[start:end].strip("\"'") != status.value:
                    return False  # an anchor: other sections may share the value
                written = text[start:end].replace(status.value, "reviewed")
                write_text(path, text[:start] + written + text[end:])
                return True
        return False


def _child(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def open_section(pack: Path, section_id: str) -> Section:
    path = pack / RESEARCH_FILE
    if not path.exists():
        raise InputError(f"{pack} has no {RESEARCH_FILE}; name a research pack with --pack")
    document = read_yaml(path)
    research = document.validate(_Research, document.data)
    purposes = {entry.id: entry.purpose for entry in research.sections}
    if section_id not in purposes:
        raise InputError(
            f"{path} has no section {section_id!r}; {suggest(section_id, [*purposes])}"
        )
    refuse_links_out(pack, f"sections/{safe_name(section_id, 'section')}", "audits", LEDGERS_FOLDER)
    return Section(pack, section_id, purposes[section_id], research)


def claims_digest(claims: list[PackClaim]) -> str:
    """Changes when anything that a review rested on changes in the claims."""
    return digest([claim.model_dump(mode="json") for claim in claims])
