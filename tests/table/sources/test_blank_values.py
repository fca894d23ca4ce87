"""Values given to `--blank`, in a table that stays in an engine. The table is synthetic."""

from dataclasses import replace
from datetime import date, timedelta
from random import Random

import pyarrow as pa
import pytest

from rulemine.core.conditions import Blank
from rulemine.core.model import Model
from rulemine.core.options import Options
from rulemine.core.scorecard import Item, Scorecard
from rulemine.table.prepare.pipeline import count_source, split_source
from rulemine.table.sources.engines import columns
from tests.engine_sources import ENGINES, opened
from tests.scoring.test_query import cut_at
from tests.table.sources.test_engines import in_memory, without_cuts

BLANKS = {"income": 999999, "since": date(1900, 1, 1), "plan": "Não sei", "age": "-1", "spend": -9.5, "w": 99}
OPTIONS = Options(
    target="spend", weight="w", sample=400, blank=tuple((name, str(cell)) for name, cell in BLANKS.items())
)
TESTED = ("income", "since", "plan", "age")


def customers(rows=1_500):
    random = Random(0)
    known = {
        "income": range(100, 200),
        "since": [date(2024, 1, 1) + timedelta(days) for days in range(50)],
        "plan": ["basic", "max"],
        "age": [*map(str, range(18, 90)), "oops"],
        "spend": [number / 4 for number in range(200)],
        "w": [1, 2],
    }
    return pa.table(
        {
            name: [BLANKS[name] if random.random() < 0.2 else random.choice(cells) for _ in range(rows)]
            for name, cells in known.items()
        }
    )


def strays(study):
    return [each.message for each in study.table.warnings if each.code == "stray_values"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("where", [None, "income > 150"])
def test_counts_and_profiles_leave_them_out(engine, where, monkeypatch):
    if where:
        # So that the engine itself parses the numbers that are held as text.
        monkeypatch.setitem(columns._MOST_LISTED, "number", 5)
    table, options = customers(), replace(OPTIONS, where=where)
    frame = table.to_pandas().query("spend != -9.5 and w != 99" + " and 150 < income < 999999" * bool(where))
    card = Scorecard(tuple(Item((Blank(name),), 1) for name in TESTED), 0.0, 1.0)
    local = split_source(in_memory(table), options)
    with opened(engine, table, options) as source:
        study = split_source(source, options)
        assert sum(tally.rows for tally in study.population.count(card)) == len(frame)
    profiles = {each.name: each for each in study.table.profiles}
    for name in TESTED:
        assert profiles[name].missing == frame[name].isin([BLANKS[name], "oops"]).sum()
        assert profiles[name].blank_values == (str(BLANKS[name]),)
    assert without_cuts(study.table.profiles) == without_cuts(local.table.profiles)
    assert where or strays(study) == strays(local) != []


@pytest.mark.parametrize("engine", ENGINES[:3])
def test_a_saved_model_remembers_them(engine):
    table = customers()
    study = split_source(in_memory(table), OPTIONS)
    model = Model(study.learning.target, "entropy", study.table.profiles, cut_at(150, "income").form, "w")
    with opened(engine, table, Options(sample=400)) as source:
        found, expected = (count_source(each, model, Options()) for each in (source, in_memory(table)))
    assert found.tally.rows == len(table.to_pandas().query("spend != -9.5 and w != 99"))
    assert found.table.profiles == expected.table.profiles
    assert found.tally.sums == pytest.approx(expected.tally.sums)
