"""Making a suite with planted failures from good items."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.engine.progress import Progress
from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.files.links import lies_within
from voirdire.files.storage import write_text
from voirdire.judges.pack import Pack
from voirdire.models.routes import takes_fields
from voirdire.models.settings import ModelSettings
from voirdire.seeding.catalogue import Wanted, open_faults
from voirdire.seeding.faults import Rewrite
from voirdire.seeding.planting import Bed, FaultCount, Seeding
from voirdire.seeding.rewriting import rewrite
from voirdire.seeding.source import read_originals
from voirdire.seeding.target import find_target, form_for


async def seed_async(
    items: Path | str | None = None,
    *,
    out: Path | str | None = None,
    profile: str | None = None,
    pack: Path | str = ".",
    claim: str = "claim",
    evidence: str = "evidence",
    expected: str | None = None,
    good: str | None = None,
    bad: str | None = None,
    faults: Sequence[Wanted] = (),
    per_item: int | None = None,
    seed: int = 0,
    model: str | None = None,
    base_url: str | None = None,
    options: Mapping[str, JsonValue] | None = None,
    max_calls: int | None = None,
    overwrite: bool = False,
    progress: bool | Progress = True,
) -> Seeding:
    """Write a suite of the good items in a file, each followed by faulty copies of it.

    Args:
        items: A file of items; by default the profile's suite.
        out: The JSONL file to write; by default `NAME-seeded.jsonl` beside the items.
        profile: The label judge whose columns and labels the suite takes; by default a pack's
            only one.
        pack: The folder with `voirdire.yaml`, your own faults and the ledger.
        claim: The field to plant faults in.
        evidence: The field that supports it.
        expected: The column of known answers, for a file that no profile describes.
        good: The label of a good item; by default the profile's, or `supported`.
        bad: The label of a planted one; by default the profile's first flag, or `unsupported`.
        faults: Names, `python:module:name`, functions or `Rewrite`s; by default all built in.
        per_item: The most faults to keep for one item.
        seed: Decides every random choice.
        model: The model that writes the subtler faults, with its `base_url` and `options`.
        max_calls: Stop after this many requests. Calling it again resumes it.
        overwrite: Replace a different file at `out`. The input is never replaced.
        progress: Whether to show progress on standard error, or where to send it.
    """
    if per_item is not None and per_item < 1:
        raise InputError(f"per_item must be 1 or more, not {per_item}")
    found = Pack(pack)
    name, target = find_target(found, profile)
    if items is None and target is None:
        raise InputError("name a file of good items, or a profile whose suite has some")
    source = target.locate_suite(found.root).path if items is None and target else Path(items or "")
    source = found.root / source if not source.exists() else source
    # A suite that the pack names may lie anywhere, and mustn't choose where a file is written.
    beside = items is not None or lies_within(source.parent, found.root)
    path = _output_path(source, out, source.parent if beside else found.root)
    form = form_for(target, found.root, claim, evidence, expected, good, bad)
    writer = _writer(model, base_url, options)
    with open_faults(
        [faults] if isinstance(faults, str) else faults, found.root, bool(model)
    ) as own:
        originals, left_out = read_originals(source, form, seed)
        bed = Bed(originals, [*own], seed)
        for fault_name, fault in own.items():
            if not isinstance(fault, Rewrite):
                bed.apply(fault_name, fault)
    calls = 0
    if writer:
        with start_job(found.root, max_calls=max_calls, progress=progress) as job:
            await rewrite(bed, [f for f in own.values() if isinstance(f, Rewrite)], writer, job)
        calls = job.budget.calls
    if per_item:
        bed.thin(per_item)
    kept = Counter(planted.fault for plot in bed.planted.values() for planted in plot)
    if not kept:
        reasons = sum(bed.skipped.values(), Counter[str]())
        why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        raise InputError(f"no fault could be planted in {source} ({why}); try other faults")
    _write(path, [json.dumps(row, ensure_ascii=False) for row in bed.rows(form)], overwrite)
    return Seeding(
        path=path,
        profile=name,
        originals=len(originals),
        planted=kept.total(),
        left_out=dict(left_out.most_common()),
        faults={n: FaultCount(planted=kept[n], skipped={**why}) for n, why in bed.skipped.items()},
        calls_made=calls,
        written_by_the_judge=bool(target and target.model == model),
    )


seed = blocking(seed_async)


def _writer(
    model: str | None, base_url: str | None, options: Mapping[str, JsonValue] | None
) -> ModelSettings | None:
    if not model:
        if base_url or options:
            raise InputError("a base URL and options belong to a model; name one with --model")
        return None
    if takes_fields(model):
        raise InputError(f"--model takes a chat model; to use a function, pass --fault {model}")
    settings = {"model": model, "base_url": base_url, "options": options or {}}
    return validate(ModelSettings, settings, "the arguments")


def _output_path(source: Path, out: Path | str | None, folder: Path) -> Path:
    path = Path(out).expanduser() if out else folder / f"{source.stem}-seeded.jsonl"
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input, which is never replaced; choose another --out")
    if path.suffix.lower() != ".jsonl" or path.is_dir():
        raise InputError(
            f"the suite is written as JSON lines, so --out {path} must be a .jsonl file"
        )
    return path


def _write(path: Path, lines: Sequence[str], overwrite: bool) -> None:
    text = "\n".join([*lines, ""])
    if path.exists() and not overwrite:
        if path.read_bytes() != text.encode(errors="backslashreplace"):
            raise InputError(
                f"{path} exists and differs, and may hold your edits; "
                "choose another --out, or pass --overwrite"
            )
    else:
        write_text(path, text)
