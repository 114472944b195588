"""Hands a study's unfinished jobs to submitit, each to write a ledger of its own."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import submitit

from voirdire.engine.progress import Progress
from voirdire.errors import InputError, ModelError
from voirdire.files.storage import untracked_folder
from voirdire.study.ledger import RUNS_FOLDER
from voirdire.study.run import Run, RunOptions

DEFAULT_MINUTES = 240
MOST_REQUEUES = 50
_POLL_SECONDS = 1


@dataclass(frozen=True)
class _Work:
    """One job. It keeps no state: when Slurm requeues it, it resumes from the folder."""

    folder: Path
    options: RunOptions

    def __call__(self) -> None:
        asyncio.run(Run(self.folder, self.options, Progress()).run())

    def checkpoint(self) -> Any:
        return submitit.helpers.DelayedSubmission(self)


async def submit(
    folder: Path,
    jobs: list[str],
    options: RunOptions,
    *,
    on: Literal["slurm", "local"],
    parameters: Mapping[str, Any],
    wait: bool,
) -> dict[str, str]:
    """Submit the jobs, and return their ids.

    Slurm gets them as one array. The local executor would start them all at once on this
    machine, so it gets them one by one.
    """
    logs = untracked_folder(folder.resolve() / RUNS_FOLDER / "cluster")
    work = {job: _Work(folder.resolve(), replace(options, jobs=[job])) for job in jobs}
    submitted: dict[str, Any] = {}
    if on == "local":
        local = submitit.LocalExecutor(logs)
        local.update_parameters(timeout_min=DEFAULT_MINUTES)
        for job, one in work.items():
            submitted[job] = local.submit(one)
            await _wait({job: submitted[job]})
    elif work:
        try:
            slurm = submitit.SlurmExecutor(logs, max_num_timeout=MOST_REQUEUES)
            slurm.update_parameters(
                **{"job_name": "voirdire-study", "time": DEFAULT_MINUTES, **parameters}
            )
            submitted = dict(zip(work, slurm.submit_array(list(work.values())), strict=True))
        except (RuntimeError, ValueError, TypeError) as error:
            raise InputError(f"Slurm didn't take the jobs: {str(error).strip()}") from None
        if wait:
            await _wait(submitted)
    return {job: str(handle.job_id) for job, handle in submitted.items()}


async def _wait(submitted: Mapping[str, Any]) -> None:
    while not all(handle.done() for handle in submitted.values()):
        await asyncio.sleep(_POLL_SECONDS)
    for job, handle in submitted.items():
        if handle.exception():
            raise ModelError(
                f"the job {job} failed; its log is {handle.paths.stderr}. "
                "Finished rows are kept, and running the command again submits the rest"
            )
