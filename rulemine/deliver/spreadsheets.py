"""A report's tables as CSV and as a workbook."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from rulemine.core.text import printable
from rulemine.deliver.csv_text import CsvDialect, header_line, row_lines
from rulemine.deliver.formatting import arrow_table
from rulemine.deliver.xlsx import FormattedNumber, Worksheet, excel_cell, open_workbook

_FORMATS = {"count": "#,##0", "percent": "0.0%", "number": "#,##0.00", "money": "#,##0.00;[Red]-#,##0.00"}
_LONGEST_SHEET_NAME = 31


@dataclass(frozen=True)
class Cell:
    """A number and how to show it. A percent is given as a share: 0.25 shows as 25.0%."""

    value: float | None
    style: Literal["count", "percent", "number", "money"]
    fill: str | None = None


@dataclass(frozen=True)
class Block:
    title: str | None
    header: Sequence[str] | None
    rows: Sequence[Sequence[Cell | str | float | int | None]]


@dataclass(frozen=True)
class Sheet:
    """Blocks, one below the other. The header of a sheet's only block is frozen and has filters."""

    name: str
    blocks: Sequence[Block]


def csv_bytes(frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> bytes:
    """Return the frame without its index."""
    table, dialect = arrow_table(frame), CsvDialect(separator, decimal)
    return header_line(table.column_names, dialect) + row_lines(table, dialect)


def workbook_bytes(sheets: Sequence[Sheet]) -> bytes:
    file = io.BytesIO()
    with open_workbook(file, [_sheet_name(sheet.name) for sheet in sheets]) as worksheets:
        for sheet, worksheet in zip(sheets, worksheets, strict=True):
            for block in sheet.blocks:
                _write_block(worksheet, block, alone=len(sheet.blocks) == 1)
                worksheet.row([])
    return file.getvalue()


def _write_block(worksheet: Worksheet, block: Block, alone: bool) -> None:
    if block.title:
        worksheet.title(block.title)
    header_row = worksheet.rows
    if block.header:
        numeric = {
            at for row in block.rows for at, cell in enumerate(row) if not isinstance(cell, str | None)
        }
        worksheet.header(block.header, alone, [at in numeric for at in range(len(block.header))])
    for row in block.rows:
        worksheet.row(excel_cell(_shown(cell) if isinstance(cell, Cell) else cell) for cell in row)
    if block.header and alone:
        worksheet.filter_from(header_row, len(block.header))


def _shown(cell: Cell) -> FormattedNumber | None:
    return None if cell.value is None else FormattedNumber(float(cell.value), _FORMATS[cell.style], cell.fill)


def _sheet_name(name: str) -> str:
    return re.sub(r"[\[\]:*?/\\]", " ", printable(name))[:_LONGEST_SHEET_NAME].strip("' ") or "Sheet"
