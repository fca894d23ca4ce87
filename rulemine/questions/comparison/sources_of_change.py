"""Where a change came from: the few bands of columns whose outcome moved more than the other rows' did.

It is a difference in differences, with time as the treatment. A change that is even on any usual scale
(points, ratio or odds) has no source.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

from rulemine.core.conditions import AllOf, Condition, Range
from rulemine.core.counts import Counts, Sums
from rulemine.core.model import BandRecord, Filter, Model, Profile
from rulemine.outcomes import task_of
from rulemine.outcomes.tally import Tally

# The chance of naming a source of an even change.
LEVEL = 0.005
MOST_SOURCES = 3
_FEWEST_ROWS = 20
# A further source must account for this share of what the first does.
_LEAST_SHARE = 1 / 3

CountBy = Callable[[list[list[Filter]]], list[Tally]]


@dataclass(frozen=True)
class ChangeSource:
    condition: Condition
    before: Sums
    after: Sums

    @property
    def excess(self) -> float:
        """How much further its figure moved than that of the other rows."""
        return (self.after.group.mean - self.before.group.mean) - (
            self.after.rest.mean - self.before.rest.mean
        )

    @property
    def error(self) -> float:
        return math.sqrt(sum(variance for _, variance in self._cells()))

    def z(self, is_rate: bool) -> float:
        """The excess in standard errors, on the scale where it is least. 0 if the scales disagree."""
        scales: list[Callable[[float], tuple[float, float]]] = [lambda mean: (mean, 1.0)]
        if all(0 < mean < (1 if is_rate else math.inf) for mean, _ in self._cells()):
            scales.append(lambda mean: (math.log(mean), 1 / mean))
            scales += [lambda mean: (math.log(mean / (1 - mean)), 1 / (mean * (1 - mean)))] * is_rate
        found = []
        for scale in scales:
            values, slopes = zip(*(scale(mean) for mean, _ in self._cells()), strict=True)
            error = math.sqrt(
                sum(slope**2 * variance for slope, (_, variance) in zip(slopes, self._cells(), strict=True))
            )
            found.append((values[2] - values[0] - values[3] + values[1]) / error if error else 0.0)
        return min(found, key=abs) if min(found) * max(found) > 0 else 0.0

    def _cells(self) -> Iterator[tuple[float, float]]:
        """The mean, and its variance, of the group and the rest before and then after."""
        for sums in (self.before, self.after):
            for counts in (sums.group, sums.rest):
                # Two rows like the whole table's keep a group with no hits from looking certain.
                n, whole = counts.effective_rows, sums.overall
                mean = (counts.mean * n + 2 * whole.mean) / (n + 2)
                yield mean, (counts.variance * n + 2 * whole.variance) / (n + 2) / (n + 1)


def find_sources(model: Model, present: Sequence[Profile], count_by: CountBy) -> tuple[ChangeSource, ...]:
    """Return the sources, largest first. `count_by` counts the later table, whose columns are `present`."""
    task, names = task_of(model.target), {each.name for each in present}
    profiles = {each.name: each for each in model.columns}
    saved = {
        name: bands for name, bands in (model.record.columns if model.record else {}).items() if name in names
    }

    def rows_of(*conditions: Condition) -> Filter:
        return Filter("", AllOf(conditions), tuple(profiles[each.column] for each in conditions))

    def counts_of(tally: Tally) -> list[Counts]:
        return [tally.in_cells([cell], model.target.positive) for cell in range(len(tally.sums))]

    later = count_by([[rows_of(band.condition) for band in bands] for bands in saved.values()])
    candidates = [
        each
        for bands, tally in zip(saved.values(), later, strict=True)
        for each in _candidates(bands, counts_of(tally))
    ]
    bar = NormalDist().inv_cdf(1 - LEVEL / 2 / max(len(candidates), 1))
    # The other rows of a true source differ from it as much, the other way round.
    left = [each for each in candidates if abs(each.z(task.ceiling == 1)) >= bar and _moved_most(each)]
    unexplained = {each: each.excess for each in left}
    sources: list[ChangeSource] = []
    while unexplained and len(sources) < MOST_SOURCES:
        best = max(unexplained, key=lambda each: abs(unexplained[each]) / each.error)
        sources.append(best)
        excess, others = unexplained.pop(best), list(unexplained)
        overlaps = count_by([[rows_of(best.condition, each.condition)] for each in others])
        for each, overlap in zip(others, overlaps, strict=True):
            # Take away what it owes to holding more of the source's rows than the other rows do.
            shared, after = counts_of(overlap)[0].weight, each.after
            unexplained[each] -= excess * (
                shared / after.group.weight - (best.after.group.weight - shared) / after.rest.weight
            )
            size, first = abs(unexplained[each]), sources[0]
            is_new = size >= bar * each.error and unexplained[each] * each.excess > 0
            if not is_new or size * after.coverage < _LEAST_SHARE * abs(first.excess) * first.after.coverage:
                del unexplained[each]
    return tuple(sources)


def _moved_most(source: ChangeSource) -> bool:
    before, after = source.before, source.after
    return abs(after.group.mean - before.group.mean) > abs(after.rest.mean - before.rest.mean)


def _candidates(bands: Sequence[BandRecord], later: Sequence[Counts]) -> Iterator[ChangeSource]:
    """Each band and, of a number's bands, each run of neighbours."""
    before, after = sum((band.counts for band in bands), Counts()), sum(later, Counts())
    ranges = [band.condition for band in bands if isinstance(band.condition, Range)]
    runs = {band.condition: range(place, place + 1) for place, band in enumerate(bands)}
    for (start, first), (end, last) in combinations(enumerate(ranges), 2):
        runs[Range(first.column, first.above, last.at_most, False, first.dates)] = range(start, end + 1)
    for condition, places in runs.items():
        old = Sums(sum((bands[place].counts for place in places), Counts()), before)
        new = Sums(sum((later[place] for place in places), Counts()), after)
        if min(each.effective_rows for each in (old.group, old.rest, new.group, new.rest)) >= _FEWEST_ROWS:
            yield ChangeSource(condition, old, new)
