"""Dates become days unasked, and a table that cannot show its own date raises a question."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rulemine
from rulemine.core.doubts import DoubtError
from rulemine.scoring.statements import scoring_query
from rulemine.sql.dialects import DIALECTS
from tests.databases import MYSQL, SERVERS, database
from tests.engine_sources import ENGINES, stored
from tests.reports import codes, document, mined

QUICK = {"max_rules": 2, "algorithm": "cart"}
pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def buyers(today="2024-06-30"):
    """Those whose last order is over 200 days old seldom buy."""
    days = np.arange(800) % 400
    bought = np.random.default_rng(0).random(800) < np.where(days > 200, 0.1, 0.7)
    dates = (pd.Timestamp(today) - pd.to_timedelta(days, unit="D")).strftime("%Y-%m-%d")
    return pd.DataFrame({"customer_id": [f"c{n}" for n in range(800)], "last_order": dates, "bought": bought})


def rules(result, frame, **options):
    return rulemine.Model(result.report.model).score(frame, **options)["rule"].tolist()


@pytest.fixture(scope="module")
def result():
    return mined(buyers(), **QUICK)


def test_rules_follow_a_later_table(result):
    assert "days before" in document(result)["rules"][0]["text"]
    assert "fixed_date" not in codes(result)
    assert rules(result, buyers("2025-06-30")) == rules(result, buyers())


@pytest.mark.parametrize(
    "options", [{"kind": {"last_order": "date"}}, {"bands": {"last_order": ["2024-01-01"]}}]
)
def test_options_keep_calendar_dates(options):
    assert "fixed_date" in codes(mined(buyers(), **options, **QUICK))


def test_a_few_rows_of_the_first_table_score_as_in_it(result):
    assert rules(result, buyers()[300:303]) == rules(result, buyers())[300:303]


@pytest.mark.parametrize("made_with", [None, "latest"])
def test_only_long_gone_customers_raise_a_question(made_with):
    found, gone = mined(buyers(), as_of=made_with, **QUICK), buyers()[250:400]
    with pytest.raises(DoubtError) as asked:
        rules(found, gone)
    assert asked.value.codes == ("old_dates",)
    assert rules(found, gone, as_of="2024-06-30") == rules(found, buyers())[250:400]
    assert rules(found, gone, accept="old_dates") == rules(found, buyers())[:150]


@pytest.mark.parametrize("name", ["duckdb", "sqlite", *SERVERS, MYSQL])
def test_a_filter_on_a_date_stays_on_that_date(name):
    found = mined(buyers(), where="last_order BETWEEN '2023-09-01' AND '2024-06-20'", **QUICK)
    later, engine = buyers("2024-08-15"), database(name)
    expected = pd.Series(rules(found, later), later["customer_id"]).dropna().to_dict()
    assert set(expected) == set(later["customer_id"][later["last_order"].between("2023-09-01", "2024-06-20")])
    rows = engine.run(
        scoring_query(found.report.model, DIALECTS[name], engine.load(pa.Table.from_pandas(later)))
    )
    assert {row["customer_id"]: row["rule"] for row in rows if row["rule"]} == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_counts_days_and_filters_by_date(engine):
    source, table = stored(engine, pa.Table.from_pandas(buyers()))
    found = mined(source, table=table, sample=400, where="last_order < '2024-06-01'", **QUICK)
    assert document(found)["reading"]["as_of"] == "2024-06-30"
    assert found.report.model.record.overall.all.rows == (buyers()["last_order"] < "2024-06-01").sum()


@pytest.mark.parametrize(("include", "reason"), [([], "leak"), (["last_order"], None)])
def test_a_column_of_later_events_is_left_out(include, reason):
    frame = buyers().assign(age=np.arange(800) % 47)
    found = mined(frame, as_of="2024-03-31", include=include, **QUICK)
    assert document(found)["columns"][1]["reason"] == reason
    assert "after_cutoff" in codes(found)


def mistyped(frame):
    return frame.assign(last_order=frame["last_order"].mask(frame.index == 150, "2025-06-01"))


def test_one_mistyped_date_moves_no_other_customer(result):
    slipped = mined(mistyped(buyers()), **QUICK)
    assert "after_cutoff" in codes(slipped) - codes(result)
    assert {each.days_before for each in slipped.report.model.needed} == {19_904}  # 2024-06-30
    assert rules(result, mistyped(buyers()))[151:] == rules(result, buyers())[151:]


@pytest.mark.parametrize("name", ["duckdb", "sqlite", *SERVERS, MYSQL])
def test_a_query_passes_over_a_mistyped_date_as_score_does(result, name):
    later, engine = mistyped(buyers("2024-10-15")), database(name)
    query = scoring_query(result.report.model, DIALECTS[name], engine.load(pa.Table.from_pandas(later)))
    found = {row["customer_id"]: row["rule"] for row in engine.run(query)}
    assert [found[each] for each in later["customer_id"]] == rules(result, later)
    assert rules(result, later)[151:] == rules(result, buyers())[151:]


def test_a_model_that_follows_later_tables_is_format_3(result):
    assert (result.report.model.format, mined(buyers(), as_of="latest", **QUICK).report.model.format) == (
        3,
        2,
    )
