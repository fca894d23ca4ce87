"""An interval as DuckDB and PostgreSQL write it, such as `1 mon 2 days 03:00:00`, as a number of days."""

import re

import numpy as np
import pandas as pd

from rulemine.table.columns.cells import Cells, Series, stored_numbers

_INTERVAL = re.compile(
    r"(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mon(?:th)?s? ?)?(?:([-+]?\d+) days? ?)?"
    r"(?:([-+]?)(\d+):(\d\d):(\d\d(?:\.\d+)?))?"
)
_DAY = 86_400


def intervals_as_days(column: Series) -> Series:
    """The cells with a number for each interval. As in those databases, a month is 30 days, a year 365.25."""
    if stored_numbers(column) is not None:
        return column
    cells = Cells.of(column)
    days = cells.spread(np.array([_days(text) for text in cells.texts.to_pylist()], dtype=float))
    if (others := np.isnan(days)).all():
        return column
    return pd.Series(days, index=column.index).astype(object).mask(others, column.astype(object))


def _days(text: str) -> float:
    if not text or not (found := _INTERVAL.fullmatch(text)):
        return np.nan
    years, months, days, sign, hours, minutes, seconds = found.groups("0")
    calendar = (int(years) * 365.25 + int(months) * 30 + int(days)) * _DAY
    clock = (int(hours) * 3_600 + int(minutes) * 60) * 10**6 + round(float(seconds) * 10**6)
    return (int(calendar) * 10**6 + (-clock if sign == "-" else clock)) / (_DAY * 10**6)
