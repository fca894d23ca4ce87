from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from rulemine.core.options import Options
from rulemine.core.table import TextColumn
from rulemine.core.target import Examples, Target
from rulemine.learn.boosting.ensemble import boost
from rulemine.learn.boosting.sample import sample_for_tree, stratified_sample
from rulemine.learn.fitting import fit
from rulemine.learn.growth.recipes import grow_tree
from tests.planted import added_up, customers, examples_of, flat, one_rule


def ensemble_scores(examples, columns):
    return fit(examples, Options(prune="none")).ensemble_scores(columns, len(columns["age"].values))


def boosted(examples):
    return boost(sample_for_tree(examples, grow_tree(examples, Options()), 0), 0)


@pytest.fixture(scope="module")
def ensemble():
    return boosted(examples_of(added_up, 3000))


def test_it_ranks_new_rows_nearly_as_well_as_the_true_rates(ensemble):
    new = examples_of(added_up, 5000, seed=1)
    scores, truth = ensemble.scores(new.by_name, len(new)), added_up(new.by_name)
    assert roc_auc_score(new.outcome, scores[:, 1]) > roc_auc_score(new.outcome, truth) - 0.015
    assert np.abs(scores[:, 1] - truth).mean() < 0.05
    assert scores.sum(axis=1) == pytest.approx(1)


def test_scoring_its_own_rows_again_gives_what_training_gave(ensemble):
    own = ensemble.binned.examples
    assert ensemble.scores(own.by_name, len(own)) == pytest.approx(ensemble.fitted.T)


def test_written_as_trees_the_additive_effects_give_the_same_scores(ensemble):
    assert ensemble.effects is not None
    reach, values = ensemble.as_trees()
    only_trees, columns = replace(ensemble, effects=None, reach=reach, values=values), customers(500, 3)
    assert only_trees.scores(columns, 500) == pytest.approx(ensemble.scores(columns, 500))


def test_categories_match_by_label_in_a_table_with_other_codes(ensemble):
    columns = customers(200, seed=2)
    recoded = TextColumn("plan", columns["plan"].codes + 1, ("a new plan", "BASIC", "max", "plus"))
    assert np.array_equal(ensemble.scores(columns | {"plan": recoded}, 200), ensemble.scores(columns, 200))


def test_on_noise_it_stays_near_the_average():
    assert ensemble_scores(examples_of(flat, 1500), customers(500, 1))[:, 1].std() < 0.03


def test_over_many_tables_of_noise_its_scores_hardly_spread():
    found = [boosted(examples_of(flat, 1000, seed)) for seed in range(20)]
    assert np.mean([each.fitted[1].std() for each in found]) < 0.01


@pytest.mark.parametrize(("truth", "is_additive"), [(added_up, True), (one_rule, False)])
def test_it_starts_from_the_additive_model_only_where_effects_add_up(truth, is_additive):
    starts = [boosted(examples_of(truth, 6000, seed)).effects is not None for seed in range(3)]
    assert starts == [is_additive] * 3


def test_it_predicts_a_number_in_the_outcome_s_units():
    columns, new = customers(1500, 0), customers(1000, 1)
    outcome = 1e6 + 500 * added_up(columns) + np.random.default_rng(7).normal(0, 50, 1500)
    scores = ensemble_scores(Examples(tuple(columns.values()), Target("y"), outcome), new)
    assert r2_score(1e6 + 500 * added_up(new), scores[:, 0]) > 0.95


def test_it_tells_many_classes_apart():
    def classes(columns):
        return np.where(columns["age"].values > 60, 3, columns["city"].codes % 3)

    columns, new = customers(600, 0), customers(500, 1)
    examples = Examples(tuple(columns.values()), Target("y", ("a", "b", "c", "d")), classes(columns))
    assert (ensemble_scores(examples, new).argmax(axis=1) == classes(new)).mean() > 0.97


def test_weights_move_its_rates_whatever_their_scale():
    examples = examples_of(flat, 1500)
    weighted = replace(examples, weights=np.where(examples.outcome == 1, 3e-6, 1e-6))
    assert ensemble_scores(weighted, customers(500, 1))[:, 1].mean() == pytest.approx(0.5, abs=0.04)


def test_a_sample_keeps_every_rare_case_and_the_true_rate():
    examples = examples_of(lambda columns: 0.01, 10_000)
    sample, sizes = stratified_sample(examples, 1000, seed=0)
    assert len(sample) == 1000
    assert sample.outcome.sum() == examples.outcome.sum()
    assert sizes.sum() == pytest.approx(10_000)
    assert np.average(sample.outcome, weights=sample.weights) == pytest.approx(examples.outcome.mean())
