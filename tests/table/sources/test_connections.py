"""Opening sources, and failing clearly."""

import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet

from rulemine.core.errors import InputError, MachineError
from rulemine.core.options import Options
from rulemine.table.prepare.pipeline import profile_source
from rulemine.table.sources.engines.source import open_engine
from tests.databases import SERVERS, database, free_port, new_name
from tests.engine_sources import stored
from tests.errors import refused

TABLE = pa.table({"plan": ["basic", "max", "max"], "bill": [1.5, 2.5, None]})
DATABASES = ["duckdb", *SERVERS]


def look(source, **options):
    """The name, the rows and the columns."""
    with open_engine(str(source), Options(**options)) as remote:
        survey = profile_source(remote, Options(**options))
        return remote.name, survey.rows, [profile.name for profile in survey.profiles]


def test_a_folder_is_read_with_its_partitions_and_without_unfinished_work(tmp_path):
    folder = tmp_path / "sales [2024]"
    for part in ("region=north", "region=south", "_temporary"):
        (folder / part).mkdir(parents=True)
        parquet.write_table(TABLE.select([1, 0] if "south" in part else [0, 1]), folder / part / "0.parquet")
    (folder / "_SUCCESS").touch()
    assert look(folder) == ("sales [2024]", 6, ["plan", "bill", "region"])


def test_a_pattern_is_named_after_its_folder_and_can_be_queried():
    folder, _ = stored("parquet", TABLE)
    assert look(f"{folder}/*.parquet")[:2] == (Path(folder).name, 3)
    assert look(folder, query="FROM data WHERE plan = 'max'")[1] == 2


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("a.csv", "", "no Parquet files"),
        ("a.csv", "*.csv", "a.csv, which is not Parquet"),
        ("a.parquet", "*.parquet", "a.parquet"),
        ("a.duckdb", "a.duckdb", "Cannot open"),
        ("a.duckdb", "b.duckdb", "There is no file"),
    ],
)
def test_files_that_are_not_what_they_seem(tmp_path, name, source, message):
    (tmp_path / name).write_text("plan,bill\nbasic,1\n")
    with refused(message):
        look(tmp_path / source)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_duckdb_file_is_left_as_it_was():
    source, table = stored("duckdb", TABLE)
    with duckdb.connect(source) as writer:
        writer.execute("CREATE SEQUENCE numbers")
        with pytest.raises(MachineError, match="open elsewhere"):
            look(source, table=table)
    before = Path(source).read_bytes()
    with refused("read-only"):
        look(source, query="SELECT nextval('numbers') AS n")
    assert look(source, table=table)[1] == 3
    assert Path(source).read_bytes() == before


@pytest.mark.parametrize("engine", DATABASES)
def test_tables_and_queries(engine):
    source, table = stored(engine, TABLE)
    named = f'"{table}"' if engine != "spark" else table.replace('"', "`")
    assert look(source, query=f"SELECT plan FROM {named} WHERE plan LIKE 'm%' -- note\n;") == (
        "query",
        2,
        ["plan"],
    )
    for options, message in [
        ({}, "--table NAME or --query SQL"),
        ({"table": "nowhere"}, "no table 'nowhere'"),
        ({"query": f"SELECT * FROM {named} WHERE bill > 9"}, "gives no rows"),
        ({"query": f"SELECT nothing FROM {named}"}, "refused the query.*nothing"),
        ({"query": "SELECT FROM WHERE 1 +"}, "refused the query"),
    ]:
        with refused(message):
            look(source, **options)


def test_a_wrong_table_gets_the_nearest_name():
    with refused("Did you mean 'order'"):
        look(stored("duckdb", TABLE)[0], table="orders")


@pytest.mark.parametrize(
    "query", ["DELETE FROM t", "SELECT 1; DROP TABLE t", "SELECT 1) AS a, (SELECT 2", "SELECT 'a", ";"]
)
def test_only_one_select_is_sent(query):
    with refused("--query"):
        look(stored("parquet", TABLE)[0], query=query)


