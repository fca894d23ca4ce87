"""Tables too large to fetch, against the same rows in memory. Small samples stand in for large tables."""

import math
from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from hashlib import md5
from random import Random

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec import structs

from rulemine.core.conditions import Blank, Range, Values
from rulemine.core.model import Filter, Model, read_as
from rulemine.core.options import Options
from rulemine.core.scorecard import Item, Scorecard
from rulemine.forms import form_of
from rulemine.outcomes.tally import ROWS
from rulemine.table.prepare.pipeline import count_source, profile_source, split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.engines import columns
from rulemine.table.sources.engines.source import stream_rows
from rulemine.table.sources.memory import MemorySource
from tests.databases import SERVERS
from tests.engine_sources import ENGINES, opened, stored
from tests.errors import refused
from tests.random_models import leaf_of, random_rows, random_tree, rate_of

ODD = 'it\'s "odd" `1`, 100% :x'
SAMPLED = Options(target="left", sample=400)
DAY = (date(2024, 1, 31) - date(1970, 1, 1)).days


@pytest.fixture(params=ENGINES, scope="module")
def engine(request):
    return request.param


def awkward_table(rows=2_500):
    random = Random(0)

    def some(*choices, kind=None):
        return pa.array(random.choices(choices, k=rows), kind)

    keys = [f"C{number:05}" for number in range(rows)]
    return pa.table(
        {
            "customer_id": keys[:-2] + keys[:2],
            "double": some(0.1, 0.3, -2.5, 1e30, None, math.nan, math.inf),
            "single": some(0.1, 0.2, 0.3, None, math.nan, kind=pa.float32()),
            "decimal": some(Decimal("0.1"), Decimal("19.99"), None, kind=pa.decimal128(38, 18)),
            "select": some(datetime(2024, 1, 31, 23, 59), datetime(2024, 2, 1), None),
            ODD: some("São Paulo", "São Paulo", " SÃO PAULO", "O'Neil", "C:\\x\\", "${x}", "N/A", " ", None),
            "flag": some(True, False, None),
            "price": some(*(f"R$ 1.{n:03},50" for n in range(30)), "", "unknown"),
            "left": some("no", "no", "no", "No ", "yes", "yes", "YES", "-", "NA", None),
        }
    )


def in_memory(table):
    return MemorySource(read_grid(table.to_pandas(types_mapper=pd.ArrowDtype), Options()))


def without_cuts(profiles):
    return [structs.replace(each, cuts=(), between_cuts=()) for each in profiles]


def messages(survey):
    return sorted(warning.message for warning in survey.warnings)


def test_counts_and_profiles_are_those_of_pandas(engine):
    table = awkward_table()
    frame = table.to_pandas()
    frame["left"] = frame["left"].str.strip().str.lower()
    frame = frame[frame["left"].isin(["yes", "no"])]
    city = frame[ODD].str.strip().str.lower()
    no_city = city.isna() | city.isin(["", "n/a"])
    expected = {
        Range("double", 0.1, None, False): (frame["double"] > 0.1) & (frame["double"] < math.inf),
        Range("double", None, 0.1, True): ~frame["double"].isin([0.3, 1e30]),
        Range("single", 0.1, 0.3, False): frame["single"].isin(np.float32([0.2, 0.3])),
        Range("decimal", None, 0.1, False): frame["decimal"] == Decimal("0.1"),
        Range("select", None, DAY, False, True): frame["select"] < "2024-02-01",
        Values(ODD, ("São Paulo", "${x}"), False, False): city.isin(["são paulo", "${x}"]),
        Values(ODD, ("O'Neil",), True, False): (city != "o'neil") & ~no_city,
        Values(ODD, ("C:\\x\\",), False, True): (city == "c:\\x\\") | no_city,
        Values("flag", ("True",), False, False): frame["flag"].isin([True]),
        Range("price", None, 1009.5, False): frame["price"].str.startswith("R$ 1.00"),
        Blank("single"): frame["single"].isna(),
    }
    card = Scorecard(tuple(Item((condition,), 1) for condition in expected), 0.0, 1.0)
    options = replace(SAMPLED, kind={"select": "date"})
    local = split_source(in_memory(table), options)
    with opened(engine, table, options) as source:
        study = split_source(source, options)
        learning, held_out = study.population.count(card)
    for number, meets in enumerate(expected.values()):
        counts = (learning + held_out).in_cells(learning.cells_of_rule(number), focus=1)
        assert (counts.rows, counts.hits) == (meets.sum(), (frame["left"][meets] == "yes").sum())
    assert held_out.rows == pytest.approx(0.3 * len(frame), rel=0.12)
    assert len(study.learning) == pytest.approx(400, rel=0.15)
    assert (study.table.rows, study.table.skipped) == (len(frame), len(table) - len(frame))
    assert study.learning.target == local.learning.target
    assert without_cuts(study.table.profiles) == without_cuts(local.table.profiles)
    # The reader also warns of infinities, which never leave the engine.
    assert messages(study.table) == [each for each in messages(local.table) if "'double'" not in each]


