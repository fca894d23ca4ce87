"""The lines of a log in a database or in Parquet files, queried in place."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from rulemine.core.errors import InputError
from rulemine.core.orders import OrderRecipe, Stored
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Table
from rulemine.core.text import fold
from rulemine.sql.conditions import without_blank_values
from rulemine.sql.dialects import render, verbatim
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.cleaning import (
    date_template,
    keyed_lines,
    known_text,
    trimmed,
    without_apostrophes,
)
from rulemine.table.orders.counting import MONEY_CELLS
from rulemine.table.orders.lines import (
    CELLS_SAMPLED,
    LINES_FOLLOWED,
    LINES_SURVEYED,
    Lines,
    first_lines,
    refuse_rounded_ids,
)
from rulemine.table.sources.engines.columns import ColumnReader
from rulemine.table.sources.engines.relation import Field, Relation, cast

_MOST_LABELS = 1_000_000
_WHOLE = re.compile("0|-?[1-9][0-9]{0,18}")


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
            refuse_rounded_ids(recipe.id, np.array([largest or 0.0]))

    def column(self, name: str) -> Column:
        return self.typed(self._distinct(self._relation.fields[name], _MOST_LABELS), name)

    def whole_orders(self, number: str) -> pd.DataFrame:
        value = self._relation.fields[number].value
        first = f"SELECT v FROM ({self._relation.select({'v': value})} LIMIT {LINES_FOLLOWED}) AS f"
        return first_lines(self._relation.where(f"{value} IN ({first})"), LINES_SURVEYED)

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
        sample = self._distinct(field, CELLS_SAMPLED)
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
