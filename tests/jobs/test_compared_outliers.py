"""One huge amount in a later table does not undo rules that hold."""

import numpy as np
import pandas as pd

import rulemine


def test_a_comparison_names_an_outlier_and_still_confirms_the_rules():
    random = np.random.default_rng(0)
    first, later = (
        pd.DataFrame({"plan": ["Pro", "Basic"] * 300, "spend": random.normal([200, 100] * 300, 20)})
        for _ in range(2)
    )
    later.loc[1, "spend"] = 123_456
    model = rulemine.mine(first, "spend", algorithm="cart", quiet=True).model
    codes = {each["code"] for each in rulemine.compare(model, later, quiet=True).warnings}
    assert "outliers" in codes
    assert "no_pattern" not in codes
