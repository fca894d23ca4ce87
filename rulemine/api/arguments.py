"""What callers pass in, and the warnings that go back to them."""

import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Protocol
from warnings import warn

import pandas as pd
import pyarrow as pa

from rulemine.core import parsers
from rulemine.core.errors import InputError, RulemineWarning, with_keywords
from rulemine.core.warnings import JobWarning
from rulemine.table.columns.grid import arrow_frame, without_row_labels, without_views
from rulemine.table.sources.address import check_source


class ArrowStream(Protocol):
    """A table that offers Arrow's C stream interface, as those of polars, pyarrow and DuckDB do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


FilePath = str | os.PathLike[str]
Data = pd.DataFrame | ArrowStream | FilePath
Names = str | Collection[str]
Value = str | float | bool
Values = Value | Collection[Value]


def as_path(name: str, given: object) -> Path:
    path: Path = parsers.parse_value(name, given, parsers.path)
    return path


def as_table(source: Data) -> pd.DataFrame | str:
    """A data frame, or the text of a path or an address."""
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        check_source("The table", os.fspath(source))
        return os.fspath(source)
    if hasattr(type(source), "__arrow_c_stream__"):
        return _from_arrow(source)
    advice = " Call its collect() first." if hasattr(type(source), "collect") else ""
    raise InputError(
        "The table must be a pandas, polars or Arrow DataFrame or a path, "
        f"not a {type(source).__name__}.{advice}"
    )


def _from_arrow(source: ArrowStream) -> pd.DataFrame:
    try:
        table = pa.RecordBatchReader.from_stream(_without_int128(source)).read_all()
    except pa.ArrowException as error:
        raise InputError(
            f"This {type(source).__name__} cannot be read as a table ({error}). Give one with named columns."
        ) from None
    table = without_row_labels(table)
    return arrow_frame(pa.table(list(map(_plain, table.columns)), names=table.column_names))


def _without_int128(source: Any) -> Any:
    """Arrow lacks polars' widest integers, so they become 64-bit ones if they fit, and else their digits."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(source, polars.DataFrame):
        return source
    for wide in [column for column in source if str(column.dtype) in ("Int128", "UInt128")]:
        narrow = wide.cast(polars.Int64, strict=False)
        fits = narrow.null_count() == wide.null_count()
        source = source.with_columns(narrow if fits else wide.cast(polars.String))
    return source


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        values = without_views(column.type.value_type)
        return column.cast(pa.dictionary(pa.int32(), values)).cast(values)
    return column.cast(without_views(column.type))


def give_warnings(warnings: Iterable[JobWarning], quiet: bool = False, depth: int = 1) -> None:
    """Warn the caller of the public function that is `depth` calls above this one."""
    for warning in () if quiet else warnings:
        warn(f"{with_keywords(warning.marked)} ({warning.code})", RulemineWarning, stacklevel=2 + depth)
