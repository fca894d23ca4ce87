from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rulemine.core.table import NumberColumn, TextColumn, day_to_date
from rulemine.learn.growth.coding import Binning, code_column
from rulemine.learn.growth.rounding import midpoint, roundest, roundest_day

finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (6, 7, 6),
        (0, 1, 0),
        (-3, 40, 0),
        (49_870.12, 50_112.4, 50_000),
        (12, 87, 50),
        (0.061, 0.072, 0.07),
        (2.41, 2.49, 2.45),
        (-7.5, -2.2, -5),
        (-1, 0, -1),
        (9, 10, 9),
    ],
)
def test_the_cut_is_the_roundest_number_in_the_gap(low, high, cut):
    assert roundest(low, high) == cut


@given(finite, finite)
@example(-1.7e308, 1.7e308)
@example(1e308, 1.7e308)
@example(5e-324, 1e-323)
@example(0.3, 0.1 + 0.2)
def test_a_cut_parts_any_two_numbers(one, other):
    low, high = sorted((one, other))
    if low < high:
        assert low <= roundest(low, high) < high
        assert low <= midpoint(low, high) < high


@given(st.integers(1, 10**5), st.integers(1, 3000))
def test_no_number_in_the_gap_has_fewer_digits(cents, gap):
    def last_digit(number):
        return Decimal(repr(number)).normalize().as_tuple().exponent

    cut = roundest(cents / 100, (cents + gap) / 100)
    assert last_digit(cut) >= max(last_digit(each / 100) for each in range(cents, cents + gap))


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        ("2023-11-20", "2024-02-10", "2023-12-31"),
        ("2024-02-10", "2024-05-05", "2024-03-31"),
        ("2024-02-10", "2024-03-01", "2024-02-29"),
        ("2024-02-10", "2024-02-11", "2024-02-10"),
        ("2024-01-31", "2024-02-20", "2024-01-31"),
    ],
)
def test_dates_are_cut_at_the_end_of_a_year_quarter_or_month(low, high, cut):
    days = [float((date.fromisoformat(each) - date(1970, 1, 1)).days) for each in (low, high)]
    assert day_to_date(roundest_day(*days)).isoformat() == cut


SHAPES = {
    "even": lambda random, rows: random.uniform(-5, 5, rows).round(2),
    "skewed": lambda random, rows: random.lognormal(0, 6, rows),
    "mostly zero": lambda random, rows: random.exponential(50, rows) * (random.random(rows) < 0.1),
    "capped": lambda random, rows: np.minimum(random.normal(100, 30, rows), 90),
    "few": lambda random, rows: random.choice([0.1, 0.3, 0.1 + 0.2, 7], rows),
    "extreme": lambda random, rows: random.uniform(-1, 1, rows) * 1.7e308,
    "constant": lambda random, rows: np.ones(rows),
    "blank": lambda random, rows: np.full(rows, np.nan),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [600, 40_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_bins_agree_with_the_cuts_between_them(shape, rows):
    values = SHAPES[shape](np.random.default_rng(0), rows)
    values[::9] = np.nan
    coded = code_column(NumberColumn("x", values), Binning(50))
    known = ~np.isnan(values)
    cuts = [coded.cut(bin, bin + 1) for bin in range(1, coded.size - 1)]
    assert coded.size <= 51
    assert (coded.bins[~known] == 0).all()
    assert (coded.bins[known] == 1 + (values[known, None] > np.array(cuts)).sum(axis=1)).all()
    assert set(coded.bins[known]) == set(range(1, coded.size))


def test_a_value_that_fills_many_quantiles_gets_a_bin_to_itself():
    for shape, bin, value in (("mostly zero", 1, 0), ("capped", -1, 90)):
        coded = code_column(NumberColumn("x", SHAPES[shape](np.random.default_rng(0), 5000)), Binning(20))
        assert coded.low[bin] == coded.high[bin] == value


def test_rare_values_share_a_bin_and_absent_ones_get_none():
    labels = tuple(f"v{i:03}" for i in range(100))
    codes = np.array([1] * 50 + [2] * 20 + list(range(10, 100)) + [-1])
    coded = code_column(TextColumn("x", codes, labels), Binning(values=255))
    assert (coded.labels, coded.pooled) == (("v001", "v002"), True)
    assert np.bincount(coded.bins).tolist() == [1, 50, 20, 90]
