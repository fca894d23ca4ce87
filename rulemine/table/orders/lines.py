"""A log's lines, cleaned and ready to be queried: a file's in an embedded DuckDB, an engine's in place."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from rulemine.core.errors import InputError, MachineError, find_column, option
from rulemine.core.model import FORMAT_2_SPELLINGS, TEXT_SPELLINGS, Profile, read_as
from rulemine.core.orders import OrderRecipe, Stored
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Floats, Kind, NumberColumn, Table
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.sql.conditions import without_blank_values
from rulemine.sql.dialects import DIALECTS, Dialect, render, verbatim
from rulemine.table.columns.cells import (
    LARGEST_EXACT,
    Cells,
    Series,
    is_text,
    spell,
    stored_days,
    stored_numbers,
)
from rulemine.table.columns.columns import type_table
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.cleaning import (
    date_template,
    keyed_lines,
    known_text,
    trimmed,
    without_apostrophes,
)
from rulemine.table.orders.counting import (
    MONEY_CELLS,
    counted_lines,
    flagged,
    line_cells,
    line_flags,
    with_order_fields,
)
from rulemine.table.sources.engines.columns import ColumnReader
from rulemine.table.sources.engines.engine import first_line
from rulemine.table.sources.engines.relation import Field, Relation, cast, numbered

# Enough distinct cells to show how a column is written, and enough lines to show what it is about.
_CELLS_SAMPLED = 20_000
_MOST_LABELS = 1_000_000
_WHOLE = re.compile("0|-?[1-9][0-9]{0,18}")
_LINES_SURVEYED, _LINES_FOLLOWED = 200_000, 5_000
# A recipe of edition 1 reads no cell in a spelling that came later.
_FIRST_SPELLINGS = tuple(each for each in TEXT_SPELLINGS if each in FORMAT_2_SPELLINGS)


def first_lines(table: Grid | Relation, most: int = _CELLS_SAMPLED) -> pd.DataFrame:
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
        return f"HASH(customer) % {size['n'] // _LINES_SURVEYED + 1} = 0"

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


class FileLines(Lines):
    """Cells go through the file reader, so formatted amounts and local dates mean what they do elsewhere."""

    dialect = DIALECTS["duckdb"]

    def __init__(self, grid: Grid, recipe: OrderRecipe, settings: TableSettings) -> None:
        import duckdb

        super().__init__(recipe, settings)
        self._grid, self._error, self.head = grid, duckdb.Error, first_lines(grid)
        typed = type_for_model(grid, settings, [self._read_as(*each) for each in self._measures])
        self._note_writing(typed, grid.frame.get(recipe.date))
        self.warnings, self.conventions = typed.warnings, typed.conventions
        _refuse_rounded(recipe.id, stored_numbers(grid.frame[recipe.id]))
        self._typed = {(name, str(each.kind)): typed for name, each in typed.columns.items()}
        days = _values(typed, recipe.date) if recipe.date else np.zeros(len(grid.frame))
        self._columns = {"order_day": _array(days, "date").cast(pa.int32())}
        if recipe.product:
            names = self._columns["product_name"] = self._text(recipe.product, is_key=True)
            folded = pa.array(map(fold, names.dictionary.to_pylist()), pa.large_string())
            self._columns["product"] = pa.DictionaryArray.from_arrays(names.indices, folded)
        self._keys, self._ids = list(self._columns), None
        self._kept_labels: dict[str, str] = {}
        # The lines are in memory already, and DuckDB is to write nothing beside the user's files.
        self._connection = duckdb.connect(config={"temp_directory": ""})
        self._connection.execute("SET enable_progress_bar = false")

    def column(self, name: str) -> Column:
        return self.typed(self._grid, name)

    def whole_orders(self, number: str) -> pd.DataFrame:
        numbers = self._grid.frame[number]
        is_followed = numbers.isin(numbers[:_LINES_FOLLOWED].dropna().unique()).to_numpy(bool, copy=True)
        is_followed[np.flatnonzero(is_followed)[_LINES_SURVEYED:]] = False
        return self._grid.only(is_followed).frame

    def stored(self, column: str) -> Stored:
        """Text is left as it is typed, to be read with the customer table."""
        if stored_days(self._grid.frame[column]) is not None:
            return "date"
        return "text" if stored_numbers(self._grid.frame[column]) is None else "number"

    def ids(self, customers: Any) -> Any:
        return super().ids(customers if self._ids is None else self._ids.take(customers.cast(pa.int32())))

    def fetch(self, sql: str) -> pa.Table:
        with self._answer(sql) as answer:
            return answer.to_arrow_table()

    def stream(self, sql: str) -> Iterator[pa.Table]:
        with self._answer(sql) as answer:
            yield from map(pa.table, pa.RecordBatchReader.from_stream(answer))

    @contextmanager
    def _answer(self, sql: str) -> Iterator[Any]:
        try:
            yield self._connection.register("lines", pa.table(self._columns)).sql(sql)
        except self._error as error:
            raise MachineError(
                f"DuckDB could not sum up the log: {first_line(error)}. Save a large log as Parquet."
            ) from None

    def _flagged(self, cells: dict[str, str]) -> str:
        """Trying a status against every pattern would be most of each query's time."""
        flags = line_flags(self.recipe, self.dialect, cells.__getitem__)
        return self._keyed(cells | {meaning: self._kept(flag) for meaning, flag in flags.items()})

    def _kept(self, cell: str) -> str:
        if cell not in self._kept_labels:
            self._columns.setdefault("line", pa.array(np.arange(len(self._grid.frame), dtype=np.int32)))
            values = self.fetch(f"SELECT {cell} FROM lines ORDER BY line")[0]
            label = self._kept_labels[cell] = f"kept_{len(self._kept_labels)}"
            self._columns[label] = (
                values.dictionary_encode() if is_text(values) else values
            ).combine_chunks()
        return self._kept_labels[cell]

    def _cell(self, name: str, kind: Stored, is_key: bool = False) -> str:
        # An id's blanks grow when a placeholder is found.
        blanks = len(self.recipe.blanks.get(name, ()))
        label = f"{'key' if is_key else kind}_{self.head.columns.get_loc(name)}_{blanks}"
        if kind != "text" and name not in self.recipe.line_columns and kind == self.stored(name):
            # A constant's blanks are for the customer table.
            label, cells = f"stored_{label}", self._grid.frame[name]
            if label not in self._columns:
                self._columns[label] = _array(
                    (stored_days if kind == "date" else stored_numbers)(cells), kind
                )
        elif kind != "text":
            if (name, kind) not in self._typed:
                self._typed[name, kind] = type_for_model(
                    self._grid, self.settings, [self._read_as(name, kind)]
                )
            self._note_writing(self._typed[name, kind])
        if label not in self._columns:
            self._columns[label] = (
                self._text(name, is_key)
                if kind == "text"
                else _array(_values(self._typed[name, kind], name), kind)
            )
        return label

    def _keyed(self, cells: dict[str, str]) -> str:
        cells = {"customer": self._cell(self.recipe.id, "text", is_key=True), **cells}
        return (
            f"SELECT {', '.join([*self._keys, *(f'{v} AS {name}' for name, v in cells.items())])} FROM lines"
        )

    def _text(self, name: str, is_key: bool) -> pa.Array:
        cells = Cells.of(self._grid.frame[name])
        texts = cells.texts
        if is_key:
            texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)\.0+$", r"\1")
        is_blank = cells.counts == 0
        if words := {fold(word) for word in self.recipe.blanks.get(name, ())}:
            is_blank |= np.array([fold(text) in words for text in texts.to_pylist()], dtype=bool)
        codes = pa.array(cells.codes, mask=np.append(is_blank, True)[cells.codes])
        # Only the queries can tell which e-mail addresses are one customer's.
        if is_key and name == self.recipe.id and not pc.any(pc.match_substring(texts, "@")).as_py():
            # DuckDB groups numbers a third faster than text. They are given in the order of a customer table.
            ids = pa.table({"length": pc.utf8_length(texts), "id": texts})
            self._ids = pc.unique(ids.sort_by([("length", "ascending"), ("id", "ascending")])["id"])
            return pc.index_in(texts, self._ids).take(codes)
        return pa.DictionaryArray.from_arrays(codes, texts)


