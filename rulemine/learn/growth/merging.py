"""CHAID's search: merge the values whose outcomes do not differ, then test what is left."""

import math
from functools import partial

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.chi_square import log_p_value, p_values, pearson, ways_to_group
from rulemine.learn.growth.coding import BLANK
from rulemine.learn.growth.criteria import ROWS, information
from rulemine.learn.growth.cuts import Terms
from rulemine.learn.growth.histograms import Encoded, Histogram
from rulemine.learn.growth.outcomes import Summary
from rulemine.learn.growth.proposals import Proposal

ALPHA = 0.05


class _Groups:
    """Values being merged. A group is known by its first value; a blank comes last."""

    def __init__(self, sums: Floats, ordered: bool, floating: bool) -> None:
        count = len(sums)
        self.sums = sums.copy()
        self.members = {i: [i] for i in range(count)}
        self._floating = count - 1 if floating else None
        distance = np.abs(np.arange(count) - np.arange(count)[:, None])
        self._may_join: Mask = distance == 1 if ordered else distance > 0
        if floating:
            self._may_join[-1, :-1] = self._may_join[:-1, -1] = True
        self.likeness = np.full((count, count), -np.inf)
        self._compare(*np.nonzero(np.triu(self._may_join)))

    def _compare(self, first: Ints, second: Ints) -> None:
        statistic, freedom = pearson(np.stack([self.sums[first, 1:], self.sums[second, 1:]], axis=1))
        p = p_values(statistic, freedom)
        # Where p-values underflow, the smaller statistic still shows the closer pair.
        self.likeness[first, second] = self.likeness[second, first] = np.where(p > 0, p.round(12), -statistic)

    def merge(self, one: int, other: int) -> None:
        kept, gone = sorted((one, other))
        self.sums[kept] += self.sums[gone]
        self.members[kept] += self.members.pop(gone)
        if gone != self._floating:
            self._may_join[kept] |= self._may_join[gone]
        self._may_join[kept, kept] = self._may_join[gone] = self._may_join[:, gone] = False
        self._may_join[:, kept] = self._may_join[kept]
        self.likeness[gone] = self.likeness[:, gone] = -np.inf
        partners = np.flatnonzero(self._may_join[kept])
        self._compare(np.full(len(partners), kept), partners)

    def merge_alike(self) -> None:
        while len(self.members) > 2 and self.likeness.max() > ALPHA:
            self.merge(*divmod(int(self.likeness.argmax()), len(self.sums)))

    def merge_small(self, min_rows: float) -> None:
        while len(self.members) > 1:
            smallest = min(self.members, key=lambda group: self.sums[group, ROWS])
            if self.sums[smallest, ROWS] >= min_rows:
                return
            self.merge(smallest, int(self.likeness[smallest].argmax()))


def propose_merged(
    encoded: Encoded, terms: Terms, row_weight: float, histogram: Histogram, node: Summary
) -> list[Proposal]:
    found = (_merged(encoded, i, terms, row_weight, histogram) for i in range(len(encoded.columns)))
    return [proposal for proposal in found if proposal]


def _merged(
    encoded: Encoded, index: int, terms: Terms, row_weight: float, histogram: Histogram
) -> Proposal | None:
    column, ordered = encoded.columns[index], not encoded.is_category[index]
    places = np.flatnonzero(histogram.sums[ROWS, index] > 0)
    has_blanks = bool(places[0] == BLANK)
    places = np.roll(places, -has_blanks)
    sums = histogram.sums[:, index, places].T
    # Weights taken as counts would make any difference significant.
    sums[:, 1:] /= row_weight
    groups = _Groups(sums, ordered, ordered and has_blanks)
    groups.merge_alike()
    groups.merge_small(float(terms.min_rows))
    if len(groups.members) < 2:
        return None
    table = groups.sums[list(groups.members)]
    statistic, freedom = pearson(table[:, 1:])
    ways = ways_to_group(len(places), len(table), ordered, has_blanks)
    log_p = log_p_value(float(statistic), int(freedom)) + math.log(ways)

    slots = [histogram.slots_at(index, np.sort(places[each])) for each in groups.members.values()]
    known = [[slot for slot in group if slot != BLANK] for group in slots]
    criterion = terms.criterion
    weights = criterion.weight(table.T)
    heaviest = max((i for i, group in enumerate(known) if group), key=lambda i: weights[i])
    blanks_to = next((i for i, group in enumerate(slots) if BLANK in group), heaviest)
    gain = criterion.cost(table.sum(axis=0)) - criterion.cost(table.T).sum()
    return Proposal(
        column.name,
        max(float(gain / weights.sum()), 0.0),
        float(information(weights) / weights.sum()),
        partial(column.branches, known, blanks_to, heaviest),
        size=len(table),
        usable=log_p <= math.log(ALPHA),
        chi_square=float(statistic),
        log_p=log_p,
    )
