"""What a node's prediction loses, on the rows that it was learned from and on others."""

from dataclasses import dataclass

import numpy as np

from rulemine.core.table import Floats
from rulemine.learn.growth.grower import Grower
from rulemine.learn.growth.nodes import Bud
from rulemine.learn.growth.outcomes import Sample, Summary


@dataclass(frozen=True, eq=False)
class Loss:
    """The cost of the wrong classes or, if `squared` or the outcome is a number, the squared error."""

    grower: Grower
    squared: bool = False

    @property
    def _costs(self) -> Floats | None:
        target = self.grower.outcome.target
        if self.squared or target.is_numeric:
            return None
        costs = np.array(target.costs) if target.costs else 1 - np.eye(target.outputs)
        # Only what a mistake costs beyond the best call for that class can be saved.
        return np.asarray(costs - costs.min(axis=1, keepdims=True))

    def risk(self, node: Summary) -> float:
        if (costs := self._costs) is not None:
            return float((np.array(node.weights) @ costs).min())
        if self.grower.outcome.target.is_numeric:
            return node.weight * node.variance
        return node.weight * (1 - sum(share * share for share in node.scores))

    def held_out(self, root: Bud, sample: Sample) -> dict[Bud, Floats]:
        """For each node as a leaf, the weighted sums of its rows' losses and of their squares."""
        outcome, costs = self.grower.outcome, self._costs
        scores, sums = {root: root.summary.scores}, {}
        for bud, reached in self.grower.router.visit(root, sample, as_learned=True):
            scores.update((child, child.summary.scores or scores[bud]) for child in bud.children)
            if costs is None:
                losses = outcome.squared_errors(reached.rows, scores[bud])
            else:
                classes = self.grower.examples.outcome[reached.rows].astype(np.intp)
                losses = costs[classes, outcome.target.decide(np.array(scores[bud]))]
            weights = outcome.weights_in(reached)
            weighted = losses if weights is None else losses * weights
            sums[bud] = np.array([weighted.sum(), weighted @ losses])
        return sums
