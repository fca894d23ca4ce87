"""Dates that advance with the calendar, and rules that do not."""

import numpy as np
import pandas as pd
import pytest

import rulemine
from tests.reports import PLAIN, codes, compared, document, mined, shoppers

CALENDAR = {"last_order": "date"}


def ordering(days_later, seed=0, recency_matters=False):
    frame, random = shoppers(seed=seed), np.random.default_rng(seed + 100)
    days_ago = random.integers(0, 120, len(frame))
    if recency_matters:
        frame["bought"] = np.where(random.random(len(frame)) < np.where(days_ago < 40, 0.5, 0.2), "yes", "no")
    return frame.assign(last_order=pd.Timestamp("2024-06-30") + pd.to_timedelta(days_later - days_ago, "D"))


@pytest.mark.parametrize("days", [7, 30, 365])
def test_dates_that_advance_raise_no_alarm(days):
    saved = mined(ordering(0), max_rules=3, prune="none")
    assert codes(compared(saved, ordering(days, seed=1))) == set()


def test_dates_that_fall_back_are_drift():
    assert {"change", "drift"} <= codes(
        compared(mined(ordering(0), kind=CALENDAR, max_rules=3, prune="none"), ordering(-60, seed=1))
    )


def test_a_rule_on_a_fixed_date_is_flagged_when_made_and_when_stale():
    saved = mined(ordering(0, recency_matters=True), kind=CALENDAR, **PLAIN)
    same, later = (ordering(days, seed=1, recency_matters=True) for days in (0, 60))
    assert "fixed_date" in codes(saved) - codes(compared(saved, same))
    assert codes(compared(saved, later)) & {"fixed_date", "change", "drift"} == {"fixed_date"}
    rules = document(compared(saved, later))["rules"]
    dated = [rule for rule in rules if any(each["column"] == "last_order" for each in rule["conditions"])]
    assert {rule["change"]["status"] for rule in dated} == {"incomparable"}
    assert "not comparable" in compared(saved, later).page()
    model = rulemine.Model(saved.report.model)
    with pytest.warns(rulemine.RulemineWarning, match="have moved on"):
        model.score(later)


@pytest.mark.parametrize("exclude", [(), ("last_order",)])
@pytest.mark.parametrize("engine", [False, True])
def test_a_segment_on_a_fixed_date_raises_no_alarm_as_dates_advance(exclude, engine, tmp_path):
    saved = mined(
        ordering(0), segment={"New": "last_order > '2024-06-01'"}, exclude=exclude, max_rules=3, prune="none"
    )
    assert "fixed_date" in codes(saved) - codes(compared(saved, ordering(0, seed=1)))
    table = ordering(60, seed=1)
    table.loc[:9, "bought"] = None
    table.to_parquet(tmp_path / "all.parquet")
    later = compared(saved, str(tmp_path), sample=500) if engine else compared(saved, table)
    assert codes(later) == {"fixed_date", "skipped_rows"}
    assert later.report.segments[0].change.size.status == "incomparable"


def test_a_filter_on_a_fixed_date_is_flagged_when_made_and_when_stale():
    saved = mined(ordering(0), where="last_order > '2024-04-01'", max_rules=3, prune="none")
    assert "fixed_date" in codes(saved) & codes(compared(saved, ordering(60, seed=1)))
