"""How mixed a group of rows is, from sums that add up.

Sums lie along the first axis of an array: the number of rows and then, for classes, each class's
weight or, for a numeric outcome, the weight and the weighted total. Other axes are kept.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rulemine.core.table import Floats
from rulemine.core.target import Target

ROWS = 0
TINY = 1e-300


def x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log2(np.maximum(x, TINY)))


def information(weights: Floats) -> Floats:
    """The entropy of the shares along the first axis, in bits, times their total weight."""
    return np.asarray(x_log_x(weights.sum(axis=0)) - x_log_x(weights).sum(axis=0))


def tilt_for(target: Target) -> Floats | None:
    """What it costs to miss each class, relative to the dearest: Breiman's altered priors."""
    if target.costs is None:
        return None
    costs = np.array(target.costs)
    missing = (costs - costs.min(axis=1, keepdims=True)).sum(axis=1)
    return np.maximum(missing / missing.max(), 1e-6) if missing.any() else None


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """`tilt` multiplies each class's weight, so that a class that is costly to miss counts for more."""

    tilt: Floats | None = None

    def classes(self, sums: Floats) -> Floats:
        return sums[1:] if self.tilt is None else (sums[1:].T * self.tilt).T

    def weight(self, sums: Floats) -> Floats:
        return np.asarray(self.classes(sums).sum(axis=0))

    def level(self, sums: Floats) -> Floats:
        """The last class's rate. With two classes, the best grouping is a cut of categories in this order."""
        return np.asarray(self.classes(sums)[-1] / np.maximum(self.weight(sums), TINY))

    @abstractmethod
    def cost(self, sums: Floats) -> Floats:
        """Weight times impurity, give or take a term that no split changes."""

    def impurity(self, sums: Floats, variance: float) -> float:
        return max(float(self.cost(sums)) / max(float(self.weight(sums)), TINY), 0.0)

    @abstractmethod
    def nat(self, impurity: float, classes: int) -> float:
        """The fall in cost that is as much evidence as one unit of log-likelihood."""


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
