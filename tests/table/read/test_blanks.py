"""Values that are said to mean "not known"."""

import pandas as pd
import pytest

from rulemine.core.options import Options
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.profiling import profile
from rulemine.table.read.reading import read_grid
from tests.errors import refused
from tests.table.read.plain import contents, one_column


@pytest.mark.parametrize(
    ("cells", "typed", "expected", "kept"),
    [
        (["999,999.0", "12.5", "999999"], "999999", [None, 12.5, None], ("999999",)),
        (["999.999,00", "1.250"], "999.999", [None, 1250], ("999999",)),
        (["-1", "3"], "-1.0", [None, 3], ("-1",)),
        (["$9,999", "$5"], "$9,999", [None, 5], ("9999",)),
        (["31/12/9999", "01/02/2024"], "31/12/9999", [None, "2024-02-01"], ("9999-12-31",)),
        (["01/01/1900", "13/02/2024"], "1 Jan 1900", [None, "2024-02-13"], ("1900-01-01",)),
        (["1900-01-01", "2024-02-13"], "19000101", [None, "2024-02-13"], ("1900-01-01",)),
        (["Unknown", "pro", "UNKNOWN "], "unknown", [None, "pro", None], ("unknown",)),
        (["99.0", "pro"], "99", [None, "pro"], ("99.0",)),
        (["refused", "refused", "1", "2"], "Refused", [None, None, 1, 2], ()),
    ],
)
def test_a_value_is_blank_in_any_spelling_and_in_every_later_table(read, saved, cells, typed, expected, kept):
    table = read(one_column(cells), blank=[f"X={typed}"])
    known = profile(table.columns["x"])
    assert (contents(table)["x"], known.blank_values) == (expected, kept)
    later = type_for_model(read_grid(saved(one_column(cells)), Options()), Options(), [known])
    assert contents(later)["x"] == expected


def test_stored_values(read):
    frame = pd.DataFrame({"n": [-9, 4, -8], "code": [2**60 + 1, 0, 2**60 + 3], "flag": [True, False, True]})
    assert contents(read(frame, blank={"n": ["-9", "-8"], "code": "0", "flag": "false"})) == {
        "n": [None, 4, None],
        "code": [str(2**60 + 1), None, str(2**60 + 3)],
        "flag": ["True", None, "True"],
    }


def test_a_wrong_column_and_an_ambiguous_date_are_refused(read):
    with refused("Did you mean 'mark'"):
        read(one_column(["1"]), blank=["marc=1"])
    with refused("YYYY-MM-DD"):
        read(one_column(["2024-01-31"]), blank=["x=01/02/1900"])


@pytest.mark.parametrize(
    ("cells", "matching", "other"),
    [
        (["1.5", "999.0", "3"], "999", "99"),
        (["1.5", "Unknown", "3"], "unknown", "unknwon"),
        (["basic", "Not sure", "plus"], "not sure", "unsure"),
        (["31/01/2024", "01/01/1900"], "1900-01-01", "1900-01-02"),
    ],
)
def test_a_value_that_matches_no_cell_is_named(read, cells, matching, other):
    (warning,) = read(one_column(cells), blank={"x": [matching, other]}).warnings
    assert (warning.code, warning.column) == ("special_codes", "x")
    assert warning.message.startswith(f"No cell of 'x' is '{other}'")
