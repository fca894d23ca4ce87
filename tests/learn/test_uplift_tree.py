from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from rulemine.core.conditions import Range
from rulemine.core.errors import InputError
from rulemine.core.settings import GrowthSettings
from rulemine.core.table import NumberColumn, TextColumn
from rulemine.core.target import Cases, Examples, Experiment, Target
from rulemine.core.tree import Node, Tree
from rulemine.forms import form_of
from rulemine.learn.fitting import fit
from rulemine.learn.uplift.effect_tree import EffectModel
from rulemine.learn.uplift.pseudo_outcomes import trial_of
from rulemine.learn.uplift.simplifying import fewest_leaves
from rulemine.outcomes import task_of


def campaign(effects, rows=6000, seed=0, shares=(0.5, 0.5), base=0.3, spend=False, repeats=1):
    """`effects` gives each treated arm's effect from the columns a and b. Column c sways only the base."""
    random = np.random.default_rng(seed)
    ids = np.arange(rows) // repeats
    a, b, c = random.random((3, rows))[:, ids]
    arms = random.choice(len(shares), rows, p=shares)[ids]
    region = TextColumn("region", random.integers(-1, 6, rows)[ids], tuple("pqrstu"))
    chance = base * (0.4 + 1.2 * c) + np.choose(arms, [0.0, *effects(a, b)])
    luck = np.where(random.random(rows) < 0.8, random.random(rows)[ids], random.random(rows))
    outcome = (luck < chance) * (random.lognormal(3, 1.2, rows) if spend else 1)
    means = np.bincount(arms, outcome, len(shares)) / np.maximum(np.bincount(arms, minlength=len(shares)), 1)
    experiment = Experiment("arm", tuple("0ABCD"[: len(shares)]), best=int(means[1:].argmax()) + 1)
    target = Target("y", *(() if spend else (("no", "yes"), 1)), experiment=experiment)
    cases = Cases(ids, 0.6, np.full(rows, 1 + 0.6 * (repeats - 1))) if repeats > 1 else None
    columns = (*map(NumberColumn, "abc", (a, b, c)), region)
    return Examples(columns, target, outcome, cases=cases, arms=arms)


def step(a, b):
    return [0.3 * (a > 0.5)]


def scores_of(examples, **options):
    form = form_of(fit(examples, GrowthSettings(**options)).form, examples.target)
    return form.assign(examples.by_name, len(examples)).scores


def values(examples, name):
    return examples.by_name[name].values


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.15, 0.85), (0.85, 0.15)])
def test_the_moved_group_gets_its_effect_whatever_the_arms_sizes(shares):
    examples = campaign(step, 12_000, shares=shares)
    scores, moved = scores_of(examples), values(examples, "a") > 0.5
    assert not scores[:, 0].any()
    for group in (moved, ~moved):
        untreated, treated = (examples.outcome[group & (examples.arms == arm)].mean() for arm in (0, 1))
        assert scores[group, 1].mean() == pytest.approx(treated - untreated, abs=0.025)


def test_an_even_effect_gives_one_group_with_the_plain_weighted_difference():
    examples = campaign(lambda a, b: [0.1])
    weights = np.random.default_rng(1).integers(0, 4, len(examples)) * 1.0
    (root,) = fit(replace(examples, weights=weights), GrowthSettings()).form.nodes
    arms = [examples.arms == arm for arm in (0, 1)]
    rates = [np.average(examples.outcome[rows], weights=weights[rows]) for rows in arms]
    assert root.scores == pytest.approx((0, rates[1] - rates[0]))
    assert root.weights == tuple(weights[rows].sum() for rows in arms)
    assert root.stop == "not_significant"


def test_an_effect_on_spend_is_in_its_own_units():
    examples = campaign(step, 12_000, spend=True)
    moved, mean_spend = values(examples, "a") > 0.5, np.exp(3 + 1.2**2 / 2)
    assert scores_of(examples)[moved, 1].mean() == pytest.approx(0.3 * mean_spend, rel=0.3)


def test_an_effect_that_neither_column_shows_alone_is_found():
    examples = campaign(lambda a, b: [np.where((a > 0.5) == (b > 0.5), 0.12, -0.12)])
    agree = (values(examples, "a") > 0.5) == (values(examples, "b") > 0.5)
    assert np.mean((scores_of(examples)[:, 1] > 0) == agree) > 0.85


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    "effects",
    [
        lambda a, b: [0.15, 0.35 * (b > 0.7)],
        lambda a, b: [0.25 * (b <= 0.7), 0.25 * (b > 0.7)],
        lambda a, b: [0.1 + 0.15 * (b > 0.7), 0.42 * (b > 0.7)],
    ],
)
def test_another_arm_takes_the_group_where_it_is_clearly_better(effects, direction):
    examples = campaign(effects, 12_000, shares=(0.3, 0.35, 0.35))
    target = structs.replace(examples.target, experiment=Experiment("arm", ("0", "A", "B"), True, direction))
    examples = replace(
        examples, target=target, outcome=examples.outcome if direction > 0 else 1 - examples.outcome
    )
    scores = scores_of(examples)
    assert np.mean(task_of(target).assigned(scores) == 1 + (values(examples, "b") > 0.7)) > 0.93
    assert direction * task_of(target).score(scores).mean() > 0.1


def test_an_arm_that_is_only_as_good_takes_no_group():
    examples = campaign(lambda a, b: step(a, b) * 3, 9000, shares=(0.25,) * 4)
    scores = scores_of(examples)
    assert np.ptp(scores[:, 1]) > 0.15
    assert set(task_of(examples.target).assigned(scores)) == {examples.target.experiment.best}


