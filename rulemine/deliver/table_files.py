"""A scored table as CSV, a workbook or Parquet, written chunk by chunk."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rulemine.core.errors import InputError, option
from rulemine.core.progress import Progress, no_progress
from rulemine.deliver.csv_text import CsvDialect, header_line, row_lines
from rulemine.deliver.formatting import slices
from rulemine.deliver.table_workbook import FrontSheet, Piece, piece_of, write_workbook
from rulemine.deliver.xlsx import MOST_COLUMNS, MOST_ROWS

_MOST_THREADS = 4


@dataclass(frozen=True)
class TableStyle:
    """`untyped` names the columns of a text file, whose numbers a workbook should hold as numbers."""

    dialect: CsvDialect = CsvDialect()  # noqa: RUF009 - frozen
    untyped: frozenset[str] = frozenset()
    # The column of ids, which must come out as they went in.
    key: str | None = None


def check_format(path: Path, rows: int = 0, columns: int = 0) -> None:
    """Refuse a file name that names no format, or a table too large for the format."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(
            f"{option('out')} '{path}' must end in .csv, .tsv, .xlsx or .parquet, which picks the format."
        )
    if suffix == ".xlsx" and (rows >= MOST_ROWS or columns > MOST_COLUMNS):
        limit = f"{MOST_ROWS - 1:,} rows" if rows >= MOST_ROWS else f"{MOST_COLUMNS:,} columns"
        raise InputError(
            f"An Excel sheet holds {limit}, and this table has more. "
            f"Write .csv or .parquet, or keep the best rows with {option('top')}."
        )


def write_table(
    path: Path,
    chunks: Iterable[pa.Table],
    style: TableStyle,
    front: FrontSheet | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write one or more chunks with the same columns, in the format that the path's suffix names."""
    match path.suffix.lower():
        case ".parquet":
            first = next(rest := iter(chunks))
            with path.open("wb") as file, pq.ParquetWriter(file, first.schema) as writer:
                for chunk in chain([first], rest):
                    writer.write_table(chunk)
        case ".xlsx":
            write_workbook(path, _pieces(path, chunks, style), front, progress)
        case ".tsv":
            _write_csv(path, chunks, replace(style.dialect, separator="\t"), style.key)
        case _:
            _write_csv(path, chunks, style.dialect, style.key)


def _write_csv(path: Path, chunks: Iterable[pa.Table], dialect: CsvDialect, key: str | None) -> None:
    with path.open("wb") as file, ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        for number, chunk in enumerate(chunks):
            if number == 0:
                file.write(header_line(chunk.column_names, dialect))
            file.writelines(pool.map(lambda piece: row_lines(piece, dialect, key), slices(chunk)))


def _pieces(path: Path, chunks: Iterable[pa.Table], style: TableStyle) -> Iterator[Piece]:
    rows = 0
    for chunk in chunks:
        check_format(path, rows := rows + len(chunk), chunk.num_columns)
        yield piece_of(chunk, style.untyped, style.dialect.decimal)
