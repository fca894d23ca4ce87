"""A tree while it grows and is pruned: its nodes, the routing of rows down them, and the stored tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rulemine.core.conditions import Blank, Values
from rulemine.core.matching import Matcher
from rulemine.core.table import Ints, Mask
from rulemine.core.tree import Candidate, Node, StopReason, Tree
from rulemine.learn.growth.coding import Branches
from rulemine.learn.growth.cuts import SplitConstraints
from rulemine.learn.growth.proposals import Proposal
from rulemine.learn.outcomes.sums import NodeRows, NodeStats, Outcome

# The root keeps every candidate. The other nodes share this many, but each keeps its best few.
_CANDIDATES_IN_ALL = 10_000
_FEWEST_CANDIDATES = 3
_MOST_BRANCHES_SHOWN = 50


@dataclass(eq=False, repr=False, slots=True)
class GrowingNode:
    """A node that can still change. The split that was made, if any, is the first proposal."""

    summary: NodeStats
    depth: int = 0
    tested: frozenset[str] = frozenset()
    proposals: list[Proposal] = field(default_factory=list)
    branches: Branches = ()
    children: list["GrowingNode"] = field(default_factory=list)
    stop: StopReason | None = None
    # Whether the proposals were made on other rows than the node now holds.
    stale: bool = False

    def cut_back(self, reason: StopReason = "pruned") -> None:
        self.branches, self.children, self.stop = (), [], reason


def top_down(root: GrowingNode) -> Iterator[GrowingNode]:
    """Yield each node before its children, which are looked up only after the node has been yielded."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(node.children))


def bottom_up(root: GrowingNode) -> list[GrowingNode]:
    return list(top_down(root))[::-1]


def finished(root: GrowingNode, constraints: SplitConstraints, criterion: str) -> Tree:
    """Return the tree, numbered in the order in which it is read."""
    growing = list(top_down(root))
    number = {node: i for i, node in enumerate(growing)}
    condition = {
        child: branch for node in growing for child, branch in zip(node.children, node.branches, strict=True)
    }
    scores = {root: root.summary.scores}
    most = max(_CANDIDATES_IN_ALL // len(growing), _FEWEST_CANDIDATES)
    nodes = []
    for node in growing:
        own = node.summary
        scores.update((child, child.summary.scores or scores[node]) for child in node.children)
        candidates = tuple(map(_candidate, node.proposals if node is root else node.proposals[:most]))
        impurity = 0.0 if own.pure else constraints.criterion.impurity(own.sums, own.variance)
        children = tuple(number[child] for child in node.children)
        figures = own.rows, own.weights, scores[node], impurity
        nodes.append(
            Node(condition.get(node), *figures, children, candidates, None if children else node.stop)
        )
    return Tree(tuple(nodes), criterion, constraints.missing == "fractional")


def _candidate(proposal: Proposal) -> Candidate:
    branches = proposal.branches() if proposal.size <= _MOST_BRANCHES_SHOWN else ()
    return Candidate(
        proposal.column, proposal.gain, proposal.gain_ratio, branches, proposal.chi_square, proposal.log_p
    )


def _with_blanks_spread(
    sample: NodeRows, homes: Ints, blank: Mask, shares: list[float]
) -> tuple[NodeRows, Ints]:
    """Return the rows and their branches, with a part of each blank in every branch that has a share."""
    if not len(takers := np.flatnonzero(shares)):
        return sample, homes
    at = np.arange(len(sample)).repeat(np.where(blank, len(takers), 1))
    is_part, branch = blank[at], homes[at]
    branch[is_part] = np.tile(takers, np.count_nonzero(blank))
    parts, listed = np.where(is_part, np.take(shares, branch) / sum(shares), 1.0), branch == homes[at]
    if sample.parts is not None and sample.listed is not None:
        parts, listed = parts * sample.parts[at], listed & sample.listed[at]
    return NodeRows(sample.rows[at], parts, listed), branch


class Router:
    """Sends rows down splits by the very conditions that will be printed."""

    def __init__(self, outcome: Outcome, spreads_blanks: bool) -> None:
        examples = outcome.examples
        self._matcher = Matcher(examples.by_name, len(examples))
        self._outcome = outcome
        self.everything = NodeRows(np.arange(len(examples)))
        self._spread = {column.name for column in examples.columns if spreads_blanks and column.blanks.any()}

    def divide(
        self, sample: NodeRows, branches: Branches, shares: list[float] | None = None
    ) -> list[NodeRows]:
        """Return each branch's rows. Blanks are spread by `shares`, or else as the other rows' weight is."""
        rows, column = None if sample is self.everything else sample.rows, branches[0].column
        spreads = column in self._spread and (blank := self._matcher.meets(Blank(column), rows)).any()
        if len(branches) == 2:
            first = self._matcher.meets(branches[0], rows)
            if not spreads:
                return [sample.where(first), sample.where(~first)]
            homes = 1 - first
        elif isinstance(branches[0], Values):
            homes = self._matcher.branch_of(branches, sample.rows)
        else:
            homes = np.argmax([self._matcher.meets(branch, rows) for branch in branches], axis=0)
        if spreads:
            if shares is None:
                weights = self._outcome.weights_in(sample)
                known = np.ones(len(sample)) if weights is None else weights
                shares = [float(known[(homes == i) & ~blank].sum()) for i in range(len(branches))]
            sample, homes = _with_blanks_spread(sample, homes, blank, shares)
        return sample.grouped(homes, len(branches))

    def visit(
        self, root: GrowingNode, sample: NodeRows, as_learned: bool = False
    ) -> Iterator[tuple[GrowingNode, NodeRows]]:
        """Each node, parents first, with the rows that reach it. `as_learned` keeps the blanks' shares."""
        waiting = [(root, sample)]
        while waiting:
            node, sample = waiting.pop()
            yield node, sample
            if node.children:
                shares = [child.summary.weight for child in node.children] if as_learned else None
                waiting.extend(zip(node.children, self.divide(sample, node.branches, shares), strict=True))
