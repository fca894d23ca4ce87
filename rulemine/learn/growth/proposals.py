"""Each column's best split at a node, and the ways to rank them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.coding import Branches, Coded
from rulemine.learn.growth.cuts import SplitConstraints
from rulemine.learn.growth.histograms import Encoded, Histogram
from rulemine.learn.outcomes.sums import NodeStats, Outcome


@dataclass(eq=False, slots=True)
class Proposal:
    """`gain` and `charge` are per unit of the node's weight. Conditions are only built when asked for."""

    column: str
    gain: float
    split_information: float
    branches: Callable[[], Branches]
    size: int = 2
    # The multiplicity penalty: what the best of so many tries could gain by chance.
    charge: float = 0.0
    # False for a split that is shown but may not be made.
    usable: bool = True
    # False for a column with so many values that its gain would distort the average.
    typical: bool = True
    chi_square: float | None = None
    log_p: float | None = None

    @property
    def net_gain(self) -> float:
        return self.gain - self.charge

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_information if self.split_information > 1e-9 else 0.0


@dataclass(frozen=True, eq=False)
class SplitSearch:
    """A block of columns, and the way to find each one's best split at each node of a histogram."""

    encoded: Encoded
    constraints: SplitConstraints
    outcome: Outcome
    # Those of the other blocks too.
    all_columns: Sequence[Coded]

    def propose(self, histogram: Histogram, nodes: Sequence[NodeStats]) -> list[list[Proposal]]:
        """Return each node's best split of each column. A subclass replaces this or gives `propose_one`."""
        return [
            [
                proposal
                for i, column in enumerate(self.encoded.columns)
                if (proposal := self.propose_one(column, histogram.sums[:, n, i], histogram.bins[n, i], node))
            ]
            for n, node in enumerate(nodes)
        ]

    def propose_one(self, column: Coded, sums: Floats, bins: Ints, node: NodeStats) -> Proposal | None:
        """Return a column's best split at a node, given its sums x places and the bin at each place."""
        raise NotImplementedError


def each_where(found: Mask, *figures: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
    """Yield the node, the column and these figures wherever a split was `found`. All are nodes x columns."""
    at = found.nonzero()
    return zip(*(each.tolist() for each in at), *(each[at].tolist() for each in figures), strict=True)


# Puts the best first. Of equals, the earlier stays ahead.
Ranking = Callable[[list[Proposal]], list[Proposal]]


def by_gain(proposals: list[Proposal]) -> list[Proposal]:
    tie = 1e-10 * max((proposal.gain for proposal in proposals), default=0.0)
    return _ranked(proposals, lambda proposal: proposal.net_gain, tie)


def by_gain_ratio(proposals: list[Proposal]) -> list[Proposal]:
    """Quinlan's rule: the best ratio among the splits whose gain is at least about average."""
    usable = [proposal for proposal in proposals if proposal.usable]
    gains = [proposal.net_gain for proposal in usable if proposal.typical]
    least = sum(gains) / len(gains) - 1e-3 if gains else math.inf

    def ratio(proposal: Proposal) -> float:
        return proposal.net_gain / max(proposal.split_information, 1e-9)

    for proposal in usable:
        proposal.usable = proposal.net_gain >= least
    return _ranked(proposals, ratio, 1e-6)


def by_significance(proposals: list[Proposal]) -> list[Proposal]:
    by_statistic = sorted(proposals, key=lambda proposal: -round(proposal.chi_square or 0.0, 9))
    return _ranked(by_statistic, lambda proposal: -(proposal.log_p or 0.0), 1e-9)


def _ranked(proposals: list[Proposal], merit: Callable[[Proposal], float], tie: float) -> list[Proposal]:
    best = None
    for proposal in proposals:
        if proposal.usable and (best is None or merit(proposal) > merit(best) + tie):
            best = proposal
    return sorted(proposals, key=lambda each: (each is not best, not each.usable, -merit(each)))
