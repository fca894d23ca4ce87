"""A tree's paths, or a scorecard's items, as rules."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass

import numpy as np

from rulemine.core.conditions import Condition, Range, Values, both
from rulemine.core.model import Form
from rulemine.core.scorecard import Scorecard
from rulemine.core.target import Target
from rulemine.core.text import fold
from rulemine.core.tree import Tree

# Without vowels, and starting with a letter, an id is never a word, a number or a date to a spreadsheet.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_SYMBOLS = _LETTERS + "23456789"
_SHORT_ID, _LONG_ID = 5, 12


@dataclass(frozen=True)
class Rule:
    """IF every condition holds THEN the class at position `then`, which is None for a numeric target."""

    id: str
    conditions: tuple[Condition, ...]
    then: int | None
    node: int | None = None
    points: int | None = None


def extract_rules(form: Form, target: Target) -> tuple[Rule, ...]:
    """One rule for each leaf that holds rows, in node order, or for each item of a scorecard."""
    if isinstance(form, Scorecard):
        positive = target.positive or 0
        ids = _ids([item.conditions for item in form.items])
        return tuple(
            Rule(id, item.conditions, positive if item.points > 0 else 1 - positive, points=item.points)
            for id, item in zip(ids, form.items, strict=True)
        )
    paths = node_conditions(form)
    leaves = rule_leaves(form)
    classes = target.decide(np.array([form.nodes[leaf].scores for leaf in leaves]))
    return tuple(
        Rule(id, paths[leaf], None if target.is_numeric else int(then), node=leaf)
        for id, leaf, then in zip(_ids([paths[leaf] for leaf in leaves]), leaves, classes, strict=True)
    )


def rule_leaves(tree: Tree) -> list[int]:
    return [leaf for leaf in tree.leaves if not tree.nodes[leaf].is_empty]


def node_conditions(tree: Tree) -> list[tuple[Condition, ...]]:
    """For each node, the path from the root with one condition a column, in the order first tested."""
    paths: list[tuple[Condition, ...]] = [()] * len(tree.nodes)
    for number, node in enumerate(tree.nodes):
        for child, branch in zip(node.children, tree.branches(node), strict=True):
            paths[child] = with_condition(paths[number], branch)
    return paths


def with_condition(conditions: tuple[Condition, ...], added: Condition) -> tuple[Condition, ...]:
    if all(each.column != added.column for each in conditions):
        return (*conditions, added)
    return tuple(both(each, added) if each.column == added.column else each for each in conditions)


def _ids(rules: list[tuple[Condition, ...]]) -> list[str]:
    """Short ids, lengthened only where two rules of a huge tree would share one."""
    long_ids = [_long_id(conditions) for conditions in rules]
    uses = Counter(id[:_SHORT_ID] for id in long_ids)
    return [id if uses[id[:_SHORT_ID]] > 1 else id[:_SHORT_ID] for id in long_ids]


def _long_id(conditions: tuple[Condition, ...]) -> str:
    # Label files and earlier reports name rules by id, so this recipe must never change.
    canonical = json.dumps(sorted(json.dumps(_identity(condition)) for condition in conditions))
    first, *rest = hashlib.sha256(canonical.encode()).digest()[:_LONG_ID]
    return _LETTERS[first % len(_LETTERS)] + "".join(_SYMBOLS[byte % len(_SYMBOLS)] for byte in rest)


def _identity(condition: Condition) -> list[object]:
    test: list[object] = []
    if isinstance(condition, Range):
        test = [
            None if bound is None else float(bound) + 0.0 for bound in (condition.above, condition.at_most)
        ]
    elif isinstance(condition, Values):
        test = [condition.negated, sorted(map(fold, condition.values))]
    return [fold(condition.column), condition.missing, *test]
