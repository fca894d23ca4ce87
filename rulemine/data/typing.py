"""Cells to typed columns: by what they hold, or by the kinds that a model knows them as."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from rulemine.core.errors import InputError, find_column, quoted, suggest
from rulemine.core.model import Profile
from rulemine.core.notices import Notice, translatable
from rulemine.core.options import Options
from rulemine.core.table import Column, Floats, NumberColumn, Table, TextColumn
from rulemine.core.text import fold
from rulemine.data.categories import TRUTHS, respell, text_column
from rulemine.data.cells import Cells, Series, stored_days, stored_numbers
from rulemine.data.conventions import Conventions
from rulemine.data.dates import days_from_numbers, look_like_serials, read_dates
from rulemine.data.grid import Grid
from rulemine.data.header import tidy
from rulemine.data.identifiers import mark_id, words_of
from rulemine.data.numbers import plain_numbers, read_numbers
from rulemine.data.readings import Reading

_Item = TypeVar("_Item")
_ROWS_WORTH_THREADS = 50_000
_STRAYS = {
    "number": translatable(
        "Cells of '{column}' that are not numbers became blanks: {count}, such as '{example}'."
    ),
    "date": translatable(
        "Cells of '{column}' that are not dates became blanks: {count}, such as '{example}'."
    ),
}


@dataclass(frozen=True)
class _Typed:
    column: Column
    # How many cells could not be read, and one of them.
    strays: int = 0
    example: str = ""
    convention: str | None = None


def type_table(grid: Grid, options: Options) -> Table:
    """Every column, as the kind that `--kind` gives it or else as its values suggest."""
    names = list(grid.frame.columns)
    kinds = {find_column(name, names, "--kind"): kind for name, kind in options.kind.items()}
    if options.id is not None:
        kinds[find_column(options.id, names, "--id")] = "id"
    # A wrong name in these options is reported when the table is prepared.
    excluded = {fold(name) for name in options.exclude}
    never_ids = {fold(name) for name in (*options.include, options.weight) if name}
    conventions = Conventions(grid, options)
    cells = {name: grid.frame[name] for name in names}

    def type_one(name: str) -> _Typed:
        kind = kinds.get(name)
        if kind not in (None, "id"):
            return _as_kind(cells[name], name, kind, conventions)
        try:
            typed = _infer(cells[name], name, conventions)
        except InputError:
            if kind is None and fold(name) not in excluded:
                raise
            typed = _as_text(cells[name], name)
        if kind == "id":
            is_exact = typed.column.kind != "date" and not typed.strays
            column = (typed if is_exact else _as_text(cells[name], name)).column
            return _Typed(replace(column, kind="id"))
        if fold(name) in never_ids:
            return typed
        typed = replace(typed, column=mark_id(typed.column))
        return replace(typed, strays=0) if fold(name) in excluded else typed

    return _table(grid, _each(type_one, names, len(grid.frame)))


def type_for_model(
    grid: Grid, options: Options, needed: Sequence[Profile], optional: Sequence[Profile] = ()
) -> Table:
    """Only the model's columns, under its names and as its kinds. An unreadable optional one is left out."""
    required = {profile.name for profile in needed}
    profiles = {profile.name: profile for profile in (*optional, *needed)}
    found = _find_columns(grid, list(profiles))
    if missing := [profile.name for profile in needed if profile.name not in found]:
        hint = suggest(missing[0], set(grid.frame.columns) - set(found.values()))
        raise InputError(
            f"The rules need {'a column' if len(missing) == 1 else 'columns'} that the table lacks: "
            f"{quoted(missing, len(missing))}. {hint if hint.endswith('?') else 'Add or rename them.'}"
        )
    conventions = Conventions(grid, options)
    cells = {name: grid.frame[own] for name, own in found.items()}

    def type_one(name: str) -> _Typed | None:
        profile = profiles[name]
        try:
            typed = _as_kind(cells[name], name, profile.kind, conventions)
        except InputError:
            if name in required or profile.reason in ("target", "weight"):
                raise
            return None
        if isinstance(typed.column, TextColumn) and profile.values:
            return _Typed(respell(typed.column, list(profile.values)))
        return typed

    return _table(grid, _each(type_one, list(found), len(grid.frame)))


def _find_columns(grid: Grid, names: Sequence[str]) -> dict[str, str]:
    """The table's own name for each of these that it has."""
    own = set(grid.frame.columns)
    keys = {fold(name) for name in own - set(names)}
    return {
        name: name if name in own else find_column(tidy(name), own - set(names), "The model's column")
        for name in names
        if name in own or fold(tidy(name)) in keys
    }


def _each(type_one: Callable[[str], _Item], names: Sequence[str], rows: int) -> list[_Item]:
    if rows < _ROWS_WORTH_THREADS:
        return [type_one(name) for name in names]
    # Arrow and NumPy do this work outside Python's lock.
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(type_one, names))


