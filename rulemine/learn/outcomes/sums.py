"""The outcome as sums that add up, laid out as `criteria` describes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulemine.core.errors import InputError, option
from rulemine.core.table import Floats, Ints, Mask
from rulemine.core.target import Examples
from rulemine.learn.outcomes.objectives import BinaryLogLoss, Objective, PoissonLoss, SquaredError

Positions = NDArray[np.integer[Any]]
# From some rows' positions (columns x rows) and a bound on them, to the sums x positions.
Adder = Callable[[Positions, int], Floats]

# Beyond this, the square of a weighted total could overflow.
_LARGEST = 1e50


@dataclass(eq=False, slots=True)
class NodeRows:
    """The rows in a node, rising. With C4.5's fractional rows, only `parts` of each are here.

    `listed` then marks the rows that meet the node's conditions.
    """

    rows: Ints
    parts: Floats | None = None
    listed: Mask | None = None

    @classmethod
    def joined(cls, samples: Sequence["NodeRows"]) -> "NodeRows":
        """Return several nodes' rows end to end, to be added up."""
        if len(samples) == 1:
            return samples[0]
        rows = np.concatenate([each.rows for each in samples])
        if all(each.parts is None for each in samples):
            return cls(rows)
        parts = [np.ones(len(each)) if each.parts is None else each.parts for each in samples]
        return cls(rows, np.concatenate(parts))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def listed_count(self) -> int:
        return len(self.rows) if self.listed is None else int(np.count_nonzero(self.listed))

    def where(self, mask: Mask) -> "NodeRows":
        # Taking by position is several times faster than by an unpredictable mask.
        return self[mask.nonzero()[0]]

    def __getitem__(self, at: Ints | slice) -> "NodeRows":
        if self.parts is None or self.listed is None:
            return NodeRows(self.rows[at])
        return NodeRows(self.rows[at], self.parts[at], self.listed[at])

    def grouped(self, groups: Ints, count: int) -> list["NodeRows"]:
        """Return the rows of each of `count` groups, given each row's group."""
        ordered = self[groups.astype(np.min_scalar_type(count)).argsort(kind="stable")]
        ends = np.bincount(groups, minlength=count).cumsum().tolist()
        return [ordered[start:end] if start < end else _NO_ROWS for start, end in pairwise([0, *ends])]


_NO_ROWS = NodeRows(np.arange(0))


@dataclass(frozen=True, eq=False)
class NodeStats:
    """The outcome in one node."""

    rows: int
    sums: Floats
    weights: tuple[float, ...]
    scores: tuple[float, ...]
    pure: bool
    # The mean of `Outcome.squared_errors`: for classes, the Gini impurity.
    variance: float
    skewness: float = 0.0

    @property
    def weight(self) -> float:
        return sum(self.weights)

    @property
    def classes(self) -> int:
        """How many classes have rows here."""
        return sum(weight > 0 for weight in self.weights)


def sums_of(nodes: Sequence[NodeStats]) -> Floats:
    """Return sums x nodes."""
    return np.array([node.sums for node in nodes]).T


def summable(values: Floats) -> Floats:
    """Return the values without the last bits that their total could not hold.

    Every sum of them is then exact, so it depends on no order of rows, and siblings subtract cleanly.
    """
    # Shares total 1 give or take rounding, which must not decide the exponent: hence the margin.
    step = max(math.ldexp(1.0, math.frexp(1.1 * float(np.abs(values).sum()))[1] - 53), 5e-324)
    return np.asarray(np.rint(values / step) * step)


def adder(amounts: Sequence[Floats | None]) -> Adder:
    """Return an Adder of these arrays, which each have an amount for every row. None counts the rows."""

    def add(positions: Positions, size: int) -> Floats:
        flat, columns = positions.ravel(), len(positions)
        return np.array([np.bincount(flat, _repeat(each, columns), size) for each in amounts], dtype=float)

    return add


def _repeat(amounts: Floats | None, times: int) -> Floats | None:
    return amounts if amounts is None or times == 1 else amounts[None].repeat(times, axis=0).ravel()


def design_effect(examples: Examples, rows: Ints | None = None) -> float:
    """Return how many of the rows, on average, are as much evidence as one independent row."""
    if examples.cases is None:
        return 1.0
    effects = examples.cases.design_effects if rows is None else examples.cases.design_effects[rows]
    return max(float(summable(effects).sum()) / max(len(effects), 1), 1.0)


