"""What holds for both forms, and for the default tree."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from rulemine.core.conditions import Range, Values
from rulemine.core.matching import Matcher
from rulemine.core.options import Options
from rulemine.core.table import NumberColumn, TextColumn
from rulemine.core.target import Examples, Target
from rulemine.forms import form_of
from rulemine.forms.tree import node_conditions
from rulemine.learn import fitting
from rulemine.learn.boosting.sample import binned_sample
from rulemine.learn.distillation import lookahead
from rulemine.learn.fitting import fit
from rulemine.learn.growth.recipes import grow_tree
from tests.planted import YES_NO, added_up, examples_of, flat, one_rule

FORMS = ["tree", "scorecard"]


def auc(form, examples):
    scores = form_of(form, examples.target).assign(examples.by_name, len(examples)).scores
    return roc_auc_score(examples.outcome, scores[:, 1])


@pytest.fixture(scope="module")
def smooth():
    examples = examples_of(added_up, 1200)
    return examples, fit(examples, Options()).form


def test_the_default_tree_ranks_new_rows_better_than_the_greedy_one(smooth):
    examples, tree = smooth
    new = examples_of(added_up, 20_000, seed=1)
    assert auc(tree, new) > auc(grow_tree(examples, Options()), new) + 0.003


def test_its_nodes_hold_true_counts_and_reasons(smooth):
    examples, tree = smooth
    matcher = Matcher(examples.by_name, len(examples))
    for node, path in zip(tree.nodes, node_conditions(tree), strict=True):
        outcomes = examples.outcome[matcher.meets_all(path)]
        assert (node.rows, node.weights[1]) == (len(outcomes), outcomes.sum())
        assert node.scores[1] == pytest.approx(outcomes.mean())
        assert node.candidates[0].column == tree.split_column(node) if node.children else node.stop


def test_a_planted_rule_is_found_with_no_other_split():
    rules = form_of(fit(examples_of(one_rule, 3000), Options()).form, YES_NO).rules
    [found] = [rule for rule in rules if rule.then == 1]
    assert len(rules) == 3
    assert set(found.conditions) == {
        Values("plan", ("basic",), False, False),
        Range("tenure", None, 6, False),
    }


@pytest.mark.parametrize("form", FORMS)
def test_noise_gives_no_rule(form):
    for seed in range(3):
        rules = form_of(fit(examples_of(flat, 1000, seed), Options(form=form)).form, YES_NO).rules
        assert not any(rule.conditions for rule in rules)


@pytest.mark.parametrize("form", FORMS)
def test_the_order_of_rows_and_columns_changes_nothing(form):
    examples, options = examples_of(added_up, 600), Options(form=form, max_rules=5)
    examples = replace(examples, weights=np.random.default_rng(0).uniform(0.5, 2, 600))
    shuffled = examples.take(np.random.default_rng(1).permutation(600))
    assert fit(replace(shuffled, columns=shuffled.columns[::-1]), options).form == fit(examples, options).form


@pytest.mark.parametrize("form", FORMS)
def test_limits_hold_on_all_rows_when_the_search_sees_a_sample(form, monkeypatch):
    monkeypatch.setattr("rulemine.learn.boosting.sample.binned_sample", partial(binned_sample, most=900))
    examples = examples_of(added_up, 3000)
    options = Options(form=form, max_rules=6, max_conditions=2, max_depth=3, min_rows=400)
    rules = form_of(fit(examples, options).form, YES_NO).rules
    matcher = Matcher(examples.by_name, len(examples))
    assert 3 <= len(rules) <= 6
    assert all(
        len(rule.conditions) <= 2 and matcher.meets_all(rule.conditions).sum() >= 400 for rule in rules
    )


@pytest.mark.parametrize(
    "given_options",
    [
        {"prune": "none"},
        {"algorithm": "cart"},
        {"criterion": "gini"},
        {"missing": "majority"},
        {"min_gain": 0.01},
    ],
)
def test_an_option_on_how_to_split_gets_the_greedy_tree_and_no_ensemble(given_options, monkeypatch):
    monkeypatch.setattr(fitting, "boost", None)
    examples, options = examples_of(added_up, 300), Options(**given_options)
    assert fit(examples, options).form == grow_tree(examples, options)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([3, 25, 120]), st.sampled_from(["number", "many", *FORMS]))
def test_awkward_tables_give_sound_models(seed, rows, kind):
    """Blank and constant columns, ties, zero weights, and a class that no row has."""
    random = np.random.default_rng(seed)
    values = random.integers(0, random.integers(1, 60), rows) * 0.1
    codes = random.integers(-1, random.integers(1, 41), rows)
    columns = (
        NumberColumn("a", np.where(random.random(rows) < random.choice([0, 0.4]), np.nan, values)),
        NumberColumn("blank", np.full(rows, np.nan)),
        TextColumn("c", codes, tuple(f"v{i:02}" for i in range(40))),
        TextColumn("none", np.full(rows, -1), ("x",)),
    )
    signal = np.isnan(columns[0].values) | (values > np.median(values)) | (codes == 0)
    outcome = (signal ^ (random.random(rows) < random.choice([0, 0.1]))).astype(np.intp)
    target = {"number": Target("y"), "many": Target("y", ("a", "b", "c"))}.get(kind, YES_NO)
    weights = np.append(1.0, random.choice([0, 1, 50.0], rows - 1)) if seed % 2 else None
    examples = Examples(columns, target, outcome * 1.5 if target.is_numeric else outcome, weights)
    options = Options(form=kind if kind in FORMS else "tree", max_rules=4)

    fitted = fit(examples, options)
    rules = form_of(fitted.form, target).rules
    matcher = Matcher(examples.by_name, rows)
    assert len(rules) <= 4
    assert all(matcher.meets_all(rule.conditions).any() for rule in rules)
    assert np.isfinite(form_of(fitted.form, target).assign(examples.by_name, rows).scores).all()
    assert np.isfinite(fitted.ensemble_scores(examples.by_name, rows)).all()


def test_where_no_rule_is_worth_its_price_the_greedy_tree_stays(smooth, monkeypatch):
    examples, _ = smooth
    monkeypatch.setattr(lookahead, "_LEAST_TEACHER_GAIN", 1e9)
    tree = fit(examples, Options()).form
    assert len(tree.leaves) > 1
    assert tree == grow_tree(examples, Options())
