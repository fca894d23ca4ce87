"""Which lines share a basket, where receipts are numbered afresh each day, or in each store or till."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from rulemine.core.doubts import Doubt
from rulemine.core.table import Floats, NumberColumn
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.date_names import may_date_rows
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import spaced
from rulemine.table.orders.lines import Lines

NONE = -1
# These are searched for among a name's words.
_PLACE_OR_PERIOD = re.compile(
    r"\b(store|shop|branch|outlet|site|till|register|terminal|lane|pos|checkout|day|week|month|year"
    r"|loja|filial|caixa|pdv|ecf|dia|semana|m[eê]s|ano)(id|no)?\b"
)
_AFTER_THE_SALE = re.compile(r"\b(ship|deliver|dispatch|fulfil|return|refund|updat|entreg|envi|devol)")
# Numbers start again if over this share of them have several customers, places or days. Fewer are mistyped.
_MOST_SPREAD = 0.05
# One customer's order may be shipped in parts.
_MOST_IN_PARTS = 0.5
_RECEIPTS_SURVEYED, _LINES_SURVEYED = 20_000, 1_000_000

_REUSED = translatable("The numbers in '{column}' start again, so baskets are also told apart by {others}.")
_COME_BACK = translatable(
    "Most numbers in '{column}' come back later in the log, as when each day or till starts again from 1."
)
_MAKE_KEY = translatable("If they do, add a column that joins the day or the till to the number.")


class Receipts:
    """`occasions` are the log's other columns that may say where or when a line was sold, by a short label.

    The frames below have a column of codes under each label, beside those of `Purchases.lines`.
    """

    def __init__(self, lines: Lines, order: str) -> None:
        self._lines, self._order, recipe = lines, order, lines.recipe
        self.occasions: dict[str, str] = {}
        for n, name in enumerate(lines.head.columns):
            is_taken = name in (recipe.id, recipe.date, recipe.product, order)
            if is_taken or not may_date_rows(name) or _AFTER_THE_SALE.search(spaced(name)):
                continue
            if lines.typed(Grid("", lines.head), name).kind == "date":
                if not recipe.date:
                    self.occasions[f"day{n}"] = name
            elif _PLACE_OR_PERIOD.search(spaced(name)):
                self.occasions[f"place{n}"] = name

    def tell_apart(self, frame: pd.DataFrame, texts: Mapping[str, pa.Array]) -> list[JobWarning]:
        """Give each receipt a `basket` of its own, and return what is to be said or asked about that."""
        recipe, warnings = self._lines.recipe, []
        for label in self.occasions:
            if label.startswith("day"):
                frame[label] = self._days(self.occasions[label], texts[label])[frame[label]]
        some = frame[frame["basket"].between(0, _RECEIPTS_SURVEYED)]
        named = some[(some["customer"] != NONE) & (self._order != recipe.id)]
        has_customers = 2 * len(named) > len(some)
        if keys := self._other_keys(some, named, has_customers):
            number_baskets(frame, ["basket", *keys])
            names = {"customer": recipe.id, "day": recipe.date, **self.occasions}
            others = ", ".join(f"'{names[key]}'" for key in keys)
            warnings.append(JobWarning("order_lines", _REUSED, {"others": others}, self._order))
        if not has_customers and _come_back(frame["basket"]):
            warnings.append(Doubt("reused_numbers", _COME_BACK, column=self._order, advice=_MAKE_KEY))
        return warnings

    def _other_keys(self, some: pd.DataFrame, named: pd.DataFrame, has_customers: bool) -> list[str]:
        """Return the columns that tell apart receipts of one number: none, unless the numbers start again."""
        # A product's launch date or seller differs within any order.
        labels = [each for each in ("day", *self.occasions) if not _is_the_products(some, each)]
        # Of several dates, that of the sale differs least.
        day = sorted((each for each in labels if each.startswith("day")), key=partial(_spread, some))[:1]
        places = [each for each in labels if each.startswith("place")]
        keys = [each for each in (*places, *day) if _spread(some, each) > _MOST_SPREAD]
        if _spread(named, "customer") > _MOST_SPREAD:
            return ["customer", *keys]
        return keys if not has_customers or any(_spread(named, x) > _MOST_IN_PARTS for x in day) else []

    def _days(self, name: str, texts: pa.Array) -> Floats:
        """Return the day of each of a column's texts, whatever its hour, and then NaN for its blanks."""
        column = self._lines.typed(Grid("", pd.DataFrame({name: texts.to_pandas()})), name)
        return np.append(column.values if isinstance(column, NumberColumn) else column.codes, np.nan)


def number_baskets(frame: pd.DataFrame, keys: list[str]) -> None:
    """Make each combination of these keys a `basket`. A line that lacks the first key is in none."""
    numbers = frame.groupby(keys, sort=False, dropna=keys[0] != "basket").ngroup().fillna(NONE)
    frame["basket"] = numbers.where(frame[keys[0]] != NONE, NONE).astype(np.int32)


def _spread(lines: pd.DataFrame, label: str) -> float:
    """Return the share of the numbers whose lines differ in a column."""
    return float((lines.groupby("basket")[label].nunique() > 1).mean())


def _is_the_products(lines: pd.DataFrame, label: str) -> bool:
    return bool((lines.groupby("product")[label].transform("nunique") <= 1).mean() > 0.5)


def _come_back(baskets: "pd.Series[int]") -> bool:
    """Return whether most baskets' lines stand in several separate stretches of the log."""
    some = baskets[:_LINES_SURVEYED]
    # Single lines are left out, since a log that is sorted by product has nothing else.
    stretches = some[(some != some.shift()) & (some == some.shift(-1))]
    return bool(2 * (stretches.value_counts() > 1).sum() > some.nunique())
