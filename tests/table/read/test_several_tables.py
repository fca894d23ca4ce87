"""Totals at the head, several tables in one file, hidden rows, nested JSON, and workbooks that explode."""

import json
import zipfile
from random import Random

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import rulemine
from rulemine.cli.main import run
from rulemine.core.doubts import Doubt
from rulemine.core.options import Options
from rulemine.table.read.reading import read_grid
from tests.errors import refused
from tests.table.read.plain import codes, contents
from tests.table.read.test_exports import as_csv, zipped
from tests.table.read.test_formats import workbook


def as_workbook(rows):
    return workbook(Sheet1=rows)


both_formats = pytest.mark.parametrize("save", [as_csv, as_workbook])
ADS = [[f"ad {n}", "video" if n % 3 else "still", 20 + n * 7 % 31] for n in range(40)]
CLICKS = sum(row[2] for row in ADS)
HEAD = ["id", "plan", "left"]


def people(start, count):
    return [[f"c{n}", "ab"[n % 2], "yes" if n % 2 and n % 5 else "no"] for n in range(start, start + count)]


def doubts(table):
    return [each for each in table.warnings if isinstance(each, Doubt)]


@both_formats
@pytest.mark.parametrize(
    "totals",
    [
        ["", "", CLICKS, "Grand total"],
        ["", "", CLICKS],
        ["", "Several kinds", CLICKS],
        ["All ads", "any", CLICKS],
        ["Total geral", "--", 77],
    ],
)
def test_totals_at_the_head_are_left_out(read, save, totals):
    table = read(save([["ad", "kind", "clicks"], totals, *ADS]))
    assert contents(table)["clicks"] == [row[2] for row in ADS]
    assert (codes(table), doubts(table)) == (["totals_row"], [])


def test_totals_at_both_ends(read):
    assert read(as_csv([["ad", "kind", "clicks"], ["", "", CLICKS], *ADS, ["", "", CLICKS]])).rows == 40


def test_a_nameless_first_row_that_is_nearly_the_sum_is_asked_about(read):
    assert len(doubts(read(as_csv([["ad", "kind", "reach"], ["", "", CLICKS - 300], *ADS])))) == 1


@pytest.mark.parametrize(
    "first", [["", "video", 30], ["Total Wine", "video", 900], ["big", "video", CLICKS + 1]]
)
def test_a_first_customer_stays(read, first):
    assert read(as_csv([["ad", "kind", "clicks"], first, *ADS])).rows == 41


TOWNS = [["Town", "Visits"], *([f"town {n}", n * 3] for n in range(130))]
PAGES = [["Page", "Views"], *([f"/p{n}", n + 5] for n in range(25))]


@both_formats
@pytest.mark.parametrize("between", [[[]], [[], ["# Period: March"]], [[], ["Páginas"], []]])
@pytest.mark.parametrize("extra", [[], ["x"]])
def test_of_stacked_tables_the_one_with_the_target_is_read(read, save, between, extra):
    content = save(
        [*TOWNS, *between, *(row + [f"{each}{at}" for each in extra] for at, row in enumerate(PAGES))]
    )
    assert contents(read(content, target="Visits"))["Visits"] == [n * 3 for n in range(130)]
    table = read(content, target="Views")
    assert (contents(table)["Views"], doubts(table)) == ([n + 5 for n in range(25)], [])


