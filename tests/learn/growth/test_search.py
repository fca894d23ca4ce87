"""The fast searches against slow, obvious ones. Scores are compared, because splits can tie."""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulemine.core.conditions import Blank
from rulemine.core.matching import Matcher
from rulemine.core.options import Options
from rulemine.learn.growth.coding import Binning, code_column
from rulemine.learn.growth.cuts import SplitConstraints, best_cuts, two_branches
from rulemine.learn.growth.histograms import Batch, histogram
from rulemine.learn.growth.nodes import Router
from rulemine.learn.growth.packed import Packed
from rulemine.learn.growth.recipes import grow_tree
from rulemine.learn.outcomes.criteria import Entropy
from rulemine.learn.outcomes.sums import NodeRows, adder, outcome_of
from tests.learn.growth.tables import examples_of, placed, random_table
from tests.planted import customers, encode

seeds = st.integers(0, 10**6)


def cost(rows, criterion):
    """Weight times impurity, of (outcome, weight) pairs."""
    total, classes = sum(weight for _, weight in rows), Counter()
    if criterion == "variance":
        mean = sum(y * weight for y, weight in rows) / total
        return sum(weight * (y - mean) ** 2 for y, weight in rows)
    for y, weight in rows:
        classes[y] += weight
    if criterion == "gini":
        return total * (1 - sum((weight / total) ** 2 for weight in classes.values()))
    return -sum(weight * math.log2(weight / total) for weight in classes.values())


def gain_of(left, rows, criterion):
    left = left.tolist()
    sides = [[row for row, goes in zip(rows, left, strict=True) if goes == side] for side in (True, False)]
    return (cost(rows, criterion) - sum(cost(side, criterion) for side in sides)) / sum(w for _, w in rows)


def every_split(series, min_rows):
    values = sorted(series.dropna().unique())
    if series.dtype.kind in "if":
        groups = [values[:size] for size in range(1, len(values) + 1)]
    else:
        groups = [each for size in range(1, len(values) + 1) for each in combinations(values, size)]
    cells, blank = series.tolist(), series.isna().to_numpy()
    for group in groups:
        known = np.array([cell in group for cell in cells])
        yield from (left for left in (known, known | blank) if min_rows <= left.sum() <= len(left) - min_rows)


@given(seeds, st.sampled_from([0, 2, 3]), st.sampled_from(["gini", "entropy"]), st.booleans())
def test_each_columns_best_split_is_the_best_of_all(seed, classes, criterion, weighted):
    frame, criterion = random_table(seed, 30, classes), criterion if classes else "variance"
    weights = np.random.default_rng(seed).uniform(0.2, 3, 30) if weighted else np.ones(30)
    examples = examples_of(frame, weights=weights if weighted else None)
    tree = grow_tree(examples, Options(algorithm="cart", criterion=criterion, max_depth=1, prune="none"))
    rows, matcher = list(zip(frame.y, weights.tolist(), strict=True)), Matcher(examples.by_name, 30)
    assert {each.column for each in tree.nodes[0].candidates} == set(frame) - {"y"}
    for candidate in tree.nodes[0].candidates:
        best = max(gain_of(left, rows, criterion) for left in every_split(frame[candidate.column], 1))
        assert candidate.gain == pytest.approx(best, abs=1e-9)
        assert gain_of(matcher.meets(candidate.branches[0]), rows, criterion) == pytest.approx(best, abs=1e-9)


@given(seeds, st.sampled_from([0, 2, 3]))
def test_the_default_finds_the_best_of_all_unless_blanks_alone_are_as_good(seed, classes):
    frame = random_table(seed, 30, classes)
    rows, criterion = [(y, 1) for y in frame.y], "entropy" if classes else "variance"
    for candidate in grow_tree(examples_of(frame), Options(min_rows=1, max_depth=1)).nodes[0].candidates:
        splits = every_split(frame[candidate.column], 1)
        if isinstance(candidate.branches[1], Blank):
            splits = [frame[candidate.column].isna()]
        assert candidate.gain == pytest.approx(
            max(gain_of(left, rows, criterion) for left in splits), abs=1e-9
        )


