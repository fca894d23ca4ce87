from dataclasses import replace
from random import Random

import pandas as pd
import pyarrow as pa
import pytest
from msgspec import structs

from rulemine.core.errors import InputError
from rulemine.core.settings import DatabaseSettings, PrepareSettings, TableSettings
from rulemine.sql.dialects import DIALECTS
from rulemine.table.orders.cleaning import summary_query
from rulemine.table.orders.log import open_log
from rulemine.table.sources.engines.relation import Relation
from rulemine.table.sources.engines.source import EngineSource, connect
from tests.databases import SERVERS, database
from tests.engine_sources import ENGINES, stored
from tests.table.orders.recount import RECIPE, frame_of, opened

WANTED = structs.replace(RECIPE, complete=False, products={}, constants=(), next_product="tea")


def log_table(style):
    """One log, with its ids and dates stored in one of the ways that databases have them."""
    random, rows = Random(0), []
    for _ in range(900):
        who = random.randrange(120)
        typed = random.choice([f"{who}", f"{who}.0", f" {who} "]) if who else "n/a"
        item = random.choice(["Tea", "TEA ", "O'Mug", "12.0", None])
        price, units = random.randrange(3000) / 100, random.choice([1.0, 2.0, -1.0, None])
        rows.append((typed, random.randrange(60), price, units, item, f"Region {who % 3}"))
    frame = frame_of(rows)
    when, ids = pd.to_datetime(frame["when"]), pd.to_numeric(frame["who"], errors="coerce")
    if style == "typed":
        frame = frame.assign(who=ids.astype(float) * 1_000_001, when=when, region=ids.astype(float) / 8)
    elif style == "digits":
        frame = frame.assign(who=ids.astype("Int64"), when=when.dt.strftime("%Y%m%d").astype(int))
    else:
        frame = frame.assign(when=when.dt.strftime("%d/%m/%Y"), price=frame["price"].astype(str))
    return frame, pa.Table.from_pandas(frame).replace_schema_metadata()


def rows_of(frame):
    return pa.Table.from_pandas(frame).to_pylist()


@pytest.mark.parametrize("style", ["text", "typed", "digits"])
@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_gives_the_table_that_a_file_gives(engine, style, monkeypatch):
    monkeypatch.setattr("rulemine.table.orders.log._LINES_A_PASS", 400)
    frame, table = log_table(style)
    local = opened(frame, WANTED)
    days = local.cutoffs()
    expected = local.customers(days).frame
    source, name = stored(engine, table)
    with connect(source, replace(DatabaseSettings(), table=name)) as connection:
        log = open_log(Relation.of(connection), WANTED, TableSettings())
        assert rows_of(log.customers(log.cutoffs()).frame) == rows_of(expected)
        assert (log.recipe, log.warnings) == (local.recipe, local.warnings)
        assert len(log.recipe.constants) == 1
        if style == "typed":
            kept = log.customers(days, sample=200)
            assert isinstance(kept, Relation)
            assert (kept.count(), list(kept.fields)) == (len(expected), list(expected.columns))
        if style == "typed" and engine == "parquet":
            EngineSource(kept, len(expected), 200).read(PrepareSettings(target="bought", id="who"), True)


@pytest.mark.parametrize("style", ["text", "typed", "digits"])
@pytest.mark.parametrize("name", ["duckdb", "sqlite", *SERVERS])
def test_the_exported_query_gives_that_table_too(name, style):
    frame, table = log_table(style)
    log, server = opened(frame, WANTED), database(name)
    loaded = server.load(table)
    for as_of in (None, log.last_day - 20):
        expected = rows_of(log.customers([as_of or log.last_day], outcomes=False).frame)
        found = server.run(f"SELECT * FROM ({summary_query(log.recipe, DIALECTS[name], loaded, as_of)}) AS q")
        assert sorted(found, key=lambda row: int(row["who"])) == expected


def test_what_cannot_be_written_faithfully_is_refused():
    with pytest.raises(InputError, match="not been checked"):
        summary_query(RECIPE, DIALECTS["sqlserver"], "orders")
    with pytest.raises(InputError, match="Café"):
        summary_query(structs.replace(RECIPE, products={"Café": "bought_cafe"}), DIALECTS["sqlite"], "orders")
