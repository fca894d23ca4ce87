"""Leave out what stands under a header but is not data: empty rows, repeated headers, notes and totals."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rulemine.core.table import Ints
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.io.header import FIGURE, column_names
from rulemine.io.surveys import questions
from rulemine.schema.cells import Cells, spell
from rulemine.schema.grid import tidy
from rulemine.schema.numbers import UNIT, read_numbers

MOST_FOOT_ROWS = 20
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|totais|soma|sum|average|mean|média)\b( geral| general)?:?")
_SUBTOTAL = re.compile(r"(.+ )?(sub-?)?total:?|(sub-?)?total .+")
# Database consoles draw a line under the header.
_UNDERLINE = re.compile(r" *([-=+:]+ *)?")
NOTE = re.compile(r"[#`*(©].*|.*: .*|\S+ \S+ \S.*|\d+ \w+", re.DOTALL)
_COPYRIGHT = re.compile(r"(?i)copyright\b|©")


def tidy_body(
    frame: pd.DataFrame, header: Sequence[str]
) -> tuple[pd.DataFrame, list[JobWarning], dict[str, str]]:
    """The rows of data under their names, what was left out, and a survey's question for each column.

    Columns that have neither a name nor a value go too.
    """
    kept = [at for at, cell in enumerate(header) if tidy(cell) or not _is_empty(frame.iloc[:, at]).all()]
    frame, header = frame.iloc[:, kept], [header[place] for place in kept]
    names, warnings = column_names(header)
    frame = frame.set_axis(names, axis="columns")
    labels, extra_rows = questions(frame)
    if extra_rows:
        template = translatable(
            "Rows under the header that describe the survey's questions are not answers: {count}."
        )
        warnings.append(JobWarning("layout", template, {"count": extra_rows}))
        frame = frame.iloc[extra_rows:].reset_index(drop=True)

    empty = _rows_where(frame, lambda place, column: _is_empty(column))
    repeats = _rows_where(frame, lambda place, column: _is_heading(column, header[place]))
    if len(repeats) and len(names) > 1:
        template = translatable("Rows that repeat the header were left out: {count}.")
        warnings.append(JobWarning("layout", template, {"count": len(repeats)}))
        empty = np.union1d(empty, repeats)
    if len(empty):
        frame = frame.drop(index=empty.tolist()).reset_index(drop=True)

    if len(frame) and all(_UNDERLINE.fullmatch(spell(cell)) for cell in frame.iloc[0]):
        frame = frame.iloc[1:].reset_index(drop=True)
    if len(frame) > 1 and _starts_with_units(frame):
        warnings.append(JobWarning("layout", translatable("A row of units under the header was left out.")))
        frame = frame.iloc[1:].reset_index(drop=True)
    if len(names) > 1 and (footer := footer_of(_lone_cells(frame))):
        template = translatable("Lines of notes under the table were left out: {count}.")
        warnings.append(JobWarning("layout", template, {"count": len(footer)}, examples=(footer[0],)))
        frame = frame.iloc[: -len(footer)]
    for _ in range(MOST_FOOT_ROWS):
        if len(frame) < 2 or len(names) < 2 or not (warning := _foot_warning(frame)):
            break
        warnings.append(warning)
        frame = frame.iloc[:-1]
    # A sheet with subtotals ends in a grand total, so no other table pays for this search.
    if any(warning.code == "totals_row" for warning in warnings) and (subtotals := _subtotals(frame)):
        template = translatable("Rows of subtotals were left out: {count}.")
        examples = (min(subtotals.values()),)
        warnings.append(JobWarning("totals_row", template, {"count": len(subtotals)}, examples=examples))
        frame = frame.drop(index=list(subtotals)).reset_index(drop=True)
    return frame, warnings, labels


def footer_of(lines: Sequence[str]) -> Sequence[str]:
    """Of a table's last lines, each a single cell, those that make up a block of notes.

    Below two notes, a bare word such as the company's name is one too. Salesforce puts the report's title
    above its copyright line.
    """
    notes = [at for at, line in enumerate(lines) if NOTE.fullmatch(line) and not _TOTAL.match(fold(line))]
    if len(notes) < 2:
        return []
    has_title = notes[0] > 0 and _COPYRIGHT.match(lines[notes[0]]) is not None
    return lines[notes[0] - has_title :]


def _lone_cells(frame: pd.DataFrame) -> list[str]:
    """The first cells of the last rows, as far up as each is alone in its row and in its column."""
    lines: list[str] = []
    first = frame.columns[0]
    for row in range(len(frame) - 1, max(len(frame) - 1 - MOST_FOOT_ROWS, 0), -1):
        filled = _filled(frame, row)
        if list(filled) != [first] or _is_a_value(frame.iloc[: row + 1], first):
            break
        lines.insert(0, filled[first])
    return lines


def _subtotals(frame: pd.DataFrame) -> dict[int, str]:
    """By row, the label of each that holds only figures, gaps and a word such as "South Total"."""
    found = {}
    for name, column in frame.items():
        labels = [
            each for each in column.unique() if isinstance(each, str) and _SUBTOTAL.fullmatch(fold(each))
        ]
        rows = np.flatnonzero(column.isin(labels)).tolist()
        # A value that many rows share, such as a plan called "Fibra Total", is data.
        if len(rows) > 3 * len(labels) and not all(_TOTAL.fullmatch(fold(label)) for label in labels):
            continue
        for row in rows:
            filled = _filled(frame, row)
            if len(filled) < frame.shape[1] and all(
                FIGURE.fullmatch(text) for each, text in filled.items() if each != name
            ):
                found[row] = filled[str(name)]
    return found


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


def _filled(frame: pd.DataFrame, row: int) -> dict[str, str]:
    cells = {name: spell(column.iloc[row]).strip() for name, column in frame.items()}
    return {str(name): text for name, text in cells.items() if fold(text) not in BLANK_WORDS}


def _starts_with_units(frame: pd.DataFrame) -> bool:
    """True when all that the first row holds is units, and one of them stands over a figure."""
    if not any(UNIT.fullmatch(spell(cell).strip()) for cell in frame.iloc[0]):
        return False
    first, second = _filled(frame, 0), _filled(frame, 1)
    return all(map(UNIT.fullmatch, first.values())) and any(
        FIGURE.fullmatch(second.get(name, "")) for name in first
    )


def _foot_warning(frame: pd.DataFrame) -> JobWarning | None:
    """Why the last row is not data, if it is not."""
    filled = _filled(frame, -1)
    words = [name for name, text in filled.items() if not FIGURE.fullmatch(text)]
    if len(words) > 1 or not filled:
        return None
    name = words[0] if words else next(iter(filled))
    label, blank = filled[name], [each for each in frame.columns if each not in filled]
    if not words:
        # Totals with no label show by a gap in a column that has none, and by adding up.
        has_gap = any(not _is_empty(frame[each].iloc[:-1]).any() for each in blank)
        is_total, is_note = has_gap and any(_ends_in_its_sum(frame[each]) for each in filled), False
    else:
        # In a full row, "Total Wine" is a customer.
        is_total = bool((_TOTAL.match if blank else _TOTAL.fullmatch)(fold(label)))
        is_note = len(filled) == 1 and bool(NOTE.fullmatch(label))
    if not (is_total or is_note) or (words and _is_a_value(frame, name)):
        return None
    if is_total:
        template = translatable("The totals row at the foot of the table was left out.")
        return JobWarning("totals_row", template, examples=(label,))
    template = translatable("A note under the table was left out.")
    return JobWarning("layout", template, examples=(label,))


def _is_a_value(frame: pd.DataFrame, name: str) -> bool:
    """Whether the column's last cell also stands higher up, as a plan called Total would."""
    return bool((frame[name].iloc[:-1] == frame[name].iloc[-1]).any())


def _ends_in_its_sum(column: "pd.Series[str]") -> bool:
    cells = Cells.of(column)
    parsed = read_numbers(cells, str(column.name))
    for distinct in parsed.values.values() if parsed else ():
        values = cells.spread(distinct)
        # Among a few small numbers, a sum can come up by chance.
        if (values[:-1] > 0).sum() >= 8 and abs(np.nansum(values[:-1]) - values[-1]) <= 1e-6 * values[-1]:
            return True
    return False
