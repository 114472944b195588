"""Scoring the corpus. Whatever the ledger already holds is not asked again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from voirdire.engine.engine import Job, call_shape
from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.gym.blind import blinded
from voirdire.gym.folder import CORPUS, Gym
from voirdire.gym.results import Replies, Results, Run, Scored
from voirdire.judges.prompted import ROLE, PromptedJudge
from voirdire.judges.score import ScoreProfile
from voirdire.models.routes import build_model
from voirdire.suites.items import Item, content_of


@dataclass(frozen=True)
class Session:
    """One assessor on one model, checked and ready to call."""

    assessor: str
    profile: ScoreProfile
    judge: PromptedJudge
    entries: Sequence[Item]
    blind_entries: Sequence[Item]


def prepare(
    gym: Gym, profiles: Sequence[tuple[str, ScoreProfile]], *, blind: bool = False
) -> list[Session]:
    """Find every fault that can be found without a call."""
    if not gym.entries:
        raise InputError(f"{gym.corpus} has no entries; add some with `voirdire gym harvest`")
    wanted = [dimension for _, profile in profiles for dimension in profile.dimensions]
    if not (entries := gym.entries_for(wanted)):
        raise InputError(f"no entry in {gym.corpus} has a range for {' or '.join(wanted)}")
    nameless = {e.id: e for e in _for_each(entries, blinded, gym.corpus)} if blind else {}
    return [_session(gym, assessor, profile, nameless) for assessor, profile in profiles]


def _session(gym: Gym, assessor: str, profile: ScoreProfile, nameless: dict[str, Item]) -> Session:
    build_model(profile, gym.pack)
    judge, entries = profile.judge(gym.pack), gym.entries_for(profile.dimensions)
    _for_each(entries, lambda entry: judge.shown(entry.fields), gym.corpus)
    blind_entries = [nameless[entry.id] for entry in entries] if nameless else []
    return Session(assessor, profile, judge, entries, blind_entries)


def _for_each(entries: Sequence[Item], step: Callable[[Item], Any], corpus: Path) -> list[Any]:
    done, problems = [], []
    for entry in entries:
        try:
            done.append(step(entry))
        except ValueError as error:
            problems.append(f"{entry.where}: {error}")
    if problems:
        raise InputError.listing(corpus, problems)
    return done


async def score_corpus(
    session: Session, results: Results, job: Job, *, for_agreement: bool = False
) -> Run | None:
    """Score the entries and record the run, unless there are none or none was finished."""
    judge, profile, runs = session.judge, session.profile, session.profile.runs
    if not session.entries:
        return None
    job.will_send(results.folder.with_name(CORPUS), judge.models.values())
    async with judge.opened(replace(job, ledgers=results.folder / "ledgers")):
        named = await judge.judge(session.entries, runs)
        blind = await judge.judge(session.blind_entries, runs) if session.blind_entries else None
        engine = judge.engines[ROLE]
        model_digest = engine.digest or engine.ledger.version
        settings = {"address": engine.model.address(), **call_shape(engine.model)}
    done = [entry for entry in session.entries if entry.id in named]
    if not done:
        return None
    blind_done = blind is not None and all(entry.id in blind for entry in done)
    scored = Scored(
        ids=[entry.id for entry in done],
        contents=[content_of(entry) for entry in done],
        named=Replies.of([named[entry.id] for entry in done], profile.dimensions),
        blind=Replies.of([blind[e.id] for e in done], profile.dimensions)
        if blind and blind_done
        else None,
    )
    details = {
        "assessor": session.assessor,
        "version": digest(
            [settings, model_digest, judge.prompts, profile.dimensions, profile.scale]
        ),
        "model": profile.model,
        "model_digest": model_digest,
        "settings": settings,
        "prompt": judge.prompts["prompt"],
        "dimensions": profile.dimensions,
        "scale": profile.scale,
        "at": datetime.now(UTC),
        "for_agreement": for_agreement,
    }
    return results.add(scored, details)
