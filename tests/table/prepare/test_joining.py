"""A join keeps the first table as it is, and says what did not match."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulemine.core.warnings import CODES, JobWarning
from rulemine.table.columns.grid import Grid
from rulemine.table.prepare.joining import join
from tests.errors import refused

LONG = 1234567890123456789012345
# The cells of each list are one key, and differ from those of every other.
SPELLINGS = [
    ["17850", "17850.0", " 17850.00 ", 17850, 17850.0, Decimal("17850.0")],
    ["7", 7, 7.0],
    ["007", " 007"],
    ["1.5", 1.5],
    ["ab-1", "ab-1 "],
    ["AB-1"],
    ["é", "e\u0301"],
    ["É"],
    ["zé@example.com", "ZÉ@Example.com "],
    [str(LONG), LONG, Decimal(LONG), f"{LONG}.0"],
    [str(LONG + 1), LONG + 1],
]
KEYS = [(key, cell) for key, cells in enumerate(SPELLINGS) for cell in cells]
KEYS += [(None, cell) for cell in (None, "", " ", "N/A", np.nan)]


@pytest.fixture(autouse=True)
def registered_code(monkeypatch):
    monkeypatch.setitem(CODES, "unmatched_keys", "keys that are in only one of the joined tables")


def first(**columns):
    return Grid("a.csv", pd.DataFrame(columns))


def second(**columns):
    return Grid("b.csv", pd.DataFrame(columns))


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(KEYS), max_size=12), st.lists(st.sampled_from(KEYS), max_size=5))
def test_the_join_agrees_with_a_search_row_by_row(own, theirs):
    table = first(id=pd.Series([cell for _, cell in own], dtype=object))
    other = second(id=pd.Series([cell for _, cell in theirs], dtype=object), row=range(len(theirs)))
    own, theirs = ([key for key, _ in side] for side in (own, theirs))
    expected = [theirs.index(key) if key is not None and key in theirs else None for key in own]
    if any(theirs.count(key) > 1 for key in theirs if key is not None):
        with refused("multiply rows"):
            join(table, other, "id")
    elif all(row is None for row in expected):
        with refused("is in both tables"):
            join(table, other, "id")
    else:
        joined = join(table, other, "id")
        assert cells(joined.frame["row"]) == expected
        pd.testing.assert_series_equal(joined.frame["id"], table.frame["id"])
        for name, side, rest in (("a.csv", own, theirs), ("b.csv", theirs, own)):
            counted = sum(
                each.values["count"] for each in joined.warnings if each.values.get("table") == name
            )
            assert counted == sum(key is None or key not in rest for key in side)


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series([17850, 7, None], dtype=kind)
        for kind in ("float64", "float32", "Int64", "category", "int64[pyarrow]", "double[pyarrow]", object)
    ]
    + [pd.Series([Decimal(17850), Decimal(7), None], dtype=pd.ArrowDtype(pa.decimal128(30, 2)))],
    ids=lambda keys: str(keys.dtype),
)
def test_stored_numbers_match_their_text_but_not_with_leading_zeros(keys):
    joined = join(first(id=keys), second(ID=["007", "17850.0", ""], x=["a", "b", "c"]), "Id")
    assert cells(joined.frame["x"]) == ["b", None, None]


def test_the_first_table_and_the_added_cells_stay_as_they_are():
    frame = pd.DataFrame({"id": ["b", "c", "b"], "n": [1, 2, 3]}, index=[5, 5, 2])
    other = second(id=["a", "b"], big=[1, 2**60 + 1], flag=[False, True], tags=[[], [1]], day=pd.Timestamp(0))
    joined = join(Grid("a.csv", frame, conventions={"separator": ";"}), other, "id")
    pd.testing.assert_frame_equal(joined.frame[["id", "n"]], frame)
    assert list(frame) == ["id", "n"]
    assert cells(joined.frame["big"]) == [2**60 + 1, None, 2**60 + 1]
    assert cells(joined.frame["flag"]) == [True, None, True]
    assert joined.joined == {"big", "flag", "tags", "day"}
    assert (joined.name, joined.conventions) == ("a.csv", {"separator": ";"})
    assert [each.message for each in joined.warnings] == [
        "Rows of 'a.csv' whose 'id' is not in 'b.csv': 1 of 3. Their added columns are blank. "
        "For example: 'c'.",
        "Rows of 'b.csv' whose 'id' is not in 'a.csv': 1 of 2. They were not used. For example: 'a'.",
    ]


def test_a_shared_name_is_kept_by_the_first_table():
    layout = JobWarning("layout", "A title row was passed over.")
    other = Grid("b.csv", pd.DataFrame({"id": [1], "Age": [2], "age_joined": [3]}), (layout,))
    joined = join(first(id=[1], age=[1]), other, "id")
    assert joined.frame.to_dict("records") == [{"id": 1, "age": 1, "Age_joined_2": 2, "age_joined": 3}]
    assert joined.warnings[0] == layout
    assert joined.warnings[1].message.endswith("The one from 'b.csv' is named 'Age_joined_2'.")


def test_exact_copies_of_a_row_count_once():
    joined = join(first(id=[1]), second(id=[1, 1], x=[[2], [2]], y=[None, None]), "id")
    assert joined.frame["x"].tolist() == [[2]]
    assert not joined.warnings


def test_a_repeated_key_is_refused():
    with refused("--join: 'b.csv' has several rows with the 'id' '2', which differ in 'x'"):
        join(first(id=[1]), second(id=[1, 2, 2], x=[1, 2, 3]), "id")


def test_a_missing_key_column_is_refused():
    with refused("--id, to join 'b.csv'.*Did you mean 'customerid'"):
        join(first(customer_id=[1]), second(customerid=[1]), "customer_id")


def test_no_match_is_refused_with_a_key_from_each_side():
    with refused("'a.csv' has keys such as '007', and 'b.csv' has keys such as '7'"):
        join(first(id=["", "007"]), second(id=[7], x=[1]), "id")


def test_a_key_that_was_rounded_when_stored_is_refused():
    with refused("lose the last digits"):
        join(first(id=[float(2**53 + 1)]), second(id=[2**53], x=[1]), "id")


def test_arrow_string_views_are_joined():
    views = pd.arrays.ArrowExtensionArray(pa.array(["a", "b", "b"], pa.string_view()))
    joined = join(first(id=["b", "c"]), second(id=views, x=views), "id")
    assert cells(joined.frame["x"]) == ["b", None]
