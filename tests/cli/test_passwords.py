"""A password in an address reaches no message, no exception, no file and no file's name."""

import traceback
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulemine
from rulemine.cli.main import run
from rulemine.core.options import DECLARATIONS, REPORT_GROUPS, Options
from rulemine.jobs.job import Job
from rulemine.jobs.job_file import save_job

# Each password has these two halves. Nothing listens on port 1.
HALVES = ("Zq7x", "Kw9v")
ADDRESSES = [
    "postgresql://ana:Zq7xKw9v@127.0.0.1:1/crm",
    "postgresql://ana:Zq7x@/: '\\Kw9v@127.0.0.1:1/crm",
    "postgresql:/ana:Zq7x/Kw9v@127.0.0.1:1/crm",
    "postgresql://127.0.0.1:1/crm?password=Zq7x&Kw9v&user=ana",
    "mysql://ana:Zq7xKw9v@127.0.0.1:1/crm",
    "ana:Zq7x/Kw9v@127.0.0.1:1/crm",
    "host=127.0.0.1 port=1 password='Zq7x Kw9v' user=ana",
    "Pwd={Zq7x; Kw9v};Server=127.0.0.1,1;Uid=ana",
    "jdbc:sqlserver://127.0.0.1:1;user=ana;password=Zq7x/Kw9v",
]
SPARK = "sc://127.0.0.1:1/;token=Zq7x/Kw9v==;use_ssl=true"
FRAME = pd.DataFrame({"id": range(60), "password": ["weak", "strong"] * 30, "y": ["yes", "no", "no"] * 20})


def is_clean(text):
    return not any(half.lower() in text.lower() for half in HALVES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("passwords")):
        FRAME.to_csv("t.csv", index=False)
        rulemine.grow("t.csv", "y", algorithm="cart").save("model.json")
        return Path.cwd()


@pytest.fixture(autouse=True)
def _leaves_no_password_on_disk(folder, monkeypatch):
    monkeypatch.chdir(folder)
    yield
    for path in Path().rglob("*"):
        assert is_clean(str(path) + (path.read_text(errors="replace") if path.is_file() else ""))


def assert_fails_cleanly(lines, address, capsys):
    for line in lines:
        status = run([word.replace("@@", address) for word in line.split()])
        printed = "".join(capsys.readouterr())
        assert status in (1, 2) and is_clean(printed) and "A fault" not in printed, (line, printed)


@pytest.mark.parametrize("address", [*ADDRESSES, SPARK])
def test_an_address_where_none_belongs(address, capsys):
    lines = [
        "@@",
        "run @@",
        "score @@ t.csv --out s.csv",
        "score model.json t.csv --out @@.csv",
        "score model.json t.csv --out s.csv --id id --join=@@",
        "compare @@ t.csv",
        "explain @@",
        "explain model.json @@",
        "sql @@ --dialect duckdb --table t",
        "sql model.json --dialect duckdb --table @@",
        "report t.csv @@ --target y",
        "report t.csv --target y --out reports/@@",
        "report t.csv --target y --save-job @@",
        "report t.csv --target y --title a --title @@",
        "app --port @@",
    ]
    assert_fails_cleanly(lines, address, capsys)


def test_an_address_as_any_option(capsys):
    names = [name for name, each in DECLARATIONS.items() if each.group in REPORT_GROUPS]
    lines = [f"report t.csv --{name.replace('_', '-')} @@" for name in names]
    assert_fails_cleanly(lines, ADDRESSES[1], capsys)


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_table_that_cannot_be_reached(address, capsys):
    lines = [
        "report @@ --target y --table t --formats csv",
        "inspect @@",
        "score model.json @@ --table t --out s.csv",
        "customers @@ --table t --id id --order-date day --out c.csv",
    ]
    assert_fails_cleanly(lines, address, capsys)


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_anywhere_in_a_job_file(address, tmp_path, capsys):
    text = '"' + address.replace("\\", "\\\\") + '"'
    for line in (f"model = {text}", f"join = {text}", f"exclude = [{text}]", f"{text} = 1"):
        (tmp_path / "job.toml").write_text(f'source = "t.csv"\ntarget = "y"\n{line}')
        assert_fails_cleanly([f"run {tmp_path / 'job.toml'}"], address, capsys)
    (tmp_path / "job.toml").write_text(f'source = {text}\ntarget = "y"\nformats = "csv"')
    assert_fails_cleanly([f"run {tmp_path / 'job.toml'}"], address, capsys)


@pytest.mark.parametrize("address", ADDRESSES)
def test_python_raises_no_password_nor_chains_one(address):
    model = rulemine.load("model.json")
    for call in (
        lambda: rulemine.load(address),
        lambda: rulemine.compare(Path(address), FRAME),
        lambda: rulemine.mine(address, "y", table="t"),
        lambda: rulemine.mine(Path(address), "y"),
        lambda: rulemine.mine(FRAME, "y", id="id", join=address),
        lambda: rulemine.mine(FRAME, "y", kind={"id": address}),
        lambda: model.score(address),
        lambda: model.sql(address, "t"),
        lambda: model.save(address),
    ):
        with pytest.raises(rulemine.RulemineError) as raised:
            call()
        failure = raised.value
        while failure:
            assert is_clean("".join(traceback.format_exception(failure)) + repr(failure))
            failure = failure.__cause__ or failure.__context__


@given(st.text("@/:?#&;=% '\"\\[]1a", max_size=6))
def test_a_saved_job_has_no_password_whatever_it_holds(tmp_path_factory, middle):
    job = tmp_path_factory.mktemp("job") / "job.toml"
    save_job(Job(f"postgresql://ana:Zq7x{middle}Kw9v@127.0.0.1:1/crm", Options(target="y")), job)
    assert 'source = "postgresql://ana@127.0.0.1:1/crm"' in job.read_text()


def test_a_query_with_a_password_is_not_saved(capsys):
    query = "SELECT * FROM dblink('host=127.0.0.1 port=1 password=Zq7xKw9v', 'TABLE t') AS t(y text)"
    assert run(["report", "crm.duckdb", "--query", query, "--target", "y", "--save-job", "job.toml"]) == 2
    error = capsys.readouterr().err
    assert is_clean(error) and "holds a password" in error


def test_a_column_called_password_is_no_address():
    where = "password = 'weak' and user = 'https://example.com/?token=1'"
    table = FRAME.assign(user="https://example.com/?token=1", plan=list("abc") * 20)
    result = rulemine.mine(table, "y", where=where, kind="password=category", holdout=0, quiet=True)
    assert result.model.score(table)["score"].count() == 30