def plain_table(rows=1_500, seed=0):
    random = Random(seed)
    made = random_rows(random, rows)
    for number, row in enumerate(made):
        row |= {"key": number, "left": random.choice(["no", "no", "yes"]), "spent": random.uniform(-5, 90)}
        row["w"] = random.choice([0.5, 1.0, 3.0, None])
    return made, pa.Table.from_pylist(made)


def test_trees_are_tallied_with_weights_and_spread_blanks(engine):
    rows, table = plain_table()
    options = replace(SAMPLED, weight="w", id="key", kind={"age": "number", "spend": "number"})
    table = table.drop_columns("spent")
    rows = [row for row in rows if row["w"]]
    with opened(engine, table, options) as source:
        study = split_source(source, options)
        for tree in (random_tree(Random(1), 6), random_tree(Random(2), 4, spreads_blanks=True)):
            learning, held_out = study.population.count(tree)
            tally = learning + held_out
            for number, rule in enumerate(form_of(tree, tally.target).rules):
                inside = [row for row in rows if leaf_of(tree, row) == rule.node]
                counts = tally.in_cells(tally.cells_of_rule(number), focus=1)
                assert counts.rows == len(inside)
                assert counts.total == sum(row["w"] for row in inside if row["left"] == "yes")
                assert counts.weight_squares == sum(row["w"] ** 2 for row in inside)
            scored = tally.sums[:, :, ROWS].sum(axis=1) @ tally.cells.scores[:, 1]
            assert scored == pytest.approx(sum(rate_of(tree, row) for row in rows))


@pytest.mark.parametrize("engine", ["parquet", SERVERS[0]])
def test_a_numeric_outcome_is_summed(engine):
    rows, table = plain_table()
    options = Options(target="spent", sample=400, holdout=0)
    tree = random_tree(Random(1), 2)
    tree = structs.replace(tree, nodes=tuple(structs.replace(node, scores=(1.0,)) for node in tree.nodes))
    with opened(engine, table, options) as source:
        study = split_source(source, options)
        [learning] = study.population.count(tree)
    assert study.held_out is None
    assert learning.overall(None).mean == pytest.approx(np.mean([row["spent"] for row in rows]))
    assert learning.overall(None).variance == pytest.approx(np.var([row["spent"] for row in rows]))


def rare_table(rows=6_000):
    """`serial` tells the rows apart, and is learned from so that it shows which were sampled."""
    serial = np.arange(rows)
    return pa.table({"id": serial, "serial": serial + 0.5, "left": np.where(serial % 50 == 7, "yes", "no")})


def sampled(examples):
    return examples.by_name["serial"].values.tolist()


def study_of(engine, table, options):
    with opened(engine, table, options) as source:
        return split_source(source, options)


def test_an_id_picks_the_same_sample_in_every_engine(engine):
    options = replace(SAMPLED, id="id", seed=3)
    study = study_of(engine, rare_table(), options)
    held_out = {
        n + 0.5 for n in range(6_000) if int(md5(f"{n} 3".encode()).hexdigest()[:13], 16) < 0.3 * 16**13
    }
    assert held_out >= set(sampled(study.held_out))
    assert not held_out & set(sampled(study.learning))
    assert sampled(study.learning) == sampled(study_of("parquet", rare_table(), options).learning)


