import io
from datetime import date, datetime
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from rulemine.core.options import Options
from rulemine.core.target import Target
from rulemine.core.tree import Node, Tree
from rulemine.deliver import table_files
from rulemine.jobs.scoring import score_frame
from tests import random_models as slow
from tests.scored_tables import TREE, column, save_model, save_table, score, written

TABLE = (
    'id,Age ,plan,bill,note\n00123,30,Basic,-29.50,"a, ""b""\nç"\n7,30.50,plus,N/A, x \n8,,max,1200,=1+1\n'
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model()
    save_table(TABLE)


def sheet_rows(name="out.xlsx"):
    return list(openpyxl.load_workbook(name).active.iter_rows(min_row=2, values_only=True))


def test_rows_keep_their_order_and_cells_and_gain_scores(capsys):
    assert score() == 0
    rows = written()
    assert list(rows[0])[5:] == ["rule", "score", "prediction", "p_no", "p_yes"]
    assert [list(row.values())[:5] for row in rows] == [
        ["00123", "30", "Basic", "-29.50", 'a, "b"\nç'],
        ["7", "30.50", "plus", "N/A", " x "],
        ["8", "", "max", "1200", "'=1+1"],
    ]
    assert [list(row.values())[6:] for row in rows[:2]] == [
        ["0.75", "yes", "0.25", "0.75"],
        ["0.125", "no", "0.875", "0.125"],
    ]
    assert rows[0]["rule"] != rows[1]["rule"] == rows[2]["rule"]
    assert capsys.readouterr() == ("Scored 3 rows.\nWrote out.csv\n", "")


def test_a_brazilian_file_comes_back_in_its_own_style():
    Path("today.csv").write_bytes("nome;age;plan\nJoão;29,5;basic\nZé;1.030,25;max\n".encode("cp1252"))
    assert score() == 0
    rows = written(separator=";")
    assert [(row["nome"], row["age"], row["score"]) for row in rows] == [
        ("João", "29,5", "0,75"),
        ("Zé", "1.030,25", "0,125"),
    ]


def test_a_semicolon_alone_still_gives_standard_csv():
    save_table("age;plan\n20;basic\n")
    assert score() == 0
    assert column("score") == ["0.75"]
    assert score(out="out.tsv") == 0
    assert column("score", name="out.tsv", separator="\t") == ["0.75"]


def test_a_workbook_holds_amounts_as_numbers_and_codes_and_formulas_as_text():
    assert score(out="out.xlsx") == 0
    assert [(row[0], row[3], row[4], row[6]) for row in sheet_rows()] == [
        ("00123", -29.5, 'a, "b"\nç', 0.75),
        ("7", "N/A", " x ", 0.125),
        ("8", 1200, "=1+1", 0.125),
    ]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["D2"].number_format, sheet["E4"].data_type) == ("0.00", "s")


def test_a_key_and_digits_that_excel_would_round_stay_text():
    save_table("id,card,age,plan\n5,4111111111111111,20,basic\n")
    assert score("--id id", out="out.xlsx") == 0
    assert sheet_rows()[0][:3] == ("5", "4111111111111111", 20)


def test_a_workbooks_cells_keep_their_types():
    rows = [
        ("007", 20, "basic", date(2024, 2, 1), True, -1.5),
        ("8", 40.5, "max", datetime(2024, 2, 1, 9, 30), None, "N/A"),
    ]
    book = openpyxl.Workbook()
    for row in [("code", "age", "plan", "seen", "member", "bill"), *rows]:
        book.active.append(row)
    book.save("today.xlsx")
    assert score(table="today.xlsx", out="out.xlsx") == 0
    assert [row[:6] for row in sheet_rows()] == [(*rows[0][:3], datetime(2024, 2, 1), True, -1.5), rows[1]]


def test_parquet_from_text_keeps_the_cells_as_text():
    assert score(out="out.parquet") == 0
    table = pq.read_table("out.parquet").to_pydict()
    assert (table["id"], table["score"]) == (["00123", "7", "8"], [0.75, 0.125, 0.125])


def test_a_table_from_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode())))
    assert score("--quiet", table="-") == 0
    assert column("id") == ["00123", "7", "8"]


def test_a_clash_of_names_loses_nothing(capsys):
    save_table("age,plan,Score,rule\n20,basic,710,old\n")
    assert score() == 0
    (row,) = written()
    assert (row["Score"], row["rule"], row["rulemine_score"]) == ("710", "old", "0.75")
    assert "'rulemine_rule'" in capsys.readouterr().err


