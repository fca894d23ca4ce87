"""First guesses at the question and its columns. They only fill in a form, which the user then confirms."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rulemine.core.model import Profile
from rulemine.core.options import Options
from rulemine.table.orders.hint import looks_like_log
from rulemine.table.prepare.arms import experiment_hints
from rulemine.table.prepare.pipeline import TableProfile

_OUTCOME = "churn|cancel|exited|attrit|conver|respon|renew|bought|purchased|target|outcome|comprou|^y$"
_CUSTOMER = "customer|client|cust|user|member|buyer|account"
_AMOUNT = "total|amount|revenue|sales|valor|price|preço|preco"
_UNIT_PRICE = "price|preço|preco|unit"
_QUANTITY = "quant|qty|qtd"
_PRODUCT = "product|produto|categor"


def guessed(table: TableProfile, options: Options) -> Options:
    """The options, with the likeliest question filled in."""
    columns = table.profiles
    if looks_like_log(columns, table.key):
        return replace(order_columns(table, options), target="bought")
    arms = next((hint.column for hint in experiment_hints(columns)), None)
    return replace(
        options, target=likely_outcome([each for each in columns if each.name != arms]), treatment=arms
    )


def likely_outcome(columns: Sequence[Profile]) -> str | None:
    """One named like an outcome, else the last with two values, else the last."""
    usable = [each for each in reversed(columns) if each.kind in ("number", "category") and each.distinct > 1]
    binary = [each for each in usable if each.distinct == 2]
    return _named(binary, _OUTCOME) or next((each.name for each in binary or usable), None)


def order_columns(table: TableProfile, options: Options) -> Options:
    """The options, with the columns that the table would have as an order log."""
    columns = table.profiles
    numbers = [each for each in columns if each.kind == "number"]
    amount = _named(numbers, _AMOUNT)
    return replace(
        options,
        id=options.id or _named(columns, _CUSTOMER) or table.key,
        order_date=next((each.name for each in columns if each.kind == "date"), None),
        amount=amount,
        quantity=_named(numbers, _QUANTITY) if re.search(_UNIT_PRICE, amount or "", re.I) else None,
        product=_named([each for each in columns if each.kind == "category"], _PRODUCT),
    )


def _named(columns: Sequence[Profile], words: str) -> str | None:
    """The first column that has the earliest of these words in its name."""
    found = (each.name for word in words.split("|") for each in columns if re.search(word, each.name, re.I))
    return next(found, None)
