import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rulemine.core.orders import OrderRecipe
from tests.real_tables import FOLDER
from tests.table.orders.recount import (
    CELLS,
    LINES,
    RECIPE,
    START,
    assert_matches,
    day,
    frame_of,
    opened,
    recount,
)

RECIPES = [
    RECIPE,
    replace(RECIPE, next_product="tea"),
    replace(RECIPE, quantity=None, constants=()),
    replace(RECIPE, amount=None),
    OrderRecipe("who", "when", horizon=1, complete=True),
]
REAL = {
    "retail": OrderRecipe("CustomerID", "InvoiceDate", "UnitPrice", "Quantity", "Description"),
    "cdnow": OrderRecipe("customer_id", "date", "dollar_value"),
}


@pytest.mark.slow
@given(LINES, st.sampled_from(RECIPES), st.integers(15, 38))
def test_a_recount_matches_every_column(rows, recipe, offset):
    frame, days = frame_of(rows), [day(START) + offset - 10, day(START) + offset]
    found = opened(frame, recipe).customers(days).frame
    assert list(found.columns[:2]) == ["who", "as_of"]
    for cutoff in days:
        own = found[found["as_of"].map(day) == cutoff].drop(columns="as_of")
        assert_matches(own, recount(frame, recipe, cutoff))


@pytest.mark.slow
@given(LINES, st.lists(CELLS, max_size=30), st.integers(0, 30))
def test_lines_after_the_cutoff_change_no_input(rows, others, offset):
    past = [row for row in rows if row[1] is not None and row[1] <= offset]
    future = [(who, offset + 1 + (when or 0), *rest) for who, when, *rest in others]
    wanted, cutoff = replace(RECIPE, complete=False, products={}, constants=()), day(START) + offset
    first, second = (opened(frame_of(each), wanted) for each in (rows, future + past))
    tables = [
        log.customers([cutoff]).frame.drop(columns=["bought", "lapsed", "spend"]) for log in (first, second)
    ]
    assert first.recipe == second.recipe
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_sums_do_not_depend_on_the_order_of_the_lines():
    frame = frame_of([("ann", n % 7, 0.1 + n * 1000.01, 1.0, "Tea", None) for n in range(500)])
    spends = {
        opened(frame.sample(frac=1, random_state=seed), RECIPE)
        .customers([day(START) + 9])
        .frame["total_spend"][0]
        for seed in range(4)
    }
    assert spends == {124_751_297.5}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_a_recount_matches_on_real_logs(name):
    path = FOLDER / "data" / "orders" / f"{name}.csv.gz"
    if not path.exists():
        pytest.skip(f"{name}.csv.gz is not available")
    log = opened(path, REAL[name])
    cutoff = log.cutoffs()[-1]
    found = log.customers([cutoff]).frame
    assert_matches(found, recount(pd.read_csv(path, dtype="string"), log.recipe, cutoff))
    constants = [each.name for each in log.recipe.constants]
    assert (len(found), constants) == {"retail": (3_370, ["Country"]), "cdnow": (23_570, [])}[name]
