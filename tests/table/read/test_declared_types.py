"""Value labels, dates and durations of SPSS, Stata and SAS files; Parquet from Spark and Athena; polars."""

import json
from datetime import date, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import rulemine
from rulemine.cli.main import run
from tests.errors import refused
from tests.table.read.plain import contents

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")
PLANS = {1: "Basic", 2: "Plus", 3: "Pro", 4: "Mr Ames's own", 9: "N/A"}


def sav(path, labels=None, formats=None, **columns):
    pyreadstat.write_sav(pd.DataFrame(columns), path, variable_value_labels=labels, variable_format=formats)
    return path


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A model in which only those on the plan with the code 2 leave."""
    plans = [1, 2, 3] * 80 + [4, 9]
    left = ["yes" if plan == 2 else "no" for plan in plans]
    path = sav(tmp_path_factory.mktemp("sav") / "t.sav", {"plan": PLANS}, plan=plans, left=left)
    return rulemine.grow(path, target="left", include="plan")


def leavers(scored):
    return [score > 0.5 for score in scored["score"]]


def test_a_later_table_is_read_by_the_labels_that_the_model_keeps(labelled, tmp_path):
    later = {
        "mostly unlabelled": sav(tmp_path / "a.sav", {"plan": PLANS}, plan=[2, 1, 7]),
        "reworded": sav(tmp_path / "b.sav", {"plan": {1: "Básico", 2: "Mais", 3: "Pro"}}, plan=[2, 1, 3]),
        "renumbered": sav(tmp_path / "c.sav", {"plan": {1: "Plus", 2: "Basic", 3: "Pro"}}, plan=[1, 2, 3]),
        "codes": pd.DataFrame({"plan": ["2.0", "1.0", None]}),
        "labels": pd.DataFrame({"plan": ["Plus", "Basic", "Pro"]}),
    }
    found = {name: leavers(labelled.score(table)) for name, table in later.items()}
    assert found == {name: [True, False, False] for name in later}


@pytest.mark.parametrize("cells", ["2, 1, 9", "2.00, 1.00, 9.00", "'Plus', 'Basic', 'N/A'"])
def test_sql_tests_the_codes(labelled, cells):
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS SELECT UNNEST([{cells}]) AS plan")
        assert leavers(connection.sql(labelled.sql("duckdb", "t")).df()) == [True, False, False]


def test_a_label_that_few_share_is_not_stored(labelled, tmp_path):
    labelled.save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text())
    kept = next(each["value_labels"] for each in stored["columns"] if each["name"] == "plan")
    assert (stored["format"], kept) == (3, {"1": "Basic", "2": "Plus", "3": "Pro", "9": "N/A"})


def test_codes_that_were_learned_as_numbers_stay_numbers(tmp_path):
    labels, stars = {"stars": {1: "Poor", 5: "Great"}}, [1, 2, 3, 4, 5] * 20
    first = sav(tmp_path / "a.sav", labels, stars=stars, left=["yes" if n < 3 else "no" for n in stars])
    model = rulemine.grow(first, target="left", include="stars")
    assert leavers(model.score(sav(tmp_path / "b.sav", labels, stars=[1, 5]))) == [True, False]


def test_a_filter_knows_the_codes_of_the_labels_that_it_leaves_out(tmp_path):
    columns = {"plan": [1, 2, 3] * 40, "age": [20, 60] * 60, "left": ["yes", "no"] * 60}
    model = rulemine.grow(
        sav(tmp_path / "a.sav", {"plan": PLANS}, **columns), target="left", where="plan <> 'Pro'"
    )
    later = sav(tmp_path / "b.sav", {"plan": PLANS}, plan=[3, 1, 7], age=[20] * 3)
    assert model.score(later)["score"].isna().tolist() == [True, False, False]


def test_the_files_of_a_pattern_are_labelled_alike(read, tmp_path):
    sav(tmp_path / "a.sav", {"plan": PLANS}, plan=[1, 7, 8])
    sav(tmp_path / "b.sav", {"plan": PLANS}, plan=[1, 2])
    assert contents(read(tmp_path / "*.sav")) == {"plan": ["Basic", "7", "8", "Basic", "Plus"]}


def days_since(epoch):
    return (date(2024, 7, 1) - epoch).days


SPSS_DAY, SAS_DAY = days_since(date(1582, 10, 14)), days_since(date(1960, 1, 1))


@pytest.mark.parametrize(
    ("write", "declared", "count", "expected"),
    [
        (pyreadstat.write_sav, "TIME8", 36 * 3600, 1.5),
        (pyreadstat.write_sav, "DTIME11", 60 * 3600, 2.5),
        (pyreadstat.write_sav, "MOYR8", SPSS_DAY * 86400, "2024-07-01"),
        (pyreadstat.write_sav, "QYR8", SPSS_DAY * 86400, "2024-07-01"),
        (pyreadstat.write_sav, "WKDAY9", 3, 3),
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", SAS_DAY, "2024-07-01"),
        (pyreadstat.write_dta, "%tcCCYY-NN-DD_HH:MM", SAS_DAY * 86_400_000 + 5000, "2024-07-01"),
        (pyreadstat.write_dta, "%tm", 64 * 12 + 6, "2024-07-01"),
        (pyreadstat.write_dta, "%tq", 64 * 4 + 2, "2024-07-01"),
        (pyreadstat.write_dta, "%tw", 64 * 52 + 26, "2024-07-01"),
        (pyreadstat.write_dta, "%9.0g", 23376, 23376),
        (pyreadstat.write_xport, "MONYY7.", SAS_DAY, "2024-07-01"),
        (pyreadstat.write_xport, "TIME8.", 36 * 3600, 1.5),
    ],
)
def test_dates_and_durations_are_what_the_file_declares(read, tmp_path, write, declared, count, expected):
    frame = pd.DataFrame({"x": [count, None], "y": ["a", "b"]})
    write(frame, path := tmp_path / "table", variable_format={"x": declared})
    assert contents(read(path))["x"] == [expected, None]


@pytest.mark.parametrize(
    ("declared", "counts", "as_read_then"),
    [("TIME8", [46 * 3600, 3600], ["22:00:00", "01:00:00"]), ("MOYR8", [13.9e9, 13.8e9], [13.9e9, 13.8e9])],
)
def test_a_model_that_learned_the_undeclared_cells_scores_as_before(tmp_path, declared, counts, as_read_then):
    table = pd.DataFrame({"x": as_read_then * 30, "left": ["yes", "no"] * 30})
    model = rulemine.grow(table, target="left", include="x")
    assert leavers(model.score(sav(tmp_path / "t.sav", formats={"x": declared}, x=counts))) == [True, False]


def inspected(source, capsys):
    assert run(["inspect", str(source), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_parquet_files_without_a_suffix_are_read(tmp_path, capsys):
    for name in ("a.parquet", "20240101_00001_abcde", "a.parquet.bak", "_temporary"):
        pq.write_table(pa.table({"n": [1, 2, 3]}), tmp_path / name)
    (tmp_path / "manifest").write_text("not Parquet")
    assert inspected(tmp_path, capsys)["rows"] == 6


@pytest.mark.parametrize("log", ["_delta_log/00000000000000000000.json", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("source", ["lake", "lake/t", "lake/t/day=1", "lake/t/*/*.parquet"])
def test_a_table_with_a_log_of_deletions_is_refused(labelled, tmp_path, capsys, log, source):
    for file in (log, "day=1/a.parquet"):
        (path := tmp_path / "lake/t" / file).parent.mkdir(parents=True)
        path.write_text("{}")
    pq.write_table(pa.table({"plan": [1, 2]}), path)
    assert run(["inspect", str(tmp_path / source)]) == 2
    assert "rows that were deleted" in capsys.readouterr().err
    with refused("rows that were deleted"):
        labelled.score(tmp_path / source)


@pytest.mark.parametrize("store_schema", [False, True])
def test_every_command_reads_sparks_time_stamps_alike(tmp_path, capsys, store_schema):
    ends = pa.array([datetime(9999, 12, 31), datetime(2024, 1, 31)], pa.timestamp("us"))
    (lake := tmp_path / "lake").mkdir()
    for name, kind in {"a": pa.string(), "b": pa.string_view()}.items():
        table = pa.table({"ends": ends, "plan": pa.array(["x", "y"], kind)})
        pq.write_table(
            table, lake / f"{name}.parquet", use_deprecated_int96_timestamps=True, store_schema=store_schema
        )
    learned = pd.DataFrame({"ends": ["2030-01-01", "2024-01-31"] * 30, "left": ["no", "yes"] * 30})
    model = rulemine.grow(learned, target="left", include="ends", kind={"ends": "date"})
    model.save(tmp_path / "model.json")
    for source, files in ((lake / "a.parquet", 1), (lake, 2)):
        assert inspected(source, capsys)["columns"][1]["name"] == "ends is 9999-12-31"
        out = tmp_path / f"{files}.csv"
        assert run(["score", str(tmp_path / "model.json"), str(source), "--out", str(out)]) == 0
        assert leavers(pd.read_csv(out)) == [False, True] * files
        capsys.readouterr()


def test_polars_widest_integers():
    wide = {"key": [2**100 + n for n in range(60)], "n": [1, 9] * 30}
    frame = pl.DataFrame(wide, dict.fromkeys(wide, pl.Int128)).with_columns(left=pl.col("n") > 5)
    listed = rulemine.grow(frame, target="left", include="n").contacts(frame.drop("left"), top=30)
    assert sorted(zip(map(int, listed["key"]), listed["n"], strict=True)) == [
        (2**100 + n, 9) for n in range(1, 60, 2)
    ]


def test_a_model_of_statas_months_is_format_3(tmp_path):
    table = pd.DataFrame({"joined": [700.0, 760.0] * 30, "left": ["yes", "no"] * 30})
    pyreadstat.write_dta(table, path := tmp_path / "t.dta", variable_format={"joined": "%tm"})
    rulemine.grow(path, target="left", kind={"joined": "date"}).save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text("utf-8"))
    assert (stored["format"], stored["columns"][0]["spellings"]) == (3, ["declared time"])
