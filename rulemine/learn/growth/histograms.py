"""The outcome's sums in each bin of each column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.coding import BLANK, Bins, Coded, CodedCategories, CodedNumbers
from rulemine.learn.outcomes.sums import Adder, NodeRows, Outcome, Positions
from rulemine.table.columns.threads import each_column

# Bins that fit in a byte. Up to here, a full histogram costs less than finding the bins in use.
NARROW = 256
# Columns are counted together up to this many cells, which stay in the processor's cache.
_CELLS = 1 << 16
# From this many rows, counting several columns as one saves more than taking them apart costs.
_BUNDLE_FROM = 20_000
_BUNDLE_BINS = 1 << 14


class Encoded:
    """Coded columns side by side, each padded to `width` bins."""

    def __init__(self, columns: Sequence[Coded]) -> None:
        self.columns = tuple(columns)
        self.width = max([2, *(column.size for column in columns)])
        self.is_category = np.array([isinstance(column, CodedCategories) for column in columns], dtype=bool)

    @cached_property
    def bins(self) -> Bins:
        """Return each row's bin, as columns x rows."""
        return np.stack([column.bins for column in self.columns])

    @cached_property
    def sizes(self) -> Ints:
        """Return each column's number of bins: the blank, and at least one more."""
        return np.array([max(column.size, 2) for column in self.columns], dtype=np.intp)

    @cached_property
    def has_blanks(self) -> Mask:
        return np.array([(column.bins == BLANK).any() for column in self.columns], dtype=bool)

    @cached_property
    def roughness(self) -> Floats:
        """Columns x known bins: how many digits more than its column's roundest the cut above a bin has."""
        roughness = np.zeros((len(self.columns), self.width - 1))
        for row, column in zip(roughness, self.columns, strict=True):
            if isinstance(column, CodedNumbers) and column.digits:
                row[: len(column.digits)] = np.subtract(column.digits, min(column.digits))
        return roughness

    @cached_property
    def bundles(self) -> dict[str, "Bundle"]:
        """Each of the widest columns, by name, with as many of the narrowest as fit."""
        waiting = sorted(range(len(self.columns)), key=lambda i: self.columns[i].size)
        bundles = {}
        while waiting:
            members = [waiting.pop()]
            size = self.columns[members[0]].size
            while waiting and len(members) < 8 and size * self.columns[waiting[0]].size <= _BUNDLE_BINS:
                members.append(waiting.pop(0))
                size *= self.columns[members[-1]].size
            bundles[self.columns[members[0]].name] = Bundle.of(self.columns, members)
        return bundles


@dataclass(frozen=True, eq=False)
class Bundle:
    """Several columns as the digits of one number, so that one pass over the rows counts them all."""

    members: list[int]
    sizes: list[int]
    bins: Bins

    @classmethod
    def of(cls, columns: Sequence[Coded], members: list[int]) -> Self:
        bins = columns[members[0]].bins
        for member in members[1:]:
            bins = np.multiply(bins, columns[member].size, dtype=np.uint16)
            bins += columns[member].bins
        return cls(members, [columns[member].size for member in members], bins)

    def add_up(self, rows: Ints, add: Adder, into: Floats) -> None:
        joint = add(self.bins.take(rows)[None], math.prod(self.sizes))
        for member, size in zip(self.members, self.sizes, strict=True):
            joint = joint.reshape(len(joint), size, -1)
            into[:, member, :size] = joint.sum(axis=2)
            joint = joint.sum(axis=1)


def histogram(encoded: Encoded, rows: Ints, add: Adder, count: int) -> Floats:
    """Return the `count` sums of `add` x columns x bins. A sibling's are the parent's minus these."""
    if len(rows) >= _BUNDLE_FROM and count * _BUNDLE_BINS <= 4 * len(rows):
        sums = np.zeros((count, len(encoded.columns), encoded.width))
        each_column(
            lambda name: encoded.bundles[name].add_up(rows, add, sums), list(encoded.bundles), len(rows)
        )
        return sums
    step = max(_CELLS // max(len(rows), 1), 1)
    starts = range(0, len(encoded.columns), step)
    pieces = [_add_up(encoded.bins[at : at + step].take(rows, axis=1), encoded.width, add) for at in starts]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)


