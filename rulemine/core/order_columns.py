"""The columns of a customer table, and what a report calls them."""

import re
import unicodedata
from collections.abc import Iterable

from rulemine.core.orders import OrderRecipe
from rulemine.core.text import fold
from rulemine.core.warnings import translatable

AS_OF, RELATED = "as_of", "related_product"
OUTCOMES = ("bought", "lapsed", "spend")
# These are blank for a customer with a single order, and for no other.
NEED_TWO_ORDERS = ("usual_gap", "overdue")
# These only rise while a log gets longer, or a customer stays away.
GROW_WITH_TIME = ("days_since_first_order", "days_since_last_order")
# What the summary's SQL calls the id and the day of each row.
_SUMMARY_KEYS = ("customer", "cutoff")

# Templates: `{days}` is the horizon, and `{product}` a product.
PLAIN_NAMES = {
    "days_since_last_order": translatable("days since the last order"),
    "days_since_first_order": translatable("days since the first order"),
    "orders": translatable("number of orders"),
    "total_spend": translatable("total spend"),
    "average_order": translatable("average order value"),
    "usual_gap": translatable("usual days between orders"),
    "overdue": translatable("wait since the last order"),
    "recent_orders": translatable("orders in the last {days} days"),
    "recent_spend": translatable("spend in the last {days} days"),
    "change_in_orders": translatable("change in orders on the {days} days before"),
    "returns": translatable("number of returns"),
    "different_products": translatable("number of different products"),
    RELATED: translatable("has bought {partner} or a related product"),
    "bought": translatable("bought in the next {days} days"),
    "lapsed": translatable("lapsed in the next {days} days"),
    "spend": translatable("spend in the next {days} days"),
    AS_OF: translatable("cut-off date"),
}
_HAS_BOUGHT = translatable("has bought {product}")
# The names that are whole statements, each with its denial.
DENIALS = {
    _HAS_BOUGHT: translatable("has not bought {product}"),
    PLAIN_NAMES[RELATED]: translatable("has not bought {partner} or a related product"),
}
_ABOUT_A_PRODUCT = {
    "bought": translatable("bought {product} in the next {days} days"),
    "lapsed": translatable("did not buy {product} in the next {days} days"),
    "spend": translatable("spend on {product} in the next {days} days"),
}


def plain_names(recipe: OrderRecipe) -> dict[str, tuple[str, dict[str, str | int]]]:
    """For each column that the summary makes, a template and its values, for `say(template, **values)`."""
    values: dict[str, str | int] = {"days": recipe.horizon, "product": recipe.next_product or ""}
    values["partner"] = next(iter(recipe.partners), "")
    templates = PLAIN_NAMES | (_ABOUT_A_PRODUCT if recipe.next_product else {})
    names = {column: (template, values) for column, template in templates.items()}
    for product, column in recipe.products.items():
        names[column] = _HAS_BOUGHT, {"product": product}
    return names


def at_risk(recipe: OrderRecipe) -> str:
    """Return the condition on those who can take up the recipe's next product or, without one, can lapse."""
    return not_yet_bought(recipe) if recipe.next_product else f"days_since_last_order <= {recipe.horizon:d}"


def not_yet_bought(recipe: OrderRecipe) -> str:
    """Return the condition on the customers who have never bought the recipe's next product."""
    columns = {fold(product): column for product, column in recipe.products.items()}
    return f"{columns[fold(recipe.next_product or '')]} = 'no'"


def product_column(product: str) -> str:
    """Return a name that needs no quotes in a condition, and is short enough for any database."""
    plain = unicodedata.normalize("NFKD", product).encode("ascii", "ignore").decode().lower()
    return "bought_" + (re.sub(r"[^a-z0-9]+", "_", plain)[:48].strip("_") or "product")


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Return the name, with a number after it if the table has such a column already."""
    keys = {fold(each) for each in (*taken, *PLAIN_NAMES, *_SUMMARY_KEYS)}
    new, number = name, 1
    while fold(new) in keys:
        number += 1
        new = f"{name}_{number}"
    return new
