"""Numbers that are not amounts, and amounts that must stay so. All tables are synthetic."""

import io
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from rulemine.core.model import read_as
from rulemine.core.options import Options
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.kind_warnings import special_codes
from rulemine.table.columns.profiling import profile
from rulemine.table.read.reading import read_grid
from tests.table.read.plain import codes, contents, kinds, one_column

DAYS = [date(2022, 1, 3) + timedelta(days=11 * step) for step in range(40)] * 2
PACKED = [f"{day:%Y%m%d}" for day in DAYS]
UNIX = [int(datetime(day.year, day.month, day.day, 15, tzinfo=UTC).timestamp()) for day in DAYS]
SERIALS = [(day - date(1899, 12, 30)).days for day in DAYS]
IDS = [31_000_000 + step % 25 for step in range(100)]
ZIPS = [60_601 + 37 * (step % 25) for step in range(100)]


def later(cells, known):
    grid = read_grid(pd.DataFrame({known.name: cells}), Options())
    return type_for_model(grid, Options(), [known])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("OrderDate", PACKED),
        ("x", PACKED),
        ("closed", [each + "093000" for each in PACKED]),
        ("created_at", UNIX),
        ("last_login", [each * 1000 for each in UNIX]),
        ("cliente desde", SERIALS),
        ("data_cadastro", SERIALS),
        ("Data da compra", SERIALS),
        ("created_time", UNIX),
    ],
)
def test_dates_written_as_numbers(read, name, cells):
    table = read(one_column(cells, name))
    assert (contents(table)[name], codes(table)) == ([day.isoformat() for day in DAYS], ["doubtful_kind"])
    assert table.warnings[0].message.endswith(
        f"2022-01-03'. If they are amounts, give --kind '{name}=number'."
    )
    # The exported SQL cannot compare them with a date, and says so.
    assert table.columns[name].formatted
    assert contents(later(cells[:1], profile(table.columns[name]))) == {name: ["2022-01-03"]}


def test_a_zero_among_packed_dates_is_a_blank(read):
    table = read(one_column([0, *PACKED], "signup"))
    assert (contents(table)["signup"][:2], codes(table)) == (
        [None, "2022-01-03"],
        ["stray_values", "doubtful_kind"],
    )


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("CampaignId", IDS),
        ("store_id", [1, 2, 3, 4] * 9),
        ("Billing Zip", [f"{each}.0" for each in ZIPS]),
        ("Postal Code", [f"{each:,}" for each in ZIPS]),
        ("Office Phone", ["5.51198E+12", "5.52197E+12", "5.53199E+12"] * 9),
        ("Branch Number", ZIPS),
        ("cod_loja", [1, 2, 3, 4] * 9),
    ],
)
def test_codes_are_categories(read, name, cells):
    table = read(one_column(cells, name))
    assert kinds(table)[name] == "category"
    # 60,601 was never one number.
    assert codes(table) == ["doubtful_kind"] * (name != "Postal Code")
    assert kinds(read(one_column(cells, name), kind={name: "number"}, decimal="."))[name] == "number"


def test_a_code_matches_however_excel_spells_it_later(read):
    known = profile(read(one_column(ZIPS, "zip")).columns["zip"])
    assert contents(later(["60,601", "60601.0", "6.0601E+04"], known)) == {"zip": ["60601"] * 3}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("phone_calls", [0, 1, 2, 3, 7] * 9),
        ("mobile", [120, 340, 560] * 9),
        ("households_in_zip", ZIPS),
        ("median_income_zip", ZIPS),
        ("lines of code", ZIPS),
        ("children_number", [0, 1, 2, 3] * 9),
        ("salary", SERIALS),
        ("spend_since_signup", SERIALS),
        ("revenue", UNIX),
        ("last_year_turnover", UNIX),
        ("miles_since_service", SERIALS),
        ("signup_bonus", SERIALS),
        ("data_limit", [15_000, 20_000, 50_000] * 9),
        ("mobile_data", [each * 1_234_567 for each in range(1, 60)]),
        ("plan", [9, 19, 49, 99] * 9),
        ("percentile", list(range(100)) * 2),
        ("opinion", [-2, -1, 0, 1, 2, 3] * 9),
        ("celsius", list(range(-3, 30)) * 4),
    ],
)
def test_an_amount_stays_one_with_no_warning(read, name, cells):
    table = read(one_column(cells, name))
    assert (contents(table)[name], codes(table)) == (cells, [])


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("renewal", SERIALS, "date"),
        ("x", UNIX, "date"),
        ("Campaign", IDS, "category"),
        ("last_year_volume", UNIX, "date"),
        ("steps_since_launch", SERIALS, "date"),
        ("followers_at_signup", SERIALS, "date"),
        ("data_cap", [15_000, 20_000, 50_000] * 9, "date"),
        ("cod_orders", list(range(30)) * 3, "category"),
    ],
)
def test_a_doubt_keeps_the_numbers_and_names_the_option(read, name, cells, kind):
    table = read(one_column(cells, name))
    assert (contents(table)[name], codes(table)) == (cells, ["doubtful_kind"])
    assert f"--kind '{name}={kind}'" in table.warnings[0].message
    settled = read(one_column(cells, name), kind={name: kind})
    assert (kinds(settled)[name], codes(settled)) == (kind, [])


