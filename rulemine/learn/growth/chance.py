"""What the best of many splits gains by luck alone, in nats of log-likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from rulemine.core.table import Floats, Ints
from rulemine.learn.growth.criteria import Criterion
from rulemine.learn.growth.outcomes import Summary


@dataclass(frozen=True, eq=False)
class Chance:
    criterion: Criterion
    row_weight: float

    def nat(self, node: Summary) -> float:
        """The fall in the criterion's cost that one nat is worth at this node."""
        impurity = self.criterion.impurity(node.sums, node.variance)
        return self.row_weight * self.criterion.nat(impurity, node.classes)


def luck_of_cuts(values: Ints) -> Floats:
    """Neighbouring cuts part nearly the same rows, so n of them count as the root of n separate tries."""
    return np.asarray(0.5 * np.log(np.maximum(values - 1, 1)))


def luck_of_groupings(values: Ints, classes: int = 2) -> Floats:
    """Grouping noise by its own rates gains 1/pi for each value, and more with many classes to choose by.

    This charges a quarter above that.
    """
    spare = np.maximum(values - 2, 0)
    return np.asarray(0.4 * (spare + np.sqrt(spare) * math.sqrt(max(classes - 2, 0))))


def luck_of_choosing(values: int, chosen: Floats) -> Floats:
    """The logarithm of the ways to choose so many of the values: one that stands out costs little."""
    taken = np.arange(1, values + 1)
    return np.asarray(np.cumsum(np.log((values + 1 - taken) / taken))[chosen.astype(np.intp) - 1])
