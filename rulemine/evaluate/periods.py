"""Time in an evaluation: the periods that were learned from and checked on, and trends over a date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.core.conditions import Range
from rulemine.core.counts import Counts
from rulemine.core.model import Filter, Profile
from rulemine.core.warnings import JobWarning, translatable
from rulemine.evaluate.change import OVERALL_LEVEL, Shift, rate_shifts
from rulemine.evaluate.drivers import Driver
from rulemine.outcomes import Task
from rulemine.outcomes.performance import Performance
from rulemine.table.columns.date_names import may_date_rows

# How steadily the bands of a date must rise or fall, as a correlation.
_STEADY = 0.7

_SHIFT = translatable(
    "The overall figure really differs between the period learned from and the one checked on. Trust the "
    "order of the groups more than their level."
)
_TREND = translatable(
    "The outcome rises or falls over '{column}', so rows picked at random may flatter the rules."
)
_CHECK_LATER = translatable(
    "If it says when each row was recorded, check on the latest rows with --holdout-by."
)


@dataclass(frozen=True)
class Periods:
    """Where the held-out rows are the latest ones. Days are counted from 1970-01-01."""

    # The held-out rows, as a condition on their date.
    checked: Range
    # The overall figure on the learning rows, and then on the held-out ones.
    overall: Shift
    # For an order log: its first and last day, the cut-offs with the checking one last, and how the usual
    # RFM score ranks the held-out customers.
    log_days: tuple[int, int] | None = None
    cutoffs: tuple[int, ...] = ()
    rfm: Performance | None = None


def periods_of(latest: Filter, task: Task, learning: Counts, unseen: Counts) -> Periods:
    assert isinstance(latest.predicate, Range)
    return Periods(latest.predicate, rate_shifts([learning], [unseen], task.p_higher, OVERALL_LEVEL)[0])


def time_warnings(
    periods: Periods | None, drivers: Sequence[Driver], profiles: Sequence[Profile]
) -> Iterator[JobWarning]:
    if periods:
        yield from [JobWarning("period_shift", _SHIFT)] * periods.overall.moved
        return
    dates = {each.name for each in profiles if each.kind == "date" or each.days_before is not None}
    dates = set(filter(may_date_rows, dates))
    for driver in [each for each in drivers if each.column in dates and each.verdict == "solid"]:
        rates = [band.figures.rate or 0.0 for band in driver.bands if isinstance(band.condition, Range)]
        if len(set(rates)) > 1 and abs(np.corrcoef(rates, range(len(rates)))[0, 1]) >= _STEADY:
            yield JobWarning("trend", _TREND, column=driver.column, advice=_CHECK_LATER)
