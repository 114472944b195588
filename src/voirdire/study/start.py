"""Writes a new study's plan."""

from collections.abc import Sequence
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.files.storage import write_text
from voirdire.study.corpus import Example, read_corpus
from voirdire.study.design import organization_name
from voirdire.study.plan import PLAN_FILE, REGISTERED_MODEL, Generator, Plan
from voirdire.study.plan_text import plan_text
from voirdire.study.proposal import propose

SMOKE_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE_CORPORA = ("harbour.jsonl", "orchard.jsonl")


def start_study(
    folder: Path,
    paths: Sequence[Path],
    *,
    model: str | None,
    base_url: str | None,
    weights: str | None,
    smoke: bool,
    example: bool,
) -> Plan:
    if (folder / PLAN_FILE).exists():
        raise InputError(f"{folder / PLAN_FILE} already exists; edit it, or name another folder")
    if len(paths) != (0 if example else 2):
        raise InputError("give --corpus twice, one file for each organization, or else --example")
    model = model or (SMOKE_MODEL if smoke or example else REGISTERED_MODEL)
    generator = _generator(folder, model, base_url, weights)
    corpora: dict[str, list[Example]] = {}
    files = {}
    for path in _copy_example(folder) if example else paths:
        named, rows = read_corpus(path)
        if (name := organization_name(named or path.stem)) in corpora:
            raise InputError(f"both corpora are {name!r}; a study compares two organizations")
        corpora[name], files[name] = rows, _as_seen_from(folder, path)
    plan = propose(corpora, files, generator, smoke=smoke or example)
    write_text(folder / PLAN_FILE, plan_text(plan))
    return plan


def _generator(
    folder: Path, model: str, base_url: str | None, weights: str | None
) -> dict[str, Any]:
    def located(name: str) -> str:
        """The plan names a model's folder as seen from the study's, not from here."""
        path = Path(name.removeprefix("local/"))
        is_folder = name.startswith("local/") and path.is_dir()
        return f"local/{_as_seen_from(folder, path)}" if is_folder else name

    generator: dict[str, Any] = {"model": located(model), "base_url": base_url}
    if weights:
        generator["weights"] = located(weights)
    if REGISTERED_MODEL not in (model, weights):
        generator["revision"] = None
    validate(Generator, generator, "the generator")
    return generator


def _as_seen_from(folder: Path, path: Path) -> str:
    path, folder = path.absolute(), folder.absolute()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _copy_example(folder: Path) -> list[Path]:
    for name in EXAMPLE_CORPORA:
        text = (package_files("voirdire.study") / "example" / name).read_text(encoding="utf-8")
        if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
            raise InputError(f"{folder / name} already exists; name another folder")
        write_text(folder / name, text)
    return [folder / name for name in EXAMPLE_CORPORA]
