"""Split criteria: a group's impurity, from sums that add up.

Sums lie along the first axis of an array: the number of rows and then, for classes, each class's
weight or, for a numeric outcome, the weight and the weighted total. Other axes are kept.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from rulemine.core.table import Floats
from rulemine.core.target import Target

ROWS = 0
TINY = 1e-300
_KNOTS = 48


def information(weights: Floats) -> Floats:
    """Return the entropy of the shares along the first axis, in bits, times their total weight."""
    return np.asarray(_times_log(weights.sum(axis=0)) - _times_log(weights).sum(axis=0))


def _times_log(weights: Floats) -> Floats:
    # In place, since these are the grower's largest arrays.
    terms = np.asarray(np.maximum(weights, TINY))
    return np.asarray(np.multiply(np.log2(terms, out=terms), weights, out=terms))


def mutual_information(chances: Floats, weights: Floats) -> float:
    """Return the bits gained, in all, by knowing each row's probability of the second of two classes."""
    classes = np.array([1 - chances, chances]) * weights
    return float(information(classes.sum(axis=1)) - information(classes).sum())


def class_weights_for(target: Target) -> Floats | None:
    """Return what it costs to miss each class, relative to the dearest: Breiman's altered priors."""
    if target.costs is None:
        return None
    costs = np.array(target.costs)
    missing = (costs - costs.min(axis=1, keepdims=True)).sum(axis=1)
    return np.maximum(missing / missing.max(), 1e-6) if missing.any() else None


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """`class_weights` make a class that is costly to miss count for more."""

    class_weights: Floats | None = None

    def classes(self, sums: Floats) -> Floats:
        return sums[1:] if self.class_weights is None else (sums[1:].T * self.class_weights).T

    def weight(self, sums: Floats) -> Floats:
        return np.asarray(self.classes(sums).sum(axis=0))

    def level(self, sums: Floats) -> Floats:
        """The last class's rate. With two classes, the best grouping is a cut of categories in this order."""
        return np.asarray(self.classes(sums)[-1] / np.maximum(self.weight(sums), TINY))

    @abstractmethod
    def cost(self, sums: Floats) -> Floats:
        """Return weight times impurity, up to a term that no split changes."""

    def gain(self, parts: Floats) -> float:
        """Return the fall in cost when a group is divided into these parts, given as sums x parts."""
        return float(self.cost(parts.sum(axis=1)) - self.cost(parts).sum())

    def impurity(self, sums: Floats, variance: float) -> float:
        return max(float(self.cost(sums)) / max(float(self.weight(sums)), TINY), 0.0)

    @abstractmethod
    def nat(self, impurity: float, classes: int) -> float:
        """Return the fall in cost that is as much evidence as one unit of log-likelihood."""


class Entropy(Criterion):
    def cost(self, sums: Floats) -> Floats:
        return information(self.classes(sums))

    def nat(self, impurity: float, classes: int) -> float:
        return 1 / math.log(2)


class Gini(Criterion):
    def cost(self, sums: Floats) -> Floats:
        classes = self.classes(sums)
        weight = classes.sum(axis=0)
        return np.asarray(weight - (classes * classes).sum(axis=0) / np.maximum(weight, TINY))

    def nat(self, impurity: float, classes: int) -> float:
        return 2 * impurity / max(classes - 1, 1)


class Variance(Criterion):
    def weight(self, sums: Floats) -> Floats:
        return np.asarray(sums[1])

    def cost(self, sums: Floats) -> Floats:
        # The sum of squares is the same before and after a split, so it is left out.
        return np.asarray(-sums[2] * sums[2] / np.maximum(sums[1], TINY))

    def impurity(self, sums: Floats, variance: float) -> float:
        return variance

    def nat(self, impurity: float, classes: int) -> float:
        return 2 * impurity


class Deviance(Variance):
    """Poisson's, for sums of exposure and events, as in rpart's exponential method. It is in nats."""

    def cost(self, sums: Floats) -> Floats:
        events = np.maximum(sums[2], 0)
        return np.asarray(-events * np.log(np.maximum(events, 1e-12) / np.maximum(sums[1], 1e-12)))

    def nat(self, impurity: float, classes: int) -> float:
        return 1.0


def main_direction(amounts: Floats, weights: Floats) -> Floats:
    """A level for each bin (the last axis) of outputs x ... x bins, along which the bins differ most."""
    mean = amounts.sum(axis=-1, keepdims=True) / np.maximum(weights.sum(axis=-1, keepdims=True), TINY)
    excess = amounts - mean * weights
    offsets = excess / (weights + 1e-9)  # An empty bin gets the mean level, despite rounding.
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
        return main_direction(sums[1:], sums[0])

    def cost(self, sums: Floats) -> Floats:
        return np.asarray(np.square(sums[1:]).sum(axis=0) / (-self.ridge - sums[0]))


class ManyClassEntropy(Entropy):
    def level(self, sums: Floats) -> Floats:
        return main_direction(sums[1:], self.weight(sums))


@dataclass(frozen=True, eq=False)
class RankingDistance(Entropy):
    """For two classes: credit for parting groups where many customers' rates lie, on the scale of bits.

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
        in_bits = mutual_information(chances, weights)
        at_mean = np.interp(np.average(chances, weights=weights), rates, distances)
        in_distance = weights @ (np.interp(chances, rates, distances) - at_mean)
        return cls(rates=rates, distances=distances * (in_bits / in_distance if in_distance > 1e-9 else 0.0))

    def cost(self, sums: Floats) -> Floats:
        weight = sums[1] + sums[2]
        return np.asarray(-weight * np.interp(sums[2] / np.maximum(weight, TINY), self.rates, self.distances))
