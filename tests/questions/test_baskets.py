"""`rulemine baskets` and `score --offers`, on synthetic logs."""

import io
import json
import re
from itertools import combinations
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import rulemine
from rulemine.cli.main import run
from rulemine.learn.associations import Baskets
from sample_data import generate_baskets
from tests.engine_sources import ENGINES, stored

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")
SAMPLE = Path(generate_baskets.__file__).with_name("baskets.csv")
FIXTURES = Path(__file__).parents[1] / "fixtures"
LOG = pd.read_csv(SAMPLE)
KEYS = {"product": "product", "order_id": "order", "id": "customer", "order_date": "date", "amount": "total"}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in KEYS.items()]


def mined(log=LOG, **options):
    return rulemine.baskets(log, **{"product": "product", "order_id": "order", **options})


def solid(result):
    rules = result.rules.query("verdict == 'solid'")
    return {frozenset(row.dropna()) for _, row in rules[["if", "and", "then"]].iterrows()}


def codes(result):
    return {warning["code"] for warning in result.warnings}


def unlinked(seed, baskets=1_500, products=40, skew=0.8, wholesalers=0):
    """Baskets of very different sizes, filled at random. Each wholesaler repeats one forty times."""
    random = np.random.default_rng(seed)
    sizes = np.append(random.lognormal(1, 0.9, baskets).astype(int) + 1, np.full(wholesalers, 5))
    customers, chances = np.repeat(np.arange(len(sizes)), sizes), 1 / np.arange(1, products + 1) ** skew
    drawn = random.choice(products, len(customers), p=chances / chances.sum())
    log = pd.DataFrame({"order": customers, "customer": customers + 1, "product": drawn})
    standing = log[log["order"] >= baskets]
    return pd.concat(
        [log, *(standing.assign(order=standing["order"] + n * len(sizes)) for n in range(1, 40))]
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("baskets")
    assert run(["baskets", str(SAMPLE), *FLAGS, "--formats=html,csv,xlsx,dot", f"--out={out}"]) == 0
    return out


@pytest.fixture(scope="module")
def report(folder):
    return json.loads((folder / "report.json").read_bytes())


@pytest.fixture(scope="module")
def offers(folder):
    return rulemine.load(folder).contacts(LOG, offers=3)


def test_the_committed_sample_is_what_the_script_makes():
    made = io.StringIO()
    generate_baskets.write_csv(generate_baskets.lines(), made)
    assert made.getvalue() == SAMPLE.read_text(encoding="utf-8")


def test_the_figures_are_the_textbooks(report):
    holds = pd.crosstab(LOG["order"], LOG["product"]) > 0
    assert report["baskets"] == len(holds) and report["rules"]
    for rule in report["rules"]:
        rows, then = holds[rule["if"]].all(axis="columns"), holds[rule["then"]]
        expected = {"rows": rows.sum(), "hits": (rows & then).sum(), "support": (rows & then).mean()}
        expected |= {"confidence": then[rows].mean(), "lift": then[rows].mean() / then.mean()}
        assert {name: rule["all"][name] for name in expected} == pytest.approx(expected)
        assert 1 < rule["all"]["adjusted_lift"] < rule["all"]["lift"]


@given(st.lists(st.sets(st.integers(0, 6)), min_size=1, max_size=25), st.integers(1, 4))
def test_every_frequent_set_is_counted_once(baskets, fewest):
    holds = csr_array(np.array([[each in basket for each in range(7)] for basket in baskets], np.int32))
    counter = Baskets(holds, np.arange(len(baskets)))
    pairs = counter.pairs(fewest)
    for size, (sets, counts) in ((2, pairs), (3, counter.extended(pairs[0], fewest, in_order=True))):
        every = [
            (each, sum({*each} <= basket for basket in baskets)) for each in combinations(range(7), size)
        ]
        found = zip(map(tuple, sets.tolist()), counts.tolist(), strict=True)
        assert sorted(found) == [each for each in every if each[1] >= fewest]


def test_page_1_has_each_planted_link_once_and_no_postage(report):
    found = [set(each["products"]) for each in report["findings"]]
    planted = [{*generate_baskets.MUGS}, *({*given, then} for given, _, then in generate_baskets.LINKS)]
    assert sorted(found, key=sorted) == sorted(planted, key=sorted)
    assert "Postage" not in json.dumps(report)
    assert "no_product" in codes(mined()) - codes(mined(accept="no_product"))


def test_a_rule_of_two_stands_only_if_it_beats_both_parts(report):
    triples = [(rule["if"], rule["then"]) for rule in report["rules"] if len(rule["if"]) == 2]
    assert (["Cheese", "Wine"], "Crackers") in triples
    assert all({*first, then} == {"Cheese", "Wine", "Crackers"} for first, then in triples)


def test_the_workbook_has_every_rule_and_the_map_its_products(folder, report):
    sheet = openpyxl.load_workbook(folder / "report.xlsx")["Rules"]
    assert {rule["id"] for rule in report["rules"]} <= {row[-1] for row in sheet.values}
    assert "Teapot" in (folder / "map.dot").read_text(encoding="utf-8")


def test_a_textbooks_log_gets_its_rules_unchecked():
    baskets = [
        "bread milk",
        "bread tea jam eggs",
        "milk tea jam cola",
        "bread milk tea jam",
        "bread milk tea cola",
    ]
    log = pd.DataFrame(
        [(n, each) for n, basket in enumerate(baskets) for each in basket.split()],
        columns=["order", "product"],
    )
    result = mined(log)
    rule = result.rules.set_index(["if", "then"]).loc["tea", "jam"]
    assert rule[["verdict", "support", "confidence", "lift"]].tolist() == ["unchecked", 0.6, 0.75, 1.25]
    assert "too few baskets" in repr(result)


def test_a_product_that_is_bought_alone_makes_no_finding():
    fuel = [(9_000 + n, 9_000 + n, name) for n in range(3_000) for name in ["Fuel", "Gum"][: 1 + (n < 60)]]
    shop = unlinked(0).astype({"product": str}).replace({"product": {"1": "Gum"}})
    result = mined(pd.concat([shop, pd.DataFrame(fuel, columns=["order", "customer", "product"])]))
    assert {"Fuel", "Gum"} in solid(result) and "Fuel" not in repr(result)


def test_no_product_is_in_more_than_two_findings(tmp_path):
    pairs = [(9_000 + n, 9_000 + n, each) for n in range(300) for each in (50, 51 + n % 5)]
    result = mined(
        pd.concat([unlinked(0), pd.DataFrame(pairs, columns=["order", "customer", "product"])]), formats="csv"
    )
    result.write(tmp_path)
    assert (
        len(solid(result)) == 5 and len(json.loads((tmp_path / "report.json").read_bytes())["findings"]) == 2
    )


def test_money_decides_the_order():
    dear = LOG.assign(total=LOG["total"].where(~LOG["product"].isin(["Pasta", "Pesto"]), 90))
    assert mined(dear, amount="total").rules["then"][0] in ("Pasta", "Pesto")
    assert mined(dear).rules["then"][0] not in ("Pasta", "Pesto")


@pytest.mark.parametrize("id", ["customer", None])
def test_one_wholesaler_makes_no_rule(id):
    standing = [(9_000 + n, 9_000, product) for n in range(60) for product in range(30, 37)]
    log = pd.concat([unlinked(0), pd.DataFrame(standing, columns=["order", "customer", "product"])])
    result = mined(log if id else log.drop(columns="customer"), id=id, accept="shared_id")
    assert not solid(result) and "no_pattern" in codes(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"wholesalers": 40},
        {"baskets": 150, "products": 12},
        {"baskets": 20_000, "products": 10, "skew": 2},
    ],
)
def test_shuffled_baskets_seldom_get_a_solid_rule(shape):
    alarms = sum(bool(solid(mined(unlinked(seed, **shape), id="customer"))) for seed in range(40))
    assert alarms <= 2


