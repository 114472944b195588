"""The checks that need no model: sources, quotations, contradictions and repeats."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cache

from voirdire.judges.review.findings import Category, Claim, Fault, Severity
from voirdire.review.evidence import CitingClaim, Evidence, Source

SUBSTANTIVE_CHARACTERS = 40
SHORTEST_QUOTATION = 8
SMALLEST_CLUSTER = 3
LONGEST_PLAIN_BRIEF = 600
DAYS_A_MONTH = 30.44

# research-os writes these: the first into a new brief, the second between and after excerpts.
_BRIEF_PLACEHOLDER = "This section has not been gathered yet"
_ELLIPSIS = "…"

_TAG = re.compile(r"</?[A-Za-z!][^<>]*>")
_WORD = re.compile(r"\w+")
_YEAR = re.compile(r"\b(1[5-9]|20)\d\d\b")

_ACTIONS = {
    Category.UNSUPPORTED: "Fetch a cited source, or withdraw the claim.",
    Category.UNGROUNDED: "Quote the source exactly, or withdraw the claim.",
    Category.OVERGENERALIZED: "State where the claim holds.",
    Category.MISSING_NOT: "State what the claim doesn't cover.",
    Category.SOURCE_QUALITY: "Cite a stronger source, or lower the confidence.",
    Category.MONOPOLY: "Cite a second publisher.",
    Category.STALE: "Cite a newer source.",
    Category.CONTRADICTION: "Resolve the contradiction, or record why it stays.",
    Category.OVERPRODUCTION: "Keep one of these claims.",
    Category.HIDDEN_SYNTHESIS: "Trace each statement in the brief to a claim.",
}


def structural_faults(
    claims: Sequence[CitingClaim], evidence: Evidence, today: date
) -> list[Fault]:
    """Every fault that the records alone show."""
    quotations = _Quotations(evidence)
    faults: list[Fault] = []
    for claim in claims:
        sources = [evidence.sources[s] for s in _cited(claim) if s in evidence.sources]
        if not sources:
            summary = "No cited source has both a card and a successful fetch."
            faults.append(_fault(Category.UNSUPPORTED, "block", [claim], summary))
        elif problem := quotations.problem(claim):
            faults.append(_fault(Category.UNGROUNDED, "block", [claim], problem))
        faults += _wording(claim)
        faults += _sourcing(claim, sources, evidence, today)
    faults += _contradictions(claims, evidence)
    faults += _repeats(claims)
    brief = evidence.brief
    if claims and len(brief) > LONGEST_PLAIN_BRIEF and _BRIEF_PLACEHOLDER not in brief:
        summary = "brief.md already holds prose, which may conclude more than the claims do."
        faults.append(_fault(Category.HIDDEN_SYNTHESIS, "warn", claims, summary))
    return faults


class _Quotations:
    """Finds a claim's excerpt in its sources, flattening each source once."""

    def __init__(self, evidence: Evidence) -> None:
        self._sources = evidence.sources
        self._texts = cache(self._flat_texts)

    def problem(self, claim: CitingClaim) -> str | None:
        cited = [source_id for source_id in _cited(claim) if source_id in self._sources]
        ledgers = [ledger for source_id in cited if (ledger := self._sources[source_id].excerpts)]
        if claim.evidence_excerpt_ids and ledgers:
            texts = []
            for excerpt_id in claim.evidence_excerpt_ids:
                if not (
                    found := [ledger[excerpt_id] for ledger in ledgers if excerpt_id in ledger]
                ):
                    return f"The excerpt {excerpt_id} is in no cited source."
                texts.append(_flatten(found[0]))
        elif not (texts := [text for source_id in cited for text in self._texts(source_id)]):
            return "No cited source's text is in the pack, so the excerpt can't be checked."
        pieces = claim.evidence_excerpt.split(_ELLIPSIS)
        parts = [flat for piece in pieces if (flat := _flatten(piece))]
        if max(map(len, parts), default=0) < SHORTEST_QUOTATION and parts != texts:
            return "The excerpt is too short to identify a passage."
        # In a quotation, the <T> of `Vec<T>` is text, which its page spells `&lt;T&gt;`.
        readings = ({_flatten(piece), _flatten(html.escape(piece))} for piece in pieces)
        if not all(any(form in text for form in forms for text in texts) for forms in readings):
            return "The excerpt is not in the cited source."
        return None

    def _flat_texts(self, source_id: str) -> list[str]:
        source = self._sources[source_id]
        return [_flatten(text) for text in (*source.texts, *source.excerpts.values())]


