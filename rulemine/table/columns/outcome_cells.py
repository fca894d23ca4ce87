"""Cells of the outcome, and of a column of worth, that are not what they seem. Every figure rests on them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import InputError, as_flag, option
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE, FEWEST_SHARING
from rulemine.core.settings import MoneySettings, RowSettings, TableSettings
from rulemine.core.table import NumberColumn, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.answers import says_yes, still_open, without_unknowns
from rulemine.table.columns.blanks import with_blanks
from rulemine.table.columns.cells import Cells, Series, spell
from rulemine.table.columns.kind_warnings import number_codes
from rulemine.table.columns.kinds import TypedColumn, as_categories

_POINTS, _MOST_SPELLINGS = 11, 40
_WORDED_POINT = re.compile(r"(10|\d)\W+[^\W\d]\D*|\D*[^\W\d][^\w$€£]+(?<![-−–])(10|\d)\)?")
_ENDS = {
    "0": re.compile(
        r"never|not at all.*|not likely.*|.*unlikely|definitely not|nunca|jamais|nada .*|.*improvável"
    ),
    "10": re.compile(
        r"(extremely|very) likely|definitely|certainly|for sure|(extremamente|muito) provável|com certeza"
    ),
}
_BOUND = r"(?i)[<>≤≥]|\d *\+|\b(over|under|above|below|more|less|up to|mais|menos|acima|abaixo|até)\b"
# Fewer unreadable amounts than this share pass for slips of the keyboard.
_MANY_STRAYS = 0.01
# A code of four digits, this many times any real amount, is no price.
_SURE_CODE, _SURE_GAP = 9_000, 10
# In fewer answers, there may happen to be none of 8 or more.
_ANSWERS_TO_SHOW_SCALE = 50

_STILL_OPEN = translatable("Rows whose '{column}' is still open have no outcome yet.")
_COUNT_THEM = translatable("To count them, give {option}.")
_UNREAD = translatable(
    "Cells of '{column}' that are no plain numbers: {count}. Without their rows, every figure may be off."
)
_WRITE_NUMBERS = translatable("Write them as numbers.")
_CODES_BLANKED = translatable("Cells of '{column}' that hold a code for \"not known\" were read as blanks.")
_MAY_BE_CODE = translatable(
    "Cells of '{column}' that stand apart like a code for \"not known\", and sway every figure: {count}."
)
_IS_CODE, _IS_AMOUNT = translatable("It means not known"), translatable("It is a real amount")


def with_points(cells: Series) -> Series:
    """A scale's cells with numbers for its worded points, such as "10 - Extremely likely" or "Never"."""
    if cells.dtype.kind in "iuf" or len((distinct := Cells.of(cells)).texts) > _MOST_SPELLINGS:
        return cells
    texts = distinct.texts.to_pylist()
    # Words alone tell a point only on a scale up to 10. Elsewhere "5 thousand" is no 5.
    ends = _ENDS if {"8", "9"} & set(texts) else {}

    def point(text: str) -> str:
        is_label = (ends or re.search("[-–—:=(]", text)) and not re.search(_BOUND, text)
        if is_label and (found := _WORDED_POINT.fullmatch(text)):
            return found[1] or found[2]
        return next((end for end, words in ends.items() if words.fullmatch(fold(text))), text)

    points = list(map(point, texts))
    is_scale = 2 * sum(each.isdecimal() and int(each) < _POINTS for each in points) > len(points)
    if points == texts or not is_scale:
        return cells
    return pd.Series(np.array([*points, None])[distinct.codes], dtype="str")


def as_outcome(typed: TypedColumn, cells: Series, settings: TableSettings) -> TypedColumn:
    """The target's column with blanks where it tells no outcome, and with a doubt where that is unclear."""
    name = typed.column.name
    if typed.strays and all(says_yes(each) is not None for each in _texts(cells)):
        typed = as_categories(cells, name)
    if isinstance(typed.column, TextColumn):
        return _without_open(replace(typed, column=without_unknowns(typed.column)), settings)
    if typed.column.kind != "number":
        return typed
    is_nps = _told_kind(name, settings) == "nps"
    if is_nps:
        _refuse_short_scale(typed.column)
    if typed.strays and (doubt := _unread(typed.column, cells, is_nps, typed.strays)):
        typed = replace(typed, strays=0, warnings=(*typed.warnings, doubt))
    return without_codes(typed, settings)


def is_worth(name: str, settings: TableSettings) -> bool:
    value = settings.value if isinstance(settings, MoneySettings) else None
    return isinstance(value, str) and fold(value) == fold(name)


