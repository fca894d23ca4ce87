"""Dates as people write them, as days since 1970-01-01. The time of day is dropped."""

import re
from collections.abc import Callable, Container
from datetime import date

import numpy as np
import pyarrow.compute as pc

from rulemine.core.model import TEXT_SPELLINGS, Spelling
from rulemine.core.table import Floats, Mask
from rulemine.core.warnings import translatable
from rulemine.table.columns.cells import Cells
from rulemine.table.columns.months import WORDED_DATE, in_english
from rulemine.table.columns.parsing import Parse

DAY_FIRST, MONTH_FIRST = translatable("day first"), translatable("month first")

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
MONTHS = {"sept": 9, "marco": 3} | {
    spelling: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3])
}
_TIME = (
    r"(t|,? (at |às )?)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?"
    r" ?(z|utc|gmt|[a-z]{2,3}t)? ?([-+]\d\d(:?\d\d)?)?$"
)
# As in GMT+2.
_TIME_WITH_SHORT_OFFSET = _TIME.replace(r"[-+]\d\d", r"[-+]\d")
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun|seg|ter|qua|qui|sex|sáb|dom)[a-zç-]*\.?,? +"
_PARTS = {
    "year": r"(?P<year>\d{4})",
    "any_year": r"(?P<year>\d{4}|\d\d)",
    "month": r"(?P<month>\d\d?)",
    "day": r"(?P<day>\d\d?)(?:st|nd|rd|th|º)?",
    "name": rf"(?P<month>{'|'.join(MONTHS)})\.?",
    "gap": r"(?: de | of |, ?|[-/. ])",
}
# `first` and `second` are the day and the month, in an order yet to be settled.
_FORMS = [
    re.compile(form.format(**_PARTS))
    for form in (
        r"{year}[-/.]{month}[-/.]{day}",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{any_year}",
        r"(?P<first>\d\d?)\.(?P<second>\d\d?)\.{year}",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.{any_year}",
        r"{day}{gap}?{name}{gap}?{any_year}",
        r"{name}{gap}{day}{gap}{any_year}",
        r"{year}{gap}{name}{gap}{day}",
        r"{name}{gap}{year}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d)/(?P<year>(?:19|20)\d\d)",
    )
]
_SHORT_MONTH = re.compile(r"{name}[-/ ]'?(?P<year>\d\d)".format(**_PARTS))
# So many numbers in a row are more likely a month's days than years.
_MOST_YEARS, _FEWEST_MONTHS = 25, 6
_LOOK = re.compile(rf"(?i)\d[-/.]\d\d?[-/.]\d|^\d+[-/]\d+$|(?<![a-z])({'|'.join(MONTHS)})(?![a-z]).*\d")
_LONGEST = 80
_EPOCH = date(1970, 1, 1).toordinal()
# Excel's number for 1970-01-01.
_SERIAL_EPOCH = 25_569
# Seconds, milliseconds and microseconds.
_UNIX_UNITS = (1, 1e3, 1e6)
_REWORDINGS: dict[Spelling, Callable[[str], str]] = {
    "worded date": in_english,
    "short month": lambda text: _SHORT_MONTH.sub(r"1 \g<month> \g<year>", text, count=1),
}


def read_dates(cells: Cells, spellings: Container[Spelling] = TEXT_SPELLINGS) -> Parse | None:
    may_be_worded = "worded date" in spellings and cells.any_look_like(WORDED_DATE)
    if not may_be_worded and not cells.any_look_like(_LOOK):
        return None
    texts = pc.replace_substring_regex(pc.utf8_lower(cells.texts), r"[ \x{a0}\x{202f}]+", " ")
    # Without their times, a million time stamps are a few thousand days.
    texts = pc.replace_substring_regex(texts, f"{_TIME}|{_WEEKDAY}", "")
    # Notes may mention a month, and each would then be tried in Python.
    days = pc.if_else(pc.greater(pc.utf8_length(texts), _LONGEST), "", texts).dictionary_encode()
    used: tuple[Spelling, ...] = ()
    if "short offset" in spellings:
        bare = pc.replace_substring_regex(days.dictionary, _TIME_WITH_SHORT_OFFSET, "")
        if not bare.equals(days.dictionary):
            days, used = bare.take(days.indices).dictionary_encode(), ("short offset",)
    distinct = days.dictionary.to_pylist()
    both = np.array(list(map(_parse, distinct)))
    # A model knows how its column is spelled. Otherwise the column must show that Jan-23 is no day.
    is_clear = spellings != TEXT_SPELLINGS or _shows_years(distinct)
    for spelling, reworded in _REWORDINGS.items():
        applies = spelling in spellings and (is_clear or spelling != "short month")
        for place in np.flatnonzero(np.isnan(both).all(axis=1)) if applies else ():
            both[place] = _parse(reworded(distinct[place]))
            if spelling not in used and not np.isnan(both[place, 0]):
                used += (spelling,)
    both = both[days.indices.to_numpy()]
    # Nobody puts the month first between dots.
    hint = DAY_FIRST if cells.matching(r"^\d\d?\.\d\d?\.").any() else None
    return Parse("date", cells, {DAY_FIRST: both[:, 0], MONTH_FIRST: both[:, 1]}, hint, spellings=used)


