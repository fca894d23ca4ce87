"""A table read by the kinds that a saved model knows."""

from types import SimpleNamespace

import pandas as pd
import pytest

from rulemine.core.model import Profile
from rulemine.core.options import Options
from rulemine.core.target import Target
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.profiling import new_categories
from rulemine.table.prepare.examples import examples_for
from rulemine.table.read.reading import read_grid
from tests.errors import refused
from tests.table.read.plain import codes, contents


def known(name, kind, *values, reason=None):
    return Profile(name, kind, 0, 0, 0, reason, dict.fromkeys(values, 1))


def typed(source, needed, optional=()):
    return type_for_model(read_grid(source, Options(), as_typed=True), Options(), needed, optional)


def test_columns_take_the_models_names_and_kinds_in_any_convention(saved):
    path = saved("SPEND ;zip;since;other;bad\n1.234;1234;01/02/2024;2,5;31/12/2024\n;99;;;x\n")
    needed = [known("Spend", "number"), known("zip", "category", "01234", "99"), known("since", "date")]
    with refused("'since' is ambiguous"):
        typed(path, needed)
    path.write_text(path.read_text().replace(";x", ";"))
    assert contents(typed(path, needed)) == {
        "Spend": [1234, None],
        "zip": ["01234", "99"],
        "since": ["2024-02-01", None],
    }


@pytest.mark.parametrize(
    ("profile", "cells", "expected"),
    [
        (known("x", "category", "1", "2", "3+"), [1.0, None, 2.0], ["1", None, "2"]),
        (known("x", "category", "FALSE", "TRUE"), [1, 0], ["TRUE", "FALSE"]),
        (known("x", "category", "7"), ["007", "7"], ["007", "7"]),
        (known("x", "category", "a"), [None, None], [None, None]),
        (known("x", "number"), [True, False], [1, 0]),
        (known("x", "number"), ["007", "NA"], [7, None]),
        (known("x", "number"), pd.Categorical([3, 4]), [3, 4]),
        (known("x", "number"), [None, None], [None, None]),
        (known("x", "date"), [45322, None], ["2024-01-31", None]),
        (known("x", "date"), [None, None], [None, None]),
    ],
)
def test_a_column_saved_as_another_type(profile, cells, expected):
    table = typed(pd.DataFrame({"x": cells}), [profile])
    assert (contents(table)["x"], table.columns["x"].kind, codes(table)) == (expected, profile.kind, [])


def test_all_missing_columns_are_listed_at_once():
    needed = [known(name, "number") for name in ("tenure", "a", "spend")]
    with refused(r"'tenure', 'spend'\. Did you mean 'tenur'"):
        typed(pd.DataFrame({"a": [1], "tenur": [1]}), needed)


def test_an_unreadable_column_matters_only_if_it_is_needed():
    frame = pd.DataFrame({"a": range(5), "b": list("vwxyz")})
    assert list(typed(frame, [known("a", "number")], [known("b", "number"), known("c", "date")]).columns) == [
        "a"
    ]
    with refused("'b' should hold numbers"):
        typed(frame, [known("b", "number")])


def test_new_categories_are_counted():
    plan = known("plan", "category", "Basic", "Plus")
    (warning,) = new_categories(
        [plan], typed(pd.DataFrame({"plan": ["BASIC", "max", "max", "go", None]}), [plan])
    )
    assert (warning.code, warning.column, warning.values) == (
        "new_category",
        "plan",
        {"count": 3},
    )


def test_a_later_outcome_takes_the_models_classes():
    model = SimpleNamespace(target=Target("y", ("0", "1"), 1), weight="w", columns=(), key=None)
    profiles = [known("y", "number", reason="target"), known("w", "number", reason="weight")]
    examples, _ = examples_for(
        typed(pd.DataFrame({"y": ["TRUE", "", "true"], "w": [2, 3, 4]}), [], profiles), model
    )
    assert (list(examples.outcome), list(examples.weights)) == ([1, 1], [2, 4])
    with refused("holds '2', but the model knows only '0', '1'"):
        examples_for(typed(pd.DataFrame({"y": [2], "w": [1]}), [], profiles), model)
    with refused("lacks the model's weight"):
        examples_for(typed(pd.DataFrame({"y": [1]}), [], profiles), model)


def test_a_missing_column_may_be_a_second_tables():
    with refused("Columns of a second table need --join"):
        typed(pd.DataFrame({"age": [30]}), [known("tickets", "number")])
