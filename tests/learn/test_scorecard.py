from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit as logistic
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rulemine.core.conditions import Blank, Range, Values
from rulemine.core.matching import Matcher
from rulemine.core.options import Options
from rulemine.core.target import Target
from rulemine.forms import form_of
from rulemine.learn.fitting import fit
from rulemine.learn.scorecard.candidates import best_refinements
from rulemine.learn.scorecard.regression import RIDGE, LogisticFit, gains
from tests.errors import refused
from tests.planted import added_up, encode, examples_of, one_rule

CARD = Options(form="scorecard")


def rates(card, examples):
    return form_of(card, examples.target).assign(examples.by_name, len(examples)).scores[:, 1]


@pytest.fixture(scope="module")
def smooth():
    examples = examples_of(added_up, 3000)
    return examples, fit(examples, CARD).form


def test_it_keeps_most_of_the_true_rates_edge_and_is_calibrated(smooth):
    new = examples_of(added_up, 20_000, seed=1)
    scores, truth = rates(smooth[1], new), added_up(new.by_name)
    assert roc_auc_score(new.outcome, scores) - 0.5 > 0.95 * (roc_auc_score(new.outcome, truth) - 0.5)
    for fifth in np.array_split(np.argsort(scores), 5):
        assert scores[fifth].mean() == pytest.approx(truth[fifth].mean(), abs=0.04)


def test_points_are_small_and_no_two_items_are_near_duplicates(smooth):
    examples, card = smooth
    points = [item.points for item in card.items]
    assert points == sorted(points, reverse=True)
    assert all(isinstance(each, int) and 0 < abs(each) <= 10 for each in points)
    matcher = Matcher(examples.by_name, len(examples))
    for first, second in combinations([matcher.meets_all(item.conditions) for item in card.items], 2):
        assert (first & second).sum() <= 0.8 * (first | second).sum()
        assert abs(np.corrcoef(first, second)[0, 1]) <= 0.8


def test_planted_items_come_back_with_points_in_proportion():
    def planted(columns):
        newcomer = (columns["plan"].codes == 0) & (columns["tenure"].values <= 6)
        return logistic(-2 + 3 * newcomer + 1.5 * columns["income"].blanks)

    first, second = fit(examples_of(planted, 6000), CARD).form.items
    assert set(first.conditions) == {
        Values("plan", ("basic",), False, False),
        Range("tenure", None, 6, False),
    }
    assert second.conditions == (Blank("income"),)
    assert (first.points, second.points) == (2, 1)


def test_a_rule_without_exception_is_one_item():
    [item] = fit(examples_of(lambda columns: one_rule(columns) > 0.5, 600), CARD).form.items
    assert {condition.column for condition in item.conditions} == {"plan", "tenure"}


def test_rates_follow_the_weights_and_the_positive_class():
    examples = examples_of(one_rule, 1500)
    weights = np.where(examples.outcome == 1, 40.0, 10.0)
    examples = replace(examples, weights=weights, target=Target("y", ("no", "yes"), positive=0))
    card = fit(examples, CARD).form
    assert card.items[0].points < 0 < card.slope
    expected = np.average(examples.outcome, weights=weights)
    assert np.average(rates(card, examples), weights=weights) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (Target("y"), {}, "'y' is a number"),
        (Target("y", ("a", "b", "c")), {}, "'y' has 3"),
        (None, {"algorithm": "c45", "prune": "none"}, "--algorithm c45 or --prune none"),
        (None, {"max_rules": 31}, "at most 30"),
    ],
)
def test_what_it_cannot_do_is_refused_with_the_reason(target, options, message):
    examples = examples_of(one_rule, 50)
    with refused(message):
        fit(replace(examples, target=target or examples.target), replace(CARD, **options))


def test_the_regression_agrees_with_scikit_learn_and_its_gains_with_a_refit():
    random = np.random.default_rng(0)
    features, weights = (random.random((4, 4000)) < 0.4) * 1.0, random.uniform(0.5, 2, 4000)
    features[3] = np.where(random.random(4000) < 0.5, features[0], features[3])
    hits = (random.random(4000) < logistic(np.array([1, -2, 0.5, 0.3]) @ features)) * 1.0
    ours, fewer = LogisticFit.of(features, hits, weights), LogisticFit.of(features[:3], hits, weights)
    theirs = LogisticRegression(C=1 / RIDGE, tol=1e-9).fit(features.T, hits, weights)
    assert ours.coefficients == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-3)
    assert gains(fewer.gradients @ features[3]) == pytest.approx(fewer.loss - ours.loss, rel=0.03)


def test_the_best_cut_of_each_number_agrees_with_trying_them_all():
    examples = examples_of(added_up, 400)
    encoded = encode([column for column in examples.columns if column.kind == "number"], bins=8)
    item = examples.by_name["plan"].codes[None] == 0
    gradients = LogisticFit.of(item * 1.0, examples.outcome * 1.0, np.ones(400)).gradients
    found = best_refinements(encoded, np.arange(400), np.vstack([np.ones(400), gradients]), 30)
    for bins, kept, gain in zip(encoded.bins, found.kept, found.gains, strict=True):
        sides = [side & (bins > 0) for cut in range(9) for side in (bins <= cut, bins > cut)]
        groups = [*sides, *(side | (bins == 0) for side in sides)]
        assert gain == pytest.approx(
            max(gains(gradients @ each) for each in groups if 30 <= each.sum() <= 370)
        )
        assert gain == pytest.approx(gains(gradients @ kept[bins]))


def test_a_group_is_named_by_who_is_in_it_and_not_by_its_exceptions():
    def all_but_a_few(columns):
        is_odd = (columns["city"].codes == 0) | (columns["age"].values > 75) | (columns["tenure"].values < 1)
        return np.where(is_odd, 0.7, 0.1)

    examples = examples_of(all_but_a_few, 3000)
    items = fit(examples, Options(form="scorecard")).form.items
    matcher = Matcher(examples.by_name, len(examples))
    assert {each.column for item in items for each in item.conditions} >= {"city", "age", "tenure"}
    assert all(matcher.meets_all(item.conditions).mean() <= 0.5 for item in items)
