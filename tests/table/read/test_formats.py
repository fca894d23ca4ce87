"""Workbooks, Parquet and data frames."""

import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from rulemine.core.options import Options
from rulemine.table.read import limits
from rulemine.table.read.reading import read_grid
from tests.errors import refused
from tests.table.read.plain import codes, contents, kinds

ROWS = [["plan", "spend", "churn"], ["basic", 1.5, "Yes"], ["plus", 2, "No"]]
TABLE = {"plan": ["basic", "plus"], "spend": [1.5, 2], "churn": ["Yes", "No"]}


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(**parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as package:
        for name, text in parts.items():
            package.writestr(name, text)
    return content.getvalue()


def test_a_sheet_with_a_title_a_margin_and_totals(read):
    rows = [["Sales"], [], *([None, *row] for row in ROWS), [None, "Total", 3.5]]
    table = read(workbook(Data=rows))
    assert (contents(table), codes(table)) == (TABLE, ["layout", "totals_row"])


def test_the_sheet_that_holds_the_target_is_read(read):
    content = workbook(Prices=[["item", "price"]] + [["a", 1]] * 20, Empty=[], Customers=ROWS)
    table = read(content, target="CHURN")
    assert (contents(table), table.conventions["sheet"]) == (TABLE, "Customers")
    assert "'Prices'" in table.warnings[0].message
    assert read(content, sheet="prices").rows == 20
    with refused("Did you mean 'Prices'"):
        read(content, sheet="Price")
    with refused("empty"):
        read(content, sheet="Empty")


def test_a_cover_and_a_hidden_sheet_are_passed_over(read):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    assert contents(read(workbook(hide, Cover=[["Read me"]], Old=ROWS * 3, Now=ROWS))) == TABLE


def test_a_merged_cell_belongs_to_each_of_its_rows(read):
    content = workbook(lambda book: book["Data"].merge_cells("A2:A3"), Data=ROWS)
    assert contents(read(content))["plan"] == ["basic", "basic"]


def test_stored_cells_beside_typed_ones(read):
    rows = [
        ["n", "day", "flag", "code"],
        [1.234, datetime(2024, 1, 31, 23, 59), True, "007"],
        ["1.234,5", "13/02/2024", False, 12],
        ["#DIV/0!", None, "true", None],
    ]
    assert contents(read(workbook(Data=rows))) == {
        "n": [1.234, 1234.5, None],
        "day": ["2024-01-31", "2024-02-13", None],
        "flag": ["True", "False", "True"],
        "code": ["007", "12", None],
    }


def test_ods(read):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="S">{rows}</table:table>',
    }
    assert contents(read(zipped(**parts))) == TABLE


def test_unusable_workbooks(read, monkeypatch):
    def far_cell(book):
        book["Data"]["XFD1000000"] = "x"

    for content, message in [
        (workbook(Data=ROWS)[:-200], "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "cut short"),
        (zipped(**{"inner.zip": zipped(**{"table.csv": "a,b"})}), "zip file, not a workbook"),
        (workbook(Data=ROWS[:1]), "no rows"),
        (workbook(far_cell, Data=ROWS), "spans more than"),
    ]:
        with refused(message):
            read(content)
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 100)
    with refused("unpacks to more than"):
        read(workbook(Data=ROWS))


def test_a_far_cell_that_is_only_formatted_is_no_obstacle(read):
    def far_format(book):
        book["Data"]["XFD1000000"].number_format = "0.00"

    assert contents(read(workbook(far_format, Data=ROWS))) == TABLE


