"""A pre-registered study, from its plan to its reading."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.api.reports import write_page
from voirdire.engine.progress import Progress
from voirdire.errors import InputError, needs_extra
from voirdire.files.storage import write_text
from voirdire.models.local.worker import run_detached
from voirdire.report.html.study import reading_page
from voirdire.report.markdown import to_markdown
from voirdire.report.study.reading import reading_blocks
from voirdire.study.design import load_design
from voirdire.study.dry_run import DryRun, dry_run
from voirdire.study.lock import Lock, write_lock
from voirdire.study.plan import Plan, read_plan
from voirdire.study.reading import Finished
from voirdire.study.records import write_record
from voirdire.study.results import Reading
from voirdire.study.run import Run, RunOptions, RunSummary
from voirdire.study.start import start_study

READING_JSON = "reading.json"
READING_MARKDOWN = "reading.md"
FOREST_PLOT = "forest.svg"
ROWS_FILE = "rows.jsonl"

Where = Literal["here", "slurm", "local"]


async def init_study_async(
    folder: Path | str,
    corpora: Sequence[Path | str] = (),
    *,
    model: str | None = None,
    base_url: str | None = None,
    weights: str | None = None,
    smoke: bool = False,
    example: bool = False,
) -> Plan:
    """Write `plan.yaml`: the registered settings, changed only where the corpora need it.

    Args:
        folder: Where the study lives.
        corpora: Two files of review examples, one for each organization.
        model: `local/HUB_ID`, `local/FOLDER` or `openai/NAME`, in place of the registered model.
        base_url: The server of an `openai/` model.
        weights: That model as `local/...`, from which its adapters are trained.
        smoke: Plan a small study, which a laptop can run.
        example: Use the bundled invented corpora, at the smoke size.
    """
    paths = [corpora] if isinstance(corpora, str | os.PathLike) else corpora
    start = partial(
        start_study,
        Path(folder),
        [Path(path) for path in paths],
        model=model,
        base_url=base_url,
        weights=weights,
        smoke=smoke,
        example=example,
    )
    return await run_detached(start)


async def lock_study_async(folder: Path | str, *, amend: str | None = None) -> Lock:
    """Freeze the plan, with hashes of its corpora, partitions and pools.

    Args:
        folder: Where the study lives.
        amend: The reason for a change to a locked plan. The reading shows it.
    """
    path = Path(folder)
    design = await run_detached(partial(load_design, read_plan(path), path))
    return write_lock(path, design, amend)


async def dry_run_study_async(folder: Path | str) -> DryRun:
    """Build every prompt, check for leakage, and state the cost and the power. Needs no model."""
    return await run_detached(partial(dry_run, Path(folder)))


async def run_study_async(
    folder: Path | str,
    *,
    limit: int | None = None,
    jobs: Sequence[str] = (),
    base_url: str | None = None,
    concurrency: int = RunOptions.concurrency,
    on: Where = "here",
    slurm: Mapping[str, Any] | None = None,
    wait: bool = False,
    progress: bool | Progress = True,
) -> RunSummary:
    """Train the adapters and generate every arm. Calling it again resumes it.

    Args:
        folder: Where the study lives.
        limit: A smoke run, to measure the pace: this many targets of each set, in the first
            partition. The full run keeps its work.
        jobs: Only these jobs. The dry run lists them.
        base_url: The server's address, if it has moved since the lock.
        concurrency: The most calls in flight to a server, from each job.
        on: `slurm` submits the jobs as an array. `local` rehearses that on this machine.
        slurm: submitit's Slurm parameters, such as `{"partition": "gpu", "gres": "gpu:1"}`.
        wait: Return when Slurm has finished the jobs, not when it has taken them.
        progress: False for silence, or your own `Progress`.
    """
    if on not in ("here", "slurm", "local"):
        raise InputError(f"a study runs on here, slurm or local, not {on!r}")
    if slurm and on != "slurm":
        raise InputError("Slurm parameters go with --on slurm")
    path, options = Path(folder), RunOptions(limit, jobs, base_url, concurrency)
    with start_job(path, progress=progress) as job:
        run = await run_detached(partial(Run, path, options, job.progress))
        if on == "here":
            await run.run()
            return run.summary()
    with needs_extra("cluster", f"--on {on}"):
        from voirdire.study import cluster
    submitted = await (
        cluster.on_slurm(run, slurm or {}, wait=wait)
        if on == "slurm"
        else cluster.on_local_executor(run)
    )
    return run.summary().model_copy(update={"submitted": submitted})


async def read_study_async(folder: Path | str, *, progress: bool | Progress = True) -> Reading:
    """Read a finished study, and write the reading as JSON, Markdown, HTML and a plot."""
    with start_job(Path(folder), progress=progress) as job:
        return await run_detached(partial(_read, Path(folder), job.progress))


def _read(folder: Path, progress: Progress) -> Reading:
    finished = Finished(folder)
    reading = finished.read()
    markdown = to_markdown(reading_blocks(reading))
    try:
        with needs_extra("plot", "The forest plot"):
            from voirdire.report.study.plot import forest_plot
    except InputError as error:
        (folder / FOREST_PLOT).unlink(missing_ok=True)  # it would be of an earlier reading
        progress.note(str(error))
    else:
        write_text(folder / FOREST_PLOT, forest_plot(reading))
        markdown += f"\n![Own − sibling, with 95% intervals]({FOREST_PLOT})\n"
    write_text(folder / ROWS_FILE, "".join(json.dumps(row) + "\n" for row in finished.rows()))
    write_text(folder / READING_MARKDOWN, markdown)
    write_record(reading, folder / READING_JSON)
    write_page(reading_page(reading, finished.answered()), folder / READING_JSON)
    return reading


init_study = blocking(init_study_async)
lock_study = blocking(lock_study_async)
dry_run_study = blocking(dry_run_study_async)
run_study = blocking(run_study_async)
read_study = blocking(read_study_async)