def test_all_missing_columns_are_listed_and_the_last_file_stays(capsys):
    save_table("age,plan\n20,basic\n")
    assert score() == 0
    last, files = Path("out.csv").read_bytes(), sorted(Path().iterdir())
    save_table("id,city\n1,x\n")
    assert score() == 2
    assert "'age', 'plan'" in capsys.readouterr().err
    assert (Path("out.csv").read_bytes(), sorted(Path().iterdir())) == (last, files)


def test_a_new_category_is_scored_counted_and_can_raise_the_alert(capsys):
    save_table("age,plan\n20,gold\n20,gold\n20,basic\n")
    assert score("--fail-on new_category --quiet") == 3
    assert column("score") == ["0.25", "0.25", "0.75"]
    said = capsys.readouterr()
    assert (said.out, "2. For example: 'gold'" in said.err) == ("", True)


def test_repeated_keys_are_reported_and_kept(capsys):
    save_table("id,age,plan\n007,20,max\n7,20,max\n007,40,max\n")
    assert score("--id ID") == 0
    assert column("id") == ["007", "7", "007"]
    assert "1. For example: '007'" in capsys.readouterr().err


@pytest.mark.parametrize("out", ["today.csv", "./sub/../today.csv", "link.csv", "twin.csv", "model.json"])
def test_the_inputs_are_never_overwritten(out, capsys):
    Path("sub").mkdir()
    Path("link.csv").symlink_to("today.csv")
    Path("twin.csv").hardlink_to("today.csv")
    assert score(out=out) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert Path("today.csv").read_bytes() == TABLE.encode()


def test_an_unknown_extension_is_refused(capsys):
    assert score(out="out.xls") == 2
    assert ".xlsx" in capsys.readouterr().err


@pytest.mark.parametrize(("most", "status"), [(3, 2), (4, 0)])
def test_more_rows_than_a_sheet_holds_under_its_header_are_refused(most, status, monkeypatch):
    monkeypatch.setattr(table_files, "MOST_ROWS", most)
    assert score(out="out.xlsx") == status
    assert Path("out.xlsx").exists() == (status == 0)


@pytest.mark.parametrize(
    ("target", "scores", "expected"),
    [
        (Target("left"), (42.5,), {"score": "42.5", "prediction": "42.5"}),
        (
            Target("left", ("a", "b", "c")),
            (0.25, 0.5, 0.25),
            {"score": "0.5", "prediction": "b", "p_a": "0.25", "p_b": "0.5", "p_c": "0.25"},
        ),
        (
            Target("left", ("no", "yes"), 1, costs=((0, 1), (9, 0))),
            (0.75, 0.25),
            {"score": "0.25", "prediction": "yes", "p_no": "0.75", "p_yes": "0.25"},
        ),
    ],
)
def test_each_kind_of_target_with_a_model_that_needs_no_column(target, scores, expected):
    save_model(Tree((Node(None, 9, scores, scores, 1.0),), "entropy"), target=target)
    assert score() == 0
    assert [dict(list(row.items())[6:]) for row in written()] == [expected] * 3


@pytest.mark.parametrize("seed", range(6))
def test_a_file_and_a_frame_score_as_walking_the_model_does(seed):
    random = Random(seed)
    form = slow.random_tree(random, 9, seed % 3 == 1) if seed % 3 else slow.random_scorecard(random, 6)
    rows = slow.random_rows(random, 80)
    frame = pd.DataFrame(rows, index=range(160, 0, -2))
    frame.to_csv("today.csv")
    save_model(form)
    expected = pytest.approx([slow.rate_of(form, row) for row in rows])
    assert score() == 0
    assert list(map(float, column("score"))) == expected
    scored, _ = score_frame(slow.model_of(form), frame, Options())
    assert scored["score"].tolist() == expected
    assert scored["rule"].fillna("").tolist() == column("rule")
    assert scored.index.equals(frame.index)


def test_a_frames_scores_can_be_edited_and_the_frame_is_left_alone():
    frame = pd.DataFrame({"age": [20, 40], "plan": pd.Categorical(["basic", None])}, index=["a", "a"])
    before = frame.copy()
    scored, _ = score_frame(slow.model_of(TREE), frame, Options())
    scored.iloc[0, 1] = 1.0
    assert (scored["score"].tolist(), scored["p_yes"].tolist()) == ([1.0, 0.125], [0.75, 0.125])
    assert frame.equals(before)
