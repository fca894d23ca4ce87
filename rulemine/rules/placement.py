"""Where a model puts each row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rulemine.core.conditions import Blank
from rulemine.core.model import Form
from rulemine.core.scorecard import Scorecard
from rulemine.core.table import Column, Floats, Ints
from rulemine.core.target import Target
from rulemine.core.tree import Tree
from rulemine.rules.extract import rule_leaves
from rulemine.rules.matching import Matcher


@dataclass(frozen=True, eq=False)
class Cells:
    """Kinds of row that a model cannot tell apart: they meet the same rules and get the same scores.

    `rules[c]` holds positions in `extract_rules`, the rule that the row is listed under first. It is
    empty in a tree's empty leaf, and where no item of a scorecard is met.
    """

    rules: tuple[tuple[int, ...], ...]
    scores: Floats


@dataclass(frozen=True, eq=False)
class Placement:
    cells: Cells
    cell_of_row: Ints

    @property
    def scores(self) -> Floats:
        return self.cells.scores[self.cell_of_row]


def place(form: Form, target: Target, columns: Mapping[str, Column], rows: int) -> Placement:
    matcher = Matcher(columns, rows)
    if isinstance(form, Scorecard):
        patterns = np.zeros(rows, dtype=np.int64)
        for number, item in enumerate(form.items):
            patterns += matcher.meets_all(item.conditions) * (1 << number)
        distinct, cell_of_row = np.unique(patterns, return_inverse=True)
        return Placement(scorecard_cells(form, target, distinct), cell_of_row)
    reached = _leaf_of_row(form, matcher)
    if not form.spreads_blanks:
        return Placement(tree_cells(form, np.arange(len(form.nodes))), reached)
    kinds = np.column_stack([reached, _mixed_scores(form, matcher)])
    distinct_kinds, cell_of_row = np.unique(kinds, axis=0, return_inverse=True)
    cells = tree_cells(form, distinct_kinds[:, 0].astype(int), distinct_kinds[:, 1:])
    return Placement(cells, cell_of_row.ravel())


def tree_cells(tree: Tree, nodes: Ints, scores: Floats | None = None) -> Cells:
    """A cell for each given node, with that node's scores unless others are given."""
    rule_at = {leaf: (number,) for number, leaf in enumerate(rule_leaves(tree))}
    if scores is None:
        scores = np.array([node.scores for node in tree.nodes])[nodes]
    return Cells(tuple(rule_at.get(node, ()) for node in nodes.tolist()), scores)


def scorecard_cells(card: Scorecard, target: Target, patterns: Ints) -> Cells:
    """A cell for each pattern, whose bit i says that item i is met."""
    met = tuple(tuple(i for i in range(len(card.items)) if bits >> i & 1) for bits in patterns.tolist())
    rates = np.array([card.rate(card.total(items)) for items in met])
    return Cells(met, np.column_stack([1 - rates, rates] if target.positive else [rates, 1 - rates]))


def _leaf_of_row(tree: Tree, matcher: Matcher) -> Ints:
    reached = np.zeros(matcher.rows, dtype=np.int32)
    waiting: list[tuple[int, Ints]] = [(0, np.arange(matcher.rows))]
    while waiting:
        number, rows = waiting.pop()
        node = tree.nodes[number]
        if not node.children:
            reached[rows] = number
        elif len(rows):
            for child, branch in zip(node.children, tree.branches(node), strict=True):
                waiting.append((child, rows[matcher.meets(branch, rows)]))
    return reached


def _mixed_scores(tree: Tree, matcher: Matcher) -> Floats:
    """C4.5's prediction: a blank goes down every branch, in proportion to the branch's weight."""
    scores = np.zeros((matcher.rows, len(tree.nodes[0].scores)))
    waiting: list[tuple[int, Ints, Floats]] = [(0, np.arange(matcher.rows), np.ones(matcher.rows))]
    while waiting:
        number, rows, parts = waiting.pop()
        node = tree.nodes[number]
        if not node.children:
            scores[rows] += np.outer(parts, node.scores)
        elif len(rows):
            blank = matcher.meets(Blank(tree.split_column(node)), rows)
            for child, branch, share in zip(
                node.children, tree.branches(node), tree.shares(node), strict=True
            ):
                taken = parts * np.where(blank, share, matcher.meets(branch, rows))
                waiting.append((child, rows[taken > 0], taken[taken > 0]))
    return scores
