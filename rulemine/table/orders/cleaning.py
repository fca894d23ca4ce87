"""A database's cells as the cleaned lines that the summary reads, and the summary over a user's own table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rulemine.core.errors import InputError, option
from rulemine.core.orders import OrderRecipe
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.sql.conditions import without_blank_values
from rulemine.sql.dialects import (
    DIALECTS,
    Dialect,
    column_named,
    date_reading,
    literal,
    render,
    table_named,
    verbatim,
)
from rulemine.table.orders.counting import counted_lines, flagged, line_cells, with_order_fields
from rulemine.table.orders.span import last_day_query
from rulemine.table.orders.summary import column_names, listed_days, quoted_name, summary


@dataclass(frozen=True)
class _Templates:
    """What a log needs beyond a Dialect. `{x}` is the value."""

    day_number: str
    # Text without the zeros of 17850.0.
    whole: str
    # A cell of any type, as its trimming takes it.
    cell: str = "{x}"


_ZEROS = "'^(-?[0-9]+)[.]0+$'"
_ON_POSTGRESQL = _Templates(
    "({x} - DATE '1970-01-01')",
    rf"CASE WHEN {{x}} LIKE '%.%0' THEN REGEXP_REPLACE({{x}}, {_ZEROS}, '\1') ELSE {{x}} END",
)
_TEMPLATES = {
    "duckdb": _ON_POSTGRESQL,
    "postgres": _ON_POSTGRESQL,
    "sqlite": _Templates(
        "CAST(JULIANDAY({x}) - 2440587.5 AS INTEGER)",
        "CASE WHEN {x} GLOB '*[0-9].*0' AND RTRIM(LTRIM({x}, '-0123456789'), '0') = '.' "
        "THEN SUBSTR({x}, 1, INSTR({x}, '.') - 1) ELSE {x} END",
    ),
    "spark": _Templates(
        "UNIX_DATE({x})",
        f"REGEXP_REPLACE({{x}}, {_ZEROS}, '$1')",
        # Spark spells the double 10000000 as 1.0E7.
        "CASE WHEN TYPEOF({x}) = 'double' AND STRING({x}) LIKE '%E%' "
        "THEN STRING(TRY_CAST(STRING({x}) AS DECIMAL(38, 10))) ELSE STRING({x}) END",
    ),
}


def summary_query(recipe: OrderRecipe, dialect: Dialect, table: str, as_of: int | None = None) -> str:
    """One SELECT of the id and the inputs from an orders table, as of a day or else the table's last."""
    _check_faithful(recipe, dialect)

    def cell(name: str) -> str:
        return render(column_named(name, dialect, "t"), dialect)

    def read(name: str, kind: str) -> str:
        blanks = recipe.blanks.get(name, ())
        if kind == "text":
            return known_text(trimmed(cell(name), dialect), blanks, dialect)
        template = date_template(recipe.date_order, dialect) if kind == "date" else dialect.number
        value = template.replace("{x}", cell(name))
        if kind == "number" and name in (recipe.amount, recipe.refunds) and recipe.edition > 1:
            unquoted = without_apostrophes(trimmed(cell(name), dialect), dialect)
            value = f"COALESCE({value}, {template.replace('{x}', unquoted)})"
        return render(without_blank_values(verbatim(value), kind, blanks, dialect), dialect)

    cells = {"customer": trimmed(cell(recipe.id), dialect), "order_date": read(recipe.date, "date")}
    cells |= line_cells(recipe, dialect, with_order_fields(recipe, read))
    cells |= {"product": trimmed(cell(recipe.product), dialect)} if recipe.product else {}
    cells |= {f"k{n}": read(each.source, each.stored) for n, each in enumerate(recipe.constants)}
    listed = ",\n  ".join(f"{value} AS {name}" for name, value in cells.items())
    source = f"SELECT\n  {listed}\nFROM {render(table_named(table, dialect), dialect)} AS t"
    keyed = flagged(recipe, dialect, keyed_lines(recipe, dialect, source, cells))
    lines = counted_lines(recipe, dialect, keyed, len(recipe.constants))
    # A name that no orders table is likely to have, as it would hide that table.
    named = "SELECT * FROM rulemine_lines"
    cutoff = "SELECT MAX(order_day) AS cutoff FROM rulemine_lines"
    if as_of is not None:
        cutoff = listed_days([as_of])
    elif recipe.edition > 1:
        by_day = "SELECT order_day, COUNT(*) AS n FROM rulemine_lines GROUP BY order_day"
        cutoff = last_day_query(by_day, dialect)
    columns = [f"s.{quoted_name(name, dialect)}" for name in column_names(recipe, outcomes=False)]
    return (
        f"WITH rulemine_lines AS (\n{lines}\n)\n"
        f"SELECT s.customer AS {quoted_name(recipe.id, dialect)}, {', '.join(columns)}\n"
        f"FROM ({summary(recipe, dialect, named, cutoff, None)}) AS s"
    )


