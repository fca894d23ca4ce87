"""What a blank was said to mean holds in the report, in later tables, in engines and in SQL."""

import json
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulemine
from rulemine.core.table import TextColumn
from rulemine.table.columns.blanks import with_fill
from tests.errors import refused
from tests.reports import PLAIN, codes, compared, mined

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")

RANDOM = np.random.default_rng(0)
FULL = pd.DataFrame(
    {
        "tickets": RANDOM.choice([0, 1, 2, 3, 4, 5], 900),
        "channel": RANDOM.choice(["Direct", "ads", "mail"], 900),
        "seen": RANDOM.choice(["2024-01-01", "2024-03-05", "2024-06-20"], 900),
    }
)
RISK = 0.05 + 0.3 * (FULL.tickets == 2) + 0.3 * (FULL.channel == "Direct") + 0.3 * (FULL.seen == "2024-03-05")
FULL["left"] = np.where(RANDOM.random(900) < RISK, "yes", "no")
FILL = {"tickets": 2, "channel": "Direct", "seen": "2024-03-05", "left": "no"}
GAPS = FULL.mask(FULL.eq(pd.Series(FILL)))
DEEP = {"prune": "none", "max_rules": 12}


def test_a_filled_table_scores_as_the_full_one_here_and_in_sql(tmp_path):
    rulemine.grow(GAPS, "left", fill=FILL, **DEEP).save(path := tmp_path / "model.json")
    model, expected = rulemine.load(path), rulemine.grow(FULL, "left", **DEEP).score(FULL).score.tolist()
    assert json.loads(path.read_text())["format"] == 3
    assert model.score(GAPS).score.tolist() == pytest.approx(expected)
    assert model.score(GAPS[GAPS.tickets.isna()]).score.tolist() == pytest.approx(
        np.array(expected)[GAPS.tickets.isna()]
    )
    database = duckdb.connect()
    database.register("t", GAPS)
    assert database.sql(model.sql("duckdb", "t")).df().score.tolist() == pytest.approx(expected)
    GAPS.to_sql("t", lite := sqlite3.connect(":memory:"))
    assert pd.read_sql(model.sql("sqlite", "t"), lite).score.tolist() == pytest.approx(expected)
    lite.close()


def test_a_filter_a_comparison_and_an_engine_count_the_filled_rows(tmp_path):
    with duckdb.connect(path := str(tmp_path / "shop.duckdb")) as database:
        database.from_df(GAPS.assign(customer_id=GAPS.index)).create("t")
    kept = FULL[(FULL.channel != "ads") & (FULL.tickets > 0)]
    options = {"fill": FILL, "where": "channel IN ('Direct', 'mail') AND tickets > 0", **PLAIN}
    first = mined(GAPS, "left", **options)
    in_engine = mined(path, "left", table="t", sample=200, **options)
    for result in (first, in_engine, compared(first, GAPS), compared(in_engine, path, table="t", sample=200)):
        assert result.report.origin.rows == len(kept)
        assert result.report.baseline == pytest.approx(np.mean(kept.left == "yes"))


@pytest.mark.parametrize(
    ("fill", "reason"),
    [
        (["tickets=none"], "holds numbers"),
        (["tickets=1", "tickets=2"], "only one value"),
        (["tikets=0"], "tickets"),
    ],
)
def test_a_fill_that_cannot_apply_is_refused(fill, reason):
    with refused(reason):
        mined(FULL, "left", fill=fill)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([None, "b", "D"]), min_size=1), st.sampled_from("abcDe"))
def test_filling_changes_only_the_blanks_and_keeps_the_labels_in_order(cells, value):
    column = with_fill(
        TextColumn("x", np.array([[None, "b", "D"].index(c) - 1 for c in cells]), ("b", "D")), value
    )
    assert [column.labels[code] for code in column.codes] == [cell or value for cell in cells]
    assert list(column.labels) == sorted(column.labels, key=str.lower)


def test_a_join_that_finds_no_match_is_filled_and_a_list_of_keys_is_a_yes_or_no(tmp_path):
    customers, has_left = FULL.assign(id=FULL.index), FULL.left == "yes"
    customers.loc[has_left, ["id"]].to_csv(tmp_path / "left.csv", index=False)
    customers.loc[has_left, ["id", "left"]].to_csv(tmp_path / "flags.csv", index=False)
    table = customers.drop(columns="left")
    by_keys = mined(table, "left", id="id", join=tmp_path / "left.csv", **PLAIN)
    by_fill = mined(table, "left", id="id", join=tmp_path / "flags.csv", fill={"left": "no"}, **PLAIN)
    assert by_keys.report.baseline == by_fill.report.baseline == pytest.approx(has_left.mean())
    assert "unmatched_keys" not in codes(by_keys)


@pytest.mark.parametrize(("key", "customers"), [("001{}ab", 900), ("a{}@example.com", 450)])
def test_keys_that_differ_in_case_are_one_customer_only_as_addresses(key, customers, tmp_path):
    keys = [key.format(number) for number in range(450)]
    table = FULL.assign(customer_id=keys + [each.upper() for each in keys])
    with duckdb.connect(path := str(tmp_path / "shop.duckdb")) as database:
        database.from_df(table).create("t")
    for result in (
        mined(table, "left", **PLAIN),
        mined(path, "left", table="t", sample=600, id="customer_id", **PLAIN),
    ):
        assert ("repeated_ids" in codes(result)) == (customers < 900)


def test_a_join_keeps_keys_apart_that_differ_in_case(tmp_path):
    keys = [f"001{number}abC" for number in range(450)]
    pd.DataFrame({"id": keys}).to_csv(tmp_path / "called.csv", index=False)
    table = FULL.assign(id=keys + [each.swapcase() for each in keys])
    assert mined(table, "called", id="id", join=tmp_path / "called.csv", **PLAIN).report.baseline == 0.5
