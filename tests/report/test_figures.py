"""A report's figures against an independent recount."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulemine.core.options import Options
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from tests.errors import refused
from tests.real_tables import MARKETING, real_table
from tests.reports import PLAIN, codes, document, matching, mined, shoppers


def assert_recounts(frame, report, is_hit):
    masks = [matching(frame, rule["conditions"]) for rule in report["rules"]]
    assert (sum(masks) == 1).all()
    for rule, mask in zip(report["rules"], masks, strict=True):
        rows, hits = mask.sum(), (mask & is_hit(rule)).sum()
        assert (rule["all"]["rows"], rule["all"]["hits"]) == (rows, hits)
        assert rule["all"]["coverage"] == pytest.approx(rows / len(frame))
        assert rule["all"]["support"] == pytest.approx(hits / len(frame))
        assert rule["all"]["lift"] == pytest.approx(hits / rows / is_hit(rule).mean())
        assert len({condition["column"] for condition in rule["conditions"]}) == len(rule["conditions"])


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from(["entropy", "c45", "cart", "chaid"]))
def test_every_row_meets_one_rule_whose_counts_pandas_repeats(seed, algorithm):
    frame = shoppers(300, seed)
    report = document(mined(frame, algorithm=algorithm))
    assert_recounts(frame, report, lambda rule: frame["bought"] == "yes")
    assert sum(rule["holdout"]["rows"] for rule in report["rules"]) == report["rows"]["holdout"] == 90


@pytest.mark.slow
@pytest.mark.parametrize("name", MARKETING)
def test_pandas_repeats_the_counts_on_a_real_table(name):
    path = real_table(name)
    frame = pd.read_csv(path, sep=None, engine="python", na_values=["", " "], keep_default_na=False)
    if name == "campaign":
        joined = pd.to_datetime(frame["Dt_Customer"], dayfirst=True)
        frame["Dt_Customer"] = (joined.max() - joined).dt.days
    if name == "bank":  # There, -1 is a code for "never".
        frame["pdays is -1"] = np.where(frame["pdays"] == -1, "yes", "no")
        frame["pdays"] = frame["pdays"].mask(frame["pdays"] == -1)
    report = document(mined(path, **MARKETING[name]))
    is_hit = frame[report["target"]["column"]].astype(str).str.lower() == report["target"]["positive"].lower()
    assert_recounts(frame, report, lambda rule: is_hit)
    assert len(report["rules"]) <= 12
    assert report["finding"]["kind"] == "high"


def test_with_many_classes_a_rule_counts_its_own():
    frame = shoppers()
    report = document(mined(frame, "plan", **PLAIN))
    assert report["target"]["positive"] is None
    assert_recounts(frame, report, lambda rule: frame["plan"] == rule["then"])


def test_a_numeric_target_has_means():
    frame = shoppers().assign(spend=lambda f: (f["bought"] == "yes") * f["age"] * 1.5)
    report = document(mined(frame, "spend", exclude="bought", **PLAIN))
    assert report["baseline"] == pytest.approx(frame["spend"].mean())
    for rule in report["rules"]:
        mean = frame["spend"][matching(frame, rule["conditions"])].mean()
        assert (rule["all"]["mean"], rule["all"]["lift"]) == pytest.approx(
            (mean, mean / frame["spend"].mean())
        )
        assert "hits" not in rule["all"]
        assert rule["holdout"]["interval"][0] < rule["holdout"]["mean"] < rule["holdout"]["interval"][1]


def test_with_weights_counts_stay_counts_and_rates_are_labelled():
    frame = shoppers().assign(w=lambda f: f["age"] / 7)
    result = mined(frame, weight="w", **PLAIN)
    for rule in document(result)["rules"]:
        group = frame[matching(frame, rule["conditions"])]
        assert (rule["all"]["rows"], rule["all"]["hits"]) == (len(group), (group["bought"] == "yes").sum())
        assert rule["all"]["confidence"] == pytest.approx(
            np.average(group["bought"] == "yes", weights=group["w"])
        )
        assert rule["all"]["weighted"]
    assert "weighted by W" in result.summary().notes[0]


def test_costs_give_each_rule_its_expected_cost_and_the_tree_its_total(tmp_path):
    (tmp_path / "costs.csv").write_text("true,no,yes\nno,0,1\nyes,3,0\n")
    report = document(mined(shoppers(), costs=tmp_path / "costs.csv", holdout=0, **PLAIN))
    total = 0
    for rule in report["rules"]:
        rows, hits = rule["all"]["rows"], rule["all"]["hits"]
        total += (cost := min(rows - hits, 3 * hits))
        assert rule["expected_cost"] == pytest.approx(cost / rows)
    assert report["performance"]["learning"]["total_cost"] == total


def test_the_order_of_rows_and_columns_changes_nothing():
    frame = pd.concat([shoppers(600)] * 2)
    shuffled = frame.sample(frac=1, random_state=1)[frame.columns[::-1]]
    first, second = document(mined(frame)), document(mined(shuffled))
    for key in ("rules", "performance", "fingerprint", "tree"):
        assert first[key] == second[key]


def test_another_seed_holds_out_other_rows_with_the_same_mix():
    first, second = (document(mined(shoppers(), seed=seed, **PLAIN)) for seed in (0, 1))
    assert first["rules"] != second["rules"]
    for report in (first, second):
        assert abs(sum(rule["holdout"]["hits"] for rule in report["rules"]) - 600 * report["baseline"]) <= 1


@pytest.mark.parametrize(("rows", "options"), [(199, {}), (2_000, {"holdout": 0})])
def test_without_a_hold_out_nothing_is_called_checked(rows, options):
    result = mined(shoppers(rows), **options, **PLAIN)
    report = document(result)
    assert {(rule["holdout"], rule["verdict"]) for rule in report["rules"]} == {(None, "unchecked")}
    assert "unchecked" in codes(result)
    assert "none has been checked" in report["headline"]


def test_a_hold_out_that_leaves_no_weight_to_learn_from_is_refused():
    frame = shoppers(200).assign(w=[1] + [0] * 199)
    with refused("--holdout"):
        mined(frame, weight="w", holdout=0.99)


def test_all_five_algorithms_are_measured_on_the_same_rows():
    frame = shoppers(500)
    report = document(mined(frame, algorithm="all"))
    assert report["rules"] == document(mined(frame))["rules"]
    assert [each["algorithm"] for each in report["algorithms"]] == ["entropy", "id3", "c45", "cart", "chaid"]
    alone = document(mined(frame, algorithm="c45"))
    assert report["algorithms"][2]["auc"] == alone["performance"]["holdout"]["auc"]
    assert report["algorithms"][2]["rules"] == len(alone["rules"])


def test_no_id_reaches_the_model_or_the_report(tmp_path):
    frame = shoppers(400).assign(email=[f"person{n}@example.com" for n in range(400)])
    for path in mined(frame, formats="html,csv,svg", **PLAIN).write(tmp_path):
        assert b"@example.com" not in path.read_bytes()


def test_rows_that_share_a_key_are_held_out_together():
    frame = shoppers(150).assign(customer=[f"c{n}" for n in range(150)], score=np.arange(150) / 7)
    frame = pd.concat([frame] * 4).sample(frac=1, random_state=0)
    options = Options(target="bought", id="customer")
    study = split_source(MemorySource(read_grid(frame, options)), options)
    learned, checked = (set(side.by_name["score"].values) for side in (study.learning, study.held_out))
    assert (len(learned), len(checked), learned & checked) == (105, 45, set())


def test_a_key_that_never_repeats_holds_out_the_same_rows_as_none():
    frame = shoppers(400).assign(customer=[f"c{n}" for n in range(400)])
    assert document(mined(frame, id="customer", **PLAIN))["rules"] == document(mined(frame, **PLAIN))["rules"]