def _shows_years(texts: list[str]) -> bool:
    """Return whether the numbers in texts such as Jan-23 are plainly years: no days, or a few in a row."""
    found = list(filter(None, map(_SHORT_MONTH.fullmatch, texts)))
    months, years = {each["month"] for each in found}, {int(each["year"]) for each in found}
    if len(months) < _FEWEST_MONTHS:
        return False
    return max(years) > 31 or 1 < len(years) == max(years) - min(years) + 1 <= _MOST_YEARS


def number_spellings(values: Floats, spellings: Container[Spelling] = TEXT_SPELLINGS) -> dict[Spelling, Mask]:
    """For each of these spellings that is among numbers which are known to be dates, where it is."""
    is_unix = np.asarray(np.any([_is_unix(values, unit) for unit in _UNIX_UNITS], axis=0))
    is_hour = is_unix & False
    if "packed hour" in spellings and is_unix.any():
        # As large as Unix times, of which hardly any would read as a day and an hour.
        is_hour = ~np.isnan(packed_hours(values))
        is_hour &= "unix time" not in spellings or is_hour.sum() >= 0.99 * is_unix.sum()
    found: dict[Spelling, Mask] = {
        "unix time": is_unix & ~is_hour.any(),
        "packed hour": is_hour,
        "packed month": (values >= 1900_01) & (values < 2100_01),
        "packed time": (values >= 1900e10) & (values < 2100e10),
    }
    return {spelling: places for spelling, places in found.items() if spelling in spellings and places.any()}


def packed_hours(values: Floats) -> Floats:
    """Return the days of digits such as 2024013109 and 202401310930. Others are NaN."""
    hours = np.where(values >= 1e11, values // 100, values)
    is_valid = (hours >= 1990e6) & (hours < 2100e6) & (hours % 100 < 24) & (values % 1 == 0)
    return _packed_days(np.where(is_valid, hours // 100, np.nan))


def _is_unix(values: Floats, unit: float) -> Mask:
    return (values >= 1e8 * unit) & (values < 5e9 * unit)


def days_from_numbers(values: Floats, spellings: Container[Spelling] = TEXT_SPELLINGS) -> Floats:
    """Numbers known to be dates, whose size tells how they are written. Others are NaN.

    They are Excel's day numbers or digits such as 20240131 and, if among `spellings`, Unix times (by the day
    in UTC) or digits such as 202401, 2024013109 and 20240131093000.
    """
    days = np.where((values >= 61) & (values < 150_000), np.floor(values) - _SERIAL_EPOCH, np.nan)
    found = number_spellings(values, spellings)
    for unit in _UNIX_UNITS if "unix time" in found else ():
        is_unix = _is_unix(values, unit)
        days[is_unix] = values[is_unix] // (86_400 * unit)
    digits = np.where(found.get("packed month", False), values * 100 + 1, values)
    digits = np.where(found.get("packed time", False), values // 1e6, digits)
    return np.fmax(days, packed_hours(values) if "packed hour" in found else _packed_days(digits))


def _packed_days(digits: Floats) -> Floats:
    days = np.full(len(digits), np.nan)
    packed = (digits >= 1000_01_01) & (digits <= 9999_12_31)
    distinct, places = np.unique(digits[packed].astype(int), return_inverse=True)
    days[packed] = np.array([_day(each // 10_000, each // 100 % 100, each % 100) for each in distinct])[
        places
    ]
    return days


def _parse(text: str) -> tuple[float, float]:
    """Return the day if the day comes first, and if the month does."""
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if found is None:
        return np.nan, np.nan
    part = {key: MONTHS.get(text) or int(text) for key, text in found.groupdict().items()}
    year = part["year"]
    if len(found["year"]) == 2:
        # As Excel has it.
        year += 2000 if year < 30 else 1900
    if "first" in part:
        return _day(year, part["second"], part["first"]), _day(year, part["first"], part["second"])
    day = _day(year, part["month"], part.get("day", 1))
    return day, day


def _day(year: int, month: int, day: int) -> float:
    try:
        return float(date(year, month, day).toordinal() - _EPOCH)
    except ValueError:
        return np.nan
