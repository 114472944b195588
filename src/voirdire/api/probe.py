"""Measuring what moves a judge's verdict and shouldn't."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from voirdire.admission.assessment import count_failures
from voirdire.admission.exam import Exam, set_exam
from voirdire.admission.examine import judge_cases, usage_of
from voirdire.admission.flips import Probing, probe_figures
from voirdire.admission.store import receipt_path
from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.api.profiles import Overrides, find_profile
from voirdire.api.reports import write_markdown, write_page
from voirdire.engine.progress import Progress
from voirdire.errors import InputError, UnfinishedError
from voirdire.files.storage import write_text
from voirdire.judges.pack import Pack, with_overrides
from voirdire.judges.probes import PROBES
from voirdire.judges.prompted import PromptedProfile
from voirdire.report.html.probe import probing_page
from voirdire.report.probe import probing_blocks


async def probe_async(
    profile: str | None = None,
    *,
    pack: Path | str = ".",
    probes: Sequence[str] = (),
    field: str | None = None,
    items: int | None = None,
    max_calls: int | None = None,
    progress: bool | Progress = True,
    **overrides: Unpack[Overrides],
) -> Probing:
    """Ask about each item again under changes that must not move a verdict, and report the flips.

    It writes no receipt, counts as no attempt, and leaves held-out items alone.

    Args:
        profile: Its name in the pack's `voirdire.yaml`.
        pack: The folder with `voirdire.yaml`.
        probes: Which to run, beside plain repetition; by default all.
        field: The text under judgement, in place of the profile's `probe_field`.
        items: Probe a seeded sample of about this many, in whole groups; by default all.
        max_calls: Stop after this many requests. Calling it again resumes it.
        progress: Whether to show progress on standard error, or where to send it.
        overrides: `model`, `suite`, `runs`, `concurrency` or `options`, for this call alone.
    """
    if items is not None and items < 1:
        raise InputError(f"items must be 1 or more, not {items}")
    found = Pack(pack)
    name, settings = find_profile(found, profile, overrides)
    if not isinstance(settings, PromptedProfile):
        raise InputError(f"probes are for label, score and pair judges, not a {settings.kind} one")
    wanted = [probes] if isinstance(probes, str) else [*(probes or PROBES)]
    settings = with_overrides(settings, {"probes": wanted, "probe_field": field, "bars": {}})
    exam = set_exam(found.root, name, settings, all_items=True, tune=bool(settings.holdout))
    exam = _sample(exam, items) if items else exam
    with start_job(found.root, max_calls=max_calls, progress=progress) as job:
        await judge_cases(exam, job)
    if job.budget.exhausted:
        raise UnfinishedError
    result = Probing(
        profile=name,
        model=settings.model,
        suite=exam.suite,
        items=len(exam.layout.cases),
        runs=settings.runs,
        failures=count_failures(exam.layout.cases),
        probes=probe_figures(settings, exam.layout.cases),
        usage=usage_of(exam.judge),
    )
    stem = receipt_path(found.root, name, exam.suite).stem
    path = found.root / "calibration" / "probes" / name / f"{stem}.json"
    write_text(path, result.model_dump_json(indent=2, exclude={"path"}) + "\n")
    write_markdown(probing_blocks(result), path)
    write_page(probing_page(result, exam), path, pack=found.root)
    return result.model_copy(update={"path": path})


probe = blocking(probe_async)


def _sample(exam: Exam, size: int) -> Exam:
    """The first groups of the seeded order, which `calibrate` asks first too."""
    layout = exam.layout
    groups = {case.group for case in layout.cases[:size]}
    kept = sum(case.group in groups for case in layout.cases)
    return replace(
        exam, layout=replace(layout, items=layout.items[:kept], cases=layout.cases[:kept])
    )
