"""The outcome's sums in each bin of each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.growth.coding import BLANK, Bins, Coded, CodedCategories, CodedNumbers
from rulemine.learn.outcomes.sums import Adder

# Bins that fit in a byte. Up to here, a full histogram costs less than finding the bins in use.
NARROW = 256
# Columns are counted together up to this many cells, which stay in the processor's cache.
_CELLS = 1 << 16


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


def histogram(encoded: Encoded, rows: Ints, add: Adder) -> Floats:
    """Return the sums of `add` x columns x bins, for these rows. A sibling's is the parent's minus this."""
    step = max(_CELLS // max(len(rows), 1), 1)
    starts = range(0, len(encoded.columns), step)
    pieces = [_add_up(encoded.bins[at : at + step].take(rows, axis=1), encoded.width, add) for at in starts]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)


def _add_up(bins: Bins | Ints, width: int, add: Adder) -> Floats:
    positions = bins + np.arange(0, len(bins) * width, width)[:, None] if len(bins) > 1 else bins
    return add(positions, len(bins) * width).reshape(-1, len(bins), width)


@dataclass(frozen=True, eq=False)
class Histogram:
    """Sums x columns x places. Place p of column c is its bin `bins[c, p]`, or p if `bins` is None."""

    sums: Floats
    bins: Ints | None = None

    def bins_at(self, column: int, places: Ints) -> list[int]:
        found: list[int] = (places if self.bins is None else self.bins[column, places]).tolist()
        return found


def compact_histogram(encoded: Encoded, rows: Ints, add: Adder) -> Histogram:
    """Return a histogram of only the bins that the rows fill, for columns that have far more."""
    bins = encoded.bins.take(rows, axis=1)
    order = bins.argsort(axis=1, kind="stable")
    column = np.arange(len(bins))[:, None]
    rising = bins[column, order]
    is_new = np.empty(rising.shape, dtype=bool)
    is_new[:, 0] = rising[:, 0] != BLANK
    is_new[:, 1:] = rising[:, 1:] != rising[:, :-1]
    ranks = is_new.cumsum(axis=1)
    width = max(int(ranks[:, -1].max()) + 1, 2)
    places, bin_at = np.empty_like(ranks), np.zeros((len(bins), width), dtype=np.intp)
    places[column, order] = ranks
    bin_at[column, ranks] = rising
    return Histogram(_add_up(places, width, add), bin_at)
