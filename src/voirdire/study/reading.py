"""Reads a finished study from its ledgers, with no model."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from voirdire.errors import InputError
from voirdire.study import ledger
from voirdire.study.adapters import read_training
from voirdire.study.contrasts import Reader, with_holm
from voirdire.study.corpus import Example
from voirdire.study.design import Organization
from voirdire.study.leakage import check_leakage
from voirdire.study.ledger import Generation
from voirdire.study.lock import open_locked
from voirdire.study.pairing import Method, in_every_run, too_many_failed
from voirdire.study.plan import Metric
from voirdire.study.plan_text import departures
from voirdire.study.results import MethodReading, Reading, Sample
from voirdire.study.schedule import Arm, Prompt, Schedule
from voirdire.study.scoring import exact_match, reference_of
from voirdire.study.setup import stored_setup


class Answered(NamedTuple):
    """One target in one arm."""

    arm: Arm
    prompt: Prompt
    generation: Generation
    matches: bool


class Finished:
    """A study in which every arm has every generation. Anything less is refused."""

    def __init__(self, folder: Path) -> None:
        self._design, self._lock = open_locked(folder)
        self._plan = plan = self._design.plan
        resume = f"run: voirdire study run {folder}"
        if not (setup := stored_setup(folder, self._design)):
            raise InputError(f"nothing has been generated under this plan; first {resume}")
        check_leakage(self._design)
        self._schedule = Schedule(self._design, setup)
        self._trainings = {a: read_training(folder, a, plan.lora) for a in self._schedule.adapters}
        self._generations = self._collect(ledger.read_generations(folder), resume)
        self._scores = {metric: self._score_all(metric) for metric in plan.metrics}

    def read(self) -> Reading:
        failed = {p.target: g.failure for p, g in self._generations.items() if g.failure}
        if problems := too_many_failed(self._design, failed):
            raise InputError.listing("this study can't be read", problems)
        kept = {o.name: in_every_run(o) - failed.keys() for o in self._design.organizations}
        families: dict[Metric, list[MethodReading]] = {metric: [] for metric in self._scores}
        for organization in self._design.organizations:
            arms = self._schedule.arms
            retrieval = [Method(organization, arms, k) for k in self._plan.k]
            adapters = Method(organization, arms, 0) if self._plan.arms.adapters else None
            for metric, scores in self._scores.items():
                reader = Reader(self._plan, metric, scores.__getitem__, kept[organization.name])
                families[metric] += reader.read(retrieval, adapters)
        distinct = {p.fingerprint: g for p, g in self._generations.items()}.values()
        setup = self._schedule.setup
        return Reading(
            lock=self._lock.digest,
            locked_at=self._lock.locked_at,
            amendments=self._lock.amendments,
            departures=departures(self._plan),
            model=self._plan.generator.model,
            model_digest=setup.model_digest,
            versions=setup.versions,
            lengths_in=setup.measured_in,
            generations=len(distinct),
            cut_off=sum(generation.cut_off for generation in distinct),
            failures=Counter(generation.failure for generation in distinct if generation.failure),
            skipped_training_steps=sum(training.skipped for training in self._trainings.values()),
            samples={o.name: self._sample(o, kept[o.name]) for o in self._design.organizations},
            readings=[one for family in families.values() for one in with_holm(family)],
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each target in each arm, pointing at its generation in the ledgers."""
        for arm in self._schedule.arms:
            for prompt in arm.prompts:
                yield {
                    "arm": arm.key,
                    "run": arm.position,
                    "id": prompt.target.id,
                    "change_id": prompt.target.change_id,
                    "path": prompt.target.path,
                    "shots": [shot.id for shot in prompt.shots],
                    "shot_jaccard": prompt.shot_jaccard,
                    **{metric: scores.get(prompt) for metric, scores in self._scores.items()},
                    "fingerprint": prompt.fingerprint,
                }

    def answered(self) -> list[Answered]:
        matches = self._scores.get("exact_match") or self._score_all("exact_match")
        return [
            Answered(arm, prompt, self._generations[prompt], bool(matches.get(prompt)))
            for arm in self._schedule.arms
            for prompt in arm.prompts
        ]

    def _collect(self, stored: dict[str, Generation], resume: str) -> dict[Prompt, Generation]:
        found, missing = {}, Counter[str]()
        for arm in self._schedule.arms:
            weights = self._trainings[arm.adapter].weights if arm.adapter else None
            for prompt in arm.prompts:
                if generation := ledger.find(stored, prompt, weights):
                    found[prompt] = generation
                else:
                    missing[arm.job] += 1
        if missing:
            jobs = ", ".join(list(missing)[:4]) + (", …" if len(missing) > 4 else "")
            untrained = sum(not training.weights for training in self._trainings.values())
            raise InputError(
                f"the study is unfinished: {missing.total():,} rows are missing (in {jobs})"
                + (f", and {untrained} adapters aren't trained" if untrained else "")
                + f". A part, such as a smoke run, is never read; to finish it, {resume}"
            )
        if len(versions := ledger.server_versions(self._schedule, stored)) > 1:
            raise InputError(
                f"the ledgers mix the models {', '.join(sorted(versions))}, so they aren't one "
                "experiment; amend generator.revision, and run the study on one of them"
            )
        return found

    def _score_all(self, metric: Metric) -> dict[Prompt, float]:
        scores: dict[Prompt, float] = {}
        for prompt, generation in self._generations.items():
            if generation.failure:
                continue
            if metric == "exact_match":
                reference = reference_of(prompt.target, self._plan)
                scores[prompt] = exact_match(generation.prediction, reference)
            elif generation.log_prob is None:
                raise InputError(f"the row {prompt.fingerprint} has no log_prob; delete its line")
            else:
                scores[prompt] = generation.log_prob
        return scores

    def _sample(self, organization: Organization, kept: set[Example]) -> Sample:
        return Sample(
            examples=len(kept),
            changes=len({target.change_id for target in kept}),
            dropped=len(organization.targets) - len(kept),
            seeds=[a.seed for a, _ in organization.partitions],
            pool_sizes={h.label: len(self._schedule.pools[h]) for h in organization.halves},
        )