@pytest.mark.parametrize(("name", "cells"), [("OrderDate", [20220131, 20220201]), ("zip", [60601, 94110])])
def test_a_model_goes_on_reading_the_number_that_it_learned(name, cells):
    assert contents(later(cells, read_as(name, "number"))) == {name: cells}


@pytest.mark.parametrize(
    ("real", "odd"),
    [
        (range(18, 80), ["999"]),
        (range(1, 6), ["98", "99"]),
        (range(1, 300), ["-1"]),
        (range(25), ["-9", "-8"]),
        (range(-20, 35), ["-999"]),
        (DAYS, ["1900-01-01", "9999-12-31"]),
        (DAYS, ["1970-01-01"]),
    ],
)
def test_codes_for_not_known_are_found_unless_they_are_blanked(read, real, odd):
    text = one_column([*real, *real, *odd * 10])
    assert special_codes(read(text).columns["x"]) == odd
    blanked = read(text, blank={"x": odd}).columns["x"]
    assert (blanked.blanks.sum(), special_codes(blanked)) == (10 * len(odd), [])


def test_no_birth_lies_in_the_future(read):
    years = [1922, 1925, 1929, *range(1931, 2004, 3)]
    cells = [f"31/12/{year % 100:02}" for year in years]
    table = read(one_column(cells, "Birth date"))
    assert (contents(table)["Birth date"], codes(table)) == ([f"{year}-12-31" for year in years], [])
    assert contents(later(["31/12/23", "31/12/05"], profile(table.columns["Birth date"]))) == {
        "Birth date": ["1923-12-31", "2005-12-31"]
    }
    # A model that learned the years as Excel has them scores as it always did.
    expiry = read(one_column(cells, "expiry")).columns["expiry"]
    old = profile(type(expiry)("dob", expiry.values, "date"))
    assert contents(later(["31/12/22"], old)) == {"dob": ["2022-12-31"]}
    assert codes(read(one_column(["1980-01-31", "2090-01-31"], "dob"))) == ["doubtful_kind"]


@pytest.mark.parametrize("swapped", [True, False])
def test_dates_that_excel_half_swapped(read, swapped):
    cells = [date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in DAYS]
    pd.DataFrame({"day": cells if swapped else [*DAYS, *cells], "n": 1}).to_excel(
        book := io.BytesIO(), index=False
    )
    assert codes(read(book.getvalue())) == ["doubtful_kind"] * swapped


def test_thousands_and_millions(read):
    cells = ["$20K", "$1.2M", "$950", "-$3.5k", "$2bn"]
    assert contents(read(one_column(cells)))["x"] == [20_000, 1_200_000, 950, -3_500, 2e9]
    assert contents(read(one_column([f"{n}K" for n in range(1, 30)])))["x"] == list(np.arange(1, 30) * 1000)
    assert contents(later(["20K"], read_as("x", "number"))) == {"x": [20_000]}
    for names in (["5K", "10K"], ["3M", "6M", "12M"]):
        assert contents(read(one_column(names)))["x"] == names


def test_lists_of_choices(read):
    choices = ["1,4", "2", "2,3", "1,2"]
    assert contents(read(pd.DataFrame({"q": choices, "spend": ["1.5"] * 4})))["q"] == choices
    assert kinds(read(one_column([*choices * 20, "1,2,4"])))["x"] == "category"
    assert codes(read(one_column(choices))) == ["doubtful_kind"]
    few = ["1,2", "2,4", "1", "3"]
    assert codes(read(one_column(few))) == ["doubtful_kind"]
    survey = "ResponseId,Q1\nResponse ID,Which channels?\n" + "".join(
        f'R_{each[::2]},"{each}"\n' for each in few
    )
    assert contents(read(survey))["Q1"] == few
    stars = read(pd.DataFrame({"q": ["3,5", "4", "4,5"], "spend": ["1.5"] * 3}))
    assert (contents(stars)["q"], codes(stars)) == ([3.5, 4, 4.5], [])