@pytest.mark.parametrize("engine", ["parquet", SERVERS[0]])
def test_the_counted_hold_out_shares_no_row_with_the_sample(engine):
    with opened(engine, rare_table(), SAMPLED) as source:
        study = split_source(source, SAMPLED)
        chosen = [*sampled(study.learning)[:20], *sampled(study.held_out)[:10]]
        items = (Item((Range("serial", serial - 1, serial, False),), 1) for serial in chosen)
        learning, held_out = study.population.count(Scorecard(tuple(items), 0.0, 1.0))
    assert [held_out.in_cells(held_out.cells_of_rule(n), 1).rows for n in range(30)] == [0] * 20 + [1] * 10
    assert learning.rows + held_out.rows == 6_000


def test_a_rare_class_is_sampled_whole_and_weighted_back():
    study = study_of("parquet", rare_table(), SAMPLED)
    learning = study.learning
    assert learning.outcome.sum() + study.held_out.outcome.sum() == 120
    assert np.average(learning.outcome, weights=learning.weights) == pytest.approx(0.02, rel=0.2)
    assert learning.weights.mean() == pytest.approx(1)


def test_the_sample_follows_the_seed_and_not_the_order_of_rows_or_columns():
    table = rare_table()
    first = study_of("parquet", table, SAMPLED)
    again = study_of("duckdb", table.take(np.arange(6_000)[::-1]).select([2, 1, 0]), SAMPLED)
    assert (sampled(again.learning), again.table.fingerprint) == (
        sampled(first.learning),
        first.table.fingerprint,
    )
    other = study_of("parquet", table, replace(SAMPLED, seed=1))
    assert len(set(sampled(other.learning)) & set(sampled(first.learning))) < 120
    assert (
        other.table.fingerprint
        == first.table.fingerprint
        != study_of("parquet", table[1:], SAMPLED).table.fingerprint
    )


def test_copied_rows_are_counted_on_the_whole_table():
    def copies(table):
        warnings = study_of("parquet", table, replace(SAMPLED, sample=2_000)).table.warnings
        return [warning.values["count"] for warning in warnings if warning.code == "repeated_rows"]

    random = np.random.default_rng(0)
    cells = {name: random.integers(0, 90, 2_000) for name in "abcd"}
    table = pa.table(cells | {"left": ["no", "yes"] * 1_000})
    assert copies(pa.concat_tables([table] * 4)) == [6_000]
    assert copies(pa.concat_tables([table.select(["a", "left"])] * 4)) == []


@pytest.mark.parametrize("most_grouped", [4_000, 200])
def test_identical_rows_fall_on_both_sides(engine, most_grouped, monkeypatch):
    monkeypatch.setattr("rulemine.table.sources.engines.hash_sampling._MOST_GROUPED", most_grouped)
    table = pa.table({"plan": ["basic", "max"] * 2_000, "left": ["no", "no", "yes", "no"] * 1_000})
    card = Scorecard((Item((Values("plan", ("basic",), False, False),), 1),), 0.0, 1.0)
    with opened(engine, table, SAMPLED) as source:
        study = split_source(source, SAMPLED)
        basic = (held_out := study.population.count(card)[1]).in_cells(held_out.cells_of_rule(0), focus=1)
    assert (basic.rows, basic.hits) == pytest.approx((600, 300), rel=0.15)
    assert len(study.learning) == pytest.approx(400, rel=0.15)


@pytest.mark.parametrize("engine", ["parquet", SERVERS[0]])
def test_a_profile_and_a_count_are_those_in_memory(engine):
    table = awkward_table()
    study = split_source(in_memory(table), SAMPLED)
    conditions = [Range("price", 1010, None, True), Values(ODD, ("O'Neil",), True, False), Blank("select")]
    card = Scorecard(tuple(Item((each,), 1) for each in conditions), 0.0, 1.0)
    model = Model(study.learning.target, "entropy", study.table.profiles, card)
    renamed = table.rename_columns([name.upper() for name in table.column_names])
    with opened(engine, table, SAMPLED) as source:
        assert without_cuts(profile_source(source, Options(sample=400)).profiles) == without_cuts(
            profile_source(in_memory(table), Options()).profiles
        )
    for later in (renamed, table.drop_columns("left")):
        with opened(engine, later, SAMPLED) as source:
            found, expected = (count_source(each, model, Options()) for each in (source, in_memory(later)))
        assert (found.has_outcome, found.table.skipped) == (expected.has_outcome, expected.table.skipped)
        assert found.table.profiles == expected.table.profiles
        assert found.tally.cells.rules == expected.tally.cells.rules
        assert (found.tally.sums == expected.tally.sums).all()


