"""Criteria for the grower's split search that only the ensemble and the look-ahead use."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from rulemine.core.table import Floats
from rulemine.learn.growth.criteria import TINY, Criterion, Entropy, Variance, information

# Pulls the level of a category with little weight toward the node's.
_SMOOTHING = 5.0
_KNOTS = 48
# The share of a two-class tree's merit that comes from ranking; the rest is information.
_RANKING_SHARE = 0.85


def main_direction(amounts: Floats, weights: Floats, smoothing: float) -> Floats:
    """A level for each slot (the last axis) of outputs x ... x slots, along which the slots differ most."""
    mean = amounts.sum(axis=-1, keepdims=True) / np.maximum(weights.sum(axis=-1, keepdims=True), TINY)
    excess = amounts - mean * weights
    offsets = excess / (weights + smoothing)
    if len(amounts) == 1:
        return np.asarray(offsets[0])
    oddest = (offsets * excess).sum(axis=0).argmax(axis=-1)
    return np.asarray((offsets * np.take_along_axis(offsets, oddest[None, ..., None], axis=-1)).sum(axis=0))


@dataclass(frozen=True, eq=False)
class NewtonStep(Variance):
    """For sums of curvature and then of each output's gradient. A gain is about a chi-square."""

    ridge: float = 0.0

    def weight(self, sums: Floats) -> Floats:
        return np.asarray(sums[0])

    def level(self, sums: Floats) -> Floats:
        return main_direction(sums[1:], sums[0], _SMOOTHING)

    def cost(self, sums: Floats) -> Floats:
        return np.asarray(np.square(sums[1:]).sum(axis=0) / (-self.ridge - sums[0]))


class ManyClassEntropy(Entropy):
    def level(self, sums: Floats) -> Floats:
        return main_direction(sums[1:], self.weight(sums), 1e-9)


@dataclass(frozen=True, eq=False)
class RankingEntropy(Entropy):
    """Entropy of two classes, with extra credit for parting groups where many customers' rates lie.

    AUC rises with the mean distance between two rows' scores. Holding the other row at the ensemble's
    rates makes that a sum over leaves of `distances`, read at the leaf's rate.
    """

    rates: Floats = field(kw_only=True)
    distances: Floats = field(kw_only=True)

    @classmethod
    def of(cls, chances: Floats, weights: Floats) -> Self:
        levels = (np.arange(_KNOTS) + 0.5) / _KNOTS
        typical = np.quantile(chances, levels, weights=weights, method="inverted_cdf")
        rates = np.unique([0.0, *typical, 1.0])
        distances = np.abs(rates[:, None] - typical).mean(axis=1)
        # Scaled so that knowing every row's chance gains as much in distance as in information.
        classes = np.array([1 - chances, chances]) * weights
        in_bits = information(classes.sum(axis=1)) - information(classes).sum()
        at_mean = np.interp(np.average(chances, weights=weights), rates, distances)
        in_distance = weights @ (np.interp(chances, rates, distances) - at_mean)
        return cls(rates=rates, distances=distances * (in_bits / in_distance if in_distance > 1e-9 else 0.0))

    def cost(self, sums: Floats) -> Floats:
        weight = sums[1] + sums[2]
        apart = weight * np.interp(sums[2] / np.maximum(weight, TINY), self.rates, self.distances)
        return np.asarray((1 - _RANKING_SHARE) * information(sums[1:]) - _RANKING_SHARE * apart)


def merit_for(scores: Floats, weights: Floats) -> Criterion:
    """What a tree should gain on the ensemble's scores, which are outputs x rows."""
    if len(scores) == 2:
        return RankingEntropy.of(scores[1], weights)
    return Variance() if len(scores) == 1 else ManyClassEntropy()
