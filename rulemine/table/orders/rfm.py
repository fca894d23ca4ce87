"""The usual RFM score, which rules from an order log are set beside."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rulemine.core.table import Floats, NumberColumn
from rulemine.core.target import Examples
from rulemine.outcomes import task_of
from rulemine.outcomes.performance import Performance

_BEST_SCORE = 15


def rfm_scores(days_since_last_order: ArrayLike, orders: ArrayLike, spend: ArrayLike | None = None) -> Floats:
    """The sum of each customer's fifths, 1 to 5, by recency, frequency and spend. Higher is likelier to buy.

    Give one cut-off's customers. Equal values share the fifth of their middle rank, so row order is nothing.
    """
    measures = [-np.asarray(days_since_last_order, dtype=float), orders, *([] if spend is None else [spend])]
    ranks = pd.DataFrame(np.array(measures, dtype=float).T).rank().to_numpy()
    return np.asarray((np.floor(5 * (ranks - 0.5) / max(len(ranks), 1)) + 1).sum(axis=1))


def rfm_performance(customers: Examples | None) -> Performance | None:
    """How well RFM ranks the customers of one cut-off. None if the analyst left out one of its columns."""
    if customers is None:
        return None
    found = [customers.by_name.get(name) for name in ("days_since_last_order", "orders", "total_spend")]
    measures = [np.nan_to_num(each.values) for each in found if isinstance(each, NumberColumn)]
    if not all(isinstance(each, NumberColumn) for each in found[:2]):
        return None
    target, task = customers.target, task_of(customers.target)
    scores = rfm_scores(*measures) / _BEST_SCORE
    if not target.classes:
        # A score is not an amount, so only its order can be judged.
        return Performance(len(customers), gains=task.performance_of_scores(scores[:, None], customers).gains)
    buying = "no" if target.column == "lapsed" else "yes"
    by_class = np.column_stack([scores if each == buying else 1 - scores for each in target.classes])
    return task.performance_of_scores(by_class, customers)