def test_a_pair_of_four_customers_is_never_named(tmp_path):
    private = [(9_000 + n, 9_000 + n % 4, name) for n in range(40) for name in ("for Ann", "for Bob")]
    log = pd.concat([unlinked(0), pd.DataFrame(private, columns=["order", "customer", "product"])])
    for path in mined(log, id="customer", formats="html,csv").write(tmp_path):
        assert "for Ann" not in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "is_product"),
    {
        **dict.fromkeys(
            ["DOTCOM POSTAGE", "Shipping (Express)", "10% discount", "Frete SEDEX", "Sacola"], False
        ),
        **dict.fromkeys(["Bag", "Plastic bag", "Gift wrap", "Shipping - UPS Ground", "Coupon SAVE5"], False),
        **dict.fromkeys(["Delivery - Zone 2", "Entrega: Centro", "SACOLA PLASTICA 40X50", "10% off"], False),
        **dict.fromkeys(["Bag - Blue", "Bag of rice", "Shipping box", "Sacola de praia"], True),
        **dict.fromkeys(["Coffee", "Jumbo bag", "Delivery van", "Post-it notes", "Express"], True),
    }.items(),
)
def test_charges_are_known_by_name(name, is_product):
    log = pd.DataFrame({"order": [1, 1, 1], "product": ["Tea", "Mug", name]})
    assert ("no_product" not in codes(mined(log))) == is_product


