"""How well a model's scores rank and classify a set of rows."""

import math
from dataclasses import dataclass

import numpy as np

from rulemine.core.table import Floats
from rulemine.core.target import Examples
from rulemine.measure.tally import ROWS, TOTAL, TOTAL_SQUARES, WEIGHT, WEIGHT_SQUARES, Tally, tally
from rulemine.rules.placement import Cells, Placement

_MOST_GAINS_POINTS = 100


@dataclass(frozen=True)
class Performance:
    """Figures that do not apply to the target, or that the rows cannot give, are None."""

    rows: int
    # With several classes and no positive one: the mean of each class against the rest.
    auc: float | None = None
    auc_error: float | None = None
    accuracy: float | None = None
    # The accuracy of calling everyone the commonest class.
    majority_accuracy: float | None = None
    # Plain counts: true classes down, assigned classes across.
    confusion: tuple[tuple[int, ...], ...] | None = None
    total_cost: float | None = None
    r_squared: float | None = None
    rmse: float | None = None
    # (share of rows, share of hits), taking the best scores first.
    gains: tuple[tuple[float, float], ...] = ()

    @property
    def strength(self) -> float | None:
        """The one figure by which models are compared: AUC, or the share of variance explained."""
        return self.r_squared if self.auc is None else self.auc


def performance(counted: Tally) -> Performance:
    if not counted.sums[:, :, WEIGHT].sum():
        return Performance(counted.rows)
    return _for_numbers(counted) if counted.target.is_numeric else _for_classes(counted)


def performance_of_scores(scores: Floats, examples: Examples) -> Performance:
    """For a model that scores each row on its own, such as the ensemble."""
    each_alone = Placement(Cells(((),) * len(examples), scores), np.arange(len(examples)))
    return performance(tally(each_alone, examples))


def _for_classes(counted: Tally) -> Performance:
    target, scores = counted.target, counted.cells.scores
    rows, weights = counted.sums[:, :, ROWS], counted.sums[:, :, WEIGHT]
    assigned = np.eye(target.outputs)[target.decide(scores)]
    weighted_confusion, in_cell = weights.T @ assigned, weights.sum(axis=1)
    ranked = range(target.outputs) if target.positive is None else [target.positive]
    squares = counted.sums[:, :, WEIGHT_SQUARES]
    areas = [
        _auc(scores[:, each], _class_and_rest(weights, each), _class_and_rest(squares, each))
        for each in ranked
        if 0 < rows[:, each].sum() < rows.sum() and 0 < weights[:, each].sum() < in_cell.sum()
    ]
    auc, auc_error = np.mean(areas, axis=0).tolist() if areas else (None, None)
    hit = target.positive
    return Performance(
        rows=counted.rows,
        auc=auc,
        auc_error=auc_error,
        accuracy=float(np.trace(weighted_confusion) / in_cell.sum()),
        majority_accuracy=float(weights.sum(axis=0).max() / in_cell.sum()),
        confusion=tuple(map(tuple, (rows.T @ assigned).round().astype(int).tolist())),
        total_cost=None if target.costs is None else float((weighted_confusion * target.costs).sum()),
        gains=() if hit is None else _gains(scores[:, hit], in_cell, weights[:, hit]),
    )


def _for_numbers(counted: Tally) -> Performance:
    scores = counted.cells.scores[:, 0]
    weights, totals, squares = counted.sums[:, 0, [WEIGHT, TOTAL, TOTAL_SQUARES]].T
    error = max(float((squares - 2 * scores * totals + scores**2 * weights).sum() / weights.sum()), 0.0)
    variance = counted.overall(None).variance
    return Performance(
        rows=counted.rows,
        r_squared=1 - error / variance if variance else None,
        rmse=math.sqrt(error),
        # Shares of a total mean nothing when its parts have both signs.
        gains=_gains(scores, weights, totals) if (totals >= 0).all() else (),
    )


def _by_falling_score(scores: Floats, *amounts: Floats) -> list[Floats]:
    _, level = np.unique(-scores, return_inverse=True)
    return [np.bincount(level, amount).astype(float) for amount in amounts]


def _class_and_rest(by_class: Floats, chosen: int) -> Floats:
    """2 x cells."""
    return np.array([by_class[:, chosen], np.delete(by_class, chosen, axis=1).sum(axis=1)])


def _auc(scores: Floats, weights: Floats, squares: Floats) -> tuple[float, float]:
    """The area under the ROC curve, ties counting half, and DeLong's standard error."""
    totals = weights.sum(axis=1, keepdims=True)
    hits, misses, hit_squares, miss_squares = _by_falling_score(
        scores, *weights / totals, *squares / totals**2
    )
    misses_below, hits_above = 1 - np.cumsum(misses) + misses / 2, np.cumsum(hits) - hits / 2
    area = float(hits @ misses_below)
    return area, math.sqrt(hit_squares @ (misses_below - area) ** 2 + miss_squares @ (hits_above - area) ** 2)


def _gains(scores: Floats, weights: Floats, hits: Floats) -> tuple[tuple[float, float], ...]:
    if not hits.sum():
        return ()
    filled = weights > 0
    reached, found = (
        np.cumsum(each) / each.sum()
        for each in _by_falling_score(scores[filled], weights[filled], hits[filled])
    )
    if len(reached) > _MOST_GAINS_POINTS:
        steps = np.arange(1, _MOST_GAINS_POINTS + 1) / _MOST_GAINS_POINTS
        reached, found = steps, np.interp(steps, [0, *reached], [0, *found])
    return ((0.0, 0.0), *zip(reached.tolist(), found.tolist(), strict=True))
