"""Dates, durations and numbers in spellings that only a model which learned them reads."""

import json
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rulemine
from rulemine.cli.main import run
from rulemine.core.doubts import DoubtError
from rulemine.core.errors import InputError
from tests.reports import document, mined

QUICK = {"max_rules": 2, "algorithm": "cart"}
DAYS = pd.date_range("2024-01-03", periods=60, freq="5D")
pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def worded(form, names):
    return [form.format(day.day, names.split()[day.month - 1]) for day in DAYS]


def inspected(path, capsys):
    run(["inspect", str(path), "--json"])
    column = json.loads(capsys.readouterr().out)["columns"][0]
    return column["kind"], column["min"], column["max"], column["missing"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("slot", DAYS.strftime("%Y%m%d07"), ("date", "2024-01-03", "2024-10-24")),
        ("slot", DAYS.strftime("%Y%m%d2359"), ("date", "2024-01-03", "2024-10-24")),
        ("created", 2_020_000_000 + np.arange(60) * 86_461, ("date", "2034-01-04", "2034-03-04")),
        (
            "Datum",
            worded("{:02}. {} 2024", "Jan Feb Mrz Apr Mai Juni Juli Aug Sep Okt"),
            ("date", "2024-01-03", "2024-10-24"),
        ),
        (
            "jour",
            worded("{} {} 2024", "janv. févr. mars avril mai juin juil. août sept. oct."),
            ("date", "2024-01-03", "2024-10-24"),
        ),
        ("fim", ["31/01/28", "15/06/34"], ("date", "2028-01-31", "2034-06-15")),
        ("geboren", ["31/01/45", "15/06/99", "01/02/03"], ("date", "1945-01-31", "2003-02-01")),
        ("saldo", ["'-39.15", "12.5", "7"], ("number", -39.15, 12.5)),
        (
            "call",
            [f"{hour}:30 {half}" for hour in range(1, 13) for half in ("AM", "PM")],
            ("number", 30, 1410),
        ),
    ],
)
def test_cells_are_read_as_what_they_are(name, cells, expected, tmp_path, capsys):
    pd.DataFrame({name: cells, "other": "x"}).to_csv(tmp_path / "table.csv", index=False)
    assert inspected(tmp_path / "table.csv", capsys) == (*expected, 0)


def test_a_period_is_its_first_day(tmp_path, capsys):
    frame = pd.DataFrame({"wave": pd.period_range("2023Q1", periods=8, freq="Q"), "other": "x"})
    frame.to_parquet(tmp_path / "table.parquet")
    assert inspected(tmp_path / "table.parquet", capsys) == ("date", "2023-01-01", "2024-10-01", 0)


def test_years_before_days_raise_a_question():
    dates = pd.date_range("2023-01-01", periods=300).strftime("%y/%m/%d")
    with pytest.raises(DoubtError, match="start with the year"):
        mined(pd.DataFrame({"seen": dates, "bought": np.arange(300) % 3 == 0}), day_first=True, **QUICK)


def test_a_model_keeps_its_century():
    def ends(first):
        dates = pd.date_range(first, periods=300, freq="7D")
        return pd.DataFrame({"contract_end": dates.strftime("%d/%m/%y"), "bought": np.arange(300) > 150})

    model = rulemine.grow(ends("2024-01-01"), target="bought", **QUICK)
    assert model.score(ends("2040-01-01"))["score"].min() > 0.9


def test_durations_make_rules_in_any_file(tmp_path):
    waits = [timedelta(seconds=seconds) for seconds in range(0, 180_000, 450)]
    bought = [wait > timedelta(hours=30) for wait in waits]
    book = openpyxl.Workbook()
    for row in [("wait", "bought"), *zip(waits, bought, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "waits.xlsx")
    result = mined(str(tmp_path / "waits.xlsx"), include="wait", holdout=0, **QUICK)
    # CART cuts halfway between 30:00:00 and 30:07:30.
    assert document(result)["rules"][0]["text"] == "wait is above 30:03:45"
    model = rulemine.Model(result.report.model)
    for cells in (["00:14:56", "30:05:00"], pd.to_timedelta([896, 108_300], unit="s")):
        assert model.score(pd.DataFrame({"wait": cells}))["score"].round().tolist() == [0, 1]
    with pytest.raises(InputError, match="should hold numbers"):
        model.score(pd.DataFrame({"wait": range(10)}))
    with pytest.raises(InputError, match="reads 'wait' as times"):
        model.sql(table="calls", dialect="duckdb")
