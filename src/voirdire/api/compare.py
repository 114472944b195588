"""Comparing two profiles."""

from pathlib import Path

from voirdire.admission.comparison import Comparison, check_comparable, compare_receipts
from voirdire.admission.exam import set_exam
from voirdire.admission.examine import examine
from voirdire.api.blocking import blocking
from voirdire.api.jobs import start_job
from voirdire.api.profiles import Overrides, find_profile
from voirdire.api.reports import write_markdown, write_page
from voirdire.engine.progress import Progress
from voirdire.errors import UnfinishedError
from voirdire.files.storage import write_text
from voirdire.judges.pack import Pack, with_overrides
from voirdire.report.comparison import comparison_blocks
from voirdire.report.html.comparison import comparison_page


def comparison_path(pack: Path | str, a: str, b: str) -> Path:
    return Path(pack) / "calibration" / "comparisons" / a / f"vs-{b}.json"


async def compare_async(
    a: str,
    b: str,
    *,
    pack: Path | str = ".",
    suite: Path | str | None = None,
    runs: int | None = None,
    concurrency: int | None = None,
    max_calls: int | None = None,
    progress: bool | Progress = True,
) -> Comparison:
    """Judge every item of A's suite with both profiles, and report B minus A.

    Replies already in the ledger are reused, and neither profile's receipt changes. If either
    has a `holdout`, only the items for tuning are used.
    """
    found = Pack(pack)
    overrides: Overrides = {"suite": suite, "runs": runs, "concurrency": concurrency}
    (_, first), (_, second) = (find_profile(found, name, overrides) for name in (a, b))
    shared = {
        "suite": first.suite or second.suite,
        "runs": max(first.runs, second.runs),
        "holdout": max(filter(None, (first.holdout, second.holdout)), default=None),
    }
    exams = [
        set_exam(
            found.root,
            name,
            with_overrides(profile, shared),
            comparison_only=True,
            tune=shared["holdout"] is not None,
        )
        for name, profile in ((a, first), (b, second))
    ]
    check_comparable(*exams)
    with start_job(found.root, max_calls=max_calls, progress=progress) as job:
        receipts = [await examine(exam, job) for exam in exams]
    if job.budget.exhausted:
        raise UnfinishedError
    comparison = compare_receipts(*receipts)
    path = comparison_path(found.root, a, b)
    write_text(path, comparison.model_dump_json(indent=2) + "\n")
    write_markdown(comparison_blocks(comparison), path)
    write_page(comparison_page(comparison, *exams), path, pack=found.root)
    return comparison


compare = blocking(compare_async)
