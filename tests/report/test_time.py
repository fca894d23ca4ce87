"""Where a change came from, rules that time has overtaken, and checks on a later period. Synthetic tables."""

import numpy as np
import pandas as pd
import pytest

from tests.report.test_sections import text_of
from tests.reports import (
    PLAIN,
    compared,
    document,
    first_chart,
    mined,
    opening,
    shoppers,
)


def test_a_change_in_a_column_that_no_rule_tests_is_named_in_the_headline():
    earlier, later = shoppers(6_000), shoppers(6_000, seed=1)
    model = mined(earlier, prune="none", max_rules=3)
    assert document(compared(model, later))["comparison"]["sources"] == []
    later.loc[(later["region"] == "east") & (later.index % 2 == 0), "bought"] = "yes"
    result = compared(model, later)
    assert "mostly among east" in result.summary().headline.replace("customers with region “", "")
    [source] = document(result)["comparison"]["sources"]
    recount = [(each.loc[each["region"] == "east", "bought"] == "yes").mean() for each in (earlier, later)]
    assert [source["before"], source["after"]] == pytest.approx(recount)
    assert "Where the change came from" in text_of(result)


def signups(start, seed):
    """Those who signed up in the last 100 days buy more."""
    random = np.random.default_rng(seed)
    days = random.integers(0, 400, 3_000)
    bought = random.random(3_000) < np.where(days > 300, 0.6, 0.2)
    signed_up = pd.Timestamp(start) + pd.to_timedelta(days, "D")
    return shoppers(3_000, seed).assign(signed_up=signed_up, bought=np.where(bought, "yes", "no"))


def test_rules_on_dates_that_have_moved_on_are_not_called_unchanged():
    result = compared(
        mined(signups("2020-01-01", 0), kind="signed_up=date", **PLAIN), signups("2020-07-01", 1)
    )
    assert result.summary().headline.startswith("The rules are out of date")
    assert "Make new rules" in document(result)["next_steps"][-1]


def test_a_check_on_the_latest_rows_says_from_when_and_that_the_rate_moved():
    result = mined(signups("2020-01-01", 0), holdout_by="signed_up", **PLAIN)
    finding = opening(result)
    assert "The check is on the latest rows: those where signed up is" in finding.basis
    assert any(each.startswith("The share who bought rose from") for each in finding.warnings)
    assert document(result)["periods"]["overall"]["status"] == "up"


def test_a_groups_own_worth_stands_beside_its_tag():
    frame = shoppers()
    frame["worth"] = frame["plan"].map({"basic": 10, "plus": 10, "max": 900})
    result = mined(frame, value="worth", contact_cost=2, effect=0.2, prune="none", max_rules=3)
    [tagged] = [bar for bar in first_chart(result).bars if bar.tag]
    assert tagged.now.value < 0.2
    assert "worth 900" in tagged.note
