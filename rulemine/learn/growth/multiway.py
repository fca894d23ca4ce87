"""A branch for each value, as in ID3 and C4.5."""

from functools import cached_property, partial

import numpy as np

from rulemine.learn.growth.coding import Branches, Coded, CodedCategories
from rulemine.learn.growth.cuts import SLACK
from rulemine.learn.growth.histograms import Histogram
from rulemine.learn.growth.proposals import Proposal, SplitSearch
from rulemine.learn.outcomes.criteria import ROWS, information
from rulemine.learn.outcomes.sums import NodeStats


class EveryValue(SplitSearch):
    """ID3's split: every branch that holds any rows needs `min_rows`."""

    two_suffice = False

    def propose(self, histogram: Histogram, node: NodeStats) -> list[Proposal]:
        constraints, encoded = self.constraints, self.encoded
        criterion, sums = constraints.criterion, histogram.sums.copy()
        columns = np.arange(len(encoded.columns))
        heaviest = criterion.weight(sums[..., 1:]).argmax(axis=-1) + 1
        if constraints.missing == "majority":
            sums[:, columns, heaviest] += sums[..., 0]
            sums[..., 0] = 0
        branches = sums[..., 1:] if constraints.missing == "fractional" else sums
        weight = float(criterion.weight(node.sums))
        gains = (criterion.cost(branches.sum(axis=-1)) - criterion.cost(branches).sum(axis=-1)) / weight
        spread = information(criterion.weight(sums).T) / weight
        large = np.count_nonzero(branches[ROWS] >= constraints.min_rows - SLACK, axis=-1)
        allowed = (large >= 2) & (self.two_suffice | (large == np.count_nonzero(branches[ROWS], axis=-1)))
        proposals = []
        for i in np.flatnonzero(allowed).tolist():
            column = encoded.columns[i]
            blank_branch = constraints.missing == "learn" and bool(sums[ROWS, i, 0])
            (bin,) = histogram.bins_at(i, heaviest[i : i + 1])
            conditions = partial(_branches, column, bin - 1, blank_branch)
            size = column.size - 1 + blank_branch
            proposals.append(Proposal(column.name, max(gains.item(i), 0.0), spread.item(i), conditions, size))
        return proposals


class QuinlanValues(EveryValue):
    """C4.5's split: two branches need `min_rows`, and a column of very many values is not `typical`."""

    two_suffice = True

    def propose(self, histogram: Histogram, node: NodeStats) -> list[Proposal]:
        proposals = super().propose(histogram, node)
        for proposal in proposals:
            proposal.typical = proposal.column not in self._crowded
        return proposals

    @cached_property
    def _crowded(self) -> set[str]:
        cases = len(self.outcome.examples) / self.outcome.design_effect
        many = [each for each in self.all_columns if each.size - 1 >= 0.3 * cases]
        crowded = {each.name for each in many if isinstance(each, CodedCategories)}
        return crowded if len(crowded) < len(self.all_columns) else set()


def _branches(column: Coded, heaviest: int, blank_branch: bool) -> Branches:
    groups = [[bin] for bin in range(1, column.size)]
    if blank_branch:
        return column.branches([*groups, []], len(groups), heaviest)
    return column.branches(groups, heaviest, heaviest)
