"""Judged items as the entries of a listing, whatever the judge's kind."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from voirdire.judges.cases import Case, Judgement
from voirdire.judges.judge import Judge
from voirdire.judges.probing import Prober
from voirdire.judges.profile import Profile
from voirdire.report.blocks import Text
from voirdire.report.html.listing import MOST_ITEMS, Entry, Listing
from voirdire.suites.items import Item

COLUMNS = ("expected", "judged", "category")
MISS = Text("miss", "bad")
FAILURE = Text("no verdict", "unsure")
RIGHT = Text("right", "good")


def said(profile: Profile, judgement: Judgement) -> str:
    if judgement.failure:
        return f"no verdict ({judgement.failure})"
    return profile.describe(judgement.verdict)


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
            yield name, _with_reason(said(profile, part), part)


def _with_reason(verdict: str, judgement: Judgement) -> str:
    return f"{verdict}: {judgement.reason}" if judgement.reason else verdict


def case_entry(profile: Profile, case: Case, item: Item | None, judge: Judge | None) -> Entry:
    """With no item or no judge, as from a receipt alone, the texts and the calls are left out."""
    verdict = said(profile, profile.worst_run(case))
    cells = [profile.describe(case.expected), verdict, case.category or ""]
    notes = [*reasons(profile, case.judgements)]
    if not (item and judge):
        return Entry(case.id, outcome_of(profile, case), cells, {}, notes)
    if prober := Prober.of(profile, judge):
        calls = prober.exchanges(item, case.judgements)
    else:
        calls = {"": judge.exchanges(item, len(case.judgements))}
    return Entry(case.id, outcome_of(profile, case), cells, judge.seen(item), notes, calls)


def case_listing(
    profile: Profile, cases: Sequence[Case], items: Sequence[Item], judge: Judge | None
) -> Listing:
    judged = [case for case in cases if case.judgements]
    by_id = {item.id: item for item in items}

    worst = nlargest(MOST_ITEMS, judged, key=profile.total_badness)
    entries = (case_entry(profile, case, by_id.get(case.id), judge) for case in worst)
    return Listing(COLUMNS, entries, len(judged))
