"""Durations, partitions and odd dates read the same in a report as in `score`."""

from datetime import date, timedelta

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from rulemine.core.options import Options
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.profiling import profile
from rulemine.table.prepare.pipeline import profile_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.chunks import ChunkReader
from rulemine.table.sources.engines.source import open_engine, stream_rows
from tests.databases import SERVERS, database
from tests.engine_sources import stored
from tests.errors import refused
from tests.reading import read_table
from tests.table.read.plain import contents


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table(columns), path)


def for_report(source, **options):
    return pa.concat_tables(stream_rows(str(source), Options(**options))).to_pydict()


def for_score(source, **options):
    return pa.concat_tables(
        each.cells for each in ChunkReader(str(source), Options(**options), [])
    ).to_pydict()


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_in_a_folder_is_in_days_as_in_its_file(tmp_path, unit):
    write(tmp_path / "a.parquet", wait=pa.array([123_456_789_012, -7_001, 0], pa.duration(unit)))
    alone = read_table(tmp_path / "a.parquet", Options()).columns["wait"].values.tolist()
    write(tmp_path / "b.parquet", wait=[timedelta(hours=36), None])
    assert for_report(tmp_path) == {"wait": [*alone, 1.5, None]}


@pytest.mark.parametrize("read", [for_report, for_score])
class TestPartitions:
    def test_a_folder_above_the_table_adds_nothing(self, tmp_path, read):
        write(tmp_path / "run=7" / "day=2" / "sales" / "a.parquet", run=[1, 2])
        assert read(tmp_path / "run=7" / "day=2" / "sales") == {"run": [1, 2]}

    def test_a_files_own_column_wins(self, tmp_path, read):
        write(tmp_path / "run=7" / "a.parquet", Run=[1, 2])
        assert read(tmp_path) == read(tmp_path / "run=7") == {"Run": [1, 2]}

    def test_a_folder_fills_in_for_a_file_without_the_column(self, tmp_path, read):
        write(tmp_path / "plan=a" / "0.parquet", n=[1], plan=["own"])
        write(tmp_path / "plan=b" / "0.parquet", n=[2])
        assert read(tmp_path) == {"n": [1, 2], "plan": ["own", "b"]}

    def test_names_and_values_are_decoded(self, tmp_path, read):
        for number, value in enumerate(["007", "S%C3%A3o%2FP", "__HIVE_DEFAULT_PARTITION__"]):
            write(tmp_path / f"regi%C3%A3o={value}" / "0.parquet", filename=[number])
        assert read(tmp_path) == {"filename": [0, 1, 2], "região": ["007", "São/P", None]}


def test_a_query_compares_partitions_as_numbers_and_dates(tmp_path):
    for number in (9, 10):
        write(tmp_path / f"batch={number}" / f"day=2024-01-{number:02}" / "0.parquet", n=[number])
    query = "SELECT n FROM data WHERE batch > 9 AND day > DATE '2024-01-01'"
    assert for_report(tmp_path, query=query) == {"n": [10]}


@pytest.mark.parametrize("engine", ["duckdb", SERVERS[0]])
def test_intervals_are_days_and_infinite_dates_are_blank(engine):
    source = database(engine).address if engine == "postgresql" else stored(engine, pa.table({"n": [1]}))[0]
    query = """
        SELECT d::DATE AS day, d::TIMESTAMP AS moment, i::INTERVAL AS wait
        FROM (VALUES ('infinity', '36 hours'), ('-infinity', '1 year 1 month'), ('2024-01-31', NULL))
        AS v (d, i)"""
    cells = for_score(source, query=query)
    assert cells["day"] == [None, None, date(2024, 1, 31)]
    assert cells["moment"][:2] == [None, None]
    assert cells["wait"][::2] == ["36:00:00", None]
    many = f"SELECT q.* FROM ({query}) AS q, generate_series(1, 200) AS g"
    for options in (Options(query=many), Options(query=many, sample=200)):
        with open_engine(source, options) as remote:
            day, _, wait = profile_source(remote, options).profiles
        assert (day.missing, wait.kind, wait.low, wait.high) == (400, "number", 1.5, 395.25)
        scored = type_for_model(read_grid(pd.DataFrame(cells), Options()), Options(), [wait])
        assert contents(scored) == {"wait": [1.5, 395.25, None]}


@pytest.mark.parametrize("engine", ["duckdb", SERVERS[0]])
def test_an_intervals_text_gives_the_days_that_its_engine_counts(engine):
    source = database(engine).address if engine == "postgresql" else stored(engine, pa.table({"n": [1]}))[0]
    waits = [
        "0 days",
        "-36 hours",
        "-1 day 2 hours",
        "-14 months",
        "3 years 1 day 00:00:01.000007",
        "2 months",
    ]
    query = " UNION ALL ".join(f"SELECT INTERVAL '{each}' AS wait" for each in waits)
    with open_engine(source, Options(query=query)) as remote:
        learned = remote.read(Options(), False).table.columns["wait"]
    grid = read_grid(pd.DataFrame(for_score(source, query=query)), Options())
    assert contents(type_for_model(grid, Options(), [profile(learned)])) == {"wait": learned.values.tolist()}


@pytest.mark.parametrize("start", [4_200, 13_000, 300_000])
def test_a_damaged_duckdb_file_is_not_said_to_be_open(tmp_path, start):
    path = tmp_path / "locked.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE t AS SELECT hash(range) AS n FROM range(100000)")
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"x" * (len(content) - start))
    with refused("whole"):
        for_report(path, table="t")
