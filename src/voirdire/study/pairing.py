"""Lining up an organization's arms, example by example, in each of its runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from statistics import fmean

from voirdire.models.protocol import Cause
from voirdire.stats.panel import Pair, Panel, TooFewError
from voirdire.study.corpus import Example
from voirdire.study.design import Design, Organization
from voirdire.study.schedule import Arm, Prompt, Role

Score = Callable[[Prompt], float]


def in_every_run(organization: Organization) -> set[Example]:
    return set.intersection(*({*a.targets, *b.targets} for a, b in organization.partitions))


def too_many_dropped(organization: Organization, kept: int, ceiling: float) -> str | None:
    union = len(organization.targets)
    if (union - kept) / union <= ceiling:
        return None
    return (
        f"{union - kept:,} of {organization.name}'s {union:,} targets aren't scored in every arm "
        f"of every run, above the {ceiling:.1%} that thresholds.max_dropped_share allows"
    )


def too_many_failed(design: Design, failed: Mapping[Example, str]) -> list[str]:
    """The refusals that reading meets, given the cause for each target that lacks a reply."""
    problems, ceiling = [], design.plan.thresholds.max_dropped_share
    for organization in design.organizations:
        kept = in_every_run(organization) - failed.keys()
        if problem := too_many_dropped(organization, len(kept), ceiling):
            causes = Counter(failed[t] for t in organization.targets if t in failed)
            fix = "Amend that limit, or the plan"
            if Cause.CONTEXT in causes and design.plan.generator.served:
                fix = "Give the server a longer context and run the study again, or amend the plan"
            listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
            problems.append(f"{problem} (no reply: {listed or 'none'}). {fix}")
    return problems


def why_unreadable(design: Design) -> list[str]:
    """The refusals that reading would meet, whatever the model answers."""
    limits, problems = design.plan.thresholds, []
    for organization in design.organizations:
        kept = in_every_run(organization)
        if problem := too_many_dropped(organization, len(kept), limits.max_dropped_share):
            problems.append(problem)
        try:
            panel(organization, kept, lambda *_: 0, limits.min_changes)
        except TooFewError as error:
            problems.append(
                f"in {organization.name}, {error}; widen the dev window, or lower "
                "thresholds.min_changes"
            )
    return problems


def panel(
    organization: Organization,
    kept: Collection[Example],
    difference: Callable[[int, Example], float],
    min_changes: int,
) -> Panel:
    """The kept targets' differences, given by the run's position and the target."""
    runs = [
        [
            Pair(target.id, target.change_id, side, difference(half.position, target))
            for side, half in enumerate(halves)
            for target in half.targets
            if target in kept
        ]
        for halves in organization.partitions
    ]
    return Panel.of(runs, min_changes)


class Method:
    """One organization's prompts for retrieval at one k or, at k = 0, for the adapters."""

    def __init__(self, organization: Organization, arms: Sequence[Arm], k: int) -> None:
        self.organization = organization
        self.name = f"retrieval-k{k}" if k else "adapters"
        self.k = k
        self._prompts: dict[tuple[Role, int | None, Example], list[Prompt]] = defaultdict(list)
        self.roles: dict[Role, None] = {}
        for arm in arms:
            if arm.organization == organization.name and (arm.k == k or arm.role is Role.BASE):
                self.roles[arm.role] = None
                for prompt in arm.prompts:
                    self._prompts[arm.role, arm.position, prompt.target].append(prompt)

    def prompts(self, role: Role, position: int, target: Example) -> list[Prompt]:
        """One prompt, or for the foreign role one from each foreign pool."""
        shared = role in (Role.BASE, Role.FOREIGN)
        return self._prompts[role, None if shared else position, target]

    def score(self, role: Role, position: int, target: Example, score: Score) -> float:
        prompts = self.prompts(role, position, target)
        return sum(map(score, prompts)) / len(prompts)

    def mean(self, role: Role, kept: Collection[Example], score: Score) -> float:
        """Pooled within each run, then averaged over the runs."""
        return fmean(self.score(role, run, target, score) for run, target in self.cells(kept))

    def contrast(
        self, first: Role, second: Role, kept: Collection[Example], score: Score, min_changes: int
    ) -> Panel:
        def difference(run: int, target: Example) -> float:
            return self.score(first, run, target, score) - self.score(second, run, target, score)

        return panel(self.organization, kept, difference, min_changes)

    def near_duplicates(self, kept: Collection[Example], threshold: float) -> set[Example]:
        """Targets with an own or sibling shot this similar to them, in any run."""
        return {
            target
            for run, target in self.cells(kept)
            for role in (Role.OWN, Role.SIBLING)
            for prompt in self.prompts(role, run, target)
            if (prompt.shot_jaccard or 0) >= threshold
        }

    def cells(self, kept: Collection[Example]) -> Iterator[tuple[int, Example]]:
        for half in self.organization.halves:
            yield from ((half.position, target) for target in half.targets if target in kept)
