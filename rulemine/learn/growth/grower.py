"""The one grower. It splits the leaf that gains most until a limit stops it, and knows no algorithm."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, count

import numpy as np
from msgspec.structs import replace

from rulemine.core.errors import InputError, option
from rulemine.core.tree import StopReason
from rulemine.learn.growth.coding import Branches
from rulemine.learn.growth.cuts import SLACK, SplitConstraints
from rulemine.learn.growth.histograms import NARROW, Batch, Histogram
from rulemine.learn.growth.nodes import GrowingNode, Router
from rulemine.learn.growth.proposals import Proposal, Ranking, SplitSearch
from rulemine.learn.outcomes.criteria import ROWS, TINY, information
from rulemine.learn.outcomes.sums import NodeRows, Outcome

MOST_LEAVES = 100_000
_PROPOSALS_KEPT = 50
# Below this many rows, counting both children costs less than keeping the parent's histograms.
_SUBTRACT_FROM = 2000
# Small nodes cost less than the calls of NumPy on them, so they are searched together: up to so many sums.
_BATCH_SUMS = 12_000


@dataclass(frozen=True)
class Limits:
    """When growth stops. With `needs_gain` off, a split may be made for what the splits below it gain."""

    rules: float = math.inf
    conditions: float = math.inf
    depth: float = math.inf
    min_rows: int = 1
    rows_to_split: float = 2
    min_gain: float = 0.0
    needs_gain: bool = True


# Splits made whatever they gain: one at the root, and each other under the last branch of the one before.
ForcedSplits = tuple[Branches, ...]
NodeTest = Callable[[GrowingNode], bool]


@dataclass(eq=False)
class _OpenLeaf:
    """A leaf that may yet be split."""

    node: GrowingNode
    sample: NodeRows
    # By the number of the search: the full histograms that are at hand.
    histograms: dict[int, Histogram] = field(default_factory=dict)
    forced: ForcedSplits = ()


def _first_usable(node: GrowingNode, room: float = math.inf) -> Proposal | None:
    """Return the best split that may be made and has at most `room` branches."""
    return next((each for each in node.proposals if each.usable and each.size <= room), None)


@dataclass(eq=False)
class Grower:
    """Best-first growth. Of equally good columns, the earlier in the outcome's examples wins."""

    outcome: Outcome
    constraints: SplitConstraints
    criterion_name: str
    searches: Sequence[SplitSearch]
    ranking: Ranking
    limits: Limits
    forced: ForcedSplits = ()
    # Where the root stands, if it is a node of a larger tree: its depth, and the columns tested above it.
    depth: int = 0
    tested: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.examples = self.outcome.examples
        self.router = Router(self.outcome, self.constraints.missing == "fractional")
        self.everything = self.router.everything
        self._position = {column.name: i for i, column in enumerate(self.examples.columns)}

    def grow(self, sample: NodeRows, is_futile: NodeTest = lambda node: False) -> GrowingNode:
        """Return the root of a tree grown on these rows. A node that `is_futile` is not searched."""
        root = GrowingNode(self.outcome.summary(sample), self.depth, self.tested)
        queue: list[tuple[float, int, _OpenLeaf]] = []
        born, leaves = count(), 1
        fresh = self._open([root], [sample], self.forced, is_futile)
        while True:
            self._search(fresh)
            for leaf in (each for each in fresh if not each.node.stop):
                heapq.heappush(queue, (-self._priority(leaf), next(born), leaf))
            if not queue:
                return root
            fresh = []
            # With no limit on the rules their order is of no account, so a whole level is split at once.
            for _ in range(len(queue) if self.limits.rules == math.inf else 1):
                parent = heapq.heappop(queue)[2]
                fresh += self._split(parent, self.limits.rules - leaves + 1, is_futile)
                leaves += max(len(parent.node.children) - 1, 0)
                if leaves > MOST_LEAVES:
                    raise InputError(
                        f"The tree passed {MOST_LEAVES:,} leaves, which is the limit. Set "
                        f"{option('max_rules')}, {option('max_depth')} or {option('min_rows')}, or "
                        f"{option('exclude')} the columns with very many values."
                    )

    def proposals(self) -> list[Proposal]:
        """Return each column's best split of all the rows, best first, whether or not it is worth making."""
        root = GrowingNode(self.outcome.summary(self.everything))
        self._search([_OpenLeaf(root, self.everything)])
        return root.proposals

    def recount(self, root: GrowingNode, sample: NodeRows) -> None:
        """Send other rows down a subtree, keeping its tests."""
        for node, reached in self.router.visit(root, sample):
            node.summary, node.stale = self.outcome.summary(reached), True
            if node.children and self.constraints.missing == "fractional":
                node.branches = self._blanks_under_heaviest(node.branches, reached)

    def refresh(self, root: GrowingNode) -> None:
        """Rank the splits again at each node whose rows changed after it was grown."""
        stops, searched = {}, []
        for node, sample in self.router.visit(root, self.everything):
            for child in node.children:
                child.depth, child.tested = node.depth + 1, node.tested | {node.branches[0].column}
            if node.stale:
                stops[node] = node.stop if node.stop in ("max_rules", "not_significant") else "pruned"
                node.proposals, node.stale, node.stop = [], False, self._stop_without_search(node)
                if not node.stop or (node.children and len(sample)):
                    searched.append(_OpenLeaf(node, sample))
        self._search(searched)
        for node, stop in stops.items():
            node.stop = node.stop or stop
            if node.children:
                made = self._as_proposal(node)
                node.proposals = [made, *(each for each in node.proposals if each.column != made.column)]

    def _open(
        self, nodes: list[GrowingNode], samples: list[NodeRows], forced: ForcedSplits, is_futile: NodeTest
    ) -> list[_OpenLeaf]:
        """Return the new nodes that are worth searching, and give the others their reason."""
        for node in nodes:
            node.stop = self._stop_without_search(node) or ("pruned" if is_futile(node) else None)
        return [
            _OpenLeaf(node, sample, forced=forced if node is nodes[-1] else ())
            for node, sample in zip(nodes, samples, strict=True)
            if not node.stop
        ]

    def _search(self, leaves: list[_OpenLeaf]) -> None:
        """Give each leaf its columns' best splits, in order, and the reason if none can be made."""
        for group in self._batches(leaves):
            batch = cache(partial(Batch, self.outcome, [leaf.sample for leaf in group]))
            summaries, offered = [leaf.node.summary for leaf in group], []
            for i, search in enumerate(self.searches):
                histogram = group[0].histograms.get(i) or batch().histogram(search.encoded)
                if histogram.is_full and len(group) == 1 and len(group[0].sample) >= _SUBTRACT_FROM:
                    group[0].histograms[i] = histogram
                offered.append(search.propose(histogram, summaries))
            for leaf, *blocks in zip(group, *offered, strict=True):
                leaf.node.stop = self._rank(leaf.node, list(chain.from_iterable(blocks)))

    def _batches(self, leaves: list[_OpenLeaf]) -> Iterator[list[_OpenLeaf]]:
        """Yield leaves of about one size, since each is padded to the largest."""
        yield from ([leaf] for leaf in leaves if leaf.histograms)
        waiting = sorted((leaf for leaf in leaves if not leaf.histograms), key=lambda leaf: len(leaf.sample))
        while waiting:
            size = max(_BATCH_SUMS // (self.outcome.sum_count * len(waiting[-1].sample)), 1)
            yield waiting[-size:]
            del waiting[-size:]

    def _subtract(self, parent: _OpenLeaf, samples: list[NodeRows], fresh: list[_OpenLeaf]) -> None:
        """Give the larger of two children its parent's histograms less those of the smaller."""
        small, large = sorted(samples, key=len)
        heirs = {leaf.sample: leaf.histograms for leaf in fresh}
        if large in heirs and len(small) > NARROW and small.parts is None:
            batch = Batch(self.outcome, [small])
            for i, whole in parent.histograms.items():
                counted = batch.full_histogram(self.searches[i].encoded)
                heirs[large][i] = Histogram.full(whole.sums - counted.sums)
                if small in heirs and len(small) >= counted.sums.shape[-1]:
                    heirs[small][i] = counted

    def _stop_without_search(self, node: GrowingNode) -> StopReason | None:
        if node.summary.pure:
            return "pure" if node.summary.weight else "empty"
        if node.depth >= self.limits.depth:
            return "max_depth"
        return "too_few_rows" if node.summary.sums[ROWS] < self.limits.rows_to_split - SLACK else None

    def _rank(self, node: GrowingNode, offered: list[Proposal]) -> StopReason | None:
        """Rank the columns' best splits, and give the reason if none can be made."""
        offered.sort(key=lambda proposal: self._position[proposal.column])
        is_full = len(node.tested) >= self.limits.conditions
        ranked = self.ranking([each for each in offered if not is_full or each.column in node.tested])
        node.proposals = ranked[:_PROPOSALS_KEPT] if node.depth else ranked
        failed_test = bool(ranked) and ranked[0].log_p is not None and not ranked[0].usable
        least = self._least_gain(node)
        for proposal in offered:
            proposal.usable = proposal.usable and proposal.gain >= least
        if _first_usable(node):
            return None
        if is_full and any(each.usable and each.column not in node.tested for each in offered):
            return "max_conditions"
        return "not_significant" if failed_test else "no_gain"

    def _least_gain(self, node: GrowingNode) -> float:
        if not self.limits.needs_gain:
            return self.limits.min_gain
        # Anything less is rounding.
        trace = 1e-9 * self.constraints.criterion.impurity(node.summary.sums, node.summary.variance)
        return max(self.limits.min_gain, trace)

    def _priority(self, leaf: _OpenLeaf) -> float:
        """Return what the best split gains for each rule that it adds."""
        if leaf.forced or self.limits.rules == math.inf:
            return math.inf
        best, weight = _first_usable(leaf.node), self.constraints.criterion.weight(leaf.node.summary.sums)
        assert best
        return best.net_gain * float(weight) / (best.size - 1)

    def _split(self, leaf: _OpenLeaf, room: float, is_futile: NodeTest) -> list[_OpenLeaf]:
        """Make a leaf's best split of at most `room` branches, and return the children worth searching."""
        node = leaf.node
        chosen = _first_usable(node, room)
        if chosen is None:
            node.stop = "max_rules"
            return []
        forced_split = leaf.forced[0] if leaf.forced else ()
        node.branches = forced_split or chosen.branches()
        samples, column = self.router.divide(leaf.sample, node.branches), node.branches[0].column
        tested = node.tested if column in node.tested else node.tested | {column}
        node.children = [GrowingNode(self.outcome.summary(each), node.depth + 1, tested) for each in samples]
        made = self._as_proposal(node) if forced_split else chosen
        node.proposals = [made, *(each for each in node.proposals if each.column != column)]
        fresh = self._open(node.children, samples, leaf.forced[1:], is_futile)
        if leaf.histograms and len(samples) == 2:
            self._subtract(leaf, samples, fresh)
        return fresh

    def _blanks_under_heaviest(self, branches: Branches, sample: NodeRows) -> Branches:
        weights = [self.outcome.summary(part).weight for part in self.router.divide(sample, branches)]
        heaviest = weights.index(max(weights))
        return tuple(replace(branch, missing=i == heaviest) for i, branch in enumerate(branches))

    def _as_proposal(self, node: GrowingNode) -> Proposal:
        """Return a node's own split as a proposal, with the gain measured on its children."""
        criterion, branches = self.constraints.criterion, node.branches
        same = next((each for each in node.proposals if each.column == branches[0].column), None)
        if same and set(same.branches()) == set(branches):
            return same
        sums = np.column_stack([child.summary.sums for child in node.children])
        weight = max(float(criterion.weight(node.summary.sums)), TINY)
        gain = max(float(criterion.cost(node.summary.sums) - criterion.cost(sums).sum()), 0.0) / weight
        spread = float(information(criterion.weight(sums))) / weight
        return Proposal(branches[0].column, gain, spread, lambda: branches, len(branches))
