"""Output columns: a data frame as an Arrow table, and Arrow values of any type as text."""

from collections.abc import Iterator
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.table.columns.cells import LARGEST_EXACT, is_numeric, is_text, value_type

_SLICE = 20_000


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    """Return the frame without its index. A column of mixed types, as a workbook may hold, becomes text."""
    columns = [_arrow_column(cells) for _, cells in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def as_text(column: pa.ChunkedArray, decimal: str = ".") -> pa.ChunkedArray:
    """Cells of any type as a person would type them. A blank is the empty text."""
    column = column.cast(value_type(column.type))
    if pa.types.is_floating(column.type):
        text = _float_text(column)
    elif pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+([^0-9]|$)", r"\1")
        text = pc.replace_substring_regex(text, " 00:00:00$", "")
    elif is_text(column) or is_numeric(column) or pa.types.is_date(column.type):
        text = column
    else:
        text = pa.chunked_array([[cell_text(cell) for cell in column.to_pylist()]], pa.string())
    text = text.cast(pa.large_string()).fill_null("")
    return pc.replace_substring(text, ".", decimal) if is_numeric(column) and decimal != "." else text


def distinct_values(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Return a column's values, each once where Arrow can compare them, and the place of each row's."""
    try:
        values = column.unique()
        return pa.chunked_array([values]), pc.index_in(column, values)
    except (pa.ArrowNotImplementedError, pa.ArrowTypeError):
        return column, pa.chunked_array([np.arange(len(column))])


def slices(table: pa.Table) -> Iterator[pa.Table]:
    """Yield as many rows as are turned into text or Python objects at a time, or else the empty table."""
    return (table.slice(start, _SLICE) for start in range(0, len(table) or 1, _SLICE))


def joined_bytes(text: pa.Array) -> bytes:
    """Return the cells of a large-string array end to end, which is how Arrow keeps them."""
    _, offsets, cells = text.buffers()
    ends = np.frombuffer(offsets, np.int64)[text.offset :]
    return bytes(cells[ends[0] : ends[len(text)]].to_pybytes()) if len(text) else b""


def cell_text(cell: object) -> str | None:
    """Return one value as Excel would show it, or None for a blank."""
    if cell is None or cell is pd.NA or cell != cell:
        return None
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= LARGEST_EXACT:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.tzinfo is None and cell.time() == time():
        return cell.date().isoformat()
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def _float_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    # Spelling a float is slow, and a million rows may share a dozen scores.
    distinct, places = distinct_values(column)
    # A workbook stores every number as a float, and a key such as 5511987654321 must not become 5.5e+12.
    wide = distinct.cast(pa.float64())
    whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less_equal(pc.abs(wide), float(LARGEST_EXACT)))
    digits = pc.if_else(whole, wide, None).cast(pa.int64()).cast(pa.string())
    spelled = pc.if_else(pc.is_nan(wide), None, pc.coalesce(digits, distinct.cast(pa.string())))
    return spelled.take(places)


def _arrow_column(cells: "pd.Series[object]") -> pa.Array:  # type: ignore[type-var]
    # Without complaint, Arrow would turn a TRUE among numbers into 1, and drop the time of one among dates.
    holds = pd.api.types.infer_dtype(cells) if cells.dtype == object else None
    if holds in ("mixed", "mixed-integer"):
        return pa.array([cell_text(cell) for cell in cells], pa.string())
    if holds == "date" and any(isinstance(cell, datetime) for cell in cells):
        cells = cells.map(lambda cell: datetime.combine(cell, time()) if type(cell) is date else cell)
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array([cell_text(cell) for cell in cells], pa.string())
