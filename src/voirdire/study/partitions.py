"""Seeded splits of an organization's projects into halves, and the pools cut from them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random

from voirdire.study.corpus import Example, split_windows
from voirdire.study.dedup import Boilerplate
from voirdire.study.plan import Admissibility, Windows
from voirdire.study.similarity import Shingles


@dataclass(frozen=True)
class Side:
    """Some projects' rows, deduplicated again among themselves and placed in windows."""

    projects: frozenset[str]
    examples: int
    boilerplate: int
    windows: Mapping[str, list[Example]]

    @cached_property
    def project_counts(self) -> Counter[str]:
        return Counter(example.project for example in self.windows["train"])

    @cached_property
    def file_types(self) -> Counter[str]:
        return Counter(example.file_type for example in self.windows["train"])


@dataclass(frozen=True)
class Split:
    """One seed's two halves, and the measures that admissibility limits."""

    seed: int
    a: Side
    b: Side

    @property
    def smaller_half(self) -> int:
        return min(len(side.windows["train"]) for side in (self.a, self.b))

    @property
    def fewest_projects(self) -> int:
        return min(len(side.project_counts) for side in (self.a, self.b))

    @property
    def largest_share(self) -> float:
        counts = (self.a.project_counts, self.b.project_counts)
        return max(max(c.values()) / c.total() if c else 1.0 for c in counts)

    @cached_property
    def file_type_distance(self) -> float:
        p, q = self.a.file_types, self.b.file_types
        m, n = p.total(), q.total()
        if not m or not n:
            return 1.0
        return sum(abs(p[kind] * n - q[kind] * m) for kind in p | q) / (2 * m * n)

    def admissible(self, limits: Admissibility, training_size: int) -> bool:
        return (
            self.smaller_half >= training_size
            and self.fewest_projects >= limits.min_projects
            and self.largest_share <= limits.max_project_share
            and self.file_type_distance <= limits.max_file_type_distance
        )


class Splitter:
    """Splits one deduplicated organization."""

    def __init__(self, examples: Sequence[Example], windows: Windows, shingles: Shingles) -> None:
        self._examples = examples
        self._windows = windows
        self._boilerplate = Boilerplate(examples, shingles)
        self.windows = split_windows(examples, windows)
        self._train_counts = Counter(example.project for example in self.windows["train"])
        self._sides: dict[frozenset[str], Side] = {}
        self.split = cache(self._split)

    def _split(self, seed: int) -> Split:
        projects = sorted(self._train_counts)
        Random(seed).shuffle(projects)
        halves: tuple[list[str], list[str]] = ([], [])
        sizes = [0, 0]
        for project in projects:
            smaller = int(sizes[1] < sizes[0])
            halves[smaller].append(project)
            sizes[smaller] += self._train_counts[project]
        return Split(seed, *(self._side(frozenset(half)) for half in halves))

    def distinct(self, last_seed: int) -> Iterator[Split]:
        """Splits by seed, passing over one that repeats or mirrors an earlier one."""
        seen = set()
        for seed in range(1, last_seed + 1):
            split = self.split(seed)
            if (halves := frozenset((split.a.projects, split.b.projects))) not in seen:
                seen.add(halves)
                yield split

    def _side(self, projects: frozenset[str]) -> Side:
        if projects not in self._sides:
            rows = [example for example in self._examples if example.project in projects]
            kept = self._boilerplate.without(rows)
            windows = split_windows(kept, self._windows)
            self._sides[projects] = Side(projects, len(rows), len(rows) - len(kept), windows)
        return self._sides[projects]


def equalize(train: Sequence[Example], half: str, seed: int, size: int) -> list[Example]:
    """The first `size` rows of a seeded shuffle."""
    rows = list(train)
    Random(f"equalize/{seed}/{half}").shuffle(rows)
    return rows[:size]
