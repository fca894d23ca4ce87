"""Verdicts, intervals and warnings, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from rulemine.core.conditions import describe
from rulemine.core.model import Model, Profile
from rulemine.core.options import Options
from rulemine.evaluate.evaluation import Evaluator
from rulemine.evaluate.rule_warnings import is_sensitive
from rulemine.learn.fitting import fit
from rulemine.outcomes.inference import rate_interval
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from tests.reports import (
    PLAIN,
    TRUE_RATES,
    codes,
    document,
    matching,
    mined,
    opening,
    shoppers,
)


def assess(frame, **chosen):
    """The rules and their verdicts, without the rest of a report."""
    options = Options(target="bought", **chosen)
    study = split_source(MemorySource(read_grid(frame, options)), options)
    form = fit(study.learning, options).form
    return Evaluator(
        Model(study.learning.target, "entropy", study.table.profiles, form), study.population.count(form)
    )


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"form": "scorecard"}, {"prune": "none"}], ids=str)
def test_a_shuffled_outcome_gives_no_solid_rule_in_19_runs_of_20(options):
    frame, alarms = shoppers(600), 0
    for seed in range(20):
        shuffled = frame.assign(bought=np.random.default_rng(seed).permutation(frame["bought"]))
        alarms += any(rule.verdict == "solid" for rule in assess(shuffled, **options).rules)
    assert alarms <= 1


def test_with_no_solid_rule_page_one_says_so():
    result = mined(shoppers(rates=dict.fromkeys(TRUE_RATES, 0.3)), prune="none", value=100, contact_cost=30)
    assert document(result)["headline"] == "No reliable pattern was found."
    assert "no_pattern" in codes(result)


@pytest.mark.parametrize(("cost", "share_contacted"), [(27, 1), (33, 0)])
def test_with_no_solid_rule_the_choice_is_everyone_or_no_one(cost, share_contacted):
    frame = shoppers(rates=dict.fromkeys(TRUE_RATES, 0.3))
    report = document(mined(frame, prune="none", value=100, contact_cost=cost))
    assert len(report["rules"]) > 4
    assert len(report["money"]["contact"]) == share_contacted * len(report["rules"])


def test_a_pattern_that_only_the_ensemble_sees_is_mentioned():
    sentence = "a pattern that these rules miss"
    assert sentence in mined(shoppers(), max_rules=1).page()
    assert sentence not in mined(shoppers(rates=dict.fromkeys(TRUE_RATES, 0.3)), max_rules=1).page()


def test_copied_rows_are_pointed_out_and_lookalikes_are_not():
    frame = shoppers(1_000)
    [warning] = [
        each
        for each in mined(pd.concat([frame, frame[:400]]), **PLAIN).warnings
        if each.code == "repeated_rows"
    ]
    assert (
        warning.values["count"] == pd.concat([frame, frame[:400]]).drop(columns="bought").duplicated().sum()
    )
    few_columns = frame[["plan", "region", "bought"]]
    settled = few_columns.assign(bought=(frame["plan"] == "max") ^ (frame["region"] == "east"))
    for alike in (frame, few_columns, settled):
        assert "repeated_rows" not in codes(mined(alike, **PLAIN))


@pytest.mark.parametrize("form", ["tree", "scorecard"])
def test_a_planted_rule_is_solid(form):
    frame = shoppers(3_000, rates={"basic": 0.6, "plus": 0.1, "max": 0.1})
    report = document(mined(frame, form=form))
    basic = frame["plan"] == "basic"
    found = [
        rule
        for rule in report["rules"]
        if abs(np.corrcoef(matching(frame, rule["conditions"]), basic)[0, 1]) > 0.99
    ]
    assert {rule["verdict"] for rule in found} == {"solid"}
    assert {rule["stability"] for rule in found} == {None}
    assert report["finding"]["capture"] == pytest.approx(0.75, abs=0.08)


def test_a_table_with_one_sharp_rule_gets_no_padding():
    tables = (shoppers(3_000, seed, {"basic": 0.6, "plus": 0.1, "max": 0.1}) for seed in range(1, 5))
    assert [len(assess(frame).rules) for frame in tables] == [2, 2, 2, 2]


def test_a_rare_outcome_is_found_where_it_is_less_rare():
    frame = shoppers(8_000, rates={"basic": 0.15, **dict.fromkeys("abcdefghijk", 0.008)})
    top = document(mined(frame))["rules"][0]
    assert (top["text"], top["then"], top["verdict"]) == ("plan is basic", "no", "solid")


@pytest.mark.slow
def test_95_percent_intervals_hold_the_true_rate_93_to_97_times_in_100():
    held = []
    for seed in range(100):
        frame = shoppers(1_500, seed)
        truth = frame["plan"].map(TRUE_RATES)
        for rule in assess(frame, prune="none", min_rows=50).rules:
            low, high = rate_interval(rule.unseen.group)
            held.append(low <= truth[matching(frame, map(describe, rule.what.conditions))].mean() <= high)
    assert len(held) > 1_000
    assert 0.93 <= np.mean(held) <= 0.97


def test_too_few_cases_are_pointed_out():
    assert "few_cases" in codes(mined(shoppers(220), **PLAIN))
    assert "few_cases" not in codes(mined(shoppers(600), **PLAIN))


@pytest.mark.parametrize(
    ("name", "values", "sensitive"),
    [
        ("CustomerGender", (), True),
        ("cor_raça", (), True),
        ("Religião", (), True),
        ("hispanic", (), True),
        ("country_of_birth", (), True),
        ("date_of_birth", (), False),
        ("c17", ("Masculino", "Feminino"), True),
        ("c18", ("M", "F"), True),
        ("salutation", ("Mr.", "Mrs.", "Dr."), True),
        ("size", ("S", "M", "L"), False),
        ("trace_id", (), False),
        ("Essex", (), False),
        ("department", ("Men", "Toys", "Garden"), False),
    ],
)
def test_what_looks_sensitive(name, values, sensitive):
    assert is_sensitive(Profile(name, "category", 9, 0, 3, values=dict.fromkeys(values, 3))) == sensitive


def test_a_sensitive_column_is_reported_only_when_a_rule_rests_on_it():
    frame = shoppers()
    assert "sensitive" in codes(mined(frame.rename(columns={"plan": "ethnicity"}), prune="none", max_rules=2))
    assert "sensitive" not in codes(
        mined(frame.rename(columns={"region": "ethnicity"}), prune="none", max_rules=2)
    )


def test_long_numbers_as_ids_are_told_apart():
    frame = shoppers(1_000).assign(card=4_000_000_000_000_000 + np.arange(1_000) // 2)
    assert document(mined(frame, id="card", **PLAIN))["rows"]["holdout"] == pytest.approx(300, abs=2)


def test_tables_that_differ_only_in_their_weights_have_their_own_fingerprints():
    frame = shoppers(300).assign(n=np.arange(300) + 1)
    results = [mined(each, weight="n", **PLAIN) for each in (frame, frame.assign(n=301 - frame["n"]))]
    assert len({document(result)["fingerprint"] for result in results}) == 2


def test_the_edge_kept_is_measured_from_chance():
    result = mined(shoppers(), max_rules=2)
    areas = {name: figures["auc"] for name, figures in document(result)["performance"].items()}
    assert result.report.kept_edge == pytest.approx((areas["holdout"] - 0.5) / (areas["ensemble"] - 0.5))


def first_page_warnings(frame):
    return " ".join(opening(mined(frame, **PLAIN)).warnings)


def test_page_1_says_when_many_rows_were_skipped_or_a_rules_cells_were_blanked():
    frame = shoppers(1_000)
    assert not first_page_warnings(frame.assign(bought=frame["bought"].mask(frame.index < 5)))
    assert "skipped: 300" in first_page_warnings(frame.assign(bought=frame["bought"].mask(frame.index < 300)))
    is_old = frame["age"] >= 65
    capped = frame.assign(age=frame["age"].astype(str).mask(is_old, "65+"))
    assert f"became blanks: {is_old.sum()}" in first_page_warnings(
        capped.assign(bought=frame["bought"].mask(is_old & (frame["plan"] != "max"), "yes"))
    )


@pytest.mark.parametrize("form", ["Jan-{:02}", "{}/fev"])
def test_short_dates_are_not_silently_categories(form):
    frame = shoppers(400)
    frame["when"] = [form.format(number % 25 + 1) for number in range(400)]
    assert "unread_values" in codes(mined(frame, **PLAIN))
    assert "unread_values" not in codes(mined(frame, kind={"when": "category"}, **PLAIN))


def test_the_rows_set_aside_get_their_share_of_a_few_large_amounts():
    random = np.random.default_rng(0)
    frame = shoppers(4_000).assign(
        spend=np.where(random.random(4_000) < 0.08, random.exponential(100, 4_000), 0)
    )
    for seed in range(8):
        held_out = split_source(
            MemorySource(read_grid(frame, Options())), Options(target="spend", seed=seed)
        ).held_out
        assert held_out.outcome.mean() == pytest.approx(frame["spend"].mean(), rel=0.08)
