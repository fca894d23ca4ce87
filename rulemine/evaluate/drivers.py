"""What drives the outcome: each of the strongest columns alone, in a few bands of its values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from rulemine.core.conditions import Blank, Condition, Range, Values
from rulemine.core.counts import Counts
from rulemine.core.matching import Matcher
from rulemine.core.model import BandRecord, Filter, Profile, Verdict
from rulemine.core.ordinal import natural_order
from rulemine.core.partition import Partition, Placement
from rulemine.core.table import Column, NumberColumn
from rulemine.core.target import Examples
from rulemine.evaluate.contrasts import figures_of, p_differs, verdicts
from rulemine.outcomes import task_of
from rulemine.outcomes.base import Figures, Task
from rulemine.outcomes.tally import Tally

MOST_DRIVERS = 12
# A band with fewer rows is drawn pale, and sets neither a scale nor a column's extremes.
FEWEST_TELLING = 30
_QUANTILES, _MOST_VALUES, _MOST_NUMBERS, _MOST_LETTERED = 5, 7, 12, 25
_LETTER_LEVEL = 0.05
# The strongest columns are picked on a sample, and only they are counted on all the rows.
_ROWS_TO_PICK = 20_000
_ROWS_TO_RECORD, _MOST_RECORDED, _MOST_VALUES_RECORDED, _FEWEST_RECORDED = 50_000, 100, 30, 10


@dataclass(frozen=True)
class DriverBand:
    condition: Condition
    figures: Figures
    # What is tested: the counts of each of the task's measured classes.
    counts: tuple[Counts, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class Driver:
    """`strength` is the share of the outcome's variance that lies between the bands, beyond chance."""

    column: str
    bands: tuple[DriverBand, ...]
    strength: float
    verdict: Verdict


def find_drivers(
    learning: Examples,
    profiles: Sequence[Profile],
    count_by: Callable[[list[list[Filter]]], list[Tally]],
    given: Mapping[str, Sequence[Condition]],
    count_capped: Callable[[list[list[Filter]]], list[Tally]] | None = None,
    every: bool = False,
) -> tuple[Driver, ...]:
    """Return the drivers, strongest first. `given` holds the analyst's bands for some columns.

    The verdicts allow for every column that could have been picked. They and the strengths come from
    `count_capped`, where the outcome has outliers. With `every`, no column is left out, and each shows
    more of its values.
    """
    sample, by_name = (
        learning.take(np.arange(min(len(learning), _ROWS_TO_PICK))),
        {each.name: each for each in profiles},
    )
    banded = {
        name: bands_of(column, by_name[name], given, _MOST_LETTERED if every else _MOST_VALUES)
        for name, column in sample.by_name.items()
    }
    names = sorted(name for name, bands in banded.items() if len(bands) > 1)
    if len(names) > MOST_DRIVERS and not every:
        names = sorted(names, key=lambda name: -_strength(_on_sample(banded[name], sample)))[:MOST_DRIVERS]
    groupings = [[Filter("", band, (by_name[name],)) for band in banded[name]] for name in names]
    tallies = count_by(groupings)
    tested = dict(zip(names, count_capped(groupings) if count_capped else tallies, strict=True))
    # Two bands are one comparison.
    p_values = [
        p_differs(tally, range(size if (size := len(banded[name])) > 2 else 1), in_any_version=True)
        for name, tally in tested.items()
    ]
    drivers, hits = [], task_of(learning.target).measured_classes
    for name, tally, verdict in zip(names, tallies, verdicts(p_values, len(banded)), strict=True):
        bands = (
            DriverBand(
                band, figures_of(tally, cell), tuple(tested[name].in_cells([cell], hit) for hit in hits)
            )
            for cell, band in enumerate(banded[name])
        )
        drivers.append(
            Driver(name, tuple(each for each in bands if each.figures.rows), _strength(tested[name]), verdict)
        )
    return tuple(sorted(drivers, key=lambda each: (-round(each.strength, 12), each.column)))


def bands_of(
    column: Column | None,
    profile: Profile,
    given: Mapping[str, Sequence[Condition]],
    most: int = _MOST_VALUES,
) -> list[Condition]:
    """Return the analyst's bands of a column, or else ours, and its blanks. A constant needs no `column`."""
    if column is None and profile.kind in ("number", "date"):
        return [Range(profile.name, None, profile.high, False, profile.kind == "date")]
    bands = given.get(profile.name) or _bands(column, profile, most, min(most, _MOST_NUMBERS))
    return _with_blanks(bands, profile)


def bands_below(band: DriverBand, driver: Driver, measure: int, task: Task) -> list[int]:
    """Return the places of the bands that are lower by more than chance, corrected for the column's pairs."""
    own, pairs = band.counts[measure], len(driver.bands) * (len(driver.bands) - 1) / 2
    # The files give a campaign's effect with its own sign, whichever way is better.
    step = task.direction if task.measures_effect else 1
    others = enumerate(each.counts[measure] for each in driver.bands)
    return [at for at, other in others if 2 * pairs * task.p_higher(*(own, other)[::step]) <= _LETTER_LEVEL]


