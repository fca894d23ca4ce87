"""Trees measured with Weka 3.6.14, rpart 4.1.19 and the CHAID package, and two from textbooks."""

import math

import numpy as np
import pytest

from rulemine.core.conditions import Range
from rulemine.core.options import Options
from rulemine.learn.growth.cost_complexity import cross_validate, worth_of_splits
from rulemine.learn.growth.losses import Loss
from rulemine.learn.growth.nodes import top_down
from rulemine.learn.growth.recipes import assemble, grow_tree
from tests.learn.growth.tables import correct, examples_of, grow, placed, reference, root_column

# The target, leaves and nodes pruned and unpruned, the root's column and cut, and the rows classed right.
J48 = {
    "weather": ("play", (5, 8), (5, 8), "outlook", None, 14),
    "weather-nominal": ("play", (5, 8), (5, 8), "outlook", None, 14),
    "iris": ("class", (5, 9), (5, 9), "petalwidth", 0.6, 147),
    "contact-lenses": ("contact-lenses", (4, 7), (4, 7), "tear-prod-rate", None, 22),
    "vote": ("Class", (6, 11), (19, 37), "physician-fee-freeze", None, 423),
    "labor": ("class", (3, 5), (13, 22), "wage-increase-first-year", 2.5, 50),
    "diabetes": ("class", (20, 39), (22, 43), "plas", 127, 646),
    "credit-g": ("class", (98, 135), (334, 441), "checking_status", None, 855),
    "kyphosis": ("Kyphosis", (3, 5), (3, 5), "Start", 12, 67),
    "titanic": ("survived", (9, 16), (22, 41), "sex", None, 1064),
}


def size(tree):
    return len(tree.leaves), len(tree.nodes)


def root_cut(tree):
    branch = tree.branches(tree.nodes[0])[0]
    return branch.at_most if isinstance(branch, Range) else None


@pytest.mark.parametrize("name", J48)
def test_c45_grows_the_tree_of_j48(name):
    target, pruned, unpruned, column, cut, right = J48[name]
    examples = examples_of(reference(name), target)
    tree = grow_tree(examples, Options(algorithm="c45"))
    assert (size(tree), root_column(tree), root_cut(tree)) == (pruned, column, cut)
    assert correct(tree, examples) == right
    assert size(grow_tree(examples, Options(algorithm="c45", prune="none"))) == unpruned


@pytest.mark.parametrize(
    ("name", "target", "expected", "column"),
    [
        ("weather-nominal", "play", (5, 8), "outlook"),
        ("contact-lenses", "contact-lenses", (9, 15), "tear-prod-rate"),
    ],
)
def test_id3_grows_the_tree_of_weka(name, target, expected, column):
    examples = examples_of(reference(name), target)
    tree = grow_tree(examples, Options(algorithm="id3"))
    assert (size(tree), root_column(tree), correct(tree, examples)) == (expected, column, len(examples))


def gains(tree):
    return {
        each.column: (round(each.gain, 4), round(each.gain_ratio, 4)) for each in tree.nodes[0].candidates
    }


def second_level(tree):
    children = [tree.nodes[child] for child in tree.nodes[0].children]
    return [tree.split_column(child) if child.children else None for child in children]


def test_han_and_kambers_table():
    tree = grow(reference("buys-computer"), "Buys_Computer", algorithm="id3")
    assert round(tree.nodes[0].impurity, 4) == 0.9403
    assert gains(tree) == {
        "Age": (0.2467, 0.1564),
        "Student": (0.1518, 0.1518),
        "Credit_Rating": (0.0481, 0.0488),
        "Income": (0.0292, 0.0188),
    }
    assert (len(tree.leaves), second_level(tree)) == (5, [None, "Student", "Credit_Rating"])


@pytest.mark.parametrize("kind", [str, int])
def test_laurettos_table(kind):
    tree = grow(reference("objects").astype({"orificios": kind}), "classe", algorithm="id3")
    assert round(tree.nodes[0].impurity, 4) == 2.2925
    assert gains(tree) == {"orificios": (1.325, 0.8523), "tamanho": (0.9183, 1), "formato": (0.8113, 1)}
    assert (len(tree.leaves), second_level(tree)) == (6, ["tamanho", "formato", "tamanho"])


def subtrees_of(examples, folds=None):
    """rpart's table: the complexity, splits and relative error of each subtree, and the last subtree."""
    loss = Loss(assemble(examples, Options(algorithm="cart")))
    subtrees = cross_validate(loss, np.arange(len(examples)) % (folds or 2), 0.01)
    whole, table = loss.risk(subtrees.root.summary), []
    for price in subtrees.prices:
        splits = [bud for bud, worth in subtrees.worth.items() if worth > price * (1 + 1e-9)]
        leaves = [child for bud in splits for child in bud.children if child not in splits] or [subtrees.root]
        table.append((price / whole, len(splits), sum(loss.risk(leaf.summary) for leaf in leaves) / whole))
    return np.array(table), leaves, subtrees


