"""A tree while it grows and is pruned, and its finished form."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rulemine.core.tree import Candidate, Node, StopReason, Tree
from rulemine.learn.growth.coding import Branches
from rulemine.learn.growth.cuts import Terms
from rulemine.learn.growth.outcomes import Summary
from rulemine.learn.growth.proposals import Proposal

# The root keeps every candidate. The other nodes share this many, but each keeps its best few.
_CANDIDATES_IN_ALL = 10_000
_FEWEST_CANDIDATES = 3
_MOST_BRANCHES_SHOWN = 50


@dataclass(eq=False, repr=False, slots=True)
class Bud:
    """A node that can still change. The split that was made, if any, is the first proposal."""

    summary: Summary
    depth: int = 0
    tested: frozenset[str] = frozenset()
    proposals: list[Proposal] = field(default_factory=list)
    branches: Branches = ()
    children: list["Bud"] = field(default_factory=list)
    stop: StopReason | None = None
    # Whether the proposals were made on other rows than the node now holds.
    stale: bool = False

    def cut_back(self, reason: StopReason = "pruned") -> None:
        self.branches, self.children, self.stop = (), [], reason


def top_down(root: Bud) -> Iterator[Bud]:
    """Each node before its children, which are looked up only after the node has been yielded."""
    waiting = [root]
    while waiting:
        bud = waiting.pop()
        yield bud
        waiting.extend(reversed(bud.children))


def bottom_up(root: Bud) -> list[Bud]:
    return list(top_down(root))[::-1]


def finished(root: Bud, terms: Terms, criterion: str) -> Tree:
    """The tree, numbered in the order in which it is read."""
    buds = list(top_down(root))
    number = {bud: i for i, bud in enumerate(buds)}
    condition = {
        child: branch for bud in buds for child, branch in zip(bud.children, bud.branches, strict=True)
    }
    scores = {root: root.summary.scores}
    most = max(_CANDIDATES_IN_ALL // len(buds), _FEWEST_CANDIDATES)
    nodes = []
    for bud in buds:
        summary = bud.summary
        scores.update((child, child.summary.scores or scores[bud]) for child in bud.children)
        candidates = tuple(map(_candidate, bud.proposals if bud is root else bud.proposals[:most]))
        impurity = 0.0 if summary.pure else terms.criterion.impurity(summary.sums, summary.variance)
        children = tuple(number[child] for child in bud.children)
        stop = None if children else bud.stop
        nodes.append(
            Node(
                condition.get(bud),
                summary.rows,
                summary.weights,
                scores[bud],
                impurity,
                children,
                candidates,
                stop,
            )
        )
    return Tree(tuple(nodes), criterion, terms.missing == "fractional")


def _candidate(proposal: Proposal) -> Candidate:
    branches = proposal.branches() if proposal.size <= _MOST_BRANCHES_SHOWN else ()
    return Candidate(
        proposal.column, proposal.gain, proposal.gain_ratio, branches, proposal.chi_square, proposal.log_p
    )
