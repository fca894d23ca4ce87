"""Intervals and tests on Counts. With weights, they use the effective number of rows."""

import math
from collections.abc import Sequence

import numpy as np

from rulemine.core.counts import Counts

Z_95 = 1.959963984540054
Interval = tuple[float, float]


def interval(counts: Counts, numeric: bool) -> Interval | None:
    """The 95% interval: Wilson's for a rate, Student's for a mean. None when the rows are too few."""
    n, mean = counts.effective_rows, counts.mean
    if counts.is_empty or (numeric and n < 2):
        return None
    if numeric:
        from scipy.special import stdtrit

        half = float(stdtrit(n - 1, 0.975)) * math.sqrt(counts.variance / (n - 1))
        return mean - half, mean + half
    pull = Z_95**2 / n
    centre = (mean + pull / 2) / (1 + pull)
    half = Z_95 * math.sqrt(max(mean * (1 - mean), 0) / n + pull / (4 * n)) / (1 + pull)
    return min(max(centre - half, 0.0), mean), max(min(centre + half, 1.0), mean)


def p_higher(group: Counts, other: Counts, numeric: bool) -> float:
    """How often chance alone would put `group` at least this far above `other`."""
    if group.is_empty or other.is_empty:
        return 1.0
    if numeric:
        return _student_tail(group, other)
    rows, other_rows = round(group.effective_rows), round(other.effective_rows)
    return _fisher_tail(round(group.mean * rows), rows, round(other.mean * other_rows), other_rows)


def p_different(one: Counts, other: Counts, numeric: bool) -> float:
    return min(2 * min(p_higher(one, other, numeric), p_higher(other, one, numeric)), 1.0)


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """P-values corrected for their number. A test with more weight gets more of the allowed error."""
    shares = [1.0] * len(p_values) if weights is None else [max(weight, 1e-12) for weight in weights]
    remaining, highest, corrected = sum(shares), 0.0, [1.0] * len(p_values)
    for test in sorted(range(len(shares)), key=lambda test: p_values[test] / shares[test]):
        highest = max(highest, p_values[test] * max(remaining / shares[test], 1.0))
        corrected[test] = min(highest, 1.0)
        remaining -= shares[test]
    return corrected


def _fisher_tail(hits: int, rows: int, other_hits: int, other_rows: int) -> float:
    """Fisher's exact test, because a small group with a rare outcome is where approximations flatter."""
    total, all_hits = rows + other_rows, hits + other_hits
    expected = rows * all_hits / total
    # The hypergeometric spread is at most that of a Poisson; nothing lies 40 such spreads away.
    reach = 40 * (math.sqrt(expected) + 1)
    lowest = max(0, all_hits - other_rows, math.floor(expected - reach))
    highest = min(rows, all_hits, math.ceil(expected + reach))
    k = np.arange(lowest, highest, dtype=float)
    steps = np.log((all_hits - k) * (rows - k) / ((k + 1) * (other_rows - all_hits + k + 1)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    chances = np.exp(logs - logs.max())
    return float(chances[max(hits - lowest, 0) :].sum() / chances.sum())


def _student_tail(group: Counts, other: Counts) -> float:
    from scipy.special import stdtr

    n, m = group.effective_rows, other.effective_rows
    if min(n, m) < 2:
        return 1.0
    # Spend is mostly zeros, so a small group's own spread can be nil by luck. The pooled one cannot.
    own = group.variance / (n - 1) + other.variance / (m - 1)
    pooled = (group + other).variance * (1 / n + 1 / m)
    error = math.sqrt(max(own, pooled))
    return float(stdtr(min(n, m) - 1, (other.mean - group.mean) / error)) if error else 1.0
