"""A table in an engine, or some of its rows: its columns as SQL, and queries on them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from sqlglot import exp

from rulemine.core.errors import InputError, option
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.sql.dialects import Dialect, column_named, interval_days, render, verbatim
from rulemine.table.columns.grid import Grid
from rulemine.table.read.header import column_names, stored_names
from rulemine.table.read.limits import check_columns
from rulemine.table.sources.engines.engine import Engine, Storage

_LARGEST_DOUBLE = "1.7976931348623157e308"


@dataclass(frozen=True)
class Field:
    """A column. `cell` is its SQL as stored, and `value` is the same with NULL for NaN and infinities."""

    name: str
    storage: Storage
    cell: str
    value: str
    # For an interval, which `cell` gives in days: the same column as the engine's text.
    as_text: "Field | None" = None

    @property
    def is_numeric(self) -> bool:
        return self.storage in ("integer", "double", "digits")


@dataclass(frozen=True)
class Relation:
    engine: Engine
    fields: dict[str, Field]
    warnings: tuple[JobWarning, ...]
    stored_names: dict[str, str]
    filters: tuple[str, ...] = ()

    @classmethod
    def of(cls, engine: Engine) -> Self:
        # pandas saves its row labels under such names.
        stored = [column for column in engine.columns() if not column[0].startswith("__index_level_")]
        if not stored:
            raise InputError(f"{engine.name} has no columns. Check {option('table')} or {option('query')}.")
        check_columns(len(stored), engine.name)
        header = [name for name, _ in stored]
        names, warnings = column_names(header)
        fields = [_field(name, *column, engine.dialect) for name, column in zip(names, stored, strict=True)]
        return cls(engine, {field.name: field for field in fields}, tuple(warnings), stored_names(header))

    @property
    def dialect(self) -> Dialect:
        return self.engine.dialect

    def where(self, test: str) -> Self:
        return replace(self, filters=(*self.filters, test))

    def with_intervals_as_text(self, names: Iterable[str]) -> Self:
        keys = set(map(fold, names))
        texts = {
            name: each.as_text for name, each in self.fields.items() if each.as_text and fold(name) in keys
        }
        return replace(self, fields=self.fields | texts)

    def select(self, values: Mapping[str, str]) -> str:
        """Return a SELECT of these values, under these plain names."""
        listed = ", ".join(f"{value} AS {name}" for name, value in values.items())
        where = " WHERE " + " AND ".join(f"({test})" for test in self.filters) if self.filters else ""
        return f"SELECT {listed} FROM {self.engine.relation} AS t{where}"

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        answer = self.engine.fetch(sql)
        return list(zip(*(column.to_pylist() for column in answer.columns), strict=True))

    def count(self) -> int:
        return int(self.ask(self.select({"n": "COUNT(*)"}))[0][0])

    def value_counts(self, field: Field, most: int) -> tuple[pa.ChunkedArray, list[int]] | None:
        """Return each distinct value, NULL included, and its rows. None if there are more than `most`."""
        values = self.select({"v": field.value})
        sql = f"SELECT v, COUNT(*) AS n FROM ({values}) AS s GROUP BY v LIMIT {most + 1}"
        answer = self.engine.fetch(sql)
        if len(answer) > most:
            return None
        answer = answer.sort_by([("n", "descending"), ("v", "ascending")])
        return answer["v"], answer["n"].to_pylist()

    def all_rows(self) -> Grid:
        """Return every row, in memory."""
        cells = [field.value if field.storage == "date" else field.cell for field in self.fields.values()]
        return self.grid(self.engine.fetch(self.select(numbered(cells))).columns)

    def stream(self) -> Iterator[pa.Table]:
        # A time stamp keeps its time, but no file can hold a date such as `infinity`.
        cells = [
            f"CASE WHEN {field.value} IS NOT NULL THEN {field.cell} END"
            if field.storage == "date"
            else field.cell
            # Only the model that scores the rows knows how it reads an interval.
            for field in self.with_intervals_as_text(self.fields).fields.values()
        ]
        for piece in self.engine.stream(self.select(numbered(cells))):
            yield piece.rename_columns(list(self.fields))

    def grid(self, columns: Sequence[pa.ChunkedArray], names: Sequence[str] | None = None) -> Grid:
        arrays = dict(zip(names or self.fields, map(pd.arrays.ArrowExtensionArray, columns), strict=True))
        frame, conventions = pd.DataFrame(arrays), {"engine": self.engine.title}
        intervals = frozenset(name for name, field in self.fields.items() if field.as_text)
        return Grid(
            self.engine.name,
            frame,
            self.warnings,
            conventions,
            stored_names=self.stored_names,
            intervals=intervals,
        )


def numbered(values: Sequence[str]) -> dict[str, str]:
    return {f"c{number}": value for number, value in enumerate(values)}


def cast(value: str, type_name: str, dialect: Dialect) -> str:
    return render(exp.Cast(this=verbatim(value), to=exp.DataType.build(type_name)), dialect)


def once(select: str, dialect: Dialect) -> str:
    """Return a SELECT to read FROM, whose values are worked out once a row however often they are used."""
    return f"({select}{' OFFSET 0' if dialect.sqlglot_name == 'postgres' else ''}) AS s"


def value_of(cell: str, storage: Storage, dialect: Dialect) -> str:
    """Return SQL for a cell's value: a timestamp's day, and NULL for NaN and infinities."""
    if storage == "date":
        day = cast(cell, "date", dialect)
        return f"CASE WHEN {day} BETWEEN DATE '0001-01-01' AND DATE '9999-12-31' THEN {day} END"
    if storage not in ("double", "digits"):
        return cell
    # Engines hold NaN to be larger than any number. By way of text, a 32-bit 0.1 stays 0.1.
    number = cell if storage == "double" else cast(cast(cell, "text", dialect), "double", dialect)
    # DuckDB would drop a comparison that Parquet's statistics, which leave NaN out, seem to prove.
    finite = "ISFINITE({})" if dialect.sqlglot_name == "duckdb" else f"ABS({{}}) <= {_LARGEST_DOUBLE}"
    return f"CASE WHEN {finite.format(cast(cell, 'double', dialect))} THEN {number} END"


def _field(name: str, stored_name: str, storage: Storage, dialect: Dialect) -> Field:
    cell, as_text = render(column_named(stored_name, dialect, "t"), dialect), None
    if storage == "duration":
        as_text = _field(name, stored_name, "text", dialect)
        cell, storage = f"({interval_days(cell)})", "double"
    if storage == "text":
        # A column's own collation may take different spellings for one value.
        cell = cast(cell, "text", dialect) + (' COLLATE "C"' if dialect.sqlglot_name == "postgres" else "")
    return Field(name, storage, cell, value_of(cell, storage, dialect), as_text)
