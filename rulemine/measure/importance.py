"""Each column's share of what a model explains."""

import math
from collections import defaultdict
from collections.abc import Sequence

from rulemine.core.model import Form
from rulemine.core.scorecard import Scorecard
from rulemine.core.tree import Node, Tree

# The second level's gain is this many times the root's only where two columns matter together.
_CROSSED = 10


def importance(form: Form, coverages: Sequence[float]) -> dict[str, float]:
    """Shares that add up to 1, the largest first. `coverages` holds each rule's share of the rows."""
    credit = _card_credit(form, coverages) if isinstance(form, Scorecard) else _tree_credit(form)
    total = sum(credit.values())
    ranked = sorted(credit.items(), key=lambda entry: (-entry[1], entry[0]))
    return {column: amount / total for column, amount in ranked if amount > 0}


def _tree_credit(tree: Tree) -> dict[str, float]:
    """The impurity that each column's splits remove."""
    removed = {number: _removed(tree, node) for number, node in enumerate(tree.nodes) if node.children}
    below = [child for child in tree.nodes[0].children if child in removed]
    if below and sum(removed[child] for child in below) > _CROSSED * removed[0]:
        # The first split gains next to nothing, but those below it gain only thanks to it.
        for child in below:
            removed[child] /= 2
            removed[0] += removed[child]
    credit: dict[str, float] = defaultdict(float)
    for number, amount in removed.items():
        credit[tree.split_column(tree.nodes[number])] += amount
    return credit


def _removed(tree: Tree, node: Node) -> float:
    left = sum(tree.nodes[child].weight * tree.nodes[child].impurity for child in node.children)
    return max(node.weight * node.impurity - left, 0.0)


def _card_credit(card: Scorecard, coverages: Sequence[float]) -> dict[str, float]:
    """How far each item spreads the totals, shared among its columns."""
    credit: dict[str, float] = defaultdict(float)
    for item, coverage in zip(card.items, coverages, strict=True):
        spread = abs(item.points) * math.sqrt(max(coverage * (1 - coverage), 0.0))
        for condition in item.conditions:
            credit[condition.column] += spread / len(item.conditions)
    return credit
