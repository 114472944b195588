import datetime

import pytest
import xlsxwriter

from voirdire.errors import InputError
from voirdire.files.tables import read_columns, read_rows
from voirdire.suites.items import BlankCell, read_suite

WANTED = ["id", "expected"]
ITEMS = [["id", "expected"], [1, "good"]]


@pytest.fixture
def workbook(tmp_path):
    def write(sheets, at=(0, 0), hidden=()):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows, at[0]):
                    sheet.write_row(number, at[1], row)
                if name in hidden:
                    sheet.hide()
        return path

    return write


def test_typed_cells_read_as_a_csv_export_would(workbook):
    row = [7, 0.5, True, datetime.date(2026, 3, 1), None, "007"]
    [found] = read_rows(workbook({"Sheet": [list("abcdef"), row]}))
    assert list(found.values.values()) == ["7", "0.5", "true", "2026-03-01", "", "007"]


def test_a_table_under_a_title_away_from_the_corner_keeps_its_row_numbers(workbook):
    rows = [["Verdicts, March"], [], ["ID", "Expected"], [1, "good"], [], [2, "bad"]]
    assert list(read_rows(workbook({"Sheet": rows}, at=(2, 3)), WANTED)) == [
        ("row 6", {"id": "1", "expected": "good"}),
        ("row 8", {"id": "2", "expected": "bad"}),
    ]


def test_the_sheet_with_the_wanted_columns_is_read(workbook):
    path = workbook({"Notes": [["Read me"]], "Empty": [], "Items": ITEMS})
    assert [row.values for row in read_rows(path, WANTED)] == [{"id": "1", "expected": "good"}]


def test_columns_hold_the_same_cells_as_rows(workbook):
    path = workbook({"Sheet": [["ID", "note", "Expected"], [1, "x", "good"], [], [2, "y"]]})
    assert list(read_columns(path, [*WANTED, "group"])) == [
        {"id": ["1", "2"], "expected": ["good", ""]}
    ]


def test_two_sheets_that_fit_are_named_unless_one_is_hidden(workbook):
    sheets = {"March": ITEMS, "April": ITEMS}
    with pytest.raises(InputError, match="'March' or 'April'"):
        list(read_rows(workbook(sheets), WANTED))
    assert len(list(read_rows(workbook(sheets, hidden=["April"]), WANTED))) == 1


def test_a_file_that_is_no_workbook_is_named(tmp_path):
    with pytest.raises(InputError, match="can't read"):
        list(read_rows(tmp_path / "book.xlsx"))
    (tmp_path / "book.xlsx").write_text("id,expected\n")
    with pytest.raises(InputError, match="not an Excel workbook"):
        list(read_rows(tmp_path / "book.xlsx"))


def test_a_suite_may_be_a_workbook(workbook):
    rows = [["id", "expected", "evidence", "note"], [1, "good", '["a", "b"]', None]]
    [item] = read_suite(workbook({"Sheet": rows}), str, {}).items
    assert (item.id, item.fields["evidence"]) == ("1", ["a", "b"])
    assert isinstance(item.fields["note"], BlankCell)