def keyed_lines(
    recipe: OrderRecipe, dialect: Dialect, cells: str, names: Iterable[str], whole_ids: bool = False
) -> str:
    """What `counted_lines` reads, from a SELECT of `names`, among them customer, order_date and product.

    There the customer and the product are trimmed text, unless the customers are `whole_ids`.
    """
    templates = _TEMPLATES[dialect.sqlglot_name]

    def key(value: str, column: str) -> str:
        return known_text(templates.whole.replace("{x}", value), recipe.blanks.get(column, ()), dialect)

    values = [
        f"{'customer' if whole_ids else key('customer', recipe.id)} AS customer",
        f"{templates.day_number.replace('{x}', 'order_date')} AS order_day",
        *(name for name in names if name not in ("customer", "order_date", "product")),
    ]
    if recipe.product:
        name = key("product", recipe.product)
        values += [f"{name} AS product_name"]
        values += [f"{(dialect.accented_text or dialect.text).replace('{x}', f'({name})')} AS product"]
    # Without this, PostgreSQL would clean a cell again for each use.
    fence = " OFFSET 0" if dialect.sqlglot_name == "postgres" else ""
    return "SELECT\n  " + ",\n  ".join(values) + f"\nFROM ({cells}{fence}) AS r{fence}"


def trimmed(cell: str, dialect: Dialect) -> str:
    """Return the cell as text without padding, in its own case."""
    value = _TEMPLATES[dialect.sqlglot_name].cell.replace("{x}", cell)
    return dialect.text.removeprefix("LOWER").replace("{x}", value)


def without_apostrophes(text: str, dialect: Dialect) -> str:
    """Exports write '-5, so that a spreadsheet sees no formula."""
    apostrophe = render(literal("'", dialect), dialect)
    return f"REPLACE({text}, {apostrophe}, '')"


def known_text(text: str, blanks: Sequence[str], dialect: Dialect) -> str:
    """Trimmed text, or NULL for a word that means a blank."""
    words = sorted({*BLANK_WORDS, *map(fold, blanks)})
    listed = ", ".join(render(literal(word, dialect), dialect) for word in words)
    lower = f"LOWER({text})"
    if not listed.isascii():
        lower = (dialect.accented_text or dialect.text).replace("{x}", f"({text})")
    return f"CASE WHEN {lower} NOT IN ({listed}) THEN {text} END"


def date_template(order: str | None, dialect: Dialect) -> str:
    """Return a dialect's reading of dates, which with the order "digits" takes 20240131 too."""
    if order != "digits":
        return date_reading(dialect, order)
    text = trimmed("{x}", dialect)
    iso = f"(SUBSTR({text}, 1, 4) || '-' || SUBSTR({text}, 5, 2) || '-' || SUBSTR({text}, 7, 2))"
    return f"COALESCE({dialect.date}, {dialect.date.replace('{x}', iso)})"


def _check_faithful(recipe: OrderRecipe, dialect: Dialect) -> None:
    way_out = "Score the log with `rulemine score`"
    if dialect.sqlglot_name not in _TEMPLATES:
        able = ", ".join(name for name, each in DIALECTS.items() if each.sqlglot_name in _TEMPLATES)
        raise InputError(
            "This model starts from an order log, and the query that sums one up has not been checked "
            f"on that database. {way_out}, or give {option('dialect')} one of {able}."
        )
    cased = [name for name in recipe.products if any(c.lower() != c.upper() for c in name if not c.isascii())]
    if cased and dialect.sqlglot_name == "sqlite":
        raise InputError(
            f"SQLite knows the case of ASCII letters only, so it could miss the product '{cased[0]}'. "
            f"{way_out}, or choose another {option('dialect')}."
        )
