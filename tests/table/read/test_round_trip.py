"""Random tables, written in random conventions, read back as the values that went in."""

import csv
import gzip
import io
import json
import zipfile
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulemine.core.errors import InputError
from rulemine.core.options import Options
from rulemine.table.columns.cells import Cells
from rulemine.table.columns.numbers import plain_numbers, read_numbers
from tests.reading import read_table
from tests.table.read.plain import contents

WORDS = ["basic", "São Paulo", "a,b", "x;y", 'say "hi"', "two\nlines", "ação|não", "tab\there", "None", "R&D"]
PORTUGUESE = ["jan", "fev", "mar", "abr", "mai", "jun", "jul", "ago", "set", "out", "nov", "dez"]
CELLS = {
    "amount": st.decimals(-(10**7), 10**7, places=2),
    "ratio": st.decimals(0, 20, places=3),
    "count": st.integers(-5000, 5000).map(Decimal),
    "day": st.dates(date(1931, 1, 1), date(2029, 12, 31)),
    "created_at": st.dates(date(1996, 1, 1), date(2029, 12, 31)),
    "budget": st.integers(1, 50_000).map(lambda hundreds: Decimal(100 * hundreds)),
    "word": st.sampled_from(WORDS),
    "zip": st.integers(0, 9999).map("{:05}".format),
}
BARE_NUMBERS = st.tuples(
    st.sampled_from(["", "-", "+"]),
    st.sampled_from(["0", "7", "07", "123", "1234"]),
    st.sampled_from(["", ".5", ",5", ".000", ".125", ",125", ".1250"]),
    st.sampled_from(["", "", "e-1"]),
).map("".join)
DATE_FORMS = {
    "%Y-%m-%d": {},
    "%Y-%m-%dT13:05:00": {},
    "%d/%m/%Y": {"day_first": True},
    "%d-%m-%y": {"day_first": True},
    "%m/%d/%Y 1:05 PM": {"month_first": True},
    "%d.%m.%Y": {},
    "%b %d, %Y": {},
    "%Y%m%d": {},
    "%Y/%m/%d 1:05:00 PM GMT+5:30": {},
    "unix": {},
    "%d de {month} de %Y": {},
}


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 12))
    names = draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, unique=True))
    table = {name: draw(st.lists(st.none() | CELLS[name], min_size=rows, max_size=rows)) for name in names}
    return table | {"churn": draw(st.lists(st.sampled_from(["Sim", "Não"]), min_size=rows, max_size=rows))}


@st.composite
def styles(draw):
    marks = [(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]
    choices = {
        "marks": marks,
        "money": ["", "R$ " if draw(st.booleans()) else "€"],
        "brackets": [False, True],
        "dates": list(DATE_FORMS),
        "blank": ["", " ", "N/A", "NULL", "-", "#N/A"],
        "separator": list(",;\t|"),
        "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
        "line_end": ["\n", "\r\n"],
        "encoding": ["utf-8", "utf-8-sig", "utf-16"],
        "title": ["", "Customers, by month\n\n"],
        "pack": [bytes, gzip.compress, zipped],
    }
    return {name: draw(st.sampled_from(options)) for name, options in choices.items()}


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as package:
        package.writestr("table.csv", content)
    return packed.getvalue()


def written(cell, name, style):
    if cell is None:
        return style["blank"]
    if isinstance(cell, date) and style["dates"] == "unix":
        return str((cell - date(1970, 1, 1)).days * 86_400 + 47_100) if name == "created_at" else str(cell)
    if isinstance(cell, date):
        return cell.strftime(style["dates"]).format(month=PORTUGUESE[cell.month - 1])
    if isinstance(cell, str):
        return cell
    point, grouping = style["marks"]
    if name == "budget":
        return (
            f"${cell / 10**6:.4f}M".replace(".", point)
            if cell >= 10**6
            else f"${cell / 1000:.1f}K".replace(".", point)
        )
    text = f"{abs(cell):,}".translate({ord("."): point, ord(","): grouping})
    text = style["money"] + text if name == "amount" else text
    return text if cell >= 0 else f"({text})" if style["brackets"] else f"-{text}"


def as_file(table, style):
    text = io.StringIO(newline="")
    writer = csv.writer(
        text, delimiter=style["separator"], quoting=style["quoting"], lineterminator=style["line_end"]
    )
    writer.writerow(table)
    writer.writerows(
        zip(*([written(cell, name, style) for cell in table[name]] for name in table), strict=True)
    )
    content = (style["title"] + text.getvalue()).encode(style["encoding"])
    return style["pack"](content)


def expected(table):
    def plain(cell):
        return (
            float(cell) if isinstance(cell, Decimal) else cell.isoformat() if isinstance(cell, date) else cell
        )

    return {name: [plain(cell) for cell in cells] for name, cells in table.items()}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip") / "table"


@settings(max_examples=60)
@given(tables(), styles())
def test_text_reads_back_or_names_the_option_that_makes_it(path, table, style):
    path.write_bytes(as_file(table, style))
    # Between commas, a decimal comma that nothing proves is read as grouping, and the manual says so.
    told = {"decimal": ","} if (style["separator"], style["marks"][0]) == (",", ",") else {}
    try:
        found = read_table(path, Options(**told))
    except InputError as error:
        assert "is ambiguous" in str(error)
        found = read_table(path, Options(decimal=style["marks"][0], **DATE_FORMS[style["dates"]]))
    assert contents(found) == expected(table)


@settings(max_examples=10)
@given(tables())
def test_every_format_gives_the_same_columns(path, table):
    frame = pd.DataFrame(table)
    assert contents(read_table(frame, Options())) == expected(table)
    frame.to_parquet(path)
    assert contents(read_table(path, Options())) == expected(table)
    floats = {name: float for name in ("amount", "ratio", "count", "budget") if name in table}
    records = [dict(zip(table, row, strict=True)) for row in zip(*expected(table).values(), strict=True)]
    for text in (json.dumps(records), "\n".join(map(json.dumps, records))):
        path.write_text(text)
        assert contents(read_table(path, Options())) == expected(table)
    frame.astype(floats).to_excel(book := path.with_suffix(".xlsx"), index=False)
    assert contents(read_table(book, Options())) == expected(table)


@settings(max_examples=80)
@given(st.lists(BARE_NUMBERS | st.sampled_from(["NA", ""]), min_size=1, max_size=3))
def test_the_fast_way_for_bare_numbers_agrees_with_the_careful_one(cells):
    column = pd.Series(cells, dtype="str")
    if (plain := plain_numbers(column)) and any(cell not in ("NA", "") for cell in cells):
        values, mark = plain
        reading = read_numbers(Cells.of(column), "x")
        assert reading.fits()
        assert reading.proven == ([mark] if mark else [])
        careful = reading.cells.spread(reading.values[mark or "."])
        pd.testing.assert_series_equal(pd.Series(values), pd.Series(careful), check_exact=True)
