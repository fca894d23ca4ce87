"""How a sum of trees becomes a prediction, for each kind of outcome. Arrays are outputs x rows."""

from abc import ABC, abstractmethod

import numpy as np

from rulemine.core.table import Floats
from rulemine.core.target import Examples

_LEAST_SHARE = 1e-9


def logistic(odds: Floats) -> Floats:
    """The chance, from log-odds, in a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))


class Link(ABC):
    """`truth` is what the predictions aim at, and `start` the sum that predicts its average."""

    truth: Floats
    start: Floats

    @abstractmethod
    def predict(self, sums: Floats) -> Floats: ...

    @abstractmethod
    def losses(self, sums: Floats, truth: Floats) -> Floats:
        """Each row's negative log-likelihood."""

    def curvature(self, predicted: Floats) -> Floats:
        return np.maximum(predicted * (1 - predicted), _LEAST_SHARE)

    def scores(self, sums: Floats) -> Floats:
        """As a model gives them: each class's chance, or the mean."""
        return self.predict(sums)


class _TwoClasses(Link):
    def __init__(self, examples: Examples) -> None:
        self.truth = examples.outcome[None].astype(float)
        shares = np.average([1 - self.truth, self.truth], axis=-1, weights=examples.weights)
        self.start = np.diff(np.log(np.maximum(shares, _LEAST_SHARE)), axis=0)

    def predict(self, sums: Floats) -> Floats:
        return logistic(sums)

    def losses(self, sums: Floats, truth: Floats) -> Floats:
        return np.asarray(np.logaddexp(0, sums[0]) - truth[0] * sums[0])

    def scores(self, sums: Floats) -> Floats:
        return logistic(np.concatenate([-sums, sums]))


class _ManyClasses(Link):
    def __init__(self, examples: Examples) -> None:
        self.truth = (examples.outcome == np.arange(examples.target.outputs)[:, None]).astype(float)
        shares = np.average(self.truth, axis=1, weights=examples.weights, keepdims=True)
        self.start = np.log(np.maximum(shares, _LEAST_SHARE))

    def predict(self, sums: Floats) -> Floats:
        odds = np.exp(sums - sums.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def losses(self, sums: Floats, truth: Floats) -> Floats:
        return np.asarray(-np.log(np.maximum((self.predict(sums) * truth).sum(axis=0), _LEAST_SHARE)))


class _Number(Link):
    def __init__(self, examples: Examples) -> None:
        self._mean = float(np.average(examples.outcome, weights=examples.weights))
        offsets = examples.outcome - self._mean
        self._spread = float(np.sqrt(np.average(offsets**2, weights=examples.weights))) or 1.0
        self.truth = offsets[None] / self._spread
        self.start = np.zeros((1, 1))

    def predict(self, sums: Floats) -> Floats:
        return sums

    def losses(self, sums: Floats, truth: Floats) -> Floats:
        return np.asarray((sums[0] - truth[0]) ** 2 / 2)

    def curvature(self, predicted: Floats) -> Floats:
        return np.ones_like(predicted)

    def scores(self, sums: Floats) -> Floats:
        return self._mean + self._spread * sums


def link_for(examples: Examples) -> Link:
    if examples.target.is_numeric:
        return _Number(examples)
    return _TwoClasses(examples) if examples.target.outputs == 2 else _ManyClasses(examples)
