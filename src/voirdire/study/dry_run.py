"""Everything that can be known of a study without a model."""

from pathlib import Path
from statistics import median_high

from voirdire.files.config import Strict
from voirdire.models.protocol import count_characters
from voirdire.result import Result
from voirdire.study.adapters import read_training
from voirdire.study.cost import Cost, estimate_cost
from voirdire.study.design import Organization
from voirdire.study.leakage import Leakage, check_leakage
from voirdire.study.ledger import read_generations
from voirdire.study.lock import open_design
from voirdire.study.pairing import Method, why_unreadable
from voirdire.study.power import Power, project_power
from voirdire.study.schedule import Schedule
from voirdire.study.scoring import exact_match, reference_of
from voirdire.study.setup import make_setup, stored_setup


class CorpusSummary(Strict):
    counts: dict[str, int]
    """The rows read, and how many each stage removed."""
    windows: dict[str, int]
    seeds: list[int]
    targets: int
    unmatchable: int
    """Targets whose reference, given word for word as the reply, would score 0."""
    pool_sizes: dict[str, int]


class Lengths(Strict):
    median: int
    maximum: int


class DryRun(Strict, Result):
    """A study's size, cost and power."""

    locked: bool
    generations: int
    """The registered arms': 4K + 5 a target."""
    distinct_generations: int
    """Those, with identical prompts merged."""
    cost: Cost
    corpora: dict[str, CorpusSummary]
    prompt_characters: dict[int, Lengths]
    """By the number of shots."""
    leakage: list[Leakage]
    sesoi: float
    assumed_discordance: float
    power: list[Power]
    unreadable: list[str]
    """Why no reading could be reached; empty if one could."""
    jobs: dict[str, int]
    """Each job's distinct generations."""


def dry_run(folder: Path) -> DryRun:
    design, lock = open_design(folder)
    plan = design.plan
    leakage = check_leakage(design)
    schedule = Schedule(design, stored_setup(folder, design) or make_setup(design))
    trainings = [read_training(folder, adapter, plan.lora) for adapter in schedule.adapters]
    cost = estimate_cost(schedule, read_generations(folder), trainings)
    unreadable = why_unreadable(design)
    jobs = schedule.jobs()
    lengths: dict[int, list[int]] = {}
    for prompt in (prompt for job in jobs for prompt in job.prompts.values()):
        characters = count_characters(prompt.messages)
        lengths.setdefault(len(prompt.shots), []).append(characters)
    return DryRun(
        locked=lock is not None,
        generations=cost.arms["registered"].generations,
        distinct_generations=cost.arms["registered"].distinct_generations,
        cost=cost,
        corpora={o.name: _summary(o, schedule) for o in design.organizations},
        prompt_characters={
            k: Lengths(median=median_high(sizes), maximum=max(sizes))
            for k, sizes in sorted(lengths.items())
        },
        leakage=leakage,
        sesoi=plan.sesoi,
        assumed_discordance=plan.assumptions.discordance,
        power=[
            project_power(Method(organization, schedule.arms, k), plan)
            for organization in ([] if unreadable else design.organizations)
            for k in (*plan.k, *[0] * plan.arms.adapters)
        ],
        unreadable=unreadable,
        jobs={job.name: len(job.prompts) for job in jobs},
    )


def _summary(organization: Organization, schedule: Schedule) -> CorpusSummary:
    references = [reference_of(target, schedule.design.plan) for target in organization.targets]
    return CorpusSummary(
        counts=organization.corpus.counts,
        windows=organization.windows,
        seeds=[a.seed for a, _ in organization.partitions],
        targets=len(references),
        unmatchable=sum(not exact_match(reference, reference) for reference in references),
        pool_sizes={half.label: len(schedule.pools[half]) for half in organization.halves},
    )
