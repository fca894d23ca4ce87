"""Conditions pick the rows that a database picks, and all else is refused in one line."""

import sqlite3
from contextlib import closing, suppress

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from rulemine.core.conditions import conditions_in
from rulemine.core.errors import InputError, option
from rulemine.core.matching import Matcher
from rulemine.core.model import FORMAT_2_SPELLINGS, TEXT_SPELLINGS, read_as
from rulemine.core.table import NumberColumn, TextColumn
from rulemine.sql.conditions import ColumnSql, holds
from rulemine.sql.dialects import DIALECTS, column_named, render
from rulemine.sql.parsing import parse_condition
from tests.errors import refused
from tests.random_conditions import conditions, tables, typed_columns

NAMES = ["order", "group", "left", "default", "date", "end", "show", "região", "2nd", "in", "a b"]
CODES = np.array([0, 1, 1, -1])
COLUMNS = {
    column.name: column
    for column in [
        NumberColumn("tenure", np.array([-1, 0, 12, np.nan])),
        NumberColumn("senior", np.array([0, 1, 1, np.nan])),
        NumberColumn("key", np.arange(4.0), "id"),
        NumberColumn("joined", np.array([19752, 19753, 19754, np.nan]), "date"),
        TextColumn("Contract", CODES, ("Monthly", "One year")),
        TextColumn("zip", CODES, ("01234", "1.0"), "id"),
        TextColumn("flag", CODES, ("False", "True")),
        TextColumn("note", CODES, ("a -- b; /*", "Kid’s")),
        *(NumberColumn(name, np.arange(4.0)) for name in NAMES),
    ]
}


def parse(text, columns=COLUMNS):
    return parse_condition(text, columns, columns.__getitem__, option("where"))


def picked(text, columns=COLUMNS, rows=4):
    return np.flatnonzero(Matcher(columns, rows).holds(parse(text, columns).predicate)).tolist()


def exported(found, dialect):
    tests = conditions_in(found.predicate)
    readings = {
        p.name: ColumnSql(p, [t for t in tests if t.column == p.name], dialect) for p in found.columns
    }

    def test(condition):
        reading = readings[condition.column]
        return reading.test(condition, reading.clean(column_named(condition.column, dialect)))

    return render(holds(found.predicate, test), dialect)


def rows_where(database, text):
    return [row for (row,) in database.execute(f"SELECT n FROM t WHERE {text} ORDER BY n").fetchall()]


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect() as database:
        yield database


