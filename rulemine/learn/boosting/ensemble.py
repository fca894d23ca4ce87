"""Gradient boosting of shallow trees: the teacher for distillation, and the report's yardstick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rulemine.core.ensemble import LeafBits, find_leaves
from rulemine.core.table import Column, Floats, Ints, Mask
from rulemine.core.target import Examples
from rulemine.learn.boosting.additive import additive_effects
from rulemine.learn.boosting.booster import DEPTH, LEAVES, Booster
from rulemine.learn.boosting.sample import BinnedSample
from rulemine.learn.growth.coding import Slots
from rulemine.prepare.sampling import fold_numbers

_ROUNDS, _QUICK_ROUNDS, _FEWEST_ROUNDS = 120, 30, 10
_PATIENCE = 10
# Up to this many rows of an ordinary table, a second member is worth its time.
_ROWS_FOR_TWO = 12_000
_FEWEST_ROWS = 20
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Bit b of `reach[column, slot, tree]` says that a row in that slot can reach the tree's leaf b.

    So one AND across the columns finds a row's leaf in every tree. `values` is outputs x trees x leaves.
    """

    binned: BinnedSample
    # Columns x slots: what the additive model, if there is one, adds to the margin.
    effects: Floats | None
    reach: LeafBits
    values: Floats
    # The scores of the binned sample's rows, as outputs x rows.
    fitted: Floats
    # The rows that some member did not learn from, and that member's scores of them.
    held_out_rows: Ints
    held_out_scores: Floats

    def scores(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """Rows x outputs."""
        slots = self.binned.slots_of(columns)
        outputs, trees, leaves = self.values.shape
        sums = np.zeros((outputs, rows)) + self.binned.objective.start
        if self.effects is not None:
            sums += _added_up(self.effects, slots)
        step = max(_ROWS_AT_ONCE // max(trees, 1), 1)
        for start in range(0, rows if trees else 0, step):
            found = find_leaves(self.reach, [each[start : start + step] for each in slots])
            found = found + np.arange(trees) * leaves
            for total, values in zip(sums, self.values, strict=True):
                total[start : start + step] += values.take(found).sum(axis=1)
        return self.binned.objective.scores(sums).T

    def as_trees(self) -> tuple[LeafBits, Floats]:
        """`reach` and `values`, with the additive effects as trees too, which each test just one column."""
        if self.effects is None:
            return self.reach, self.values
        sizes, step = self.binned.encoded.sizes, LEAVES - 1
        runs = [(column, first) for column, size in enumerate(sizes) for first in range(0, size, step)]
        reach = np.full((*self.effects.shape, len(runs)), (1 << LEAVES) - 1, dtype=np.uint16)
        values = np.zeros((1, len(runs), LEAVES))
        for tree, (column, first) in enumerate(runs):
            # A leaf for each of these slots. The others share the last leaf, which adds nothing.
            slots = np.arange(first, min(first + step, sizes[column]))
            reach[column, :, tree], reach[column, slots, tree] = 1 << step, 1 << (slots - first)
            values[0, tree, : len(slots)] = self.effects[column, slots]
        return np.concatenate([reach, self.reach], axis=-1), np.concatenate([values, self.values], axis=1)

    def paths(self, trees: int) -> Mask:
        """The nodes of the first trees, as nodes x columns x slots: the slots that lead to each."""
        spans = [1 << level for level in range(DEPTH)]
        nodes = np.array([((1 << span) - 1) << at for span in spans for at in range(0, LEAVES, span)])
        reach = np.moveaxis(self.reach[..., :trees], -1, 0)
        return (reach[:, None] & nodes[:, None, None].astype(np.uint16) > 0).reshape(-1, *reach.shape[1:])


def boost(binned: BinnedSample, seed: int, quick: bool = False) -> Ensemble:
    """An additive model and then trees, for as long as each improves on the rows that it has not seen.

    Wide tables and many classes get fewer and bolder rounds, and so does any table if `quick`.
    """
    objective, encoded, cost = binned.objective, binned.encoded, binned.search_cost
    reach = [np.zeros((len(encoded.columns), encoded.width, 0), dtype=np.uint16)]
    values = [np.zeros((len(objective.truth), 0, LEAVES))]
    if not encoded.columns or len(binned) < _FEWEST_ROWS:
        average = objective.scores(objective.start).repeat(len(binned), axis=1)
        return Ensemble(binned, None, reach[0], values[0], average, np.arange(len(binned)), average)
    members = 2 if len(binned) * cost <= _ROWS_FOR_TWO else 1
    learns_from = _folds(binned.examples, 5 if members > 1 else 8, seed)[:, None] != np.arange(members)
    rounds = int(max((_QUICK_ROUNDS if quick else _ROUNDS) / max(cost / 2, 1), _FEWEST_ROUNDS))
    booster = Booster(binned, learns_from, 0.2 if 2 * rounds > _ROUNDS else 0.3, seed)
    effects = _start_additive(booster, learns_from) if len(objective.truth) == 1 else None

    least, kept, margins = booster.held_out_loss(), 0, booster.margins.copy()
    for done in range(1, rounds + 1):
        new_reach, new_values = booster.add_trees(binned.forced if done % 2 else None)
        reach.append(new_reach)
        values.append(new_values / members)
        if (loss := booster.held_out_loss()) < least - 1e-3:
            least, kept, margins = loss, done, booster.margins.copy()
        elif done - kept >= _PATIENCE:
            break
    trees = np.concatenate(reach[: kept + 1], axis=-1), np.concatenate(values[: kept + 1], axis=1)
    fitted = objective.scores(margins.reshape(len(margins), -1, members).mean(axis=-1))
    unseen = booster.held_out // members, objective.scores(margins[:, booster.held_out])
    return Ensemble(binned, effects, *trees, fitted, *unseen)


def _start_additive(booster: Booster, learns_from: Mask) -> Floats | None:
    """Move the booster's margins to the additive model's, and return its effects, unless it is no better."""
    effects = additive_effects(booster.binned, learns_from)
    flat, margins = booster.held_out_loss(), booster.margins
    added = [_added_up(each, booster.binned.encoded.slots) for each in effects]
    booster.margins = margins + np.column_stack(added).ravel()
    if booster.held_out_loss() < flat - 1e-3:
        return np.asarray(effects.mean(axis=0))
    booster.margins = margins
    return None


def _added_up(effects: Floats, slots: Iterable[Slots]) -> Floats:
    return np.asarray(sum(each.take(own) for each, own in zip(effects, slots, strict=True)))


def _folds(examples: Examples, count: int, seed: int) -> Ints:
    """Each row's fold, with the outcomes spread evenly. A case's rows share one."""
    if examples.cases:
        return fold_numbers(examples, count, seed)
    # The rows are already shuffled.
    folds = np.empty(len(examples), dtype=np.intp)
    folds[np.argsort(examples.outcome, kind="stable")] = np.arange(len(examples)) % count
    return folds
