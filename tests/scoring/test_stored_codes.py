"""The exported SQL on codes and amounts that a database stores in another type than the model's table did."""

from decimal import Decimal

import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from rulemine.scoring.statements import scoring_query
from rulemine.sql.dialects import DIALECTS
from tests.databases import MYSQL, SERVERS, database, new_name
from tests.scoring.test_query import assert_agrees_with_score, branch_for_each, cut_at, run

CODES = ["7", "00420", "12345678", "999999999999999", "2.5"]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", *SERVERS, MYSQL])
@pytest.mark.parametrize("kind", [pa.decimal128(18, 2), pa.decimal128(38, 9), pa.float64()], ids=str)
def test_codes_stored_with_decimals(dialect, kind):
    cells = pa.array([*map(Decimal, [*CODES, "70"]), None], pa.decimal128(18, 2)).cast(pa.string()).cast(kind)
    assert assert_agrees_with_score(dialect, branch_for_each(CODES), pa.table({"x": cells})) == [*range(7)]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", *SERVERS])
def test_formatted_amounts_stop_the_query_and_stray_words_do_not(dialect):
    for amount in ("$67.00", "R$ 1.234,50", "12%", "1,234.5"):
        with pytest.raises(Exception, match="Store this formatted text as a number"):
            run(dialect, cut_at(50), pa.table({"x": ["3", amount]}))
    assert run(dialect, cut_at(50), pa.table({"x": ["3", "67", "unknown", "-", "1-2"]}))[1] == [0, 1, 2, 2, 2]


@pytest.mark.engine
def test_postgresql_money():
    server, name = database("postgresql"), new_name()
    server.connection.execute(f"CREATE TABLE {name} AS SELECT UNNEST(ARRAY[-70, 1067.5, NULL])::MONEY AS x")
    rows = server.run(scoring_query(cut_at(50), DIALECTS["postgresql"], name))
    assert [row["score"] for row in rows] == [0, 1, 2]


def test_snowflake_takes_a_stored_date_before_its_text():
    query = scoring_query(cut_at(19_000, kind="date"), DIALECTS["snowflake"], "t")
    readings = sqlglot.parse_one(query, "snowflake").find(exp.Coalesce)
    assert readings.this.sql("snowflake") == 'CAST(AS_DATE(TO_VARIANT(t."x")) AS DATE)'
    assert ["TIMESTAMP" in each.sql("snowflake") for each in readings.expressions] == [True] * 3 + [False]
