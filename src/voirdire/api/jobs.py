"""What every function that calls a model shares: its budget and its progress display."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from voirdire.engine.engine import Job
from voirdire.engine.ledger import LEDGERS_FOLDER
from voirdire.engine.progress import Budget, Progress
from voirdire.errors import InputError
from voirdire.files.links import refuse_links_out


@contextmanager
def start_job(
    pack: Path,
    *,
    max_calls: int | None = None,
    fresh: bool = False,
    progress: bool | Progress = True,
) -> Iterator[Job]:
    """Write the results inside the block: a command cut short before that is resumed."""
    refuse_links_out(pack, LEDGERS_FOLDER, "calibration")
    if max_calls is not None and max_calls < 0:
        raise InputError(f"max_calls can't be {max_calls}")
    with ExitStack() as stack:
        if progress is True:
            from voirdire.report.progress import show_progress

            progress = stack.enter_context(show_progress())
        yield (job := Job(pack, Budget(max_calls), progress or Progress(), fresh))
        job.finish()
