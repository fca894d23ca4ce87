"""Cells to typed columns: by what they hold, or by the kinds that a model knows them as."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd

from rulemine.core.errors import InputError, find_column, option, quoted, suggest
from rulemine.core.model import Mark, Profile
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, NumberColumn, Table, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.schema.answers import without_unknowns
from rulemine.schema.as_of import as_dates, as_days, as_stored, given_day
from rulemine.schema.births import future_births, with_future_years, with_past_births
from rulemine.schema.blanks import (
    blanks_around_fill,
    canonical,
    given_fill,
    unmatched,
    with_blanks,
    with_fill,
    without_words,
)
from rulemine.schema.categories import respell, similar_values, unread_values
from rulemine.schema.cells import Series
from rulemine.schema.conventions import Conventions
from rulemine.schema.doubts import doubtful_kind, half_swapped, read_as_codes, year_first
from rulemine.schema.durations import as_minutes, holds_durations
from rulemine.schema.grid import Grid, tidy
from rulemine.schema.identifiers import mark_id
from rulemine.schema.intervals import intervals_as_days
from rulemine.schema.key_case import with_case
from rulemine.schema.kinds import TypedColumn, as_categories, as_kind, infer
from rulemine.schema.meanings import code_certainty, code_digits
from rulemine.schema.outcome_cells import as_outcome, is_worth, with_points, without_codes
from rulemine.schema.spellings import spellings_of, with_spellings
from rulemine.schema.tags import mark_columns, tag_separator
from rulemine.schema.threads import each_column
from rulemine.schema.value_labels import as_learned, told_by_label, with_value_labels

_GLANCE, _FEWEST_IN_A_DATE = 200, 10_000
_STRAYS = {
    "number": translatable("Cells of '{column}' that are not numbers became blanks: {count}."),
    "date": translatable("Cells of '{column}' that are not dates became blanks: {count}."),
}


def type_table(grid: Grid, settings: TableSettings, only: Sequence[str] = ()) -> Table:
    """Every column, or `only` these, as the kind that `--kind` gives it or else as its values suggest."""
    names, settings = list(grid.frame.columns), told_by_label(settings, grid.value_labels)
    kinds = {find_column(name, names, option("kind")): kind for name, kind in settings.kind.items()}
    for name in [name for name, kind in kinds.items() if kind == "nps"]:
        if fold(name) != fold(settings.target or name):
            raise InputError(f"{option('kind', name, 'nps')} is for the target only. Remove it.")
        kinds[name] = "number"
    if tagged := [n for n in kinds if kinds[n] == "tags" and fold(n) == fold(settings.target or "")]:
        raise InputError(f"{option('kind', tagged[0], 'tags')} is not for the target. Remove it.")
    if settings.id is not None:
        kinds[find_column(settings.id, names, option("id"))] = "id"
    # A wrong name in these options is reported when the table is prepared.
    excluded = {fold(name) for name in settings.exclude}
    never_ids = {fold(name) for name in (*settings.include, settings.weight) if name}
    conventions = Conventions(grid, settings)
    blanks: dict[str, list[str]] = {}
    for name, value in settings.blank:
        blanks.setdefault(find_column(name, names, option("blank")), []).append(value)
    cells = {name: without_words(grid.frame[name], blanks.get(name, ())) for name in names}
    for name, _ in settings.fill:
        find_column(name, names, option("fill"))
    for name in [
        name for name in kinds if kinds[name] == "number" and fold(name) == fold(settings.target or "")
    ]:
        cells[name] = with_points(cells[name])

    def type_one(name: str) -> TypedColumn:
        kind = kinds.get(name)
        if kind == "tags":
            return as_categories(cells[name], name)
        if kind == "number" and holds_durations(cells[name], is_told=True):
            return _as_durations(cells[name], name, conventions)
        if kind not in (None, "id"):
            return as_kind(cells[name], name, kind, conventions)
        try:
            typed = infer(cells[name], name, conventions)
        except InputError:
            # A postcode such as 60,601 needs no decimal mark.
            if kind is None and fold(name) not in excluded and code_digits(name) is None:
                raise
            typed = as_categories(cells[name], name)
        if kind == "id":
            is_exact = typed.column.kind != "date" and not typed.strays
            column = (typed if is_exact else as_categories(cells[name], name)).column
            return TypedColumn(replace(column, kind="id"))
        if _may_hold_times(typed.column) and holds_durations(cells[name], is_told=False):
            typed = _as_durations(cells[name], name, conventions)
        return replace(typed, strays=0) if fold(name) in excluded - never_ids else typed

    def type_and_check(name: str) -> TypedColumn:
        typed = type_one(name)
        unused = unmatched(blanks.get(name, ()), grid.frame[name], typed.column, typed.convention)
        typed = _blanked(typed, cells[name], blanks.get(name, ()))
        if name in grid.intervals:
            typed = replace(typed, column=with_spellings(typed.column, ["interval"]))
        is_target = settings.target is not None and fold(name) == fold(settings.target)
        if not is_target and (lists := _as_lists(typed.column, kinds.get(name))):
            typed = replace(typed, column=lists)
        elif name not in kinds and fold(name) != fold(settings.weight or ""):
            is_measure = is_target or bool({"interval", "duration"} & set(spellings_of(typed.column)))
            keyed = typed if is_measure else _with_codes(typed, cells[name], blanks.get(name, ()))
            typed = replace(keyed, column=keyed.column if fold(name) in never_ids else mark_id(keyed.column))
        if is_target:
            typed = as_outcome(typed, cells[name], settings)
        elif is_worth(name, settings):
            typed = without_codes(typed, settings)
        typed = _finished(typed, cells[name], settings)
        if fold(name) in excluded:
            return typed if is_worth(name, settings) else replace(typed, warnings=tuple(unused))
        column, doubts = typed.column, [*typed.warnings, *unused, *_date_doubts(typed.column, cells[name])]
        if typed.may_be and isinstance(column, NumberColumn) and column.kind == "number" and not is_target:
            doubts.append(doubtful_kind(column, typed.may_be))
        return replace(typed, warnings=tuple(doubts))

    table = _table(grid, each_column(type_and_check, only or names, len(grid.frame)))
    table = with_value_labels(table, grid)
    wanted = [column for name, column in table.columns.items() if fold(name) not in excluded]
    doubts = [
        *(
            similar_values(each)
            for each in wanted
            if not each.left_out and fold(each.name) != fold(settings.target or "")
        ),
        *(unread_values(each) for each in wanted if each.name not in kinds),
    ]
    return replace(table, warnings=(*table.warnings, *filter(None, doubts)))


def type_for_model(
    grid: Grid, settings: TableSettings, needed: Sequence[Profile], optional: Sequence[Profile] = ()
) -> Table:
    """Only the model's columns, under its names and as its kinds. An unreadable optional one is left out.

    Days count from the date in `settings`, which `dating.dated` settles, or else from the model's own.
    """
    marked = [each for each in {each.name: each for each in (*optional, *needed)}.values() if each.mark]
    required = dict.fromkeys(profile.source.name for profile in needed)
    profiles = {profile.name: profile for profile in (*optional, *needed) if not profile.mark}
    present = _find_columns(grid, list(dict.fromkeys([*profiles, *(each.source.name for each in marked)])))
    found = {name: own for name, own in present.items() if name in profiles}
    if missing := [name for name in required if name not in present]:
        hint = suggest(missing[0], set(grid.frame.columns) - set(present.values()))
        raise InputError(
            f"The rules need {'a column' if len(missing) == 1 else 'columns'} that the table lacks: "
            f"{quoted(missing, len(missing))}. {hint if hint.endswith('?') else 'Add or rename them.'} "
            f"Columns of a second table need {option('join', 'FILE')} again."
        )
    settings = told_by_label(settings, {name: profiles[name].value_labels for name in found})
    conventions = Conventions(grid, settings)
    blanks = {name: [value for each, value in settings.blank if fold(each) == fold(name)] for name in found}
    words = {name: [code for code in profiles[name].special_codes if code[0].isalpha()] for name in found}
    cells = {
        name: without_words(as_learned(grid, own, profiles[name]), blanks[name] + words[name])
        for name, own in found.items()
    }
    cells |= {name: as_minutes(cells[name]) for name in found if "duration" in profiles[name].spellings}
    cells |= {
        name: intervals_as_days(cells[name]) for name in found if "interval" in profiles[name].spellings
    }

    cells |= {
        name: with_points(cells[name])
        for name in found
        if (profiles[name].reason, profiles[name].kind) == ("target", "number")
    }

    def type_one(name: str) -> TypedColumn | None:
        profile, made_on = as_stored(profiles[name]), profiles[name].days_before
        try:
            if made_on is not None:
                _refuse_days(cells[name], name)
            typed = as_kind(cells[name], name, profile.kind, conventions, profile.spellings)
        except InputError:
            if name in required or profile.reason in ("target", "weight"):
                raise
            return None
        typed = _blanked(typed, cells[name], blanks[name], profile)
        labelled = replace(typed.column, value_labels=profile.value_labels)
        typed = replace(typed, column=with_spellings(labelled, profile.spellings))
        if isinstance(typed.column, NumberColumn):
            typed = replace(typed, column=replace(typed.column, special_codes=profile.special_codes))
        if profile.reason == "target":
            typed = replace(typed, column=without_unknowns(typed.column, profile.values))
        typed = _finished(typed, cells[name], settings, profile.fill)
        if codes := blanks_around_fill(profile)[1]:
            typed = replace(typed, column=with_blanks(typed.column, [*typed.column.blank_values, *codes]))
        if isinstance(typed.column, TextColumn) and profile.values:
            has_codes = "formatted code" in profile.spellings
            return TypedColumn(respell(typed.column, list(profile.values), has_codes))
        typed = replace(typed, warnings=tuple(_date_doubts(typed.column, cells[name])))
        if made_on is None:
            return typed
        day = given_day(settings)
        return replace(typed, column=as_days(typed.column, made_on if day is None else day))

    table = _table(grid, each_column(type_one, list(found), len(grid.frame)))
    marks = [each.mark for each in marked if each.mark and each.source.name in present]
    return replace(table, columns=table.columns | _marked(grid, settings, marks, required))


def _marked(
    grid: Grid, settings: TableSettings, marks: Sequence[Mark], required: Container[str]
) -> dict[str, Column]:
    """The yes/no columns of tags and codes. Their source is read once, and with its codes in place."""
    columns: dict[str, Column] = {}
    for (name, _), group in groupby(marks, lambda mark: (mark.source.name, mark.source.kind)):
        own = list(group)
        needed = [own[0].source] * (name in required)
        for source in type_for_model(grid, settings, needed, [own[0].source]).columns.values():
            columns |= {each.name: each for each in mark_columns(source, own)}
    return columns


def _may_hold_times(column: Column) -> bool:
    labels = column.labels if isinstance(column, TextColumn) else ()
    return any(":" in label for label in labels[:: len(labels) // _GLANCE + 1])


def _as_durations(cells: Series, name: str, conventions: Conventions) -> TypedColumn:
    typed = as_kind(as_minutes(cells), name, "number", conventions)
    return replace(typed, column=with_spellings(typed.column, ["duration"]))


def _as_lists(column: Column, kind: str | None) -> TextColumn | None:
    """The column as lists of tags, if it is said to hold them or plainly does. They are never a key."""
    if not isinstance(column, TextColumn) or not (kind == "tags" or (kind is None and tag_separator(column))):
        return None
    return replace(column, free_text=True, left_out="tags")


def _refuse_days(cells: Series, name: str) -> None:
    """Counts of days would pass for Excel's dates of the early 1900s."""
    numbers = pd.to_numeric(cells.dropna()[:_GLANCE].astype(str), errors="coerce")
    if (numbers.abs() < _FEWEST_IN_A_DATE).sum() * 2 > len(numbers):
        raise InputError(
            f"The column '{name}' holds numbers, where the model takes dates and counts the days itself. "
            "Give it the dates."
        )


