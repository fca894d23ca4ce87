"""The outcome by each of the strongest columns."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rulemine.core.conditions import describe
from rulemine.core.options import parse_options
from rulemine.evaluate.drivers import find_drivers
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from tests.databases import SERVERS
from tests.engine_sources import opened
from tests.reports import matching, shoppers


def drivers_of(source, options):
    data = split_source(source, options)
    return find_drivers(data.learning, data.table.profiles, data.population.count_by, {})


def in_memory(frame, target="bought"):
    options = parse_options({"target": target})
    return drivers_of(MemorySource(read_grid(frame, options)), options)


@pytest.mark.parametrize("engine", [None, "parquet", *SERVERS])
def test_each_band_is_counted_on_all_rows(engine):
    frame, options = shoppers(), parse_options({"target": "bought", "sample": 600})
    if engine:
        with opened(engine, pa.Table.from_pandas(frame), options) as source:
            drivers = drivers_of(source, options)
    else:
        drivers = in_memory(frame)
    assert [(each.column, each.verdict) for each in drivers[:1]] == [("plan", "solid")]
    for driver in drivers:
        assert sum(band.figures.rows for band in driver.bands) == len(frame)
        for band in driver.bands:
            hits = frame["bought"][matching(frame, [describe(band.condition)])] == "yes"
            assert (band.figures.rows, band.figures.hits) == (len(hits), hits.sum())


def test_a_twin_that_a_tree_would_hide_is_shown():
    frame = shoppers()
    twin = np.where(np.random.default_rng(1).random(len(frame)) < 0.8, frame["plan"] == "basic", False)
    solid = [each.column for each in in_memory(frame.assign(by_mail=twin)) if each.verdict == "solid"]
    assert solid == ["plan", "by_mail"]


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["rare", "skewed", "classes"])
def test_forty_columns_of_noise_show_a_solid_one_in_at_most_1_run_of_20(outcome):
    def table(seed):
        random = np.random.default_rng(seed)
        outcomes = {
            "rare": random.random(800) < 0.03,
            "skewed": (random.random(800) < 0.1) * random.lognormal(3, 1.5, 800),
            "classes": random.choice(list("abcd"), 800),
        }
        return pd.DataFrame(random.normal(size=(800, 40))).add_prefix("x").assign(y=outcomes[outcome])

    assert (
        sum(any(each.verdict == "solid" for each in in_memory(table(seed), "y")) for seed in range(20)) <= 1
    )
