"""The way in for tables that stay in an engine."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.model import Indicator, Model, read_as
from rulemine.core.settings import DatabaseSettings, PrepareSettings
from rulemine.core.table import Table, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.sql.conditions import any_of, is_among, is_null
from rulemine.sql.dialects import render, verbatim
from rulemine.table.columns.as_of import AsOf, DayCounts, choose_as_of, count_back
from rulemine.table.columns.columns import type_table
from rulemine.table.columns.dating import dated, own_dates
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.indicators import find_marks, with_marks
from rulemine.table.columns.profiling import profile
from rulemine.table.prepare.outcome import MOST_CLASSES
from rulemine.table.prepare.source import Rows, Source
from rulemine.table.sources.address import scheme
from rulemine.table.sources.engines import duckdb, postgresql, spark
from rulemine.table.sources.engines.columns import ColumnReader, listed
from rulemine.table.sources.engines.engine import Engine
from rulemine.table.sources.engines.hash_sampling import EngineSample, HashSampler, Stratum, strata_of
from rulemine.table.sources.engines.relation import Relation
from rulemine.table.sources.engines.rows import EngineRows
from rulemine.table.sources.memory import MemorySource

# A saved model has settled the kinds, so a sample has only to show how the table writes its values.
_ROWS_TO_SEE_CONVENTIONS = 20_000


@contextmanager
def open_engine(
    source: str, settings: DatabaseSettings, join: Callable[[Grid], Grid] | None = None
) -> Iterator[Source]:
    """A table of at most `settings.sample` rows is fetched, and read as a file would be."""
    with open_relation(source, settings) as (relation, rows):
        if join is None:
            yield EngineSource(relation, rows, settings.sample)
        elif rows <= settings.sample:
            yield MemorySource(join(relation.all_rows()))
        else:
            raise InputError(
                f"{option('join')} and {option('count')} are done in memory, and {relation.engine.name} has "
                f"{rows:,} rows. Join or sum them in a {option('query')}, or raise {option('sample')} above "
                "that."
            )


@contextmanager
def open_relation(source: str, settings: DatabaseSettings) -> Iterator[tuple[Relation, int]]:
    """The table in its engine, and how many rows it has."""
    with connect(source, settings) as engine:
        relation = Relation.of(engine)
        if not (rows := relation.count()):
            raise _empty(engine, settings)
        yield relation, rows


def stream_rows(source: str, settings: DatabaseSettings) -> Iterator[pa.Table]:
    """Yield every row, in one or more pieces of one schema."""
    with connect(source, settings) as engine:
        is_empty = True
        for piece in Relation.of(engine).stream():
            if len(piece):
                is_empty = False
                yield piece
        if is_empty:
            raise _empty(engine, settings)


class EngineSource:
    """`whole` is the table that `relation` is a part of, whose last date holds for every part."""

    def __init__(
        self, relation: Relation, rows: int, most_in_memory: int, whole: Relation | None = None
    ) -> None:
        self._relation, self._rows, self._whole = relation, rows, whole
        self._is_small = rows <= most_in_memory
        self._most_in_memory = most_in_memory

    @property
    def name(self) -> str:
        return self._relation.engine.name

    def read(self, settings: PrepareSettings, to_learn: bool) -> Rows:
        told = (name for name, kind in settings.kind.items() if kind == "category")
        every_row = self._relation.with_intervals_as_text(told)
        if self._is_small:
            return self._fetched(every_row, settings).read(settings, to_learn)
        # Settled on the first sample, and kept for those of fewer rows.
        as_of: AsOf | None = None
        marks: list[Indicator] | None = None
        if not to_learn or settings.holdout_by:
            settings = replace(settings, holdout=0.0)

        def draw(sampler: HashSampler, kinds: Mapping[str, str]) -> tuple[EngineSample, Table]:
            nonlocal as_of, marks
            relation, strata = sampler.relation, list[Stratum]()
            kinds = {name: kind for name, kind in kinds.items() if name in relation.fields}
            is_amount = False
            if to_learn and settings.target:
                field = relation.fields[find_column(settings.target, relation.fields, option("target"))]
                strata, has_few_values = strata_of(relation, field, settings)
                kinds.pop(field.name, None)
                is_amount = field.is_numeric and not has_few_values and len(settings.positive) < 2
            sample = sampler.draw(self._most_in_memory, strata)
            if is_amount and sample.grid.frame[field.name].nunique() <= MOST_CLASSES:
                # The sample alone might show few enough values to pass for classes.
                kinds[field.name] = "number"
            table = type_table(sample.grid, replace(settings, kind={**kinds, **settings.kind}))
            is_first = marks is None
            marks = find_marks(table, sample.grid, settings) if marks is None else marks
            table = with_marks(table, sample.grid, settings, marks)
            if is_first:
                count = partial(self._count_dates, settings, sample.grid, table)
                as_of = choose_as_of(table, settings, count, to_learn)
            return sample, count_back(table, as_of, settings)

        sampler = HashSampler(every_row, settings, self._rows)
        return EngineRows(sampler, draw, settings, counts_distinct=not to_learn)

    def read_for(self, model: Model, settings: PrepareSettings) -> Rows:
        as_text = (each.name for each in model.columns if "interval" not in each.spellings)
        relation = self._relation.with_intervals_as_text(as_text)
        if self._is_small:
            return self._fetched(relation, settings).read_for(model, settings)
        noted: list[JobWarning] = []

        def draw(sampler: HashSampler, kinds: Mapping[str, str]) -> tuple[EngineSample, Table]:
            nonlocal settings
            sample = sampler.draw(_ROWS_TO_SEE_CONVENTIONS)
            count = partial(self._count_dates, settings)
            settings = dated(settings, model.columns, [sample.grid], count, noted.extend)
            table = type_for_model(sample.grid, settings, model.required, model.comparable)
            return sample, replace(table, warnings=(*table.warnings, *noted))

        # By its key where there is one, so that the sample shows whether customers repeat.
        key = next((name for name in self._relation.fields if fold(name) == fold(model.key or "")), None)
        whole = replace(settings, holdout=0.0, id=key)
        return EngineRows(HashSampler(relation, whole, self._rows), draw, whole, model.columns)

    def parts(self, column: str, settings: PrepareSettings) -> list[tuple[str | None, Source]]:
        relation, dialect = self._relation.with_intervals_as_text([column]), self._relation.dialect
        if self._is_small:
            return self._fetched(relation, settings).parts(column, settings)
        field = relation.fields[find_column(column, relation.fields, option("by"))]
        values = listed(relation, field, read_as(field.name, "category"), settings)
        assert isinstance(values.typed, TextColumn)
        spellings: dict[int, list[int]] = {}
        for place, code in enumerate(values.typed.codes.tolist()):
            spellings.setdefault(code, []).append(place)
        parts: list[tuple[str | None, Source]] = []
        for code, places in sorted(spellings.items(), key=lambda each: (each[0] < 0, each[0])):
            stored = [values.stored[place] for place in places if values.stored[place] is not None]
            test = is_among(verbatim(field.value), stored, False, dialect)
            test = any_of([test, is_null(verbatim(field.value))]) if code < 0 else test
            rows = int(np.sum(values.counts[places]))
            part = EngineSource(relation.where(render(test, dialect)), rows, self._most_in_memory, relation)
            parts.append((values.typed.labels[code] if code >= 0 else None, part))
        return parts

    def _fetched(self, relation: Relation, settings: PrepareSettings) -> Source:
        count_dates = partial(self._count_dates, settings) if self._whole else own_dates
        # Not kept: the rows of all the parts would add up to the whole table.
        return MemorySource(relation.all_rows(), count_dates=count_dates)

    def _count_dates(self, settings: PrepareSettings, grid: Grid, sample: Table, name: str) -> DayCounts:
        """Return a column's dates in all of the table's rows, since a sample may miss the last."""
        relation = self._whole or self._relation
        field = (
            relation.fields.get(name)
            or relation.fields[find_column(name, relation.fields, "The model's column")]
        )
        reader = ColumnReader(grid, settings, sample.conventions)
        return reader.dates(relation, field, profile(sample.columns[name]))


def connect(source: str, settings: DatabaseSettings) -> AbstractContextManager[Engine]:
    """Open the engine that the address names, at the table or query that the settings choose."""
    name = scheme(source)
    if name is None:
        return duckdb.connect(source, settings)
    # SQLAlchemy's addresses name the driver after a plus sign.
    if name.partition("+")[0] in ("postgresql", "postgres"):
        return postgresql.connect(source, settings)
    if name == "sc":
        return spark.connect(source, settings)
    raise InputError(
        f"rulemine cannot read from {name}:// addresses, only from postgresql:// and sc:// (Spark Connect). "
        "Export the table as Parquet or CSV."
    )


def _empty(engine: Engine, settings: DatabaseSettings) -> InputError:
    if settings.query:
        return InputError(f"{option('query')} gives no rows. Check its filters.")
    return InputError(f"{engine.name} has no rows. Check that it has been loaded.")
