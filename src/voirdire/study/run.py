"""Runs a locked study's jobs in this process. Running it again resumes it."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from voirdire.engine.progress import Progress
from voirdire.errors import InputError, ModelError, needs_extra, suggest
from voirdire.files.config import Strict
from voirdire.files.journal import Journal, exclusive
from voirdire.files.links import refuse_links_out
from voirdire.files.storage import untracked_folder
from voirdire.models.local.worker import run_interruptibly
from voirdire.models.protocol import Cause
from voirdire.models.sending import check_sending
from voirdire.study import ledger
from voirdire.study.adapters import (
    ADAPTERS_FOLDER,
    Training,
    adapter_folder,
    read_training,
    write_training,
)
from voirdire.study.leakage import check_leakage
from voirdire.study.ledger import Generation, Record
from voirdire.study.lock import open_locked
from voirdire.study.pairing import too_many_failed, why_unreadable
from voirdire.study.schedule import Adapter, Job, Prompt, Schedule
from voirdire.study.scoring import reference_of
from voirdire.study.served import ServedGenerator
from voirdire.study.setup import make_setup, store_setup

if TYPE_CHECKING:
    from voirdire.study.in_process import LocalGenerator

SMOKE_STEPS = 2
_PACKAGES = ("voirdire", "torch", "transformers", "peft")


@dataclass(frozen=True)
class RunOptions:
    """How to run. None of it changes a reply."""

    limit: int | None = None
    jobs: Collection[str] = ()
    base_url: str | None = None
    concurrency: int = 32


class RunSummary(Strict):
    generated: int
    """By this command."""
    remaining: int
    """Distinct generations that the whole study still needs."""
    failures: int
    """Prompts with no reply to score, such as those too long for the model."""
    unreadable: list[str] = Field(default_factory=list)
    """Why those failures are too many for the study to be read, if they are."""
    seconds: float
    submitted: dict[str, str] = Field(default_factory=dict)
    """The cluster's id for each job that was handed to it."""


