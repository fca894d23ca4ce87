"""The labels that SPSS and Stata give to codes. A model keeps them, to read later tables alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, starmap

from rulemine.core.model import Profile
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE, FEWEST_SHARING
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Table, TextColumn
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.table.columns.cells import Series, spell
from rulemine.table.columns.grid import Grid


def relabelled(cells: Series, labels: Mapping[str, str]) -> Series:
    """Return the cells as text, with each one's label if it has one."""
    texts = {cell: spell(cell) for cell in cells.dropna().unique()}
    return cells.astype(object).map({cell: labels.get(_code(text), text) for cell, text in texts.items()})


def told_by_label(settings: TableSettings, labels: Mapping[str, Mapping[str, str] | None]) -> TableSettings:
    """The settings with labels for the codes that `fill` and `blank` name. `labels` has each column's."""
    by_name = {fold(name): own for name, own in labels.items() if own}

    def labelled(name: str, value: str) -> tuple[str, str]:
        own = by_name.get(fold(name), {})
        return name, value if value in own.values() else own.get(_code(value), value)

    fill, blank = (tuple(starmap(labelled, given)) for given in (settings.fill, settings.blank))
    return replace(settings, fill=fill, blank=blank)


def labelled_alike(grids: Sequence[Grid]) -> list[Grid]:
    """Return the files of one table, with the labels that apply in any of them applied in all."""
    merged: dict[str, dict[str, str]] = {}
    for name, labels in (each for grid in grids for each in grid.value_labels.items()):
        merged[name] = labels | merged.get(name, {})
    alike = []
    for grid in grids:
        bare = [name for name, labels in merged.items() if labels and grid.value_labels.get(name) == {}]
        frame = grid.frame.assign(**{name: relabelled(grid.frame[name], merged[name]) for name in bare})
        alike.append(replace(grid, frame=frame, value_labels=merged))
    return alike


def with_value_labels(table: Table, grid: Grid) -> Table:
    """Return the table with those of its file's labels that a model may store."""
    columns = {
        name: replace(column, value_labels=_shared(grid.value_labels[name], column, table.rows))
        for name, column in table.columns.items()
        if name in grid.value_labels
    }
    return replace(table, columns=table.columns | columns)


def _shared(labels: dict[str, str], column: Column, rows: int) -> dict[str, str]:
    """None of an id, and none that only a few customers share."""
    if column.kind == "id" or not isinstance(column, TextColumn):
        return {} if column.kind == "id" else labels
    is_common = column.counts >= (FEWEST_SHARING if rows >= FEWEST_ROWS_PRIVATE else 1)
    common = {*map(fold, [*compress(column.labels, is_common), *column.blank_values]), *BLANK_WORDS}
    return {code: label for code, label in labels.items() if fold(label) in common}


def as_learned(grid: Grid, name: str, profile: Profile) -> Series:
    """Return a column's cells as the model's own table had them: with its labels, or else as codes."""
    cells, own, learned = grid.frame[name], grid.value_labels.get(name), profile.value_labels
    if learned is None:
        older = None if grid.undeclared is None else grid.undeclared.get(name)
        return older if older is not None and _is_undeclared(profile, cells) else cells
    if own:
        # A label that the model knows stands, even if its code has changed.
        known = {*map(fold, learned.values()), *map(fold, profile.values if learned else ())}
        renamed = {label: learned.get(code, code) for code, label in own.items() if fold(label) not in known}
        return relabelled(cells, {_code(label): new for label, new in renamed.items()}) if renamed else cells
    # Any other source may hold the labels themselves, and they may look like codes.
    if not learned or (own is None and set(map(spell, cells.dropna().unique())) <= {"", *learned.values()}):
        return cells
    return relabelled(cells, learned)


def _is_undeclared(profile: Profile, cells: Series) -> bool:
    """Return whether the model took these durations for times of day, or these dates for numbers."""
    if not profile.rows or cells.dtype.kind == "m":
        return profile.rows > 0 and profile.kind == "category"
    day = profile.high if profile.kind == "date" else profile.days_before
    # Stata's days, when read as Excel's, end before 1970.
    return day is None or (profile.formatted and day < 0)


def _code(text: str) -> str:
    """pandas writes the code 12 as 12.0, and a database as 12.00."""
    whole, point, fraction = text.strip().partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and not fraction.strip("0") else text.strip()
