"""The rows that a model scores. They are opened apart from a question's, so that no learner is loaded."""

from typing import NamedTuple

from rulemine.core.model import Model
from rulemine.core.options import Options
from rulemine.core.orders import OrderRecipe
from rulemine.table.columns.grid import Grid
from rulemine.table.sources.opening import TableLike


class ToScore(NamedTuple):
    """A table's name or, if it has been read, its cells, with the user's options as they apply to it."""

    table: TableLike | Grid
    options: Options
    # Where the customers were made from an order log: the day up to which it was summed up, and how.
    cutoff: int | None = None
    recipe: OrderRecipe | None = None


def customers_to_score(table: TableLike, model: Model, options: Options) -> ToScore:
    """Return the table as it is or, for a model of an order log, today's customers in it."""
    if model.orders is None:
        return ToScore(table, options)
    from rulemine.jobs import order_logs

    return order_logs.to_score(table, model, model.orders, options)