def _table(grid: Grid, results: Sequence[_Typed | None]) -> Table:
    typed = [each for each in results if each is not None]
    notices = [
        Notice(
            "stray_values", _STRAYS[kind], {"count": each.strays, "example": each.example}, each.column.name
        )
        for each in typed
        if each.strays and (kind := each.column.kind) in _STRAYS
    ]
    conventions = dict(grid.conventions)
    for kind, heading in (("number", "decimal"), ("date", "dates")):
        if used := sorted(
            {each.convention for each in typed if each.convention and each.column.kind == kind}
        ):
            conventions[heading] = " and ".join({".": "point", ",": "comma"}.get(each, each) for each in used)
    columns = {each.column.name: each.column for each in typed}
    return Table(grid.name, len(grid.frame), columns, (*grid.notices, *notices), conventions)


def _infer(column: Series, name: str, conventions: Conventions) -> _Typed:
    typed = _without_parsing(column, name)
    if typed is None:
        cells = Cells.of(column)
        reading = read_numbers(cells, name)
        if not (reading and reading.fits()):
            reading = read_dates(cells)
        if not (reading and reading.fits()):
            return _Typed(text_column(cells, name))
        typed = _settled(reading, name, conventions)
    found = typed.column
    assert isinstance(found, NumberColumn)
    if np.isnan(found.values[0]) and not typed.strays and found.blanks.all():
        # An empty column has the same kind whatever type its source gave it.
        return _Typed(TextColumn(name, np.full(len(column), -1, dtype=np.int32), ()))
    if found.kind == "number" and look_like_serials(found.values, set(words_of(name))):
        return _Typed(
            NumberColumn(name, days_from_numbers(found.values), "date"), typed.strays, typed.example
        )
    return typed


def _as_kind(column: Series, name: str, kind: str | None, conventions: Conventions) -> _Typed:
    if kind in ("category", "id"):
        text = _as_text(column, name).column
        return _Typed(replace(text, kind="id") if kind == "id" else text)
    typed = _without_parsing(column, name)
    if typed is None or typed.column.kind != kind:
        cells = Cells.of(column)
        reading = _number_reading(cells, name) if kind == "number" else _date_reading(cells, name)
        typed = _settled(reading, name, conventions)
    assert isinstance(typed.column, NumberColumn)
    if typed.strays > 3 and typed.strays > np.count_nonzero(~typed.column.blanks):
        raise InputError(
            f"The column '{name}' should hold {kind}s, but most of its cells do not, such as '{typed.example}'. "
            "Check that it is the right column."
        )
    return typed


def _number_reading(cells: Cells, name: str) -> Reading:
    """Numbers, where TRUE and FALSE are 1 and 0."""
    reading = read_numbers(cells, name) or _unreadable("number", cells, ".", ",")
    for word, value in TRUTHS.items() if reading.strays().any() else ():
        for values in reading.values.values():
            values[cells.matching(f"(?i)^{word}$")] = value
    return replace(reading)


def _date_reading(cells: Cells, name: str) -> Reading:
    """Dates, among which a number is Excel's count of days or digits such as 20240131."""
    reading = read_dates(cells) or _unreadable("date", cells, "day first", "month first")
    if reading.strays().any() and (numbers := read_numbers(cells, name)):
        days = days_from_numbers(
            np.where(np.isnan(numbers.values["."]), numbers.values[","], numbers.values["."])
        )
        return replace(reading, values={key: np.fmax(values, days) for key, values in reading.values.items()})
    return reading


def _unreadable(kind: str, cells: Cells, *conventions: str) -> Reading:
    values = {convention: np.full(len(cells.texts), np.nan) for convention in conventions}
    return Reading("number" if kind == "number" else "date", cells, values)


def _as_text(column: Series, name: str) -> _Typed:
    return _Typed(text_column(Cells.of(column), name))


def _without_parsing(column: Series, name: str) -> _Typed | None:
    if (days := stored_days(column)) is not None:
        return _Typed(NumberColumn(name, days, "date"))
    if (values := stored_numbers(column)) is not None:
        return _finite(values, name, None)
    plain = plain_numbers(column)
    return _finite(plain[0], name, plain[1]) if plain else None


def _finite(values: Floats, name: str, mark: str | None) -> _Typed:
    infinite = np.isinf(values)
    if not infinite.any():
        return _Typed(NumberColumn(name, values), convention=mark)
    column = NumberColumn(name, np.where(infinite, np.nan, values))
    return _Typed(column, int(infinite.sum()), str(values[infinite].max()), mark)


def _settled(reading: Reading, name: str, conventions: Conventions) -> _Typed:
    convention = conventions.settle(reading, name)
    key = convention or next(iter(reading.values))
    cells, strays = reading.cells, reading.strays(key)
    column = NumberColumn(name, cells.spread(reading.values[key]), reading.kind)
    example = cells.example(strays) if strays.any() else ""
    return _Typed(column, int(cells.counts[strays].sum()), example, convention)
