"""Tags, and codes such as -7 among amounts, as yes/no columns of their own, which every learner can test.

A code is a blank in its own column, and so never lies inside a range.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulemine.core.errors import as_flag, quoted
from rulemine.core.model import Indicator, Profile
from rulemine.core.ordinal import is_no_answer
from rulemine.core.privacy import FEWEST_SHARING
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, NumberColumn, Table, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.blanks import with_blanks
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import likeliest_key
from rulemine.table.columns.kind_warnings import special_codes
from rulemine.table.columns.kinds import as_categories
from rulemine.table.columns.parsing import FEW_STRAYS, is_word
from rulemine.table.columns.profiling import read_like
from rulemine.table.columns.tags import brackets_of, count_tags, mark_columns, tag_separator
from rulemine.table.columns.threads import each_column

_MOST_TAGS, _MOST_WORDS = 100, 4

_TAGS = translatable("'{column}' holds lists, so its tags were tested one by one: {count} of {total}.")
_WHOLE_LISTS = translatable("To test each list as a whole, give {option}.")
_CODES = translatable("Read as codes, each a value of its own that lies in no range: {values}, in {columns}.")
_AMOUNTS = translatable("If they are amounts, give {option}.")


def find_marks(table: Table, grid: Grid, settings: TableSettings) -> list[Indicator]:
    """Return the tags and codes of the columns that are learned from."""
    spared = {fold(name) for name in (*settings.roles, *settings.exclude) if name}
    kinds = {fold(name): kind for name, kind in settings.kind.items()}
    strays = {each.column: each.values["count"] for each in table.warnings if each.code == "stray_values"}

    def marks_of(name: str) -> list[Indicator]:
        column, found = table.columns[name], list[Indicator]()
        if isinstance(column, TextColumn) and column.left_out:
            found += _tags(column, table, settings)
        elif isinstance(column, NumberColumn) and kinds.get(fold(name)) != "number":
            found += [Indicator(_source(column), code) for code in special_codes(column)]
            if int(strays.get(name, 0)) > FEW_STRAYS * table.rows:
                found += _words(column, grid, table, settings)
        return [] if any(mark.name in table.columns for mark in found) else found

    names = [
        name for name, column in table.columns.items() if fold(name) not in spared and column.kind != "id"
    ]
    return [mark for marks in each_column(marks_of, names, table.rows) for mark in marks]


def with_marks(table: Table, grid: Grid, settings: TableSettings, marks: Sequence[Indicator]) -> Table:
    """Return the table with a yes/no column for each mark, after the column that it comes from."""
    if not marks:
        return table
    profiles = [Profile(mark.name, "category", 0, 0, 0, mark=mark) for mark in marks]
    made = type_for_model(grid, settings, profiles).columns
    columns: dict[str, Column] = {}
    coded: dict[str, list[Indicator]] = {}
    notes: list[JobWarning] = []
    for name, column in table.columns.items():
        own = [mark for mark in marks if mark.source.name == name]
        if own and isinstance(column, NumberColumn):
            codes = [mark.value for mark in own if mark.source.kind != "category"]
            column = replace(column, special_codes=tuple(mark.value for mark in own))
            column, coded[name] = with_blanks(column, [*column.blank_values, *codes]), own
        elif own and isinstance(column, TextColumn):
            column = replace(column, kind="category", free_text=True, left_out="tags")
            total = len(count_tags(column, own[0].separator, own[0].brackets))
            flag = as_flag("kind", name, "category")
            values: dict[str, str | int] = {"count": len(own), "total": total, "option": flag}
            notes.append(JobWarning("doubtful_kind", _TAGS, values, name, advice=_WHOLE_LISTS))
        columns |= {name: column, **{mark.name: made[mark.name] for mark in own}}
    warnings = (*_other_strays(table.warnings, coded, made), *notes, *_codes_note(coded))
    return replace(table, columns=columns, warnings=warnings)


def _source(column: Column) -> Profile:
    """Return how to read the column that a mark comes from."""
    is_formatted = isinstance(column, NumberColumn) and column.formatted
    found = Profile(column.name, column.kind, 0, 0, 0, formatted=is_formatted)
    return read_like(found, column, value_labels=None)


def _tags(column: TextColumn, table: Table, settings: TableSettings) -> list[Indicator]:
    separator, brackets = tag_separator(column, is_told=True) or "", brackets_of(column)
    tags = count_tags(column, separator, brackets).most_common(_MOST_TAGS)
    marks = [Indicator(_source(column), tag, separator, brackets) for tag, _ in sorted(tags)]
    return _shared(column, marks, table, settings)


def _words(numbers: NumberColumn, grid: Grid, table: Table, settings: TableSettings) -> list[Indicator]:
    """Common words among numbers, such as "never". A minority of "unknown" says no more than a blank."""
    texts = as_categories(grid.frame[numbers.name], numbers.name).column
    assert isinstance(texts, TextColumn)
    rows = np.bincount(texts.codes[numbers.blanks & ~texts.blanks], minlength=len(texts.labels))
    words = [
        texts.labels[code]
        for code in np.argsort(-rows, kind="stable")[:_MOST_WORDS]
        if rows[code] and is_word(texts.labels[code])
    ]
    if all(map(is_no_answer, words)) and rows.sum() <= len(numbers.ordered):
        return []
    source = _source(replace(texts, stored_name=numbers.stored_name))
    return _shared(texts, [Indicator(source, word) for word in sorted(words)], table, settings)


def _shared(
    column: TextColumn, marks: list[Indicator], table: Table, settings: TableSettings
) -> list[Indicator]:
    """Return the marks that enough customers have."""
    named = [each for each in table.columns.values() if fold(each.name) == fold(settings.id or "")]
    key = named[0] if named else likeliest_key(list(table.columns.values()))
    customers = (
        np.arange(table.rows) if key is None else key.codes if isinstance(key, TextColumn) else key.values
    )
    return [
        mark
        for mark, made in zip(marks, mark_columns(column, marks) if marks else (), strict=True)
        if len(np.unique(customers[made.codes == 1])) >= FEWEST_SHARING
    ]


def _other_strays(
    warnings: Sequence[JobWarning], coded: dict[str, list[Indicator]], made: dict[str, Column]
) -> Iterator[JobWarning]:
    """Yield the warnings, where a word that became a code no longer counts as a stray."""
    for each in warnings:
        words = [mark for mark in coded.get(each.column or "", ()) if mark.source.kind == "category"]
        if each.code != "stray_values" or not words:
            yield each
            continue
        columns = (made[mark.name] for mark in words)
        left = int(each.values["count"]) - sum(
            int(c.codes.sum()) for c in columns if isinstance(c, TextColumn)
        )
        if left > 0:
            yield replace(each, values={"count": left}, examples=())


def _codes_note(coded: dict[str, list[Indicator]]) -> list[JobWarning]:
    if not coded:
        return []
    codes = list(dict.fromkeys(mark.value for marks in coded.values() for mark in marks))
    amounts = [name for name, marks in coded.items() if marks[0].source.kind == "number"]
    values = {"values": quoted(codes), "columns": quoted(coded)}
    if amounts:
        values["option"] = as_flag("kind", amounts[0], "number")
    column = next(iter(coded)) if len(coded) == 1 else None
    return [JobWarning("special_codes", _CODES, values, column, advice=_AMOUNTS if amounts else None)]
