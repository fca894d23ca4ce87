"""What each column does by itself: a generalised additive model, from which boosting starts.

Trees need many rounds, and pick up noise, to follow effects that are smooth and simply add up. A penalised
regression gets those in a few Newton steps, and leaves the trees only the interactions and the sharp edges.
"""

import numpy as np
from numpy.typing import NDArray

from rulemine.core.table import Floats, Mask
from rulemine.learn.boosting.sample import BinnedSample
from rulemine.learn.growth.coding import BLANK, Coded, CodedNumbers

# Of a number's waves, or a category's commonest values.
_MOST_TERMS = 8
_STEPS = 5
# In margins. A longer Newton step overshoots where the outcome is rare.
_LONGEST_STEP = 3.0
_FIRST_PENALTY = 10.0
# Rows times terms squared, which a step's time follows. Past it, the model learns from some of the rows.
_MOST_WORK = 4e8


def additive_effects(binned: BinnedSample, learns_from: Mask) -> Floats:
    """Members x columns x slots: what a row's slot adds to its margin. The first column holds the intercept.

    `learns_from` is rows x members. The outcome must have one margin: two classes, or a number.
    """
    encoded = binned.encoded
    bases = [_basis(column, encoded.width) for column in encoded.columns]
    bases = [np.ones((1, encoded.width)), *bases]
    owner = np.arange(len(bases)).repeat([len(each) for each in bases])
    rows = binned.spaced_rows(_MOST_WORK / len(owner) ** 2)
    slots = encoded.slots.take(rows, axis=1)
    design = np.concatenate(
        [
            basis.astype(np.float32).take(own, axis=1)
            for basis, own in zip(bases, [slots[0], *slots], strict=True)
        ]
    )
    weights = learns_from[rows].T * binned.weights[rows]
    coefficients = _regression(binned, design, owner, binned.objective.truth[0, rows], weights)
    intercept, *effects = (coefficients[:, owner == i] @ basis for i, basis in enumerate(bases))
    effects[0] += intercept
    return np.stack(effects, axis=1)


def _regression(
    binned: BinnedSample, design: NDArray[np.float32], owner: NDArray[np.intp], truth: Floats, weights: Floats
) -> Floats:
    """Members x terms. `design` is terms x rows, and the terms of one `owner` share a ridge penalty.

    The members see most of the same rows, so one Hessian serves them all.
    """
    objective = binned.objective
    coefficients, margins = np.zeros((len(weights), len(design))), np.zeros(weights.shape) + objective.start
    penalties = np.full(owner[-1] + 1, _FIRST_PENALTY)
    for _ in range(_STEPS):
        predicted = objective.predict(margins)
        gradients, curvatures = (truth - predicted) * weights, objective.curvature(predicted) * weights
        noise = binned.design_effect * np.square(gradients).sum() / max(curvatures.sum(), 1e-12)
        bent = design * np.sqrt(curvatures.mean(axis=0), dtype=np.float32)
        hessian = (bent @ bent.T).astype(float)
        aim = gradients.astype(np.float32) @ design.T + coefficients @ hessian
        # The floor keeps columns that copy each other apart, at the precision that the Hessian has.
        ridge = np.maximum(penalties[owner] * (owner > 0), 1e-5 * hessian.diagonal() + 1e-9)
        inverse = np.linalg.inv(hessian + np.diag(ridge))
        step = aim @ inverse - coefficients
        penalties = noise * _precisions(coefficients + step, 1 - ridge * inverse.diagonal(), owner)
        moves = step.astype(np.float32) @ design
        share = _LONGEST_STEP / max(float(np.abs(moves).max()), _LONGEST_STEP)
        coefficients += share * step
        margins += share * moves
    return coefficients


def _precisions(coefficients: Floats, freedoms: Floats, owner: NDArray[np.intp]) -> Floats:
    """How near to 0 each column's terms seem to lie, by MacKay's update of the marginal likelihood.

    So a column that shows nothing is shrunk away, and no penalty needs tuning.
    """
    freedom = np.bincount(owner, np.maximum(freedoms, 0))
    return np.asarray((freedom + 1e-9) / (np.bincount(owner, np.square(coefficients).mean(axis=0)) + 1e-12))


def _basis(column: Coded, width: int) -> Floats:
    """Terms x slots, each with a mean of 0 over the rows.

    A number gets cosines whose heights fall as those of a random walk do, so neighbouring bins stay alike.
    """
    shares, slots = np.bincount(column.slots, minlength=width) / len(column.slots), np.arange(width)
    is_filled = (shares > 0) & (slots != BLANK)
    if isinstance(column, CodedNumbers) and (bins := int(is_filled.sum())) > 1:
        waves = np.arange(1, min(_MOST_TERMS + 1, bins))[:, None]
        basis = np.cos(np.pi * waves * (is_filled.cumsum() - 0.5) / bins) / waves * (slots != BLANK)
        if shares[BLANK]:
            basis = np.vstack([basis, slots == BLANK])
    else:
        commonest = np.argsort(-shares, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(shares))]
        basis = (slots == commonest[:, None]) * 1.0
    return np.asarray(basis - (basis @ shares)[:, None])