def _flatten(text: str) -> str:
    """Text without markup, case or white space, none of which a quotation need keep."""
    return "".join(html.unescape(_TAG.sub("", text)).casefold().split())


def _wording(claim: Claim) -> Iterator[Fault]:
    if claim.scope is None and len(claim.asserts) > SUBSTANTIVE_CHARACTERS:
        yield _fault(Category.OVERGENERALIZED, "warn", [claim], "The claim has no scope.")
    if claim.disclaims is None:
        yield _fault(Category.MISSING_NOT, "info", [claim], "The claim disclaims nothing.")


def _sourcing(
    claim: Claim, sources: Sequence[Source], evidence: Evidence, today: date
) -> Iterator[Fault]:
    cards = [source.card for source in sources]
    kinds = {card.source_type for card in cards}
    if claim.confidence == "high" and kinds and kinds <= {"forum", "unknown"}:
        summary = "High confidence rests on forum or unknown sources alone."
        yield _fault(Category.SOURCE_QUALITY, "warn", [claim], summary)
    publishers = {(card.publisher or "").strip().casefold() for card in cards}
    if len(cards) > 1 and len(publishers) == 1 and "" not in publishers:
        waived = evidence.one_publisher_waived
        summary = f"Every cited source is from {cards[0].publisher}{' (waived)' * waived}."
        yield _fault(Category.MONOPOLY, "info" if waived else "warn", [claim], summary)
    if limit := evidence.max_source_age_months:
        for card in cards:
            published = _latest_date(card.published_at or "")
            if published and (today - published).days > limit * DAYS_A_MONTH:
                summary = f"{card.source_id} ({card.published_at}) is over {limit} months old."
                yield _fault(Category.STALE, "warn", [claim], summary)


def _latest_date(text: str) -> date | None:
    """The date that a page gave; for any but an ISO date, the end of the year that it names."""
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        year = _YEAR.search(text)
        return date(int(year[0]), 12, 31) if year else None


def _contradictions(claims: Sequence[Claim], evidence: Evidence) -> Iterator[Fault]:
    by_id = {claim.claim_id: claim for claim in claims}
    for contradiction in evidence.open_contradictions:
        severity: Severity = "block" if contradiction.severity in ("high", "blocking") else "warn"
        summary = f"The contradiction {contradiction.contradiction_id} is unresolved."
        for claim_id in contradiction.claim_ids:
            if claim_id in by_id:
                yield _fault(Category.CONTRADICTION, severity, [by_id[claim_id]], summary)


def _repeats(claims: Sequence[Claim]) -> Iterator[Fault]:
    clusters = defaultdict(list)
    for claim in claims:
        clusters[tuple(_WORD.findall(claim.asserts.casefold()))].append(claim)
    for cluster in clusters.values():
        if len(cluster) >= SMALLEST_CLUSTER:
            summary = f"{len(cluster)} claims assert the same thing."
            yield _fault(Category.OVERPRODUCTION, "warn", cluster, summary)


def _cited(*claims: Claim) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source_id for claim in claims for source_id in claim.source_ids))


def _fault(category: Category, severity: Severity, claims: Sequence[Claim], summary: str) -> Fault:
    claim_ids = tuple(claim.claim_id for claim in claims)
    quoted = claims[0].evidence_excerpt if category is Category.UNGROUNDED else claims[0].asserts
    action = _ACTIONS[category]
    return Fault(
        "heuristic", category, severity, claim_ids, _cited(*claims), summary, quoted, action, "high"
    )
