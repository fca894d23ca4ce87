"""Pruners, from a grower and the settings to the tree's root. CART's is in `cost_complexity`."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from rulemine.core.errors import InputError, option
from rulemine.core.settings import GrowthSettings
from rulemine.learn.growth.cuts import SLACK
from rulemine.learn.growth.grower import Grower, NodeTest
from rulemine.learn.growth.losses import Loss
from rulemine.learn.growth.multiplicity import one_nat
from rulemine.learn.growth.nodes import GrowingNode, bottom_up, top_down
from rulemine.learn.outcomes.criteria import ROWS, class_weights_for
from rulemine.learn.outcomes.sums import NodeRows, NodeStats, design_effect
from rulemine.table.prepare.sampling import set_aside

Pruner = Callable[[Grower, GrowthSettings], GrowingNode]

# In nats: the price of a split, beside those of choosing its column and its cut, and of each further class.
_SPLIT_PRICE = 2.0
_CLASS_PRICE = 1.1
# Doubt that the table holds any pattern at all.
_FIRST_SPLIT_PRICE = 1.0
CONFIDENCE = 0.25
_Z = 0.6744897501960817
# The smaller tree wins unless it is worse by more than a tenth of an error.
_ALLOWANCE = 0.1 + 1e-6


def unpruned(grower: Grower, settings: GrowthSettings) -> GrowingNode:
    return grower.grow(grower.everything)


def by_evidence(grower: Grower, settings: GrowthSettings) -> GrowingNode:
    """Keep the subtrees that improve the log-likelihood by more than the search's multiplicity penalty.

    The likelihood rewards any real difference in rates, so a rare outcome keeps its splits though no
    leaf's majority changes. A weak split stays if those below it pay for it.
    """
    root = grower.grow(grower.everything)
    nat_at = partial(one_nat, grower.constraints.criterion, row_weight=grower.outcome.row_weight)
    effect = grower.outcome.design_effect
    price = _SPLIT_PRICE + math.log(max(len(root.proposals), 1))
    doubts = _doubts(grower, root)
    surplus: dict[GrowingNode, float] = {}
    for node in bottom_up(root):
        if not node.proposals or not (node.children or node.stop == "max_rules"):
            continue
        own = node.summary
        further_classes = max(own.classes - 2, 0)
        smallest = min((child.summary.rows for child in node.children), default=own.rows // 2)
        best, nat = node.proposals[0], nat_at(own)
        evidence = own.weight * (
            best.gain / nat_at(own, group_rows=smallest / effect) / doubts.get(node, 1.0) - best.charge / nat
        )
        net = evidence - price - _CLASS_PRICE * further_classes - _FIRST_SPLIT_PRICE * (node is root)
        total = net + sum(surplus.get(child, 0.0) for child in node.children)
        if total <= 0:
            node.cut_back("not_significant")
        elif node.children:
            surplus[node] = total
    return root


def _doubts(grower: Grower, root: GrowingNode) -> dict[GrowingNode, float]:
    """Return each split's design effect over the table's: high where a few large cases make up a side."""
    if grower.examples.cases is None:
        return {}
    reached = grower.router.visit(root, grower.everything)
    effects = {node: design_effect(grower.examples, sample.rows) for node, sample in reached}
    doubts = {}
    for node in (node for node in effects if node.children):
        sides = [child for child in node.children if child.summary.rows]
        effect = np.average(
            [effects[side] for side in sides], weights=[1 / side.summary.rows for side in sides]
        )
        doubts[node] = float(effect) / grower.outcome.design_effect
    return doubts


def by_validation(grower: Grower, settings: GrowthSettings, squared: bool = False) -> GrowingNode:
    """Reduced-error pruning: grow on some rows, keep what does better on the others, then count them all."""
    growing, checking = set_aside(grower.examples, settings.validation, settings.seed, "validation")
    if not len(growing) or not len(checking):
        raise InputError(
            f"{option('prune', 'validation')} cannot set aside {100 * settings.validation:g}% of "
            f"{len(grower.examples):,} rows. Change {option('validation')}, or prune another way."
        )
    root = grower.grow(NodeRows(np.sort(growing)))
    held_out = Loss(grower, squared).held_out(root, NodeRows(np.sort(checking)))
    loss = {node: float(sums[0]) for node, sums in held_out.items()}
    for node in bottom_up(root):
        below = sum(loss[child] for child in node.children)
        if node.children and below >= loss[node] * (1 - 1e-9):
            node.cut_back()
        elif node.children:
            loss[node] = below
    grower.recount(root, grower.everything)
    grower.refresh(root)
    return root


def estimated_errors(rows: float, errors: float) -> float:
    """Return the upper confidence limit of the errors that a leaf will make."""
    if rows <= 0:
        return 0.0
    if errors < 1:
        flawless = rows * (1 - math.pow(CONFIDENCE, 1 / rows))
        return (1 - errors) * flawless + errors * _wilson_limit(rows, 1.0)
    return _wilson_limit(rows, errors)


def _wilson_limit(rows: float, errors: float) -> float:
    """Wilson's limit with a continuity correction, which holds from one error up."""
    if errors + 0.5 >= rows:
        return max(rows, errors)
    rate, z2 = (errors + 0.5) / rows, _Z * _Z
    margin = _Z * math.sqrt(rate * (1 - rate) / rows + z2 / (4 * rows * rows))
    return rows * (rate + z2 / (2 * rows) + margin) / (1 + z2 / rows)


