"""A long table's workbook, which has a writer of its own, holds what a short one's does."""

import sys
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest

from rulemine.core.errors import InputError, MachineError
from rulemine.deliver import table_workbook
from rulemine.deliver.table_files import TableStyle, write_table

TABLE = pa.table(
    {
        "code": ["00123", "7", "8", ""],
        "bill": ["-29.50", "N/A", "1200", "0.125"],
        "=note": ["=1+1", "<r><t>x</t></r>", 'a, "b"\nç', " x "],
        "seen": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None, datetime(1850, 1, 1)],
        "day": [date(2024, 2, 1), None, None, None],
        "member": [True, False, None, True],
        "key": [5511987654321, 2**60, None, 0],
        "share": [0.1, float("nan"), float("inf"), 1e-9],
        "exact": [Decimal("1.10"), None, None, None],
        "empty": pa.array([None] * 4, pa.string()),
    }
)
STYLE = TableStyle(untyped=frozenset({"code", "bill"}))


@pytest.fixture(autouse=True)
def every_table_is_long(monkeypatch):
    monkeypatch.setattr(table_workbook, "_MANY_CELLS", 0)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)


def written(path, *chunks):
    write_table(path, chunks, STYLE)
    return openpyxl.load_workbook(path).active


def test_cells_keep_their_values_and_text_stays_text(tmp_path):
    sheet = written(tmp_path / "a.xlsx", TABLE[:3], TABLE[3:])
    assert {column[0]: list(column[1:]) for column in sheet.iter_cols(values_only=True)} == {
        "code": ["00123", "7", "8", None],
        "bill": [-29.5, "N/A", 1200, 0.125],
        "=note": TABLE["=note"].to_pylist(),
        "seen": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None, "1850-01-01"],
        "day": [datetime(2024, 2, 1), None, None, None],
        "member": [True, False, None, True],
        "key": [5511987654321, str(2**60), None, 0],
        "share": [0.1, None, "inf", 1e-9],
        "exact": [1.1, None, None, None],
        "empty": [None] * 4,
    }
    assert not any(cell.data_type == "f" for row in sheet for cell in row)


def test_each_column_has_one_format_that_suits_its_cells(tmp_path):
    sheet = written(tmp_path / "a.xlsx", TABLE)
    shown = [sheet[f"{column}2"].number_format for column in "ABDG"]
    assert shown == ["@", "General", "yyyy-mm-dd hh:mm:ss", "0"]
    assert sheet.column_dimensions["D"].width > len("2024-02-01 09:30:00")
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].font.bold) == ("A2", "A1:J5", True)


def test_decimals_and_times_that_come_late_are_not_hidden(tmp_path):
    midnight, rows = datetime(2024, 2, 1), 5_000
    first = {"whole": [2.0] * rows, "bill": ["1.50"] * rows, "seen": [midnight] * rows}
    first["seen"][1] = datetime(2024, 2, 1, 9, 30)
    later = pa.table({"whole": [0.37], "bill": ["0.004"], "seen": [midnight]})
    shown = [cell.number_format for cell in written(tmp_path / "a.xlsx", pa.table(first), later)[rows + 2]]
    assert shown == ["General", "0.00########", "yyyy-mm-dd hh:mm:ss"]


def test_two_columns_of_one_name_are_both_written(tmp_path):
    sheet = written(tmp_path / "a.xlsx", pa.table([[1], [2]], names=["a", "a"]))
    assert list(sheet.values) == [("a", "a"), (1, 2)]


def test_text_too_long_for_excel_is_refused_with_its_place(tmp_path):
    with pytest.raises(InputError, match="row 3, column 1 has 40,000 characters"):
        written(tmp_path / "a.xlsx", pa.table({"a": ["x"]}), pa.table({"a": ["x" * 40_000]}))


def test_a_fixed_clock_gives_a_file_with_no_time_of_writing(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert written(tmp_path / "a.xlsx", TABLE).parent.properties.created == datetime(2000, 1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not read TMPDIR.")
def test_a_temporary_folder_that_cannot_be_written_gets_a_plain_error(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    with pytest.raises(MachineError, match="temporary folder"):
        written(tmp_path / "a.xlsx", TABLE)
