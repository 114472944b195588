"""What a plan and its corpora fix between them: the partitions, the pools and the targets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from voirdire.errors import InputError
from voirdire.study.corpus import Example, by_change, read_corpus, rows_digest
from voirdire.study.dedup import deduplicate
from voirdire.study.partitions import Side, Split, Splitter, equalize
from voirdire.study.plan import Plan, Subset
from voirdire.study.similarity import Shingles


@dataclass(frozen=True)
class Cleaned:
    """A corpus after the subset and deduplication."""

    examples: list[Example]
    counts: dict[str, int]
    """The rows read, and how many each stage removed."""
    digest: str
    """Of the rows as read."""


@dataclass(frozen=True, eq=False)
class Half:
    name: str
    """`<organization>-a` or `<organization>-b`."""
    seed: int
    position: int
    """Of its partition among the admissible ones, from 1. Also the training seed."""
    side: Side
    pool: list[Example]
    """Cut to N, before the length refusal."""
    targets: list[Example]

    @property
    def label(self) -> str:
        return f"{self.name}-p{self.seed}"


@dataclass(frozen=True)
class Organization:
    name: str
    corpus: Cleaned
    windows: dict[str, int]
    admissible_seeds: list[int]
    partitions: list[tuple[Half, Half]]

    @property
    def halves(self) -> Iterator[Half]:
        return (half for partition in self.partitions for half in partition)

    @cached_property
    def targets(self) -> list[Example]:
        """Those of any partition, by id."""
        union = {target for half in self.halves for target in half.targets}
        return sorted(union, key=lambda target: target.id)


@dataclass(frozen=True)
class Design:
    plan: Plan
    organizations: list[Organization]
    shingles: Shingles

    @cached_property
    def pool_rows(self) -> list[Example]:
        """The rows in any pool."""
        return list({row: None for o in self.organizations for h in o.halves for row in h.pool})

    def foreign_halves(self, organization: Organization) -> tuple[Half, Half]:
        """The halves of the other organization's first admissible partition."""
        return next(o for o in self.organizations if o is not organization).partitions[0]


def load_design(plan: Plan, folder: Path) -> Design:
    corpora = {}
    for name, corpus in sorted(plan.corpora.items()):
        path = folder / Path(corpus.file).expanduser()
        named, corpora[name] = read_corpus(path)
        if named and organization_name(named) != name:
            raise InputError(f"{path} holds {named!r}, but the plan gives it as {name}'s corpus")
    cleaned, shingles = clean(corpora, plan.subset, plan.thresholds.duplicate_jaccard)
    organizations = [_organization(name, cleaned[name], plan, shingles) for name in corpora]
    return Design(plan, organizations, shingles)


def organization_name(text: str) -> str:
    """Text as a name that is safe in a path."""
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "._") else "-" for c in text.lower())
    return safe.strip("._-")[:40] or "corpus"


def clean(
    corpora: Mapping[str, Sequence[Example]], subset: Subset, threshold: float
) -> tuple[dict[str, Cleaned], Shingles]:
    digests = {name: rows_digest(rows) for name, rows in corpora.items()}
    if len(set(digests.values())) < len(digests):
        raise InputError("the two corpora hold the same rows; the foreign one must be another's")
    shingles = Shingles([example for rows in corpora.values() for example in rows])
    cleaned = {}
    for name, rows in corpora.items():
        formed = [example for example in rows if example.well_formed]
        short = [e for e in formed if e.characters <= (subset.max_characters or e.characters)]
        kept, removed = deduplicate(short, shingles, threshold)
        counts = {
            "read": len(rows),
            "blank_or_lopsided": len(rows) - len(formed),
            "outside_subset": len(formed) - len(short),
            **removed,
        }
        if not kept:
            raise InputError(f"{name} has no examples left after cleaning: {counts}")
        cleaned[name] = Cleaned(kept, counts, digests[name])
    return cleaned, shingles


def targets_of(side: Side, subset: Subset) -> list[Example]:
    if subset.targets_per_project is None:
        return side.windows["dev"]
    taken: Counter[str] = Counter()
    targets = []
    for first, *_ in by_change(side.windows["dev"]).values():
        taken[first.project] += 1
        if taken[first.project] <= subset.targets_per_project:
            targets.append(first)
    return targets


def _organization(name: str, corpus: Cleaned, plan: Plan, shingles: Shingles) -> Organization:
    limits = plan.admissibility
    splitter = Splitter(corpus.examples, plan.corpora[name].windows, shingles)
    windows = {window: len(rows) for window, rows in splitter.windows.items()}
    if empty := [window for window in ("train", "dev") if not windows[window]]:
        raise InputError(f"{name} has no examples in its {empty[0]} window; move the windows")
    splits = splitter.distinct(limits.last_seed)
    admissible = (split for split in splits if split.admissible(limits, plan.training_size))
    listed = list(islice(admissible, limits.listed))
    if len(listed) < limits.listed:
        largest = max(split.smaller_half for split in splitter.distinct(limits.last_seed))
        fix = (
            f"no smaller half has more than {largest:,} train rows, so lower training_size"
            if largest < plan.training_size
            else "lower admissibility.listed or training_size, or loosen the other limits"
        )
        raise InputError(
            f"seeds 1 to {limits.last_seed:,} give {name} {len(listed)} distinct admissible "
            f"partitions, and the plan lists {limits.listed}; {fix}"
        )
    partitions = [
        _halves(name, position, split, plan)
        for position, split in enumerate(listed[: plan.runs], 1)
    ]
    return Organization(name, corpus, windows, [split.seed for split in listed], partitions)


def _halves(organization: str, position: int, split: Split, plan: Plan) -> tuple[Half, Half]:
    def half(name: str, side: Side) -> Half:
        pool = equalize(side.windows["train"], name, plan.seeds.split, plan.training_size)
        if not (targets := targets_of(side, plan.subset)):
            raise InputError(
                f"{name} has no targets in the partition of seed {split.seed}: none of "
                f"{', '.join(sorted(side.projects))} has a dev example; move the windows"
            )
        return Half(name, split.seed, position, side, pool, targets)

    _check_changes(organization, split)
    return half(f"{organization}-a", split.a), half(f"{organization}-b", split.b)


def _check_changes(organization: str, split: Split) -> None:
    a, b = (
        {row.change_id: window for window, rows in side.windows.items() for row in rows}
        for side in (split.a, split.b)
    )
    for change in sorted(a.keys() & b.keys()):
        if a[change] != b[change]:
            problem = f"two windows ({a[change]} and {b[change]})"
        elif a[change] == "dev":
            problem = "both halves"
        else:
            continue
        raise InputError(
            f"{organization}'s change {change!r} lies in {problem} with the seed {split.seed}, "
            "as it spans projects. If each project numbers its own changes, put the project in "
            "change_id; otherwise keep its rows from one project only"
        )
