"""Progress on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from voirdire.engine.progress import Progress
from voirdire.report.safety import printable


class _ProgressBars(Progress):
    def __init__(self, display: bars.Progress) -> None:
        self._display = display
        self._tasks: dict[str, bars.TaskID] = {}
        self._totals: dict[str, int] = {}

    def expect(self, task: str, count: int) -> None:
        if task not in self._tasks:
            self._tasks[task] = self._display.add_task(printable(task))
        self._totals[task] = self._totals.get(task, 0) + count
        self._display.update(self._tasks[task], total=self._totals[task])

    def advance(self, task: str, count: int) -> None:
        if not self._display.disable:
            self._display.advance(self._tasks[task], count)

    def note(self, message: str) -> None:
        self._display.console.print(Text(printable(message), "yellow"), soft_wrap=True)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Bars where standard error is a terminal or a notebook; notes anywhere."""
    console = Console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as display:
        yield _ProgressBars(display)
