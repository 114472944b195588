"""Starting a gym: a copy of the bundled one, or an empty one for any subject and scale."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from voirdire.errors import InputError
from voirdire.files.config import read_yaml, validate
from voirdire.files.links import refuse_links_out
from voirdire.files.storage import safe_name, untracked_folder, write_text
from voirdire.gym.folder import CORPUS, GYMS, SETTINGS
from voirdire.gym.results import RESULTS
from voirdire.gym.settings import GymSettings
from voirdire.judges.ranges import Range
from voirdire.suites.items import BUNDLED

PEOPLE = "people"
_WHOLE_SCORES_FROM = 4
"""A scale at least this long, with whole ends, is taken to be one of whole scores."""

_PROMPT = """\
Score the {dimension} of the entry below from {low:g} to {high:g}. Use only the facts given, and \
use the whole scale.

{low:g}: the lowest {dimension} that you could expect to see
{middle:g}: ordinary
{high:g}: the highest that you could expect to see

Name: {{{{ name }}}}
Details: {{{{ enrichment }}}}
Research: {{{{ research }}}}
"""


def start_gym(
    pack: Path,
    name: str,
    *,
    empty: bool,
    dimensions: Sequence[str],
    scale: Range | str | None,
    model: str | None,
) -> Path:
    """Write a new gym and return its folder. Nothing that exists is overwritten."""
    folder = pack / GYMS / safe_name(name, "gym")
    refuse_links_out(pack, folder.relative_to(pack))
    bundled = read_yaml(BUNDLED / PEOPLE / SETTINGS).data
    chosen = {"model": model or bundled["model"], "aliases": bundled["aliases"]}
    if name == PEOPLE and not (empty or dimensions or scale):
        validate(GymSettings, bundled | chosen, "the arguments")
        files = _people(chosen["model"])
    else:
        files = _empty(chosen, list(dimensions) or ["quality"], scale or (0, 10))
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} already exists; give the new gym another name")
    # The settings make it a gym, so they come last.
    for file in sorted(files, key=lambda file: file == SETTINGS):
        write_text(folder / file, files[file])
    untracked_folder(folder / RESULTS)
    return folder


def _people(model: str) -> dict[str, str]:
    source = BUNDLED / PEOPLE
    paths = [source / SETTINGS, source / CORPUS, *source.glob("assessors/*.md")]
    files = {path.relative_to(source).as_posix(): path.read_text("utf-8") for path in paths}
    line = yaml.safe_dump({"model": model}, width=2**16)
    files[SETTINGS] = re.sub(r"(?m)^model: .*\n", lambda _: line, files[SETTINGS])
    return files


def _empty(chosen: dict[str, Any], dimensions: list[str], scale: Range | str) -> dict[str, str]:
    assessors = {name: {"prompt_file": f"assessors/{name}.md"} for name in dimensions}
    draft = validate(
        GymSettings, chosen | {"scale": scale, "assessors": assessors}, "the arguments"
    )
    low, high = draft.scale
    whole = float(low).is_integer() and float(high).is_integer()
    settings = chosen | {
        "scale": [int(low), int(high)] if whole else [low, high],
        "whole_scores": whole and high - low >= _WHOLE_SCORES_FROM,
        "targets": draft.targets.model_dump() | {"spread": round(draft.fifth, 6)},
        "assessors": assessors,
    }
    files = {SETTINGS: yaml.safe_dump(settings, sort_keys=False), CORPUS: ""}
    for name, assessor in assessors.items():
        words = {"dimension": name.replace("_", " "), "middle": (low + high) / 2}
        files[assessor["prompt_file"]] = _PROMPT.format(low=low, high=high, **words)
    return files