def test_a_long_file_is_compacted_without_a_change(report, monkeypatch):
    monkeypatch.setattr("rulemine.questions.baskets.opening._MANY_LINES", 10)
    rules = rulemine.baskets(SAMPLE, **KEYS).rules
    assert rules["extra_amount"].tolist() == [each["extra_amount"] for each in report["rules"]]


def test_returns_failed_orders_and_spellings_change_nothing():
    noise = LOG[LOG["product"].isin(["Jam", "Salt"])].assign(order=lambda lines: lines["order"] // 9 + 5_000)
    shouted = LOG.assign(product=LOG["product"].mask(LOG.index % 7 == 0, LOG["product"].str.lower() + " "))
    log = pd.concat(
        [
            shouted.assign(status="paid"),
            noise.assign(status="cancelled"),
            noise.assign(total=-1, status="paid"),
        ]
    )
    pd.testing.assert_frame_equal(mined(log, amount="total").rules, mined(amount="total").rules)


def test_a_basket_is_a_customers_day_where_no_order_tells_them_apart():
    days = mined(LOG.assign(order=LOG["customer"] + LOG["date"]), id="customer").rules
    # These receipts' numbers start again each day.
    receipts = LOG["customer"].str[1:].astype(int).groupby(LOG["date"]).rank(method="dense")
    for log, order in ((LOG, None), (LOG.assign(order=receipts), "order")):
        pd.testing.assert_frame_equal(
            mined(log, order_id=order, id="customer", order_date="date").rules, days
        )


def test_receipts_that_start_again_each_day_are_told_apart_without_customers():
    till = LOG.drop(columns="customer")
    receipts = till.assign(order=till["order"].groupby(till["date"]).rank(method="dense"))
    result = mined(receipts, order_date="date")
    pd.testing.assert_frame_equal(result.rules, mined(till).rules)
    assert "order_lines" in codes(result)


TILL = LOG[["order", "date", "product"]].assign(store=LOG["order"] % 3)


def renumbered(*within):
    return TILL.assign(order=TILL.groupby(list(within))["order"].rank(method="dense").astype(int))


@pytest.mark.parametrize(
    "log",
    [
        renumbered("date"),
        renumbered("date").sort_values(["order", "product"]),
        renumbered("store").drop(columns="date").rename(columns={"store": "Cód. Loja"}),
        renumbered("store"),
        renumbered("store", "date").sample(frac=1, random_state=0),
        renumbered("date").assign(date=TILL["date"] + (TILL.index % 60).map(" 10:{:02}".format)),
        # A fifth of the receipts have a loyalty card.
        renumbered("store", "date").assign(
            customer=("C" + TILL["order"].astype(str))[TILL["order"] % 5 == 0]
        ),
        # The till runs out of numbers, and starts again.
        TILL.assign(order=TILL["order"].rank(method="dense") % (0.8 * TILL["order"].nunique() // 1)),
    ],
)
def test_receipts_that_start_again_are_told_apart_with_no_option(log):
    found, true = (mined(each).rules.set_index("id")[["rows", "hits", "support"]] for each in (log, TILL))
    pd.testing.assert_frame_equal(found, true, check_like=True)


@pytest.mark.parametrize(
    "other",
    [
        {"ship_date": pd.Timestamp("2026-01-01") + pd.to_timedelta(TILL.index % 9, "D")},
        {"launched": pd.Timestamp("2020-01-01") + pd.to_timedelta(TILL["product"].factorize()[0], "D")},
        {"shop": TILL["product"].str[0]},
        {"shop": np.random.default_rng(0).integers(4, size=len(TILL))},
        {"best_before": np.datetime64("2026-01-01") + np.random.default_rng(0).integers(30, size=len(TILL))},
        {"quantity": 1 + np.random.default_rng(0).poisson(0.5, len(TILL))},
        # Some tabs are open past midnight.
        {"at": pd.to_datetime(TILL["date"]) + pd.to_timedelta((TILL.index % 12 == 0) * 1, "D")},
    ],
)
def test_a_column_that_differs_within_any_order_splits_no_basket(other):
    log = TILL[["order", "product"]]
    pd.testing.assert_frame_equal(mined(log.assign(**other)).rules, mined(log).rules)


@pytest.mark.parametrize(
    ("log", "column"),
    [
        (renumbered("store").drop(columns="date").rename(columns={"store": "Filiale"}), "Filiale"),
        # One receipt in seven was voided.
        (
            TILL.assign(store=TILL["order"] % 2, order=TILL["order"] // 2, date=None)[TILL["order"] % 7 > 0],
            "store",
        ),
        # Only some receipts were exported, so their numbers have gaps.
        (renumbered("date").drop(columns="store")[TILL["order"] * 7919 % 101 < 40], "date"),
    ],
)
def test_a_column_that_may_tell_receipts_apart_is_asked_about(log, column):
    log = log.sort_values(["order", "product"])
    with pytest.raises(rulemine.InputError, match=f"numbered_by='{column}'"):
        mined(log)
    assert mined(log, numbered_by=column).rules.equals(mined(TILL.loc[log.index, ["order", "product"]]).rules)


def shop_export():
    """An export with the status and the consent on each order's first line only, and one with both on all."""
    filled = LOG.assign(
        status=np.where(LOG["order"] % 7, "paid", "voided"),
        accepts_marketing=np.where(LOG["customer"].str[-1] == "3", "no", "yes"),
    )
    once = ["status", "accepts_marketing", "region"]
    return filled.assign(**filled[once].mask(LOG["order"].duplicated(), axis="index")), filled


@pytest.mark.parametrize("engine", [None, *ENGINES])
def test_what_an_order_has_on_its_first_line_holds_for_all(engine):
    bare, filled = shop_export()
    cells = pa.Table.from_pandas(bare).replace_schema_metadata()
    source, table = stored(engine, cells) if engine else (bare, None)
    kept = filled.query("status == 'paid' and region == 'North'")[LOG.columns]
    pd.testing.assert_frame_equal(
        mined(source, table=table, where="region = 'North'").rules, mined(kept).rules
    )


@pytest.mark.parametrize("by", ["product", "status"])
def test_first_line_fields_are_found_however_the_log_is_sorted(by, monkeypatch):
    monkeypatch.setattr("rulemine.table.orders.file_lines.LINES_FOLLOWED", 100)
    bare, filled = shop_export()
    assert mined(bare.sort_values(by)).rules.equals(mined(filled).rules)


def test_the_blanks_on_an_orders_further_lines_withhold_no_consent():
    bare, filled = shop_export()
    offers = [mined(log).model.contacts(log, offers=1) for log in (bare, filled)]
    pd.testing.assert_frame_equal(*offers)
    assert len(offers[0]) > 300 and not offers[0]["customer"].str.endswith("3").any()


@pytest.mark.parametrize("is_bare", [False, True], ids=["filled", "bare"])
def test_a_model_reads_a_later_log_whichever_lines_it_fills(is_bare):
    bare, filled = shop_export()
    learned, later = (bare, filled) if is_bare else (filled, bare)
    keys = {"id": "customer", "order_date": "date", "amount": "total", "horizon": 60}
    of_baskets, of_spend = mined(learned).model, rulemine.grow(learned, "spend", prune="none", **keys)
    assert of_baskets.contacts(later, offers=1).equals(of_baskets.contacts(learned, offers=1))
    assert of_spend.score(later).equals(of_spend.score(learned))
    listed = [of_spend.contacts(log, top=400)["customer"].tolist() for log in (later, learned)]
    assert listed[0] == listed[1] and len(listed[0]) > 300


def test_an_order_with_no_answer_on_any_line_gives_no_consent():
    answers = pd.Series("yes", LOG.index).mask(LOG["order"].duplicated() | (LOG["customer"] < "C0020"))
    offered = mined(LOG.assign(accepts_marketing=answers)).model.contacts(
        LOG.assign(accepts_marketing=answers), offers=1
    )["customer"]
    assert len(offered) > 300 and offered.min() >= "C0020"


def test_a_first_lines_status_holds_for_its_receipt_where_numbers_start_again():
    status = pd.Series(np.where(TILL["order"] % 7, "paid", "voided")).mask(TILL["order"].duplicated())
    log = renumbered("date").drop(columns="store").assign(status=status)
    assert mined(log, numbered_by="date").rules.equals(mined(TILL[TILL["order"] % 7 > 0]).rules)


def test_exported_sql_carries_a_first_lines_status_as_scoring_does(tmp_path):
    bare, filled = (each.drop(columns="accepts_marketing") for each in shop_export())
    keys = {"id": "customer", "order_date": "date", "amount": "total", "horizon": 60}
    rulemine.grow(bare, "spend", prune="none", **keys).save(tmp_path / "model.json")
    model = rulemine.load(tmp_path / "model.json")
    by_sql = duckdb.connect().register("t", bare).sql(model.sql("duckdb", table="t")).df()
    expected = model.score(filled)["score"]
    assert expected.nunique() > 1
    np.testing.assert_allclose(by_sql.set_index("customer")["score"][expected.index], expected)


def test_the_product_cannot_number_the_receipts():
    with pytest.raises(rulemine.InputError, match="another role"):
        mined(numbered_by="product")


def test_a_renamed_product_is_not_offered_to_its_own_buyers():
    names = LOG["product"].mask((LOG["product"] == "Teapot") & (LOG["date"] > "2025-07"), "Tea pot, large")
    log = LOG.assign(product=names, sku="S-" + LOG["product"])
    offers = mined(log).model.contacts(log, offers=5)
    offered = offers[offers["product"].isin(["Teapot", "Tea pot, large"])]["customer"]
    assert len(offered) and not offered.isin(LOG.query("product == 'Teapot'")["customer"]).any()


def test_numbers_that_come_back_with_nothing_to_tell_them_apart_are_asked_about():
    log = renumbered("date")[["order", "product"]]
    with pytest.raises(rulemine.InputError, match="reused_numbers"):
        mined(log)
    assert "reused_numbers" in codes(mined(log, accept="reused_numbers"))
    assert "reused_numbers" not in codes(mined(TILL[["order", "product"]].sort_values("product")))


def test_an_order_that_is_shipped_on_two_days_is_one_basket():
    late = LOG.assign(
        date=LOG["date"].mask((LOG["order"] % 5 == 0) & LOG["order"].duplicated(), "2026-01-01")
    )
    pd.testing.assert_frame_equal(mined(late, order_date="date").rules, mined().rules)


def test_a_column_named_for_the_customer_keeps_a_wholesalers_pair_out():
    pair = [(9_000 + n, 9_000, product) for n in range(50) for product in (50, 51)]
    log = pd.concat([unlinked(0), pd.DataFrame(pair, columns=["order", "customer", "product"])])
    assert not solid(mined(log.rename(columns={"customer": "Código do cliente"})))


def test_one_huge_order_is_not_taken_for_many_customers():
    huge = pd.DataFrame({"order": 9_000, "customer": 9_000, "product": range(1_000)})
    assert not solid(mined(pd.concat([unlinked(0), huge]), id="customer"))
    with pytest.raises(rulemine.InputError, match="shared_id"):
        mined(pd.concat([unlinked(0), huge.assign(order=9_000 + huge.index // 4)]), id="customer")


def test_a_dear_pair_is_not_cut_before_it_is_ranked(monkeypatch):
    monkeypatch.setattr("rulemine.learn.associations.MOST_PAIRS", 1)
    dear = LOG.assign(total=LOG["total"].where(LOG["product"] != "Pesto", 900))
    assert mined(dear, amount="total").rules["then"][0] == "Pesto"


def test_where_and_by_count_only_their_lines(tmp_path):
    north = mined(LOG[LOG["region"] == "North"], id="customer").rules
    pd.testing.assert_frame_equal(mined(id="customer", where="region = 'North'").rules, north)
    early = mined(LOG[LOG["date"] <= "2025-09-01"], by="region").rules
    pd.testing.assert_frame_equal(mined(by="region", order_date="date", as_of="2025-09-01").rules, early)
    rare = LOG.assign(region=LOG["region"].mask(LOG["customer"] == "C0001", "Ann's house"))
    parts = mined(rare, id="customer", by="region")
    assert set(parts.rules["part"]) == {"North", "South"} and "skipped_part" in codes(parts)
    mined(id="customer", by="region", formats="csv").write(tmp_path)
    offered = rulemine.load(tmp_path / "North").contacts(LOG, offers=1)["customer"]
    assert set(LOG.loc[LOG["customer"].isin(offered), "region"]) == {"North"}
    with pytest.raises(rulemine.InputError, match="Name one"):
        rulemine.load(tmp_path)


def test_a_table_of_products_names_them(tmp_path):
    names = sorted(set(LOG["product"]))
    kinds = ["Mugs" if name.endswith("mug") else name for name in names]
    pd.DataFrame({"SKU": range(len(names)), "kind": kinds, "total": 3}).to_csv(
        tmp_path / "p.csv", index=False
    )
    log = LOG.assign(sku=LOG["product"].map(names.index).astype(float)).drop(columns="product")
    result = mined(log, product="kind", products=tmp_path / "p.csv", id="customer")
    plain = mined(LOG.replace(dict(zip(names, kinds, strict=True))), id="customer")
    pd.testing.assert_frame_equal(result.rules, plain.rules)
    offers = result.model.contacts(log, offers=2)
    assert set(offers["product"]) <= set(kinds)
    assert offers.merge(LOG.replace(dict(zip(names, kinds, strict=True)))).empty


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("keys", [KEYS, {"product": "product", "where": "region = 'North'"}])
def test_an_engine_gives_what_a_file_gives(engine, keys):
    source, table = stored(engine, pa.Table.from_pandas(LOG).replace_schema_metadata())
    remote, local = rulemine.baskets(source, table=table, **keys), rulemine.baskets(LOG, **keys)
    pd.testing.assert_frame_equal(remote.rules, local.rules)
    pd.testing.assert_frame_equal(
        remote.model.contacts(source, table=table, offers=2), local.model.contacts(LOG, offers=2)
    )


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG.drop_duplicates("order"), {}, "more than one product"),
        (LOG[["product", "region"]], {"order_id": None}, "which lines share a basket"),
        (LOG.assign(product=None), {}, "No line has a product"),
        (LOG, {"product": None}, "column of products"),
        (LOG, {"as_of": "2025-06-01"}, "needs the log's dates"),
        (LOG, {"sample": 1_000}, "'sample' does not apply"),
        (LOG, {"where": "total > 1000"}, "No purchase meets"),
    ],
)
def test_bad_input_gets_one_clear_error(log, options, message):
    with pytest.raises(rulemine.InputError, match=message):
        mined(log, **options)


def test_offers_are_new_and_each_has_a_true_reason(offers):
    assert list(offers) == ["customer", "rank", "product", "score", "reason"]
    assert offers.merge(LOG).empty and offers["rank"].max() == 3 and "Postage" not in set(offers["product"])
    assert offers.groupby("customer")["score"].is_monotonic_decreasing.all()
    owns = pd.crosstab(LOG["customer"], LOG["product"]) > 0
    said = offers["reason"].str.extract(r"Bought (.*), and (\d+)% of its buyers also bought (.*)")
    for customer, product, (first, share, then) in zip(
        offers["customer"], offers["product"], said.to_numpy(), strict=True
    ):
        assert then == product and owns.loc[customer, first]
        assert abs(100 * owns[then][owns[first]].mean() - int(share)) <= 0.501


def test_the_check_is_of_offers_that_never_saw_the_last_period(report):
    check, days = report["offers"], pd.to_datetime(LOG["date"])
    is_early = days <= days.max() - pd.Timedelta(days=check["days"])
    early, late = LOG[is_early], LOG[~is_early & (LOG["product"] != "Postage")]
    bought = [set(zip(each["customer"], each["product"], strict=True)) for each in (early, late)]
    known = set(early["customer"])
    new = {each for each in bought[1] - bought[0] if each[0] in known}
    offered = rulemine.baskets(early, **KEYS).model.contacts(early, offers=5)
    hits = len(new & set(zip(offered["customer"], offered["product"], strict=True)))
    assert check["customers"] == len({customer for customer, _ in new})
    assert check["precision"] == pytest.approx(hits / 5 / check["customers"])
    assert check["is_better"] and check["precision"] > check["best_sellers"]


@pytest.mark.parametrize("lasts", [True, False])
def test_what_sells_now_is_favoured_only_where_that_keeps_selling(lasts, tmp_path):
    # A craze starts a month before the checked days, and either lasts or ends as they begin.
    is_on = LOG["date"].between("2025-09-10", "2026" if lasts else "2025-10-01")
    craze = LOG[is_on].drop_duplicates("order").sample(frac=0.3, random_state=0).assign(product="Yo-yo")
    rulemine.baskets(pd.concat([LOG, craze]), **KEYS, formats="csv").write(tmp_path)
    assert json.loads((tmp_path / "report.json").read_bytes())["offers"]["follows_trend"] == lasts


def test_score_gives_five_offers_to_whomever_id_names(folder):
    model = rulemine.load(folder)
    pd.testing.assert_frame_equal(model.score(LOG), model.contacts(LOG, offers=5))
    offers = mined(LOG.drop(columns="customer")).model.score(LOG, offers=2, id="customer")
    assert offers.columns[0] == "customer" and offers["rank"].max() == 2 and offers.merge(LOG).empty


def test_a_product_is_no_opt_out_on_a_plain_list():
    signs = LOG.replace({"Postage": "Do not disturb"})
    model = rulemine.mine(signs, "bought", **KEYS).model
    assert len(model.contacts(signs, top=600)) == LOG["customer"].nunique()


def test_offers_that_are_no_better_say_so():
    shuffled = LOG.assign(product=np.random.default_rng(0).permutation(LOG["product"]))
    result = rulemine.baskets(shuffled, **KEYS)
    assert "weak_offers" in codes(result)
    with pytest.warns(rulemine.RulemineWarning, match="no better"):
        result.model.contacts(shuffled, offers=1)


def test_one_line_that_opts_out_keeps_the_customer_off(folder, offers, tmp_path):
    model, everyone = rulemine.load(folder), set(offers["customer"])
    log = LOG.assign(unsubscribed=np.where(LOG.index < 20, "yes", "no"))
    refused = set(LOG["customer"][:20])

    def served(table, **options):
        return set(model.contacts(table, offers=3, **options)["customer"])

    assert served(log) == served(log, where="unsubscribed = 'no'", opt_out="none") == everyone - refused
    assert served(log, opt_out="none") == served(LOG.replace({"Postage": "Do not disturb"})) == everyone
    assert served(LOG, opt_out="region = 'North'") == everyone & set(
        LOG.query("region == 'South'")["customer"]
    )
    log.groupby("customer")["unsubscribed"].max().to_csv(tmp_path / "consent.csv")
    assert served(LOG, join=tmp_path / "consent.csv") == everyone - refused
    for table, options in ((LOG, {"opt_out": "region = 'Nort'"}), (LOG.assign(opt_in="maybe"), {})):
        with pytest.raises(rulemine.InputError, match=r"Question \(opted_out\)"):
            served(table, **options)


def test_jobs_make_the_report_and_the_offers_and_spare_other_files(
    folder, offers, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    keys = "".join(f'{name} = "{value}"\n' for name, value in KEYS.items())
    Path("a.toml").write_text(
        f'question = "baskets"\nsource = "log.csv"\n{keys}lang = "pt-BR"\nformats = "html"'
    )
    Path("b.toml").write_text('source = "log.csv"\nmodel = "reports/log"\noffers = 3\nout = "offers.csv"')
    assert run(["run", "a.toml"]) == run(["run", "b.toml"]) == 0
    assert "das cestas com" in Path("reports/log/report.html").read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(pd.read_csv("offers.csv"), offers, check_dtype=False)
    assert run(["score", str(folder), "log.csv", "--offers=1", "--out=log.csv"]) == 2
    assert "never overwritten" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("score {model} {log} --out {out}", 0, "Customers with offers"),
        ("score {model} {log} --offers 2 --top 5 --out {out}", 2, "--top does not apply"),
        ("score {tree} {log} --offers 2 --out {out}", 2, "takes a model from"),
        ("sql {model} --dialect duckdb --table t", 2, "model of baskets"),
        ("compare {model} {log} --out {out}", 2, "model of baskets"),
        ("explain {model}", 2, "rules.csv"),
    ],
)
def test_each_command_follows_the_models_kind(folder, tmp_path, capsys, command, status, message):
    places = {"model": folder, "log": SAMPLE, "out": tmp_path / "o.csv", "tree": FIXTURES / "format-3/tree"}
    assert run([each.format(**places) for each in command.split()]) == status
    assert message in " ".join("".join(capsys.readouterr()).split())


def test_a_stored_model_gives_the_same_offers():
    model, log = FIXTURES / "format-3/baskets", FIXTURES / "format-2-release/orders.csv"
    assert json.loads((model / "model.json").read_bytes())["format"] == 3
    again = rulemine.load(model).contacts(log, offers=2)
    pd.testing.assert_frame_equal(again, pd.read_csv(model / "offers.csv"), check_dtype=False)


def test_a_next_product_is_explained_by_what_sells_with_it(tmp_path):
    out = tmp_path / "customers.csv"
    assert run(["customers", str(SAMPLE), *FLAGS, "--next-product=Red mug", f"--out={out}"]) == 0
    customers = pd.read_csv(out).set_index("customer")
    mugs = (customers[["bought_blue_mug", "bought_green_mug", "bought_white_mug"]] == "yes").any(
        axis="columns"
    )
    assert (customers["related_product"] == "yes").equals(mugs) and 0 < mugs.mean() < 1


def test_a_next_products_reason_says_what_the_customer_has_bought():
    days = pd.date_range("2025-01-01", "2025-12-01", freq="MS")
    lines = [(n, day, "Tea" if n % 2 else "Soap") for n in range(400) for day in days]
    lines += [(n, days[n // 2 % 12], "Teapot") for n in range(1, 400, 2)]
    log = pd.DataFrame(lines, columns=["customer", "date", "product"])
    keys = {"id": "customer", "order_date": "date", "product": "product"}
    model = rulemine.mine(log, "bought", next_product="Teapot", **keys).model
    reasons = set(model.contacts(log[log["date"] < days[6]], top=400, accept="short_log")["reason"])
    assert reasons and all(re.fullmatch("has (not )?bought (Tea|Soap)", each) for each in reasons), reasons
