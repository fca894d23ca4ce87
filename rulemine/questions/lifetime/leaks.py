"""Columns that give a lifetime away: they grow with it, or say that it has ended."""

import re
from collections.abc import Collection

import numpy as np

from rulemine.core.doubts import Doubt
from rulemine.core.table import Column, Floats, NumberColumn, Table, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.questions.lifetime.clocks import LIFE, Clock, Dates, numbers_in
from rulemine.table.columns.as_of import as_dates
from rulemine.table.columns.identifiers import spaced
from rulemine.table.columns.real_days import real_days
from rulemine.table.prepare.leaks import RESTORE, correlation, quantile_bins
from rulemine.table.prepare.outcome import classes_of
from rulemine.table.prepare.watching import leaving_values

_ROWS_TO_SCREEN, _FEWEST_TO_SCREEN = 20_000, 30
# A column restates the time so far if it accounts for this share of the spread in that time's rank.
_RESTATES = 0.7
# A running total has at least this correlation with the time, and its largest values among the newest
# customers are at most this share of those among the oldest.
_FOLLOWS, _STARTS_LOW = 0.25, 0.4
# As a correlation or a share: all, but for slips in the records.
_NEARLY_ALL, _MOST_STATUSES = 0.97, 10
# A yes that is rare among the newest may be a trait of those who stay. Only a name shows that it came later.
_TAKES_TIME = re.compile(
    r"\b(ever|upgraded|downgraded|renewed|reactivated|alguma vez|já|renovou|fez upgrade)\b"
)
# Yes, no and blank.
_MOST_ANSWERS = 3
_GROWS = translatable("'{column}' grows with a customer's time, and so gives it away. It was left out.")
_UNDATED = translatable(
    "Rows that have left by '{column}', but have no date in '{end}', would count as still there: {count}."
)
_FILL_IN = translatable("Fill in their dates, or give --duration and --target.")


def leaks_in(table: Table, clock: Clock, spared: Collection[str]) -> list[JobWarning]:
    """Return a warning for each column to leave out. `spared` holds folded names."""
    columns = [each for name, each in table.columns.items() if fold(name) not in spared and each.kind != "id"]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~table.columns[LIFE].blanks))[:_ROWS_TO_SCREEN]
    sample = table.take(rows)
    times, has_left = np.divmod(numbers_in(sample, LIFE), 2)
    # Among those who stay, the time also follows whatever changed from one cohort to the next.
    sides = [
        side
        for side in (has_left == 1, has_left == 0)
        if len(np.unique(times[side])) > 2 and side.sum() >= _FEWEST_TO_SCREEN
    ]

    def grows(column: Column) -> bool:
        if isinstance(clock, Dates) and _tells_the_end(column, sample, clock):
            return True
        is_dated = isinstance(clock, Dates) and as_dates(column).kind == "date"
        return (
            bool(sides) and not is_dated and all(_follows(column.take(side), times[side]) for side in sides)
        )

    names = [each.name for each in columns if grows(sample.columns[each.name])]
    found = [JobWarning("leak", _GROWS, column=name, advice=RESTORE) for name in names]
    if isinstance(clock, Dates):
        found += [doubt for each in columns for doubt in _undated_ends(each, table, clock)]
    return found


def _tells_the_end(column: Column, table: Table, clock: Dates) -> bool:
    """Return whether a column dates events after the start, or counts the days since a customer left."""
    starts, ends = (real_days(table.columns[name]) for name in (clock.start, clock.end))
    if as_dates(column).kind == "date":
        waits = real_days(column) - starts
        return bool(2 * (waits > 0).sum() > (~np.isnan(waits)).sum())
    if not isinstance(column, NumberColumn):
        return False
    known = (ends <= clock.as_of) & ~column.blanks
    if known.sum() < _FEWEST_TO_SCREEN:
        return False
    by_start, by_end = (abs(correlation(column.values[known], each[known])) for each in (starts, ends))
    return by_end > max(by_start, _NEARLY_ALL)


def _undated_ends(column: Column, table: Table, clock: Dates) -> list[Doubt]:
    """Return a doubt if this is a status, and says of many rows without an end that they have left."""
    if column.blanks.all():
        return []
    values, places = classes_of(column.take(~column.blanks))
    if len(values) > _MOST_STATUSES:
        return []
    is_gone = np.array(list(map(bool, leaving_values(column.name, values).values())))[places]
    has_end = ~np.isnan(real_days(table.columns[clock.end]))
    dated, undated = ((is_gone & side[~column.blanks]).sum() for side in (has_end, ~has_end))
    if dated < _NEARLY_ALL * has_end.sum() or dated >= _NEARLY_ALL * (dated + undated):
        return []
    return [
        Doubt(
            "undated_ends", _UNDATED, {"end": clock.end, "count": int(undated)}, column.name, advice=_FILL_IN
        )
    ]


def _follows(column: Column, times: Floats) -> bool:
    """Return whether a column restates the time, or starts from nothing and piles up with it."""
    ranks = np.searchsorted(np.sort(times), times) / len(times)
    codes = column.codes + 1 if isinstance(column, TextColumn) else quantile_bins(column.values, 16)
    sizes = np.bincount(codes)
    unexplained = (ranks - (np.bincount(codes, ranks) / np.maximum(sizes, 1))[codes]).var()
    if unexplained * len(ranks) < (1 - _RESTATES) * ranks.var() * (len(ranks) - np.count_nonzero(sizes)):
        return True
    newest, oldest = times <= np.quantile(times, 0.1), times >= np.quantile(times, 0.9)
    if _TAKES_TIME.search(spaced(column.name)) and len(answers := np.unique(codes)) <= _MOST_ANSWERS:
        return any(
            (codes[newest] == each).mean() < _STARTS_LOW * (codes[oldest] == each).mean() for each in answers
        )
    if not isinstance(column, NumberColumn) or (values := np.nan_to_num(column.values)).min() < 0:
        return False
    is_low = np.quantile(values[newest], 0.99) <= _STARTS_LOW * np.quantile(values[oldest], 0.99)
    return bool(is_low and len(np.unique(values)) > 2 and correlation(values, times) >= _FOLLOWS)