DAYS = ["2024-01-31", None, "1969-12-31"]
LATE = pd.to_datetime(["2024-01-31 23:30", None, "1969-12-31 00:30"])
TYPES = {
    "Int64": (pd.array([1, None, 3], "Int64"), [1, None, 3]),
    "uint8": (np.array([1, 2, 255], "uint8"), [1, 2, 255]),
    "float32": (np.array([0.1, np.nan, 1.234], "float32"), [0.1, None, 1.234]),
    "Float32": (pd.array([0.1, None, 16777216], "Float32"), [0.1, None, 16777216]),
    "float16": (np.array([0.5, np.nan, 2], "float16"), [0.5, None, 2]),
    "Float64": (pd.array([0.1, None, 1.234], "Float64"), [0.1, None, 1.234]),
    "Decimal": ([Decimal("1.234"), None, Decimal("0.10")], [1.234, None, 0.1]),
    "objects": (np.array([1, None, 2.5], object), [1, None, 2.5]),
    "long integers": (np.array([2**53 + 1, 2**53 + 2, 1]), [str(2**53 + 1), str(2**53 + 2), "1"]),
    "bool": ([True, False, True], ["True", "False", "True"]),
    "boolean": (pd.array([True, None, False], "boolean"), ["True", None, "False"]),
    "string": (pd.array(["a", None, " "], "string"), ["a", None, None]),
    "numbers as text": (["1.5", None, "2"], [1.5, None, 2]),
    "categorical": (pd.Categorical(["b", None, "B "], ["unused", "b", "B "]), ["B", None, "B"]),
    "categorical amounts": (pd.Categorical([1.234, None, 2.0]), [1.234, None, 2]),
    "datetime": (LATE, DAYS),
    "time zone": (LATE.tz_localize("America/Sao_Paulo"), DAYS),
    "eastern time zone": (LATE.tz_localize("Asia/Tokyo"), DAYS),
    "date": ([date(2024, 1, 31), None, date(1969, 12, 31)], DAYS),
    "timedelta": (pd.to_timedelta(["1D", None, "36h"]), [1, None, 1.5]),
    "bytes": ([b"a", None, b"b"], ["a", None, "b"]),
    "nothing": ([None] * 3, [None] * 3),
}


@pytest.mark.parametrize("name", TYPES)
def test_each_type_reads_alike_from_a_frame_and_from_parquet(read, name):
    cells, expected = TYPES[name]
    frame = pd.DataFrame({"x": cells}, index=[5, 3, 5])
    assert contents(read(frame)) == {"x": expected}
    assert contents(read(frame.to_parquet())) == {"x": expected}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.array([1, True, "a"], object), ["1", "True", "a"]),
        ([[1], [2], None], ["[1]", "[2]", None]),
        (pd.Categorical([10, None, 2]), ["10", None, "2"]),
        (pd.cut([1, 5, 9], [0, 5, 10]), ["(0, 5]", "(0, 5]", "(5, 10]"]),
        (pd.arrays.SparseArray([0, 0, 2]), [0, 0, 2]),
        (pd.arrays.ArrowExtensionArray(pa.chunked_array([["1.5"], [], [None, "2"]])), [1.5, None, 2]),
        (pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M"), ["2024-01-01", None, "2024-03-01"]),
        (pd.Series([10**400, None, 1], dtype=object), [str(10**400), None, "1"]),
    ],
)
def test_unusual_frame_columns(read, cells, expected):
    assert contents(read(pd.DataFrame({"x": cells}))) == {"x": expected}


def test_any_label_becomes_a_name(read):
    assert list(read(pd.DataFrame([[1, 2, 3, 4]], columns=[0, " a ", "a", 2.5])).columns) == [
        "0",
        "a",
        "a (2)",
        "2.5",
    ]
    stacked = pd.MultiIndex.from_tuples([("spend", "mean"), ("churn", "")])
    assert list(read(pd.DataFrame([[1, 2]], columns=stacked)).columns) == ["spend mean", "churn"]


def test_a_frame_keeps_its_rows_and_is_left_untouched(read):
    frame = pd.DataFrame({" who": ["a", None, "Total"], "n": [np.inf, None, 1]}, index=[7, 8, 9])
    before = frame.copy()
    assert list(read_grid(frame, Options()).frame.index) == [7, 8, 9]
    assert kinds(read(frame)) == {"who": "category", "n": "number"}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("source", "message"),
    [(pd.DataFrame(), "no columns"), (pd.DataFrame({"a": []}), "no rows"), ([1], "not list")],
)
def test_unusable_sources(read, source, message):
    with refused(message):
        read(source)


def test_float32_reads_as_its_csv_would(read):
    random = np.random.default_rng(0)
    anywhere = random.normal(size=20_000) * 10.0 ** random.integers(-12, 12, 20_000)
    narrow = np.concatenate([anywhere, anywhere.round(2), 2.0 ** np.arange(-40, 40), [0]]).astype("float32")
    assert contents(read(pd.DataFrame({"x": narrow})))["x"] == [float(str(value)) for value in narrow]
