"""xlsx, xls and ods to cells: numbers, dates and booleans stay as the workbook stores them."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rulemine.core.errors import InputError, option, quoted, suggest
from rulemine.core.settings import ReadingSettings
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.io import limits
from rulemine.io.body import tidy_body
from rulemine.io.files import WORKBOOK_PARTS
from rulemine.io.header import TOP_ROWS, check_header, count_wanted, find_header, stored_names, title_warnings
from rulemine.io.padded_ids import padded_columns, with_zeros
from rulemine.io.surveys import with_joined_header
from rulemine.schema.cells import LARGEST_EXACT, spell
from rulemine.schema.grid import Grid, tidy

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
# A formula with no result, as other programs write it. A result that is empty text is marked "str".
_BARE_FORMULA = re.compile(rb'<c r="([A-Z]+)\d+"(?![^>]*"str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_STATED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(?!</c>)')

# The row and column of a range's first cell, and of its last.
_Range = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class _Candidate:
    cells: CalamineSheet
    merged: list[_Range]
    visible: bool
    # How many of the wanted columns its header names.
    wanted: int


def read_workbook(content: bytes, name: str, settings: ReadingSettings, wanted: Sequence[str]) -> Grid:
    try:
        if content.startswith(b"PK"):
            _check_package(content, name)
        sheets = _open_sheets(
            CalamineWorkbook.from_filelike(io.BytesIO(content)), settings.sheet, wanted, name
        )
    except PasswordError:
        raise InputError(f"{name} is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise InputError(
            f"{name} is a workbook that is cut short or damaged. Save or fetch it again."
        ) from None
    chosen = _choose(sheets)
    sheet = chosen.cells
    limits.check_columns(sheet.width, name)
    rows = _rows(sheet, chosen.merged)
    top = _top(rows)
    header = find_header(top, wanted)
    if header is None:
        raise InputError(f"The sheet '{sheet.name}' of {name} is empty. Name another with {option('sheet')}.")
    check_header(top[header], top[header + 1 :], wanted, name)
    frame = pd.DataFrame(rows[header + 1 :], columns=range(len(top[header])), dtype=object)
    empty = {
        (sheet.start or (0, 0))[1] + place + 1: tidy(heading)
        for place, heading in enumerate(top[header])
        if heading and frame[place].isna().all()
    }
    frame, warnings, labels = tidy_body(frame, top[header])
    frame = with_zeros(frame, _padded(content, sheet, top[header]), settings.id)
    if empty and content.startswith(b"PK"):
        warnings += _uncalculated(content, name, empty, wanted)
    if others := [each.cells.name for each in sheets if each.visible and each.cells is not sheet]:
        template = translatable("The sheet '{sheet}' was read, and not {others}. --sheet picks another.")
        warnings.append(JobWarning("layout", template, {"sheet": sheet.name, "others": quoted(others)}))
    return Grid(
        name,
        frame,
        (*title_warnings(top[:header]), *warnings),
        {"sheet": sheet.name},
        labels=labels,
        stored_names=stored_names(top[header]),
    )


def _padded(content: bytes, sheet: CalamineSheet, header: list[str]) -> dict[str, int]:
    """The digits that each column with leading zeros shows, by its name."""
    if not content.startswith(b"PK"):
        return {}
    place = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names.index(sheet.name)
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        if not {"xl/styles.xml", part := f"xl/worksheets/sheet{place + 1}.xml"} <= set(package.namelist()):
            return {}
        with package.open(part) as cells:
            found = padded_columns(package.read("xl/styles.xml"), cells.read(1 << 22))
    names = dict(enumerate(map(tidy, header), (sheet.start or (0, 0))[1] + 1))
    return {names.get(_column_number(letters), ""): width for letters, width in found.items()}


def _top(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return with_joined_header([[spell(cell) for cell in row] for row in rows[:TOP_ROWS]])


def _uncalculated(
    content: bytes, name: str, empty: dict[int, str], wanted: Sequence[str]
) -> list[JobWarning]:
    """Warns of `empty` columns, by number, that hold formulas without results. A wanted one is refused."""
    numbers: set[int] = set()
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        for part in filter(_SHEET_PART.fullmatch, package.namelist()):
            with package.open(part) as sheet:
                numbers.update(map(_column_number, set(_BARE_FORMULA.findall(sheet.read(1 << 22)))))
    columns = [column for number, column in empty.items() if number in numbers]
    template = translatable("The formulas in '{column}' have no stored values, so the column is empty.")
    advice = translatable("Open the workbook in a spreadsheet and save it.")
    warnings = [JobWarning("layout", template, column=column, advice=advice) for column in columns]
    for column, warning in zip(columns, warnings, strict=True):
        if count_wanted([column], wanted):
            raise InputError(f"{name}: {warning.message}")
    return warnings


def _open_sheets(
    book: CalamineWorkbook, asked: str | None, wanted: Sequence[str], name: str
) -> list[_Candidate]:
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if asked is not None:
        known = [each.name for each in listed]
        listed = [each for each in listed if fold(each.name) == fold(asked)]
        if not listed:
            raise InputError(f"{option('sheet')}: {name} has no sheet '{asked}'. {suggest(asked, known)}")
    sheets = []
    for each in listed:
        cells, merged = _load(book, each.name)
        if cells.start is not None:
            top = _top(cells.to_python(nrows=TOP_ROWS))
            header = top[find_header(top, wanted) or 0]
            sheets.append(
                _Candidate(
                    cells, merged, each.visible == SheetVisibleEnum.Visible, count_wanted(header, wanted)
                )
            )
    if len(sheets) == 2 and sheets[0].cells.name == "Scores" and _is_list(sheets[0].cells):
        # The other sheet is the callers' copy of some of its rows.
        del sheets[1]
    if not sheets:
        raise InputError(f"{name if asked is None else f'The sheet {asked!r} of {name}'} is empty.")
    return sheets


def _is_list(sheet: CalamineSheet) -> bool:
    names = {str(name).removeprefix("rulemine_") for name in sheet.to_python(nrows=1)[0]}
    return names >= {"rank", "group", "rule", "reason"}


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[_Range]]:
    """Return a sheet and its merged ranges, which calamine cannot read from an .ods file."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _choose(sheets: list[_Candidate]) -> _Candidate:
    """The first sheet with the wanted columns, passing over hidden ones and small ones such as a cover."""
    best = max((sheet.wanted, sheet.visible) for sheet in sheets)
    sheets = [sheet for sheet in sheets if (sheet.wanted, sheet.visible) == best]
    sizes = [sheet.cells.height * sheet.cells.width for sheet in sheets]
    return next(sheet for sheet, size in zip(sheets, sizes, strict=True) if size * 2 > max(sizes))


