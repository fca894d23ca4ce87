"""Money that a log holds twice: an order's total on each of its lines, and exports that overlap."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import find_column, option
from rulemine.core.orders import OrderRecipe
from rulemine.core.table import NumberColumn
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.cells import Cells, spell
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import spaced
from rulemine.table.orders.lines import Lines
from rulemine.table.orders.summary import USABLE

# These are matched against a name's words, joined by spaces.
_ORDER = "order|invoice|transaction|txn|receipt|basket|ticket|pedido|nota( fiscal)?|nf|fatura|venda|compra"
_KEY = "id|key|no|nr|num|number|ref|reference|code|name|n|n[uú]mero|cod|c[oó]digo"
# A "cupom" alone may be a discount.
_ORDER_NAME = re.compile(
    rf"(({_KEY}) ?(d[aeo] )?)?({_ORDER}|cupom fiscal) ?({_KEY})?|(n[oº]?|nr|num|n[uú]mero) (do )?cupom"
    r"|(amazon|ebay|etsy|sales) order (id|number)"
)
_OF_A_LINE = re.compile(r"\b(line|lineitem|item|unit|linha|unit[aá]rio)\b")
_OF_AN_ORDER = re.compile(rf"(?!.*(ticket|price|pre[cç]o)).*({_ORDER})|.*\b({_ORDER}) total")
_MONEY = re.compile(r"total|amount|val[ou]|price|pre[cç]o|c[ou]st")
# Fewer orders, or fewer different amounts, could be alike by chance.
_FEWEST_ORDERS = 10
_FEWEST_DOUBLED_DAYS = 5

_ONCE = translatable("'{column}' is the same on each line of an order, so it counts once for each '{order}'.")
_MAY_BE_TOTAL = translatable(
    "'{column}' is the same on lines that belong together, so it may be an order's total, repeated."
)
_NAME_ORDER = translatable("If a column tells the orders apart, name it with --order-id.")
_COUNT_ONCE, _ADD_UP = translatable("Count it once"), translatable("Add up all the lines")
_OVERLAP = translatable("The files overlap. Lines that several of them hold count once: {count}.")
_DOUBLED = translatable("On {count} days every line is there twice, as when two exports overlap.")
_EXPORT_ONCE = translatable("Export those days once, or give the exports as CSV files, with a pattern.")


def names_an_order(name: str) -> bool:
    return bool(_ORDER_NAME.fullmatch(spaced(name)))


def order_key_among(head: pd.DataFrame, names: Sequence[str]) -> str | None:
    """Return the one of these columns that seems to tell a log's orders apart."""
    # Shopify's orders have a "Name", such as #1001.
    numbered = [name for name in names if all(re.fullmatch(r"#\d+", spell(x)) for x in head[name][:20])]
    keys = [name for name in names if names_an_order(name) or name in numbered]
    return max(keys, key=lambda name: head[name].nunique(), default=None)


def detect_totals(lines: Lines, order_id: str | None) -> Iterator[JobWarning]:
    """Put into the recipe what each order repeats on its lines. `order_id` is the option as typed."""
    recipe, head = lines.recipe, lines.head
    given = order_id and find_column(order_id, head.columns, option("order_id"))
    others = [name for name in head.columns if name not in recipe.line_columns]
    key = given or order_key_among(head, others)
    if not recipe.amount or recipe.quantity:
        lines.update_recipe(order_id=given)
        return
    # The amounts are judged before any refund is taken off.
    lines.update_recipe(refunds=None)
    found, is_repeated = _count_orders(lines, key), False
    is_alike = found["alike"] >= max((0.9 if key else 0.5) * found["several"], 1)
    name, is_own, has_parts = spaced(recipe.amount), True, False
    if is_alike and (given or found["amounts"] >= _FEWEST_ORDERS) and not _OF_A_LINE.search(name):
        is_own, has_parts = _adds_up(lines, key, others)
    if not is_own:
        items = [*others, *filter(None, [recipe.product])]
        differ = _count_orders(lines, key, items)["varied"] >= found["alike"] / 2
        # Lines that are alike in everything may be two of one item, and lines that differ seats at one price.
        is_total = has_parts or _OF_AN_ORDER.match(name) or (differ and "total" in name)
        if is_repeated := bool(key and (given or is_total)):
            yield JobWarning("order_lines", _ONCE, {"order": key or ""}, recipe.amount)
        elif (key and differ) or found["alike"] >= (0.05 if differ else 0.3) * found["orders"]:
            once = Answer(_COUNT_ONCE, "order_id", (key or recipe.date,))
            answers = (once, Answer(_ADD_UP, "accept", ("order_totals",)))
            advice = None if key else _NAME_ORDER
            yield Doubt("order_totals", _MAY_BE_TOTAL, column=recipe.amount, advice=advice, answers=answers)
    repeated = [recipe.amount] * is_repeated
    if key and recipe.refunds and (is_repeated or not is_alike):
        back = _count_orders(lines, key, money=recipe.refunds)
        if back["alike"] >= max(0.9 * back["several"], 0 if is_repeated else _FEWEST_ORDERS):
            repeated.append(recipe.refunds)
    is_used = given or repeated or found["partly"]
    lines.update_recipe(refunds=recipe.refunds, repeated=tuple(repeated), order_id=key if is_used else None)


