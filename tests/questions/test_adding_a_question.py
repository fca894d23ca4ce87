"""A question that is one new folder can be asked in every way."""

import inspect
import json
import tomllib
from pathlib import Path

import pytest

import rulemine
from rulemine import questions
from rulemine.cli.main import run
from tests.app.test_server import User
from tests.reports import shoppers


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.setattr(questions, "__path__", [*questions.__path__, str(Path(__file__).parent / "toy")])
    monkeypatch.chdir(tmp_path)
    shoppers(600).to_csv("t.csv", index=False)
    questions.questions.cache_clear()
    yield
    questions.questions.cache_clear()


def rules_in(folder):
    return json.loads(Path(folder, "report.json").read_text())["rules"]


def test_its_command_has_its_own_flags_and_only_the_shared_ones_that_it_takes(capsys):
    assert run(["ranking", "--help"]) == 0
    shown = capsys.readouterr().out
    assert all(each in shown for each in ("Ranking:", "--rank COLUMN", "How many groups.", "--by"))
    assert "--max-rules" not in shown
    assert run(["report", "t.csv", "--rank", "bought"]) == 2
    assert run(["ranking", "t.csv"]) == 2
    assert "Give --rank." in capsys.readouterr().err


def test_a_call_is_saved_as_a_job_that_runs_again():
    call = "ranking t.csv --rank bought --horizon 2 --formats csv --out first --save-job job.toml"
    assert run(call.split()) == 0
    job = tomllib.loads(Path("job.toml").read_text())
    assert (job["question"], job["rank"], job["horizon"]) == ("ranking", "bought", 2)
    Path("first").rename("kept")
    assert run(["run", "job.toml"]) == 0
    assert rules_in("first") == rules_in("kept")
    assert len(rules_in("first")) == 2


def test_its_function_takes_its_keywords_and_by():
    assert inspect.signature(rulemine.ranking).parameters["horizon"].default == 3
    rules = rulemine.ranking("t.csv", rank="bought", horizon=2, by="region", quiet=True).rules
    assert rules["part"].value_counts().to_dict() == dict.fromkeys(["north", "south", "east", "west"], 2)
    with pytest.raises(rulemine.InputError, match="Did you mean 'rank'"):
        rulemine.ranking("t.csv", rnak="bought")


def test_a_file_that_its_own_setting_names_is_never_replaced(capsys):
    Path("rules.csv").write_text("mine")
    assert run(["ranking", "t.csv", "--rank", "bought", "--notes", "rules.csv", "--out", "."]) == 2
    assert "this job's notes, rules.csv" in capsys.readouterr().err


def test_the_page_has_its_card_and_fields(tmp_path, monkeypatch):
    monkeypatch.setattr("rulemine.app.projects._FORMATS", ("csv",))
    user = User(tmp_path)
    user.upload()
    form = user.page("ask")
    assert all(each in form for each in ("Who comes first?", "Rank on", 'name="notes"'))
    assert user.do("ask", question="ranking")["error"] == "Give “Rank on”."
    assert user.do("ask", question="ranking", rank="left", horizon="2")["go"].endswith("/take")
    [job] = tmp_path.glob("*/job.toml")
    assert len(rules_in(job.parent / "report")) == 2
    assert 'id="list"' in user.page("take")
    assert 'value="ranking" checked' in user.page("ask")
    assert user.do("ask", question="outcome", target="left")["go"].endswith("/explore")
    assert "rank" not in job.read_text()
