"""CHAID's search (Kass, 1980): merge the values whose outcomes do not differ, then test what is left."""

import math
from functools import partial

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.coding import BLANK, Coded, CodedNumbers
from rulemine.learn.growth.proposals import Proposal, SplitSearch
from rulemine.learn.outcomes.criteria import ROWS, information
from rulemine.learn.outcomes.sums import NodeStats

ALPHA = 0.05
_UNDERFLOW = 1e-290


class _ValueMerger:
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


class ChaidMerges(SplitSearch):
    """A split into groups of values that differ, with its Bonferroni-adjusted p-value."""

    def propose_one(self, column: Coded, sums: Floats, bins: Ints, node: NodeStats) -> Proposal | None:
        ordered, places = isinstance(column, CodedNumbers), np.flatnonzero(sums[ROWS] > 0)
        has_blanks = bool(places[0] == BLANK)
        places = np.roll(places, -has_blanks)
        sums = sums[:, places].T
        # Weights taken as counts would make any difference significant.
        sums[:, 1:] /= self.outcome.row_weight
        groups = _ValueMerger(sums, ordered, ordered and has_blanks)
        groups.merge_alike()
        groups.merge_small(float(self.constraints.min_rows))
        if len(groups.members) < 2:
            return None
        table = groups.sums[list(groups.members)]
        statistic, freedom = pearson(table[:, 1:])
        ways = ways_to_group(len(places), len(table), ordered, has_blanks)
        log_p = log_p_value(float(statistic), int(freedom)) + math.log(ways)

        merged = [bins[np.sort(places[each])].tolist() for each in groups.members.values()]
        known = [[bin for bin in group if bin != BLANK] for group in merged]
        criterion = self.constraints.criterion
        weights = criterion.weight(table.T)
        heaviest = max((i for i, group in enumerate(known) if group), key=lambda i: weights[i])
        blanks_to = next((i for i, group in enumerate(merged) if BLANK in group), heaviest)
        return Proposal(
            column.name,
            max(criterion.gain(table.T) / float(weights.sum()), 0.0),
            float(information(weights) / weights.sum()),
            partial(column.branches, known, blanks_to, heaviest),
            size=len(table),
            usable=log_p <= math.log(ALPHA),
            chi_square=float(statistic),
            log_p=log_p,
        )


def pearson(tables: Floats) -> tuple[Floats, Ints]:
    """Return the statistic and degrees of freedom of tables of groups x classes, after any leading axes."""
    groups, classes = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    expected = groups * classes / groups.sum(axis=-2, keepdims=True)
    statistic = ((tables - expected) ** 2 / np.where(expected > 0, expected, 1.0)).sum(axis=(-2, -1))
    return statistic, ((groups > 0).sum(axis=(-2, -1)) - 1) * ((classes > 0).sum(axis=(-2, -1)) - 1)


def p_values(statistic: Floats, freedom: Ints) -> Floats:
    # Imported late: it takes as long as growing most trees, and only CHAID needs it.
    from scipy.special import chdtrc

    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1.0)


def log_p_value(statistic: float, freedom: int) -> float:
    """Return the logarithm of the p-value, even where that underflows, so that strong columns do not tie."""
    p = float(p_values(np.array(statistic), np.array(freedom)))
    if p > _UNDERFLOW:
        return math.log(p)
    # Legendre's continued fraction for the upper incomplete gamma function, summed from its tail.
    a, x = freedom / 2, statistic / 2
    fraction = x + 401 - a
    for k in range(200, 0, -1):
        fraction = x + 2 * k - 1 - a - k * (k - a) / fraction
    return a * math.log(x) - x - math.lgamma(a) - math.log(fraction)


def ways_to_group(values: int, groups: int, ordered: bool, floating: bool) -> int:
    """Return in how many ways the values form so many groups. A floating blank is one of the values."""
    if not ordered:
        signed = ((-1) ** i * math.comb(groups, i) * (groups - i) ** values for i in range(groups))
        return int(sum(signed) // math.factorial(groups))
    if floating:
        return math.comb(values - 2, groups - 2) + groups * math.comb(values - 2, groups - 1)
    return math.comb(values - 1, groups - 1)
