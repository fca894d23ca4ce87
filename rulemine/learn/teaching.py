"""The scores that the readable forms imitate: the outcomes' pattern, with far less of their noise."""

from dataclasses import dataclass

import numpy as np

from rulemine.core.table import Floats
from rulemine.core.tree import Tree
from rulemine.learn.ensemble import Ensemble
from rulemine.rules.placement import place

# In nats: how much better a split looks on the rows that chose it than on new ones.
_OPTIMISM = 7.0
# A small share predicts hardly better, and would still pull the search toward the tree's own splits.
_TREE_SHARES = np.array([0, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


@dataclass(frozen=True, eq=False)
class Teacher:
    """`scores` is outputs x the lesson's rows."""

    ensemble: Ensemble
    scores: Floats
    # In nats: what an even mix with the ensemble gains, on rows that it has not seen, over the greedy tree.
    lead: float

    def toward_outcomes(self, share: float) -> Floats:
        examples = self.ensemble.lesson.examples
        classes = np.arange(examples.target.outputs)[:, None]
        truth = examples.outcome if examples.target.is_numeric else examples.outcome == classes
        return self.scores + share * (truth - self.scores)


def teacher_of(ensemble: Ensemble, plain: Tree) -> Teacher:
    """The mix of the ensemble and the greedy tree that predicts best.

    Where a few sharp rules are the whole truth, the ensemble only blurs them, and a form that copied the
    blur would gain pointless rules. On most real tables the tree's share is near nothing.
    """
    lesson, rows = ensemble.lesson, ensemble.unseen_rows
    examples = lesson.examples
    by_tree = place(plain, examples.target, examples.by_name, len(examples)).scores.T
    outcome, weights = examples.outcome[rows], lesson.weights[rows]

    def loss(scores: Floats) -> float:
        if examples.target.is_numeric:
            return len(rows) / 2 * float(np.log(max(weights @ (scores[0] - outcome) ** 2, 1e-300)))
        chances = scores[outcome.astype(np.intp), np.arange(len(rows))]
        return float(-weights @ np.log(np.maximum(chances, 1e-12)))

    optimism = _OPTIMISM * (len(plain.leaves) - 1) * len(rows) / lesson.sizes.sum()
    unseen, seen = ensemble.unseen_scores, by_tree[:, rows]
    share = min(_TREE_SHARES, key=lambda share: loss(unseen + share * (seen - unseen)) + share * optimism)
    lead = loss(seen) - loss((seen + unseen) / 2)
    return Teacher(ensemble, ensemble.fitted + share * (by_tree - ensemble.fitted), lead)
