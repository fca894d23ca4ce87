"""A scored table as a workbook, in which a text file's plain numbers become numbers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core import clock
from rulemine.core.errors import MachineError, say
from rulemine.core.progress import Progress
from rulemine.deliver import xlsx
from rulemine.deliver.formatting import as_text, distinct_values, slices
from rulemine.deliver.xlsx import MOST_DIGITS, ExcelCell, FormattedNumber, excel_cell
from rulemine.table.columns.cells import is_numeric

_SHEET = "Scores"
# XlsxWriter takes about a second for so many.
_MANY_CELLS = 100_000
_ROWS_JUDGED = 2_000
_FURTHER_DECIMALS = "#" * 8


@dataclass(frozen=True)
class FrontSheet:
    """A second sheet, for people, on which a workbook opens. `formats` are Excel's, for each column."""

    name: str
    table: pa.Table
    formats: Sequence[str | None]


@dataclass(frozen=True)
class Piece:
    """Some rows. `quantities` are the columns of text that hold numbers, with this `decimal` mark."""

    table: pa.Table
    quantities: Collection[int] = ()
    decimal: str = "."
    formats: Sequence[str | None] = ()

    def columns(self) -> list[list[ExcelCell]]:
        """Return each column's cells. A value is worked out once, however many rows have it."""
        columns = []
        for at, column in enumerate(self.table.columns):
            values, picks = distinct_values(column)
            if at in self.quantities:
                cells = _with_numbers(values, self.decimal)
            else:
                cells = _values(values, self.formats[at] if self.formats else None)
            columns.append(list(map([*map(excel_cell, cells)].__getitem__, picks.to_pylist())))
        return columns


def piece_of(chunk: pa.Table, untyped: Collection[str], decimal: str) -> Piece:
    """`untyped` names the columns of a text file."""
    named = enumerate(zip(chunk.column_names, chunk.columns, strict=True))
    quantities = {at for at, (name, text) in named if name in untyped and _holds_quantities(text, decimal)}
    return Piece(chunk, quantities, decimal)


def write_workbook(path: Path, chunks: Iterator[Piece], front: FrontSheet | None, progress: Progress) -> None:
    """Write a long table by columns' formats, which is several times faster, and any other cell by cell.

    The library for the first cannot open on a second sheet, repeat a name or leave out the time of writing.
    """
    first = next(chunks)
    names, pieces = first.table.column_names, _sliced(chain([first], chunks), progress)
    is_long = len(first.table) * len(names) > _MANY_CELLS
    if is_long and not front and len(set(names)) == len(names) and not clock.is_fixed():
        _write_by_columns(path, first, pieces)
        return
    # Programs read the first sheet, so that is the whole table.
    with xlsx.open_workbook(path, [_SHEET, *([front.name] if front else [])]) as worksheets:
        _fill(worksheets[0], pieces)
        if front:
            worksheets[1].centres_numbers = True
            # Its cells from the table are names and phone numbers, and no quantities.
            _fill(worksheets[1], _sliced([Piece(front.table, formats=front.formats)], progress))
            worksheets[1].show_first()


def _sliced(chunks: Iterable[Piece], progress: Progress) -> Iterator[Piece]:
    done = 0
    for chunk in chunks:
        for rows in slices(chunk.table):
            progress(say("Writing rows {rows} to {count}", rows=done + 1, count=done + len(rows)))
            done += len(rows)
            yield replace(chunk, table=rows)


def _fill(worksheet: xlsx.Worksheet, pieces: Iterable[Piece]) -> None:
    for piece in pieces:
        if worksheet.rows == 0:
            right = [at in piece.quantities or is_numeric(x) for at, x in enumerate(piece.table.columns)]
            worksheet.header(piece.table.column_names, freeze=True, numeric=right)
        for row in zip(*piece.columns(), strict=True):
            worksheet.row(row)
    worksheet.filter_from(0, piece.table.num_columns)


