"""Two groups of categories, where no one order of them holds the best: many classes, or many values."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from rulemine.core.table import Floats, Mask
from rulemine.learn.growth.binary import split_information
from rulemine.learn.growth.chance import Chance, luck_of_choosing
from rulemine.learn.growth.coding import Coded
from rulemine.learn.growth.criteria import ROWS, Criterion
from rulemine.learn.growth.cuts import Terms, first_best, split_gains
from rulemine.learn.growth.histograms import Encoded, Histogram
from rulemine.learn.growth.outcomes import Summary
from rulemine.learn.growth.proposals import Proposal

# Up to this many values, every grouping is tried.
EXHAUSTIVE = 12
_MOST_ORDERS = 8
# Small values are ordered as if they also held this many average rows, or luck would put them at the ends.
_STEADYING_ROWS = 5

# The left group's sums and number of values in each try, and the members of that group in a given try.
Tries = tuple[Floats, Floats, Callable[[int], Mask]]


def propose_groupings(
    encoded: Encoded, terms: Terms, chance: Chance | None, histogram: Histogram, node: Summary
) -> list[Proposal]:
    found = (_best(column, i, terms, chance, histogram, node) for i, column in enumerate(encoded.columns))
    return [proposal for proposal in found if proposal]


def _best(
    column: Coded, index: int, terms: Terms, chance: Chance | None, histogram: Histogram, node: Summary
) -> Proposal | None:
    sums, weigh = histogram.sums[:, index], terms.criterion.weight
    places = np.flatnonzero(sums[ROWS, 1:] > 0) + 1
    if not len(places):
        return None
    values, blank = sums[:, places], sums[:, :1]
    known = values.sum(axis=1, keepdims=True)
    if len(places) <= EXHAUSTIVE:
        left, sizes, members = _all_groupings(values)
    else:
        steadied = values + known * (_STEADYING_ROWS / known[ROWS]) if chance else values
        left, sizes, members = _cuts_of_orders(values, _levels(steadied, terms.criterion))
    gains, blank_left = split_gains(left, known, blank, terms)
    nat = chance.nat(node, node.rows / len(places)) if chance else 0.0
    charges = nat * luck_of_choosing(len(places), sizes)
    if len(places) <= EXHAUSTIVE:
        # Among a few values the best gain wins, whatever the size of its groups.
        charges[(sizes < len(places)) | (gains <= charges.max())] = charges.max()
    best = int(first_best(gains - charges))
    if gains[best] == -np.inf:
        return None
    chosen, weight = members(best), float(weigh(node.sums))
    on_left, on_right = weigh(left[:, best]), weigh(known[:, 0] - left[:, best])
    groups = [histogram.slots_at(index, places[chosen]), histogram.slots_at(index, places[~chosen])]
    branches = partial(column.branches, groups, int(not blank_left[best]), int(on_right >= on_left))
    spread = split_information(on_left, on_right, weigh(blank[:, 0]), blank_left[best], terms)
    gain = max(float(gains[best]), 0.0) / weight
    return Proposal(column.name, gain, float(spread), branches, charge=float(charges[best]) / weight)


@cache
def _subsets(values: int) -> Floats:
    """Every subset that holds the first value, as values x subsets."""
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
