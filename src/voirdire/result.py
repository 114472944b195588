"""What every result can do: show itself in a notebook, and give its figures as a table."""

from pathlib import Path
from typing import Any


class Result:
    """The report layer does the work, and is imported only when a result is asked to."""

    __slots__ = ()

    def _record(self) -> object:
        """What to show, for a result that only wraps a record."""
        return self

    def _repr_html_(self) -> str:
        from voirdire.report import results

        return results.notebook_html(self._record())

    def to_frame(self, table: str | None = None) -> Any:
        """One of the result's tables as a pandas DataFrame; by default its main one."""
        from voirdire.report import results

        return results.to_frame(self._record(), table)

    def to_csv(self, path: Path | str, table: str | None = None) -> None:
        """Write one of the result's tables, so that a spreadsheet takes no text for a formula."""
        from voirdire.report import results

        results.write_csv(self._record(), table, Path(path))
