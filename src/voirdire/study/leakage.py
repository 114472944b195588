"""Checks that no pool holds its targets' answers."""

from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.study.corpus import Example
from voirdire.study.design import Design


class Leakage(Strict):
    """One pool against one set of targets."""

    pool: str
    evaluated: str
    targets: int
    leaking: int
    """Targets with a near-copy in the pool."""


def check_leakage(design: Design) -> list[Leakage]:
    """Check every pool against every set of targets that it serves, and refuse a leak.

    Pools are checked before the length refusal, which can only take rows away.
    """
    limits = design.plan.thresholds
    checks, problems = [], []
    for organization in design.organizations:
        foreign = design.foreign_halves(organization)
        rows = {row: None for half in (*organization.halves, *foreign) for row in half.pool}
        near = design.shingles.neighbours(organization.targets, list(rows), limits.leakage_jaccard)
        pairings = [(half, organization.name, organization.targets) for half in foreign]
        for halves in organization.partitions:
            pairings += [(pool, half.label, half.targets) for pool in halves for half in halves]
        for half, evaluated, targets in pairings:
            pool = set(half.pool)
            leaks = {t: copies for t in targets if t in near and (copies := near[t] & pool)}
            checks.append(
                Leakage(
                    pool=half.label, evaluated=evaluated, targets=len(targets), leaking=len(leaks)
                )
            )
            problems += [
                f"the target {target.id!r} has its exact before and after in the pool "
                f"{half.label}; remove one of the two rows"
                for target, copies in leaks.items()
                if any(_same_pair(target, copy) for copy in copies)
            ]
            if len(leaks) / len(targets) > limits.max_leaking_share:
                problems.append(
                    f"{len(leaks)} of {evaluated}'s {len(targets)} targets, such as "
                    f"{next(iter(leaks)).id!r}, have a row with J ≥ {limits.leakage_jaccard} in "
                    f"the pool {half.label}, above the {limits.max_leaking_share:.1%} allowed; "
                    "remove them, or lower thresholds.duplicate_jaccard"
                )
    if problems:
        raise InputError.listing("the leakage check", problems)
    return checks


def _same_pair(one: Example, other: Example) -> bool:
    return (one.before, one.after) == (other.before, other.after)