@both_formats
def test_stacked_tables_that_both_have_the_target_are_asked_about(saved, save, capsys):
    path = str(saved(save([*TOWNS, [], ["Page", "Visits"], *PAGES[1:]])))
    second = "2" if save is as_csv else "Sheet1:2"
    assert run(["report", path, "--target", "Visits", "--out", path + ".out"]) == 2
    assert f"--sheet {second}" in capsys.readouterr().err
    assert run(["inspect", path, "--sheet", second, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 25


def test_a_fault_in_a_later_table_is_given_its_own_line(read):
    with refused("Line 159 "):
        read(as_csv([*TOWNS, [], *PAGES, ["/z", 1, 2]]), target="Views")


@given(st.integers(0, 10_000))
def test_empty_rows_and_new_pages_never_split_a_table(tmp_path_factory, seed):
    random, lines = Random(seed), [["name", "plan", "age"]]
    for number in range(60):
        lines.append([f"n{number}", random.choice("ab"), random.choice([31, 45, 52, 67, "unknown", ""])])
        lines += random.choices([[], [[]], [[], lines[0]]], [12, 2, 1])[0]
    (path := tmp_path_factory.mktemp("gaps") / "t.csv").write_text(as_csv(lines))
    grid = read_grid(path, Options())
    assert (len(grid.frame), doubts(grid)) == (60, [])


def test_sheets_that_would_all_serve_are_asked_about(saved, read):
    path = saved(workbook(**{"May {old}": [HEAD, *people(0, 90)], "June": [HEAD, *people(90, 12)]}), "t.xlsx")
    with refused(r"May \{old\}: --sheet .*June: --sheet June.*--sheet all"):
        rulemine.grow(path, target="left")
    assert (read(path, sheet="june").rows, read(path, sheet="all").rows) == (12, 102)
    model = rulemine.grow(path, target="left", sheet="all")
    with refused("--sheet June"):
        model.score(path)


def test_a_cover_a_summary_and_an_extract_raise_no_question(read):
    whole = [[*HEAD, "phone", "rank"], *([*row, "555", n] for n, row in enumerate(people(0, 40)))]
    calls = [["id", "phone", "why"], *([row[0], "555", "plan a"] for row in whole[1:])]
    content = workbook(
        Cover=[["Read me"]], All=whole, Calls=calls, Sums=[["left", "n"], ["yes", 4], ["no", 9]]
    )
    for options in ({}, {"target": "left"}):
        table = read(content, **options)
        assert (table.conventions["sheet"], doubts(table)) == ("All", [])


def test_the_callers_sheet_of_our_own_list_is_passed_over_in_silence(read):
    rows = people(0, 40)
    whole = [[*HEAD, "rank", "group", "score", "reason"], *([*row, 1, "contact", 0.5, "a"] for row in rows)]
    calls = [["Rank", *HEAD, "Chance", "Reason"], *([1, *row, 0.5, "a"] for row in rows[:36])]
    table = read(workbook(List=whole, Calls=calls), target="left")
    assert (table.rows, codes(table)) == (40, [])


def test_the_sheets_of_a_table_to_join_are_asked_about_without_an_option_that_cannot_help(saved):
    other = saved(workbook(A=[["id", "age"], ["c1", 30]], B=[["id", "age"], ["c1", 31]]), "ages.xlsx")
    with refused(r"^(?!.*--sheet).*file of its own"):
        rulemine.grow(saved(as_csv([HEAD, *people(0, 40)])), target="left", id="id", join=other)


def test_two_outcomes_of_one_name_are_asked_about(read):
    assert len(doubts(read("left,left\nyes,no\nno,no\n", target="left"))) == 1
    assert doubts(read("left,left\nyes,yes\nno,no\n", target="left")) == []


def test_rows_that_a_filter_hides_are_asked_about(saved, read):
    def hide(book):
        # Neither the title, nor an empty row, nor a row of another sheet, nor a folded group counts.
        for row in (1, 4, 5, 9, 200):
            book["Data"].row_dimensions[row].hidden = True
        book["Notes"].row_dimensions[6].hidden = True
        book["Data"].row_dimensions.group(20, 22, hidden=True)

    path = saved(workbook(hide, Notes=[["Read me"]], Data=[["Export"], HEAD, *people(0, 60)]), "t.xlsx")
    with refused("hidden.*: 3.*--accept hidden_rows"):
        rulemine.grow(path, target="left")
    with pytest.warns(rulemine.RulemineWarning):
        rulemine.grow(path, target="left", accept="hidden_rows")
    assert read(path).rows == 60


def ods(*rows):
    xml = "".join(f"<table:table-row {tag}>{cells}</table:table-row>" for tag, cells in rows)
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    return zipped(parts | {"content.xml": f'<table:table table:name="S">{xml}</table:table>'})


def cell(text, times=1):
    tag = f'<table:table-cell table:number-columns-repeated="{times}" office:value-type="string">'
    return f"{tag}<text:p>{text}</text:p></table:table-cell>"


def test_hidden_and_empty_runs_of_an_ods_file(read):
    rest = '<table:table-cell table:number-columns-repeated="16000"/>'
    hidden = 'table:visibility="filter" table:number-rows-repeated="2"'
    empty = ('table:number-rows-repeated="1048000"', rest)
    table = read(ods(("", cell("plan") + rest), (hidden, cell("a") + rest), ("", cell("b")), empty))
    assert (table.rows, [each.values["count"] for each in doubts(table)]) == (3, [2])


@pytest.mark.parametrize(
    ("rows", "cells"),
    [(60_000, cell("x", 900)), (9_000, cell("x" * 400, 90)), (1, cell('<text:s text:c="300000000"/>'))],
    ids=["cells", "texts", "spaces"],
)
def test_an_ods_file_of_repeats_is_refused(read, rows, cells):
    with refused("which is the limit"):
        read(ods((f'table:number-rows-repeated="{rows}"', cells)))


def test_a_long_text_that_many_cells_share_is_refused(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["note", *["x" * 30_000] * 9_000])
    assert sum(part.file_size for part in zipfile.ZipFile(path).infolist()) < 10**6
    with refused("repeated cells"):
        read(path)


def test_nested_json_gets_dotted_names(read):
    records = [
        {"plan": {"fee": 5, "term": {"unit": "year"}}, "likes": ["golf", "tea"], "orders": [{"n": 1}]},
        {"plan": None, "likes": [], "orders": []},
    ]
    expected = {"plan.fee": [5, None], "plan.term.unit": ["year", None], "likes": ["golf; tea", None]}
    for text in (json.dumps({"data": {"rows": records}}), "\n".join(map(json.dumps, records))):
        table = read(text)
        assert contents(table) == expected
        assert "'orders'" in table.warnings[0].message


def test_of_several_lists_in_json_the_one_with_the_target_is_read(read):
    text = json.dumps({"links": [{"to": n} for n in range(9)], "people": [{"left": "yes"}, {"left": "no"}]})
    assert contents(read(text, target="left")) == {"left": ["yes", "no"]}


@both_formats
def test_surveymonkey_without_its_ids(read, save):
    rows = [
        ["Stay?", "Channels", ""],
        ["Response", "Email", "Chat"],
        ["Yes", "Email", ""],
        ["No", "", "Chat"],
    ]
    expected = {
        "Stay?": ["Yes", "No"],
        "Channels - Email": ["Email", None],
        "Channels - Chat": [None, "Chat"],
    }
    assert contents(read(save(rows), target="Stay?")) == expected
    assert read(save([row[1:] for row in rows])).rows == 2
    assert read(save([["kind", "plan"], ["Response", "a"], ["Request", "b"]])).rows == 2


def test_all_sheets_names_those_that_it_passes_over(read):
    content = workbook(
        May=[HEAD, *people(0, 30)], June=[HEAD, *people(30, 30)], July=[["who", "n"], ["a", 1]]
    )
    table = read(content, sheet="all")
    [warning] = table.warnings
    assert (table.rows, warning.code, warning.values["others"]) == (60, "layout", "'July'")


def test_an_answer_about_sheets_does_not_settle_two_outcomes(saved):
    path = saved("x,left,left\n" + "a,yes,no\nb,no,no\n" * 10)
    with refused("--accept two_targets"):
        rulemine.grow(path, target="left", accept="layout")
    with pytest.warns(rulemine.RulemineWarning, match="two_targets"):
        rulemine.grow(path, target="left", accept="two_targets")
