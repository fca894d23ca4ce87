"""Searches for two-way splits: a cut of numbers, or two groups of categories."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.coding import Coded, CodedNumbers
from rulemine.learn.growth.cuts import Cuts, best_cuts, first_best
from rulemine.learn.growth.histograms import Histogram
from rulemine.learn.growth.multiplicity import cut_penalty, grouping_penalty, one_nat, subset_penalty
from rulemine.learn.growth.proposals import Proposal, SplitSearch, each_where
from rulemine.learn.outcomes.criteria import ROWS, Criterion, Entropy
from rulemine.learn.outcomes.sums import NodeStats, sums_of

# To be worth another digit, a cut must gain more by this much evidence and by this share of its gain.
_DIGIT_NATS = 0.7
_DIGIT_SHARE = 0.005
# Up to this many values, every grouping is tried.
EXHAUSTIVE = 12
_MOST_ORDERS = 8

# The left group's sums and number of values in each try, and the members of that group in a given try.
Tries = tuple[Floats, Floats, Callable[[int], Mask]]


class ExactCuts(SplitSearch):
    """The cut that gains most, as in CART. Categories are cut in order of their rate or mean."""

    def propose(self, histogram: Histogram, nodes: Sequence[NodeStats]) -> list[list[Proposal]]:
        return self._read(histogram, best_cuts(histogram.sums, self.encoded.is_category, self.constraints))

    def _read(self, histogram: Histogram, cuts: Cuts, charges: float | Floats = 0.0) -> list[list[Proposal]]:
        sums, weigh = histogram.sums, self.constraints.criterion.weight
        total, blank, left = weigh(sums.sum(axis=-1)), weigh(sums[..., 0]), weigh(cuts.left)
        right = total - blank - left
        spread = self.constraints.split_information(left, right, blank, cuts.blank_left)
        heaviest = (right >= left) & ~cuts.blank_alone
        filled = sums[ROWS, ..., 1:] > 0
        beyond = filled & (np.arange(filled.shape[-1]) > cuts.last[..., None])
        # Of numbers, only the two neighbours of the cut matter, and a proposal is kept for long.
        neighbours = histogram.bins_at(np.stack([cuts.last, beyond.argmax(axis=-1)], axis=-1) + 1)
        proposals: list[list[Proposal]] = [[] for _ in total]
        for node, i, gain, information, charge, blanks_to, heavier, (below, above) in each_where(
            cuts.gain > -np.inf,
            np.maximum(cuts.gain, 0.0) / total,
            spread,
            charges / total,
            ~cuts.blank_left,
            heaviest,
            neighbours,
        ):
            column = self.encoded.columns[i]
            if isinstance(column, CodedNumbers):
                groups = [[below], [above] if above > below else []]
            else:
                order = cuts.order[node, i, : np.count_nonzero(filled[node, i])]
                bins, end = histogram.bins[node, i, order].tolist(), cuts.last.item(node, i) + 1
                groups = [bins[:end], bins[end:]]
            branches = partial(column.branches, groups, blanks_to, heavier)
            proposals[node].append(Proposal(column.name, gain, information, branches, charge=charge))
        return proposals


class PenalisedCuts(ExactCuts):
    """A column pays a multiplicity penalty for the splits that it offers, and a cut pays for its digits."""

    def propose(self, histogram: Histogram, nodes: Sequence[NodeStats]) -> list[list[Proposal]]:
        sums, is_category, roughness = histogram.sums, self.encoded.is_category, self.encoded.roughness
        if not histogram.is_full:
            roughness = np.take_along_axis(roughness[None], histogram.bins[..., 1:] - 1, axis=-1)
        values = np.count_nonzero(sums[ROWS, ..., 1:], axis=-1)
        nat = np.array(
            [[one_nat(self.constraints.criterion, each, self.outcome.row_weight)] for each in nodes]
        )
        charges = nat * np.where(is_category, grouping_penalty(values), cut_penalty(values))
        by_cut = charges[..., None] + _DIGIT_NATS * nat[..., None] * roughness
        cuts = best_cuts(sums, is_category, self.constraints, by_cut, _DIGIT_SHARE * roughness)
        return self._read(histogram, cuts, np.where(cuts.blank_alone, 0.0, charges))


class QuinlanCuts(ExactCuts):
    """C4.5's cuts: the sides grow with the node, and naming the cut costs bits, if the gain is in bits."""

    def propose(self, histogram: Histogram, nodes: Sequence[NodeStats]) -> list[list[Proposal]]:
        criterion, least = self.constraints.criterion, self.constraints.min_rows
        effect = self.outcome.design_effect
        tenth = 0.1 * histogram.sums[ROWS, ..., 1:].sum(axis=-1, keepdims=True) / len(nodes[0].weights)
        stricter = replace(
            self.constraints, min_rows=np.where(tenth <= least, least, np.minimum(tenth, 25 * effect))
        )
        cuts = best_cuts(histogram.sums, self.encoded.is_category, stricter)
        if isinstance(criterion, Entropy):
            totals = sums_of(nodes)[..., None]
            row_weight = effect * criterion.weight(totals) / totals[ROWS]
            cuts = replace(cuts, gain=cuts.gain - row_weight * np.log2(np.maximum(cuts.allowed, 1)))
        proposals = self._read(histogram, cuts)
        for proposal in chain.from_iterable(proposals):
            proposal.usable = proposal.gain > 1e-6
        return proposals


