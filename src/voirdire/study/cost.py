"""What a study costs: generations, training, and hours as a ceiling and as measured."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from voirdire.files.config import Strict
from voirdire.study.adapters import Training
from voirdire.study.ledger import Generation
from voirdire.study.plan import Plan
from voirdire.study.schedule import Arm, Role, Schedule

HOUR = 3600


class ArmCost(Strict):
    generations: int
    distinct_generations: int
    """With identical prompts merged. Only these are generated."""
    ceiling_hours: tuple[float, float]
    """If every planned reply ran to the token budget, at the assumed speeds."""
    measured_hours: float | None
    """The distinct generations at the pace of those made so far."""


class TrainingCost(Strict):
    adapters: int
    steps: int
    rows_seen: int
    measured_hours: float | None


class Cost(Strict):
    arms: dict[str, ArmCost]
    """`registered`, `random_shots`, `adapters` and their `total`."""
    training: TrainingCost
    measured_hours: float | None
    """Generation and training together."""
    measured_on: int
    """How many generations the pace comes from."""


def registered_generations(plan: Plan, targets: int) -> int:
    """At each k, two pools in each run and two foreign pools; and the base: 4K + 5 for two k."""
    return targets * (2 * len(plan.k) * (plan.runs + 1) + 1)


def ceiling_hours(plan: Plan, generations: int) -> tuple[float, float]:
    tokens = generations * plan.generator.max_new_tokens
    speeds = plan.assumptions.tokens_per_second
    return tokens / max(speeds) / HOUR, tokens / min(speeds) / HOUR


def estimate_cost(
    schedule: Schedule, done: Mapping[str, Generation], trainings: Sequence[Training]
) -> Cost:
    plan = schedule.design.plan
    targets = sum(len(organization.targets) for organization in schedule.design.organizations)
    shots = {prompt.fingerprint: arm.k for arm in schedule.arms for prompt in arm.prompts}
    timed = defaultdict(list)
    for fingerprint in shots.keys() & done.keys():
        timed[shots[fingerprint]].append(done[fingerprint].seconds)
    pace = {k: fmean(seconds) for k, seconds in timed.items()}

    def cost(planned: int, chosen: Callable[[Arm], object]) -> ArmCost:
        distinct = {
            prompt.fingerprint for arm in schedule.arms if chosen(arm) for prompt in arm.prompts
        }
        paces = [pace.get(shots[fingerprint]) for fingerprint in distinct]
        return ArmCost(
            generations=planned,
            distinct_generations=len(distinct),
            ceiling_hours=ceiling_hours(plan, planned),
            measured_hours=None if None in paces or not pace else sum(filter(None, paces)) / HOUR,
        )

    arms = {
        "registered": cost(registered_generations(plan, targets), lambda arm: arm.registered),
        "random_shots": cost(
            plan.arms.random_shots * targets * plan.runs * len(plan.k),
            lambda arm: arm.role is Role.RANDOM,
        ),
        "adapters": cost(plan.arms.adapters * targets * plan.runs * 2, lambda arm: arm.adapter),
    }
    arms["total"] = total = cost(sum(arm.generations for arm in arms.values()), lambda _: True)
    training = _training_cost(trainings)
    hours = [total.measured_hours, training.measured_hours if trainings else 0]
    return Cost(
        arms=arms,
        training=training,
        measured_hours=None if None in hours else sum(filter(None, hours)),
        measured_on=sum(map(len, timed.values())),
    )


def _training_cost(trainings: Sequence[Training]) -> TrainingCost:
    steps = sum(training.steps for training in trainings)
    taken = sum(len(training.losses) for training in trainings)
    seconds = sum(training.seconds for training in trainings)
    return TrainingCost(
        adapters=len(trainings),
        steps=steps,
        rows_seen=sum(training.rows * training.lora.epochs for training in trainings),
        measured_hours=steps * seconds / taken / HOUR if taken else None,
    )
