"""Pearson's test of independence, and the Bonferroni multipliers that CHAID applies to it."""

import math

import numpy as np

from rulemine.core.table import Floats, Ints

_UNDERFLOW = 1e-290


def pearson(tables: Floats) -> tuple[Floats, Ints]:
    """The statistic and degrees of freedom of tables of groups x classes, after any leading axes."""
    groups, classes = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    expected = groups * classes / groups.sum(axis=-2, keepdims=True)
    statistic = ((tables - expected) ** 2 / np.where(expected > 0, expected, 1.0)).sum(axis=(-2, -1))
    return statistic, ((groups > 0).sum(axis=(-2, -1)) - 1) * ((classes > 0).sum(axis=(-2, -1)) - 1)


def p_values(statistic: Floats, freedom: Ints) -> Floats:
    # Imported late: it takes as long as growing most trees, and only CHAID needs it.
    from scipy.special import chdtrc

    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1.0)


def log_p_value(statistic: float, freedom: int) -> float:
    """Still exact where the p-value itself underflows, so that strong columns do not all tie."""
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
    """In how many ways the values form so many groups. A floating blank is one of the values."""
    if not ordered:
        terms = ((-1) ** i * math.comb(groups, i) * (groups - i) ** values for i in range(groups))
        return int(sum(terms) // math.factorial(groups))
    if floating:
        return math.comb(values - 2, groups - 2) + groups * math.comb(values - 2, groups - 1)
    return math.comb(values - 1, groups - 1)