class EngineLines(Lines):
    """Text is parsed by the engine, if on a sample that gives what the file reader gives."""

    def __init__(self, relation: Relation, recipe: OrderRecipe, settings: TableSettings) -> None:
        super().__init__(recipe, settings)
        self._relation, self.dialect, self.warnings = relation, relation.dialect, relation.warnings
        self.head = first_lines(relation)
        self._samples: dict[tuple[str, str], tuple[str, Table]] = {}
        for name, kind in self._measures:
            self._parsed(name, kind)
        field = relation.fields[recipe.id]
        if field.storage == "double":
            largest = relation.ask(relation.select({"v": f"MAX(ABS({field.value}))"}))[0][0]
            _refuse_rounded(recipe.id, np.array([largest or 0.0]))

    def column(self, name: str) -> Column:
        return self.typed(self._distinct(self._relation.fields[name], _MOST_LABELS), name)

    def whole_orders(self, number: str) -> pd.DataFrame:
        value = self._relation.fields[number].value
        first = f"SELECT v FROM ({self._relation.select({'v': value})} LIMIT {_LINES_FOLLOWED}) AS f"
        return first_lines(self._relation.where(f"{value} IN ({first})"), _LINES_SURVEYED)

    def stored(self, column: str) -> Stored:
        field = self._relation.fields[column]
        return "number" if field.is_numeric else "date" if field.storage == "date" else "text"

    def fetch(self, sql: str) -> pa.Table:
        return self._relation.engine.fetch(sql)

    def stream(self, sql: str) -> Iterator[pa.Table]:
        return self._relation.engine.stream(sql)

    def _cell(self, name: str, kind: Stored) -> str:
        if kind == "text":
            text = trimmed(self._relation.fields[name].cell, self.dialect)
            return known_text(text, self.recipe.blanks.get(name, ()), self.dialect)
        return self._parsed(name, kind)

    def _keyed(self, cells: dict[str, str]) -> str:
        recipe, fields = self.recipe, self._relation.fields
        key = fields[recipe.id]
        whole_ids = key.storage == "integer"
        cells = cells | {
            name: cast(cells[name], "double", self.dialect) for name in cells.keys() & MONEY_CELLS
        }
        cells["customer"] = key.value if whole_ids else trimmed(key.cell, self.dialect)
        numbers = [each for each in recipe.blanks.get(recipe.id, ()) if _WHOLE.fullmatch(fold(each))]
        if whole_ids and numbers:
            cells["customer"] = (
                f"CASE WHEN {key.value} NOT IN ({', '.join(map(fold, numbers))}) THEN {key.value} END"
            )
        cells["order_date"] = self._parsed(recipe.date, "date") if recipe.date else "DATE '1970-01-01'"
        if recipe.product:
            cells["product"] = trimmed(fields[recipe.product].cell, self.dialect)
        return keyed_lines(recipe, self.dialect, self._relation.select(cells), cells, whole_ids)

    def _distinct(self, field: Field, most: int) -> Grid:
        values = self._relation.select({"v": field.value})
        distinct = f"SELECT DISTINCT v FROM ({values}) AS s WHERE v IS NOT NULL ORDER BY v LIMIT {most}"
        return self._relation.grid(self.fetch(distinct).columns, [field.name])

    def _parsed(self, name: str, kind: Any) -> str:
        if self.stored(name) == kind and not (
            name in self.recipe.blanks and name in self.recipe.line_columns
        ):
            return self._relation.fields[name].value
        if (name, kind) not in self._samples:
            self._samples[name, kind] = self._tried_on_a_sample(name, kind)
        value, typed = self._samples[name, kind]
        self._note_writing(typed)
        blanks = typed.columns[name].blank_values
        return render(without_blank_values(verbatim(value), kind, blanks, self.dialect), self.dialect)

    def _tried_on_a_sample(self, name: str, kind: Literal["number", "date"]) -> tuple[str, Table]:
        recipe, field = self.recipe, self._relation.fields[name]
        if kind == "number" and field.storage == "text" and recipe.edition > 1:
            field = replace(field, value=without_apostrophes(field.value, self.dialect))
        sample = self._distinct(field, _CELLS_SAMPLED)
        if sample.frame.empty and name in (recipe.date, recipe.amount, recipe.quantity):
            raise InputError(f"The column '{name}' is empty. Check that it is the right column.")
        typed = type_for_model(sample, self.settings, [self._read_as(name, kind)])
        self._note_writing(typed, sample.frame[name] if name == recipe.date else None)
        if self.stored(name) == kind:
            return field.value, typed
        if kind == "date" and self.recipe.date_order == "digits":
            return date_template("digits", self.dialect).replace("{x}", f"({field.value})"), typed
        reader = ColumnReader(sample, self.settings, typed.conventions)
        return reader.compared(self._relation, field, self._read_as(name, kind)).value, typed


def _values(table: Table, name: str) -> Floats:
    column = table.columns[name]
    assert isinstance(column, NumberColumn)
    return column.values


def _array(values: Floats | None, kind: Stored) -> pa.Array:
    assert values is not None
    array = pa.array(values, mask=~np.isfinite(values))
    return array.cast(pa.int32()).cast(pa.date32()) if kind == "date" else array


def _refuse_rounded(name: str, ids: Floats | None) -> None:
    """Such a float stands for several ids, whose orders would be added together."""
    if ids is not None and (np.abs(ids) >= LARGEST_EXACT).any():
        raise InputError(
            f"{option('id')}: '{name}' is stored as floating-point numbers, which lose the last digits of "
            "such long ids. Export that column as text."
        )
