import re
from datetime import date
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from msgspec.structs import replace

from rulemine.core.errors import InputError
from rulemine.core.model import Profile
from rulemine.core.order_columns import plain_names
from rulemine.core.orders import Constant, OrderRecipe
from rulemine.table.orders.hint import looks_like_log
from rulemine.table.orders.rfm import rfm_scores
from tests.table.orders.recount import START, day, frame_of, opened

SAMPLE = Path(__file__).parents[3] / "sample_data" / "orders.csv"
WANTED = OrderRecipe("Customer", "date", "total", product="product")


def spanning(days, horizon=90):
    frame = frame_of([("ann", 0, 1, 1, None, None), ("ann", days, 1, 1, None, None)])
    return opened(frame, OrderRecipe("who", "when", horizon=horizon))


def test_a_formatted_file_is_read_as_any_other(tmp_path):
    (tmp_path / "log.csv").write_text(
        "id;dia;valor\n00004;31/01/2024 23:59;R$ 1.234,50\n00004;01/02/2024 00:01;R$ 10,00\n"
        "17850.0;01/02/2024 09:00;R$ 5,00\n17850;01/02/2024 10:00;R$ 2,25\n17850;02/02/2024 10:00;\n"
        ";02/02/2024 10:00;R$ 1,00\nguest;02/02/2024 10:00;R$ 1,00\n9;;R$ 1,00\n"
    )
    log = opened(tmp_path / "log.csv", OrderRecipe("id", "dia", "valor"), blank=(("id", "Guest"),))
    table = log.customers([log.last_day]).frame
    assert table[["id", "orders", "total_spend"]].to_numpy().tolist() == [
        ["00004", 2, 1244.5],
        ["17850", 2, 7.25],
    ]
    assert table["lapsed"].isna().all()
    assert (log.first_day, log.lines) == (day(date(2024, 1, 31)), 8)
    assert [(each.code, each.column, each.values["count"]) for each in log.warnings] == [
        ("skipped_rows", "id", 2),
        ("skipped_rows", "dia", 1),
        ("stray_values", "valor", 1),
    ]
    assert (log.recipe.date_order, log.recipe.formatted) == ("day first", ("valor",))


@pytest.mark.parametrize(("days", "expected"), [(225, [45, 135]), (360, [180, 270]), (900, [720, 810])])
def test_learning_ends_where_checking_starts(days, expected):
    assert [each - day(START) for each in spanning(days).cutoffs()] == expected


@pytest.mark.parametrize(("days", "as_of"), [(224, None), (30, None), (400, day(START) + 380)])
def test_a_short_log_names_the_longest_horizon_that_fits(days, as_of):
    with pytest.raises(InputError, match="too short") as raised:
        spanning(days).cutoffs(as_of)
    fitting = int(re.search(r"--horizon (\d+)", raised.value.with_flags)[1])
    assert len(spanning(days, fitting).cutoffs(as_of)) >= 2
    with pytest.raises(InputError):
        spanning(days, fitting + 1).cutoffs(as_of)


def test_a_saved_recipe_gives_a_later_log_the_same_columns():
    log = opened(SAMPLE, WANTED)
    first = log.customers(log.cutoffs()[:1]).frame
    assert log.recipe.constants == (Constant("channel", "channel"),)
    assert next(iter(log.recipe.products.items())) == ("House blend", "bought_house_blend")
    assert set(first.columns) - set(plain_names(log.recipe)) == {"customer", "channel"}
    saved = msgspec.json.decode(msgspec.json.encode(log.recipe), type=OrderRecipe)
    later = opened(pd.read_csv(SAMPLE, dtype=str).tail(5).rename(columns=str.upper), saved)
    assert list(later.customers([later.last_day]).frame.columns) == list(first.columns)
    assert later.recipe == log.recipe


def test_a_coupon_is_no_constant_and_a_taken_name_is_not_reused():
    frame = pd.DataFrame(
        {"id": list("aabb"), "day": ["2024-01-01", "2024-01-05"] * 2, "orders": list("xxyy")}
    )
    log = opened(frame.assign(coupon=["new", None] * 2), OrderRecipe("id", "day"))
    assert log.complete_recipe(log.last_day).constants == (Constant("orders", "orders_2"),)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"next_product": "Grindr"}, "Did you mean 'Grinder'"),
        ({"next_product": "Mug", "product": None}, "needs the products"),
        ({"amount": "totl"}, "Did you mean 'total'"),
        ({"amount": "channel"}, "should hold numbers"),
        ({"quantity": "total"}, "both name 'total'"),
    ],
)
def test_a_wrong_option_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        opened(SAMPLE, replace(WANTED, **change)).complete_recipe(day(START) + 100)


def test_rfm_adds_fifths_and_keeps_ties_together():
    assert rfm_scores([50, 40, 30, 20, 10], [1, 2, 3, 4, 5], [5, 6, 7, 8, 9]).tolist() == [3, 6, 9, 12, 15]
    assert rfm_scores([9, 9, 9, 9, 1], [1, 1, 1, 1, 1]).tolist() == [6, 6, 6, 6, 8]


@pytest.mark.parametrize(
    ("name", "distinct", "kind", "expected"),
    [
        ("CustomerID", 300, "date", True),
        ("customer", 300, "date", True),
        ("customer_id", 990, "date", False),
        ("customer_age", 60, "date", False),
        ("customer_id", 300, "number", False),
    ],
)
def test_what_looks_like_a_log(name, distinct, kind, expected):
    profiles = [Profile(name, "number", 1000, 0, distinct), Profile("when", kind, 1000, 0, 200)]
    assert looks_like_log(profiles) is expected