def _blanked(
    typed: TypedColumn, cells: Series, given: Sequence[str], known: Profile | None = None
) -> TypedColumn:
    """With dates in their century, and blanks for the values `given` and those that a model remembers."""
    column = with_future_years(with_past_births(typed.column, cells, known), cells, known)
    values = [*(blanks_around_fill(known)[0] if known else ()), *canonical(given, column, typed.convention)]
    return replace(typed, column=with_blanks(column, values))


def _finished(
    typed: TypedColumn, cells: Series, settings: TableSettings, fill: str | None = None
) -> TypedColumn:
    """With ids in their own case, and for its blanks the value that was given, or else a model's `fill`."""
    column = with_case(typed.column, cells)
    return replace(typed, column=with_fill(column, given_fill(settings, column, typed.convention) or fill))


def _with_codes(typed: TypedColumn, cells: Series, blanks: Sequence[str]) -> TypedColumn:
    """Numbers that name things, as categories. A key that tells rows apart may as well stay a number."""
    column = typed.column
    if not isinstance(column, NumberColumn) or column.kind != "number":
        return typed
    certainty = code_certainty(column)
    if certainty == "sure" and mark_id(column).kind != "id":
        codes = _blanked(as_categories(cells, column.name), cells, blanks)
        return replace(codes, warnings=(read_as_codes(column),))
    return replace(typed, may_be=typed.may_be or "category") if certainty == "maybe" else typed


