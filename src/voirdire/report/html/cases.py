"""Judged items as the entries of a listing, whatever the judge's kind."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from typing import Any

from voirdire.judges.cases import Case, Judgement
from voirdire.judges.judge import Judge
from voirdire.judges.profile import Profile
from voirdire.judges.text import as_text
from voirdire.report.blocks import Text
from voirdire.report.html.listing import MOST_ITEMS, Entry, Listing
from voirdire.suites.items import Item

MISS = Text("miss", "bad")
FAILURE = Text("no verdict", "unsure")
RIGHT = Text("right", "good")


def said(profile: Profile, judgement: Judgement) -> str:
    if judgement.failure:
        return f"no verdict ({judgement.failure})"
    return profile.describe(judgement.verdict)


def worst_run(profile: Profile, case: Case) -> Judgement:
    return max(case.judgements, key=lambda judgement: profile.badness(case, judgement))


def outcome_of(profile: Profile, case: Case) -> Text:
    if any(not j.failure and profile.severity(case, j.verdict) for j in case.judgements):
        return MISS
    return FAILURE if any(j.failure for j in case.judgements) else RIGHT


def reasons(profile: Profile, judgements: Sequence[Judgement]) -> Iterator[tuple[str, str]]:
    """What the judge said in each run, and under each probe."""
    for run, judgement in enumerate(judgements, 1):
        if len(judgements) == 1:
            yield "reason", judgement.reason
        else:
            yield f"run {run}", _with_reason(said(profile, judgement), judgement)
        for name, part in (judgement.parts or {}).items():
            verdict = said(profile, part) if part.failure else as_text(part.verdict)
            yield name, _with_reason(verdict, part)


def _with_reason(verdict: str, judgement: Judgement) -> str:
    return f"{verdict}: {judgement.reason}" if judgement.reason else verdict


def case_listing(
    profile: Profile,
    cases: Sequence[Case],
    items: Sequence[Item] = (),
    judge: Judge | None = None,
) -> Listing:
    """With no items or no judge, as from a receipt alone, the texts or the calls are left out."""
    judged = [case for case in cases if case.judgements]
    by_id = {item.id: item for item in items}

    def badness(case: Case) -> float:
        return sum(profile.badness(case, judgement) for judgement in case.judgements)

    def entry(case: Case) -> Entry:
        item = by_id.get(case.id)
        fields: Mapping[str, Any] = judge.seen(item) if judge and item else {}
        return Entry(
            case.id,
            outcome_of(profile, case),
            [
                profile.describe(case.expected),
                said(profile, worst_run(profile, case)),
                case.category or "",
            ],
            fields,
            [*reasons(profile, case.judgements)],
            {"": judge.exchanges(item, len(case.judgements))} if judge and item else {},
        )

    entries = map(entry, nlargest(MOST_ITEMS, judged, key=badness))
    return Listing(["expected", "judged", "category"], entries, len(judged))