@given(seeds, st.integers(1, 8))
def test_the_default_finds_each_columns_best_split_within_the_least_size(seed, min_rows):
    frame = random_table(seed, 40, 2).dropna()[["whole", "amount", "y"]]
    tree = grow_tree(examples_of(frame), Options(min_rows=min_rows, max_depth=1))
    rows = [(y, 1) for y in frame.y]
    for candidate in tree.nodes[0].candidates:
        best = max(gain_of(left, rows, "entropy") for left in every_split(frame[candidate.column], min_rows))
        assert candidate.gain == pytest.approx(best, abs=1e-9)


@given(seeds, st.sampled_from([0, 2, 3]), st.sampled_from(["gini", "entropy"]))
def test_cart_splits_each_node_as_well_as_scikit_learn(seed, classes, criterion):
    frame = random_table(seed, 80, classes)[["whole", "amount", "y"]]
    if Version(sklearn.__version__) < Version("1.8"):  # It misjudged some splits of a column with blanks.
        frame = frame.fillna(0)
    examples = examples_of(frame)
    options = Options(algorithm="cart", criterion=criterion if classes else None, max_depth=2, prune="none")
    tree, matcher = grow_tree(examples, options), Matcher(examples.by_name, 80)
    peer = DecisionTreeClassifier(criterion=criterion) if classes else DecisionTreeRegressor()
    for node in (tree.nodes[number] for number in (0, *tree.nodes[0].children)):
        if node.children:
            rows = frame[matcher.meets_all([node.condition] if node.condition else [])]
            stump = (
                peer.set_params(max_depth=1).fit(rows.drop(columns="y").to_numpy(), rows.y.to_numpy()).tree_
            )
            costs = stump.impurity * stump.weighted_n_node_samples
            assert node.impurity == pytest.approx(stump.impurity[0])
            assert node.candidates[0].gain * len(rows) == pytest.approx(costs[0] - costs[1:].sum())


def test_majority_sends_blanks_to_the_heavier_side_even_when_the_other_suits_them():
    frame = pd.DataFrame({"x": [1] * 30 + [2] * 10 + [None] * 8, "y": ["a"] * 30 + ["b"] * 18})
    examples = examples_of(frame)
    for missing, blanks_left in (("majority", True), ("learn", False)):
        tree = grow_tree(examples, Options(missing=missing, max_depth=1))
        assert tree.branches(tree.nodes[0])[0].missing == blanks_left


def test_fractional_rows_share_a_blank_by_weight():
    frame = pd.DataFrame({"x": ["p"] * 6 + ["q"] * 2 + [None] * 2, "y": list("aaaaaabbab")})
    examples = examples_of(frame)
    tree = grow_tree(examples, Options(algorithm="c45", prune="none"))
    assert [(node.rows, node.weights) for node in tree.nodes[1:]] == [(8, (6.75, 0.75)), (2, (0.25, 2.25))]
    gain = 0.8 * cost([("a", 6), ("b", 2)], "entropy") / 8
    spread = cost([("p", 6), ("q", 2), ("blank", 2)], "entropy") / 10
    (candidate,) = tree.nodes[0].candidates
    assert (candidate.gain, candidate.gain_ratio) == pytest.approx((gain, gain / spread))
    assert placed(tree, examples).scores[-1] == pytest.approx([0.7, 0.3])


@pytest.mark.parametrize(
    ("classes", "rows", "nodes"), [(2, 300, 5), (3, 90, 1), (0, 60_000, 1), (2, 220_000, 1)]
)
def test_histograms_are_plain_counts_however_they_are_made(classes, rows, nodes):
    examples = examples_of(random_table(1, rows, classes))
    encoded, outcome = encode(examples.columns, 60), outcome_of(examples)
    chosen = np.array_split(np.flatnonzero(np.arange(rows) % 7), nodes)
    batch = Batch(outcome, [NodeRows(each) for each in chosen])
    for made in (batch.full_histogram(encoded), batch.compact_histogram(encoded)):
        for (node, own), (i, column) in product(enumerate(chosen), enumerate(encoded.columns)):
            for bin in range(0, column.size, 5):
                expected = outcome.sums(NodeRows(own[column.bins[own] == bin]))
                assert (
                    made.sums[:, node, i, made.bins[node, i] == bin].sum(axis=1).tolist() == expected.tolist()
                )


