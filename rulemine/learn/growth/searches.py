"""How each family of algorithms codes the columns, and which search it runs on which."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from rulemine.learn.growth.binary import (
    EXHAUSTIVE,
    ExactCuts,
    Groupings,
    PenalisedCuts,
    PenalisedGroupings,
    QuinlanCuts,
)
from rulemine.learn.growth.chaid import ChaidMerges
from rulemine.learn.growth.coding import Binning, CodedNumbers, code_column
from rulemine.learn.growth.cuts import SplitConstraints
from rulemine.learn.growth.histograms import NARROW, Encoded
from rulemine.learn.growth.multiway import EveryValue, QuinlanValues
from rulemine.learn.growth.proposals import SplitSearch
from rulemine.learn.outcomes.sums import Outcome
from rulemine.table.columns.threads import each_column

# Columns are searched together in blocks of at most this many sums, which bounds the memory.
_BLOCK_SUMS = 1 << 20
# Smaller blocks of alike columns waste less on padding.
_BLOCK_COLUMNS = 48
_LARGE_TABLE = 200_000


@dataclass(frozen=True)
class Splitter:
    binning: Binning
    for_numbers: type[SplitSearch]
    for_categories: type[SplitSearch]
    # With at most two classes, `for_numbers` also takes the categories that have up to this many values.
    most_ordered: float = -1

    def blocks(self, outcome: Outcome, constraints: SplitConstraints) -> list[SplitSearch]:
        examples, binning = outcome.examples, self.binning
        columns, outputs = examples.by_name, examples.target.outputs
        if binning.most_bins and len(examples) > _LARGE_TABLE:
            # Two columns of 128 bins are counted in one pass, which only matters on a large table.
            binning = replace(binning, most_bins=min(binning.most_bins, NARROW // 2 - 1))
        coded = each_column(lambda name: code_column(columns[name], binning), list(columns), len(examples))
        alike = defaultdict(list)
        for column in coded:
            is_few = outputs <= 2 and column.size - 1 <= self.most_ordered
            search = self.for_numbers if is_few or isinstance(column, CodedNumbers) else self.for_categories
            # Wide columns are kept apart from narrow ones, which would be padded to their width.
            alike[search, column.size > NARROW].append(column)
        searches = []
        for (search, is_wide), group in alike.items():
            step = max(_BLOCK_SUMS // ((len(examples) if is_wide else NARROW) * (1 + outputs)), 1)
            if not is_wide and len(group) > _BLOCK_COLUMNS:
                # A block pays for its widest column, and twice if any has blanks.
                group.sort(key=lambda column: (not column.bins.all(), column.size))
                step = min(step, _BLOCK_COLUMNS)
            blocks = (Encoded(group[at : at + step]) for at in range(0, len(group), step))
            searches += [search(block, constraints, outcome, coded) for block in blocks]
        return searches


BINNED = Splitter(Binning(NARROW - 1, values=NARROW - 1), PenalisedCuts, PenalisedGroupings, EXHAUSTIVE)
CART = Splitter(Binning(style="midpoint"), ExactCuts, Groupings, math.inf)
ID3 = Splitter(Binning(5, slack=0.2), EveryValue, EveryValue)
C45 = Splitter(Binning(style="seen value"), QuinlanCuts, QuinlanValues)
CHAID = Splitter(Binning(10, slack=0.1, values=100), ChaidMerges, ChaidMerges)
