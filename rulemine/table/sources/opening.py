"""Opens whatever a user names as TABLE."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from rulemine.core.doubts import Doubt, DoubtError, settle
from rulemine.core.errors import InputError, option, say
from rulemine.core.settings import SourceSettings, TableSettings
from rulemine.core.warnings import translatable
from rulemine.table.columns.grid import Grid
from rulemine.table.prepare.counted import with_count
from rulemine.table.prepare.joining import join
from rulemine.table.prepare.source import Source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.address import is_engine_source
from rulemine.table.sources.memory import MemorySource

TableLike = str | Path | pd.DataFrame


@contextmanager
def open_source(
    source: TableLike, settings: SourceSettings, wanted: Sequence[str] = (), once: bool = False
) -> Iterator[Source]:
    """`wanted` names columns that help to find a workbook's sheet and its header.

    With `once`, the source answers a single read, and takes less memory.
    """
    if is_engine_source(source):
        from rulemine.table.sources.engines.source import open_engine

        reshape = partial(reshaped, settings=settings) if settings.join or settings.count else None
        with open_engine(str(source), settings, reshape) as opened:
            yield opened
    else:
        refuse_database_options(settings)
        grid = reshaped(read_grid(source, settings, wanted), settings)
        opened, warnings = MemorySource(grid, once=once), grid.warnings
        del grid  # So that the source can let go of it.
        try:
            yield opened
        except InputError as error:
            # The fault may lie only in the table that was guessed at, so the question comes first.
            if not isinstance(error, DoubtError):
                settle(warnings, settings.accept)
            raise


def refuse_database_options(settings: SourceSettings) -> None:
    """For a source that is no database."""
    if settings.table or settings.query:
        raise InputError(
            f"{option('table')} and {option('query')} apply to PostgreSQL, DuckDB and Spark. For a workbook, "
            f"use {option('sheet')}. From another database, export the table as CSV or Parquet."
        )


def reshaped(grid: Grid, settings: SourceSettings) -> Grid:
    """Return the grid with the columns that `join` adds, and the rows that `count` stands for."""
    return with_count(with_join(grid, settings), settings)


def with_join(grid: Grid, settings: SourceSettings) -> Grid:
    """Return the grid with the columns of the table that `join` names, if it names one."""
    if settings.join is None:
        return grid
    if settings.id is None:
        raise InputError(
            say(
                "{join} needs the key that both tables share. Name it with {id}.",
                join=option("join"),
                id=option("id", "COLUMN"),
            )
        )
    # The sheet, the separator and the encoding that were given describe the first table.
    other = read_grid(settings.join, TableSettings(id=settings.id), wanted=[settings.id])
    advice = translatable("Save the table to join as a file of its own.")
    warnings = tuple(
        replace(each, answers=(), advice=advice) if isinstance(each, Doubt) and each.answers else each
        for each in other.warnings
    )
    joined = join(grid, replace(other, warnings=warnings), settings.id, settings.target)
    labels = {name: each for name, each in other.value_labels.items() if name in joined.joined}
    return replace(joined, value_labels=grid.value_labels | labels)
