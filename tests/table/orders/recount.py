"""The customer table counted again in pandas, from its definitions, and logs to try it on."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rulemine.core.orders import Constant, OrderRecipe
from rulemine.core.settings import TableSettings
from rulemine.table.orders.log import open_log
from rulemine.table.read.reading import read_grid

START = date(2024, 1, 1)
RECIPE = OrderRecipe(
    "who",
    "when",
    "price",
    "units",
    "item",
    horizon=10,
    complete=True,
    products={"Tea": "bought_tea", "O'Mug": "bought_o_mug"},
    constants=(Constant("region", "region"),),
)
CELLS = st.tuples(
    st.sampled_from(["007", "7", "7.0", " 12 ", "ann", "ann", "", "N/A"]),
    st.none() | st.integers(0, 45) | st.integers(15, 31),
    st.none() | st.integers(-500, 5000).map(lambda cents: cents / 100),
    st.sampled_from([1.0, 1.0, 3.0, 0.0, -1.0, None]),
    st.sampled_from(["Tea", " TEA", "O'Mug", "Pot", None]),
    st.sampled_from(["North", "South", None]),
)
LINES = st.lists(CELLS, max_size=50).map(lambda rows: [("ann", 0, 1.5, 1.0, "Pot", None), *rows])


def day(when):
    return (when - date(1970, 1, 1)).days


def frame_of(rows):
    frame = pd.DataFrame(rows, columns=["who", "when", "price", "units", "item", "region"], dtype=object)
    frame["when"] = [
        None if n is None else f"{START + timedelta(n)} {n % 24:02}:30:00" for n in frame["when"]
    ]
    texts = dict.fromkeys(["who", "when", "item", "region"], "string")
    return frame.astype({"price": float, "units": float, **texts})


def opened(source, recipe, **settings):
    return open_log(read_grid(source, TableSettings(**settings)), recipe, TableSettings(**settings))


def recount(frame, recipe, cutoff):
    """By customer. Dates are ISO text or digits."""
    ids = frame[recipe.id].str.strip().str.replace(r"\.0$", "", regex=True)
    log = pd.DataFrame({"id": ids.mask(ids.isin(["", "N/A"]))})
    log["day"] = (pd.to_datetime(frame[recipe.date]) - pd.Timestamp(0)).dt.days
    price = frame[recipe.amount].astype(float) if recipe.amount else pd.Series(np.nan, frame.index)
    units = frame[recipe.quantity].astype(float) if recipe.quantity else 1.0
    log["amount"] = price * units
    log["back"] = log["amount"].fillna(price).fillna(units) < 0
    log["item"] = frame[recipe.product].str.strip().str.lower() if recipe.product else None
    for constant in recipe.constants:
        log[constant.name] = frame[constant.source]
    end, horizon = log["day"].max(), recipe.horizon
    log = log.dropna(subset=["id", "day"])
    past, later = log[log["day"] <= cutoff], log[log["day"].between(cutoff + 1, cutoff + horizon)]
    sold = past[~past["back"]]
    days = sold.groupby("id")["day"]
    table = pd.DataFrame({"days_since_last_order": cutoff - days.max()})

    def each(lines, column, how):
        return lines.groupby("id")[column].agg(how).reindex(table.index).fillna(0)

    table["days_since_first_order"] = cutoff - days.min()
    table["orders"] = days.nunique()
    gaps = sold[["id", "day"]].drop_duplicates().sort_values("day")
    table["usual_gap"] = gaps.groupby("id")["day"].diff().groupby(gaps["id"]).mean()
    table["overdue"] = table["days_since_last_order"] / table["usual_gap"]
    table["recent_orders"] = each(sold[sold["day"] > cutoff - horizon], "day", "nunique")
    two_periods = each(sold[sold["day"] > cutoff - 2 * horizon], "day", "nunique")
    table["change_in_orders"] = table["recent_orders"] - (two_periods - table["recent_orders"])
    if recipe.amount or recipe.quantity:
        table["returns"] = each(past[past["back"]], "day", "nunique")
    if recipe.product:
        table["different_products"] = each(sold, "item", "nunique")
    for product, name in recipe.products.items():
        table[name] = np.where(table.index.isin(sold["id"][sold["item"] == product.lower()]), "yes", "no")
    for constant in recipe.constants:
        known = past.dropna(subset=constant.name).sort_values(constant.name)
        table[constant.name] = known.groupby("id")[constant.name].first()
    if recipe.next_product:
        later = later[later["item"] == recipe.next_product.lower()]
    bought = table.index.isin(later["id"][~later["back"]])
    table["bought"], table["lapsed"] = np.where(bought, "yes", "no"), np.where(bought, "no", "yes")
    if recipe.amount:
        table["total_spend"] = each(past, "amount", "sum")
        table["average_order"] = table["total_spend"] / table["orders"]
        table["recent_spend"] = each(past[past["day"] > cutoff - horizon], "amount", "sum")
        table["spend"] = each(later, "amount", "sum")
    if cutoff + horizon > end:
        table[table.columns.intersection(["bought", "lapsed", "spend"])] = None
    return table


def assert_matches(found, expected):
    found = found.set_index(found.columns[0])
    assert sorted(found.index) == sorted(expected.index)
    assert sorted(found.columns) == sorted(expected.columns)
    for name in expected:
        ours, theirs = found[name], expected[name].reindex(found.index)
        known = theirs.notna().to_numpy()
        assert ours.notna().tolist() == known.tolist(), name
        if pd.api.types.is_numeric_dtype(theirs):
            slack = 0.0050001 if name in ("average_order", "usual_gap", "overdue") else 1e-7
            np.testing.assert_allclose(ours[known].tolist(), theirs[known].tolist(), 0, slack, err_msg=name)
        else:
            assert ours[known].tolist() == theirs[known].tolist(), name
