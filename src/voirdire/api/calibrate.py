"""Examining a judge."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack

from voirdire.admission.exam import Exam, set_exam
from voirdire.admission.examine import examine
from voirdire.admission.figures import Figure, Status
from voirdire.admission.finished import Finished
from voirdire.admission.planning import Plan, plan_exam
from voirdire.admission.receipt import Receipt
from voirdire.admission.store import PARTIAL, path_to_save
from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.api.profiles import Overrides, find_profile
from voirdire.api.reports import write_markdown, write_page
from voirdire.engine.engine import Job
from voirdire.engine.progress import Progress
from voirdire.errors import InputError
from voirdire.files.storage import write_text
from voirdire.judges.pack import Pack
from voirdire.report.html.calibration import calibration_page
from voirdire.report.receipt import receipt_blocks
from voirdire.result import Result

Mode = Literal["admission", "comparison-only"]


@dataclass(frozen=True)
class Calibration(Result):
    """A receipt, and where it was written."""

    receipt: Receipt
    path: Path
    calls_made: int
    """Requests sent this time, retries included. The rest came from the ledger."""

    @property
    def report(self) -> Path:
        """The HTML report."""
        return self.path.with_suffix(".html")

    @property
    def status(self) -> Status:
        return self.receipt.status

    @property
    def items(self) -> int:
        return self.receipt.items

    @property
    def metrics(self) -> dict[str, Figure]:
        return self.receipt.metrics

    @property
    def failures(self) -> dict[str, int]:
        return self.receipt.failures

    def _record(self) -> object:
        return self.receipt

    def __repr__(self) -> str:
        return f"<Calibration {self.status}, {self.items} items, at {self.path}>"


async def calibrate_async(
    profile: str | None = None,
    *,
    pack: Path | str = ".",
    mode: Mode = "admission",
    all_items: bool = False,
    tune: bool = False,
    fresh: bool = False,
    max_calls: int | None = None,
    progress: bool | Progress = True,
    **overrides: Unpack[Overrides],
) -> Calibration:
    """Examine a judge on its suite, and write the receipt. Calling it again resumes it.

    Args:
        profile: Its name in the pack's `voirdire.yaml`, or a reviewer's name.
        pack: The folder with `voirdire.yaml`.
        mode: `comparison-only` measures every item and vouches for nothing.
        all_items: Judge every item rather than stop once the bars are settled.
        tune: Use the items that the profile's `holdout` leaves for tuning.
        fresh: Ask everything anew, which counts as another attempt.
        max_calls: Stop after this many requests, with the status `inconclusive`.
        progress: Whether to show progress on standard error, or where to send it.
        overrides: `model`, `suite`, `runs`, `concurrency` or `options`, for this call alone.
            A reviewer also takes `two_pass`, `general_model`, `critic_model` and `review_window`.

    Raises:
        InputError: For a bad profile or suite, before any call is made.
        ModelError: If the model can't be reached. No receipt is written.
    """
    if mode not in ("admission", "comparison-only"):
        raise InputError(f"the mode is admission or comparison-only, not {mode!r}")
    found = Pack(pack)
    name, settings = find_profile(found, profile, overrides)
    design = {"all_items": all_items, "comparison_only": mode == "comparison-only", "tune": tune}
    with start_job(found.root, max_calls=max_calls, fresh=fresh, progress=progress) as job:
        if settings.kind == "review":
            from voirdire.review.calibration import examine_reviewer

            exam = set_exam(found.root, name, settings, **design)
            return _publish(exam, await examine_reviewer(exam, job, save_receipt), job)
        finished = Finished(found.root, name, settings, design)
        if not fresh and (standing := await finished.recall()):
            for warning in standing[0].warnings:
                job.progress.note(warning)
            return Calibration(*standing, calls_made=0)
        exam = set_exam(found.root, name, settings, **design)
        result = _publish(exam, await examine(exam, job), job)
    finished.mark(exam, result.receipt, result.path)
    return result


calibrate = blocking(calibrate_async)


def _publish(exam: Exam, receipt: Receipt, job: Job) -> Calibration:
    path = path_to_save(exam.pack, receipt)
    if path.name.endswith(PARTIAL):
        job.progress.note("A fuller receipt stands, so this one is written beside it.")
    save_receipt(receipt, path)
    write_page(calibration_page(receipt, exam.layout.items, exam.judge), path, pack=exam.pack)
    return Calibration(receipt, path, job.budget.calls)


def save_receipt(receipt: Receipt, path: Path) -> None:
    """The JSON goes first: it is the one that is enforced."""
    write_text(path, receipt.json_parts())
    write_markdown(receipt_blocks(receipt), path)


def plan(
    profile: str | None = None,
    *,
    pack: Path | str = ".",
    all_items: bool = False,
    tune: bool = False,
    **overrides: Unpack[Overrides],
) -> Plan:
    """Say how many items the bars need and what `calibrate` would cost, with no call."""
    found = Pack(pack)
    name, settings = find_profile(found, profile, overrides)
    return plan_exam(set_exam(found.root, name, settings, all_items=all_items, tune=tune))
