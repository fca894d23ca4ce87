"""What survey tools, statistics packages and other programs export. All tables are synthetic."""

import csv
import io
import json
import sys
import zipfile
from datetime import date

import pandas as pd
import pyreadstat
import pytest

from rulemine.cli.main import run
from rulemine.table.columns.profiling import profile
from rulemine.table.read import limits
from tests.errors import refused
from tests.table.read.plain import codes, contents, kinds

TEXT = "plan,spend\nbasic,1.5\npro,2\n"
TABLE = {"plan": ["basic", "pro"], "spend": [1.5, 2]}


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def as_workbook(rows):
    pd.DataFrame(rows).to_excel(book := io.BytesIO(), index=False, header=False, engine="openpyxl")
    return book.getvalue()


def zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("save", [as_csv, as_workbook])
@pytest.mark.parametrize("import_ids", [[], [['{"ImportId":"startDate"}', '{"ImportId":"QID1"}']]])
def test_qualtrics(read, save, import_ids):
    rows = [
        ["StartDate", "Q1"],
        ["Start Date", "Rate\nus"],
        *import_ids,
        ["2024-01-31", 4],
        ["2024-02-01", 5],
    ]
    table = read(save(rows), target="Q1")
    assert contents(table) == {"StartDate": ["2024-01-31", "2024-02-01"], "Q1": [4, 5]}
    assert profile(table.columns["Q1"]).label == "Rate us"


@pytest.mark.parametrize("save", [as_csv, as_workbook])
def test_surveymonkey(read, save):
    rows = [
        ["Respondent ID", "Age?", "Channels", ""],
        ["", "Open-Ended Response", "Email", "Chat"],
        [11, 30, "Email", ""],
        [12, 41, "", "Chat"],
    ]
    assert contents(read(save(rows), target="Age?")) == {
        "Respondent ID": [11, 12],
        "Age?": [30, 41],
        "Channels - Email": ["Email", None],
        "Channels - Chat": [None, "Chat"],
    }


def test_a_first_row_of_data_is_no_second_header(read):
    assert read("note,kind\n,Response\nx,Response\ny,Request\n").rows == 3
    assert read("Q1,Q2\nyes,why?\nno,fine\n").rows == 2


def test_google_forms(read):
    table = read("Timestamp,Q\n2024/05/18 9:19:28 PM GMT+5:30,a\n2024/05/19 1:00:00 AM GMT-3,b\n")
    assert contents(table)["Timestamp"] == ["2024-05-18", "2024-05-19"]


@pytest.mark.parametrize(
    "text", ["plan,spend\n1,basic,1.5\n2,pro,2\n", '"plan","spend"\n"Ann","basic",1.5\n"Bo","pro",2\n']
)
def test_r_row_names(read, text):
    table = read(text)
    assert (contents(table).items() > TABLE.items(), kinds(table)["column 1"]) == (True, "id")


def test_an_unquoted_decimal_comma_is_not_taken_for_row_names(read):
    with refused("Line 2 .* 3 cells"):
        read("id,spend\n1,12,5\n2,13,5\n")


def test_an_encoding_that_was_guessed_is_named(read):
    content = "city,n\nSão Paulo,1\n".encode("cp1252")
    assert "windows-1252. For example: 'São Paulo'" in read(content).warnings[0].message
    assert codes(read(content, encoding="cp1252")) == []


def test_formulas_without_stored_values(read):
    content = as_workbook([["n", "twice", "empty"], [1, "=A2*2", None], [2, "=A3*2", None]])
    assert [each.column for each in read(content).warnings] == ["twice"]
    with refused("'twice' have no stored values.* save it"):
        read(content, target="twice")


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_and_missing_values_of_spss_and_stata(read, tmp_path, write):
    frame = pd.DataFrame(
        {"q1": [1, 2, 1], "stars": [1, 3, 4], "age": [30, 99, 41], "day": [date(2024, 1, 31)] * 3}
    )
    is_spss = write is pyreadstat.write_sav
    write(
        frame if is_spss else frame.assign(age=[30, None, 41]),
        path := tmp_path / "survey",
        column_labels={"q1": "Will you stay?"},
        variable_value_labels={"q1": {1: "Sim", 2: "Não"}, "stars": {1: "Poor", 5: "Great"}},
        **({"missing_ranges": {"age": [99]}} if is_spss else {}),
    )
    table = read(path)
    assert contents(table) == {
        "q1": ["Sim", "Não", "Sim"],
        "stars": [1, 3, 4],
        "age": [30, None, 41],
        "day": ["2024-01-31"] * 3,
    }
    assert table.columns["q1"].label == "Will you stay?"


