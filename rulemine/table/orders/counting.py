"""Which of a log's lines count, and for how much. It is plain SQL, the same for a file and a database."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from rulemine.core.conditions import Condition, Predicate, Range
from rulemine.core.model import read_as
from rulemine.core.orders import LineMark, OrderRecipe, Stored
from rulemine.sql.conditions import ColumnSql, holds, meets_range
from rulemine.sql.dialects import Dialect, literal, render, verbatim
from rulemine.table.columns.key_case import E_MAIL
from rulemine.table.orders.summary import LEAST_AMOUNT, double_type

# SQL for a cell of the log, NULL when blank.
Read = Callable[[str, Stored], str]
MONEY_CELLS = ("price", "quantity", "refunded")


def with_order_fields(recipe: OrderRecipe, read: Read, kept: Callable[[str], str] = str) -> Read:
    """Return a reader that gives each line what its order has on one line only. Money stays where it is."""

    def carried(name: str, kind: Stored) -> str:
        cell, fields = read(name, kind), recipe.order_fields
        if not fields or name not in {*fields.columns} - {recipe.amount, recipe.quantity, recipe.refunds}:
            return cell
        keys = [read(each, "text") for each in fields.keys]
        of_order = f"MAX({cell}) OVER (PARTITION BY {', '.join(keys)})"
        return kept(f"COALESCE({cell}, CASE WHEN {keys[0]} IS NOT NULL THEN {of_order} END)")

    return carried


def line_cells(recipe: OrderRecipe, dialect: Dialect, read: Read) -> dict[str, str]:
    """Return the cells that `counted_lines` reads, besides the customer, the day and the product."""
    numbers = zip(MONEY_CELLS, (recipe.amount, recipe.quantity, recipe.refunds), strict=True)
    cells = {role: read(name, "number") for role, name in numbers if name}
    cells |= {"order_key": read(recipe.order_id, "text")} if recipe.order_id else {}
    cells |= {label: f"LOWER({read(name, 'text')})" for name, label in _marked_columns(recipe).items()}
    if recipe.line_test:
        cells["passes"] = passes(recipe.line_test, dialect, read)
    return cells


def passes(test: Predicate, dialect: Dialect, read: Read) -> str:
    """Return SQL that is 1 for a line that passes the test, and else 0."""
    return _flag(render(holds(test, lambda condition: _meets(condition, read, dialect)), dialect))


def line_flags(recipe: OrderRecipe, dialect: Dialect, cell: Callable[[str], str] = str) -> dict[str, str]:
    """Return SQL that is 1 or 0 for each meaning of a line. `cell` gives that of a label of `line_cells`."""
    tests = {"failed": [f"{cell('passes')} = 0"]} if recipe.line_test else {}
    for mark in recipe.marks:
        text = cell(_marked_columns(recipe)[mark.column])
        tests.setdefault(mark.meaning, []).append(_is_marked(mark, text, dialect))
    return {meaning: _flag(" OR ".join(own)) for meaning, own in tests.items()}


def flagged(recipe: OrderRecipe, dialect: Dialect, keyed: str) -> str:
    """Return a SELECT of lines that have their `line_cells`, with their `line_flags` too."""
    flags = [f"{flag} AS {meaning}" for meaning, flag in line_flags(recipe, dialect).items()]
    return "SELECT m.*,\n  " + ",\n  ".join(flags) + f"\nFROM ({keyed}) AS m" if flags else keyed


def counted_lines(recipe: OrderRecipe, dialect: Dialect, keyed: str, extras: int, every: bool = False) -> str:
    """Return the summary's lines. With `every`, those that do not count are there too, with a `dropped` of 1.

    `keyed` is a SELECT of customer, order_day, product, product_name, `line_cells`, `line_flags`, and
    `extras` from k0 on.
    """
    meanings = line_flags(recipe, dialect)
    gross, sign = f"CAST(NULL AS {double_type(dialect)})", "quantity" if recipe.quantity else "0"
    if recipe.amount and recipe.quantity:
        gross, sign = "price * quantity", "COALESCE(price * quantity, price, quantity)"
    elif recipe.amount:
        gross = sign = "price"
    is_back = f"{sign} < 0" + (" OR refund = 1" if "refund" in meanings else "")
    reasons = {"failed": "failed = 1", "undone": f"undone = 1 AND ({is_back}) IS NOT TRUE"}
    dropped = _flag(" OR ".join(test for each, test in reasons.items() if each in meanings) or "1 = 0")

    lowered = f"CASE WHEN customer LIKE '{E_MAIL}' THEN LOWER(customer) ELSE customer END"
    key = lowered if recipe.emails else "customer"
    order, back = f"PARTITION BY {key}, order_day, order_key", "COALESCE(ABS(refunded), 0)"
    # Of the lines that repeat a value, the same one keeps it in every run: that with the most of the other.
    alike, most = (gross, back) if recipe.amount in recipe.repeated else (back, f"COALESCE({gross}, 0)")
    ranked = f"{alike}, {dropped}, {_flag(is_back)} ORDER BY {most if recipe.refunds else 'order_day'} DESC"

    def once(value: str, column: str | None) -> str:
        is_repeat = f"order_key IS NOT NULL AND ROW_NUMBER() OVER ({order}, {ranked}) > 1"
        return f"{value} * (1 - {_flag(is_repeat)})" if column in recipe.repeated else value

    amount = once(gross, recipe.amount)
    if recipe.refunds or "refund" in meanings:
        net = f"{amount} - {once(back, recipe.refunds)}" if recipe.refunds else amount
        amount = f"CASE WHEN {is_back} THEN -ABS({amount}) ELSE {net} END"
        is_back += f" OR {net} <= -{LEAST_AMOUNT}"
    if recipe.order_id and recipe.amount and meanings.keys() & reasons:
        # Some shops fill in the total and the status on an order's first line only.
        is_further = "price IS NULL AND order_key IS NOT NULL"
        dropped = f"CASE WHEN {is_further} THEN MAX({dropped}) OVER ({order}) ELSE {dropped} END"
    values = [f"{key} AS customer", *(["k.customer AS spelled"] if recipe.emails else [])]
    values += ["order_day", f"{amount} AS amount", f"{_flag(is_back)} AS is_return", f"{dropped} AS dropped"]
    values += [*(["product", "product_name"] if recipe.product else []), *(f"k{n}" for n in range(extras))]
    lines = "SELECT\n  " + ",\n  ".join(values) + f"\nFROM ({keyed}) AS k"
    return lines if every else f"SELECT * FROM ({lines}) AS c WHERE dropped = 0"


def _flag(test: str) -> str:
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


def _marked_columns(recipe: OrderRecipe) -> dict[str, str]:
    return {mark.column: f"m{n}" for n, mark in enumerate(recipe.marks)}


def _is_marked(mark: LineMark, text: str, dialect: Dialect) -> str:
    def is_like(patterns: Sequence[str]) -> str:
        return " OR ".join(f"{text} LIKE {render(literal(each, dialect), dialect)}" for each in patterns)

    return f"({is_like(mark.like)}) AND NOT ({is_like(mark.unlike) or '1 = 0'})"


def _meets(condition: Condition, read: Read, dialect: Dialect) -> exp.Expr:
    if isinstance(condition, Range):
        value = read(condition.column, "date" if condition.dates else "number")
        return meets_range(condition, verbatim(f"({value})"), dialect)
    column = ColumnSql(read_as(condition.column, "category"), [condition], dialect)
    return column.test(condition, column.clean(verbatim(f"({read(condition.column, 'text')})")))
