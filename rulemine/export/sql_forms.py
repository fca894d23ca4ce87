"""Trees and scorecards as SQL expressions.

A tree is one flat CASE with a branch for each leaf. Nesting would follow the tree more closely, but SQL
Server stops at ten levels and SQLite soon after.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec import structs
from sqlglot import exp

from rulemine.core.conditions import Blank, Condition, both
from rulemine.core.scorecard import Scorecard
from rulemine.core.tree import Tree
from rulemine.export.sql_conditions import Test, all_of, any_of, case, chain
from rulemine.export.sql_dialects import Dialect, literal, verbatim


@dataclass(frozen=True)
class _Step:
    """What a path asks of one column."""

    condition: Condition
    # Whether a blank is listed under this path, and the part of it that comes here when blanks are spread.
    lists_blank: bool
    share: float

    @property
    def is_possible(self) -> bool:
        return self.lists_blank or not isinstance(self.condition, Blank)


class TreeSql:
    def __init__(self, tree: Tree, test: Test, dialect: Dialect) -> None:
        self._tree = tree
        self._test = test
        self._dialect = dialect
        self._paths = {leaf: list(path.values()) for leaf, path in _leaf_paths(tree)}

    def by_leaf(self, results: Mapping[int, str | float]) -> exp.Expr:
        """The result for the leaf that a row reaches, or NULL if that leaf has none."""
        if len(self._tree.nodes) == 1:
            return literal(results[0], self._dialect) if results else exp.null()
        return case(
            [
                (all_of([self._test(step.condition) for step in path]), literal(results[leaf], self._dialect))
                for leaf, path in self._paths.items()
                if leaf in results and all(step.is_possible for step in path)
            ]
        )

    @property
    def mixes(self) -> bool:
        return self._tree.spreads_blanks and len(self._tree.nodes) > 1

    def has_blank(self) -> exp.Expr:
        columns = dict.fromkeys(node.condition.column for node in self._tree.nodes if node.condition)
        return any_of([self._test(Blank(column)) for column in columns])

    def mixed_score(self, output: int) -> exp.Expr:
        """C4.5's prediction: each leaf's score, times the part of the row that reaches it."""
        terms = [
            chain(exp.Mul, [literal(score, self._dialect), *map(self._part, path)])
            for leaf, path in self._paths.items()
            if (score := self._tree.nodes[leaf].scores[output])
        ]
        return chain(exp.Add, terms or [verbatim("0")])

    def _part(self, step: _Step) -> exp.Expr:
        branches = [(self._test(Blank(step.condition.column)), literal(step.share, self._dialect))]
        if not isinstance(step.condition, Blank):
            branches.append((self._test(structs.replace(step.condition, missing=False)), verbatim("1")))
        return case(branches, verbatim("0"))


def _leaf_paths(tree: Tree) -> Iterator[tuple[int, dict[str, _Step]]]:
    waiting: list[tuple[int, dict[str, _Step]]] = [(0, {})]
    while waiting:
        number, path = waiting.pop()
        node = tree.nodes[number]
        if not node.children:
            yield number, path
            continue
        splits = zip(node.children, tree.branches(node), tree.shares(node), strict=True)
        for child, branch, share in reversed(list(splits)):
            step = _Step(branch, branch.missing, share)
            if before := path.get(branch.column):
                merged = both(before.condition, branch)
                lists_blank = before.lists_blank and branch.missing
                if not isinstance(merged, Blank):
                    merged = structs.replace(merged, missing=lists_blank)
                step = _Step(merged, lists_blank, before.share * share)
            waiting.append((child, {**path, branch.column: step}))


def item_tests(card: Scorecard, test: Test) -> list[exp.Expr]:
    return [all_of([test(condition) for condition in item.conditions]) for item in card.items]


def sum_of_items(card: Scorecard, amounts: list[int], test: Test) -> exp.Expr:
    """The sum of the amounts of the items that a row meets."""
    terms = [
        case([(met, verbatim(str(amount)))], verbatim("0"))
        for met, amount in zip(item_tests(card, test), amounts, strict=True)
    ]
    return chain(exp.Add, terms or [verbatim("0")])
