"""A gym's folder in the pack: its settings, its corpus and its assessors as `score` profiles."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from voirdire.admission.layout import declared_group, is_held_out
from voirdire.errors import InputError, suggest
from voirdire.files.config import read_yaml, validate
from voirdire.files.links import refuse_links_out
from voirdire.files.storage import file_digest
from voirdire.files.tables import read_rows
from voirdire.gym.results import RESULTS
from voirdire.gym.settings import GymSettings
from voirdire.judges.pack import with_overrides
from voirdire.judges.score import METRICS, ScoreProfile, read_ranges
from voirdire.judges.template import read_prompt_file
from voirdire.suites.items import Item, read_suite

GYMS = "gyms"
SETTINGS = "gym.yaml"
CORPUS = "corpus.jsonl"
_ENTRY_FIELDS = ("name", "enrichment", "research")


def gym_names(pack: Path) -> list[str]:
    return sorted(path.parent.name for path in pack.glob(f"{GYMS}/*/{SETTINGS}"))


class Gym:
    """`<pack>/gyms/<name>`. A pack with one gym needs no name."""

    def __init__(self, pack: Path | str, name: str | None = None) -> None:
        self.pack = Path(pack).expanduser()
        if (self.pack / SETTINGS).exists() and (here := self.pack.resolve()).parent.name == GYMS:
            self.pack, name = here.parent.parent, name or here.name
        self.name = _choose(gym_names(self.pack), name, self.pack)
        self.folder = self.pack / GYMS / self.name
        refuse_links_out(self.pack, f"{GYMS}/{self.name}/{RESULTS}")
        self.corpus = self.folder / CORPUS
        document = read_yaml(self.folder / SETTINGS)
        self.settings = document.validate(GymSettings, document.data)
        self.corpus_digest = file_digest(self.corpus) if self.corpus.is_file() else None
        """Taken now, since the file may be edited while a run goes on."""

    @cached_property
    def entries(self) -> Sequence[Item]:
        """The entries to tune on: all but those that `holdout` keeps for `calibrate`."""
        if (holdout := self.settings.holdout) is None:
            return self.all_entries
        return [e for e in self.all_entries if not is_held_out(declared_group(e), holdout)]

    @cached_property
    def all_entries(self) -> Sequence[Item]:
        """The corpus, checked whole. A new gym's is empty."""
        if not next(read_rows(self.corpus), None):
            return []
        dimensions, scale = self.settings.all_dimensions(), self.settings.scale

        def read_expected(value: Any) -> Any:
            return read_ranges(value, dimensions, scale)

        return read_suite(self.corpus, read_expected, {}, _ENTRY_FIELDS).items

    def entries_for(self, dimensions: Sequence[str]) -> list[Item]:
        """The entries that have a range on any of the dimensions."""
        return [
            entry for entry in self.entries if not ranges_of(entry).keys().isdisjoint(dimensions)
        ]

    def assessors(self, wanted: str | Sequence[str] | None = None) -> list[str]:
        """Assessors by their own names or their dimensions'; all of them if none is named."""
        known = {name: name for name in self.settings.assessors}
        for name in self.settings.assessors:
            known = dict.fromkeys(self.settings.dimensions_of(name), name) | known
        wanted = [wanted] if isinstance(wanted, str) else wanted or list(self.settings.assessors)
        for name in wanted:
            if name not in known:
                hint = suggest(name, list(self.settings.assessors))
                raise InputError(f"the gym {self.name} has no assessor {name!r}; {hint}")
        return list(dict.fromkeys(known[name] for name in wanted))

    def prompt(self, assessor: str) -> str | None:
        file = self._prompt_file(assessor)
        return read_prompt_file(self.pack, file) if file else None

    def _prompt_file(self, assessor: str) -> str | None:
        file = self.settings.assessors[assessor].prompt_file
        return f"{GYMS}/{self.name}/{file}" if file else None

    def profile(
        self, assessor: str, model: str | None = None, overrides: Mapping[str, Any] | None = None
    ) -> ScoreProfile:
        """An assessor as a profile, whose suite is the corpus and whose bars are the targets."""
        settings, own = self.settings, self.settings.assessors[assessor]
        dimensions, corpus = settings.dimensions_of(assessor), f"{GYMS}/{self.name}/{CORPUS}"
        if own.function:
            caller = settings.function_settings(own.function)
        else:
            caller = settings.model_settings(model)
        profile = {
            "prompt_file": self._prompt_file(assessor),
            "system": own.system,
            "dimensions": dimensions,
            "other_dimensions": [d for d in settings.all_dimensions() if d not in dimensions],
            "scale": settings.scale,
            "band": settings.band,
            "whole_scores": settings.whole_scores,
            "suite": corpus,
            "tuned_on": corpus,
            "holdout": settings.holdout,
            "bars": {metric: settings.target(metric) for metric in METRICS},
        }
        valid = validate(ScoreProfile, caller | profile, f"the assessor {assessor}")
        return cast(ScoreProfile, with_overrides(valid, overrides or {}))


def assessor_profile(pack: Path, name: str, overrides: Mapping[str, Any]) -> ScoreProfile | None:
    """The assessor called `name` or `gym.name`, if one of the pack's gyms has it."""
    found = [
        (gym, assessor)
        for gym in (Gym(pack, gym_name) for gym_name in gym_names(pack))
        for assessor in gym.settings.assessors
        if name in (assessor, f"{gym.name}.{assessor}")
    ]
    if len(found) > 1:
        names = " or ".join(f"{gym.name}.{assessor}" for gym, assessor in found)
        raise InputError(f"several gyms have an assessor {name}; write {names}")
    if not found:
        return None
    gym, assessor = found[0]
    return gym.profile(assessor, overrides.get("model"), {**overrides, "model": None})


def ranges_of(entry: Item) -> dict[str, tuple[float, float]]:
    return cast("dict[str, tuple[float, float]]", entry.expected)


def _choose(names: Sequence[str], wanted: str | None, pack: Path) -> str:
    if not names:
        raise InputError(f"{pack.resolve()} has no gym; run `voirdire gym init`, or use --pack")
    if wanted is None and len(names) > 1:
        raise InputError(f"this pack has several gyms; pass --gym with one of: {', '.join(names)}")
    if wanted is not None and wanted not in names:
        raise InputError(f"this pack has no gym {wanted!r}; {suggest(wanted, names)}")
    return wanted or names[0]
