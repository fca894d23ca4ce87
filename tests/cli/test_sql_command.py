import sqlite3
from random import Random

import pytest

import rulemine
from rulemine.cli.main import run
from rulemine.core.model_file import encode_model
from rulemine.forms import form_of
from tests.random_models import TARGET, meets, model_of, random_scorecard, rate_of

CARD = random_scorecard(Random(1), 4)
ROW = {"age": 1.0, "spend": None, "plan": "max", "city": "city a"}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.json").write_bytes(encode_model(model_of(CARD)))
    return str(tmp_path / "model.json")


@pytest.fixture
def database():
    connection = sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE customers ({', '.join(ROW)})")
    connection.execute("INSERT INTO customers VALUES (?, ?, ?, ?)", list(ROW.values()))
    yield connection
    connection.close()


def test_the_output_is_a_query_that_runs(model, database, capsys):
    assert run(["sql", model, "--dialect", "SQLite", "--table", "customers"]) == 0
    (row,) = database.execute(capsys.readouterr().out)
    assert row[-1] == pytest.approx(rate_of(CARD, ROW))


def test_a_rule_needs_no_table(model, database, capsys):
    for rule in form_of(CARD, TARGET).rules:
        assert run(["sql", model, "--dialect", "sqlite", "--rule", rule.id]) == 0
        ((rows,),) = database.execute("SELECT COUNT(*) FROM customers " + capsys.readouterr().out)
        assert rows == all(meets(condition, ROW) for condition in rule.conditions)


@pytest.mark.parametrize("name", ["postgres", "SQL Server", "tsql", "mssql", "databricks"])
def test_other_usual_names_of_a_dialect(model, name):
    assert run(["sql", model, "--dialect", name, "--table", "t"]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dialect", "snowflak", "--table", "t"], "Did you mean 'snowflake'?"),
        (["--dialect", "duckdb"], "Give --table NAME"),
        (["--table", "t"], "--dialect"),
        (["--dialect", "duckdb", "--rule", "nope"], "no rule 'nope'"),
        (["--dialect", "duckdb", "--table", "a..b"], "not a table's name"),
    ],
)
def test_a_wrong_call_is_explained(model, arguments, message, capsys):
    assert run(["sql", model, *arguments]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


@pytest.mark.parametrize(
    ("form", "is_formatted"),
    [
        ("R$ {},50", True),
        ("{},5", True),
        ("{}%", True),
        ("{} Jan 2024", True),
        ("{}.5", False),
        ("{}/01/2024", False),
    ],
)
def test_text_that_the_query_cannot_parse_is_asked_about(form, is_formatted, tmp_path, capsys):
    rows = [f"{form.format(n % 28 + 1)};{'yes' if n % 28 < 9 else 'no'}" for n in range(140)]
    (tmp_path / "t.csv").write_text("\n".join(["paid;left", *rows]))
    rulemine.grow(tmp_path / "t.csv", target="left").save(tmp_path / "model.json")
    call = ["sql", str(tmp_path / "model.json"), "--dialect", "sqlite", "--table", "t"]
    assert run(call) == (2 if is_formatted else 0)
    assert ("SELECT" in capsys.readouterr().out) != is_formatted
    assert run([*call, "--accept", "formatted_text"]) == 0
    assert ("'paid' as formatted text" in capsys.readouterr().err) == is_formatted
