"""What holds for all the parts of a report together."""

import numpy as np
import pytest

from rulemine.core.options import parse_options
from rulemine.jobs.comparing import compare_parts
from tests.reports import PLAIN, codes, mined, shoppers


@pytest.mark.parametrize("engine", [False, True])
def test_a_new_value_of_the_parts_column_is_named(engine, tmp_path):
    frame = shoppers()
    before = frame[frame["region"] != "west"]
    models = {part.folder: part.report.model for part in mined(before, by="region", **PLAIN).parts}
    frame.to_parquet(tmp_path / "all.parquet")
    later = compare_parts(models, str(tmp_path) if engine else frame, parse_options({"sample": 1_000}))
    [warning] = [each for each in later.warnings if each.code == "new_category"]
    assert (warning.column, warning.examples) == ("region", ("west",))
    assert "new_category" not in codes(compare_parts(models, before, parse_options({})))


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
