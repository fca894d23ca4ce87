"""Choosing the items that add the most together.

The paths of the ensemble's trees are the candidates. The best few are reshaped, a condition at a time,
against what the other items leave unexplained. Then each chosen item must win its place again.
"""

from dataclasses import dataclass, replace

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.cards.boxes import Box, Narrowings, filled_slots, loosenings, narrowings, rows_in, tested
from rulemine.learn.cards.regression import Regression, balanced, gains
from rulemine.learn.ensemble import Ensemble
from rulemine.learn.growth.chance import luck_of_groupings
from rulemine.learn.growth.criteria import information
from rulemine.learn.growth.histograms import Encoded

_MOST_ROWS = 16_000
_MOST_CELLS = 400_000
_TREES_WALKED = 100
_STARTS = 3
_MOST_EDITS = 6
_SWEEPS = 2
# Certainty would call for endless points, so chances are moved this far toward their average.
_DOUBT = 0.01
# Each condition costs this many nats, or this share of what the ensemble knows if that is more.
_CONDITION_PRICE = 0.6
_CONDITION_SHARE = 0.0007
_GROUP_CHARGE = 0.25
# Two items are near twins above this overlap (Jaccard's) or correlation.
MOST_LIKENESS = 0.8


@dataclass(frozen=True)
class Bounds:
    items: int
    conditions: int
    rows: int


def are_alike(item: Mask, others: Mask) -> bool:
    """Whether an item holds nearly the same rows as one of the others, or nearly the opposite ones."""
    share, shares, both = item.mean(), others.mean(axis=1), (others & item).mean(axis=1)
    spread = np.sqrt(share * (1 - share) * shares * (1 - shares))
    overlaps = both > MOST_LIKENESS * (share + shares - both)
    return bool((overlaps | (np.abs(both - share * shares) > MOST_LIKENESS * spread)).any())


def choose_items(ensemble: Ensemble, chances: Floats, bounds: Bounds) -> list[Box]:
    """`chances` are the teacher's, for the rows of the ensemble's lesson."""
    if not np.ptp(chances):
        return []
    field = _Field(ensemble, chances, bounds)
    items: list[Box] = []
    for _ in range(_SWEEPS):
        while len(items) < bounds.items and (added := _Contest(field, items).winner()) is not None:
            items.append(added)
        for _ in range(len(items)):
            holder, *items = items
            if (winner := _Contest(field, items).winner(holder)) is not None:
                items.append(winner)
    return items


