"""From chosen items to a scorecard: backward elimination on the outcomes, then small whole points."""

from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.core.matching import Matcher
from rulemine.core.scorecard import Item, Scorecard
from rulemine.core.settings import GrowthSettings
from rulemine.core.table import Floats, Mask
from rulemine.core.target import Examples
from rulemine.learn.boosting.sample import BinnedSample
from rulemine.learn.distillation.teacher import Teacher
from rulemine.learn.growth.recipes import limits_for
from rulemine.learn.scorecard.candidates import BinMask, conditions_of, filled_bins, rows_in_each, tested
from rulemine.learn.scorecard.regression import LogisticFit, balanced
from rulemine.learn.scorecard.selection import are_alike, choose_items

# An item's effect on the outcomes must be this many standard errors.
_LEAST_Z = 1.5
_LARGEST_POINTS = range(1, 11)
# The smallest points are taken that lose no more than this share of the scorecard's gain.
_ROUNDING_LOSS = 0.002
_WIDEST_SHARE = 2 / 3


def build_scorecard(examples: Examples, settings: GrowthSettings, teacher: Teacher) -> Scorecard:
    """Items chosen on the teacher's scores, kept if the outcomes support them, and given whole points."""
    binned, limits = teacher.ensemble.binned, limits_for(examples, settings)
    limits = replace(limits, conditions=min(limits.conditions, limits.depth))
    positive = examples.target.positive or 0
    hits = (binned.examples.outcome == positive).astype(float)
    chances = teacher.scores[positive]
    chosen = choose_items(teacher.ensemble, chances, limits)
    if not chosen:
        return _calibrated([], np.zeros(len(binned)), hits, binned.weights)

    # The items were chosen on a sample, whose counts are estimates.
    filled, matcher = filled_bins(binned.encoded), Matcher(examples.by_name, len(examples))
    conditions = partial(conditions_of, encoded=binned.encoded, filled=filled)
    chosen = [
        item
        for item in _oriented(chosen, binned, chances, filled)
        if np.count_nonzero(matcher.meets_all(conditions(item))) >= limits.min_rows
    ]
    chosen = _backward_elimination(chosen, binned, hits)
    features = rows_in_each(chosen, binned.encoded).astype(float)
    points = _whole_points(features, *balanced(chances, binned.weights))
    items = [Item(conditions(item), int(each)) for item, each in zip(chosen, points, strict=True) if each]
    return _calibrated(items, points @ features, hits, binned.weights)


def _oriented(chosen: list[BinMask], binned: BinnedSample, chances: Floats, filled: Mask) -> list[BinMask]:
    """Return the items, with a lone condition negated if that earns points without fitting most rows."""
    chosen, masks = list(chosen), rows_in_each(chosen, binned.encoded)
    effects = LogisticFit.of(masks.astype(float), chances, binned.weights).coefficients[1:]
    for i, item in enumerate(chosen):
        column, *more = tested(item)
        ends = item[column, [1, binned.encoded.columns[column].size - 1]]
        if more or not (binned.encoded.is_category[column] or ends.any()):
            continue
        share = np.average(masks[i], weights=binned.sizes)
        turns = share > _WIDEST_SHARE or (effects[i] < 0 and 1 - share <= _WIDEST_SHARE)
        if turns and not are_alike(~masks[i], np.delete(masks, i, axis=0)):
            chosen[i], masks[i] = item.copy(), ~masks[i]
            chosen[i][column] = ~item[column] | ~filled[column]
    return chosen


def _backward_elimination(chosen: list[BinMask], binned: BinnedSample, hits: Floats) -> list[BinMask]:
    """Drop the weakest item until the outcomes themselves support each one."""
    while chosen:
        fit = LogisticFit.of(rows_in_each(chosen, binned.encoded).astype(float), hits, binned.weights)
        strengths = np.abs(fit.coefficients / fit.errors)[1:]
        if strengths.min() >= _LEAST_Z:
            break
        weakest = strengths.argmin()
        chosen = [item for i, item in enumerate(chosen) if i != weakest]
    return chosen


def _whole_points(features: Floats, chances: Floats, weights: Floats) -> Floats:
    exact = LogisticFit.of(features, chances, weights)
    effects = exact.coefficients[1:]
    if not effects.any():
        return effects
    shapes = [np.rint(effects * largest / np.abs(effects).max()) for largest in _LARGEST_POINTS]
    losses = np.array([LogisticFit.of((each @ features)[None], chances, weights).loss for each in shapes])
    known = LogisticFit.of(features[:0], chances, weights).loss - losses.min()
    return np.asarray(shapes[int(np.argmax(losses <= losses.min() + _ROUNDING_LOSS * known))])


def _calibrated(items: list[Item], totals: Floats, hits: Floats, weights: Floats) -> Scorecard:
    intercept, slope = LogisticFit.of(totals[None], hits, weights).coefficients.tolist()
    return Scorecard(tuple(sorted(items, key=lambda item: -item.points)), intercept, slope)
