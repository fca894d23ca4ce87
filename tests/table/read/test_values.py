import unicodedata

import pytest

from tests.errors import refused
from tests.table.read.plain import codes, contents, kinds, one_column, values

NUMBERS = [
    (["1.234,56", "7"], [1234.56, 7]),
    (["1,234.56", "1,000"], [1234.56, 1000]),
    (["1 234,56", "1\xa0000", "2\u202f000"], [1234.56, 1000, 2000]),
    (["1'234.5", "12,34,567"], [1234.5, 1234567]),
    (["1.234.567", "1.234"], [1234567, 1234]),
    (["1.234", "0.125"], [1.234, 0.125]),
    (["1,234", "1234,567"], [1.234, 1234.567]),
    (["R$ 10", "R$ 1.234", "-R$ 5", "R$ -6", "R$ -"], [10, 1234, -5, -6, 0]),
    (["$10", "$1,234", "($5)", "$(6)"], [10, 1234, -5, -6]),
    (["10 €", "2,5 €"], [10, 2.5]),
    (["12%", "7.3 %", "0"], [0.12, 0.073, 0]),
    (["(5)", "5-", "−5", "+5", "５"], [-5, -5, -5, 5, 5]),
    (["1.5E+03", "2e-2", ".5", "3."], [1500, 0.02, 0.5, 3]),
    (["1,5E+03", "2"], [1500, 2]),
    (["36 months", "1 month"], [36, 1]),
    (["1", "", "  ", "N/A", "NULL", "-", "#N/A", "#DIV/0!", "NA", "None", "?"], [1] + [None] * 10),
]
DATES = [
    ["2024-01-31", "2024-02-01"],
    ["2024/1/31", "2024.02.01"],
    ["31/01/2024", "01/02/2024"],
    ["1/31/24", "2/1/24"],
    ["31-01-2024 23:59", "01-02-2024 00:00:01"],
    ["1/31/2024 11:59:00 PM", "2/1/2024 1:00 am"],
    ["2024-01-31T23:30:00-03:00", "2024-02-01 00:10:00.123Z"],
    ["31 January 2024", "1st Feb 2024"],
    ["Jan 31, 2024", "Thursday, February 1, 2024"],
    ["31-Jan-24", "01FEB2024"],
    ["31 de janeiro de 2024", "1º de fevereiro de 2024"],
    ["31/jan./2024", "quinta-feira, 1 de fev. de 2024"],
    ["2024-01-31", "2024-02"],
]
CATEGORIES = [
    ["00123", "00124", "98765"],
    ["1", "2", "3", "4+", "4+"] * 3 + ["1"] * 40,
    ["NA", "EU", "None"],
    ["3G", "4G", "5G"],
    ["2 days", "3 months", "2 days", "3 months"],
    ["1.2.3", "1.2.10"],
    ["2011-12", "2012-13", "2013-14"],
    ["may", "jun"],
    ["12345678901234567890", "12345678901234567891"],
]


@pytest.mark.parametrize(("cells", "expected"), NUMBERS, ids=lambda each: str(each[0]))
def test_numbers(read, cells, expected):
    table = read(one_column(cells))
    assert (contents(table)["x"], codes(table)) == (expected, [])


@pytest.mark.parametrize("cells", DATES, ids=lambda cells: cells[1])
def test_dates(read, cells):
    column = read(one_column(cells)).columns["x"]
    assert (column.kind, values(column)) == ("date", ["2024-01-31", "2024-02-01"])


@pytest.mark.parametrize("cells", CATEGORIES, ids=lambda cells: cells[0])
def test_what_only_looks_like_a_number_or_a_blank_is_a_category(read, cells):
    assert contents(read(one_column(cells)))["x"] == cells


def test_a_name_that_says_percent_keeps_the_number_as_written(read):
    assert contents(read(one_column(["12%", "7%"], "discount_pct")))["discount_pct"] == [12, 7]


def test_two_digit_years_turn_where_excel_turns(read):
    dates = contents(read(one_column(["31/12/29", "01/01/30", "15/06/60"])))["x"]
    assert dates == ["2029-12-31", "1930-01-01", "1960-06-15"]


def test_day_numbers_are_dates_by_name_or_by_option(read):
    table = read("signup_date,income,paid\n45322,45322,20240131\n45323.75,45323,45323\n", kind="paid=date")
    days = ["2024-01-31", "2024-02-01"]
    assert contents(table) == {"signup_date": days, "income": [45322, 45323], "paid": days}


