"""Leave out what stands under a header but is not data: empty rows, repeated headers, notes and totals."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rulemine.core.notices import Notice, translatable
from rulemine.core.table import Ints
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.data.cells import Cells, spell
from rulemine.data.header import FIGURE, column_names, tidy
from rulemine.data.numbers import read_numbers

_MOST_FOOT_ROWS = 20
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totais|totaal|totale|gesamt|summe|soma|sum|average|mean|média)\b.*"
)
_NOTE = re.compile(r"[#`*(©].*|.*: .*|\S+ \S+ \S.*|\d+ \w+", re.DOTALL)


def tidy_body(frame: pd.DataFrame, header: Sequence[str]) -> tuple[pd.DataFrame, list[Notice]]:
    """The rows of data, under their names, without the columns that have neither a name nor a value."""
    kept = [place for place, cell in enumerate(header) if tidy(cell) or not _is_empty(frame[place]).all()]
    frame, header = frame[kept], [header[place] for place in kept]
    names, notices = column_names(header)
    frame = frame.set_axis(names, axis="columns")

    empty = _rows_where(frame, lambda place, column: _is_empty(column))
    repeats = _rows_where(frame, lambda place, column: _is_heading(column, header[place]))
    if len(repeats) and len(names) > 1:
        template = translatable("Rows that repeat the header were left out: {count}.")
        notices.append(Notice("layout", template, {"count": len(repeats)}))
        empty = np.union1d(empty, repeats)
    if len(empty):
        frame = frame.drop(index=empty).reset_index(drop=True)

    for _ in range(_MOST_FOOT_ROWS):
        if len(frame) < 2 or len(names) < 2 or not (notice := _foot_notice(frame)):
            break
        notices.append(notice)
        frame = frame.iloc[:-1]
    return frame, notices


def _rows_where(frame: pd.DataFrame, test: Callable[[int, "pd.Series[str]"], "pd.Series[bool]"]) -> Ints:
    """The rows whose every cell passes. Few survive the first column, so the others cost little."""
    rows = np.arange(len(frame))
    for place, name in enumerate(frame.columns):
        if len(rows):
            column = frame[name].iloc[rows] if place else frame[name]
            rows = rows[test(place, column).to_numpy(dtype=bool, na_value=False)]
    return rows


def _is_empty(column: "pd.Series[str]") -> "pd.Series[bool]":
    text = column.astype("str") if column.dtype == object else column
    return column.isna() | (text.str.strip() == "")


def _is_heading(column: "pd.Series[str]", heading: str) -> "pd.Series[bool]":
    # Files joined end to end keep their byte-order marks.
    return column.isin([heading, "\ufeff" + heading, f'\ufeff"{heading}"']) if heading else _is_empty(column)


def _foot_notice(frame: pd.DataFrame) -> Notice | None:
    """Why the last row is not data, if it is not."""
    last = {name: spell(cell).strip() for name, cell in frame.iloc[-1].items()}
    filled = {str(name): text for name, text in last.items() if fold(text) not in BLANK_WORDS}
    words = [name for name, text in filled.items() if not FIGURE.fullmatch(text)]
    if len(words) > 1 or not filled:
        return None
    name, label = next(iter(filled.items()))
    if words:
        is_total, is_note = _TOTAL.fullmatch(fold(label)), len(filled) == 1 and _NOTE.fullmatch(label)
        if not (is_total or is_note) or (frame[name].iloc[:-1] == frame[name].iloc[-1]).any():
            return None
        if not is_total:
            template = translatable("A note under the table was left out: '{example}'.")
            return Notice("layout", template, {"example": label[:60]})
    elif len(filled) == len(last) or not any(_ends_in_its_sum(frame[name]) for name in filled):
        return None
    template = translatable("The totals row at the foot of the table, starting '{example}', was left out.")
    return Notice("totals_row", template, {"example": label[:60]})


def _ends_in_its_sum(column: "pd.Series[str]") -> bool:
    cells = Cells.of(column)
    reading = read_numbers(cells, str(column.name))
    for distinct in reading.values.values() if reading else ():
        values = cells.spread(distinct)
        # Among a few small numbers, a sum can come up by chance.
        if (values[:-1] > 0).sum() >= 8 and abs(np.nansum(values[:-1]) - values[-1]) <= 1e-6 * values[-1]:
            return True
    return False