class Run:
    """A study that has passed every check that comes before the weights are loaded."""

    def __init__(self, folder: Path, options: RunOptions, progress: Progress) -> None:
        if options.limit is not None and options.limit < 1:
            raise InputError(f"a smoke run's limit must be 1 or more, not {options.limit}")
        self.folder, self.options, self._progress = folder, options, progress
        self._started = time.monotonic()
        self._generated = 0
        refuse_links_out(folder, ledger.RUNS_FOLDER, ADAPTERS_FOLDER)
        design, _ = open_locked(folder)
        self._plan = plan = design.plan
        check_leakage(design)
        if not options.limit and (problems := why_unreadable(design)):
            raise InputError.listing("this study could never be read", problems)
        if options.base_url and not plan.generator.served:
            raise InputError(f"--base-url goes with an openai/ model, not {plan.generator.model}")
        self._server = None
        if plan.generator.served:
            self._server = ServedGenerator(plan.generator, options.base_url, options.concurrency)
            servers = [options.base_url or plan.generator.base_url]
            for corpus in plan.corpora.values():
                for note in check_sending(folder / Path(corpus.file).expanduser(), folder, servers):
                    progress.note(note)
        self._local: LocalGenerator | None = None
        if model := plan.generator.local_model:
            with needs_extra("study", "a study with a local/ model"):
                from voirdire.study import in_process
            self._local = in_process.LocalGenerator(plan, model, folder)
            setup = make_setup(design, self._local.digest, self._local.count_tokens)
        else:
            setup = make_setup(design)
        self.schedule = Schedule(design, setup)
        self._jobs = self._chosen(self.schedule.jobs(options.limit))
        store_setup(folder, setup.model_copy(update={"versions": _versions()}))
        self._done = ledger.read_generations(folder)
        self._version = next(iter(ledger.server_versions(self.schedule, self._done)), None)
        # A server's window can be widened, and no reply was made that this would replace.
        rescued = self._server and self._unreadable()
        self._ask_again = {g for g in self._done.values() if rescued and g.failure == Cause.CONTEXT}

    def refresh(self) -> None:
        """Take in what other processes have generated."""
        self._done = ledger.read_generations(self.folder)

    def unfinished(self) -> list[Job]:
        return [job for job in self._jobs if self._pending(job) or self._to_be_timed(job)]

    async def run(self) -> None:
        jobs = self.unfinished()
        self._progress.expect("generations", sum(len(self._pending(job)) for job in jobs))
        for job in jobs:
            path = ledger.ledger_path(self.folder, job.name)
            waiting = f"Waiting for another command that is running {job.name}."
            async with exclusive(path, partial(self._progress.note, waiting)):
                self._done |= ledger.read_generations(self.folder, job.name)
                if self._pending(job):
                    await self._run_job(job, path)
                elif job.adapter and self._to_be_timed(job):
                    await run_interruptibly(partial(self._train, job.adapter, SMOKE_STEPS))
        if lost := sum(len(self._pending(job)) for job in jobs):
            raise ModelError(
                f"calls lost on the way to the server: {lost:,}. "
                "The rest are kept; run the command again to ask those"
            )

    def summary(self) -> RunSummary:
        self.refresh()
        jobs = self.schedule.jobs()
        found = [self._done.get(fingerprint) for job in jobs for fingerprint in job.prompts]
        return RunSummary(
            generated=self._generated,
            remaining=sum(len(self._pending(job)) for job in jobs),
            failures=sum(bool(generation and generation.failure) for generation in found),
            unreadable=self._unreadable(),
            seconds=time.monotonic() - self._started,
        )

    def _unreadable(self) -> list[str]:
        failed = {
            prompt.target: generation.failure
            for arm in self.schedule.arms
            for prompt in arm.prompts
            if (generation := self._done.get(prompt.fingerprint)) and generation.failure
        }
        return too_many_failed(self.schedule.design, failed) if failed else []

    def _chosen(self, jobs: list[Job]) -> list[Job]:
        names = [job.name for job in jobs]
        if unknown := [name for name in self.options.jobs if name not in names]:
            raise InputError(f"the study has no job {unknown[0]!r}; {suggest(unknown[0], names)}")
        return [job for job in jobs if job.name in (self.options.jobs or names)]

    def _training(self, adapter: Adapter) -> Training:
        return read_training(self.folder, adapter, self._plan.lora)

    def _pending(self, job: Job) -> list[Prompt]:
        weights = self._training(job.adapter).weights if job.adapter else None
        found = ((p, ledger.find(self._done, p, weights)) for p in job.prompts.values())
        return [prompt for prompt, made in found if not made or made in self._ask_again]

    def _to_be_timed(self, job: Job) -> bool:
        """A smoke run takes an adapter's first steps, which a full run goes on from."""
        if not (job.adapter and self.options.limit):
            return False
        training = self._training(job.adapter)
        return len(training.losses) < min(SMOKE_STEPS, training.steps)

    async def _run_job(self, job: Job, path: Path) -> None:
        weights = files = None
        if job.adapter:
            weights = await run_interruptibly(partial(self._train, job.adapter))
            files = adapter_folder(self.folder, job.adapter)
        prompts = self._pending(job)
        with Journal(path) as journal:
            if self._server:
                served = (f"{job.name}-{weights[:12]}", files) if weights and files else None
                await self._server.generate(prompts, served, self._record(journal, weights))
            elif local := self._local:
                await run_interruptibly(partial(local.network, self._plan.generator.dtype))
                record = self._record(journal, weights)
                await run_interruptibly(partial(local.generate, prompts, files, record))

    def _record(self, journal: Journal, weights: str | None) -> Record:
        last = time.monotonic()

        def record(prompt: Prompt, generation: Generation) -> None:
            nonlocal last
            if not weights:
                self._check_version(generation.version)
            since, last = last, time.monotonic()
            generation = replace(
                generation, seconds=last - since, version=weights or generation.version
            )
            ledger.append(journal, prompt, reference_of(prompt.target, self._plan), generation)
            self._done[prompt.fingerprint] = generation
            self._generated += 1
            self._progress.advance("generations", 1)

        return record

    def _check_version(self, version: str | None) -> None:
        self._version = self._version or version
        if version not in (None, self._version):
            raise ModelError(
                f"the server now answers as {version}, and this study began with {self._version}; "
                "serve that model again, or amend generator.revision to start anew"
            )

    def _train(self, adapter: Adapter, most_steps: int | None = None) -> str | None:
        """The hash of the adapter's weights, once it is trained."""
        from voirdire.study.training import CHECKPOINT_FILE, train, weights_digest

        assert self._local, "a plan with adapters has local weights"
        training, files = self._training(adapter), adapter_folder(self.folder, adapter)
        if training.weights and training.weights == weights_digest(files):
            return training.weights
        untracked_folder(files.parent)
        planned = Training.planned(adapter, self._plan.lora)
        self._progress.expect(
            "training steps", (most_steps or planned.steps) - len(training.losses)
        )

        def on_step(so_far: Training) -> None:
            write_training(self.folder, adapter, so_far)
            self._progress.advance("training steps", 1)

        rows = [self._local.supervised(row) for row in adapter.rows]
        network = self._local.network(self._plan.lora.base_dtype)
        training = train(network, rows, planned, files, on_step, most_steps)
        write_training(self.folder, adapter, training)
        if training.weights:
            (files / CHECKPOINT_FILE).unlink()
        return training.weights


def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
