"""An opened order log: its span, its cut-offs and its customer tables. A day counts from 1970-01-01."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from itertools import count

import pyarrow as pa
from msgspec import structs

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.order_columns import AS_OF, PLAIN_NAMES
from rulemine.core.orders import OrderRecipe
from rulemine.core.settings import DatabaseSettings, TableSettings
from rulemine.core.table import day_to_date
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.grid import Grid, arrow_frame
from rulemine.table.orders.choosing import chosen_products, constant_columns
from rulemine.table.orders.engine_lines import EngineLines
from rulemine.table.orders.file_lines import FileLines
from rulemine.table.orders.hindsight import billing_cycles, todays_columns
from rulemine.table.orders.ids import detect_ids
from rulemine.table.orders.lines import Lines
from rulemine.table.orders.meanings import check_values, detect_meanings
from rulemine.table.orders.notes import line_notes
from rulemine.table.orders.order_fields import detect_order_fields
from rulemine.table.orders.repeats import detect_totals, doubled_days, without_overlap
from rulemine.table.orders.span import real_end, span_of
from rulemine.table.orders.summary import USABLE, column_names, listed_days, quoted_name, summary
from rulemine.table.prepare.leaks import RESTORE
from rulemine.table.sources.engines.relation import Relation, cast

_TODAYS = translatable(
    "'{column}' was left out: it follows the orders up to the log's end, which nobody knew at the cut-off."
)
_ONLY_RETURNS = translatable(
    "Customers who have only negative lines, and so no order, were left out: {count}."
)
_CUSTOMERS_SURVEYED = 20_000
_LINES_A_PASS = 4_000_000
_table_numbers = count()


def open_log(lines: Grid | Relation, wanted: OrderRecipe, settings: TableSettings) -> "OrderLog":
    """`wanted` is the user's options or a model's recipe. A Relation's engine must stay open."""
    return OrderLog(lines, lines_of(lines, wanted, settings), wanted)


def lines_of(table: Grid | Relation, wanted: OrderRecipe, settings: TableSettings) -> Lines:
    """Return a table's lines, cleaned as the recipe says. `settle_lines` then finds which of them count."""
    names = list(table.frame.columns if isinstance(table, Grid) else table.fields)
    recipe = _in_own_names(wanted, names, settings)
    blanks = tuple((name, value) for name, values in recipe.blanks.items() for value in values)
    settings = replace(settings, blank=blanks, fill=())
    if isinstance(table, Grid):
        return FileLines(without_overlap(table, recipe) if recipe.edition > 1 else table, recipe, settings)
    return EngineLines(table, recipe, settings)


