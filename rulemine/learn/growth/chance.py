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

    def nat(self, node: Summary, group_rows: float = math.inf) -> float:
        """The fall in the criterion's cost that one nat is worth at this node.

        With a skewed outcome such as spend, one large value makes a small group look far from the rest,
        so it takes more to be believed.
        """
        impurity = self.criterion.impurity(node.sums, node.variance)
        doubt = 1 + abs(node.skewness) / math.sqrt(max(group_rows, 1))
        return doubt * self.row_weight * self.criterion.nat(impurity, node.classes)


def luck_of_cuts(values: Ints) -> Floats:
    """Neighbouring cuts part nearly the same rows, so n of them count as the root of n separate tries."""
    return np.asarray(0.5 * np.log(np.maximum(values - 1, 1)))


def luck_of_groupings(values: Ints) -> Floats:
    """Grouping a few values of noise by their own rates gains 1/pi for each. This charges a quarter more."""
    return np.asarray(0.4 * np.maximum(values - 2, 0))


def luck_of_choosing(values: int, chosen: Floats) -> Floats:
    """The logarithm of the ways to choose so many of the values, so one that stands out costs little.

    This bound also holds for values of a row or two, which can be grouped to fit any outcome.
    """
    taken = np.arange(1, values + 1)
    return np.asarray(np.cumsum(np.log((values + 1 - taken) / taken))[chosen.astype(np.intp) - 1])