def _rows(sheet: CalamineSheet, merged: list[_Range]) -> list[list[Any]]:
    rows: list[list[Any]] = sheet.to_python()
    for row in rows:
        row[:] = map(_plain, row)
    first_row, first_column = sheet.start or (0, 0)
    # A cell merged down a column is stored once, but belongs to each of its rows.
    for (top, left), (bottom, _) in merged:
        if 0 <= top - first_row < len(rows) and 0 <= left - first_column < sheet.width:
            for row in rows[top - first_row + 1 : bottom - first_row + 1]:
                row[left - first_column] = rows[top - first_row][left - first_column]
    return rows


def _plain(cell: Any) -> Any:
    if type(cell) is float and cell.is_integer() and abs(cell) < LARGEST_EXACT:
        return int(cell)
    return None if cell == "" else cell


def _check_package(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = package.infolist()
        if not WORKBOOK_PARTS & {part.filename.lower() for part in parts}:
            raise InputError(f"{name} is a zip file, not a workbook. Unzip it and name the table inside.")
        limits.check_bytes(
            sum(part.file_size for part in parts), limits.MOST_WORKBOOK_BYTES, f"{name} unpacks to"
        )
        for part in parts:
            if _SHEET_PART.fullmatch(part.filename):
                with package.open(part) as sheet:
                    _check_extent(sheet, name)


def _check_extent(sheet: IO[bytes], name: str) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner would take all memory."""
    block = sheet.read(1 << 22)
    stated = _STATED_CORNER.search(block)
    if stated and _column_number(stated[1]) * int(stated[2]) <= limits.MOST_SHEET_CELLS:
        return
    # The stated size also counts cells that are only formatted, so look at the filled ones.
    width = 0
    while block:
        if cells := _FILLED_CELL.findall(block):
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            if width * int(cells[-1][1]) > limits.MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} spans more than {limits.MOST_SHEET_CELLS:,} cells, "
                    "which is the limit. Delete stray cells far from the table, or save it as CSV."
                )
        more = sheet.read(1 << 22)
        block = more and block[-100:] + more


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