class Groupings(SplitSearch):
    """Two groups of categories, where no one order of them holds the best: many classes, or many values."""

    penalised = False

    def propose_one(self, column: Coded, sums: Floats, bins: Ints, node: NodeStats) -> Proposal | None:
        constraints, weigh = self.constraints, self.constraints.criterion.weight
        places = np.flatnonzero(sums[ROWS, 1:] > 0) + 1
        if not len(places):
            return None
        values, blank = sums[:, places], sums[:, :1]
        known = values.sum(axis=1, keepdims=True)
        if len(places) <= EXHAUSTIVE:
            left, sizes, members = _all_groupings(values)
        else:
            left, sizes, members = _cuts_of_orders(values, _levels(values, constraints.criterion))
        gains, blank_left = constraints.gains(left, known, blank)
        nat = one_nat(constraints.criterion, node, self.outcome.row_weight, node.rows / len(places))
        charges = (nat if self.penalised else 0.0) * subset_penalty(len(places), sizes)
        if len(places) <= EXHAUSTIVE:
            # Among a few values the best gain wins, whatever the size of its groups.
            charges[(sizes < len(places)) | (gains <= charges.max())] = charges.max()
        best = int(first_best(gains - charges))
        if gains[best] == -np.inf:
            return None
        chosen, weight = members(best), float(weigh(node.sums))
        on_left, on_right = weigh(left[:, best]), weigh(known[:, 0] - left[:, best])
        groups = [bins[places[chosen]].tolist(), bins[places[~chosen]].tolist()]
        branches = partial(column.branches, groups, int(not blank_left[best]), int(on_right >= on_left))
        spread = constraints.split_information(on_left, on_right, weigh(blank[:, 0]), blank_left[best])
        gain = max(float(gains[best]), 0.0) / weight
        return Proposal(column.name, gain, float(spread), branches, charge=float(charges[best]) / weight)


class PenalisedGroupings(Groupings):
    penalised = True


@cache
def _subsets(values: int) -> Floats:
    """Return every subset that holds the first value, as values x subsets."""
    return ((np.arange(1, 2**values, 2) >> np.arange(values)[:, None]) & 1).astype(float)


def _all_groupings(values: Floats) -> Tries:
    subsets = _subsets(values.shape[1])
    return values @ subsets, subsets.sum(axis=0), lambda chosen: subsets[:, chosen] > 0


def _levels(values: Floats, criterion: Criterion) -> Floats:
    """Orders x values: the one level or, with more than two classes, the rates of the commonest."""
    classes = values[1:]
    if len(classes) <= 2:
        return criterion.level(values)[None]
    commonest = np.argsort(-classes.sum(axis=1), kind="stable")[:_MOST_ORDERS]
    return np.asarray(classes[commonest] / classes.sum(axis=0))


def _cuts_of_orders(values: Floats, levels: Floats) -> Tries:
    count, orders = values.shape[1], levels.argsort(axis=1, kind="stable")
    left = values[:, orders].cumsum(axis=-1).reshape(len(values), -1)

    def members(chosen: int) -> Mask:
        return np.asarray(orders[chosen // count].argsort() <= chosen % count)

    return left, np.tile(np.arange(1.0, count + 1), len(orders)), members
