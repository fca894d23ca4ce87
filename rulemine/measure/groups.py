"""Rules, and a scorecard's bands of points, counted on rows and given a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rulemine.core.counts import Counts
from rulemine.core.model import GroupRecord, Verdict
from rulemine.core.scorecard import Scorecard
from rulemine.core.table import Ints
from rulemine.core.target import Target
from rulemine.measure.inference import holm, p_higher
from rulemine.measure.tally import WEIGHT, Tally
from rulemine.rules.extract import Rule

# Solid: chance would give any such rule in 1 report of 100. Tentative: it passes only a lone test.
SOLID_LEVEL = 0.01
TENTATIVE_LEVEL = 0.05

# Bands end near these shares of the rows, counted from the most points. The top ones are the finest.
_BAND_ENDS = (0.05, 0.12, 0.22, 0.35, 0.5, 0.75)


@dataclass(frozen=True)
class Band:
    """The rows whose total points lie from `lowest` to `highest`. The end bands are open."""

    lowest: int
    highest: int
    is_top: bool
    is_bottom: bool

    @property
    def id(self) -> str:
        return f"points_from_{self.lowest}"


@dataclass(frozen=True)
class Sums:
    """A group's counts, and those of all the rows that it is part of."""

    group: Counts
    overall: Counts

    @property
    def rest(self) -> Counts:
        return self.overall - self.group

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.group + other.group, self.overall + other.overall)


@dataclass(frozen=True)
class Measured:
    """A rule or a band on the rows that it was learned from, and on rows that it has not seen."""

    what: Rule | Band
    learning: Sums
    unseen: Sums | None
    verdict: Verdict = "unchecked"

    @property
    def is_high(self) -> bool:
        """What the learning rows claim. The unseen rows only confirm it or fail to."""
        return self.learning.group.mean > self.learning.overall.mean

    @property
    def all(self) -> Sums:
        return self.learning + self.unseen if self.unseen else self.learning

    @property
    def record(self) -> GroupRecord:
        return GroupRecord(self.all.group, self.unseen.group if self.unseen else None, self.verdict)


def focus(what: Rule | Band, target: Target) -> int | None:
    """The class that counts as a hit: the positive one where there is one, else the rule's own."""
    return what.then if target.positive is None and isinstance(what, Rule) else target.positive


def count_rules(rules: Sequence[Rule], tally: Tally) -> list[Sums]:
    classes = [focus(rule, tally.target) for rule in rules]
    overall = {each: tally.overall(each) for each in set(classes)}
    return [
        Sums(tally.in_cells(tally.cells_of_rule(number), hit), overall[hit])
        for number, hit in enumerate(classes)
    ]


def count_bands(bands: Sequence[Band], card: Scorecard, tally: Tally) -> list[Sums]:
    totals, hit = _totals(card, tally), tally.target.positive
    inside = [np.flatnonzero((totals >= band.lowest) & (totals <= band.highest)) for band in bands]
    return [Sums(tally.in_cells(cells.tolist(), hit), tally.overall(hit)) for cells in inside]


def choose_bands(card: Scorecard, learning: Tally) -> list[Band]:
    totals, weights = _totals(card, learning), learning.sums[:, :, WEIGHT].sum(axis=1)
    levels = np.unique(totals[weights > 0])[::-1]
    reached = np.cumsum([weights[totals == level].sum() for level in levels]) / weights.sum()
    starts = {int(levels[np.abs(reached - end).argmin()]) for end in _BAND_ENDS} - {int(levels[-1])}
    return bands_from(card, [*starts, sum(min(item.points, 0) for item in card.items)])


def bands_from(card: Scorecard, starts: Sequence[int]) -> list[Band]:
    """The bands that start at these totals, most points first."""
    edges = [sum(max(item.points, 0) for item in card.items) + 1, *sorted(starts, reverse=True)]
    return [Band(low, high - 1, high == edges[0], low == edges[-1]) for high, low in pairwise(edges)]


def judge(groups: Sequence[Measured], numeric: bool) -> list[Measured]:
    """Test each group against the rest of the unseen rows, in the direction that it claims."""
    p_values = []
    for measured in groups:
        if measured.unseen is None:
            return list(groups)
        sides = measured.unseen.group, measured.unseen.rest
        higher, lower = sides if measured.is_high else sides[::-1]
        p_values.append(p_higher(higher, lower, numeric))
    return [
        replace(measured, verdict=_verdict(alone, corrected))
        for measured, alone, corrected in zip(groups, p_values, holm(p_values), strict=True)
    ]


def found_no_pattern(verdicts: Iterable[Verdict]) -> bool:
    """Whether the rules were checked, and none proved solid."""
    return not {"solid", "unchecked"} & set(verdicts)


def _verdict(alone: float, corrected: float) -> Verdict:
    return "solid" if corrected <= SOLID_LEVEL else "tentative" if alone <= TENTATIVE_LEVEL else "noise"


def _totals(card: Scorecard, tally: Tally) -> Ints:
    return np.array([card.total(met) for met in tally.cells.rules], dtype=np.int64)