@pytest.mark.parametrize("engine", ["parquet", SERVERS[0]])
@pytest.mark.parametrize("sample", [400, 1_000], ids=["parts counted", "parts fetched"])
def test_parts_hold_every_spelling_of_their_value(engine, sample):
    table, options = awkward_table(), Options(sample=sample)
    with opened(engine, table, options) as source:
        found = [(value, profile_source(part, options).rows) for value, part in source.parts(ODD, options)]
    assert found == [
        (value, profile_source(part, options).rows) for value, part in in_memory(table).parts(ODD, options)
    ]


def test_a_small_table_is_read_as_a_file_is(engine):
    table, options = awkward_table(), Options(target="left")
    found, expected = study_of(engine, table, options), split_source(in_memory(table), options)
    assert (found.table.fingerprint, found.table.profiles) == (
        expected.table.fingerprint,
        expected.table.profiles,
    )
    assert (found.held_out.outcome == expected.held_out.outcome).all()


@pytest.mark.parametrize("engine", ["parquet", SERVERS[0]])
def test_many_numbers_or_dates_as_text_are_parsed_by_the_engine(engine, monkeypatch):
    monkeypatch.setitem(columns._MOST_LISTED, "number", 50)
    monkeypatch.setitem(columns._MOST_LISTED, "date", 50)
    days = [f"{date(2020, 1, 1) + timedelta(n % 700):%d/%m/%Y} 10:00" if n % 9 else "N/A" for n in range(900)]
    table = pa.table({"bill": [f"{n % 500 / 4}" if n % 7 else " " for n in range(900)], "day": days})
    options = Options(sample=200)
    with opened(engine, table, options) as source:
        found = profile_source(source, options)
    assert without_cuts(found.profiles) == without_cuts(profile_source(in_memory(table), options).profiles)


def test_text_that_the_engine_would_misread_is_refused_until_excluded(monkeypatch):
    monkeypatch.setitem(columns._MOST_LISTED, "number", 50)
    table = rare_table().append_column("bill", pa.array(f"1.{n % 900:03},50" for n in range(6_000)))
    with refused(r"'bill' holds numbers such as '1\.\d+,50'.*--exclude"):
        study_of("parquet", table, SAMPLED)
    assert study_of("parquet", table, replace(SAMPLED, exclude=("bill",))).table.rows == 6_000


@pytest.mark.parametrize(
    ("added", "options", "message"),
    [
        ([1.0] * 5_999 + [-1.0], {"weight": "added"}, "holds -1"),
        (["a", "b"] * 3_000, {"id": "added"}, "cannot pick a sample"),
        (["N/A", None] * 3_000, {"target": "added"}, "blank in every row"),
        (["a"] * 6_000, {"target": "added"}, "only one value"),
        ([1] * 6_000, {"target": "lift"}, "Did you mean 'left'"),
    ],
)
def test_unusable_input_is_explained(added, options, message):
    with refused(message):
        study_of("parquet", rare_table().append_column("added", pa.array(added)), replace(SAMPLED, **options))


def test_classes_numbered_0_and_1_and_a_class_of_one_row():
    outcome = np.arange(6_000) % 2
    outcome[77] = 2
    study = study_of("parquet", rare_table().set_column(2, "left", pa.array(outcome)), SAMPLED)
    assert study.learning.target.classes == ("0", "1", "2")


def test_streamed_rows_keep_their_keys(engine):
    keys = [Decimal(10**19 + n) for n in range(3)]
    table = pa.table({"key": pa.array(keys, pa.decimal128(20, 0)), "zip": ["00123", None, " x"]})
    source, name = stored(engine, table)
    rows = pa.concat_tables(stream_rows(source, Options(table=name))).to_pylist()
    assert Counter(map(str, rows)) == Counter(map(str, table.to_pylist()))