class Outcome(ABC):
    """A kind of outcome, as sums. With `weights_are_rows`, a weight of 3 counts as three rows in sizes."""

    # The name of the split criterion, where the outcome leaves no choice.
    only_criterion: str | None = None
    objective: type[Objective]
    sum_count: int

    def __init__(self, examples: Examples, weights_are_rows: bool = False) -> None:
        self.examples, self.target = examples, examples.target
        self.design_effect = design_effect(examples)
        self.weights: Floats | None = None
        self._sizes: Floats | None = None
        if examples.weights is not None:
            # The floor keeps a minute weight from being rounded to nothing.
            self.weights = summable(
                np.maximum(examples.weights, examples.weights.max() * len(examples) * 1e-15)
            )
            if weights_are_rows:
                # Weights that average below 1 are shares, not counts.
                self._sizes = summable(self.weights / min(float(self.weights.mean()), 1.0))

    @abstractmethod
    def adder(self, sample: NodeRows) -> Adder: ...

    @abstractmethod
    def summary(self, sample: NodeRows) -> NodeStats: ...

    @abstractmethod
    def squared_errors(self, rows: Ints, scores: Sequence[float]) -> Floats:
        """Return how far the scores are from each row's outcome; for classes, Brier's score."""

    def error_costs(self) -> Floats | None:
        """Return the extra cost of predicting class j for class i, or None for a numeric outcome."""
        return None

    def weights_in(self, sample: NodeRows) -> Floats | None:
        return _amounts(self.weights, sample)

    def sums(self, sample: NodeRows) -> Floats:
        return self.adder(sample)(np.zeros((1, len(sample)), dtype=np.intp), 1)[:, 0]

    @cached_property
    def row_weight(self) -> float:
        """The weight that is as much evidence as one independent, unweighted row, at any scale of weights."""
        if self.weights is None:
            return self.design_effect
        rows = np.arange(len(self.weights))
        errors = self.weights * self.squared_errors(rows, self.summary(NodeRows(rows)).scores)
        total = summable(errors).sum()
        return self.design_effect * (float(summable(errors * self.weights).sum() / total) if total else 1.0)


def _amounts(whole: Floats | None, sample: NodeRows) -> Floats | None:
    if whole is None:
        return sample.parts
    return whole.take(sample.rows) if sample.parts is None else whole.take(sample.rows) * sample.parts


# Most nodes of a deep tree hold a few rows, and so have the same few counts.
@lru_cache(1 << 10)
def _class_stats(rows: int, *sums: float) -> NodeStats:
    weights = tuple(map(float, sums[1:]))
    total = sum(weights)
    scores = tuple(weight / total for weight in weights) if total else ()
    pure, gini = max(weights) >= total * (1 - 1e-12), 1 - sum(share * share for share in scores)
    return NodeStats(rows, np.array(sums, dtype=float), weights, scores, pure, gini)


class ClassOutcome(Outcome):
    def __init__(self, examples: Examples, weights_are_rows: bool = False) -> None:
        super().__init__(examples, weights_are_rows)
        self.count = len(self.target.classes)
        self.labels = examples.outcome.astype(np.min_scalar_type(self.count))
        self.sum_count = 1 + self.count
        self.objective = BinaryLogLoss if self.count == 2 else Objective

    def adder(self, sample: NodeRows) -> Adder:
        labels = self.labels.take(sample.rows)
        weights, sizes = self.weights_in(sample), _amounts(self._sizes, sample)

        def add(positions: Positions, size: int) -> Floats:
            sums, flat, columns = np.empty((1 + self.count, size)), positions.ravel(), len(positions)
            if self.weights is not None:
                sums[0] = np.bincount(flat, _repeat(sizes, columns), size)
            # The narrowest type that holds them is the fastest to add.
            offsets = np.multiply(labels, size, dtype=np.min_scalar_type(self.count * size))
            flat = (positions + offsets).ravel()
            sums[1:] = np.bincount(flat, _repeat(weights, columns), self.count * size).reshape(-1, size)
            if self.weights is None:
                sums[0] = sums[1:].sum(axis=0)
            return sums

        return add

    def sums(self, sample: NodeRows) -> Floats:
        return self.summary(sample).sums

    def summary(self, sample: NodeRows) -> NodeStats:
        rows, labels = len(sample), self.labels.take(sample.rows)
        weights, sizes = self.weights_in(sample), _amounts(self._sizes, sample)
        if weights is None and self.count == 2:
            ones = int(np.count_nonzero(labels))
            return _class_stats(rows, rows, rows - ones, ones)
        classes = np.bincount(labels, weights, self.count).tolist()
        return _class_stats(sample.listed_count, rows if sizes is None else float(sizes.sum()), *classes)

    def squared_errors(self, rows: Ints, scores: Sequence[float]) -> Floats:
        shares = np.array(scores)
        return np.asarray(1 - 2 * shares + shares @ shares).take(self.labels.take(rows))

    def error_costs(self) -> Floats | None:
        costs = np.array(self.target.costs) if self.target.costs else 1 - np.eye(self.count)
        return np.asarray(costs - costs.min(axis=1, keepdims=True))


