"""What formats 2 and 3 stored still opens, and scores as it did: models, lists, jobs and projects."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rulemine
from rulemine.cli.main import run
from rulemine.jobs.job_file import load_job
from tests.app.test_server import User
from tests.test_stored_files import within

STORED = Path(__file__).parent / "fixtures" / "format-2-release"
FORMAT_3 = STORED.with_name("format-3")
SCORED = {
    "tree": "tree today.csv",
    "ensemble": "tree today.csv --rank-by ensemble",
    "scorecard": "scorecard today.csv",
    "by-region": "by-region today.csv",
    "campaign": "campaign today.csv",
    "lapsed": "lapsed orders.csv",
    "next-product": "next-product orders.csv",
}


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.parametrize("name", SCORED)
def test_a_model_gives_the_same_rows_rules_and_scores(copy, name):
    assert run(["score", *SCORED[name].split(), "--out", "again.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv(f"scores/{name}.csv"), rtol=1e-9)


@pytest.mark.parametrize(("name", "table"), [("tree", "today"), ("strata", "today"), ("orders", "orders")])
def test_a_model_of_format_3_does_too(tmp_path, name, table):
    out = tmp_path / "again.csv"
    assert run(["score", str(FORMAT_3 / name), str(STORED / f"{table}.csv"), "--out", str(out)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(FORMAT_3 / name / "scores.csv"), rtol=1e-9)


def test_a_job_of_format_3s_time_opens_whole():
    assert load_job(FORMAT_3 / "report-job.toml").options.fill == (("tenure", "0"),)


@pytest.mark.parametrize(
    "path",
    sorted([*STORED.rglob("model.json"), *FORMAT_3.rglob("model.json")]),
    ids=lambda path: path.parent.name,
)
def test_a_model_loses_nothing_when_saved_again(path, tmp_path):
    rulemine.load(path).save(tmp_path / "model.json")
    original = json.loads(path.read_bytes()) | {"rulemine": rulemine.__version__}
    assert within(json.loads((tmp_path / "model.json").read_bytes()), original) == original


@pytest.mark.parametrize("model", ["tree", "by-region", "lapsed"])
def test_a_comparison_takes_the_model_and_its_report(copy, model):
    table = "orders.csv" if model == "lapsed" else "customers.csv"
    assert run(["compare", model, table, "--history", model, "--formats", "csv", "--out", "later"]) == 0
    for report in Path("later").rglob("report.json"):
        assert "change" not in {each["code"] for each in json.loads(report.read_bytes())["warnings"]}


def test_the_jobs_run_and_a_report_replaces_only_its_own_files(copy):
    Path("tree/notes.txt").write_text("mine")
    assert run(["run", "list-job.toml"]) == run(["run", "report-job.toml"]) == 0
    assert len(pd.read_csv(next(Path().glob("calls-2*.csv")))) == 20
    assert Path("tree/notes.txt").read_text() == "mine"
    assert not list(Path("tree").glob("*.kept-*"))


@pytest.mark.parametrize("name", ["calls.csv", "calls.xlsx"])
def test_a_list_is_measured(copy, name):
    report = ["report", name, "--target", "bought", "--treatment", "group", "--formats", "csv", "--out", "r"]
    assert run(report) == 0
    arms = json.loads(Path("r/report.json").read_bytes())["experiment"]["arms"]
    assert [(arm["name"], arm["rows"]) for arm in arms] == [("contact", 300)]


def test_a_project_opens_with_its_names_and_lists(copy):
    user = User(Path("projects"))
    assert "Our own name" in user.page("explore")
    assert "contacts-2025-07-01.csv" in user.page("take")