def _write_by_columns(path: Path, chunk: Piece, pieces: Iterable[Piece]) -> None:
    """Give each column the format and the width that suit rows from all over the first chunk."""
    from rustpy_xlsxwriter import Format, write_worksheet

    table, formats, widths = chunk.table, {}, {}
    spread = replace(chunk, table=table.take(np.linspace(0, len(table) - 1, _ROWS_JUDGED, dtype=int)))
    for name, whole, column in zip(table.column_names, table.columns, spread.columns(), strict=True):
        cells = {cell for cell in column if cell.value != ""}
        if shown := _column_format(cells, whole):
            style = Format().set_num_format(shown).set_align("top")
            formats[name] = style.set_text_wrap() if any(cell.wraps for cell in cells) else style
        needed = (len(shown), xlsx.header_width(name), *(cell.width for cell in cells))
        widths[name] = float(xlsx.column_width(max(needed)))
    header = Format().set_bold().set_background_color(xlsx.HEADER_FILL).set_border_bottom("thin")
    with path.open("wb") as file, _as_machine_errors():
        write_worksheet(
            (dict(zip(table.column_names, row, strict=True)) for row in _rows(pieces)),
            file,
            _SHEET,
            freeze_row=1,
            autofilter=True,
            column_formats=formats,
            column_widths=widths,
            header_format=header.set_text_wrap(),
            page_setup={"landscape": True, "fit_to_pages": (1, 0), "repeat_rows": 0},
        )


def _column_format(cells: Collection[ExcelCell], column: pa.ChunkedArray) -> str:
    """Return a format that suits these cells, and hides no decimals or time of the column's others."""
    if pa.types.is_timestamp(column.type):
        is_timed = pc.any(pc.not_equal(column, pc.floor_temporal(column, unit="day"))).as_py()
        return xlsx.DAY_AND_TIME if is_timed else xlsx.DAY
    if pa.types.is_date(column.type):
        return xlsx.DAY
    if not (own := {cell.format for cell in cells} - {xlsx.TEXT}):
        return xlsx.TEXT if cells else ""
    if all(each.startswith("0.") for each in own):
        return min(own, key=len) + _FURTHER_DECIMALS
    if all(abs(cell.value) < 1e7 for cell in cells if isinstance(cell.value, float)):
        return "General"
    # The general format has room for ten digits, and would show a key as 5.5E+12.
    return "0" if own == {"0"} else "0.00" + _FURTHER_DECIMALS


@contextmanager
def _as_machine_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A full disk comes out of Rust as a panic, whose class cannot be imported.
        if type(error).__name__ not in ("PanicException", "RuntimeError"):
            raise
        raise MachineError(
            f"The workbook's rows could not be kept in the temporary folder: {error}. Make room there, "
            "or name another folder in TMPDIR."
        ) from None


def _rows(pieces: Iterable[Piece]) -> Iterator[tuple[object, ...]]:
    start = 1
    for piece in pieces:
        columns = piece.columns()
        for at, cells in enumerate(columns):
            if max(map(attrgetter("width"), cells), default=0) > xlsx.LONGEST_TEXT:
                row = next(row for row, cell in enumerate(cells) if cell.width > xlsx.LONGEST_TEXT)
                raise xlsx.too_long(str(cells[row].value), start + row, at)
        yield from zip(*(map(attrgetter("value"), cells) for cells in columns), strict=True)
        start += len(piece.table)


def _values(column: pa.ChunkedArray, shown: str | None) -> list[object]:
    if shown:
        return [FormattedNumber(each, shown) for each in column.to_pylist()]
    try:
        return list(column.to_pylist())
    except OverflowError:
        # A warehouse may write "never" as a date past the year 9999, where Python's calendar ends.
        return list(as_text(column).to_pylist())


def _plain_numbers(text: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Return the cells that Excel can hold as a number and still show exactly as typed."""
    plain = pc.match_substring_regex(text, rf"^-?(0|[1-9]\d*)([{decimal}]\d+)?$")
    digits = pc.utf8_length(pc.replace_substring_regex(text, r"^[-0.,]+|[.,]", ""))
    return pc.and_(plain, pc.less_equal(digits, MOST_DIGITS)).fill_null(False)


def _holds_quantities(text: pa.ChunkedArray, decimal: str) -> bool:
    """Return whether no cell is a code such as 00123, which keeps its whole column as text."""
    plain = _plain_numbers(text, decimal)
    codes = pc.and_not(pc.match_substring_regex(text, r"^\d+$"), plain)
    return bool(pc.any(plain).as_py()) and not pc.any(codes).as_py()


def _with_numbers(text: pa.ChunkedArray, decimal: str) -> list[object]:
    def number(cell: str) -> FormattedNumber:
        places = len(cell.partition(decimal)[2])
        return FormattedNumber(float(cell.replace(decimal, ".")), "0." + "0" * places if places else "0")

    cells = zip(text.to_pylist(), _plain_numbers(text, decimal).to_pylist(), strict=True)
    return [number(cell) if plain else cell for cell, plain in cells]