def test_sas_and_what_stops_a_statistical_file(read, tmp_path, monkeypatch):
    pyreadstat.write_xport(pd.DataFrame(TABLE), path := tmp_path / "table.xpt")
    assert contents(read(path)) == TABLE
    with refused("a SAS file that cannot be read"):
        read(bytes(12) + b"\xc2\xea\x81\x60" + bytes(300))
    monkeypatch.setattr(limits, "MOST_SHEET_CELLS", 3)
    with refused("more than 3 cells"):
        read(path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with refused(r"rulemine\[spss\]"):
        read(path)


def test_a_zip_of_one_table(read, monkeypatch):
    assert contents(read(zipped({"a/t.csv": TEXT, "__MACOSX/a/._t.csv": "x", "README.txt": "hi"}))) == TABLE
    with refused("'a.csv', 'b.csv', and not one table"):
        read(zipped({"a.csv": TEXT, "b.csv": TEXT}))
    monkeypatch.setattr(limits, "MOST_GZIP_BYTES", 1000)
    with refused("unpacks to more than"):
        read(zipped({"t.csv": TEXT * 100}))


def test_json(read):
    records = [{"plan": "basic", "spend": 1.5}, {"spend": 2, "plan": "pro"}]
    assert contents(read(json.dumps({"done": True, "records": records}, indent=1))) == TABLE
    assert contents(read('{"a": 1}\r\n\r\n{"b": true}\n')) == {"a": [1, None], "b": [None, "True"]}
    with refused("cut short .* line 2"):
        read('{"a": 1}\n{"a": ')


def test_a_pattern_is_one_table(read, saved, tmp_path, monkeypatch):
    saved("spend;plan\n2;pro\n", "m2.csv")
    saved("plan,spend\nbasic,1.5\n", "m1.csv")
    saved("plan,spend\n", "m3.csv")
    assert contents(read(tmp_path / "m?.csv")) == TABLE
    with refused("No file matches"):
        read(tmp_path / "x*.csv")
    saved("plan,cost\npro,1\n", "m4.csv")
    with refused("m1.csv and m4.csv have different headers"):
        read(tmp_path / "m*.csv")
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 30)
    with refused("files of m.* hold more than"):
        read(tmp_path / "m*.csv")


@pytest.mark.parametrize("width", [80, 120])
def test_inspect_fits_and_loses_no_word(saved, capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    words = [f"word{number}" for number in range(30)]
    assert run(["inspect", str(saved(f"{' '.join(words)},b\n" + f"{'x' * 40},1\n{'y' * 40},2\n" * 3))]) == 0
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= width
    assert set(words) <= set(printed.split())


SALESFORCE_FOOTER = [
    "Churn report",
    "Copyright (c) 2000-2024 salesforce.com, inc. All rights reserved.",
    "Confidential Information - Do Not Distribute",
    "Generated By:  analyst  1/2/2024 9:00 AM",
    "Acme",
]


@pytest.mark.parametrize("padding", ["", ","])
@pytest.mark.parametrize("footer", [SALESFORCE_FOOTER, ["Source: CRM", "Filter: active", "Acme"]])
def test_a_footer_of_several_lines_is_left_out(read, footer, padding):
    # The last customer has nothing but a key, and stays.
    table = read("key,age\nA1,30\nA2,41\nA3,\n\n\n" + "".join(f'"{line}"{padding}\n' for line in footer))
    assert contents(table) == {"key": ["A1", "A2", "A3"], "age": [30, 41, None]}
    assert [each.message for each in table.warnings] == [
        f"Lines of notes under the table were left out: {len(footer)}. For example: '{footer[0]}'."
    ]
