"""An Arrow table as a source that stays in each engine."""

from contextlib import contextmanager
from dataclasses import replace

import duckdb
from pyarrow import parquet

from rulemine.table.sources.engines.source import open_engine
from tests.databases import SERVERS, database, new_name, scratch

ENGINES = ["parquet", "duckdb", *SERVERS]


def stored(engine, table):
    """The TABLE to name, and the --table that goes with it."""
    path = scratch() / new_name()
    if engine == "parquet":
        path.mkdir()
        half = len(table) // 2
        parquet.write_table(table[:half], path / "a.parquet")
        parquet.write_table(table[half:], path / "b.parquet")
        return str(path), None
    if engine == "duckdb":
        with duckdb.connect(f"{path}.duckdb") as connection:
            connection.from_arrow(table).create("order")
        return f"{path}.duckdb", "order"
    return database(engine).address, database(engine).load(table)


@contextmanager
def opened(engine, table, options):
    source, name = stored(engine, table)
    with open_engine(source, replace(options, table=name)) as remote:
        yield remote
