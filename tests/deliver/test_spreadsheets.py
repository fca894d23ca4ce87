import codecs
import csv
import io
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulemine.deliver.spreadsheets import Block, Cell, Sheet, csv_bytes, workbook_bytes
from tests.errors import refused

FORMULAS = [
    "=1+1",
    "+55 11 91234-5678",
    "+5511912345678",
    "-2+3",
    "-1-1",
    "-A1",
    "-cmd|' /C calc'!A0",
    "@SUM(A1)",
    "\t=1+1",
    "\r=1+1",
    " =1+1",
    "-5\n+1",
]
NEGATIVES = [
    "-5",
    "-0.5",
    "-.5",
    "-1.234,56",
    "-1,234.56",
    "-1 234,56",
    "-1\xa0234",
    "-12%",
    "-R$ 10",
    "-3 €",
]


def read_csv(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def first_sheet(*blocks):
    return openpyxl.load_workbook(io.BytesIO(workbook_bytes([Sheet("Rules", blocks)]))).active


def test_csv_tells_excel_that_it_is_utf8():
    assert csv_bytes(pd.DataFrame({"região": ["São Paulo"]})) == (
        codecs.BOM_UTF8 + "região\r\nSão Paulo\r\n".encode()
    )


@pytest.mark.parametrize("kind", ["float16", "float32", "float64"])
def test_csv_spells_floats_of_any_width_that_repeat(kind):
    frame = pd.DataFrame({"id": list("abcde"), "x": pd.Series([0.5, 2, None, 0.5, -0.25], dtype=kind)})
    assert [row[1] for row in read_csv(csv_bytes(frame))] == ["x", "0.5", "2", "", "0.5", "-0.25"]


@pytest.mark.parametrize("text", FORMULAS)
def test_csv_keeps_a_formula_as_text_in_cells_and_headers(text):
    assert read_csv(csv_bytes(pd.DataFrame({text: [text]}))) == [["'" + text], ["'" + text]]


@pytest.mark.parametrize("text", [*NEGATIVES, "-1e-05", "-", "a=b", "00123"])
def test_csv_leaves_negative_numbers_and_harmless_text_alone(text):
    assert read_csv(csv_bytes(pd.DataFrame({"a": [text]})))[1] == [text]


def test_csv_guards_a_sum_among_negative_numbers():
    cells = ["-1.5", "-2-3", "4"]
    assert read_csv(csv_bytes(pd.DataFrame({"a": cells})))[1:] == [["-1.5"], ["'-2-3"], ["4"]]


def test_a_formula_cannot_start_a_cell_when_excel_splits_on_another_separator():
    assert csv_bytes(pd.DataFrame({"a": ["x;=1+1"]})).endswith(b'"x;=1+1"\r\n')
    assert csv_bytes(pd.DataFrame({"a": ["x,=1+1"]}), ";").endswith(b'"x,=1+1"\r\n')


def test_csv_shows_each_type_as_a_person_would_type_it():
    frame = pd.DataFrame(
        {
            "float": [-1.5, float("nan")],
            "key": [5511987654321.0, 7.0],
            "count": pd.array([-3, None], dtype="Int64"),
            "day": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30)],
            "mixed": [True, 2.0],
            "plan": pd.Categorical(["=max", None]),
        }
    )
    assert read_csv(csv_bytes(frame, ";", ","), ";")[1:] == [
        ["-1,5", "5511987654321", "-3", "2024-02-01", "TRUE", "'=max"],
        ["", "7", "", "2024-02-01 09:30:00", "2", ""],
    ]


def test_csv_of_no_rows_is_its_header():
    assert read_csv(csv_bytes(pd.DataFrame({"a": [], "b": []}))) == [["a", "b"]]


@given(
    st.lists(st.tuples(*[st.text(' a1,;|"\t\r\n=é', max_size=5).map("x{}".format)] * 2), max_size=6),
    st.sampled_from(",;|\t"),
)
def test_the_csv_module_reads_back_any_text(rows, separator):
    data = csv_bytes(pd.DataFrame(rows, columns=["a", "b"]), separator)
    assert read_csv(data, separator)[1:] == [list(row) for row in rows]


def test_a_workbook_has_real_numbers_with_formats():
    row = [Cell(1200, "count"), Cell(0.25, "percent"), Cell(-3.5, "money"), -2, None, Cell(None, "number")]
    sheet = first_sheet(Block(None, list("abcdef"), [row]))
    assert [cell.value for cell in sheet[2]] == [1200, 0.25, -3.5, -2, None, None]
    assert [cell.number_format for cell in sheet[2][:2]] == ["#,##0", "0.0%"]


def test_a_workbook_stores_text_as_text():
    texts = ["=1+1", "+1", "-A1", "@x", "{=1+1}", "00123", "https://example.org", "<r><t>a&b</t></r>"]
    sheet = first_sheet(Block("=title", texts, [texts]))
    assert sheet["A1"].value == "=title"
    for row in (2, 3):
        assert [(cell.value, cell.data_type) for cell in sheet[row]] == [(text, "s") for text in texts]


def test_a_lone_table_has_a_frozen_bold_header_and_long_text_wraps():
    sheet = first_sheet(Block("Rules", ["rule", "rows"], [["word " * 40, Cell(123456789, "count")]]))
    assert sheet.freeze_panes == "A3"
    assert sheet.auto_filter.ref == "A2:B3"
    assert sheet["A2"].font.bold
    assert sheet["A3"].alignment.wrap_text
    assert sheet.column_dimensions["A"].width < 80
    assert sheet.column_dimensions["B"].width > len("123,456,789")


def test_blocks_stack_with_a_gap():
    sheet = first_sheet(Block("One", None, [["a", 1]]), Block("Two", ["h"], [["b"]]))
    assert [cell.value for cell in sheet["A"]] == ["One", "a", None, "Two", "h", "b"]


def test_a_workbook_holds_no_clock_time():
    sheets = [Sheet("a/b: " + "c" * 40, [Block(None, ["a"], [[1.5]])])]
    data = workbook_bytes(sheets)
    assert data == workbook_bytes(sheets)
    assert openpyxl.load_workbook(io.BytesIO(data)).properties.created.year == 2000


def test_text_too_long_for_excel_is_refused_and_not_cut():
    with refused("32,767"):
        first_sheet(Block(None, None, [["x" * 40_000]]))