@settings(max_examples=25)
@given(seeds, st.sampled_from([2, 3]), st.sampled_from(["c45", "cart", "id3", "chaid"]), st.booleans())
def test_a_level_at_a_time_grows_the_tree_that_a_node_at_a_time_does(seed, classes, algorithm, weighted):
    weights = np.random.default_rng(seed).uniform(0.2, 3, 80) if weighted else None
    examples = examples_of(random_table(seed, 80, classes), weights=weights)
    options = Options(algorithm=algorithm, prune="none", min_rows=2)
    by_level = grow_tree(examples, options)
    with patch("rulemine.learn.growth.grower._BATCH_SUMS", 0):
        by_node = grow_tree(examples, replace(options, max_rules=10_000))
    for one, other in zip(by_level.nodes, by_node.nodes, strict=True):
        assert (one.condition, one.rows, one.stop) == (other.condition, other.rows, other.stop)
        assert {each.column: each.gain for each in one.candidates} == pytest.approx(
            {each.column: each.gain for each in other.candidates}
        )


@given(seeds, st.sampled_from(["amount", "region"]))
def test_each_branch_gets_its_share_of_every_blank_row(seed, name):
    frame, parts = random_table(seed, 40, 2), np.random.default_rng(seed).uniform(0.1, 1, 40)
    examples, blank = examples_of(frame), frame[name].isna().to_numpy()
    column = code_column(examples.by_name[name], Binning(3))
    branches = column.branches([[bin] for bin in range(1, column.size)], 1, 0)
    sample = NodeRows(np.arange(40), parts, np.ones(40, dtype=bool))
    divided = Router(outcome_of(examples), spreads_blanks=True).divide(sample, branches)
    for bin, found in enumerate(divided, 1):
        own = column.bins == bin
        assert found.rows.tolist() == np.flatnonzero(own | blank).tolist()
        expected = np.where(blank, parts * parts[own].sum() / parts[~blank].sum(), parts)
        assert found.parts == pytest.approx(expected[own | blank])
        assert found.listed_count == own.sum() + (bin == 2) * blank.sum()


@given(seeds)
def test_many_nodes_are_searched_at_once_as_each_is_alone(seed):
    examples = examples_of(random_table(seed, 400, 2))
    encoded, constraints, matcher = (
        encode(examples.columns, 16),
        SplitConstraints(Entropy(), 5),
        Matcher(examples.by_name, 400),
    )
    nodes = [np.arange(start, 400, 3) for start in range(3)]
    hits = examples.outcome.astype(float)
    sums = [histogram(encoded, rows, adder([None, 1 - hits[rows], hits[rows]]), 3) for rows in nodes]
    packed = Packed(encoded)
    amounts = np.array([np.ones(400), 1 - hits, hits])
    together = packed.cuts(packed.histograms(np.arange(400), amounts, np.arange(400) % 3, 3), Entropy(), 5)
    for node, rows in enumerate(nodes):
        alone = best_cuts(sums[node], encoded.is_category, constraints).gain
        assert together.best_gains()[node] == pytest.approx(alone)
        for i in np.flatnonzero(alone > -np.inf):
            column, own = encoded.columns[i], sums[node][:, i]
            (goes_left,) = together.goes_left(np.array([node]), np.array([i]))
            assert Entropy().gain(np.column_stack([own @ goes_left, own @ ~goes_left])) == pytest.approx(
                alone[i]
            )
            left, _ = two_branches(column, own, goes_left, constraints.criterion)
            assert (matcher.meets(left, rows) == goes_left[column.bins[rows]]).all()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 6000), st.integers(1, 5), st.integers(1, 4))
def test_packed_histograms_hold_each_amount_s_plain_sums(count, amounts, nodes):
    encoded, random = encode(customers(300, 0).values(), 16), np.random.default_rng(count)
    rows, node = random.integers(300, size=count), random.integers(nodes, size=count)
    added = random.integers(-9, 9, (amounts, count)).astype(float)
    expected = np.zeros((amounts, nodes, encoded.sizes.sum()))
    for start, bins in zip(encoded.sizes.cumsum() - encoded.sizes, encoded.bins, strict=True):
        for total, each in zip(expected, added, strict=True):
            np.add.at(total, (node, start + bins[rows]), each)
    assert np.array_equal(Packed(encoded).histograms(rows, added, node, nodes), expected)