def measured_table(rows=6_000):
    """Those who left have high values of `a`, and are sampled at a higher rate than the others."""
    random = np.random.default_rng(0)
    a = random.normal(size=rows)
    cells = {"a": a, "b": random.normal(size=rows), "plan": random.choice(["basic", "max"], rows)}
    return pa.table(cells | {"left": np.where(a + random.normal(size=rows) / 2 > 1.5, "yes", "no")})


@pytest.mark.parametrize("most_grouped", [6_000, 60])
def test_rows_that_share_their_measures_fall_on_both_sides(engine, most_grouped, monkeypatch):
    monkeypatch.setattr("rulemine.table.sources.engines.hash_sampling._MOST_GROUPED", most_grouped)
    frame = measured_table().to_pandas().assign(visits=np.arange(6_000) * 7 % 1_009)
    frame.loc[:299, ["a", "b"]] = 0.0
    card = Scorecard((Item((Range("a", -1e-9, 0, False),), 1),), 0.0, 1.0)
    with opened(engine, pa.table(frame), SAMPLED) as source:
        held_out = split_source(source, SAMPLED).population.count(card)[1]
    assert held_out.in_cells(held_out.cells_of_rule(0), focus=1).rows == pytest.approx(90, rel=0.35)


@pytest.mark.parametrize("blanks", [0, 10])
def test_the_fingerprint_is_that_of_earlier_releases(blanks):
    table = measured_table()
    table = table.set_column(3, "left", pa.array([None] * blanks + table["left"].to_pylist()[blanks:]))
    hashes = duckdb.from_arrow(table).select('HASH(HASH(a, b, "left", plan)) >> 12').fetchall()
    total = sum(each % 1_000_000_007 for (each,) in hashes) % 2**48
    assert study_of("parquet", table, SAMPLED).table.fingerprint == f"{total:012x}"


@pytest.mark.parametrize(("enough", "error"), [(100_000, 0), (1_000, 0.03)])
def test_the_rows_between_cuts_are_counted_unless_the_sample_tells_them(enough, error, monkeypatch):
    monkeypatch.setattr("rulemine.table.sources.engines.rows._ROWS_TO_TELL_SHARES", enough)
    table = measured_table(20_000)
    values = table["a"].to_numpy()
    found = study_of("parquet", table, replace(SAMPLED, sample=2_000)).table.profiles[0]
    counted = np.bincount(np.searchsorted(found.cuts, values))
    assert (found.low, found.high, sum(found.between_cuts)) == (values.min(), values.max(), 20_000)
    assert found.between_cuts == pytest.approx(counted, abs=error * 20_000)


def test_more_columns_and_groupings_than_share_a_scan(engine, monkeypatch):
    monkeypatch.setattr("rulemine.table.sources.engines.profiles._COLUMNS_AT_ONCE", 1)
    monkeypatch.setattr("rulemine.table.sources.engines.counting._MOST_CELLS", 8)
    table, cuts = measured_table(), [("a", 0.0), ("b", 1.0), ("a", -1.0)]
    with opened(engine, table, SAMPLED) as source:
        study = split_source(source, SAMPLED)
        filters = [
            Filter("", Range(name, None, cut, False), (read_as(name, "number"),)) for name, cut in cuts
        ]
        *tallies, whole = study.population.count_by([*([each] for each in filters), []])
    assert [each.high for each in study.table.profiles[:2]] == [max(table[n].to_numpy()) for n in "ab"]
    assert [each.in_cells([0], 1).rows for each in (*tallies, whole)] == [
        *((table[name].to_numpy() <= cut).sum() for name, cut in cuts),
        6_000,
    ]


def test_long_keys_are_folded_as_short_ones_are(engine):
    keys = [f"CUSTOMER-{number:05}" for number in range(5_993)]
    odd = [f" {keys[0]}", f"{keys[1]} ", keys[2].lower(), "ana@example.com", "ANA@example.com"]
    table = rare_table().set_column(0, "id", pa.array([*keys, *odd, "   #VALUE!   ", "not on file"]))
    found = study_of(engine, table, replace(SAMPLED, id="id", blank=(("id", "Not on file"),)))
    assert (found.table.profiles[0].distinct, found.table.profiles[0].missing) == (5_995, 2)