@pytest.mark.parametrize(
    ("cell", "message", "option", "expected"),
    [
        ("1.234", r"'x'.*'1\.234' could be 1\.234 or 1234.*--decimal", {"decimal": ","}, 1234),
        ("1,234", r"'x'.*'1,234' could be 1234 or 1\.234.*--decimal", {"decimal": ","}, 1.234),
        (
            "01/02/2024",
            "'x'.*1 February 2024 or 2 January 2024.*--day-first",
            {"day_first": True},
            "2024-02-01",
        ),
        ("01/02/2024", "--month-first", {"month_first": True}, "2024-01-02"),
        ("01/02/2024", "ambiguous", {"kind": "x=category"}, "01/02/2024"),
        ("01/02/2024", "ambiguous", {"exclude": "X"}, "01/02/2024"),
    ],
)
def test_an_ambiguous_column_is_refused_until_an_option_settles_it(read, cell, message, option, expected):
    with refused(message):
        read(one_column([cell]))
    assert contents(read(one_column([cell]), **option))["x"] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x;y\n1.234;2,5\n", 1234),
        ("x;y\n1.234;2.5\n", 1.234),
        ("x,y\n1.234,2\n", 1.234),
        ('x,y\n"1,234",2\n', 1234),
        ('x,y\n"1,234","2,5"\n', 1.234),
        ("x;y\n01/02/2024;31/12/2024\n", "2024-02-01"),
        ("x;y\n01/02/2024;12/31/2024\n", "2024-01-02"),
        ("x;y\n01.02.2024;a\n", "2024-02-01"),
        ("x;y\n02/02/2024;a\n", "2024-02-02"),
    ],
)
def test_the_rest_of_the_file_settles_a_column(read, text, expected):
    assert contents(read(text))["x"] == [expected]


def test_columns_that_disagree_settle_only_themselves(read):
    assert contents(read("a;b\n1,5;2.5\n")) == {"a": [1.5], "b": [2.5]}
    with refused("'x' is ambiguous"):
        read("a;b;x\n1,5;2.5;1.234\n")


@pytest.mark.parametrize("cells", [["1.5", "2,5"], ["31/01/2024", "01/31/2024"]])
def test_a_column_in_two_conventions_is_refused(read, cells):
    with refused("in two ways"):
        read(one_column(cells))


def test_evidence_far_down_a_column_counts(read):
    table = read(one_column(["1.234"] * 3000 + ["1.5"]))
    assert set(contents(table)["x"]) == {1.234, 1.5}
    assert contents(read(one_column(["12"] * 3000 + ["007"])))["x"][-1] == "007"


@pytest.mark.parametrize(
    ("strays", "message"),
    [
        (["unknown", "unknown", "ask"], "3. For example: 'unknown'"),
        (["inf", "-inf"], "2. For example:"),
        (["1e999"], "1. For example:"),
        (["2,5"], "1. For example: '2,5'"),
        (["refused"] * 60, "60. For example: 'refused'"),
    ],
)
def test_stray_words_become_blanks_with_a_warning(read, strays, message):
    numbers = [n + 0.5 for n in range(100)]
    table = read(one_column(numbers + strays))
    assert contents(table)["x"] == numbers + [None] * len(strays)
    assert codes(table) == ["stray_values"]
    assert message in table.warnings[0].message


def test_an_impossible_date_is_a_stray(read):
    table = read(one_column([f"2024-01-{day}" for day in range(10, 30)] + ["2024-02-30", "0000-00-00"]))
    assert contents(table)["x"][-3:] == ["2024-01-29", None, None]
    assert "not dates became blanks: 1" in table.warnings[0].message


def test_spellings_are_one_category_shown_in_the_commonest(read):
    decomposed = unicodedata.normalize("NFD", "SÃO")
    cells = ["YES", "YES", "Yes", "Yes ", " Yes", "yes", "São", "São", decomposed, "", "  "]
    assert contents(read(one_column(cells)))["x"] == ["Yes"] * 6 + ["São"] * 3 + [None] * 2


@pytest.mark.parametrize("pair", [("São", "Sao"), ("a b", "a\xa0b"), ("O'Neil", "O’Neil"), ("max", "max.")])
def test_near_twins_stay_apart_with_a_warning(read, pair):
    table = read(one_column(pair))
    assert (contents(table)["x"], codes(table)) == (list(pair), ["similar_values"])


def test_signs_that_matter_raise_no_warning(read):
    assert codes(read(one_column(["A+", "A-", "A", "<10", ">10"]))) == []


def test_kind_overrules(read):
    table = read("zip,code,n\n1000,007,1\n2000.0,008,2\n", kind=["ZIP=category", "code=number", "n=id"])
    assert kinds(table) == {"zip": "category", "code": "number", "n": "id"}
    assert contents(table) == {"zip": ["1000", "2000"], "code": [7, 8], "n": [1, 2]}


@pytest.mark.parametrize(
    ("kind", "message"),
    [("x=number", "should hold numbers"), ("x=date", "should hold dates"), ("z=id", "no column")],
)
def test_a_kind_that_cannot_be(read, kind, message):
    with refused(message):
        read(one_column("abcde"), kind=kind)


def test_percentages_beside_bare_numbers_are_refused(read):
    with refused(r"'discount' has both '\d+%' and '\d+'"):
        read("discount,plan\n5%,a\n10%,b\n10,a\n15,b\n")
