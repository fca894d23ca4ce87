"""Our own black box: boosted shallow trees. It teaches the readable forms, and is their yardstick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulemine.core.table import Column, Floats, Ints, Mask
from rulemine.learn.growth.chance import luck_of_groupings
from rulemine.learn.growth.coding import Slots
from rulemine.learn.growth.cuts import Terms, best_cuts
from rulemine.learn.growth.histograms import Encoded, histogram
from rulemine.learn.growth.outcomes import Adder, Positions, adder
from rulemine.learn.lesson import Lesson
from rulemine.learn.links import Link, link_for
from rulemine.learn.objectives import NewtonStep

LeafBits = NDArray[np.uint16]

_RIDGE = 10.0
# Below the root, a split must gain this chi-square.
_LEAST_GAIN = 2.0
_GROUP_CHARGE = 0.5
_FEWEST_ROWS = 20
_PATIENCE = 20
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Effort:
    """`members` are boosted side by side, each checked on its own fold. A round adds a tree to each."""

    members: int
    depth: int
    rounds: int
    rows_a_tree: int
    step: float


def effort_for(lesson: Lesson, hurried: bool) -> Effort:
    """Small tables get more members, which steadies them. Wide ones and many classes get fewer rounds."""
    rows, load = len(lesson), lesson.load
    members = int(np.clip(24_000 / (rows * load), 1, 5))
    rounds = int(max((60 if hurried else 200) / max(load / 2, 1), 15))
    rows_a_tree = int(max(10_000 / max(load / 8, 1), 1000))
    return Effort(members, 3 if rows < 3000 else 4, rounds, rows_a_tree, 0.15 if rounds > 100 else 0.3)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Bit b of `reach[column, slot, tree]` says that a row in that slot can reach the tree's leaf b.

    So one AND across the columns finds a row's leaf in every tree. `values` is outputs x trees x leaves.
    """

    lesson: Lesson
    link: Link
    reach: LeafBits
    values: Floats
    # The scores of the lesson's own rows, as outputs x rows.
    fitted: Floats
    # The rows that some member did not learn from, and that member's scores of them.
    unseen_rows: Ints
    unseen_scores: Floats

    def scores(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """Rows x outputs."""
        slots = self.lesson.slots_of(columns)
        outputs, trees, leaves = self.values.shape
        sums = np.zeros((outputs, rows)) + self.link.start
        step = max(_ROWS_AT_ONCE // max(trees, 1), 1)
        for start in range(0, rows if trees else 0, step):
            found = _leaves(self.reach, [each[start : start + step] for each in slots])
            found = found + np.arange(trees) * leaves
            for total, values in zip(sums, self.values, strict=True):
                total[start : start + step] += values.take(found).sum(axis=1)
        return self.link.scores(sums).T

    def paths(self, trees: int) -> Mask:
        """The nodes of the first trees, as nodes x columns x slots: the slots that lead to each."""
        leaves = self.values.shape[-1]
        spans = [1 << level for level in range(leaves.bit_length() - 1)]
        nodes = np.array([((1 << span) - 1) << at for span in spans for at in range(0, leaves, span)])
        reach = np.moveaxis(self.reach[..., :trees], -1, 0)
        return (reach[:, None] & nodes[:, None, None].astype(np.uint16) > 0).reshape(-1, *reach.shape[1:])


def boost(lesson: Lesson, seed: int, hurried: bool = False) -> Ensemble:
    """Add trees until the rows that each member has not seen stop improving."""
    booster = _Booster(lesson, effort_for(lesson, hurried), np.random.default_rng(seed))
    effort, link, encoded = booster.effort, booster.link, lesson.encoded
    reach = [np.zeros((len(encoded.columns), encoded.width, 0), dtype=np.uint16)]
    values = [np.zeros((len(link.truth), 0, 1 << effort.depth))]
    least, kept, sums = booster.unseen_loss(), 0, booster.sums.copy()
    for done in range(1, effort.rounds + 1 if encoded.columns and len(lesson) >= _FEWEST_ROWS else 0):
        new_reach, new_values = booster.add_trees(lesson.opening if done % 2 else None)
        reach.append(new_reach)
        values.append(new_values / effort.members)
        if (loss := booster.unseen_loss()) < least - 1e-3:
            least, kept, sums = loss, done, booster.sums.copy()
        elif done - kept >= _PATIENCE:
            break
    trees = np.concatenate(reach[: kept + 1], axis=-1), np.concatenate(values[: kept + 1], axis=1)
    fitted = link.scores(sums.reshape(len(sums), -1, effort.members).mean(axis=-1))
    unseen = booster.unseen // effort.members, link.scores(sums[:, booster.unseen])
    return Ensemble(lesson, link, *trees, fitted, *unseen)


def _leaves(reach: LeafBits, slots: Sequence[Slots]) -> NDArray[np.uint8]:
    """Rows x trees."""
    bits = reach[0].take(slots[0], axis=0)
    for table, column in zip(reach[1:], slots[1:], strict=True):
        bits &= table.take(column, axis=0)
    return np.asarray(np.bitwise_count(bits - np.uint16(1)))


class _Booster:
    """Grows all members' trees level by level in the same arrays, which shares NumPy's overhead.

    A place is a row as one member sees it: row * members + member.
    """

    def __init__(self, lesson: Lesson, effort: Effort, random: np.random.Generator) -> None:
        self.lesson, self.effort, self.random = lesson, effort, random
        self.link = link_for(lesson.examples)
        self.sums = np.zeros((len(self.link.truth), len(lesson) * effort.members)) + self.link.start
        folds = np.empty(len(lesson), dtype=np.intp)
        by_outcome = np.argsort(lesson.examples.outcome, kind="stable")
        folds[by_outcome] = np.arange(len(lesson)) % (5 if effort.members > 1 else 8)
        unseen = (folds[:, None] == np.arange(effort.members)).ravel()
        self.seen, self.unseen = np.flatnonzero(~unseen), np.flatnonzero(unseen)

    def unseen_loss(self) -> float:
        rows = self.unseen // self.effort.members
        losses = self.link.losses(self.sums.take(self.unseen, axis=1), self.link.truth.take(rows, axis=1))
        return float(losses @ self.lesson.weights.take(rows))

    def add_trees(self, opening: tuple[int, Mask] | None) -> tuple[LeafBits, Floats]:
        """With `opening`, that is each root's split, and all columns compete below it."""
        effort, everything = self.effort, self.lesson.encoded
        share = min(0.7, effort.rows_a_tree * effort.members / len(self.seen))
        places = self.seen.take(np.flatnonzero(self.random.random(len(self.seen)) < share))
        rows, member = np.divmod(places, effort.members)
        count = len(everything.columns)
        chosen = np.sort(self.random.permutation(count)[: count if opening else max((count + 1) // 2, 4)])
        encoded = Encoded([everything.columns[i] for i in chosen])

        predicted, weights = self.link.predict(self.sums.take(places, axis=1)), self.lesson.weights.take(rows)
        gradients = (self.link.truth.take(rows, axis=1) - predicted) * weights
        curvatures = self.link.curvature(predicted) * weights
        leaf, allowed = self._grow(encoded, rows, member, gradients, curvatures.mean(axis=0), opening)
        totals = adder([*gradients, *curvatures])(leaf[None], len(allowed))
        values = effort.step * totals[: len(gradients)] / (totals[len(gradients) :] + _RIDGE)

        leaves = 1 << effort.depth
        reach = np.full((count, everything.width, effort.members), (1 << leaves) - 1, dtype=np.uint16)
        by_member = allowed.reshape(effort.members, leaves, *allowed.shape[1:])
        reach[chosen, : encoded.width] = np.einsum("mlcs,l->csm", by_member, 1 << np.arange(leaves))
        reached = _leaves(reach[chosen], list(encoded.slots)) + np.arange(effort.members) * leaves
        self.sums += values.take(reached.ravel(), axis=1)
        return reach, values.reshape(-1, effort.members, leaves)

    def _grow(
        self,
        encoded: Encoded,
        rows: Ints,
        node: Ints,
        gradients: Floats,
        curvature: Floats,
        opening: tuple[int, Mask] | None,
    ) -> tuple[Ints, Mask]:
        """Each row's leaf, and leaves x columns x slots. A node that is not split sends all rows left."""
        # What noise alone gains, which falls as a numeric outcome gets explained.
        noise = float(np.square(gradients).sum() / curvature.sum())
        luck = luck_of_groupings(np.array([column.size - 1 for column in encoded.columns]))
        charges = noise * _GROUP_CHARGE * luck * encoded.is_category
        terms = Terms(NewtonStep(ridge=_RIDGE), min_rows=min(1.0, 5 * float(curvature.mean())))
        amounts, slots = np.vstack([curvature, gradients]), encoded.slots.take(rows, axis=1)
        allowed = np.ones((self.effort.members, len(encoded.columns), encoded.width), dtype=bool)
        for level in range(self.effort.depth):
            nodes = np.arange(len(allowed))
            sums = histogram(encoded, rows, _adder_by_node(amounts, node, len(nodes)))
            cuts = best_cuts(sums.reshape(len(amounts), *allowed.shape), encoded.is_category, terms)
            gains = cuts.gain - charges
            column = gains.argmax(axis=1)
            left = np.ones((len(nodes), encoded.width), dtype=bool)
            for i in np.flatnonzero(gains[nodes, column] > (_LEAST_GAIN * noise if level else 0)).tolist():
                left[i] = cuts.goes_left((i, column[i]))
            if opening and not level:
                column[:], left[:] = opening
            slot = slots.take(column.take(node) * len(rows) + np.arange(len(rows)))
            node = 2 * node + ~left.take(node * encoded.width + slot)
            allowed = allowed.repeat(2, axis=0)
            allowed[2 * nodes, column] &= left
            allowed[2 * nodes + 1, column] &= ~left
        return node, allowed


def _adder_by_node(amounts: Floats, node: Ints, nodes: int) -> Adder:
    """Keeps each node's sums apart, as if they were further sums."""
    add = adder(list(amounts))

    def add_apart(positions: Positions, size: int) -> Floats:
        return add(positions + node * size, nodes * size).reshape(-1, size)

    return Adder(len(amounts) * nodes, add_apart)
