"""The century of a birth date that is written with a two-digit year."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from rulemine.core.model import Profile
from rulemine.core.table import Column, Floats, NumberColumn, date_to_day, day_to_date
from rulemine.core.warnings import JobWarning, translatable
from rulemine.schema.cells import Cells, Series
from rulemine.schema.identifiers import spaced
from rulemine.schema.spellings import with_spellings

BIRTH = re.compile(r"birth|\b(dob|d o b|born|nasc|nascimento|nacimiento)\b")
_1930, _2000 = date_to_day(date(1930, 1, 1)), date_to_day(date(2000, 1, 1))
_CENTURY, _FIVE_YEARS = 36_525, 1_826


def with_past_births(column: Column, cells: Series, known: Profile | None = None) -> Column:
    """Births with a two-digit year moved back a century, where the column reaches into the 1920s.

    A later table follows the range that its model `known` learned, so a row scores alike in any company.
    """
    if not _holds_births(column) or (known and "short birth year" not in known.spellings):
        return column
    assert isinstance(column, NumberColumn)
    days = column.values
    if known and known.low is not None and known.high is not None:
        last = max((known.high + known.low + _CENTURY) / 2, known.high) if known.low < _1930 else np.inf
    else:
        last = _last_birth(days)
    if not (late := days > max(last, _2000 - 1)).any():
        return _noted(column)
    texts = Cells.of(cells)
    late &= texts.spread((~texts.matching(r"\d{4}")).astype(float)) == 1
    moved = days.copy()
    earlier = pd.to_datetime(days[late], unit="D") - pd.DateOffset(years=100)
    moved[late] = earlier.to_numpy().astype("datetime64[D]").astype(float)
    return _noted(replace(column, values=moved))


def _noted(births: NumberColumn) -> Column:
    """Births before 1930 are what a table with two-digit years would get wrong."""
    return with_spellings(births, ["short birth year"]) if (births.values < _1930).any() else births


def future_births(column: Column) -> JobWarning | None:
    if not _holds_births(column):
        return None
    assert isinstance(column, NumberColumn)
    # Later days than these are placeholders, which have their own warning.
    days = column.values[
        (column.values > date_to_day(date.today())) & (column.values < _2000 + 0.99 * _CENTURY)
    ]
    if not len(days):
        return None
    template = translatable("Births in '{column}' that lie in the future: {count}.")
    examples = (day_to_date(days[0]).isoformat(),)
    advice = translatable("Write each year in full and in its right century, or give --exclude.")
    return JobWarning(
        "doubtful_kind", template, {"count": len(days)}, column.name, advice=advice, examples=examples
    )


def _holds_births(column: Column) -> bool:
    return column.kind == "date" and bool(BIRTH.search(spaced(column.name)))


def _last_birth(days: Floats) -> float:
    """If some births lie in the future, so do their neighbours, back to the last five years without any."""
    today = date_to_day(date.today())
    distinct = np.unique(days[days < _1930 + _CENTURY])
    if not len(distinct) or distinct[-1] <= today:
        return np.inf
    before_gaps = distinct[:-1][(np.diff(distinct) > _FIVE_YEARS) & (distinct[1:] >= _2000)]
    return float(min(before_gaps[-1], today)) if len(before_gaps) else today
