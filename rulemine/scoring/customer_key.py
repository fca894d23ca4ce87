"""Which column tells the customers of a table to score apart."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column
from rulemine.core.text import fold
from rulemine.core.warnings import translatable
from rulemine.table.columns.columns import type_table
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import (
    likeliest_key,
    may_hide_key,
    named_as_key,
    names_a_customer,
    repeats_of,
)
from rulemine.table.prepare.keys import find_key

_ROWS_TO_FIND_KEY = 10_000
# A column that is named for customers tells them apart if it has a value for every so many rows.
_MOST_ROWS_EACH, _FEWEST_CUSTOMERS = 50, 20
_UNLIKE = translatable("Rows that share a value of '{column}' look like different customers.")
_BY_KEY, _BY_OTHER = translatable("List each '{column}' once"), translatable("List each '{other}' once")


def key_of(
    grid: Grid, settings: TableSettings, remembered: str | None, is_list: bool
) -> tuple[str | None, list[Doubt]]:
    """Return the user's key, the model's or a found one, and any doubt. Only a list looks beyond names."""
    names = list(grid.frame.columns)
    if settings.id is not None:
        return find_column(settings.id, names, option("id")), []
    if own := next((name for name in names if remembered and fold(name) == fold(remembered)), None):
        return own, []
    top = replace(grid, frame=grid.frame.iloc[:_ROWS_TO_FIND_KEY])
    named = _typed(top, filter(names_a_customer, names))
    fewest = max(_FEWEST_CUSTOMERS, len(top.frame) / _MOST_ROWS_EACH)
    hidden = [replace(each, kind="id") for each in named if may_hide_key(each, fewest)]
    key = likeliest_key(named) or likeliest_key(hidden)
    if key and not (is_list and len(repeats_of(key))):
        return key.name, []
    found = find_key(_typed(top, names if is_list else filter(named_as_key, names))).column
    # A postcode may be nearly unique, and still its repeats are different people.
    other = found.name if found and (not len(repeats_of(found)) or may_hide_key(found, 2)) else None
    if key is None or key.name == other:
        return other, []
    answers = Answer(_BY_KEY, "id", (key.name,)), *([Answer(_BY_OTHER, "id", (other,))] if other else ())
    return key.name, [Doubt("repeated_ids", _UNLIKE, {"other": other or ""}, key.name, answers=answers)]


def _typed(grid: Grid, names: Iterable[str]) -> list[Column]:
    columns = []
    for name in names:
        with suppress(InputError):
            columns.append(type_table(replace(grid, frame=grid.frame[[name]]), TableSettings()).columns[name])
    return columns
