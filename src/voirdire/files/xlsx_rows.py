"""Rows from an Excel workbook, read as its CSV export would be."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from voirdire.files.cells import cell_text
from voirdire.files.csv_rows import HEAD_ROWS, grid_layout, grid_under
from voirdire.files.rows import Grid, Record, TableError
from voirdire.files.xlsx_size import check_workbook


def workbook_grid(path: Path, wanted: Collection[str]) -> Grid:
    """The visible sheet that has most of the wanted columns, every cell as text."""
    sheets = _visible_sheets(path)
    tops = {sheet: list(islice(_records(sheet), HEAD_ROWS)) for sheet in sheets}
    layouts = {sheet: grid_layout(top, wanted) for sheet, top in tops.items() if top}
    if not layouts:
        return Grid({}, iter(()))
    most = max(layout.matches for layout in layouts.values())
    sheet, *rivals = (sheet for sheet, layout in layouts.items() if layout.matches == most)
    if rivals and (most or not wanted):
        raise TableError(
            f"the rows could be on the sheet {sheet.name!r} or {rivals[0].name!r}; "
            "hide the sheets that aren't meant, or gather the rows on one"
        )
    layout = layouts[sheet]
    below = (record for record in _records(sheet) if record[0] > layout.lines_above + 1)
    return grid_under(layout, below, wanted)


def _visible_sheets(path: Path) -> list[CalamineSheet]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_workbook(archive)
        with CalamineWorkbook.from_path(path) as book:
            shown = (s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            return [book.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in shown]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError):
        raise TableError("not an Excel workbook, or it has a password; save it as .xlsx") from None


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        cells = [value if type(value) is str else cell_text(value) for value in values]
        if any(map(str.strip, cells)):
            yield number, cells