@settings(max_examples=150)
@given(text=conditions(), table=tables())
def test_a_condition_picks_the_rows_that_a_database_picks(duck, text, table):
    rows, columns = len(table["plan"]), typed_columns(table)
    duck.register("cells", pa.table({"n": range(rows), **table}))
    duck.execute("CREATE OR REPLACE TABLE t AS FROM cells")
    expected = rows_where(duck, text)
    assert picked(text, columns, rows) == expected
    assert rows_where(duck, exported(parse(text, columns), DIALECTS["duckdb"])) == expected
    with closing(sqlite3.connect(":memory:")) as lite:
        lite.execute('CREATE TABLE t (n, spend, "last order", plan)')
        days = [day and str(day) for day in table["last order"]]
        cells = zip(range(rows), table["spend"], days, table["plan"], strict=True)
        lite.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", cells)
        assert rows_where(lite, exported(parse(text, columns), DIALECTS["sqlite"])) == expected


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("tenure >= 0", [1, 2]),
        ("tenure<0", [0]),
        ("tenure>=-1", [0, 1, 2]),
        ("NOT tenure = 0", [0, 2]),
        ("tenure = '12'", [2]),
        ("tenure IN (0,12)", [1, 2]),
        ("senior = TRUE", [1, 2]),
        ("CONTRACT = ' one YEAR'", [1, 2]),
        ("zip = 01234", [0]),
        ("zip = 1234", [0]),
        ("zip = 1", [1, 2]),
        ("flag = TRUE", [1, 2]),
        ("flag <> 1", [0]),
        ("joined < '2024-01-31'", [0]),
        ("DATE '2024-01-31' <= joined", [1, 2]),
        ("note IN ('a -- b; /*', 'Kid’s')", [0, 1, 2]),
        ('"in" = 1 OR\r\n"A B" = 2', [1, 2]),
        ("NOT " * 4001 + "tenure = 0", [0, 2]),
        *((f"{name.upper()} > 2", [3]) for name in NAMES[:-3]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ways_to_write_a_condition(text, rows):
    assert picked(text) == rows


def test_the_filter_says_how_to_read_its_columns():
    text = "key > 1 AND zip = 1234 OR joined IS NULL AND contract <> 'monthly'"
    assert parse(text).text == text
    older = tuple(each for each in TEXT_SPELLINGS if each in FORMAT_2_SPELLINGS)
    assert parse(text).columns == (
        structs.replace(read_as("key", "number"), spellings=older),
        read_as("zip", "category", values=["01234"]),
        structs.replace(read_as("joined", "date"), spellings=older),
        read_as("Contract", "category", values=["Monthly"]),
    )


def test_the_cut_below_zero_is_no_subnormal():
    assert parse("tenure >= 0").predicate.above <= -2.23e-308


@pytest.mark.parametrize(
    "text",
    [
        "tenure = 5 OR tenure < 1 AND (" * 12 + "tenure <> -1" + ")" * 12,
        f"tenure IN ({', '.join(map(str, range(-3000, 1, 2)))})",
    ],
    ids=["deep", "long"],
)
def test_the_largest_conditions_still_run_in_sqlite(text):
    with closing(sqlite3.connect(":memory:")) as lite:
        lite.execute("CREATE TABLE t (n, tenure)")
        lite.executemany("INSERT INTO t VALUES (?, ?)", enumerate([-1, 0, 12, None]))
        assert rows_where(lite, exported(parse(text), DIALECTS["sqlite"])) == picked(text) == [1]


REFUSALS = {
    "empty": (" ", "is empty"),
    "unknown column": ("key > 1 AND tenur > 1", r"character 13 \(tenur > 1\).*Did you mean 'tenure'"),
    "unknown value": ("Contract = 'One yaer'", "character 12.*Did you mean 'One year'"),
    "blank as a value": ("Contract = ''", "IS NULL"),
    "order of categories": ("Contract < 'Monthly'", "no order"),
    "between categories": ("Contract BETWEEN 'a' AND 'b'", "no order"),
    "equals null": ("tenure = NULL", "IS NULL"),
    "null in a list": ("tenure NOT IN (1, NULL)", "IS NULL"),
    "is true": ("flag IS TRUE", "write ="),
    "double-quoted value": ('Contract = "One year"', "single quotes. Write 'One year'"),
    "unquoted value": ("Contract = One year", "single quotes.*'One year'"),
    "unquoted list": ("Contract IN (One year)", "single quotes"),
    "single-quoted name": ("'tenure' > 1", "both sides are values"),
    "name with a space": ("a b > 1", 'double quotes: "a b"'),
    "name that starts with a digit": ("2nd > 1", 'double quotes: "2nd"'),
    "reserved name": ("in > 1", 'double quotes: "in"'),
    "backticks": ("`tenure` > 1", "double quotes"),
    "curly value": ("Contract = ‘One year’", "curly"),
    "curly name": ("“a b” > 1", "curly"),
    "half curly": ("Contract = 'One year’", "curly"),
    "open quote": ("Contract = 'One", "character 12.*not closed"),
    "function": ("lower(Contract) = 'monthly'", "functions"),
    "function as a value": ("joined < now()", "functions"),
    "arithmetic": ("tenure * 2 > 1", "arithmetic"),
    "arithmetic on a value": ("tenure > 2 - 1", "arithmetic"),
    "like": ("Contract NOT LIKE 'One%'", "patterns"),
    "subquery": ("tenure = (SELECT 1)", "query"),
    "subquery as a list": ("tenure IN (SELECT key FROM t)", "query"),
    "line comment": ("tenure > 1 -- AND key = 1", "comment"),
    "block comment": ("tenure /* x */ > 1", "comment"),
    "open comment": ("tenure > 1 /* x", "comment"),
    "statements": ("tenure > 1; SELECT 1", "one condition"),
    "two columns": ("tenure > senior", "two columns"),
    "ambiguous date": ("joined > '01/02/2024'", "year-month-day"),
    "unquoted date": ("joined > 2024-01-31", "year-month-day"),
    "impossible date": ("joined > '2024-02-30'", "year-month-day"),
    "time of day": ("joined > '2024-01-31 12:00'", "year-month-day"),
    "decimal comma": ("tenure > 1,5", "point for decimals"),
    "quoted decimal comma": ("tenure > '1,5'", "point for decimals"),
    "thousands in a list": ("tenure IN (1,000)", "between thousands"),
    "truth for an amount": ("tenure = TRUE", "holds numbers"),
    "huge number": ("tenure < 1e999", "size"),
    "tiny number": ("tenure < 1e-999", "size"),
    "reversed between": ("tenure BETWEEN 5 AND 1", "lower value first"),
    "gap in a list": ("tenure IN (1,,2)", "expected a value"),
    "chained signs": ("1 < tenure < 5", "expected AND, OR"),
    "column alone": ("flag", "at the end: expected ="),
    "open bracket": ("(tenure > 1", "closing bracket"),
    "the word where": ("WHERE tenure > 1", "Leave out"),
    "depth": ("(" * 5000 + "tenure > 1" + ")" * 5000, "deep"),
    "length": ("tenure > 1 OR " * 5000, "characters"),
    "line break": ("Contract = 'a\nb'", "no value 'a b'"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_refusal(fault, caplog):
    text, message = REFUSALS[fault]
    with refused(f"^--where.*{message}") as caught:
        parse(text)
    assert "\n" not in caught.value.with_flags
    assert not caplog.records


PIECES = [
    *"()',\"-+.;<>=*/\\{#’\n\0 ",
    "tenure",
    "zip",
    "NOT",
    "IN",
    "AND",
    "IS",
    "NULL",
    "DATE",
    "1",
    "1e",
    "0x",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["", " "]))
def test_any_text_is_parsed_or_refused(pieces, gap):
    for start in ("", "tenure > ", "zip IN ("):
        with suppress(InputError):
            assert parse(start + gap.join(pieces)).columns