class _Field:
    """What all contests share: the rows, the prices, and the ensemble's paths."""

    def __init__(self, ensemble: Ensemble, chances: Floats, bounds: Bounds) -> None:
        lesson, self.bounds = ensemble.lesson, bounds
        # The teacher's chances have little noise, so some of the rows say as much as all.
        most = min(_MOST_ROWS, _MOST_CELLS // len(lesson.encoded.columns))
        rows = np.linspace(0, len(lesson) - 1, min(len(lesson), most)).astype(np.intp)
        scale = len(lesson) / len(rows)
        self.encoded = Encoded([replace(each, slots=each.slots[rows]) for each in lesson.encoded.columns])
        self.sizes = lesson.sizes[rows] * scale
        chances, self.weights = balanced(chances[rows], lesson.weights[rows] * scale)
        self.excess = chances - np.average(chances, weights=self.weights)
        self.chances = chances - _DOUBT * self.excess
        self.empty = ~filled_slots(lesson.encoded)

        classes = np.array([1 - self.chances, self.chances]) * self.weights
        known = float(information(classes.sum(axis=1)) - information(classes).sum()) * np.log(2)
        self.condition_price = max(_CONDITION_PRICE, _CONDITION_SHARE * known)

        paths = {box.tobytes(): box for box in ensemble.paths(_TREES_WALKED) | self.empty}
        self.paths = [box for box in paths.values() if 0 < len(tested(box)) <= bounds.conditions]
        self.path_rows = self.masks(self.paths).astype(np.float32)
        self.path_prices = np.array([self.price(box) for box in self.paths])

    def masks(self, boxes: list[Box]) -> Mask:
        return np.array([rows_in(box, self.encoded) for box in boxes], dtype=bool).reshape(
            -1, len(self.sizes)
        )

    def price(self, box: Box) -> float:
        """An item costs one condition more than it has. A long list of categories costs extra."""
        columns = tested(box)
        named = np.minimum((~box[columns, 1:]).sum(axis=1), (box & ~self.empty)[columns, 1:].sum(axis=1))
        luck = luck_of_groupings(2 * named) @ self.encoded.is_category[columns]
        return float(self.condition_price * (len(columns) + 1) + _GROUP_CHARGE * luck)


class _Contest:
    """For one place on the card: what each box would add to the other items."""

    def __init__(self, field: _Field, others: list[Box]) -> None:
        self.field, self.taken = field, field.masks(others)
        self.fit = Regression.of(self.taken.astype(float), field.chances, field.weights)
        self.amounts = np.vstack([field.sizes, self.fit.leftovers])
        # Climbs from different starts often meet.
        self._narrowed: dict[bytes, Narrowings] = {}
        self._worths: dict[bytes, float] = {}

    def winner(self, holder: Box | None = None) -> Box | None:
        """The item that adds most, if any is worth its price. `holder` has the place now, and wins ties."""
        field, held = self.field, [] if holder is None else [holder]
        sums = field.path_rows @ self.fit.leftovers.T.astype(np.float32)
        promise = gains(sums.T.astype(float)) - field.path_prices
        starts = [*held, np.ones_like(field.empty), *self._varied(np.argsort(-promise, kind="stable")[:100])]
        finalists = {box.tobytes(): box for box in [*held, *map(self._climb, starts)] if self._allows(box)}
        best, most = None, 0.0
        for box in finalists.values():
            # The score test overrates small, extreme groups, so the finalists are really fitted.
            features = np.vstack([self.taken, field.masks([box])]).astype(float)
            refit = Regression.of(features, field.chances, field.weights, np.append(self.fit.coefficients, 0))
            if (worth := self.fit.loss - refit.loss - field.price(box)) > most + 1e-6:
                best, most = box, worth
        return best

    def _varied(self, ranked: Ints) -> list[Box]:
        """The first few paths that resemble neither an item nor each other."""
        starts: list[Box] = []
        taken = self.taken
        for i in ranked.tolist():
            if len(starts) < _STARTS and not are_alike(inside := self.field.path_rows[i] > 0, taken):
                starts.append(self.field.paths[i])
                taken = np.vstack([taken, inside])
        return starts

    def _allows(self, box: Box) -> bool:
        field, inside = self.field, rows_in(box, self.field.encoded)
        if inside.all() or field.sizes @ inside < field.bounds.rows - 1e-6:
            return False
        # Points for a group whose own rate is below average would baffle a reader.
        agrees = (self.fit.leftovers[0] @ inside) * ((field.weights * field.excess) @ inside) > 0
        return bool(agrees) and not are_alike(inside, self.taken)

    def _climb(self, box: Box) -> Box:
        """Drop, replace or add a condition while that pays."""
        least = self._worth(box) if self._allows(box) else -np.inf
        for _ in range(_MOST_EDITS):
            looser = [each | self.field.empty for each in loosenings(box, self.field.encoded)]
            rivals = [*looser, *(narrow for each in [box, *looser] for narrow in self._narrower(each))]
            better = [each for each in rivals if self._worth(each) > least + 1e-6]
            step = next(filter(self._allows, sorted(better, key=self._worth, reverse=True)), None)
            if step is None:
                break
            box, least = step, self._worth(step)
        return box

    def _worth(self, box: Box) -> float:
        if (key := box.tobytes()) not in self._worths:
            sums = self.fit.leftovers @ rows_in(box, self.field.encoded).astype(float)
            self._worths[key] = float(gains(sums)) - self.field.price(box)
        return self._worths[key]

    def _narrower(self, box: Box) -> list[Box]:
        """The box with one more test, on each of the most promising columns."""
        field = self.field
        if (key := box.tobytes()) not in self._narrowed:
            rows = np.flatnonzero(rows_in(box, field.encoded))
            self._narrowed[key] = narrowings(field.encoded, rows, self.amounts, field.bounds.rows)
        found, is_new = self._narrowed[key], box.all(axis=1)
        cost = np.inf if len(tested(box)) >= field.bounds.conditions else field.condition_price
        merits = found.gains - np.where(is_new, cost, 0.0) - _GROUP_CHARGE * found.luck
        boxes = []
        for column in np.argsort(-merits, kind="stable")[:2]:
            if merits[column] > -np.inf:
                boxes.append(box.copy())
                boxes[-1][column] &= found.kept[column] | field.empty[column]
        return boxes
