"""Whom an outcome is about, what a rule may rest on, and which logs a model will score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rulemine.core.orders import EDITION, OrderRecipe
from tests.table.orders.recount import opened
from tests.table.orders.shop import CUTOFF, END, SHOP, START, counted

DAY = pd.Timedelta(days=1)


def waits(day, log=SHOP):
    return (day - log[log["day"] <= day].groupby("who")["day"].max()).dt.days


def test_lapsing_is_about_active_customers_in_the_report_the_list_and_sql(cli):
    model, report = cli.report(SHOP, "lapsed")
    assert report["baseline"] == pytest.approx(
        (counted(SHOP)["bought"] == "no")[waits(CUTOFF) <= 90].mean(), 1e-4
    )
    active = sorted(waits(END).index[waits(END) <= 90])
    assert sorted(cli.table("score", model, SHOP, "--top", 1000).index) == active
    assert sorted(cli.in_sql(model, SHOP)["score"].dropna().index) == active
    # A month of it makes everybody look new.
    assert (
        cli.run("score", model, SHOP[SHOP["day"].dt.month == 12], "--top", 9, "--out", cli.path(".csv")) == 2
    )
    assert "--accept short_log" in cli.said
    assert cli.run("score", model, SHOP, "--as-of", "2025-02-01", "--out", cli.path(".csv")) == 2
    assert "--as-of latest" in cli.said


def test_too_few_customers_to_check_are_not_counted_twice(cli):
    log = SHOP[SHOP["who"] < "1080"]
    _, report = cli.report(log, "bought", "--as-of", CUTOFF.date() - pd.Timedelta(days=5))
    assert sum(rule["all"]["rows"] for rule in report["rules"]) == len(waits(CUTOFF - 5 * DAY, log))


@pytest.mark.parametrize("told_by", ["price", "plan"])
def test_a_yearly_payer_who_is_not_due_has_not_lapsed(cli, told_by):
    rows = [(f"m{n}", day, 9, "basic") for n in range(60) for day in range(n % 30, 700 - 10 * (n % 40), 30)]
    rows += [
        (f"y{n}", day, 99, "plus") for n in range(60) for day in range(10 * n, 700, 365) if n % 7 or day < 365
    ]
    log = pd.DataFrame(rows, columns=["who", "day", "total", "plan"])
    last = log[log["day"] <= 600].groupby("who")["day"].max()
    is_due = last.index.str.startswith("m") | (last + 370 <= 690)
    lapsed = is_due & ~last.index.isin(log["who"][log["day"].between(601, 690)])
    log["day"] = START + log["day"] * DAY
    log = log.drop(columns="plan") if told_by == "price" else log.assign(total=log["total"] + log.index)
    found = cli.customers(log, "--as-of", (START + 600 * DAY).date())
    assert (found["lapsed"] == "yes").to_dict() == dict(zip(last.index, lapsed, strict=True))


def test_columns_of_todays_record_are_left_out_and_honest_ones_stay(cli):
    each, early = (
        SHOP.groupby("who")["total"],
        SHOP[SHOP["day"] < "2024-06-01"].groupby("who")["total"].size(),
    )
    tier = pd.qcut(each.transform("sum"), 3, labels=["bronze", "silver", "gold"])
    log = SHOP.assign(n=each.transform("size"), tier=tier, keen=SHOP["who"].map(early) > 4)
    log["pedidos"] = log["n"] + log["who"].astype(int) % 5
    assert set(cli.customers(log).columns) & {"n", "tier", "keen", "pedidos"} == {"keen"}
    people = cli.path(".csv")
    each.sum().rename("worth").to_csv(people)
    model, report = cli.report(SHOP, "bought", "--join", people)
    assert ("leak", "worth") in {(each["code"], each["column"]) for each in report["warnings"]}
    assert "worth" not in (model / "rules.csv").read_text("utf-8")


def test_the_next_product_is_about_new_buyers_and_any_product_can_lead_to_it(cli):
    log = SHOP.assign(item=[f"common {n % 12}" for n in range(len(SHOP))])
    # Every third customer buys a grinder one day, and beans 60 days later.
    grinders = log[log["who"].astype(int) % 3 == 0].drop_duplicates("who").assign(item="Grinder")
    grinders["day"] = START + np.linspace(100, 270, len(grinders)).astype(int) * DAY
    beans = grinders.assign(item="Beans", day=grinders["day"] + 60 * DAY)
    log = pd.concat([log, grinders, beans])
    _, report = cli.report(log, "bought", "--product", "item", "--next-product", "beans")
    assert "bought_grinder" in {each["column"] for each in report["rules"][0]["conditions"]}
    prospects = waits(CUTOFF, log).index.difference(beans["who"][beans["day"] <= CUTOFF])
    assert report["baseline"] == pytest.approx(prospects.isin(beans["who"]).mean(), 1e-4)


def test_no_rare_product_or_status_and_no_id_is_stored(cli):
    log = SHOP.assign(who="id" + SHOP["who"] + "@example.com", item="Tea", status="Paid")
    rare = log[:2].assign(item="secret gift", status="secret wish")
    model, _ = cli.report(pd.concat([log, rare]), "bought", "--product", "item")
    for file in model.iterdir():
        assert not {"secret", "@example"} & {
            w for w in ("secret", "@example") if w in file.read_text("utf-8")
        }


def test_our_own_columns_raise_no_false_alarm(cli):
    # Everybody joins in the first two months, so all histories outgrow those that were learned from.
    log = SHOP[SHOP.groupby("who")["day"].transform("min") < "2024-03-01"]
    model, _ = cli.report(log, "bought", "--split-first", "days_since_first_order")
    cli.table("score", model, log, "--top", 50)
    assert "drift" not in cli.said
    assert "ties_in_doubt" not in cli.said
    sample = pd.read_csv(Path(__file__).parents[3] / "sample_data" / "orders.csv", dtype=str)
    _, report = cli.report(sample.rename(columns={"customer": "who", "date": "day"}), "bought")
    assert not {"pure_group", "dominant"} & {each["code"] for each in report["warnings"]}


@pytest.mark.slow
def test_a_column_that_only_sets_a_customers_pace_is_seldom_taken_for_todays():
    lost = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        pace, joined = random.lognormal(-3.5, random.uniform(0.3, 1), 300), random.integers(0, 200, 300)
        plan = np.where(random.random(300) < 0.5, "weekly", "rarely")
        rates = pace if seed % 2 else np.where(plan == "weekly", random.uniform(0.03, 0.14), 0.012)
        who, day = np.nonzero(
            (random.random((300, 400)) < rates[:, None]) & (np.arange(400) >= joined[:, None])
        )
        log = pd.DataFrame({"who": who, "day": START + day * DAY, "pace": pace[who], "plan": plan[who]})
        log = opened(log, OrderRecipe("who", "day", edition=EDITION))
        lost += len(log.complete_recipe(log.cutoffs()[0]).constants) < 2
    assert lost <= 2
