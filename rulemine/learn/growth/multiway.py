"""A branch for each value, as in ID3 and C4.5."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from rulemine.learn.growth.coding import Branches, Coded, CodedCategories
from rulemine.learn.growth.cuts import SLACK
from rulemine.learn.growth.histograms import Histogram
from rulemine.learn.growth.proposals import Proposal, SplitSearch, each_where
from rulemine.learn.outcomes.criteria import ROWS, information
from rulemine.learn.outcomes.sums import NodeStats, sums_of


class EveryValue(SplitSearch):
    """ID3's split: every branch that holds any rows needs `min_rows`."""

    two_suffice = False

    def propose(self, histogram: Histogram, nodes: Sequence[NodeStats]) -> list[list[Proposal]]:
        constraints, criterion, sums = self.constraints, self.constraints.criterion, histogram.sums
        heaviest = criterion.weight(sums[..., 1:]).argmax(axis=-1, keepdims=True) + 1
        if constraints.missing == "majority":
            sums = sums + sums[..., :1] * (np.arange(sums.shape[-1]) == heaviest)
            sums[..., 0] = 0
        branches = sums[..., 1:] if constraints.missing == "fractional" else sums
        weight = criterion.weight(sums_of(nodes))[:, None]
        gains = (criterion.cost(branches.sum(axis=-1)) - criterion.cost(branches).sum(axis=-1)) / weight
        spread = information(np.moveaxis(criterion.weight(sums), -1, 0)) / weight
        large = np.count_nonzero(branches[ROWS] >= constraints.min_rows - SLACK, axis=-1)
        allowed = (large >= 2) & (self.two_suffice | (large == np.count_nonzero(branches[ROWS], axis=-1)))
        blank_branches = (sums[ROWS, ..., 0] != 0) & (constraints.missing == "learn")
        figures = np.maximum(gains, 0.0), spread, histogram.bins_at(heaviest)[..., 0], blank_branches
        proposals: list[list[Proposal]] = [[] for _ in nodes]
        for node, i, gain, split_information, bin, blank_branch in each_where(allowed, *figures):
            column = self.encoded.columns[i]
            conditions = partial(self._branches, column, bin - 1, blank_branch)
            size, typical = column.size - 1 + blank_branch, column.name not in self._crowded
            proposals[node].append(
                Proposal(column.name, gain, split_information, conditions, size, typical=typical)
            )
        return proposals

    @cached_property
    def _branches(self) -> Callable[[Coded, int, bool], Branches]:
        """Thousands of nodes make the same few splits."""
        return cache(_branches)

    @cached_property
    def _crowded(self) -> set[str]:
        return set()


class QuinlanValues(EveryValue):
    """C4.5's split: two branches need `min_rows`, and a column of very many values is not `typical`."""

    two_suffice = True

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