def _add_up(bins: Bins | Ints, width: int, add: Adder) -> Floats:
    positions = bins + np.arange(0, len(bins) * width, width)[:, None]
    return add(positions, len(bins) * width).reshape(-1, len(bins), width)


@dataclass(frozen=True, eq=False)
class Histogram:
    """`sums` is sums x nodes x columns x places, and `bins` gives the bin at each place.

    Blanks come first, and the bins rise. If it `is_full`, each bin has a place, filled or not.
    """

    sums: Floats
    bins: Ints
    is_full: bool = False

    @classmethod
    def full(cls, sums: Floats) -> Self:
        return cls(sums, np.broadcast_to(np.arange(sums.shape[-1]), sums.shape[1:]), is_full=True)

    def bins_at(self, places: Ints) -> Ints:
        """Return the bins at some places of each node and column."""
        return places if self.is_full else np.take_along_axis(self.bins, places, axis=-1)


class Batch:
    """The rows of several nodes, end to end, so that one pass counts them all."""

    def __init__(self, outcome: Outcome, samples: Sequence[NodeRows]) -> None:
        joined = NodeRows.joined(samples)
        self._rows, self._add, self._sum_count = joined.rows, outcome.adder(joined), outcome.sum_count
        self._sizes = np.array([len(each) for each in samples])

    @cached_property
    def _node(self) -> Ints:
        return np.arange(len(self._sizes)).repeat(self._sizes)

    def histogram(self, encoded: Encoded) -> Histogram:
        is_sparse = encoded.width * len(self._sizes) > max(len(self._rows), 2 * NARROW)
        return self.compact_histogram(encoded) if is_sparse else self.full_histogram(encoded)

    def full_histogram(self, encoded: Encoded) -> Histogram:
        nodes = len(self._sizes)
        sums = histogram(encoded, self._rows, self._add_by_node, self._sum_count * nodes)
        return Histogram.full(sums.reshape(self._sum_count, nodes, *sums.shape[1:]))

    def _add_by_node(self, positions: Positions, size: int) -> Floats:
        """Return (sums x nodes) x positions."""
        nodes = len(self._sizes)
        spread = positions + self._node * size if nodes > 1 else positions
        return self._add(spread, nodes * size).reshape(-1, size)

    def compact_histogram(self, encoded: Encoded) -> Histogram:
        """Return a histogram of only the bins that each node fills, for columns that have far more."""
        node, count = self._node, len(self._rows)
        # Sorting numbers that end in the row's position is several times faster than `argsort`.
        shift = count.bit_length()
        keys = (encoded.bins.take(self._rows, axis=1) + node * encoded.width) << shift | np.arange(count)
        keys.sort()
        order, rising = keys & ((1 << shift) - 1), (keys >> shift) - node * encoded.width
        starts = self._sizes.cumsum() - self._sizes
        is_new = np.empty(rising.shape, dtype=bool)
        is_new[:, 1:] = rising[:, 1:] != rising[:, :-1]
        is_new[:, starts] = rising[:, starts] != BLANK
        ranks = is_new.cumsum(axis=1)
        ranks -= (ranks[:, starts] - is_new[:, starts]).repeat(self._sizes, axis=1)

        shape = len(starts), len(keys), max(int(ranks.max()) + 1, 2)
        column = np.arange(len(keys))[:, None]
        places = ranks + column * shape[2] + node * (shape[1] * shape[2])
        bins, positions = np.zeros(math.prod(shape), dtype=np.intp), np.empty(places.size, dtype=np.intp)
        bins[places], positions[order + column * count] = rising, places
        sums = self._add(positions.reshape(places.shape), len(bins))
        return Histogram(sums.reshape(-1, *shape), bins.reshape(shape))
