"""Binning: each value gets a bin (a range, a category or the blank), and bins turn back into conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from rulemine.core.conditions import Blank, Condition, Range, Values
from rulemine.core.table import RARE, Column, Floats, NumberColumn, TextColumn
from rulemine.learn.growth.rounding import day_digits, digits_in, midpoint, roundest, roundest_day

Bins = NDArray[np.unsignedinteger[Any]]
Branches = tuple[Condition, ...]
CutStyle = Literal["round", "midpoint", "seen value"]

BLANK = 0
# A column with more values than this has its rare ones pooled, where pooling is asked for.
_FEW_VALUES = 30
_RARE_ROWS = 10
_GRID = 1 << 15
_CHUNK = 1 << 15


@dataclass(frozen=True)
class Binning:
    """How columns are coded.

    Numbers get at most `most_bins` bins, or one for each value if that is None. The edge of a bin is the
    roundest number within `slack` bins of its quantile. Categories beyond the `values` commonest, and
    rare ones, share one bin, unless `values` is None.
    """

    most_bins: int | None = None
    slack: float = 0.5
    values: int | None = None
    style: CutStyle = "round"


@dataclass(frozen=True, eq=False)
class CodedNumbers:
    """Bin s holds the values from `low[s]` to `high[s]`."""

    name: str
    bins: Bins
    low: Floats
    high: Floats
    dates: bool
    style: CutStyle
    # If a bin holds many values: how many digits the edge above each bin takes, from bin 1.
    digits: Sequence[float]

    @property
    def size(self) -> int:
        return len(self.low)

    def cut(self, below: int, above: int) -> float:
        """Return the number that parts two bins."""
        low, high = float(self.high[below]), float(self.low[above])
        if self.style == "round":
            return roundest_day(low, high) if self.dates else roundest(low, high)
        middle = midpoint(low, high)
        if self.style == "seen value":
            return float(self.high[np.searchsorted(self.high[1:], middle, side="right")])
        return middle // 1 if self.dates else middle

    def branches(self, groups: Sequence[Sequence[int]], blanks_to: int, heaviest: int) -> Branches:
        """A condition for each run of bins, in rising order. An empty last group is for blanks alone."""
        runs = [group for group in groups if group]
        cuts = [self.cut(runs[i][-1], runs[i + 1][0]) for i in range(len(runs) - 1)]
        bounds = [None, *cuts, None]
        return tuple(
            Range(self.name, bounds[i], bounds[i + 1], i == blanks_to, self.dates)
            if group
            else Blank(self.name)
            for i, group in enumerate(groups)
        )


@dataclass(frozen=True, eq=False)
class CodedCategories:
    """Bin s holds `labels[s - 1]`. If `pooled`, one more bin holds all the other values."""

    name: str
    bins: Bins
    labels: tuple[str, ...]
    pooled: bool

    @property
    def size(self) -> int:
        return 1 + len(self.labels) + self.pooled

    def branches(self, groups: Sequence[Sequence[int]], blanks_to: int, heaviest: int) -> Branches:
        """Return a condition for each group of bins. An empty group is for blanks alone.

        Values in no group, seen or not, go with the pooled values or else to the group `heaviest`.
        """
        pool = len(self.labels) + 1
        rest = next((i for i, group in enumerate(groups) if pool in group), heaviest)
        named = {i: [self.labels[bin - 1] for bin in group] for i, group in enumerate(groups) if i != rest}
        named[rest] = [label for labels in named.values() for label in labels]
        return tuple(
            Values(self.name, tuple(sorted(named[i])), i == rest, i == blanks_to)
            if group
            else Blank(self.name)
            for i, group in enumerate(groups)
        )


Coded = CodedNumbers | CodedCategories

# Several trees are made from the same columns, and on a wide table binning costs as much as growing.
_BINNED: WeakKeyDictionary[Column, dict[Binning, Coded]] = WeakKeyDictionary()


def code_column(column: Column, binning: Binning) -> Coded:
    # Unbinned, or with many rows, the result is too large to keep.
    is_small = isinstance(column, NumberColumn) and binning.most_bins and len(column.values) <= _CHUNK
    known = _BINNED.setdefault(column, {}) if is_small else {}
    if binning not in known:
        known[binning] = _code(column, binning)
    return known[binning]


def _code(column: Column, binning: Binning) -> Coded:
    if isinstance(column, TextColumn):
        return _code_categories(column, binning.values)
    ordered = column.ordered
    most = binning.most_bins
    most = None if most is None or _has_few_values(ordered, most) else most
    if most is None:
        edges = ordered[np.flatnonzero(ordered[1:] != ordered[:-1])]
    else:
        edges = round_edges(column, most, binning.slack)
    ends = np.searchsorted(ordered, edges, side="right")
    # An edge with no value between it and the one before would make an empty bin.
    useful = (np.diff(ends, prepend=0) > 0) & (ends < len(ordered))
    edges, ends = edges[useful], ends[useful]
    low = np.concatenate([[np.nan], ordered[:1], ordered[ends]])
    high = np.concatenate([[np.nan], ordered[ends - 1], ordered[-1:]])
    bins = _number_bins(column.values, edges)
    dates = column.kind == "date"
    digits = [(day_digits if dates else digits_in)(edge) for edge in edges.tolist()] if most else []
    return CodedNumbers(column.name, bins, low, high, dates, binning.style, digits)


def _code_categories(column: TextColumn, most: int | None) -> CodedCategories:
    # Only the values that these rows hold get a bin: the labels also list those of held-out rows.
    rows = column.counts
    kept = present = np.flatnonzero(rows)
    if most is not None and len(present) > min(most, _FEW_VALUES):
        commonest = np.argsort(-rows, kind="stable")[: most - 1]
        kept = np.sort(commonest[rows[commonest] >= _RARE_ROWS])
    if column.labels[-1:] == (RARE,):
        kept = kept[kept < len(rows) - 1]
    kind = np.min_scalar_type(len(kept) + 1)
    if len(kept) == len(rows):
        # The blank code, -1, wraps round and so lands on bin 0.
        return CodedCategories(column.name, column.codes.astype(kind) + 1, column.labels, pooled=False)
    bin_of_code = np.full(len(rows) + 1, len(kept) + 1, dtype=kind)
    bin_of_code[kept] = np.arange(1, len(kept) + 1)
    bin_of_code[-1] = BLANK
    labels = tuple(column.labels[code] for code in kept.tolist())
    return CodedCategories(column.name, bin_of_code.take(column.codes), labels, len(kept) < len(present))


def round_edges(column: NumberColumn, count: int, slack: float) -> Floats:
    """Rising numbers, each the upper bound of a bin."""
    ordered = column.ordered
    quantiles = np.arange(1, count) + np.array([[-slack], [slack]])
    lows, highs = ordered[np.ceil(quantiles * len(ordered) / count).astype(np.intp) - 1]
    highs = np.maximum(highs, ordered[np.minimum(ordered.searchsorted(lows, "right"), len(ordered) - 1)])
    # Where the largest value fills whole bins, the edge goes just beneath it.
    lows = np.minimum(lows, ordered[np.searchsorted(ordered, ordered[-1]) - 1])
    pick = roundest_day if column.kind == "date" else roundest
    return np.unique([pick(low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)])


def _has_few_values(ordered: Floats, most: int) -> bool:
    # A thin sample settles it for most columns that have many.
    samples = (ordered[:: len(ordered) // (4 * most) + 1], ordered)
    return all(np.count_nonzero(values[1:] != values[:-1]) < most for values in samples)


def _number_bins(values: Floats, edges: Floats) -> Bins:
    bins = np.empty(len(values), dtype=np.min_scalar_type(len(edges) + 1))
    if not (len(values) > _CHUNK and 1 < len(edges) < _GRID and _fill_by_grid(bins, values, edges)):
        bins[:] = np.where(np.isnan(values), BLANK, np.searchsorted(edges, values) + 1)
    return bins


def _fill_by_grid(bins: Bins, values: Floats, edges: Floats) -> bool:
    """Fill `bins` from an even grid, then step past edges in the cell: much faster than binary search.

    Gives up, with False, on edges so uneven that many share a cell.
    """
    scale = _GRID / (float(edges[-1]) - float(edges[0]))
    if not 0 < scale < np.inf:
        return False

    def cells(numbers: Floats) -> NDArray[np.intp]:
        spots = numbers.clip(edges[0], edges[-1])
        spots -= edges[0]
        spots *= scale
        return np.asarray(np.fmin(spots, _GRID + 1.0, out=spots), dtype=np.intp)

    in_cell = np.bincount(cells(edges), minlength=_GRID + 2)
    if (crowd := in_cell.max()) > 6:
        return False
    first_bin = np.cumsum(in_cell) - in_cell + 1
    first_bin[-1] = BLANK
    upper = np.concatenate([[np.inf], edges, [np.inf]])
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        found = first_bin.take(cells(chunk))
        for _ in range(crowd):
            found += chunk > upper.take(found)
        bins[start : start + _CHUNK] = found
    return True