def _count_orders(
    lines: Lines, key: str | None, others: Sequence[str] = (), money: str | None = None
) -> dict[str, int]:
    """How many orders have `several` amounts, have them all `alike`, and so on. Without a key, a day is one.

    `varied` are the alike ones whose lines differ in `others`. `money` is a column in place of the amount.
    """
    money = money or lines.recipe.amount or ""
    columns = [key or money, money, *others]
    select = lines.select(columns, ["number" if name == money else "text" for name in columns])
    varies = " OR ".join(f"MIN(k{n}) <> MAX(k{n})" for n in range(2, len(columns))) or "1 = 0"
    orders = (
        "SELECT COUNT(*) - COUNT(k1) AS blanks, COUNT(NULLIF(k1, 0)) AS n, MIN(NULLIF(k1, 0)) AS low, "
        f"MAX(NULLIF(k1, 0)) AS high, CASE WHEN {varies} THEN 1 END AS varies FROM ({select}) AS l "
        f"WHERE {USABLE} AND is_return = 0 AND {lines.survey_filter} "
        f"GROUP BY customer, order_day{', k0' * bool(key)}"
    )
    alike = "CASE WHEN n > 1 AND low = high THEN {} END".format
    return lines.rows(
        "SELECT COUNT(*) AS orders, COUNT(CASE WHEN n > 1 THEN 1 END) AS several, "
        f"COUNT({alike(1)}) AS alike, COUNT(DISTINCT {alike('low')}) AS amounts, "
        f"COUNT({alike('varies')}) AS varied, COUNT(CASE WHEN n > 0 AND blanks > 0 THEN 1 END) AS partly "
        f"FROM ({orders}) AS o"
    )[0]


def _adds_up(lines: Lines, key: str | None, others: list[str]) -> tuple[bool, bool]:
    """Whether an order's amounts add up to another column, and whether another column adds up to each."""
    has_total = has_parts = False
    for name in others:
        if _MONEY.search(spaced(name)) and isinstance(lines.column(name), NumberColumn):
            both = lines.select([key or lines.recipe.id, name], ["text", "number"])
            (found,) = lines.rows(
                "SELECT COUNT(*) AS n, COUNT(CASE WHEN ABS(up) < 0.1 THEN 1 END) AS total, "
                "COUNT(CASE WHEN ABS(down) < 0.1 THEN 1 END) AS parts FROM ("
                f"SELECT SUM(amount) - MAX(k1) AS up, SUM(k1) - MAX(amount) AS down FROM ({both}) AS l "
                "GROUP BY customer, order_day, k0 HAVING COUNT(amount) > 1) AS o"
            )
            has_total |= 2 * found["total"] > found["n"]
            has_parts |= 2 * found["parts"] > found["n"]
    return has_total, has_parts


def without_overlap(grid: Grid, recipe: OrderRecipe) -> Grid:
    """Return the grid without the lines that a later file holds too. Lines alike within one file all stay."""
    if len(grid.file_rows) < 2:
        return grid
    cells = pd.DataFrame({name: Cells.of(grid.frame[name]).codes for name in grid.frame.columns})
    files = np.repeat(np.arange(len(grid.file_rows)), grid.file_rows)

    def copies(columns: list[str]) -> "pd.Series[bool]":
        line = cells.groupby(columns, sort=False).ngroup()
        turn = line.groupby([line, files], sort=False).cumcount()
        return pd.concat([line, turn], axis="columns").duplicated(keep="last")

    # A status may have changed between two exports. Then it takes a day full of such lines to tell.
    alike = copies([*filter(None, (recipe.id, recipe.date, recipe.amount, recipe.quantity, recipe.product))])
    is_copy = copies(list(cells.columns)) | alike & (
        alike.groupby(cells[recipe.date or recipe.id]).transform("mean") > 1 / 3
    )
    if not (count := int(is_copy.sum())):
        return grid
    warnings = (*grid.warnings, JobWarning("order_lines", _OVERLAP, {"count": count}))
    return replace(grid, frame=grid.frame[~is_copy.to_numpy()], warnings=warnings, file_rows=())


def doubled_days(lines: Lines, is_even: "pd.Series[bool]") -> Iterator[Doubt]:
    """Ask about an overlap in a table that does not tell its exports apart.

    `is_even` says of each day whether its lines could all be in pairs.
    """
    if not lines.recipe.amount or not _in_long_runs(is_even).any():
        return
    alike = (
        f"SELECT order_day, COUNT(*) AS n FROM ({lines.select()}) AS l "
        f"WHERE {USABLE} AND {lines.survey_filter} GROUP BY order_day, customer, amount"
    )
    days = lines.fetch(
        "SELECT COUNT(*) AS n, COUNT(CASE WHEN n % 2 = 0 THEN 1 END) AS twice "
        f"FROM ({alike}) AS a GROUP BY order_day ORDER BY order_day"
    ).to_pandas()
    is_doubled = _in_long_runs(days["n"] == days["twice"])
    others = days[~is_doubled].sum()
    # If it is common on the other days too, it is how the shop writes its orders.
    if days["n"][is_doubled].sum() >= _FEWEST_ORDERS and others["twice"] < 0.2 * others["n"]:
        yield Doubt("doubled_lines", _DOUBLED, {"count": int(is_doubled.sum())}, advice=_EXPORT_ONCE)


def _in_long_runs(days: "pd.Series[bool]") -> "pd.Series[bool]":
    return days & (days.groupby((~days).cumsum()).transform("sum") >= _FEWEST_DOUBLED_DAYS)
