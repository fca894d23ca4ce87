"""The log as this question needs it: its purchases, with the table of products and the parts of `by`."""

from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
from msgspec import structs

from rulemine.core.conditions import AllOf, Blank, Predicate, Values
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, find_column, option, say
from rulemine.core.model import Filter
from rulemine.core.options import Options
from rulemine.core.orders import EDITION, OrderRecipe
from rulemine.core.warnings import JobWarning, translatable
from rulemine.mining.opened import Opened
from rulemine.questions.baskets import BasketOptions
from rulemine.questions.baskets.catalogue import as_key, read_catalogue
from rulemine.sql.parsing import parse_condition
from rulemine.table.columns.as_of import given_day
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import names_a_customer
from rulemine.table.orders.baskets import Purchases, read_purchases
from rulemine.table.orders.lines import first_lines
from rulemine.table.orders.log import lines_of, settle_lines
from rulemine.table.orders.receipts import NONE
from rulemine.table.orders.repeats import order_key_among
from rulemine.table.sources.logs import open_lines
from rulemine.table.sources.memory import MemorySource
from rulemine.table.sources.opening import TableLike

_MANY_LINES, _FEWEST_CUSTOMERS = 1_000_000, 30
_FOUND = translatable("'{column}' was taken for the customer. If it is not, name the right one with --id.")


@dataclass(frozen=True, kw_only=True)
class OpenedLog(Opened):
    """The job makes the parts from `source`, so that holds the column `by`, once for each part's buyer."""

    purchases: Purchases
    orders: OrderRecipe
    # The columns of a basket's key, unless that is a customer's day, and of the products' names.
    order: str | None
    column: str
    catalogue: dict[str, str] | None
    where: Filter | None

    def chosen(self) -> tuple[Purchases, Predicate | None]:
        """Return the purchases that pass `where` and are in this part, and the test of a line for both."""
        lines, tests = self.purchases.lines, [self.where.predicate] if self.where else []
        wanted = lines["is_chosen"]
        if part := self.part:
            places = [
                place for place, each in enumerate(self.purchases.parts) if as_key(each) == as_key(part.value)
            ]
            wanted = wanted & lines["part"].isin(places or [NONE])
            tests.append(
                Values(part.column, (part.value,), False, False) if part.value else Blank(part.column)
            )
        return self.purchases.only(wanted), AllOf(tuple(tests)) if tests else None


def check(options: BasketOptions) -> None:
    if options.product is None:
        raise InputError(f"Name the column of products with {option('product', 'COLUMN')}.")
    if options.fill:
        raise InputError(
            f"{option('fill')} is for a customer's columns, not a log's. Fill them in the export."
        )


def open_baskets(source: TableLike, options: Options) -> OpenedLog:
    """Return the log's purchases. Any doubt about its lines is raised first."""
    assert isinstance(options, BasketOptions)
    product, catalogue = options.product or "", None
    named = [options.order_id, options.id, None if options.products else product]
    with open_lines(source, options, list(filter(None, named))) as table:
        if isinstance(table, Grid) and isinstance(source, str) and len(table.frame) > _MANY_LINES:
            _compact(table.frame)
        head = first_lines(table)
        if options.products:
            column, own, catalogue = read_catalogue(options.products, product, head, options.accept)
        else:
            column = own = find_column(product, head.columns, option("product"))
        order = _order_column(head, own, options)
        customer = options.id or _customer_column(head, [own, order, options.by])
        wanted = OrderRecipe(
            customer or order or "",
            options.order_date or "",
            options.amount,
            options.quantity,
            own,
            edition=EDITION,
            lines=options.lines,
            refunds=options.refunds,
            order_id=order,
        )
        lines = lines_of(table, wanted, options)
        found = settle([*lines.warnings, *settle_lines(lines)[1]], options.accept)
        if order:
            # A guest's order is a basket like any other.
            found = tuple(x for x in found if (x.code, x.column) != ("skipped_rows", lines.recipe.id))
        if customer and not options.id:
            found += (JobWarning("order_lines", _FOUND, column=customer),)
        where = None
        if options.where:
            where = parse_condition(options.where, list(head.columns), lines.column, option("where"))
        by = options.by and find_column(options.by, head.columns, option("by"))
        purchases = read_purchases(
            lines,
            order,
            numbered_by=[find_column(x, head.columns, option("numbered_by")) for x in options.numbered_by],
            where=where.predicate if where else None,
            by=by,
            catalogue=catalogue,
            last_day=given_day(options),
        )
        name = table.name if isinstance(table, Grid) else table.engine.name
    return OpenedLog(
        MemorySource(Grid(name, _buyers_by_part(purchases, by))),
        # The other options were about the log, which has been read.
        BasketOptions(by=by, kind={by: "category"} if by else {}),
        purchases=replace(purchases, warnings=(*found, *settle(purchases.warnings, options.accept))),
        orders=structs.replace(lines.recipe, complete=True),
        order=order,
        column=column,
        catalogue=catalogue,
        where=where,
    )


def _compact(frame: pd.DataFrame) -> None:
    """Make a long log hold each of its texts once, which takes a third of the memory."""
    for name in [name for name in frame.columns if pd.api.types.is_string_dtype(frame[name].dtype)]:
        frame[name] = frame[name].astype("category")
        pa.default_memory_pool().release_unused()


def _buyers_by_part(purchases: Purchases, by: str | None) -> pd.DataFrame:
    if not by:
        return pd.DataFrame()
    lines = purchases.lines[purchases.lines["is_chosen"]]
    buyers = lines["customer"].where(lines["customer"] != NONE, len(purchases.ids) + lines["basket"])
    parts = pd.DataFrame({"buyer": buyers, "part": lines["part"]}).drop_duplicates()["part"]
    return pd.DataFrame({by: pd.Series(purchases.parts, dtype="str").reindex(parts).array})


def _customer_column(head: pd.DataFrame, taken: list[str | None]) -> str | None:
    """Return the column that is named for a customer and tells most of them apart."""
    named = head[[name for name in head.columns if name not in taken and names_a_customer(name)]].nunique()
    # A few values are kinds of customer.
    return str(named.idxmax()) if named.max() >= _FEWEST_CUSTOMERS else None


def _order_column(head: pd.DataFrame, product: str, options: BasketOptions) -> str | None:
    """Return the column that tells baskets apart, or None where a basket is a customer's day."""
    if options.order_id:
        order: str | None = find_column(options.order_id, head.columns, option("order_id"))
    elif options.id and options.order_date and not options.numbered_by:
        return None
    elif not (order := order_key_among(head, [name for name in head.columns if name != product])):
        raise InputError(
            say(
                "Nothing says which lines share a basket. Name the order with {order_id}, or "
                "give {id} and {order_date}.",
                order_id=option("order_id", "COLUMN"),
                id=option("id", "COLUMN"),
                order_date=option("order_date", "COLUMN"),
            )
        )
    if order == product:
        raise InputError(f"{option('order_id')} and {option('product')} both name '{order}'. Change one.")
    return order