class NumericOutcome(Outcome):
    only_criterion, sum_count = "variance", 3
    objective: type[Objective] = SquaredError

    def __init__(self, examples: Examples, weights_are_rows: bool = False) -> None:
        super().__init__(examples, weights_are_rows)
        self.values: Floats = examples.outcome.astype(float)
        # Totals are taken from the median, or the squares of large values would swamp their spread.
        self._centre = float(np.median(self.values))
        offsets = self.values - self._centre
        self._totals = summable(offsets if self.weights is None else offsets * self.weights)

    def adder(self, sample: NodeRows) -> Adder:
        return adder([_amounts(self._sizes, sample), self.weights_in(sample), _amounts(self._totals, sample)])

    def summary(self, sample: NodeRows) -> NodeStats:
        sums, values = self.sums(sample), self.values.take(sample.rows)
        weight = float(sums[1])
        if not weight:
            return NodeStats(sample.listed_count, sums, (0.0,), (), pure=True, variance=0.0)
        low, high = float(values.min()), float(values.max())
        mean = min(max(self._centre + float(sums[2]) / weight, low), high)
        deviations, weights = values - mean, self.weights_in(sample)
        squares = deviations * deviations if weights is None else deviations * deviations * weights
        variance = float(summable(squares).sum()) / weight
        cubes = float(summable(squares * (deviations / math.sqrt(variance))).sum()) if variance else 0.0
        skewness = cubes / (weight * variance) if cubes else 0.0
        return NodeStats(sample.listed_count, sums, (weight,), (mean,), not variance, variance, skewness)

    def squared_errors(self, rows: Ints, scores: Sequence[float]) -> Floats:
        return np.square(self.values.take(rows) - scores[0])


class RateOutcome(Outcome):
    """Events in an exposure. The examples' outcome is their ratio, and their weight the exposure."""

    only_criterion, objective, sum_count = "deviance", PoissonLoss, 3

    def __init__(self, examples: Examples, weights_are_rows: bool = False) -> None:
        super().__init__(examples)
        assert examples.weights is not None
        self._events = summable(examples.outcome * examples.weights)

    def adder(self, sample: NodeRows) -> Adder:
        return adder([sample.parts, self.weights_in(sample), _amounts(self._events, sample)])

    def summary(self, sample: NodeRows) -> NodeStats:
        sums = self.sums(sample)
        _, exposure, events = sums.tolist()
        scores = (events / exposure,) if exposure else ()
        # A count's variance is its mean.
        return NodeStats(sample.listed_count, sums, (exposure,), scores, not events, sum(scores))

    def squared_errors(self, rows: Ints, scores: Sequence[float]) -> Floats:
        return np.square(self.examples.outcome.take(rows) - scores[0])

    @cached_property
    def row_weight(self) -> float:
        """The evidence lies in the events, so it is their weight that counts."""
        total = self._events.sum()
        return self.design_effect * (float(summable(self._events**2).sum() / total) if total else 1.0)


def outcome_of(examples: Examples, weights_are_rows: bool = False) -> Outcome:
    if (largest := float(np.abs(examples.outcome).max())) > _LARGEST:
        raise InputError(
            f"'{examples.target.column}' holds {largest:.3g}, which is too large to work with. "
            "If it stands for a missing value, make those cells blank."
        )
    if examples.weights is not None and not 1 / _LARGEST <= (largest := examples.weights.max()) <= _LARGEST:
        raise InputError(
            f"{option('weight')}: the largest weight is {largest:.3g}. Rescale the weights to be nearer 1."
        )
    if examples.target.lifetime:
        return RateOutcome(examples)
    return (NumericOutcome if examples.target.is_numeric else ClassOutcome)(examples, weights_are_rows)
