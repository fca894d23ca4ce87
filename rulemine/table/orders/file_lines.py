"""The lines of a log that was read into memory, queried in an embedded DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.errors import MachineError
from rulemine.core.orders import OrderRecipe, Stored
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Floats, NumberColumn, Table
from rulemine.core.text import fold
from rulemine.sql.dialects import DIALECTS
from rulemine.table.columns.cells import Cells, is_text, stored_days, stored_numbers
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.counting import line_flags
from rulemine.table.orders.lines import LINES_FOLLOWED, LINES_SURVEYED, Lines, first_lines, refuse_rounded_ids
from rulemine.table.sources.engines.engine import first_line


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
        refuse_rounded_ids(recipe.id, stored_numbers(grid.frame[recipe.id]))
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
        is_followed = numbers.isin(numbers[:LINES_FOLLOWED].dropna().unique()).to_numpy(bool, copy=True)
        is_followed[np.flatnonzero(is_followed)[LINES_SURVEYED:]] = False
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


def _values(table: Table, name: str) -> Floats:
    column = table.columns[name]
    assert isinstance(column, NumberColumn)
    return column.values


def _array(values: Floats | None, kind: Stored) -> pa.Array:
    assert values is not None
    array = pa.array(values, mask=~np.isfinite(values))
    return array.cast(pa.int32()).cast(pa.date32()) if kind == "date" else array