def without_codes(typed: TypedColumn, settings: TableSettings) -> TypedColumn:
    """Amounts that are averaged, with blanks for a code such as 999999, or a doubt if it may be a price."""
    column, name = typed.column, typed.column.name
    if not isinstance(column, NumberColumn) or column.kind != "number" or _told_kind(name, settings):
        return typed
    if not (codes := number_codes(column)):
        return typed
    is_code, spelled = np.isin(column.values, codes), tuple(map(spell, codes))
    values: dict[str, str | int] = {"count": int(is_code.sum()), "option": as_flag("kind", name, "number")}
    if min(map(abs, codes)) >= max(_SURE_CODE, _SURE_GAP * np.nanmax(np.abs(column.values[~is_code]))):
        note = JobWarning("special_codes", _CODES_BLANKED, values, name, advice=_COUNT_THEM, examples=spelled)
        blanked = with_blanks(column, [*column.blank_values, *spelled])
        # A shorter code, such as 9999, may stand out only now.
        return without_codes(replace(typed, column=blanked, warnings=(*typed.warnings, note)), settings)
    answers = (
        *(Answer(_IS_CODE, "blank", (name, each)) for each in spelled),
        Answer(_IS_AMOUNT, "kind", (name, "number")),
    )
    doubt = Doubt("special_codes", _MAY_BE_CODE, values, name, examples=spelled, answers=answers)
    return replace(typed, warnings=(*typed.warnings, doubt))


def _without_open(typed: TypedColumn, settings: TableSettings) -> TypedColumn:
    column, name = typed.column, typed.column.name
    assert isinstance(column, TextColumn)
    stages = still_open(column.labels)
    where = settings.where if isinstance(settings, RowSettings) else None
    is_steered = (
        fold(name) in map(fold, settings.include)
        or re.search(rf"(?<!\w){re.escape(fold(name))}(?!\w)", fold(where or ""))
        or set(map(fold, stages)) & set(map(fold, settings.positive))
    )
    if not stages or is_steered:
        return typed
    closed = with_blanks(column, [*column.blank_values, *stages])
    if len(column.codes) >= FEWEST_ROWS_PRIVATE:
        rows = dict(zip(column.labels, column.counts, strict=True))
        shared = (each for each in closed.blank_values if rows.get(each, FEWEST_SHARING) >= FEWEST_SHARING)
        closed = replace(closed, blank_values=tuple(shared))
    # With no count, since this may be a sample. The warning about skipped rows has the whole table's.
    values = {"option": as_flag("include", name)}
    note = JobWarning("open_outcomes", _STILL_OPEN, values, name, advice=_COUNT_THEM, examples=tuple(stages))
    return replace(typed, column=closed, warnings=(*typed.warnings, note))


def _unread(column: NumberColumn, cells: Series, is_nps: bool, strays: int) -> Doubt | None:
    """Cells such as >1000 are known amounts, and often the largest. A word may be a scale's missing point."""
    unread = Cells.of(cells[column.blanks])
    telling = unread.counts > 0
    if not is_nps or len(np.unique(column.ordered)) >= _POINTS:
        telling &= unread.matching(r"\d")
        strays = int(unread.counts[telling].sum())
        if strays < _MANY_STRAYS * len(cells) and not (telling & unread.matching(_BOUND)).any():
            return None
    example = unread.example(telling)
    answers = (Answer(_IS_CODE, "blank", (column.name, example)),)
    return Doubt(
        "stray_values",
        _UNREAD,
        {"count": strays},
        column.name,
        advice=_WRITE_NUMBERS,
        examples=(example,),
        answers=answers,
    )


def _refuse_short_scale(column: NumberColumn) -> None:
    """On a scale of 1 to 5, everyone would be a detractor."""
    answers = column.ordered
    if len(answers) and answers[-1] <= (7 if len(answers) >= _ANSWERS_TO_SHOW_SCALE else 5):
        raise InputError(
            f"{option('kind', column.name, 'nps')} needs answers from 0 to 10, but none is above "
            f"{answers[-1]:g}. For a shorter scale, give {option('kind', column.name, 'number')}, or "
            f"name its top answers with {option('positive')}."
        )


def _told_kind(name: str, settings: TableSettings) -> str | None:
    return next((kind for each, kind in settings.kind.items() if fold(each) == fold(name)), None)


def _texts(cells: Series) -> list[str]:
    distinct = Cells.of(cells)
    return list(distinct.texts.filter(distinct.counts > 0)[:_MOST_SPELLINGS].to_pylist())
