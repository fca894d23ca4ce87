"""A small shop's log to add faults to, and the commands run on it."""

import json
from itertools import count

import duckdb
import numpy as np
import pandas as pd

from rulemine.cli import main

ROLES = {"id": "who", "order_date": "day", "amount": "total"}
FLAGS = ["--id", "who", "--order-date", "day", "--amount", "total"]
START, END = pd.Timestamp("2024-01-01"), pd.Timestamp("2024-12-31")
CUTOFF = END - pd.Timedelta(days=90)
_numbers = count()


def shop(customers=220, seed=0):
    """One line an order, and at most one order a customer and day. Some customers stop."""
    random = np.random.default_rng(seed)
    rates, last = random.uniform(0.01, 0.05, customers), random.integers(100, 700, customers)
    days = np.arange(366)
    who, day = np.nonzero((random.random((customers, 366)) < rates[:, None]) & (days <= last[:, None]))
    total = random.integers(500, 9000, len(who)) / 100
    lines = pd.DataFrame({"who": 1000 + who, "day": START + pd.to_timedelta(day, "D"), "total": total})
    return lines.astype({"who": str}).sort_values(["day", "who"], ignore_index=True)


SHOP = shop()


def some(share, seed=1):
    """Some of the shop's lines, on other customers' ids."""
    lines = SHOP.sample(frac=share, random_state=seed)
    return lines.assign(who=np.roll(lines["who"], 1))


def counted(orders, money=None):
    """Each customer's orders and spend, and whether and for how much they bought after the cut-off."""
    money = orders if money is None else money
    past = orders[orders["day"] <= CUTOFF].groupby("who")["day"].nunique()

    def spend(lines):
        return lines.groupby("who")["total"].sum().reindex(past.index, fill_value=0.0)

    bought = past.index.isin(orders["who"][orders["day"] > CUTOFF])
    spends = {"total_spend": money[money["day"] <= CUTOFF], "spend": money[money["day"] > CUTOFF]}
    columns = {"orders": past, "bought": np.where(bought, "yes", "no")}
    return pd.DataFrame(columns | {name: spend(each) for name, each in spends.items()})


def assert_same(found, expected):
    pd.testing.assert_frame_equal(
        found[expected.columns].sort_index(), expected.sort_index(), check_dtype=False, check_names=False
    )


class Commands:
    def __init__(self, folder, capsys):
        self.folder, self._capsys, self.said = folder, capsys, ""

    def path(self, suffix=""):
        return self.folder / f"{next(_numbers)}{suffix}"

    def run(self, *arguments):
        """The exit status. A frame is saved as CSV first, and `said` gets the warnings and errors."""
        arguments = [self._saved(each) if isinstance(each, pd.DataFrame) else each for each in arguments]
        status = main.run([*map(str, arguments)])
        self.said = " ".join(self._capsys.readouterr().err.split())
        return status

    def table(self, *arguments):
        out = self.path(".csv")
        assert not self.run(*arguments, "--out", out), self.said
        return pd.read_csv(out, dtype={"who": str}, index_col="who")

    def customers(self, log, *more):
        return self.table("customers", log, *FLAGS, *more)

    def refusal(self, log, *more):
        assert self.run("customers", log, *FLAGS, *more, "--out", self.path(".csv")) == 2
        return self.said

    def report(self, log, target, *more):
        """The folder, and its report.json."""
        out = self.path()
        assert not self.run(
            "report", log, *FLAGS, "--target", target, "--formats", "csv", "--out", out, *more
        ), self.said
        return out, json.loads((out / "report.json").read_text("utf-8"))

    def in_sql(self, model, orders):
        query = self.path(".sql")
        assert not self.run("sql", model, "--dialect", "duckdb", "--table", "orders", "--out", query)
        with duckdb.connect() as connection:
            return connection.register("orders", orders).sql(query.read_text("utf-8")).df().set_index("who")

    def _saved(self, frame):
        frame.to_csv(path := self.path(".csv"), index=False)
        return path
