"""Hands a study's unfinished jobs to submitit, each to write a ledger of its own."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import submitit

from voirdire.engine.progress import Progress
from voirdire.errors import InputError, ModelError
from voirdire.files.storage import untracked_folder
from voirdire.study.ledger import RUNS_FOLDER
from voirdire.study.run import Run, RunOptions

DEFAULT_MINUTES = 240
MOST_REQUEUES = 50
_SLURM_POLL_SECONDS = 10
_LOCAL_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class _Work:
    """One job. It keeps no state: when Slurm requeues it, it resumes from the folder."""

    folder: Path
    options: RunOptions

    def __call__(self) -> None:
        asyncio.run(Run(self.folder, self.options, Progress()).run())

    def checkpoint(self) -> Any:
        return submitit.helpers.DelayedSubmission(self)


async def on_slurm(run: Run, parameters: Mapping[str, Any], *, wait: bool) -> dict[str, str]:
    """Submit the unfinished jobs as one array, and return their ids."""
    if not (work := _work(run)):
        return {}
    settings = {"job_name": "voirdire-study", "time": DEFAULT_MINUTES, **parameters}
    try:
        executor = submitit.SlurmExecutor(_logs(run), max_num_timeout=MOST_REQUEUES)
        executor.update_parameters(**settings)
        handles = dict(zip(work, executor.submit_array(list(work.values())), strict=True))
    except (RuntimeError, ValueError, TypeError) as error:
        raise InputError(f"Slurm didn't take the jobs: {str(error).strip()}") from None
    if wait:
        array = next(iter(handles.values())).job_id.partition("_")[0]
        while await _is_queued(array):
            await asyncio.sleep(_SLURM_POLL_SECONDS)
        _check_finished(run, handles)
    return {job: handle.job_id for job, handle in handles.items()}


async def on_local_executor(run: Run) -> dict[str, str]:
    """Run the unfinished jobs one by one: the executor itself would start them all at once."""
    executor = submitit.LocalExecutor(_logs(run))
    executor.update_parameters(timeout_min=DEFAULT_MINUTES)
    ids = {}
    for job, work in _work(run).items():
        handle = executor.submit(work)
        while not handle.done():
            await asyncio.sleep(_LOCAL_POLL_SECONDS)
        _check_finished(run, {job: handle})
        ids[job] = handle.job_id
    return ids


def _logs(run: Run) -> Path:
    return untracked_folder(run.folder.resolve() / RUNS_FOLDER / "cluster")


def _work(run: Run) -> dict[str, _Work]:
    return {
        job.name: _Work(run.folder.resolve(), replace(run.options, jobs=[job.name]))
        for job in run.unfinished()
    }


async def _is_queued(array: str) -> bool:
    # submitit asks sacct, so without accounting it would wait for a killed job for ever.
    squeue = await asyncio.create_subprocess_exec(
        "squeue", "--me", "--all", "--noheader", "--format=%F", stdout=asyncio.subprocess.PIPE
    )
    listed, _ = await squeue.communicate()
    return bool(squeue.returncode) or array in listed.decode().split()


def _check_finished(run: Run, handles: Mapping[str, Any]) -> None:
    run.refresh()
    if failed := [job.name for job in run.unfinished() if job.name in handles]:
        raise ModelError(
            f"{', '.join(failed)} didn't finish; see {handles[failed[0]].paths.stderr}. "
            "Finished rows are kept, and running the command again submits the rest"
        )
