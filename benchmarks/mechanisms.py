"""The mechanisms of rulemine.learn that ablation.py takes away, and what stands in for each."""

import numpy as np

from rulemine.learn.boosting.booster import Booster
from rulemine.learn.boosting.ensemble import _LUCK, _Run
from rulemine.learn.outcomes.criteria import Entropy

# Names inside rulemine.learn, and their stand-ins.
Patches = dict[str, object]

_SEARCH, _BOOST, _ITEMS = "distillation.lookahead.", "boosting.booster.", "scorecard.selection."


def _no_charge(values: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    return np.zeros(np.shape(values if chosen is None else chosen))


def _draw_evenly(booster: Booster) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    chance = booster.drawn / np.count_nonzero(booster.weights)
    member_rows = np.flatnonzero(
        (booster.random.random(len(booster.weights)) < chance) & (booster.weights > 0)
    )
    predicted, weights = (
        booster.objective.predict(booster.margins[:, member_rows]),
        booster.weights[member_rows],
    )
    errors = booster.truth[:, member_rows] - predicted
    return member_rows, errors * weights, booster.objective.curvature(predicted) * weights


def _without_race(plain: _Run, additive: _Run) -> _Run:
    return plain if additive.loss > plain.loss - _LUCK else additive


# Large tables and most options get the greedy tree, so its parts are tried without the search.
GREEDY: Patches = {"fitting._looks_ahead": lambda examples, settings: False}

WITHOUT: dict[str, dict[str, Patches]] = {
    "ensemble": {
        "the additive start": {"boosting.ensemble._better_start": lambda plain, additive: plain},
        "the race against trees alone": {"boosting.ensemble._better_start": _without_race},
        "a penalty for each column": {
            "boosting.additive._precisions": lambda _, __, owner: np.full(owner[-1] + 1, 10.0)
        },
        "drawing rows by their errors": {_BOOST + "Booster._draw": _draw_evenly},
        "the ridge on leaves": {_BOOST + "_RIDGE": 1e-6},
        "the charge for grouping categories": {_BOOST + "grouping_penalty": _no_charge},
        "the allowance for luck": {"boosting.ensemble._LUCK": 0},
        "the second member": {"boosting.ensemble._ROWS_FOR_TWO": 0},
    },
    "tree": {
        "the teacher": {_SEARCH + "_LEAST_LEAD": np.inf},
        "keeping the greedy tree if the teacher adds little": {_SEARCH + "_LEAST_LEAD": -np.inf},
        "lookahead": {_SEARCH + "_BREADTH": (), _SEARCH + "_NARROW_BREADTH": ()},
        "the merit that follows AUC": {
            "outcomes.objectives.BinaryLogLoss.student_criterion": lambda objective, scores: Entropy()
        },
        "the price of a rule": {_SEARCH + "_LEAST_TEACHER_GAIN": 1e-3},
        "the test that siblings differ": {_SEARCH + "_LEAST_OBSERVED_GAIN": -np.inf},
        "the scan for interactions": {"fitting.interaction_splits": lambda binned, min_rows: []},
        "an interaction's branch for each value": {"boosting.interactions._MOST_VALUES": 0},
    },
    "greedy tree": {
        "the charge for choosing a cut": {"growth.binary.cut_penalty": _no_charge},
        "the charge for grouping categories": {
            "growth.binary.grouping_penalty": _no_charge,
            "growth.binary.subset_penalty": _no_charge,
        },
        "the charge for digits": {"growth.binary._DIGIT_NATS": 0, "growth.binary._DIGIT_SHARE": 0},
        "the price of a split": {"growth.pruning._SPLIT_PRICE": 0},
        "the first split's surcharge": {"growth.pruning._FIRST_SPLIT_PRICE": 0},
    },
    "scorecard": {
        "the greedy tree's share in the teacher": {"distillation.teacher._TREE_SHARES": [0]},
        "the greedy tree's cuts among the bins": {"boosting.sample._MOST_EXTRA_CUTS": 0},
        "the ensemble's paths": {_ITEMS + "_TREES_WALKED": 0},
        "hill climbing past one step": {_ITEMS + "_MOST_EDITS": 1},
        "challenging each item again": {_ITEMS + "_challenged": lambda state, items: items},
        "weighing both classes the same": dict.fromkeys(
            (_ITEMS + "balanced", "scorecard.points.balanced"), lambda chances, weights: (chances, weights)
        ),
        "the price of a condition": {_ITEMS + "_CONDITION_PRICE": 1e-3},
        "the bar on alike items": {_ITEMS + "MOST_LIKENESS": 0.999},
        "the outcomes' test of each item": {"scorecard.points._LEAST_Z": 0},
    },
}
