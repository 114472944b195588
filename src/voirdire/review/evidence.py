"""What the structural checks know of a section's sources, and how a pack stores it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from voirdire.errors import InputError
from voirdire.files.storage import read_text
from voirdire.judges.review.findings import AnyCase, Claim, Lenient, OptionalText, Text
from voirdire.review.reading import read_record, read_records

MAX_SOURCE_BYTES = 2**28


class SourceCard(Lenient):
    source_id: Text
    publisher: OptionalText = None
    published_at: OptionalText = None
    source_type: Annotated[str, AnyCase] = "unknown"


class Contradiction(Lenient):
    contradiction_id: Text
    claim_ids: tuple[Text, ...]
    severity: Annotated[str, AnyCase] = "medium"
    status: Annotated[str, AnyCase] = "unresolved"


class _Resolution(Lenient):
    contradiction_id: Text
    status: Annotated[str, AnyCase]
    resolved_at: str = ""


class _Fetch(Lenient):
    source_id: Text
    fetch_outcome: Annotated[str, AnyCase]
    raw_text_path: OptionalText = None


class _Excerpt(Lenient):
    excerpt_id: Text
    text: str


class CitingClaim(Claim):
    """A claim that may point into its sources' ledgers of excerpts."""

    evidence_excerpt_ids: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Source:
    """A source that has a card and was fetched."""

    card: SourceCard
    texts: Sequence[str] = ()
    """The text of each fetch."""
    excerpts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    sources: Mapping[str, Source]
    open_contradictions: Sequence[Contradiction] = ()
    brief: str = ""
    max_source_age_months: int | None = None
    one_publisher_waived: bool = False


def read_sources(pack: Path, claims: Sequence[Claim]) -> dict[str, Source]:
    """The fetched sources that the claims cite."""
    folder = pack / "evidence"
    cited = {source_id for claim in claims for source_id in claim.source_ids}
    fetched: dict[str, set[str | None]] = {}
    for fetch in read_records(folder / "fetch-log.jsonl", _Fetch):
        if fetch.fetch_outcome == "ok" and fetch.source_id in cited:
            fetched.setdefault(fetch.source_id, set()).add(fetch.raw_text_path)
    sources = {}
    for card in (folder / "source-cards").glob("*.json"):
        if (source_id := card.stem) in fetched:
            excerpts = read_records(folder / "excerpts" / f"{source_id}.jsonl", _Excerpt)
            sources[source_id] = Source(
                read_record(card, SourceCard),
                list(_raw_texts(pack, fetched[source_id])),
                {excerpt.excerpt_id: excerpt.text for excerpt in excerpts},
            )
    return sources


def _raw_texts(pack: Path, names: set[str | None]) -> Iterator[str]:
    for name in filter(None, names):
        path = Path(name.replace("\\", "/"))  # a pack made on Windows
        if path.is_absolute() or ".." in path.parts:
            raise InputError(
                f"{pack / 'evidence' / 'fetch-log.jsonl'}: the raw_text_path {name!r} leads out "
                "of the pack; make it a path inside it"
            )
        if (pack / path).is_file():
            yield read_text(pack / path, max_bytes=MAX_SOURCE_BYTES)


def read_open_contradictions(folder: Path) -> list[Contradiction]:
    """The contradictions whose latest resolution, or else whose own status, is `unresolved`."""
    resolutions = read_records(folder / "contradiction-resolutions.jsonl", _Resolution)
    status = {r.contradiction_id: r.status for r in sorted(resolutions, key=_resolved_at)}
    recorded = read_records(folder / "contradictions.jsonl", Contradiction)
    latest = {contradiction.contradiction_id: contradiction for contradiction in recorded}
    return [c for key, c in latest.items() if status.get(key, c.status) == "unresolved"]


def _resolved_at(resolution: _Resolution) -> str:
    return resolution.resolved_at
