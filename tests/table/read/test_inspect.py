import json

from rulemine.cli.main import run

TEXT = "Report\nid;spend;since;plan\n01;1.234,5;31/01/2024;basic\n02;;01/02/2024;\x1b[31mplus\n"


def test_json(saved, capsys):
    assert run(["inspect", str(saved(TEXT)), "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["rows"] == 2
    assert [list(column.values()) for column in document["columns"]] == [
        ["id", "id", 0, None, None, False, "id"],
        ["spend", "number", 1, 1234.5, 1234.5, True, None],
        ["since", "date", 0, "2024-01-31", "2024-02-01", True, None],
        ["plan", "category", 0, None, None, True, None],
    ]
    (warning,) = document["warnings"]
    assert (warning["code"], warning["column"], "'Report'" in warning["message"]) == ("layout", None, True)


def test_text(saved, capsys):
    assert run(["inspect", str(saved(TEXT))]) == 0
    printed = capsys.readouterr()
    assert "2 rows, 4 columns" in printed.out
    assert "separator: semicolon; decimal: comma; dates: day first" in printed.out
    assert "2024-01-31 to 2024-02-01" in printed.out
    assert "\x1b" not in printed.out
    assert "Warning (layout)" in printed.err


def test_an_ambiguous_table_exits_with_2(saved, capsys):
    assert run(["inspect", str(saved("a;b\n1.234;x\n"))]) == 2
    assert "--decimal" in capsys.readouterr().err


def test_a_joined_table_is_shown_too(saved, capsys):
    table, other = saved("key,age\na,30\nb,41\n"), saved("key,tickets\nb,2\na,7\n", "other.csv")
    assert run(["inspect", str(table), "--id", "key", "--join", str(other), "--json"]) == 0
    last = json.loads(capsys.readouterr().out)["columns"][-1]
    assert (last["name"], last["min"], last["max"]) == ("tickets", 2, 7)