def test_cart_gives_rparts_pruning_sequence():
    table, leaves, subtrees = subtrees_of(examples_of(reference("kyphosis"), "Kyphosis"), folds=81)
    assert table == pytest.approx(
        np.array([[0.17647059, 0, 1], [0.01960784, 1, 0.8235294], [0.01, 4, 0.7647059]])
    )
    assert subtrees.losses / 17 == pytest.approx([1, 0.8235294, 0.9411765])
    assert subtrees.errors / 17 == pytest.approx([0.2155872, 0.2001751, 0.2107780])
    found = sorted((leaf.summary.rows, min(leaf.summary.weights)) for leaf in leaves)
    assert found == [(7, 3), (12, 0), (14, 2), (19, 8), (29, 0)]
    assert subtrees.root.proposals[0].gain * 81 == pytest.approx(6.762330)


def test_cart_gives_rparts_sequence_for_a_number():
    frame = reference("kyphosis")[["Start", "Age", "Number"]].astype(float)
    table, _, subtrees = subtrees_of(examples_of(frame, "Start"))
    expected = [
        [0.13940717, 0, 1],
        [0.0450679, 1, 0.8605928],
        [0.02737491, 3, 0.770457],
        [0.01, 5, 0.7157072],
    ]
    assert table == pytest.approx(np.array(expected))
    assert subtrees.root.branches[0] == Range("Number", None, 3.5, missing=False)
    assert subtrees.root.summary.variance * 81 == pytest.approx(1908.247)


@pytest.mark.parametrize("how", ["costs", "weights"])
def test_cart_follows_rpart_when_one_mistake_costs_more(how):
    frame = reference("kyphosis")
    dearer = {"costs": ((0, 1), (3, 0)), "weights": np.where(frame.Kyphosis == "present", 3, 1)}
    examples = examples_of(frame, "Kyphosis", **{how: dearer[how]})
    _, leaves, _ = subtrees_of(examples)
    calls = {leaf.summary.rows: examples.target.decide(np.array(leaf.summary.scores)) for leaf in leaves}
    assert calls == {46: 0, 10: 0, 25: 1}


@pytest.mark.parametrize(
    ("name", "column", "count", "right"),
    [
        ("iris", "petallength", 3, 144),
        ("diabetes", "plas", 16, 645),
        ("credit-g", "checking_status", 12, 797),
    ],
)
def test_carts_largest_subtree_is_rparts_default(name, column, count, right):
    _, leaves, subtrees = subtrees_of(examples_of(reference(name), "class"))
    assert (subtrees.root.branches[0].column, len(leaves)) == (column, count)
    assert sum(max(leaf.summary.weights) for leaf in leaves) == right


@pytest.mark.parametrize(("criterion", "second", "right"), [("gini", 45.4, 596), ("entropy", 30.95, 594)])
def test_cart_makes_scikit_learns_cuts(criterion, second, right):
    examples = examples_of(reference("diabetes"), "class")
    tree = grow_tree(examples, Options(algorithm="cart", criterion=criterion, max_depth=3, prune="none"))
    cuts = [(tree.split_column(node), tree.branches(node)[0].at_most) for node in tree.nodes if node.children]
    left = [("age", 28.5), ("mass", second), ("mass", 26.35)]
    assert cuts == [("plas", 127.5), *left, ("mass", 29.95), ("plas", 145.5), ("plas", 157.5)]
    assert correct(tree, examples) == right


def test_weakest_links_are_scikit_learns_alphas():
    grower = assemble(
        examples_of(reference("diabetes"), "class"), Options(algorithm="cart", max_depth=3, prune="none")
    )
    root = grower.grow(grower.everything)
    worth = worth_of_splits(root, Loss(grower, squared=True).risk)
    alphas = sorted(round(worth[bud] / 768, 6) for bud in top_down(root) if bud.children)
    assert alphas == [0.004677, 0.006657, 0.009058, 0.010577, 0.018983, 0.024199, 0.0825]


@pytest.mark.parametrize(("ordered", "ways"), [(False, 3), (True, 2)])
def test_chaid_makes_the_reference_splits(ordered, ways):
    frame = reference("titanic")[["sex", "pclass", "survived"]]
    if ordered:
        frame = frame.assign(pclass=frame.pclass.str[0].astype(int))
    examples = examples_of(frame, "survived")
    tree = grow_tree(examples, Options(algorithm="chaid", max_depth=2))
    made = [node.candidates[0] for node in tree.nodes if node.children]
    assert [each.column for each in made] == ["sex", "pclass", "pclass"]
    assert [each.chi_square for each in made] == pytest.approx([365.886948, 115.702703, 33.004018])
    p_values = [1.471453e-81, 7.507187e-26, 9.196862e-09 * ways]
    assert [each.log_p for each in made] == pytest.approx([math.log(p) for p in p_values])
    leaves = [tree.nodes[leaf].weights for leaf in tree.leaves]
    assert leaves == [(5, 139), (12, 94), (110, 106), (118, 61), (564, 100)]
    assert np.bincount(placed(tree, examples).cell_of_row)[tree.leaves].tolist() == [144, 106, 216, 179, 664]
