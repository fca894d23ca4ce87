"""A log's lines, cleaned and ready to be queried, wherever they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import structs

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.model import FORMAT_2_SPELLINGS, TEXT_SPELLINGS, Profile, read_as
from rulemine.core.orders import OrderRecipe, Stored
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Floats, Kind, NumberColumn, Table
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.sql.dialects import Dialect
from rulemine.table.columns.cells import LARGEST_EXACT, Series, spell
from rulemine.table.columns.columns import type_table
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.counting import counted_lines, flagged, line_cells, with_order_fields
from rulemine.table.sources.engines.relation import Relation, numbered

# Enough distinct cells to show how a column is written, and enough lines to show what it is about.
CELLS_SAMPLED = 20_000
LINES_SURVEYED, LINES_FOLLOWED = 200_000, 5_000
# A recipe of edition 1 reads no cell in a spelling that came later.
_FIRST_SPELLINGS = tuple(each for each in TEXT_SPELLINGS if each in FORMAT_2_SPELLINGS)


def first_lines(table: Grid | Relation, most: int = CELLS_SAMPLED) -> pd.DataFrame:
    """Return enough of a log's first lines to show what it is about, as they are stored."""
    if isinstance(table, Grid):
        return table.frame[:most]
    cells = table.select(numbered([field.value for field in table.fields.values()]))
    return table.grid(table.engine.fetch(f"{cells} LIMIT {most}").columns).frame


class Lines(ABC):
    """`recipe` is the one given, with what has been seen and settled of this log so far.

    `head` holds the first lines, as they are stored.
    """

    dialect: Dialect
    warnings: tuple[JobWarning, ...]
    head: pd.DataFrame

    def __init__(self, recipe: OrderRecipe, settings: TableSettings) -> None:
        self.recipe, self.settings = recipe, settings

    def update_recipe(self, **fields: object) -> None:
        self.recipe = structs.replace(self.recipe, **fields)

    def select(
        self,
        columns: Sequence[str] = (),
        kinds: Sequence[Stored] = (),
        every: bool = False,
        carried: bool = False,
    ) -> str:
        """Return a SELECT of the lines that `summary` describes, with these columns of the log as k0, k1...

        They are read as `kinds`, or else as stored. With `every`, the lines that do not count are there too.
        With `carried`, each has its order's value on every line, as those that decide what counts always do.
        """

        def cell(name: str, kind: Stored) -> str:
            return self._cell(find_column(name, self.head.columns, "The model's order log"), kind)

        read = with_order_fields(self.recipe, cell, self._kept)
        cells = line_cells(self.recipe, self.dialect, read)
        for n, name in enumerate(columns):
            reader = read if carried or name in self.recipe.line_columns else cell
            cells[f"k{n}"] = reader(name, kinds[n] if kinds else self.stored(name))
        return counted_lines(self.recipe, self.dialect, self._flagged(cells), len(columns), every)

    @cached_property
    def survey_filter(self) -> str:
        """A test that enough customers pass to show how a large log is written."""
        if self.dialect.sqlglot_name != "duckdb":
            return "1 = 1"
        (size,) = self.rows(f"SELECT COUNT(*) AS n FROM ({self._keyed({})}) AS l")
        return f"HASH(customer) % {size['n'] // LINES_SURVEYED + 1} = 0"

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return list(self.fetch(sql).to_pylist())

    def ids(self, customers: Any) -> Any:
        """Return the ids, as text, of an array of an answer's `customer`s."""
        return customers.cast(pa.string())

    def typed(self, grid: Grid, name: str) -> Column:
        """Return a column as it would be read in any table."""
        kinds = {self.recipe.date: "date", self.recipe.amount or "": "number", **self.settings.kind}
        own = {each: kind for each, kind in kinds.items() if fold(each) == fold(name)}
        settings = replace(self.settings, target=None, id=None, blank=(), kind=own, as_of=None)
        return type_table(grid, settings, [name]).columns[name]

    @abstractmethod
    def column(self, name: str) -> Column:
        """Return the values of one of the log's columns, each at least once."""

    @abstractmethod
    def whole_orders(self, number: str) -> pd.DataFrame:
        """Return the lines, wherever they stand, that share their value of a column with the first ones."""

    @abstractmethod
    def stored(self, column: str) -> Stored: ...

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table: ...

    @abstractmethod
    def stream(self, sql: str) -> Iterator[pa.Table]:
        """Yield a long answer in pieces."""

    def _flagged(self, cells: dict[str, str]) -> str:
        return flagged(self.recipe, self.dialect, self._keyed(cells))

    def _kept(self, cell: str) -> str:
        """Return SQL for a cell that is slow to work out, and may be kept from one query to the next."""
        return cell

    @abstractmethod
    def _cell(self, name: str, kind: Stored) -> str:
        """Return SQL for a cell, NULL when blank."""

    @abstractmethod
    def _keyed(self, cells: dict[str, str]) -> str:
        """Return a SELECT of these cells, beside the customer, the day and the product."""

    @property
    def _measures(self) -> list[tuple[str, Literal["number", "date"]]]:
        """The recipe's date and numbers, each with its kind."""
        recipe = self.recipe
        named = filter(None, (recipe.date, recipe.amount, recipe.quantity))
        return [(name, "date" if name == recipe.date else "number") for name in named]

    def _read_as(self, name: str, kind: Kind) -> Profile:
        profile = read_as(name, kind)
        return profile if self.recipe.edition > 1 else structs.replace(profile, spellings=_FIRST_SPELLINGS)

    def _note_writing(self, typed: Table, dates: "Series | None" = None) -> None:
        """Keep what exported SQL needs to know of how the recipe's columns are written."""
        recipe, order = self.recipe, self.recipe.date_order
        if dates is not None:
            texts = pd.Series([spell(cell).strip() for cell in dates.dropna()[:200]], dtype=str)
            is_digits = texts.str.fullmatch(r"\d{8}(\.0+)?").mean() > 0.5
            order = "digits" if is_digits else typed.conventions.get("dates")
        used = (each for each in typed.columns.values() if each.name in recipe.line_columns)
        columns = [each for each in used if isinstance(each, NumberColumn)]
        formatted = [c.name for c in columns if c.formatted and (c.kind, order) != ("date", "digits")]
        self.update_recipe(
            date_order=order,
            formatted=tuple(dict.fromkeys((*recipe.formatted, *formatted))),
            blanks=recipe.blanks | {each.name: each.blank_values for each in columns if each.blank_values},
        )


def refuse_rounded_ids(name: str, ids: Floats | None) -> None:
    """Such a float stands for several ids, whose orders would be added together."""
    if ids is not None and (np.abs(ids) >= LARGEST_EXACT).any():
        raise InputError(
            f"{option('id')}: '{name}' is stored as floating-point numbers, which lose the last digits of "
            "such long ids. Export that column as text."
        )
