"""An outcome that is a number."""

import math
from dataclasses import replace

import numpy as np

from rulemine.core.counts import Counts, Sums, share_of
from rulemine.core.table import Column, Floats, Ints, Mask, NumberColumn
from rulemine.core.target import Examples
from rulemine.core.warnings import translatable
from rulemine.outcomes.base import Figures, Statistic, Task
from rulemine.outcomes.inference import Interval, mean_interval, p_mean_higher, rate_interval
from rulemine.outcomes.performance import Performance, gains_curve
from rulemine.outcomes.tally import TOTAL, TOTAL_SQUARES, WEIGHT, Tally

# The strata are fine, because a few large values can make up most of a total.
_MOST_STRATA, _ROWS_IN_STRATUM = 2_000, 20
# A model is clearly better if it explains this much more of the variance.
_CLEAR_LEAD = 0.1
_MOST_NEGATIVE = 0.02


class Regression(Task):
    """A group's figure is its mean, with Hall's interval for skewed data and a t-test."""

    chance_strength = 0.0
    score_label = translatable("Expected ({outcome})"), "#,##0.00"

    statistics = (
        *Task.statistics,
        Statistic("weight", lambda y: y, "{y}"),
        Statistic("weight", lambda y: y * y, "{y} * {y}"),
        Statistic("weight", lambda y: y * y * y, "{y} * {y} * {y}"),
        Statistic("squares", lambda y: y, "{y}"),
        Statistic("squares", lambda y: y * y, "{y} * {y}"),
        Statistic("weight", lambda y: y != 0, "CASE WHEN {y} <> 0 THEN 1 ELSE 0 END"),
        Statistic("rows", lambda y: y >= 0, "CASE WHEN {y} >= 0 THEN 1 ELSE 0 END"),
        Statistic("rows", lambda y: y != 0, "CASE WHEN {y} <> 0 THEN 1 ELSE 0 END"),
    )

    def classes_of(self, examples: Examples) -> None:
        return None

    def strata(self, outcome: Ints | Floats) -> Ints:
        step = max(len(outcome) // _MOST_STRATA, _ROWS_IN_STRATUM)
        return np.searchsorted(np.sort(outcome)[::-step][::-1], outcome).astype(np.int16)

    def estimate(self, sums: Sums) -> Figures:
        figures, group, overall = super().estimate(sums), sums.group, sums.overall
        if group.is_empty or not _cannot_be_negative(overall) or 2 * overall.hit_weight > overall.weight:
            return figures
        each = group.total / group.hit_weight if group.hit_weight > 0 else None
        return replace(figures, buyers=group.hit_weight / group.weight, mean_of_buyers=each)

    def interval(self, counts: Counts, overall: Counts | None = None) -> Interval | None:
        overall, interval = overall or counts, mean_interval(counts)
        if interval is None or not _cannot_be_negative(overall):
            return interval
        if not counts.hits and overall.hit_weight > 0:
            # No one here has spent, which bounds only how many would. They would spend as the others do.
            buyers = rate_interval(share_of(0, counts.rows, counts.rows / counts.effective_rows))
            return 0.0, (buyers[1] if buyers else 1.0) * overall.total / overall.hit_weight
        return max(interval[0], 0.0), interval[1]

    def widest_interval(self, overall: Counts) -> Interval:
        spread = 2 * math.sqrt(overall.variance)
        return max(
            overall.mean - spread, 0.0 if _cannot_be_negative(overall) else -math.inf
        ), overall.mean + spread

    def _variance_at(self, mean: float, overall: Counts) -> float:
        # More of an amount comes from more buyers, so its variance grows with it.
        return overall.variance * (
            mean / overall.mean if overall.mean and _cannot_be_negative(overall) else 1.0
        )

    def p_higher(self, group: Counts, other: Counts) -> float:
        return p_mean_higher(group, other)

    def _performance(self, tally: Tally) -> Performance:
        scores = tally.cells.scores[:, 0]
        weights, totals, squares = tally.sums[:, 0, [WEIGHT, TOTAL, TOTAL_SQUARES]].T
        error = max(float((squares - 2 * scores * totals + scores**2 * weights).sum() / weights.sum()), 0.0)
        variance = tally.overall(None).variance
        # Shares of a total mean nothing when its parts have both signs, but a few refunds may count as 0.
        has_one_sign = -totals[totals < 0].sum() <= _MOST_NEGATIVE * totals.sum()
        return Performance(
            rows=tally.rows,
            r_squared=1 - error / variance if variance else None,
            rmse=math.sqrt(error),
            gains=gains_curve(scores, weights, np.maximum(totals, 0)) if has_one_sign else (),
        )

    def clearly_beats(self, one: Performance, other: Performance) -> bool:
        if one.r_squared is None or other.r_squared is None:
            return False
        return min(one.r_squared - other.r_squared, one.r_squared) >= _CLEAR_LEAD

    def assigned(self, scores: Floats) -> list[int | None]:
        return [None] * len(scores)

    def predictions(self, scores: Floats) -> dict[str, Floats | list[str]]:
        return {"prediction": self.score(scores)}

    def has_happened(self, column: Column) -> Mask:
        assert isinstance(column, NumberColumn)
        return np.abs(column.values) > 0


def _cannot_be_negative(overall: Counts) -> bool:
    return overall.not_negative == overall.rows
