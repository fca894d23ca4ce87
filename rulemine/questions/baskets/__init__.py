"""What sells together?"""

from dataclasses import dataclass
from pathlib import Path

from rulemine.core.declarations import setting
from rulemine.core.options import Options
from rulemine.core.parsers import many, path, text
from rulemine.core.warnings import translatable
from rulemine.questions import Question

_TITLE = translatable("What sells together?")
_HELP = f"""{_TITLE}

TABLE is an order log, with a line for each product in a basket. A basket is one --order-id or, without one,
one --id on one --order-date. The rules allow for the baskets' sizes, and need no threshold.
`rulemine score --offers N` turns the model into offers for each customer.

\b
Examples:
  rulemine baskets receipts.csv --product item --order-id receipt
  rulemine baskets orders.csv --product product --id customer --order-date date --amount total
  rulemine baskets orders.csv --products catalogue.csv --product category --order-id order --by country
"""


def _column(help: str, label: str) -> str | None:
    return setting("Baskets", "COLUMN", text, help, label=label)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class BasketOptions(Options):
    product: str | None = _column("A line's product or category.", translatable("Product"))
    order_id: str | None = _column("The order or receipt to which a line belongs.", translatable("Order"))
    id: str | None = _column(
        "The customer, so that one wholesaler makes no rule. Default: found.", translatable("Customer")
    )
    order_date: str | None = _column("The day of the order, for checking the offers.", translatable("Date"))
    amount: str | None = _column("A line's amount, to rank by money.", translatable("Amount"))
    quantity: str | None = _column(
        "A line's quantity, if its amount is a unit price.", translatable("Quantity")
    )
    products: Path | None = setting(
        "Baskets",
        "FILE",
        path,
        "A table of products that shares a column with the log. --product may name its columns.",
        label=translatable("Table of products"),
    )
    numbered_by: tuple[str, ...] = setting(
        "Baskets",
        "COLUMN",
        many(text),
        "A column, such as the store, for each value of which orders are numbered afresh. Default: found. "
        "Repeatable.",
        (),
        label=translatable("Numbered afresh for each"),
    )


QUESTION = Question(
    "baskets",
    BasketOptions,
    _HELP,
    takes=(
        "lines",
        "refunds",
        "where",
        "currency",
        "look",
        "output",
        "split",
        "mail",
        "reading",
        "table",
        "query",
        "doubts",
    ),
    helps={
        "where": "Only these lines, such as \"country = 'France'\". Cancelled and failed ones stay out.",
        "fill": "Not for this question: fill a log's blanks in the export.",
        "as_of": "Leave out the lines after this day.",
    },
)