@pytest.mark.parametrize(
    ("source", "module", "extra"),
    [
        ("a.duckdb", "duckdb", "duckdb"),
        ("postgresql://127.0.0.1/a", "psycopg", "postgresql"),
        ("sc://127.0.0.1", "pyspark.sql.connect.session", "spark"),
    ],
)
def test_a_missing_extra_names_its_install_command(monkeypatch, source, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MachineError, match=rf'pip install "\.\[{extra}\]"'):
        look(source, table="t")


@pytest.mark.parametrize(
    ("address", "failure"),
    [
        ("postgresql://ana:hunter2@127.0.0.1:{port}/crm", MachineError),
        ("postgresql+psycopg://ana@127.0.0.1:{port}/crm?password=hunter2", MachineError),
        ("postgresql://ana:x@hunter2@127.0.0.1:{port}/crm", InputError),
        ("postgresql://ana:hunter2%zz@127.0.0.1:{port}/crm", InputError),
        ("mysql://ana:hunter2@127.0.0.1:{port}/crm", InputError),
        pytest.param("sc://127.0.0.1:{port}/;token=hunter2", MachineError, marks=pytest.mark.engine),
        pytest.param("sc://127.0.0.1:{port}/x;token=hunter2", InputError, marks=pytest.mark.engine),
    ],
)
def test_a_failed_connection_shows_no_password(address, failure):
    with pytest.raises(failure) as raised:
        look(address.format(port=free_port()), table="t")
    assert "hunter2" not in raised.value.with_flags
    assert raised.value.__cause__ is None
    assert "\n" not in raised.value.with_flags


@pytest.mark.engine
class TestPostgresql:
    def test_nothing_can_be_written(self):
        server, sequence = database("postgresql"), new_name()
        server.connection.execute(f"CREATE SEQUENCE {sequence}")
        with refused("read-only"):
            look(server.address, query=f"SELECT nextval('{sequence}') AS n")

    def test_a_job_sees_one_snapshot(self):
        source, table = stored("postgresql", TABLE)
        with open_engine(source, Options(table=table)) as remote:
            database("postgresql").connection.execute(f"DELETE FROM {table}")
            assert profile_source(remote, Options()).rows == 3

    def test_a_long_key_is_never_rounded(self):
        with refused("would lose its last digits"):
            look(database("postgresql").address, query="SELECT 10000000000000000001::NUMERIC AS key")

    def test_a_lost_connection(self):
        source, table = stored("postgresql", TABLE)
        with open_engine(f"{source}?application_name={table}", Options(table=table)) as remote:
            database("postgresql").run(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                f"WHERE application_name = '{table}'"
            )
            with pytest.raises(MachineError, match="connection to PostgreSQL was lost"):
                profile_source(remote, Options())

    @pytest.mark.parametrize("sample", [200, 1_000])
    def test_its_own_types(self, sample):
        query = """
            SELECT md5(n::TEXT)::UUID AS key, ARRAY[n % 3] AS list, ('{"a": ' || n % 2 || '}')::JSON AS json,
              (CASE WHEN n % 5 = 0 THEN 'NaN' ELSE n::TEXT END)::NUMERIC(9, 2) / 8 AS ratio,
              (CASE WHEN n % 5 = 0 THEN 'NaN' ELSE '1.25' END)::NUMERIC(9, 2) AS price,
              CASE WHEN n % 5 = 0 THEN 'infinity' ELSE DATE '2024-01-01' + n END AS day,
              (n % 4)::CHAR(3) || 'x' AS code
            FROM generate_series(1, 600) AS n"""
        options = Options(query=query, sample=sample)
        with open_engine(database("postgresql").address, options) as remote:
            found = [
                (each.kind, each.missing, each.distinct) for each in profile_source(remote, options).profiles
            ]
        assert found == [
            *[("id", 0, 600), ("category", 0, 3), ("category", 0, 2), ("number", 120, 480)],
            *[("number", 120, 1), ("date", 120, 480), ("category", 0, 4)],
        ]
