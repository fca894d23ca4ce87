import numpy as np
import pandas as pd
import pytest

from tests.reports import mined

MONEY = {
    "value": 100,
    "contact_cost": 10,
    "effect": 0.5,
    "id": "customer_id",
    "prune": "none",
    "max_rules": 2,
}


@pytest.mark.parametrize(
    ("rows_of_basic", "rows_of_plus", "options"), [(4, 4, {}), (6, 1, {}), (4, 4, {"holdout_by": "month"})]
)
def test_a_customer_is_one_contact_however_many_rows_they_have(rows_of_basic, rows_of_plus, options):
    """Of 300 on each plan, 60% and 10% leave. A contact earns 50 times that, less 10."""
    people = pd.DataFrame({"customer_id": range(600), "plan": ["basic"] * 300 + ["plus"] * 300})
    people["churn"] = np.where(people.index % 10 < np.where(people["plan"] == "basic", 6, 1), "yes", "no")
    rows = people.loc[people.index.repeat(np.where(people["plan"] == "basic", rows_of_basic, rows_of_plus))]
    if options:
        rows = rows.assign(month=np.resize(pd.date_range("2024-01-01", periods=4, freq="MS"), len(rows)))
    money = mined(rows, "churn", **MONEY, **options).report.money
    assert (money.plan.contacts, money.everyone.contacts) == pytest.approx((300, 600))
    assert money.plan.profit == pytest.approx(300 * 20, rel=0.2)
    assert money.everyone.profit == pytest.approx(300 * 20 - 300 * 5, rel=0.3)