def _date_doubts(column: Column, cells: Series) -> list[JobWarning]:
    return list(filter(None, [half_swapped(cells, column), year_first(cells, column), future_births(column)]))


def _find_columns(grid: Grid, names: Sequence[str]) -> dict[str, str]:
    """The table's own name for each of these that it has."""
    own = set(grid.frame.columns)
    keys = {fold(name) for name in own - set(names)}
    return {
        name: name if name in own else find_column(tidy(name), own - set(names), "The model's column")
        for name in names
        if name in own or fold(tidy(name)) in keys
    }


def _table(grid: Grid, results: Sequence[TypedColumn | None]) -> Table:
    typed = [each for each in results if each is not None]
    warnings = [
        JobWarning(
            "stray_values", _STRAYS[kind], {"count": each.strays}, each.column.name, examples=(each.example,)
        )
        for each in typed
        if each.strays and (kind := as_dates(each.column).kind) in _STRAYS
    ]
    warnings += [warning for each in typed for warning in each.warnings]
    conventions = dict(grid.conventions)
    for kind, heading in (("number", "decimal"), ("date", "dates")):
        if used := sorted(
            {each.convention for each in typed if each.convention and as_dates(each.column).kind == kind}
        ):
            conventions[heading] = " and ".join({".": "point", ",": "comma"}.get(each, each) for each in used)
    columns = {each.column.name: each.column for each in typed}
    for name in grid.labels.keys() & columns.keys():
        columns[name] = replace(columns[name], label=grid.labels[name])
    for name in grid.stored_names.keys() & columns.keys():
        columns[name] = replace(columns[name], stored_name=grid.stored_names[name])
    return Table(grid.name, len(grid.frame), columns, (*grid.warnings, *warnings), conventions)
