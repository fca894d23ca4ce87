"""A branch for each value, as in ID3 and C4.5."""

from functools import partial

import numpy as np

from rulemine.learn.growth.coding import Branches, Coded
from rulemine.learn.growth.criteria import ROWS, information
from rulemine.learn.growth.cuts import SLACK, Terms
from rulemine.learn.growth.histograms import Encoded, Histogram
from rulemine.learn.growth.outcomes import Summary
from rulemine.learn.growth.proposals import Proposal


def propose_every_value(
    encoded: Encoded, terms: Terms, two_suffice: bool, histogram: Histogram, node: Summary
) -> list[Proposal]:
    """With `two_suffice`, only two branches need `min_rows`; otherwise all that hold any rows do."""
    criterion, sums = terms.criterion, histogram.sums.copy()
    columns = np.arange(len(encoded.columns))
    heaviest = criterion.weight(sums[..., 1:]).argmax(axis=-1) + 1
    if terms.missing == "majority":
        sums[:, columns, heaviest] += sums[..., 0]
        sums[..., 0] = 0
    branches = sums[..., 1:] if terms.missing == "fractional" else sums
    weight = float(criterion.weight(node.sums))
    gains = (criterion.cost(branches.sum(axis=-1)) - criterion.cost(branches).sum(axis=-1)) / weight
    spread = information(criterion.weight(sums).T) / weight
    large = np.count_nonzero(branches[ROWS] >= terms.min_rows - SLACK, axis=-1)
    allowed = (large >= 2) & (two_suffice | (large == np.count_nonzero(branches[ROWS], axis=-1)))
    proposals = []
    for i in np.flatnonzero(allowed).tolist():
        column = encoded.columns[i]
        blank_branch = terms.missing == "learn" and bool(sums[ROWS, i, 0])
        (slot,) = histogram.slots_at(i, heaviest[i : i + 1])
        conditions = partial(_branches, column, slot - 1, blank_branch)
        size = column.size - 1 + blank_branch
        proposals.append(Proposal(column.name, max(float(gains[i]), 0.0), float(spread[i]), conditions, size))
    return proposals


def _branches(column: Coded, heaviest: int, blank_branch: bool) -> Branches:
    groups = [[slot] for slot in range(1, column.size)]
    if blank_branch:
        return column.branches([*groups, []], len(groups), heaviest)
    return column.branches(groups, heaviest, heaviest)
