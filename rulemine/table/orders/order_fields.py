"""Columns that only each order's first line has, as in Shopify's exports."""

import numpy as np
import pandas as pd

from rulemine.core.errors import find_column, option
from rulemine.core.orders import OrderFields
from rulemine.table.columns.cells import Cells
from rulemine.table.orders.lines import Lines
from rulemine.table.orders.repeats import order_key_among

# Fewer orders of several lines could have such blanks by chance.
_FEWEST_ORDERS = 10


def detect_order_fields(lines: Lines, order_id: str | None) -> None:
    """Put any such columns into the recipe. `order_id` is the option as typed."""
    head = lines.head
    others = [name for name in head.columns if name not in lines.recipe.line_columns]
    given = order_id and find_column(order_id, head.columns, option("order_id"))
    if not (number := given or order_key_among(head, others)):
        return
    sample = lines.whole_orders(number)
    cells = {name: Cells.of(sample[name]) for name in sample.columns}
    codes = pd.DataFrame({name: each.codes for name, each in cells.items()})
    filled = pd.DataFrame({name: np.append(each.counts, 0)[each.codes] > 0 for name, each in cells.items()})
    keys = _keys(codes.loc[:, filled.all() | (codes.columns == number)], number)
    counts = filled.groupby([codes[name] for name in keys]).sum()
    several = counts[counts[number] > 1]
    always = [name for name in sample.columns if (several[name] == 1).mean() > 0.9]
    if always and len(several) >= _FEWEST_ORDERS:
        further = filled[filled[number] & ~filled[always].any(axis="columns")]
        once = tuple(name for name in sample.columns if filled[name].any() and not further[name].any())
        if len(further):
            lines.update_recipe(order_fields=OrderFields(keys, once))


def _keys(codes: pd.DataFrame, number: str) -> tuple[str, ...]:
    """Return the order's number and, if that comes back, the columns that change only where it does."""
    changes = codes != codes.shift()
    stretches = changes[number].sum()
    # In a log that is not sorted by order, every line is a stretch of its own.
    if not 1.05 * codes[number].nunique() < stretches < 0.8 * len(codes):
        return (number,)
    is_steady = changes[~changes[number]].mean() < 0.05
    return (number, *(name for name in codes.columns[is_steady] if name != number))
