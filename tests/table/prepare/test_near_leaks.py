"""Columns that give away most of an outcome, or an amount, are left out. Strong honest ones stay."""

import numpy as np
import pandas as pd
import pytest

from tests.errors import refused
from tests.reports import PLAIN, codes, mined, shoppers

FRAME = shoppers(800)
BOUGHT, LUCK = FRAME.bought == "yes", np.random.default_rng(5).random(len(FRAME))
TOTAL = pd.Series(np.random.default_rng(6).gamma(4, 20, len(FRAME)).round(2))


def left_out(frame, target="bought", **options):
    return [each.column for each in mined(frame, target, **PLAIN, **options).warnings if each.code == "leak"]


@pytest.mark.parametrize(
    "column",
    [
        np.where(BOUGHT & (LUCK < 0.6), np.where(LUCK < 0.3, "card", "cash"), None),
        np.where(np.where(BOUGHT, LUCK < 0.95, LUCK < 0.02), "sent", None),
        np.where(BOUGHT & (LUCK < 0.15), "sim", "não"),
        np.where(BOUGHT & (LUCK < 0.2), TOTAL, 0),
        np.where(BOUGHT & (LUCK < 0.9), "customer", "prospect"),
    ],
)
def test_a_column_that_only_the_outcome_fills_in_is_left_out(column):
    assert left_out(FRAME.assign(later=column)) == ["later"]
    assert left_out(FRAME.assign(later=column), include="later") == []


@pytest.mark.parametrize(
    "column", [np.where(BOUGHT, LUCK < 0.7, LUCK < 0.05), BOUGHT & (LUCK < 0.03), ~BOUGHT & (LUCK < 0.3)]
)
def test_a_strong_sign_a_handful_of_rows_and_a_group_that_never_buys_stay(column):
    assert left_out(FRAME.assign(sign=column)) == []


@pytest.mark.parametrize("rows", [40, 800])
def test_a_number_made_from_an_amount_is_left_out_at_any_size(rows):
    frame = FRAME.assign(total=TOTAL, tax=(TOTAL * 0.23).round(2), last_year=TOTAL * (0.7 + 0.6 * LUCK))
    assert left_out(frame[:rows], "total") == ["tax"]


def test_having_bought_gives_away_an_amount_that_is_mostly_zero():
    assert left_out(FRAME.assign(total=TOTAL * BOUGHT), "total") == ["bought"]


@pytest.mark.parametrize("exclude", [(), ("margin",)])
def test_a_worth_made_from_the_amount_is_refused(exclude):
    with refused("'margin' gives the outcome away"):
        mined(
            FRAME.assign(total=TOTAL, margin=TOTAL * 0.3),
            "total",
            value="margin",
            contact_cost=1,
            exclude=exclude,
        )


def clustered(rows=700):
    """Scales of 1 to 10 on which most rows answer 1 or 2 throughout."""
    random = np.random.default_rng(0)
    is_spread = random.random(rows) < 0.35
    answers = np.where(
        is_spread[:, None], random.integers(1, 11, (rows, 7)), random.geometric(0.75, (rows, 7))
    )
    return pd.DataFrame(answers).add_prefix("q").assign(y=is_spread ^ (random.random(rows) < 0.03))


def test_rows_that_cluster_on_coarse_scales_are_no_copies_but_their_copies_are():
    assert "repeated_rows" not in codes(mined(clustered(), "y", **PLAIN))
    assert "repeated_rows" in codes(mined(pd.concat([clustered()] * 2), "y", **PLAIN))


def test_a_classic_algorithm_on_all_rows_takes_copies_as_they_are():
    copies, options = pd.concat([FRAME[:100]] * 4, ignore_index=True), {"algorithm": "c45", "holdout": 0}
    told_apart = mined(copies.assign(row=copies.index), id="row", **options)
    assert mined(copies, **options).report.model.form == told_apart.report.model.form


def test_a_column_filled_in_for_most_of_the_outcome_and_few_others_is_left_out():
    reason = np.where(np.where(BOUGHT, LUCK < 0.65, LUCK < 0.015), "gift", None)
    assert left_out(FRAME.assign(later=reason)) == ["later"]
    assert not left_out(FRAME.assign(sooner=np.where(np.where(BOUGHT, LUCK < 0.65, LUCK < 0.1), "ad", None)))


@pytest.mark.parametrize("formula", ["a + b", "a - b", "a * b", "a / b"])
def test_the_terms_of_the_outcome_are_left_out(formula):
    frame = FRAME.drop(columns="bought").assign(a=TOTAL, b=(1 + 90 * LUCK).round(2))
    exact = frame.eval(formula).round(2)
    assert sorted(left_out(frame.assign(total=exact), "total")) == ["a", "b"]
    noise = np.random.default_rng(7).normal(0, exact.std() / 2, len(frame))
    assert not left_out(frame.assign(total=exact + noise), "total")


DAYS = (pd.Timestamp("2024-01-01") + pd.to_timedelta(TOTAL.round(), "D")).dt.strftime("%Y-%m-%d")


@pytest.mark.parametrize(("cells", "code"), [(DAYS, "9999-12-31"), (TOTAL, -1)])
def test_a_code_for_not_yet_hides_no_leak_and_goes_with_its_column(cells, code):
    frame = FRAME.assign(ended=cells.where(BOUGHT & (LUCK < 0.6), code))
    result = mined(frame, "bought", **PLAIN)
    assert [each.column for each in result.warnings if each.code == "leak"] == ["ended"]
    assert not [each.name for each in result.report.model.columns if "ended" in each.name and not each.reason]
    assert not left_out(frame, include=["ended"])


def test_a_column_that_is_nearly_all_blank_is_no_leak_of_an_amount():
    assert left_out(FRAME.assign(y=TOTAL, quoted=TOTAL[:40]), "y") == []
