"""The plan nearest to the registered one that two corpora can meet."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np

from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.study.corpus import Example, by_change
from voirdire.study.design import clean, targets_of
from voirdire.study.partitions import Split, Splitter
from voirdire.study.plan import Admissibility, Plan, Subset, Thresholds, Windows

TRAIN_SHARE = 0.8
SIZING_SEEDS = 300
SMOKE_EXAMPLES = 600
SMOKE: dict[str, Any] = {
    "k": (1,),
    "runs": 2,
    "training_size": 16,
    # Few processors have fast bfloat16, and 16 rows need small batches to make several steps.
    "lora": {"epochs": 1, "batch": 4, "base_dtype": "float32"},
}
SMOKE_NEW_TOKENS = 128


def propose(
    corpora: Mapping[str, Sequence[Example]],
    files: Mapping[str, str],
    generator: dict[str, Any],
    *,
    smoke: bool,
) -> Plan:
    """Fit windows, N and limits to the corpora; with `smoke`, at a size for a laptop."""
    settings = dict(SMOKE) if smoke else {}
    subset = Subset(max_characters=_short_enough(corpora)) if smoke else Subset()
    cleaned, shingles = clean(corpora, subset, Thresholds().duplicate_jaccard)
    windows = {name: fit_windows(name, rows) for name, rows in corpora.items()}
    splitters = {
        name: Splitter(cleaned[name].examples, windows[name], shingles) for name in corpora
    }

    wanted = {key: settings.get(key, Plan.model_fields[key].default) for key in SMOKE}
    size = min(wanted["training_size"], *map(_training_size, splitters, splitters.values()))
    limits, runs, splits = _fit_limits(splitters, size, wanted["runs"])
    if smoke:
        subset = _fewest_targets(subset, splits)
        generator = {"max_new_tokens": SMOKE_NEW_TOKENS, **generator}
    served = generator.get("model", "").startswith("openai/")
    settings |= {
        "corpora": {name: {"file": files[name], "windows": windows[name]} for name in corpora},
        "generator": generator,
        "k": tuple(k for k in wanted["k"] if k <= size),
        "runs": runs,
        "training_size": size,
        "metrics": ("exact_match", "log_prob") if smoke and not served else ("exact_match",),
        "strip_reference_newlines": any(
            example.after.endswith("\n") for rows in corpora.values() for example in rows
        ),
        "arms": {"adapters": not served or "weights" in generator},
        "subset": subset,
        "admissibility": limits,
    }
    return validate(Plan, settings, "the plan")


def fit_windows(name: str, examples: Sequence[Example]) -> Windows:
    """The registered windows if the rows fill them, or else the day nearest to an 80/20 cut."""
    days = sorted(rows[0].created.date() for rows in by_change(examples).values() for _ in rows)
    usual = Windows()
    if (
        usual.pilot <= days[0] <= days[-1] < usual.end
        and any(usual.train <= day < usual.dev for day in days)
        and any(usual.dev <= day < usual.test for day in days)
    ):
        return usual
    starts = [row for row in range(1, len(days)) if days[row] != days[row - 1]]
    if not starts:
        raise InputError(f"all of {name}'s changes date from {days[0]}, so no day can split them")
    cut = days[min(starts, key=lambda row: abs(row - TRAIN_SHARE * len(days)))]
    end = days[-1] + timedelta(days=1)
    return Windows(pilot=days[0], train=days[0], dev=cut, test=end, end=end)


def _short_enough(corpora: Mapping[str, Sequence[Example]]) -> int | None:
    """The length that leaves each corpus its shortest few hundred examples."""
    if any(len(rows) <= SMOKE_EXAMPLES for rows in corpora.values()):
        return None
    return max(sorted(e.characters for e in rows)[SMOKE_EXAMPLES] for rows in corpora.values())


def _training_size(name: str, splitter: Splitter) -> int:
    """The smaller half's 5th percentile, rounded down to a multiple of 50 where it reaches 50."""
    sizes = [splitter.split(seed).smaller_half for seed in range(1, SIZING_SEEDS + 1)]
    if not (size := int(np.percentile(sizes, 5))):
        raise InputError(
            f"{name} can't be split into two halves with train rows: it needs several projects "
            "whose examples aren't copies or boilerplate of one another"
        )
    return size // 50 * 50 or size


def _looser_limits() -> Iterator[Admissibility]:
    """The registered limits, then looser and looser: file types first, project counts last."""
    usual = Admissibility()
    for projects in range(usual.min_projects, 0, -1):
        for share in range(10, 21):
            for distance in (usual.max_file_type_distance, *(d / 20 for d in range(7, 21))):
                yield Admissibility(
                    min_projects=projects,
                    max_project_share=share / 20,
                    max_file_type_distance=distance,
                )


def _fit_limits(
    splitters: Mapping[str, Splitter], size: int, runs: int
) -> tuple[Admissibility, int, list[Split]]:
    """The tightest limits that give the runs, how many runs that is, and their splits."""
    usual = Admissibility()

    def listed(limits: Admissibility, splitter: Splitter) -> list[Split]:
        splits = splitter.distinct(usual.last_seed)
        return list(islice((s for s in splits if s.admissible(limits, size)), usual.listed))

    candidates = list(_looser_limits())
    for name, splitter in splitters.items():
        if (runs := min(runs, len(listed(candidates[-1], splitter)))) < 2:
            raise InputError(
                f"{name}'s projects split into halves in only one way, and a study needs two "
                "runs or more; add projects to its corpus"
            )
    for limits in candidates:
        lists = [listed(limits, splitter) for splitter in splitters.values()]
        if (shortest := min(map(len, lists))) >= runs:
            break
    chosen = [split for splits in lists for split in splits[:runs]]
    return limits.model_copy(update={"listed": shortest}), runs, chosen


def _fewest_targets(subset: Subset, splits: Sequence[Split]) -> Subset:
    """The fewest targets a project that leave each half enough changes to be read."""
    needed = Thresholds().min_changes
    for count in range(1, needed + 1):
        subset = subset.model_copy(update={"targets_per_project": count})
        if all(len(targets_of(side, subset)) >= needed for s in splits for side in (s.a, s.b)):
            break
    return subset