def test_the_black_box_scores_new_rows():
    examples, later = campaign(step), campaign(step, 500, seed=1)
    fitted = fit(examples, GrowthSettings())
    scores = fitted.ensemble_scores(later.by_name, 500)
    assert scores.shape == (500, 2)
    assert np.abs(scores[:, 1] - step(values(later, "a"), None)[0]).mean() < 0.08


def test_the_order_of_rows_and_columns_does_not_matter():
    examples = campaign(step, 3000)
    mixed = replace(examples, columns=examples.columns[::-1]).take(np.random.default_rng(1).permutation(3000))
    assert fit(mixed, GrowthSettings()).form == fit(examples, GrowthSettings()).form


def test_the_limits_on_rules_hold():
    examples = campaign(lambda a, b: [0.25 * a + 0.25 * b], 12_000)
    assert len(fit(examples, GrowthSettings()).form.leaves) > 3
    tree = fit(examples, GrowthSettings(max_rules=3, min_rows=2500)).form
    assert 1 < len(tree.leaves) <= 3
    assert min(node.rows for node in tree.nodes) >= 2500


@pytest.mark.parametrize(
    "option",
    [
        {"form": "scorecard"},
        {"algorithm": "cart"},
        {"criterion": "gini"},
        {"prune": "none"},
        {"min_gain": 0.1},
        {"missing": "fractional"},
        {"validation": 0.5},
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(option):
    with pytest.raises(InputError) as refusal:
        fit(campaign(step, 100), GrowthSettings(**option))
    assert "--" + next(iter(option)).replace("_", "-") in refusal.value.with_flags


@pytest.mark.parametrize(("forced", "nodes"), [(None, 1), (0, 3), (1, 5), (2, 5), (4, 3)])
def test_what_the_analyst_decided_stays_though_it_explains_nothing(forced, nodes):
    shape = [(None, (1, 4)), ((None, 2), (2, 3)), ((None, 1), ()), ((1, None), ()), ((2, None), ())]
    tree = Tree(
        tuple(
            Node(at and Range("a", *at, at[0] is None), 1, (1,), (0,), 0, children, forced=number == forced)
            for number, (at, children) in enumerate(shape)
        ),
        "variance",
    )
    assert len(fewest_leaves(tree, [0.0] * 5, [True] * 5, "pruned").nodes) == nodes


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(4, 500), st.sampled_from([0, 0.01, 0.5]), st.booleans(), st.integers(2, 4), st.integers(1, 3)
)
def test_any_small_campaign_gives_a_sound_tree(rows, base, spend, arms, repeats):
    effects = [0.0] * (arms - 2)
    examples = campaign(
        lambda a, b: [base * (a > 0.5), *effects], rows, rows, (1 / arms,) * arms, base, spend, repeats
    )
    with np.errstate(divide="raise", invalid="raise"):
        tree = fit(examples, GrowthSettings()).form
    assert list(tree.faults(examples.target)) == []
    assert np.isfinite([node.scores for node in tree.nodes]).all()
    by_arm = np.sum([tree.nodes[leaf].weights for leaf in tree.leaves], axis=0)
    assert by_arm.tolist() == np.bincount(examples.arms, minlength=arms).tolist()


EVEN = {
    "plain": {},
    "rare outcome, small control": {"base": 0.01, "shares": (0.1, 0.9)},
    "small treated arm": {"base": 0.05, "shares": (0.9, 0.1)},
    "skewed spend": {"base": 0.05, "spend": True, "shares": (0.2, 0.8)},
    "several arms": {"shares": (0.4, 0.2, 0.2, 0.2)},
    "repeated customers": {"repeats": 6},
}


def invents_groups(seed, rows, kind):
    effects = [kind.get("base", 0.3) / 2] * (len(kind.get("shares", "0A")) - 1)
    model = EffectModel(trial_of(campaign(lambda a, b: effects, rows, seed, **kind), 0), 0)
    return model.varies or bool(model.rivals)


def test_groups_are_seldom_invented():
    assert sum(invents_groups(seed, 1500, kind) for kind in EVEN.values() for seed in range(3)) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", EVEN)
def test_groups_are_invented_in_at_most_one_run_of_twenty(kind):
    assert sum(invents_groups(seed, 6000, EVEN[kind]) for seed in range(100, 200)) <= 5


@pytest.mark.parametrize("effects", [step, lambda a, b: [0.1]])
@pytest.mark.parametrize("column", ["region", "b"])
def test_a_forced_split_holds_whether_or_not_the_effect_varies(effects, column):
    tree = fit(campaign(effects), GrowthSettings(split_first=(column,))).form
    assert tree.split_column(tree.nodes[0]) == column
    assert (len(tree.leaves) > len(tree.nodes[0].children)) == (effects is step)


@pytest.mark.parametrize(
    ("edit", "leaves"),
    [
        ({"at": "", "split": "b", "cuts": ("0.3",)}, 2),
        ({"at": "", "grow": True}, 2),
        ({"at": "a > 0.5", "grow": True}, 3),
    ],
)
def test_an_edit_holds_though_the_effect_is_even(edit, leaves):
    fitted = fit(campaign(lambda a, b: [0.1]), GrowthSettings(edit=(edit,)))
    assert (len(fitted.form.leaves), fitted.warnings) == (leaves, ())
