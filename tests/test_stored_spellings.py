"""A saved model reads a cell as it did when it was saved, whatever the reader has learned since."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import rulemine
from rulemine.cli.main import run
from rulemine.core.model_file import load_model
from rulemine.core.options import Options
from rulemine.table.prepare.pipeline import count_source
from rulemine.table.sources.engines.source import open_engine

STORED = Path(__file__).parent / "fixtures" / "format-1-cells"
DAYS = [date(2015, 1, 1) + timedelta(days=31 * step) for step in range(120)]
CHURN = ["no"] * 55 + ["yes", "no"] * 5 + ["yes"] * 55
SPELLED = {
    "unix time": (
        "created_at",
        [int(datetime(*day.timetuple()[:3], tzinfo=UTC).timestamp()) for day in DAYS],
    ),
    "packed month": ("signup", [f"{day:%Y%m}" for day in DAYS]),
    "packed time": ("signup", [f"{day:%Y%m%d}093000" for day in DAYS]),
    "short offset": ("signup", [f"{day} 10:00 GMT+2" for day in DAYS]),
    "short birth year": ("dob", [str(day.replace(year=day.year - 92)) for day in DAYS]),
    "scaled": ("spend", [f"${step}K" for step in range(120)]),
    "formatted code": ("zip", [60601] * 40 + [60602] * 20 + [94142] * 60),
}


def released(column):
    scores = pd.read_csv(STORED / "scores.csv", dtype={"cell": str}, keep_default_na=False)
    return scores[scores["column"] == column]


def assert_same(scored, expected):
    assert scored["rule"].tolist() == expected["rule"].tolist()
    assert scored["score"].tolist() == pytest.approx(expected["score"].tolist())


def intervals(folder, cells):
    with duckdb.connect(path := folder / "waits.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT unnest(?)::INTERVAL AS wait, 'yes' AS churn", [cells])
    return str(path)


@pytest.mark.parametrize("column", ["signup", "dob", "spend", "zip"])
def test_a_format_1_model_scores_odd_cells_as_its_release_did(column):
    expected = released(column)
    scored = rulemine.load(STORED / f"{column}.json").score(pd.DataFrame({column: expected["cell"]}))
    assert_same(scored, expected)


def test_a_format_1_model_reads_intervals_as_its_release_did(tmp_path):
    expected, out = released("wait"), tmp_path / "scores.csv"
    source = intervals(tmp_path, expected["cell"].tolist())
    assert run(["score", str(STORED / "wait.json"), source, "--table", "t", "--out", str(out)]) == 0
    assert_same(pd.read_csv(out), expected)


@pytest.mark.parametrize("sample", [200, 1_000])
def test_a_comparison_reads_them_so_too(tmp_path, sample):
    source, options = (
        intervals(tmp_path, released("wait")["cell"].tolist() * 20),
        Options(table="t", sample=sample),
    )
    with open_engine(source, options) as opened:
        profiles = count_source(opened, load_model(STORED / "wait.json"), options).table.profiles
    # Only whole days were numbers, and five of the cells are not.
    assert [each.missing for each in profiles if each.name == "wait"] == [5 * 20]


def saved(folder, name, cells, kind=()):
    frame = pd.DataFrame({name: cells, "churn": CHURN})
    options = {"holdout": 0, "split_first": name, "kind": kind}
    rulemine.mine(frame, "churn", quiet=True, **options).model.save(folder / "model.json")
    scores = rulemine.load(folder).score(frame)["score"]
    assert scores.iloc[0] < 0.2 < 0.8 < scores.iloc[-1]
    document = json.loads((folder / "model.json").read_text("utf-8"))
    return document["format"], document["columns"][0].get("spellings")


@pytest.mark.parametrize("spelling", SPELLED)
def test_a_model_that_needs_a_newer_spelling_is_format_2(tmp_path, spelling):
    name, cells, *told = SPELLED[spelling]
    # As calendar dates, since days that follow a later table need format 3.
    kind = {} if spelling in ("scaled", "formatted code") else {name: "date"}
    assert saved(tmp_path, name, cells, told[0] if told else kind) == (2, [spelling])


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%Y%m%d", "%d %b %Y 10:00+02"])
def test_one_that_does_not_stays_format_1(tmp_path, written):
    assert saved(tmp_path, "signup", [day.strftime(written) for day in DAYS], "signup=date") == (1, None)
