"""Searches for two-way splits: a cut of numbers, or two groups of categories."""

from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.core.table import Floats, Mask
from rulemine.learn.growth.chance import Chance, luck_of_cuts, luck_of_groupings
from rulemine.learn.growth.coding import CodedNumbers
from rulemine.learn.growth.criteria import ROWS, TINY, information
from rulemine.learn.growth.cuts import Cuts, Terms, best_cuts
from rulemine.learn.growth.histograms import Encoded, Histogram
from rulemine.learn.growth.outcomes import Summary
from rulemine.learn.growth.proposals import Proposal

# To be worth another digit, a cut must gain more by this much evidence and by this share of its gain.
_DIGIT_NATS = 0.7
_DIGIT_SHARE = 0.005


def propose_cuts(
    encoded: Encoded, terms: Terms, chance: Chance | None, histogram: Histogram, node: Summary
) -> list[Proposal]:
    """With `chance`, a column is charged for the number of splits that it offers."""
    if chance is None:
        return _proposals(encoded, terms, histogram, best_cuts(histogram.sums, encoded.is_category, terms))
    values, nat = np.count_nonzero(histogram.sums[ROWS, :, 1:], axis=-1), chance.nat(node)
    charges = nat * np.where(encoded.is_category, luck_of_groupings(values), luck_of_cuts(values))
    for_digits = _DIGIT_NATS * nat * encoded.roughness
    discounts = _DIGIT_SHARE * encoded.roughness
    cuts = best_cuts(histogram.sums, encoded.is_category, terms, charges[:, None] + for_digits, discounts)
    return _proposals(encoded, terms, histogram, cuts, np.where(cuts.blank_alone, 0.0, charges))


def propose_quinlan_cuts(
    encoded: Encoded, terms: Terms, in_bits: bool, histogram: Histogram, node: Summary
) -> list[Proposal]:
    """C4.5's cuts: the sides grow with the node, and naming the cut costs bits, if the gain is in bits."""
    tenth = 0.1 * histogram.sums[ROWS, :, 1:].sum(axis=-1, keepdims=True) / len(node.weights)
    terms = replace(terms, min_rows=np.where(tenth <= terms.min_rows, terms.min_rows, np.minimum(tenth, 25)))
    cuts = best_cuts(histogram.sums, encoded.is_category, terms)
    if in_bits:
        row_weight = terms.criterion.weight(node.sums) / node.sums[ROWS]
        cuts = replace(cuts, gain=cuts.gain - row_weight * np.log2(np.maximum(cuts.allowed, 1)))
    proposals = _proposals(encoded, terms, histogram, cuts)
    for proposal in proposals:
        proposal.usable = proposal.gain > 1e-6
    return proposals


def _proposals(
    encoded: Encoded, terms: Terms, histogram: Histogram, cuts: Cuts, charges: float | Floats = 0.0
) -> list[Proposal]:
    sums, weigh = histogram.sums, terms.criterion.weight
    total, blank, left = weigh(sums.sum(axis=-1)), weigh(sums[..., 0]), weigh(cuts.left)
    right = total - blank - left
    spread = split_information(left, right, blank, cuts.blank_left, terms).tolist()
    gains, charged = (np.maximum(cuts.gain, 0.0) / total).tolist(), (charges / total).tolist()
    heaviest = ((right >= left) & ~cuts.blank_alone).tolist()
    proposals = []
    for i in np.flatnonzero(cuts.gain > -np.inf).tolist():
        column, order, edge = encoded.columns[i], cuts.order[i], cuts.last[i] + 1
        filled = sums[ROWS, i].take(order) > 0
        sides = [order[:edge][filled[:edge]], order[edge:][filled[edge:]]]
        if isinstance(column, CodedNumbers):
            # Only the two neighbours of the cut matter, and a proposal is kept for long.
            sides = [sides[0][-1:], sides[1][:1]]
        groups = [histogram.slots_at(i, side) for side in sides]
        branches = partial(column.branches, groups, int(not cuts.blank_left[i]), int(heaviest[i]))
        proposals.append(Proposal(column.name, gains[i], spread[i], branches, charge=charged[i]))
    return proposals


def split_information(left: Floats, right: Floats, blank: Floats, blank_left: Mask, terms: Terms) -> Floats:
    """The entropy of the branches' weights. Blanks that will be spread count as one more branch."""
    if terms.missing == "fractional":
        shares = np.array([left, right, blank])
    else:
        joined = blank * blank_left
        shares = np.array([left + joined, right + blank - joined])
    return np.asarray(information(shares) / np.maximum(shares.sum(axis=0), TINY))