def record_bands(sides: Sequence[Examples], profiles: Sequence[Profile]) -> dict[str, tuple[BandRecord, ...]]:
    """The outcome's counts in bands of each column, from the first rows of the learning and held-out ones.

    Dates are left out, since they move with the calendar. A band of a few rows could tell a customer's
    outcome, and joins no record.
    """
    samples = [side.take(np.arange(min(len(side), _ROWS_TO_RECORD))) for side in sides]
    records, learned = {}, samples[0].by_name
    for profile in [each for each in profiles if each.name in learned and each.kind != "date"][
        :_MOST_RECORDED
    ]:
        common = sum(rows >= _FEWEST_RECORDED for rows in profile.values.values())
        bands = _with_blanks(
            _bands(learned[profile.name], profile, min(common + 1, _MOST_VALUES_RECORDED)), profile
        )
        first, *others = (_on_sample(bands, sample) for sample in samples)
        tally = sum(others, first)
        counted = (
            BandRecord(band, tally.in_cells([cell], tally.target.positive)) for cell, band in enumerate(bands)
        )
        if len(kept := tuple(each for each in counted if each.counts.rows >= _FEWEST_RECORDED)) > 1:
            records[profile.name] = kept
    return records


def _bands(
    column: Column | None, profile: Profile, most_values: int = _MOST_VALUES, most_numbers: int = _MOST_VALUES
) -> list[Condition]:
    if not isinstance(column, NumberColumn):
        return _category_bands(profile, most_values)
    if profile.distinct <= most_numbers:
        cuts: Sequence[float] = np.unique(column.ordered)[:-1].tolist()
    else:
        reached = np.cumsum(profile.between_cuts)[:-1] / sum(profile.between_cuts)
        nearest = {
            profile.cuts[np.abs(reached - step / _QUANTILES).argmin()] for step in range(1, _QUANTILES)
        }
        cuts = sorted(nearest if profile.kind == "date" else _rounded(sorted(nearest), profile))
    return [
        Range(profile.name, low, high, False, profile.kind == "date")
        for low, high in pairwise([None, *cuts, None])
    ]


def _rounded(cuts: list[float], profile: Profile) -> list[float]:
    """Return the cuts with the fewest digits that move none over a fifth of the way to a neighbour."""
    edges, rounded = [profile.low or 0.0, *cuts, profile.high or 0.0], []
    for below, cut, above in zip(edges, cuts, edges[2:], strict=False):
        choices = (float(f"{cut:.{digits}g}") for digits in range(1, 18))
        rounded.append(
            next(each for each in choices if -(cut - below) / 5 <= each - cut <= (above - cut) / 5)
        )
    return rounded


def _category_bands(profile: Profile, most: int) -> list[Condition]:
    name, values = profile.name, profile.values
    if order := natural_order(list(values)):
        runs = np.array_split(np.arange(len(order)), min(len(order), most))
        others = [Values(name, tuple(order), True, False)] if profile.unlisted else []
        return [*(Values(name, tuple(order[place] for place in run), False, False) for run in runs), *others]
    commonest = sorted(values, key=lambda value: (-values[value], value))
    if len(commonest) <= most and not profile.unlisted:
        return [Values(name, (value,), False, False) for value in commonest]
    shown = tuple(commonest[: most - 1])
    return [*(Values(name, (value,), False, False) for value in shown), Values(name, shown, True, False)]


def _with_blanks(bands: Sequence[Condition], profile: Profile) -> list[Condition]:
    return [*bands, Blank(profile.name)] if profile.missing else list(bands)


def _on_sample(bands: Sequence[Condition], sample: Examples) -> Tally:
    matcher = Matcher(sample.by_name, len(sample))
    cell_of_row = np.select([matcher.meets(band) for band in bands], range(len(bands)))
    return task_of(sample.target).tally(Placement(Partition.of_size(len(bands)), cell_of_row), sample)


def _strength(tally: Tally) -> float:
    """Eta squared, less what chance gives so many bands. With many classes, it adds up over them."""
    between = total = 0.0
    cells, task = range(len(tally.sums)), task_of(tally.target)
    for hit in task.telling_classes:
        overall, bands = tally.overall(hit), [tally.in_cells([cell], hit) for cell in cells]
        by_chance = (
            (sum(not each.is_empty for each in bands) - 1) / (overall.effective_rows or 1) * overall.variance
        )
        between += (
            sum(each.weight * (each.mean - overall.mean) ** 2 for each in bands) / (overall.weight or 1)
            - by_chance
        )
        total += overall.variance
    return between / total if total else 0.0
