"""Every arm's prompts, and the jobs that generate each distinct one once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random
from typing import NamedTuple

from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.models.protocol import Message
from voirdire.study.bm25 import Retriever
from voirdire.study.corpus import Example, rows_digest
from voirdire.study.design import Design, Half, Organization
from voirdire.study.prompts import PROMPT_DIGEST, messages
from voirdire.study.setup import Setup

Shots = Mapping[Example, tuple[Example, ...]]


class Role(StrEnum):
    BASE = "base"
    OWN = "own"
    SIBLING = "sibling"
    FOREIGN = "foreign"
    RANDOM = "random"
    """Shots drawn at random from the target's own pool."""


@dataclass(frozen=True, eq=False)
class Adapter:
    """One half's adapter, known by everything that its training depends on."""

    half: Half
    rows: list[Example]
    identity: str

    @property
    def name(self) -> str:
        return f"{self.half.label}-{self.identity[:12]}"

    @property
    def job(self) -> str:
        return f"adapter-{self.half.label}"


@dataclass(slots=True, eq=False)
class Prompt:
    target: Example
    shots: tuple[Example, ...]
    """Best first."""
    adapter: Adapter | None
    fingerprint: str
    """Of the generator's signature, the adapter and the messages."""
    arm: str
    """The first arm that needs it."""
    shot_jaccard: float | None = None

    @property
    def messages(self) -> list[Message]:
        return messages(self.target, self.shots)


@dataclass(frozen=True)
class Arm:
    """One way of answering one set of targets."""

    key: str
    job: str
    organization: str
    position: int | None
    """Of its run; None for the arms that all runs share."""
    role: Role
    k: int
    """0 for the base and the adapters."""
    prompts: list[Prompt]
    adapter: Adapter | None = None

    @property
    def registered(self) -> bool:
        """Whether it counts among the registered 4K + 5 generations a target."""
        return self.adapter is None and self.role is not Role.RANDOM


@dataclass
class Job:
    """Work that one process can do alone, into a ledger of its own."""

    name: str
    adapter: Adapter | None
    prompts: dict[str, Prompt] = field(default_factory=dict)


class _Scope(NamedTuple):
    """The targets of one half, or of the whole organization."""

    organization: str
    half: Half | None
    targets: list[Example]


