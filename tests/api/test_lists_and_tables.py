"""Python gives what the command line gives, from any kind of table."""

import json
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

import rulemine
from rulemine.cli.main import rulemine as cli
from tests.reports import PLAIN, shoppers

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


@pytest.fixture(scope="module")
def frame():
    return shoppers().assign(customer_id=lambda f: [f"c{row}" for row in range(len(f))])


@pytest.fixture(scope="module")
def model(frame):
    return rulemine.mine(frame, "bought", **PLAIN).model


@pytest.fixture
def folder(frame, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("today.csv", index=False)
    model.save("model.json")
    return tmp_path


def run(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def as_polars(frame):
    polars = pytest.importorskip("polars")
    return polars.from_pandas(frame).with_columns(polars.col("plan").cast(polars.Categorical))


def as_views(frame):
    table = pa.Table.from_pandas(frame)
    return table.set_column(
        table.column_names.index("plan"), "plan", pa.array(frame["plan"].tolist(), pa.string_view())
    )


@pytest.mark.parametrize("convert", [as_polars, as_views, lambda f: pa.Table.from_pandas(f).to_reader(300)])
def test_an_arrow_table_gives_what_pandas_gives(frame, convert):
    frame = frame.assign(joined=[date(2024, 1, 1) + timedelta(row % 300) for row in range(len(frame))])
    ours, theirs = (rulemine.mine(each, "bought", **PLAIN) for each in (frame, convert(frame)))
    pd.testing.assert_frame_equal(theirs.rules, ours.rules)
    pd.testing.assert_frame_equal(ours.model.score(convert(frame)), ours.model.score(frame))
    lists = [ours.model.contacts(each, top=50, id="customer_id") for each in (frame, convert(frame))]
    assert lists[0]["customer_id"].tolist() == lists[1]["customer_id"].tolist()


def test_polars_lists_and_structs_of_text_are_carried_along(frame, model, folder):
    polars = pytest.importorskip("polars")
    plan = polars.col("plan").cast(polars.String)
    nested = as_polars(frame).with_columns(
        tags=polars.concat_list(plan),
        kinds=polars.concat_list("plan"),
        pair=polars.concat_list(plan, plan).list.to_array(2),
        address=polars.struct(plan, polars.concat_list(plan).alias("tags")),
    )
    grown = rulemine.grow(nested, "bought", exclude=["tags", "kinds", "pair", "address"])
    assert grown.score(nested).equals(rulemine.grow(frame, "bought").score(frame))
    listed = model.contacts(nested, top=50, id="customer_id")
    assert [list(tags) for tags in listed["tags"]] == [[plan] for plan in listed["plan"]]
    assert rulemine.compare(model, nested).rules.equals(rulemine.compare(model, frame).rules)
    nested.write_parquet("today.parquet")
    assert len(model.contacts("today.parquet", top=50, id="customer_id")) == 50


def test_one_arrow_column_is_no_table():
    with pytest.raises(rulemine.InputError, match="named columns"):
        rulemine.mine(pa.chunked_array([[1, 2]]), "y")


def test_contacts_are_the_list_of_the_command_and_of_a_job(frame, model, folder):
    run("score model.json today.csv --top 300 --control 0.1 --id customer_id --out calls.csv")
    listed = model.contacts(frame, top=300, control=0.1, id="customer_id")
    pd.testing.assert_frame_equal(listed.reset_index(drop=True), pd.read_csv("calls.csv"), check_dtype=False)

    (folder / "job.toml").write_text(
        'source = "today.csv"\nmodel = "model.json"\ntop = 300\ncontrol = 0.1\nid = "customer_id"\n'
        'out = "calls-{date}.csv"\n'
    )
    assert "270 to contact" in run("run job.toml").output
    [written] = folder.glob("calls-2*.csv")
    assert written.read_bytes() == (folder / "calls.csv").read_bytes()


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ('out = "a.csv"', "needs the model"),
        ('model = "model.json"', "a file to write"),
        ('model = "model.json"\nout = "a.csv"\nmax_rules = 3', "does not apply"),
        ('model = "model.json"\nout = "job.toml"', "job file itself"),
    ],
)
def test_a_wrong_job_for_a_list_names_its_fix(folder, keys, advice):
    (folder / "job.toml").write_text(f'source = "today.csv"\ntop = 5\n{keys}\n')
    with pytest.raises(rulemine.InputError, match=advice):
        run("run job.toml")


def test_the_query_scores_as_the_model_does(frame, model):
    scored = model.score(frame)
    rule = scored["rule"].iloc[0]
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("customers", database, index=False)
        found = pd.read_sql(model.sql(dialect="sqlite", table="customers"), database)
        [(rows,)] = database.execute(f"SELECT count(*) FROM customers {model.sql('sqlite', rule=rule)}")
    assert found["score"].tolist() == pytest.approx(scored["score"].tolist())
    assert rows == (scored["rule"] == rule).sum()


def test_compare_takes_a_model_or_its_path(frame, model, folder):
    later = frame.assign(bought=frame["bought"].where(frame.index % 3 > 0, "yes"))
    rulemine.compare(model, later, formats="csv").write("later")
    report = json.loads((folder / "later/report.json").read_bytes())
    assert report["baseline"] == pytest.approx((later["bought"] == "yes").mean())
    with pytest.raises(rulemine.InputError, match="change"):
        rulemine.compare("model.json", later, fail_on="change")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda model, frame: model.contacts(frame), "`top`"),
        (lambda model, frame: model.contacts(frame, tpo=3), "Did you mean 'top'"),
        (lambda model, frame: model.score(frame, top=3), "does not apply"),
        (lambda model, frame: model.sql("sqlite"), "`table`"),
        (lambda model, frame: model.sql("sqlight", "t"), "Did you mean 'sqlite'"),
    ],
)
def test_a_wrong_call_names_its_fix(model, frame, call, advice):
    with pytest.raises(rulemine.InputError, match=advice):
        call(model, frame)
