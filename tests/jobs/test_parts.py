"""What holds for all the parts of a report together."""

import numpy as np
import pytest

import rulemine
from tests.reports import PLAIN, mined, shoppers


@pytest.mark.parametrize("engine", [False, True])
def test_a_new_value_of_the_parts_column_is_named(engine, tmp_path):
    frame = shoppers()
    before = frame[frame["region"] != "west"]
    mined(before, by="region", formats="csv", **PLAIN).write(tmp_path / "june")
    (tmp_path / "later").mkdir()
    frame.to_parquet(tmp_path / "later" / "all.parquet")
    with pytest.warns(rulemine.RulemineWarning, match="no part's rules cover.*For example: 'west'\\."):
        later = rulemine.compare(tmp_path / "june", tmp_path / "later" if engine else frame, sample=1_000)
    assert [each["column"] for each in later.warnings if each["code"] == "new_category"] == ["region"]
    same = rulemine.compare(tmp_path / "june", before, quiet=True)
    assert "new_category" not in {each["code"] for each in same.warnings}


def test_every_part_has_the_same_baseline_arm():
    frame, random = shoppers(), np.random.default_rng(1)
    frame["arm"] = random.choice(["A", "B"], len(frame))
    # A leads everywhere but in the north.
    frame["bought"] = random.random(len(frame)) < np.where(
        (frame["arm"] == "A") != (frame["region"] == "north"), 0.6, 0.2
    )
    parts = mined(frame, by="region", treatment="arm").parts
    experiments = {part.report.model.target.experiment for part in parts}
    assert [(each.arms, each.has_untreated) for each in experiments] == [(("B", "A"), False)]
