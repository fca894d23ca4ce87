"""Logs with lines that are no orders, or money that is there twice, against the log without them."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulemine
from rulemine.core.orders import EDITION, OrderRecipe
from rulemine.core.settings import DatabaseSettings, TableSettings
from rulemine.sql.dialects import DIALECTS
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.cleaning import summary_query
from rulemine.table.orders.log import open_log
from rulemine.table.orders.repeats import without_overlap
from rulemine.table.orders.span import last_day_query, real_end
from rulemine.table.sources.engines.relation import Relation
from rulemine.table.sources.engines.source import connect
from tests.databases import SERVERS, database
from tests.engine_sources import ENGINES, stored
from tests.table.orders.recount import opened
from tests.table.orders.shop import CUTOFF, END, FLAGS, ROLES, SHOP, assert_same, counted, some

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")
CLEAN = counted(SHOP)
PENDING = pd.concat([SHOP.assign(status="Paid"), some(0.2).assign(status="Pending")])
SCHEDULED = some(1)[:20].assign(day=END + pd.to_timedelta(np.arange(3, 63, 3), "D"))


def items(lines):
    """Each order as one to three lines, which all have its total."""
    lines = lines.assign(invoice=np.arange(len(lines))).reset_index(drop=True)
    lines = lines.loc[lines.index.repeat(1 + lines.index % 3)]
    return lines.assign(item=lines.groupby("invoice").cumcount().map({0: "tea", 1: "pot", 2: "cup"}))


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("Financial Status", ["paid", "partially_refunded"], ["voided", "Payment failed", "REFUNDED"]),
        ("situação", ["Concluído"], ["Cancelado pelo cliente", "Recusado"]),
        ("result", ["succeeded"], ["declined"]),
        ("is_cancelled", [False], [True]),
        ("is_cancelled", ["f"], ["t"]),
        ("cancelado", ["FALSO"], ["VERDADEIRO"]),
        ("voided", [None], ["yes"]),
        ("x", ["paid"], ["failed"]),
        ("Paid", [True], [False]),
        ("payment_success", [1], [0]),
        ("pago", ["Sim"], ["Não"]),
    ],
)
def test_cancelled_and_failed_lines_do_not_count(cli, column, good, bad):
    others = some(0.3)
    log = pd.concat([SHOP, others]).assign(
        **{column: [*np.resize(good, len(SHOP)), *np.resize(bad, len(others))]}
    )
    assert_same(cli.customers(log), CLEAN)
    assert f"do not count: {len(others)}." in cli.said


def test_a_customers_own_status_and_a_return_ticket_change_no_line(cli):
    status = np.where(SHOP["who"].astype(int) % 3, "Active", "Cancelled")
    log = SHOP.assign(status=status, ticket_type=np.resize(["Single", "Return"], len(SHOP)))
    assert_same(cli.customers(log), CLEAN)


def test_an_unclear_status_asks_and_lines_settles_it(cli):
    assert "--lines \"status = 'Paid'\"" in cli.refusal(PENDING)
    assert_same(cli.customers(PENDING, "--lines", "status = 'Paid'"), CLEAN)
    assert_same(cli.customers(PENDING, "--accept", "unclear_status"), counted(PENDING))


@pytest.mark.parametrize(("column", "good", "bad"), [("receipt", "delivered", "failed"), ("void", None, "X")])
def test_a_column_that_only_may_be_a_status_asks(cli, column, good, bad):
    log = pd.concat([SHOP.assign(**{column: good}), some(0.3).assign(**{column: bad})])
    assert "may_be_status" in cli.refusal(log, "--accept", "unclear_status")
    assert_same(cli.customers(log, "--accept", "may_be_status"), counted(log))
    assert_same(cli.customers(log, "--lines", f"{column} IS NULL OR {column} <> '{bad}'"), CLEAN)


def test_accepting_undated_lines_does_not_accept_unpriced_ones(cli):
    log = pd.concat([SHOP, some(0.2).drop(columns="day"), some(0.2).drop(columns="total")])
    said = cli.refusal(log, "--accept", "undated_lines", "--accept", "stray_values")
    assert "(unpriced_lines)" in said and "(undated_lines)" not in said
    assert "(undated_lines)" in cli.refusal(log, "--accept", "skipped_rows")


def test_a_model_remembers_its_statuses_and_asks_about_a_new_one(cli):
    model = rulemine.grow(PENDING, "bought", **ROLES, accept="unclear_status")
    scores = model.score(PENDING)
    pd.testing.assert_frame_equal(
        model.score(pd.concat([PENDING, some(0.3, 2).assign(status="Void")])), scores
    )
    with pytest.raises(rulemine.InputError, match=r"unclear_status.*'Quote'"):
        model.score(pd.concat([PENDING, some(0.1, 2).assign(status="Quote")]))
    chosen = rulemine.grow(PENDING, "bought", **ROLES, lines="status = 'Paid'")
    pd.testing.assert_frame_equal(chosen.score(PENDING), chosen.score(SHOP.assign(status="paid")))


def test_an_orders_total_counts_once_and_a_lines_own_amount_does_not(cli):
    log = items(SHOP)
    assert_same(cli.customers(log), CLEAN)
    shares = log.assign(order_total=log["total"] * (1 + log["invoice"] % 3))
    assert_same(cli.customers(shares), counted(log))
    unnamed = log.rename(columns={"invoice": "x"})
    assert "--order-id" in cli.refusal(unnamed)
    assert_same(cli.customers(unnamed, "--order-id", "x"), CLEAN)


@pytest.mark.parametrize("name", ["price", "ticket_price", "valor"])
def test_seats_at_one_price_are_a_total_only_if_another_column_adds_up_to_it(cli, name):
    seats, flags = items(SHOP), [*FLAGS[:-1], name]
    log = seats.rename(columns={"total": name})
    assert cli.run("customers", log, *flags, "--out", cli.path(".csv")) == 2 and "order_totals" in cli.said
    assert_same(cli.table("customers", log, *flags, "--accept", "order_totals"), counted(seats))
    parts = log.assign(custo=log[name] / (1 + log["invoice"] % 3))
    assert_same(cli.table("customers", parts, *flags), CLEAN)


def test_the_further_lines_of_a_failed_order_do_not_count_either(cli):
    log = items(pd.concat([SHOP.assign(status="paid"), some(0.3).assign(status="voided")]))
    log.loc[log["item"] != "tea", ["total", "status"]] = None
    assert_same(cli.customers(log), CLEAN)
    assert "count as orders" not in cli.said


def test_lines_that_two_exports_hold_count_once_and_twins_in_one_stay(cli):
    whole = pd.concat([SHOP, SHOP[::25]])
    whole[whole["day"] < "2024-11-15"].assign(exported="May").to_csv(cli.folder / "part-a.csv", index=False)
    whole[whole["day"] >= "2024-10-15"].assign(exported="June").to_csv(cli.folder / "part-b.csv", index=False)
    assert_same(cli.customers(cli.folder / "part-*.csv"), counted(whole))
    assert_same(cli.customers(whole), counted(whole))
    assert "doubled_lines" in cli.refusal(pd.concat([SHOP, SHOP[SHOP["day"].dt.month == 10]]))


@settings(max_examples=20, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5)), min_size=1),
    st.integers(0, 5),
    st.integers(0, 5),
)
def test_any_two_exports_that_cover_a_log_give_that_log(rows, one, other):
    log = pd.DataFrame(rows, columns=["who", "day"])
    parts = [log[log["day"] <= max(one, other)], log[log["day"] >= min(one, other)]]
    grid = Grid("log", pd.concat(parts, ignore_index=True), file_rows=tuple(map(len, parts)))
    kept = without_overlap(grid, OrderRecipe("who", "day")).frame
    assert sorted(kept.itertuples(index=False, name=None)) == sorted(rows)


def test_several_currencies_ask(cli):
    log = pd.concat([SHOP.assign(moeda="BRL"), some(0.2).assign(moeda="JPY")])
    assert "--lines \"moeda = 'BRL'\"" in cli.refusal(log)
    assert_same(cli.customers(log, "--lines", "moeda = 'BRL'"), CLEAN)
    signs = log["moeda"].map({"BRL": "€", "JPY": "£"}) + log["total"].astype(str)
    assert "mixed_currencies" in cli.refusal(log.assign(total=signs).drop(columns="moeda"))


@pytest.mark.parametrize("engine", ENGINES)
def test_any_engine_can_look_for_the_signs_of_currencies(engine):
    source, name = stored(engine, pa.Table.from_pandas(SHOP.astype({"total": str})))
    wanted = OrderRecipe("who", "day", "total", edition=EDITION, formatted=("total",))
    with connect(source, DatabaseSettings(table=name)) as connection:
        assert not open_log(Relation.of(connection), wanted, TableSettings()).warnings


def test_choosing_a_currency_brings_no_failed_payment_back(cli):
    failed = some(0.3, 2).assign(currency="USD", status="Failed")
    paid = pd.concat([SHOP.assign(currency="USD"), some(0.2).assign(currency="JPY")]).assign(status="Paid")
    log, dollars = pd.concat([paid, failed]), "currency = 'USD'"
    assert_same(cli.customers(log, "--lines", dollars), CLEAN)
    assert "unclear_status" in cli.refusal(log.replace("Failed", "Pending"), "--lines", dollars)
    # Any other condition replaces the choice of statuses, and that is said.
    assert_same(cli.customers(log, "--lines", f"{dollars} AND total > 0"), counted(pd.concat([SHOP, failed])))
    assert f"count as orders: {len(failed)}." in cli.said


def test_a_converted_amount_goes_with_the_converted_currency_and_refunds(cli):
    rate, back = np.resize([1, 150], len(SHOP)), np.resize([0, 0, 2.5], len(SHOP))
    columns = {"Currency": np.where(rate > 1, "jpy", "usd"), "Amount Refunded": back * rate}
    columns |= {"Converted Currency": "usd", "Converted Amount Refunded": back}
    log = SHOP.assign(**columns).rename(columns={"total": "Converted Amount"})
    found = cli.table("customers", log, *FLAGS[:-1], "Converted Amount")
    assert_same(found, counted(SHOP.assign(total=SHOP["total"] - back)))


@pytest.mark.parametrize("guest", ["0", "Guest", "999999"])
def test_the_id_of_all_guests_is_no_customer(cli, guest):
    assert_same(cli.customers(pd.concat([SHOP, some(0.3).assign(who=guest)])), CLEAN)


def test_a_real_customer_0_stays_and_a_very_busy_id_asks(cli):
    log = SHOP.replace({"who": {"1000": "0"}})
    assert_same(cli.customers(log), counted(log))
    assert "--blank 'who=4711'" in cli.refusal(pd.concat([SHOP, some(0.3).assign(who="4711")]))


def test_the_case_of_an_address_means_nothing_but_that_of_another_id_does(cli):
    log = SHOP.assign(who="Ann" + SHOP["who"] + "@example.com")
    shouted = log["who"].mask(log["who"].duplicated() & (log.index % 2 == 0), log["who"].str.upper())
    assert_same(cli.customers(log.assign(who=shouted)), counted(log))
    codes = log.assign(who=shouted.str.replace("@", "-"))
    assert_same(cli.customers(codes), counted(codes))


def test_guests_and_addresses_are_found_among_quiet_ids_too(cli):
    quiet = SHOP[:4].assign(who=["ann@example.com", "ANN@example.com", "guest", "guest"])
    quiet["day"] = pd.to_datetime(["2024-02-01", "2024-03-01"] * 2)
    found = cli.customers(pd.concat([SHOP, quiet]))
    assert found["orders"].drop(CLEAN.index).to_dict() == {"ann@example.com": 2}


def test_a_filter_that_replaces_the_limit_to_recent_customers_is_said_to(cli):
    _, report = cli.report(SHOP, "lapsed", "--where", "days_since_last_order > 10")
    [said] = [each["message"] for each in report["warnings"] if each["code"] == "replaced_limit"]
    assert "days_since_last_order <= 90" in said


def test_a_plain_tables_days_since_last_order_may_drift(cli):
    days = np.arange(400) % 100
    table = pd.DataFrame({"days_since_last_order": days, "left": days > 60})
    model = rulemine.grow(table, "left")
    with pytest.warns(rulemine.RulemineWarning, match="unit"):
        model.score(table.assign(days_since_last_order=days * 24))


def test_refunds_are_subtracted_unless_told_otherwise(cli):
    back = SHOP["total"].where(SHOP.index % 10 == 0, 2.5 * (SHOP.index % 3 == 0))
    log, net = SHOP.assign(**{"Valor estornado": back}), SHOP.assign(total=SHOP["total"] - back)
    assert_same(cli.customers(log), counted(net[net["total"] > 0]))
    assert_same(cli.customers(log, "--refunds", "none"), CLEAN)
    assert_same(cli.customers(SHOP.assign(x=back), "--refunds", "x"), counted(net[net["total"] > 0]))
    assert "--refunds none" in cli.refusal(SHOP.assign(refund=back * 100))


def test_a_positive_line_marked_as_a_refund_is_a_return(cli):
    back = some(0.2)
    log = pd.concat([SHOP.assign(type="Sale"), back.assign(type="Refund")])
    assert_same(cli.customers(log), counted(SHOP, pd.concat([SHOP, back.assign(total=-back["total"])])))


def test_a_database_reads_a_refund_after_an_apostrophe(cli):
    back = some(0.2).assign(total=lambda lines: -lines["total"])
    log = pd.concat([SHOP, back], ignore_index=True)
    quoted = log.assign(total=log["total"].astype(str).str.replace("-", "'-"))
    source, _ = stored("parquet", pa.Table.from_pandas(quoted))
    assert_same(cli.customers(source), counted(SHOP, log))
    query = summary_query(WANTED, DIALECTS["duckdb"], "orders", (CUTOFF - pd.Timestamp(0)).days)
    found = duckdb.connect().register("orders", quoted).sql(query).df().set_index("who")
    assert_same(found, counted(SHOP, log)[["orders", "total_spend"]])


def test_a_database_skips_the_guests_among_whole_ids(cli):
    log = pd.concat([SHOP, some(0.3).assign(who="0")], ignore_index=True).astype({"who": int})
    assert_same(cli.customers(stored("parquet", pa.Table.from_pandas(log))[0]), CLEAN)


def test_orders_worth_nothing_are_no_orders(cli):
    assert_same(cli.customers(pd.concat([SHOP, some(0.3).assign(total=0)])), CLEAN)


def test_customers_with_only_negative_lines_are_counted(cli):
    losses = SHOP[:7].assign(who=list("abcdefg"), total=-3)
    assert_same(cli.customers(pd.concat([SHOP, losses])), CLEAN)
    assert "only negative lines, and so no order, were left out: 7." in cli.said


def test_scheduled_orders_do_not_end_the_log(cli):
    assert_same(cli.customers(pd.concat([SHOP, SCHEDULED])), CLEAN)


@pytest.mark.parametrize(
    "volume",
    [
        lambda day: 3 + 400 * (day % 30 == 0),
        lambda day: 30 * (day % 7 < 5),
        lambda day: 10 + 150 * (abs(day - 350) < 20),
        lambda day: 200 * 0.99**day,
    ],
    ids=["billing days", "weekdays", "a season", "fading"],
)
def test_a_log_that_is_just_uneven_ends_on_its_last_day(volume):
    lines = np.random.default_rng(0).poisson(volume(np.arange(415)))
    days = np.flatnonzero(lines)
    assert real_end(days, lines[days]) == days[-1]
    with closing(sqlite3.connect(":memory:")) as connection:
        pd.DataFrame({"order_day": days, "n": lines[days]}).to_sql("t", connection)
        assert connection.execute(last_day_query("SELECT * FROM t", DIALECTS["sqlite"])).fetchone() == (
            days[-1],
        )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--fill", "total=0"], "--fill is for a customer's columns"),
        (["--lines", "stat = 'Paid'"], "Did you mean 'status'"),
        (["--refunds", "status"], "neither amounts nor a word"),
        (["--order-id", "nope"], "no column 'nope'"),
    ],
)
def test_an_option_that_cannot_work_is_refused(cli, more, message):
    assert message in cli.refusal(SHOP.assign(status="Paid"), *more)


def test_count_is_refused(cli):
    assert cli.run("report", SHOP.assign(n=2), *FLAGS, "--target", "bought", "--count", "n") == 2
    assert "--count is for a table of customers" in cli.said


def every_fault():
    """A log with many faults at once, and its orders and their money."""
    net = SHOP.assign(total=SHOP["total"] - 1.5 * (SHOP.index % 4 == 0))
    back = some(0.1, 3)
    parts = [
        SHOP.assign(refunded=SHOP["total"] - net["total"]),
        some(0.2).assign(status="Failed"),
        some(0.1, 2).assign(total=0.0),
        some(0.2, 4).assign(who="guest"),
        back.assign(type="refund"),
        SCHEDULED,
    ]
    log = items(pd.concat(parts).fillna({"status": "Paid", "type": "sale", "refunded": 0.0}))
    who = log["who"] + np.where(log["item"] == "pot", "@EXAMPLE.com", "@example.com")
    money = pd.concat([net, back.assign(total=-back["total"])])
    expected = counted(SHOP, money).rename(lambda who: f"{who}@example.com")
    return pa.Table.from_pandas(log.assign(who=who), preserve_index=False).replace_schema_metadata(), expected


WANTED = OrderRecipe("who", "day", "total", edition=EDITION)


@pytest.mark.parametrize("engine", [each for each in ENGINES if each != "parquet"])
@pytest.mark.parametrize("lines", [None, "status <> 'failed' AND total >= 0 AND day > '2020-01-01'"])
def test_an_engine_mends_every_fault(engine, lines):
    table, expected = every_fault()
    source, name = stored(engine, table)
    with connect(source, DatabaseSettings(table=name)) as connection:
        wanted = OrderRecipe("who", "day", "total", edition=EDITION, lines=lines)
        log = open_log(Relation.of(connection), wanted, TableSettings())
        found = log.customers(log.cutoffs()[-1:]).frame
    assert_same(pd.DataFrame(found.to_dict("list")).set_index("who"), expected)


@pytest.mark.parametrize("name", ["duckdb", pytest.param("sqlite", marks=pytest.mark.slow), *SERVERS])
def test_exported_sql_mends_every_fault(name):
    table, expected = every_fault()
    log, server = opened(table.to_pandas(), WANTED), database(name)
    recipe, loaded = log.complete_recipe(log.cutoffs()[0]), server.load(table)

    def run(as_of):
        rows = server.run(f"SELECT * FROM ({summary_query(recipe, DIALECTS[name], loaded, as_of)}) AS q")
        return pd.DataFrame(rows).set_index("who")

    assert_same(run(log.cutoffs()[-1]), expected[["orders", "total_spend"]])
    waits = (END - SHOP.groupby("who")["day"].max()).dt.days.rename(lambda who: f"{who}@example.com")
    assert_same(run(None).loc[waits.index], waits.to_frame("days_since_last_order"))
    assert log.cutoffs()[-1] == (CUTOFF - pd.Timestamp(0)).days
