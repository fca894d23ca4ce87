"""How a customer table is made from an order log. It is part of model.json, and holds no customer's data."""

from typing import Final, Literal, NamedTuple

from msgspec import Struct

from rulemine.core.conditions import Predicate, conditions_in

# Since edition 2, a line worth 0 is no order, and a thin tail of dates does not end the log.
EDITION: Final = 2
Stored = Literal["text", "number", "date"]


class Constant(Struct, frozen=True):
    """A column of the log that does not change for a customer. `name` is its name in the customer table."""

    source: str
    name: str
    stored: Stored = "text"


class LineMark(Struct, frozen=True):
    """The lines whose `column`, in lower case, is LIKE one of `like` and none of `unlike`.

    A line that `failed` does not count. One that was `undone` counts only if it is the negative line that
    undoes another. A `refund` is negative, whatever its sign. The patterns are ours, and never a cell.
    """

    column: str
    meaning: Literal["failed", "undone", "refund"]
    like: tuple[str, ...]
    unlike: tuple[str, ...] = ()


class Cycle(Struct, frozen=True):
    """The days between a regular payer's orders. After one order, only `plans` can tell such a payer."""

    shortest: int
    longest: int
    # By column of the customer table.
    plans: dict[str, tuple[str | float, ...]] = {}


class OrderFields(Struct, frozen=True):
    """The `columns` that a log fills in on one line of each order, and that hold for all its lines."""

    # The order's number and, if that starts again, the columns that tell its orders apart.
    keys: tuple[str, ...]
    columns: tuple[str, ...]


class OrderRecipe(Struct, frozen=True):
    """The first five fields name columns of the log. With a `quantity`, the `amount` is a unit price."""

    id: str
    date: str
    amount: str | None = None
    quantity: str | None = None
    product: str | None = None
    # The product that the outcomes are about, if they are not about any order.
    next_product: str | None = None
    horizon: int = 90
    # Whether the rest has been settled from a log. Every later log then gives the same columns.
    complete: bool = False
    # For each of the commonest products, the column that says whether it was bought.
    products: dict[str, str] = {}
    constants: tuple[Constant, ...] = ()
    # Values that mean "not known", by the log's column.
    blanks: dict[str, tuple[str, ...]] = {}
    # How dates were written, where they were text: "day first", "month first", or "digits" for 20240131.
    date_order: str | None = None
    # Columns that came as text which only rulemine can parse, such as "R$ 1.234,56".
    formatted: tuple[str, ...] = ()
    edition: Literal[1, 2] = 1
    # The analyst's condition on the lines that count, as typed and as parsed.
    lines: str | None = None
    line_test: Predicate | None = None
    marks: tuple[LineMark, ...] = ()
    # The column of what is taken off a line's amount.
    refunds: str | None = None
    order_id: str | None = None
    # Those of the amount and the refunds that are an order's own, and are repeated on each of its lines.
    repeated: tuple[str, ...] = ()
    order_fields: OrderFields | None = None
    # The common values of each column of statuses or currencies, by which a later log's new ones are known.
    statuses: dict[str, tuple[str, ...]] = {}
    currencies: dict[str, tuple[str, ...]] = {}
    # Whether ids are e-mail addresses, whose case means nothing.
    emails: bool = False
    cycles: tuple[Cycle, ...] = ()
    # Those of `products` that sell with the next product, strongest first, if there are several.
    partners: tuple[str, ...] = ()

    @property
    def line_columns(self) -> list[str]:
        """The columns that say who ordered what, and whether it counts."""
        named = (self.id, self.date, self.amount, self.quantity, self.product, self.refunds, self.order_id)
        tested = conditions_in(self.line_test) if self.line_test else []
        return [*filter(None, named), *(each.column for each in (*self.marks, *tested))]


class LogSpan(NamedTuple):
    """A log's first and last day, and the cut-offs at which its customers were taken, from 1970-01-01."""

    first_day: int
    last_day: int
    cutoffs: tuple[int, ...]
