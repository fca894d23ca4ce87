"""A tidy Excel workbook, written row by row. Text is always stored as text, so none of it runs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

from rulemine.core.errors import InputError
from rulemine.deliver.formatting import cell_text

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits and silently turns the rest into zeros.
MOST_DIGITS = 15
# Excel counts a 29 February 1900 that never was, and knows no day before that year.
_FIRST_DAY = date(1900, 3, 1)
# A fixed date in the file's properties lets the same cells always give the same bytes.
_CREATED = datetime(2000, 1, 1)
_NARROWEST, _WIDEST = 9, 70
TEXT, DAY, DAY_AND_TIME = "@", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
HEADER_FILL = "#e8eef4"
_HEADER = {"bold": True, "bg_color": HEADER_FILL, "bottom": 1, "text_wrap": True, "valign": "bottom"}


class FormattedNumber(NamedTuple):
    """A number with the Excel format that shows it."""

    value: float
    format: str
    fill: str | None = None


class ExcelCell(NamedTuple):
    """A value of a type that Excel holds, with its format and the characters that it takes to show."""

    value: str | float | bool | date
    format: str
    width: int
    fill: str | None = None

    @property
    def wraps(self) -> bool:
        return isinstance(self.value, str) and (self.width > _WIDEST or "\n" in self.value)


def excel_cell(cell: object) -> ExcelCell:
    """Return a cell of any type as Excel holds it. What it would change becomes text, and a blank is ""."""
    if isinstance(cell, str):
        return ExcelCell(cell, TEXT, len(cell))
    if isinstance(cell, FormattedNumber) and math.isfinite(cell.value):
        width = len(f"{cell.value:,.0f}") + len(cell.format.lstrip("#,"))
        return ExcelCell(cell.value, cell.format, width, cell.fill)
    if isinstance(cell, bool):
        return ExcelCell(cell, "General", len("VERDADEIRO"))
    if isinstance(cell, int | float | Decimal) and _fits_a_number(cell):
        # The general format would show a long whole number as 5.5E+12.
        shown, decimals = ("0", 0) if cell % 1 == 0 else ("General", 5)
        return ExcelCell(float(cell), shown, len(f"{cell:.0f}") + decimals)
    if isinstance(cell, date) and _fits_a_date(cell):
        timed = isinstance(cell, datetime) and cell.time() != datetime.min.time()
        shown = DAY_AND_TIME if timed else DAY
        return ExcelCell(cell, shown, len(shown))
    return excel_cell(cell_text(cell.value if isinstance(cell, FormattedNumber) else cell) or "")


def header_width(name: str) -> int:
    """Headers wrap, so a column need only fit the longest word, and the filter's arrow."""
    return max(map(len, name.split()), default=0) + 2


def column_width(characters: int) -> int:
    return min(max(characters + 2, _NARROWEST), _WIDEST)


def too_long(text: str, row: int, column: int) -> InputError:
    return InputError(
        f"The cell in row {row + 1:,}, column {column + 1} has {len(text):,} characters, "
        f"and Excel holds {LONGEST_TEXT:,}. Write CSV or Parquet instead."
    )


class Worksheet:
    """One sheet. Rows are added from the top down, and each column is as wide as its cells need."""

    def __init__(self, book: Any, name: str) -> None:
        self.rows = 0
        # Set apart from the text beside it, a rank is not read as the start of an id.
        self.centres_numbers = False
        self._book = book
        self._sheet = book.add_worksheet(name)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._formats: dict[tuple[str, bool, str | None], Any] = {}
        self._widths: dict[int, int] = {}

    def title(self, text: str) -> None:
        self._write_text(self.rows, 0, text, self._book.add_format({"bold": True, "font_size": 13}))
        self.rows += 1

    def header(self, names: Sequence[str], freeze: bool, numeric: Sequence[bool]) -> None:
        sides = "left", "center" if self.centres_numbers else "right"
        left, right = (self._book.add_format({**_HEADER, "align": side}) for side in sides)
        for column, name in enumerate(names):
            self._write_text(self.rows, column, name, right if numeric[column] else left)
            self._widen(column, header_width(name))
        self.rows += 1
        if freeze:
            self._sheet.freeze_panes(self.rows, 0)
            self._sheet.repeat_rows(self.rows - 1)

    def row(self, cells: Iterable[ExcelCell]) -> None:
        for column, cell in enumerate(cells):
            self._widen(column, cell.width)
            style = self._format(cell.format, cell.wraps, cell.fill)
            if isinstance(cell.value, str):
                self._write_text(self.rows, column, cell.value, style)
            elif isinstance(cell.value, float):
                self._sheet.write_number(self.rows, column, cell.value, style)
            else:
                self._sheet.write(self.rows, column, cell.value, style)
        self.rows += 1

    def filter_from(self, header_row: int, columns: int) -> None:
        self._sheet.autofilter(header_row, 0, self.rows - 1, columns - 1)

    def show_first(self) -> None:
        """Open the workbook on this sheet, wherever it stands."""
        self._sheet.activate()

    def finish(self) -> None:
        for column, width in self._widths.items():
            self._sheet.set_column(column, column, column_width(width))

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        if len(text) > LONGEST_TEXT:
            raise too_long(text, row, column)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would paste this into the file as its own rich-text markup. Split up, it is escaped.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        elif text:
            self._sheet.write_string(row, column, text, style)

    def _format(self, shown: str, wrap: bool, fill: str | None) -> Any:
        if (shown, wrap, fill) not in self._formats:
            properties = {"num_format": shown, "text_wrap": wrap, "valign": "top"}
            if fill:
                properties["bg_color"] = fill
            if self.centres_numbers and shown != TEXT:
                properties["align"] = "center"
            self._formats[shown, wrap, fill] = self._book.add_format(properties)
        return self._formats[shown, wrap, fill]

    def _widen(self, column: int, width: int) -> None:
        if width > self._widths.get(column, 0):
            self._widths[column] = width


@contextmanager
def open_workbook(file: Path | BinaryIO, names: Sequence[str]) -> Iterator[list[Worksheet]]:
    """A worksheet for each name. Rows go to scratch files as they come, so memory stays small."""
    # Imported here, so that a job without a workbook does not wait for it.
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # Beside a draft, so that a killed run's rows are removed with it.
    with TemporaryDirectory(dir=file.parent if isinstance(file, Path) else None) as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": _CREATED})
        worksheets = [Worksheet(book, name) for name in names]
        try:
            yield worksheets
            for worksheet in worksheets:
                worksheet.finish()
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()


def _fits_a_number(value: int | float | Decimal) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return len(Decimal(value).normalize().as_tuple().digits) <= MOST_DIGITS and abs(value) < 10**MOST_DIGITS


def _fits_a_date(value: date) -> bool:
    if isinstance(value, datetime):
        return value.tzinfo is None and value.date() >= _FIRST_DAY
    return value >= _FIRST_DAY