class Schedule:
    """The arms of a design, for a generator that refuses some rows as too long."""

    def __init__(self, design: Design, setup: Setup) -> None:
        self.design = design
        self._plan = design.plan
        self.setup = setup
        too_long = set(setup.too_long)
        self._prompts: dict[tuple[object, ...], Prompt] = {}
        self.pools = {
            half: [row for row in half.pool if row.digest not in too_long]
            for organization in design.organizations
            for half in organization.halves
        }
        for half, pool in self.pools.items():
            if len(pool) < max(self._plan.k):
                raise InputError(
                    f"the length refusal leaves {len(pool)} rows in the pool {half.label}, too few "
                    f"for k = {max(self._plan.k)}; raise thresholds.max_tokens"
                )
        targets = [target for o in design.organizations for target in o.targets]
        self._retriever = Retriever([*design.pool_rows, *targets])
        self.arms = [arm for o in design.organizations for arm in self._arms(o)]
        self._measure_shots()

    @property
    def adapters(self) -> list[Adapter]:
        return list({arm.adapter: None for arm in self.arms if arm.adapter})

    def jobs(self, limit: int | None = None) -> list[Job]:
        """Each distinct prompt, in the first job that needs it.

        With a limit, a smoke run: each arm's first targets in the first run, and of the adapters
        only the first, with no prompts.
        """
        jobs: dict[str, Job] = {}
        seen = set()
        for arm in self.arms:
            if limit and (arm.adapter or arm.position not in (None, 1)):
                continue
            job = jobs.setdefault(arm.job, Job(arm.job, arm.adapter))
            for prompt in arm.prompts[:limit]:
                if prompt.fingerprint not in seen:
                    seen.add(prompt.fingerprint)
                    job.prompts[prompt.fingerprint] = prompt
        timed = [Job(adapter.job, adapter) for adapter in self.adapters[: bool(limit)]]
        return [*jobs.values(), *timed]

    def _arms(self, organization: Organization) -> Iterator[Arm]:
        shared = _Scope(organization.name, None, organization.targets)
        yield self._arm(shared, "base", Role.BASE)
        for pool in self.design.foreign_halves(organization):
            shots = self._nearest(pool, organization.targets)
            for k in self._plan.k:
                yield self._arm(shared, f"retrieval-k{k}:{pool.name}", Role.FOREIGN, shots, k)
        for halves in organization.partitions:
            for pool in halves:
                yield from self._pool_arms(organization.name, pool, halves)

    def _pool_arms(self, organization: str, pool: Half, halves: Sequence[Half]) -> Iterator[Arm]:
        """What one pool, and the adapter trained on it, do in their run."""
        shots = self._nearest(pool, [target for half in halves for target in half.targets])
        adapter = self._adapter(pool) if self._plan.arms.adapters else None
        for half in halves:
            scope = _Scope(organization, half, half.targets)
            role = Role.OWN if half is pool else Role.SIBLING
            for k in self._plan.k:
                yield self._arm(scope, f"retrieval-k{k}:{pool.name}", role, shots, k)
            if adapter:
                yield self._arm(scope, f"adapter:{pool.name}", role, adapter=adapter)
            if self._plan.arms.random_shots and half is pool:
                drawn = self._random(pool)
                for k in self._plan.k:
                    yield self._arm(scope, f"random-k{k}:{pool.name}", Role.RANDOM, drawn, k)

    def _arm(
        self,
        scope: _Scope,
        source: str,
        role: Role,
        shots: Shots | None = None,
        k: int = 0,
        adapter: Adapter | None = None,
    ) -> Arm:
        organization, half, targets = scope
        key = f"{source}|{half.name if half else organization}"
        job = f"halves-{organization}-p{half.seed}" if half else f"shared-{organization}"
        prompts = [self._prompt(key, t, shots[t][:k] if shots else (), adapter) for t in targets]
        position = half.position if half else None
        return Arm(
            key, adapter.job if adapter else job, organization, position, role, k, prompts, adapter
        )

    def _nearest(self, pool: Half, targets: Sequence[Example]) -> Shots:
        return self._retriever.search(self.pools[pool], targets, max(self._plan.k))

    def _random(self, half: Half) -> Shots:
        pool, seed = self.pools[half], f"random-shots/{self._plan.seeds.random_shots}/{half.seed}"
        return {
            target: tuple(Random(f"{seed}/{target.id}").sample(pool, max(self._plan.k)))
            for target in half.targets
        }

    def _adapter(self, half: Half) -> Adapter:
        rows, settings = self.pools[half], self._plan.lora.model_dump()
        identity = [self.setup.model_digest, settings, half.position, rows_digest(rows)]
        return Adapter(half, rows, digest([*identity, PROMPT_DIGEST]))

    def _prompt(
        self, arm: str, target: Example, shots: tuple[Example, ...], adapter: Adapter | None
    ) -> Prompt:
        if (key := (target, shots, adapter)) not in self._prompts:
            # A log-probability belongs to the reference as well as to the prompt.
            scored = target.after if "log_prob" in self._plan.metrics else None
            source = [self.setup.signature, adapter and adapter.identity]
            shape = [source, messages(target, shots), scored]
            self._prompts[key] = Prompt(target, shots, adapter, digest(shape), arm)
        return self._prompts[key]

    def _measure_shots(self) -> None:
        prompts = self._prompts.values()
        pairs = list({(prompt.target, shot) for prompt in prompts for shot in prompt.shots})
        values = self.design.shingles.jaccard([a for a, _ in pairs], [b for _, b in pairs])
        similarity = dict(zip(pairs, values, strict=True))
        for prompt in prompts:
            prompt.shot_jaccard = max(
                (similarity[prompt.target, shot] for shot in prompt.shots), default=None
            )
