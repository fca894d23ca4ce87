"""A trained ensemble as the plain data that a model keeps, less the columns that it may not use."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from rulemine.core.ensemble import (
    BLANK_SLOT,
    BoostedTree,
    CategorySlots,
    LeafBits,
    NumberSlots,
    StoredEnsemble,
    leaves_below,
    link_of,
)
from rulemine.core.table import Floats, Ints, Mask
from rulemine.learn.boosting.booster import LEAVES
from rulemine.learn.boosting.ensemble import Ensemble
from rulemine.learn.boosting.sample import BinnedSample
from rulemine.learn.growth.coding import Coded, CodedNumbers
from rulemine.learn.steering.scales import Bands, Order, Scales

# Of a margin, in log-odds or standard deviations. More would only lengthen the file.
_DECIMALS = 5


def kept_ensemble(ensemble: Ensemble, scales: Scales, barred: Collection[str]) -> StoredEnsemble | None:
    """Return the ensemble as plain data, or None if it found no pattern outside the `barred` columns."""
    coded, objective = ensemble.binned.encoded.columns, ensemble.binned.objective
    reach, values = ensemble.as_trees()
    if not values.shape[1]:
        return None
    is_barred = np.array([each.name in barred for each in coded])
    averaged = zip(*_averaged_over(ensemble.binned, reach, values, is_barred), strict=True)
    columns, goes_left, values = (np.array(each) for each in averaged)
    # A split that sends every row one way needs no column, and is written on the first that is kept.
    is_real = columns >= 0
    if not len(used := np.unique(columns[is_real])):
        return None
    bins = tuple(_bins(coded[each], scales.by_name.get(coded[each].name)) for each in used)
    columns = np.where(is_real, used.searchsorted(columns), 0)
    goes_left &= np.arange(goes_left.shape[-1]) < np.array([each.size for each in bins])[columns, None]

    link, start, values = link_of(ensemble.binned.examples.target), objective.start, values.round(_DECIMALS)
    bounds = None
    if link == "identity":
        bounds = float(objective.outcome.min()), float(objective.outcome.max())
        # Margins were in standard deviations from the mean.
        start, above = objective.scores(start), objective.scores(start + 1)
        spread = float((above - start).item())
        values = (values * spread).round(_DECIMALS - math.floor(math.log10(spread)))
    packed = np.packbits(goes_left, axis=-1, bitorder="little")[..., ::-1]
    trees = (
        BoostedTree(
            tuple(tested),
            tuple(each.tobytes().hex().lstrip("0") or "0" for each in bits),
            tuple(map(tuple, leaves)),
        )
        for tested, bits, leaves in zip(columns.tolist(), packed, values.tolist(), strict=True)
    )
    return StoredEnsemble(link, tuple(start.ravel().tolist()), bins, tuple(trees), bounds)


def _splits(reach: LeafBits, binned: BinnedSample) -> tuple[Ints, Mask]:
    """Trees x splits: the column, or -1 if all rows go one way, and the bins that go left."""
    sizes = np.array([each.size for each in binned.encoded.columns])
    reach = np.moveaxis(reach, -1, 0) * (np.arange(reach.shape[1]) < sizes[:, None])
    every, columns, lefts = np.arange(len(reach)), [], []
    for below_left, below_right in leaves_below(LEAVES):
        left, right = reach & below_left > 0, reach & below_right > 0
        column = (left != right).any(axis=-1).argmax(axis=-1)
        left, right = left[every, column], right[every, column]
        is_real = left.any(axis=-1) & right.any(axis=-1) & (left != right).any(axis=-1)
        columns.append(np.where(is_real, column, -1))
        lefts.append(np.where(is_real[:, None], left, left.any(axis=-1, keepdims=True)))
    return np.stack(columns, axis=1), np.stack(lefts, axis=1)


def _averaged_over(
    binned: BinnedSample, reach: LeafBits, leaves: Floats, is_barred: Mask
) -> Iterator[tuple[Ints, Mask, Floats]]:
    """Each tree's splits and leaves, with the barred columns averaged out (Friedman's partial dependence).

    A tree that tests one becomes a copy for each way that the learning rows take through those splits,
    weighted by their share. Every customer gets the same mix, and no second training is needed.
    """
    kinds, kind_of_row = np.zeros((len(is_barred), 1), dtype=np.intp), np.zeros(len(binned), dtype=np.intp)
    # The distinct combinations of the barred columns' bins.
    for bins in binned.encoded.bins[is_barred]:
        _, first, kind_of_row = np.unique(
            kind_of_row * binned.encoded.width + bins, return_index=True, return_inverse=True
        )
        kinds = binned.encoded.bins[:, first].astype(np.intp)
    shares = np.bincount(kind_of_row, binned.weights) / binned.weights.sum()
    for columns, goes_left, values in zip(*_splits(reach, binned), leaves.swapaxes(0, 1), strict=True):
        barred = np.flatnonzero((columns >= 0) & is_barred[columns])
        if not len(barred):
            yield columns, goes_left, values
            continue
        turns = goes_left[barred[:, None], kinds[columns[barred]]]
        ways = np.bincount((1 << np.arange(len(barred))) @ turns, shares)
        for way in np.flatnonzero(ways):
            own_columns, own_left = columns.copy(), goes_left.copy()
            own_columns[barred], own_left[barred] = -1, (way >> np.arange(len(barred)) & 1)[:, None]
            yield own_columns, own_left, values * ways[way]


def _bins(coded: Coded, scale: Bands | Order | None) -> NumberSlots | CategorySlots:
    """Return how a column's own values fall into bins, also where it was learned from as ranks."""
    if not isinstance(coded, CodedNumbers):
        values = {label: bin for bin, label in enumerate(coded.labels, 1)}
        return CategorySlots(coded.name, values, coded.size - 1 if coded.pooled else BLANK_SLOT)
    cuts = [float(coded.cut(bin, bin + 1)) for bin in range(1, coded.size - 1)]
    if isinstance(scale, Order):
        bins = np.searchsorted(cuts, np.arange(len(scale.labels))) + 1
        return CategorySlots(coded.name, dict(zip(scale.labels, bins.tolist(), strict=True)), BLANK_SLOT)
    return NumberSlots(coded.name, tuple(scale.cuts[math.floor(cut)] if scale else cut for cut in cuts))
