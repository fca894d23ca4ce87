"""Columns that matter only together."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rulemine.core.matching import Matcher
from rulemine.core.options import Options
from rulemine.core.table import TextColumn
from rulemine.core.target import Examples, Target
from rulemine.forms import form_of
from rulemine.learn import fitting
from rulemine.learn.boosting.interactions import interaction_splits
from rulemine.learn.boosting.sample import sample_for_tree
from rulemine.learn.fitting import fit
from rulemine.learn.growth.recipes import grow_tree
from tests.planted import YES_NO, added_up, crossed, examples_of, flat

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))]


@cache
def learned(form, seed):
    return fit(examples_of(crossed, 3000, seed), Options(form=form)).form


def edge_kept(form, rates=crossed):
    """The form's edge over chance on new rows, as a share of the true rates' edge."""
    new = examples_of(rates, 10_000, seed=99)
    scores = form_of(form, YES_NO).assign(new.by_name, len(new)).scores[:, 1]
    return (roc_auc_score(new.outcome, scores) - 0.5) / (roc_auc_score(new.outcome, rates(new.by_name)) - 0.5)


def first_columns(tree):
    """The columns that the root and its children split on."""
    root = tree.nodes[0]
    return {tree.split_column(node) for node in (root, *(tree.nodes[child] for child in root.children))}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["tree", "scorecard"])
def test_an_interaction_is_found(form, seed):
    assert edge_kept(learned(form, seed)) > 0.95


def test_the_greedy_tree_misses_it_and_the_default_names_it():
    assert edge_kept(grow_tree(examples_of(crossed, 3000, seed=4), Options())) < 0.1
    assert first_columns(learned("tree", 4)) == {"age", "tenure"}


def test_it_gets_just_its_four_groups():
    assert len(learned("tree", 1).leaves) == 4


def test_it_is_found_on_tables_too_large_for_the_search(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_ROWS_SEARCHED", 1000)
    monkeypatch.setattr(fitting, "boost", None)
    tree = fit(examples_of(crossed, 3000, seed=4), Options()).form
    assert edge_kept(tree) > 0.95


@pytest.mark.parametrize("target", [Target("y"), Target("y", ("a", "b", "c"))], ids=["number", "classes"])
def test_it_is_found_for_other_outcomes(target):
    examples = examples_of(crossed, 2000)
    other = np.random.default_rng(5).random(2000)
    outcome = examples.outcome + other if target.is_numeric else examples.outcome * (1 + (other < 0.5))
    tree = fit(replace(examples, target=target, outcome=outcome), Options()).form
    assert first_columns(tree) == {"age", "tenure"}


def test_it_is_found_in_a_category_with_more_values_than_the_search_keeps():
    random, examples = np.random.default_rng(0), examples_of(flat, 4000)
    codes = np.where(random.random(4000) < 0.5, 0, random.integers(1, 200, 4000))
    shop = TextColumn("shop", codes, tuple(f"s{i:03}" for i in range(200)))
    rates = np.where((codes == 0) ^ (examples.by_name["tenure"].values <= 11), 0.7, 0.2)
    examples = Examples((*examples.columns, shop), YES_NO, (random.random(4000) < rates).astype(np.intp))
    assert first_columns(fit(examples, Options()).form) == {"shop", "tenure"}


@pytest.mark.parametrize("seed", SEEDS)
def test_each_offer_is_matched_with_its_plan(seed):
    random, examples = np.random.default_rng([seed, 2]), examples_of(flat, 4000, seed)
    offer = TextColumn("offer", random.integers(0, 3, 4000), ("x", "y", "z"))
    is_match = offer.codes == examples.by_name["plan"].codes
    outcome = (random.random(4000) < np.where(is_match, 0.4, 0.1)).astype(np.intp)
    examples = Examples((*examples.columns, offer), YES_NO, outcome)
    tree = fit(examples, Options()).form
    assert first_columns(tree) == {"offer", "plan"}
    assert roc_auc_score(is_match, form_of(tree, YES_NO).assign(examples.by_name, 4000).scores[:, 1]) > 0.99


@pytest.mark.parametrize("rates", [flat, added_up])
def test_noise_and_effects_that_add_up_get_no_forced_split(rates):
    for seed in range(4):
        examples = examples_of(rates, 2000, seed)
        assert interaction_splits(sample_for_tree(examples, grow_tree(examples, Options()), 0), 30) == []


@pytest.mark.parametrize(
    "limits", [{"max_conditions": 1}, {"max_depth": 1}, {"max_rules": 2}, {"max_rules": 3}, {"min_rows": 320}]
)
@pytest.mark.parametrize("form", ["tree", "scorecard"])
def test_limits_hold_though_they_hide_the_pair(form, limits):
    examples, options = examples_of(crossed, 800), Options(form=form, **limits)
    rules, matcher = form_of(fit(examples, options).form, YES_NO).rules, Matcher(examples.by_name, 800)
    assert len(rules) <= limits.get("max_rules", 12)
    for rule in rules:
        assert len(rule.conditions) <= limits.get("max_conditions", limits.get("max_depth", 4))
        assert matcher.meets_all(rule.conditions).sum() >= limits.get("min_rows", 1)


def test_the_order_of_rows_and_columns_changes_nothing():
    examples = replace(examples_of(crossed, 1000), weights=np.random.default_rng(0).uniform(0.5, 2, 1000))
    shuffled = examples.take(np.random.default_rng(1).permutation(1000))
    tree = fit(examples, Options()).form
    assert edge_kept(tree) > 0.9
    assert fit(replace(shuffled, columns=shuffled.columns[::-1]), Options()).form == tree