def _errors(grower: Grower) -> Callable[[NodeStats], float]:
    """Return a counter of the rows outside the majority. With costs, a class weighs what a miss costs."""
    class_weights = class_weights_for(grower.outcome.target)

    @cache
    def errors(node: NodeStats) -> float:
        classes = node.weights if class_weights is None else (node.sums[1:] * class_weights).tolist()
        return float(node.sums[ROWS] * (1 - max(classes) / sum(classes))) if any(classes) else 0.0

    return errors


def collapsed(
    grower: Grower, settings: GrowthSettings, is_futile: NodeTest = lambda node: False
) -> GrowingNode:
    """C4.5's collapse: drop the subtrees that get no more learning rows right than their node does alone."""
    root, errors = grower.grow(grower.everything, is_futile), _errors(grower)
    below: dict[GrowingNode, float] = {}
    for node in bottom_up(root):
        below[node] = sum(below[child] for child in node.children) if node.children else errors(node.summary)
    for node in top_down(root):
        if node.children and below[node] >= errors(node.summary) - 1e-3:
            node.cut_back()
    return root


def by_estimated_errors(grower: Grower, settings: GrowthSettings) -> GrowingNode:
    """C4.5's error-based pruning: a pessimistic estimate of each leaf's errors, with subtree raising."""
    errors, effect = _errors(grower), grower.outcome.design_effect
    can_tell = class_weights_for(grower.outcome.target) is None and grower.limits.min_rows >= 2 * effect

    def is_futile(node: GrowingNode) -> bool:
        # A leaf with one error is charged under 2.6. Any split of it pays 1 for each of two branches of two
        # cases, and 0.75 to set the error apart. `refresh` searches those that stay in the tree.
        node.stale = can_tell and errors(node.summary) <= effect + SLACK
        return node.stale

    root = collapsed(grower, settings, is_futile)

    @cache
    def as_leaf(node: NodeStats) -> float:
        return estimated_errors(float(node.sums[ROWS]) / effect, errors(node) / effect)

    def as_raised(child: GrowingNode, sample: NodeRows) -> float:
        reached = grower.router.visit(child, sample)
        return sum(
            as_leaf(grower.outcome.summary(rows)) for node, rows in reached if not node.children and len(rows)
        )

    estimate: dict[GrowingNode, float] = {}
    waiting = [(root, grower.everything, False)] if root.children else []
    while waiting:
        node, sample, children_done = waiting.pop()
        if not children_done:
            waiting.append((node, sample, True))
            if any(child.children for child in node.children):
                below = zip(node.children, grower.router.divide(sample, node.branches), strict=True)
                waiting.extend((child, rows, False) for child, rows in below if child.children)
            continue
        heaviest, leaf = _last_heaviest(node.children), as_leaf(node.summary)
        kept = sum(estimate[each] if each.children else as_leaf(each.summary) for each in node.children)
        raised = as_raised(heaviest, sample) if heaviest.children else leaf
        estimate[node] = kept
        if leaf <= min(kept, raised) + _ALLOWANCE:
            node.cut_back()
        elif raised <= kept + _ALLOWANCE:
            node.branches, node.children = heaviest.branches, heaviest.children
            grower.recount(node, sample)
            waiting.append((node, sample, False))
    grower.refresh(root)
    return root


def _last_heaviest(children: list[GrowingNode]) -> GrowingNode:
    most = max(child.summary.sums[ROWS] for child in children)
    return next(child for child in reversed(children) if child.summary.sums[ROWS] >= most - 1e-6)