class OrderLog:
    """`lines` is the number of those that count."""

    def __init__(self, source: Grid | Relation, lines: Lines, wanted: OrderRecipe) -> None:
        self._source, self._lines, self._names = source, lines, list(lines.head.columns)
        self.columns = tuple(lines.head.columns)
        # The joined columns that tell of days after the cut-off.
        self.leaked_columns: tuple[str, ...] = ()
        self.name = source.name if isinstance(source, Grid) else source.engine.name
        guests, read = settle_lines(lines) if wanted.edition > 1 else (0, [])
        own = lines.recipe
        self.recipe = structs.replace(wanted, order_fields=own.order_fields) if wanted.complete else own
        by_day = lines.fetch(
            "SELECT order_day, COUNT(*) AS n, COUNT(customer) AS named, "
            f"COUNT(CASE WHEN {USABLE} THEN 1 END) AS usable, "
            f"COUNT(CASE WHEN {USABLE} THEN amount END) AS priced, "
            f"COUNT(CASE WHEN {USABLE} AND amount = 0 THEN 1 END) AS free, "
            f"COUNT(CASE WHEN {USABLE} AND amount < 20 THEN 1 END) AS small, "
            f"COUNT(CASE WHEN {USABLE} AND amount < 100 THEN 1 END) AS modest, "
            f"COUNT(CASE WHEN {USABLE} AND is_return = 1 THEN 1 END) AS back "
            f"FROM ({lines.select()}) AS l GROUP BY order_day"
        )
        found = {name: sum(by_day[name].to_pylist()) for name in by_day.column_names[1:]}
        if not found["usable"]:
            raise InputError(
                f"No line of {self.name} that counts has both a customer in '{own.id}' and a date in "
                f"'{own.date}'. Check {option('id')}, {option('order_date')} and {option('lines')}."
            )
        self.lines: int = found["n"]
        self._has_returns = bool(found["back"])
        dated = by_day.drop_null().sort_by("order_day")
        days, counts = dated["order_day"].to_numpy(), dated["n"].to_numpy()
        span = span_of(days, counts, real_end(days, counts) if own.edition > 1 else None)
        self.first_day, self.last_day = span.first_day, span.last_day
        if own.edition > 1:
            # Any count of a doubled day's lines is even, and three of them seldom are by chance.
            counted = dated.select(["usable", "small", "modest"]).to_pandas()
            read += doubled_days(lines, (counted % 2 == 0).all(axis="columns"))
        self.warnings = (*lines.warnings, *read, *line_notes(own, found | {"guests": guests}, span))

    def cutoffs(self, as_of: int | None = None) -> list[int]:
        """Return the cut-off to learn at, and a horizon later the one to check at."""
        horizon = self.recipe.horizon
        if not _fits(horizon, self.first_day, self.last_day, as_of):
            raise self._too_short(as_of)
        check = self.last_day - horizon if as_of is None else as_of
        # Still earlier cut-offs see shorter histories, and made the rules worse on the later period.
        return [check - horizon, check]

    def complete_recipe(self, day: int, joined: Callable[[Grid], Grid] | None = None) -> OrderRecipe:
        """Settle `recipe` for customers taken on this day, unless it is settled, and return it.

        `joined` adds a second table's columns to customers.
        """
        if not self.recipe.complete:
            own = self._lines.recipe
            # A column that only `lines` tests, such as the country, may still describe a customer.
            used = structs.replace(own, line_test=None).line_columns
            constants = constant_columns(self._lines, day, [n for n in self._names if n not in used])
            products, partners = chosen_products(self._lines, day, [own.id, *(c.name for c in constants)])
            self.recipe = structs.replace(
                own, complete=True, products=products, partners=partners, constants=constants
            )
            if own.edition > 1:
                self._look_back(day, joined)
        return self.recipe

    def _look_back(self, day: int, joined: Callable[[Grid], Grid] | None) -> None:
        """Find the billing cycles, and leave out the columns copied from today's customer record."""
        recipe, lines = self.recipe, self._lines
        days, bare = (
            sorted({day, self.last_day}),
            structs.replace(recipe, product=None, products={}, partners=()),
        )
        sql = self._query(days, False, lines.survey_filter, bare)
        first = f"ORDER BY {quoted_name(recipe.id, lines.dialect)} LIMIT {2 * _CUSTOMERS_SURVEYED}"
        both, late = self._fetch(sql, first).to_pandas(), []
        today = both[both[AS_OF] == day_to_date(days[-1])] if len(days) > 1 else both
        names = [each.name for each in recipe.constants if each.name in both]
        if len(days) > 1 and (names or joined):
            then = both[both[AS_OF] == day_to_date(day)].set_index(recipe.id)
            now = today.set_index(recipe.id).reindex(then.index)
            grid = Grid(self.name, then[names].reset_index())
            grid = joined(grid) if joined and len(then) else grid
            kept = {recipe.id, *lines.settings.include, *lines.settings.exclude}
            names = [name for name in grid.frame.columns if fold(name) not in map(fold, kept)]
            late = list(todays_columns([lines.typed(grid, name) for name in names if len(then)], now, then))
        constants = tuple(each for each in recipe.constants if each.name not in late)
        plans = [each.name for each in constants if each.stored == "text"] + ["average_order"]
        cycles = () if recipe.next_product else billing_cycles(today, plans, recipe.horizon)
        self.recipe = structs.replace(recipe, constants=constants, cycles=cycles)
        self.leaked_columns = tuple(name for name in late if name not in [c.name for c in recipe.constants])
        self.warnings += tuple(JobWarning("leak", _TODAYS, column=name, advice=RESTORE) for name in late)

    def _without_orders(self, day: int) -> list[JobWarning]:
        if not self._has_returns:
            return []
        (found,) = self._lines.rows(
            f"SELECT COUNT(*) AS n FROM (SELECT customer FROM ({self._lines.select()}) AS l WHERE {USABLE} "
            f"AND order_day <= {day:d} GROUP BY customer HAVING MIN(is_return) = 1) AS r"
        )
        column = self.recipe.amount or self.recipe.quantity
        return [JobWarning("skipped_rows", _ONLY_RETURNS, {"count": found["n"]}, column)] * bool(found["n"])

    def customers(
        self, days: Sequence[int], sample: int | None = DatabaseSettings().sample, outcomes: bool = True
    ) -> Grid | Relation:
        """Return a row for each cut-off and each customer with an order by then, ordered by cut-off and id.

        An engine's table of more than `sample` rows stays there. A recipe that is not yet complete is
        settled at the first cut-off.
        """
        days = sorted(set(days))
        self.complete_recipe(days[0])
        source, warnings = self._source, (*self.warnings, *self._without_orders(days[-1]))
        if isinstance(self._lines, FileLines):
            sql, conventions = self._query(days, outcomes), self._lines.conventions
        else:
            assert isinstance(source, Relation)
            conventions = {"engine": source.engine.title}
            kept = self._in_engine(source, days, outcomes)
            if sample is not None and kept.count() > sample:
                return replace(kept, warnings=warnings)
            sql = f"SELECT * FROM {kept.engine.relation} AS t"
        table = self._fetch(sql, f"ORDER BY {self._order(days)}")
        if not len(table):
            raise InputError(
                f"Nobody had ordered by {day_to_date(days[-1])}: {self._span()}. "
                f"Give a later {option('as_of')} or a shorter {option('horizon')}."
            )
        # PostgreSQL cuts a long name short.
        names = [self.recipe.id, *([AS_OF] if len(days) > 1 else []), *column_names(self.recipe, outcomes)]
        return Grid(self.name, arrow_frame(table.rename_columns(names)), warnings, conventions)

    def _fetch(self, customers: str, order: str) -> pa.Table:
        """Return the answer to a query of customers, with their own ids."""
        table = self._lines.fetch(f"SELECT * FROM ({customers}) AS u {order}")
        return table.set_column(0, table.column_names[0], self._lines.ids(table[0]))

    def _in_engine(self, source: Relation, days: list[int], outcomes: bool) -> Relation:
        """DuckDB keeps the table. A server, which we only read, works it out for each question."""
        engine, order = copy(source.engine), self._order(days)
        if engine.dialect.sqlglot_name != "duckdb":
            engine.relation = f"(SELECT * FROM ({self._query(days, outcomes)}) AS u ORDER BY {order})"
            return Relation.of(engine)
        # A share of the customers at a time fits in memory. Ids in text would be cleaned again in each pass.
        has_whole_ids = source.fields[self._lines.recipe.id].storage == "integer"
        passes = -(-self.lines // _LINES_A_PASS) if has_whole_ids else 1
        table = engine.relation = f"rulemine_customers_{next(_table_numbers)}"
        for share in range(passes):
            query = self._query(days, outcomes, f"HASH(customer) % {passes} = {share}" if passes > 1 else "")
            start = f"INSERT INTO {table}_parts" if share else f"CREATE TEMPORARY TABLE {table}_parts AS"
            engine.fetch(f"{start} {query}; SELECT 1")
        ordered = f"SELECT * FROM {table}_parts ORDER BY {order}"
        engine.fetch(f"CREATE TEMPORARY TABLE {table} AS {ordered}; DROP TABLE {table}_parts; SELECT 1")
        return Relation.of(engine)

    def _query(
        self, days: list[int], outcomes: bool, only: str = "", recipe: OrderRecipe | None = None
    ) -> str:
        recipe, dialect = recipe or self.recipe, self._lines.dialect
        sources = [find_column(each.source, self._names, "The model's column") for each in recipe.constants]
        last_day = self.last_day if outcomes else None
        lines = self._lines.select(sources)
        lines = f"SELECT * FROM ({lines}) AS o WHERE {only}" if only else lines
        made = summary(recipe, dialect, lines, listed_days(days), last_day)
        collation = ' COLLATE "C"' if dialect.sqlglot_name == "postgres" else ""
        columns = [f"{cast('s.customer', 'text', dialect)}{collation} AS {quoted_name(recipe.id, dialect)}"]
        if len(days) > 1:
            dates = " ".join(f"WHEN {day:d} THEN DATE '{day_to_date(day)}'" for day in days)
            columns.append(f"CASE s.cutoff {dates} END AS {AS_OF}")
        columns += [f"s.{quoted_name(name, dialect)}" for name in column_names(recipe, outcomes)]
        return f"SELECT {', '.join(columns)} FROM ({made}) AS s"

    def _order(self, days: list[int]) -> str:
        """Shorter ids come first, so that 9 is before 10."""
        key = quoted_name(self.recipe.id, self._lines.dialect)
        return ", ".join([*([AS_OF] if len(days) > 1 else []), f"LENGTH({key})", key])

    def _span(self) -> str:
        return f"{self.name} runs from {day_to_date(self.first_day)} to {day_to_date(self.last_day)}"

    def _too_short(self, as_of: int | None) -> InputError:
        longest = min(self.recipe.horizon, self.last_day - self.first_day)
        fitting = (n for n in range(longest, 0, -1) if _fits(n, self.first_day, self.last_day, as_of))
        fix = "Use a longer log." if as_of is None else f"Drop {option('as_of')}, or use a longer log."
        if horizon := next(fitting, None):
            fix = f"The longest that fits is {option('horizon', horizon)}."
        around = "" if as_of is None else f" before {day_to_date(as_of)}"
        return InputError(
            f"{self._span()}, which is too short for a horizon of {self.recipe.horizon:,} days: it takes "
            f"some history and one period to learn from{around}, and then one period to check on. {fix}"
        )


def settle_lines(lines: Lines) -> tuple[int, list[JobWarning]]:
    """Settle which lines count, or check a model's choice. Return the guests' lines' count, and warnings."""
    asked = lines.recipe
    if not asked.complete:
        # Until they are settled, these two are the options as typed.
        lines.update_recipe(refunds=None, order_id=None)
    # In a log without customers, each order stands for one.
    guests, found = (0, []) if asked.id == asked.order_id else detect_ids(lines, asked.order_id)
    # A later log may be exported otherwise than the model's was.
    detect_order_fields(lines, asked.order_id)
    if asked.complete:
        return guests, [*found, *check_values(lines, list(asked.statuses), list(asked.currencies))]
    return guests, [*found, *detect_meanings(lines, asked.refunds), *detect_totals(lines, asked.order_id)]


def _fits(horizon: int, first_day: int, last_day: int, as_of: int | None) -> bool:
    """Whether there is half a horizon of history, then a period to learn from, then one to check on."""
    check = last_day - horizon if as_of is None else as_of
    return check + horizon <= last_day and check - horizon - horizon // 2 >= first_day


def _in_own_names(wanted: OrderRecipe, names: list[str], settings: TableSettings) -> OrderRecipe:
    """The recipe with its columns as this log spells them, and with the blanks that `settings` adds."""
    if wanted.next_product and not wanted.product:
        raise InputError(f"{option('next_product')} needs the products. Add {option('product', 'COLUMN')}.")
    if wanted.horizon < 1:
        raise InputError(f"{option('horizon')} must be at least 1 day.")
    roles = {role: role for role in ("id", "date", "amount", "quantity", "product")} | {"date": "order_date"}
    found: dict[str, str] = {}
    for role, flag in roles.items():
        if typed := getattr(wanted, role):
            name = find_column(typed, names, "The model's order log" if wanted.complete else option(flag))
            if other := next((each for each in found if found[each] == name), None):
                raise InputError(f"{option(roles[other])} and {option(flag)} both name '{name}'. Change one.")
            found[role] = name
    if fold(found["id"]) in PLAIN_NAMES:
        raise InputError(f"{option('id')}: the customer table has its own '{found['id']}'. Rename the log's.")
    own = {fold(name): name for name in names}
    given = [*((name, value) for name, values in wanted.blanks.items() for value in values), *settings.blank]
    blanks: dict[str, tuple[str, ...]] = {}
    # A blank of any other column is for the customer table.
    for name, value in dict.fromkeys((own[fold(name)], value) for name, value in given if fold(name) in own):
        blanks[name] = (*blanks.get(name, ()), value)
    repeated = tuple(found["amount"] if name == wanted.amount else name for name in wanted.repeated)
    return structs.replace(wanted, **found, blanks=blanks, repeated=repeated)
