import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from rulemine.core.target import Examples, Target
from rulemine.outcomes import task_of

seeds = st.integers(0, 10**6)


@given(seeds, st.booleans(), st.sampled_from([2, 3]))
def test_class_figures_agree_with_scikit_learn(seed, weighted, classes):
    random = np.random.default_rng(seed)
    outcome = np.concatenate([np.arange(classes), random.integers(0, classes, 60)])
    scores = random.dirichlet(np.ones(classes), 5)[random.integers(0, 5, len(outcome))]
    weights = random.uniform(0.2, 3, len(outcome)) if weighted else None
    target = Target("y", tuple("abc"[:classes]), 1 if classes == 2 else None)

    found = task_of(Examples((), target, outcome, weights).target).performance_of_scores(
        scores, Examples((), target, outcome, weights)
    )

    ranked = scores[:, 1] if classes == 2 else scores
    assert found.auc == pytest.approx(
        metrics.roc_auc_score(outcome, ranked, sample_weight=weights, multi_class="ovr")
    )
    assert found.accuracy == pytest.approx(
        metrics.accuracy_score(outcome, scores.argmax(1), sample_weight=weights)
    )
    assert np.array_equal(found.confusion, metrics.confusion_matrix(outcome, scores.argmax(1)))


@given(seeds)
def test_number_figures_agree_with_scikit_learn(seed):
    outcome, scores = np.random.default_rng(seed).normal(5, 2, (2, 40))
    found = task_of(Examples((), Target("y"), outcome).target).performance_of_scores(
        scores[:, None], Examples((), Target("y"), outcome)
    )
    assert found.r_squared == pytest.approx(metrics.r2_score(outcome, scores))
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(outcome, scores))


def test_gains_and_costs_by_hand():
    rate = np.array([0.8, 0.8, 0.3, 0.3, 0.1])
    target = Target("y", ("no", "yes"), 1, costs=((0, 1), (4, 0)))
    found = task_of(Examples((), target, np.array([1, 1, 0, 1, 1])).target).performance_of_scores(
        np.column_stack([1 - rate, rate]), Examples((), target, np.array([1, 1, 0, 1, 1]))
    )
    assert found.gains == ((0, 0), (0.4, 0.5), (0.8, 0.75), (1, 1))
    # Above a rate of 0.2 a row is called yes: one false alarm at 1, and one miss at 4.
    assert found.total_cost == 5


@pytest.mark.parametrize("spread", [0, 1])
def test_the_aucs_error_is_its_spread_over_many_tables(spread):
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        rate = random.choice([0.1, 0.2, 0.5], 1500)
        outcome, weights = (random.random(1500) < rate).astype(int), random.lognormal(0, spread, 1500)
        examples = Examples((), Target("y", ("no", "yes"), 1), outcome, weights)
        found.append(
            task_of(examples.target).performance_of_scores(np.column_stack([1 - rate, rate]), examples)
        )
    errors, areas = [each.auc_error for each in found], [each.auc for each in found]
    assert np.mean(errors) == pytest.approx(np.std(areas), rel=0.12)
