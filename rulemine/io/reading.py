"""Read a file or a data frame as a grid of cells."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rulemine.core.errors import InputError, quoted
from rulemine.core.settings import TableSettings
from rulemine.io import files, limits
from rulemine.io.delimited import read_delimited
from rulemine.io.header import column_names, stored_names
from rulemine.io.patterns import matching_files
from rulemine.io.records import read_records
from rulemine.io.statistical import read_statistical
from rulemine.io.workbooks import read_workbook
from rulemine.schema.cells import spell
from rulemine.schema.grid import Grid, arrow_frame


def read_grid(
    source: str | Path | pd.DataFrame,
    settings: TableSettings,
    wanted: Sequence[str] = (),
    as_typed: bool = False,
) -> Grid:
    """The cells under the header. `wanted` columns, or else the target, help to find the sheet and header.

    With `as_typed`, an empty cell of a text file is "" and not null. A data frame keeps all its rows.
    """
    if isinstance(source, pd.DataFrame):
        grid = _from_frame(source, "table")
    elif isinstance(source, str | os.PathLike):
        wanted = wanted or ([settings.target] if settings.target else [])
        grid = _read_files(source, settings, wanted, as_typed)
    else:
        raise InputError(f"Expected a file's path or a pandas DataFrame, not {type(source).__name__}.")
    called = "The table" if grid.name == "table" else grid.name
    if grid.frame.columns.empty:
        raise InputError(f"{called} is empty: it has no columns.")
    if grid.frame.empty:
        raise InputError(f"{called} has a header but no rows. Check the export's filters.")
    return grid


def _read_files(source: str | Path, settings: TableSettings, wanted: Sequence[str], as_typed: bool) -> Grid:
    """One file, or all that a pattern matches as one table, in the order of their names."""
    paths = matching_files(str(source))
    if paths is None:
        return _read_content(*files.load(source), settings, wanted, as_typed)
    if not paths:
        raise InputError(f"No file matches '{source}'. Check the pattern and the folder.")
    name, size = Path(source).name, 0
    grids: list[Grid] = []
    for path in paths:
        own_name, content = files.load(path)
        size += len(content)
        limits.check_bytes(size, limits.MOST_TEXT_BYTES, f"The files of {name} hold")
        grids.append(_read_content(own_name, content, settings, wanted, as_typed))
        if differing := sorted(set(grids[0].frame.columns) ^ set(grids[-1].frame.columns)):
            raise InputError(
                f"{grids[0].name} and {own_name} have different headers: only one has {quoted(differing)}. "
                "Give the files the same columns, or narrow the pattern."
            )
    filled = [grid.frame for grid in grids if len(grid.frame)] or [grids[0].frame]
    warnings = {each.message: each for grid in grids for each in grid.warnings}
    conventions = {
        key: " and ".join(dict.fromkeys(grid.conventions.get(key, value) for grid in grids))
        for key, value in grids[0].conventions.items()
    }
    frame = pd.concat(filled, ignore_index=True)
    return Grid(
        name,
        frame,
        tuple(warnings.values()),
        conventions,
        labels=grids[0].labels,
        stored_names=grids[0].stored_names,
        file_rows=tuple(map(len, filled)),
    )


def _read_content(
    name: str, content: bytes, settings: TableSettings, wanted: Sequence[str], as_typed: bool
) -> Grid:
    match kind := files.format_of(content, name):
        case "text":
            return read_delimited(content, name, settings, wanted, as_typed)
        case "workbook":
            return read_workbook(content, name, settings, wanted)
        case "parquet":
            return _from_frame(_read_parquet(content, name), name)
        case "json":
            limits.check_bytes(len(content), limits.MOST_JSON_BYTES, f"{name} holds")
            text, _ = files.to_utf8(content, settings.encoding or "utf-8", name)
            return _from_frame(read_records(text.decode(), name), name)
        case _:
            frame, labels = read_statistical(content, name, kind, settings.encoding)
            return replace(_from_frame(frame, name), labels=labels)


def _read_parquet(content: bytes, name: str) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        limits.check_columns(file.metadata.num_columns, name)
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{name} is a Parquet file that is cut short or damaged. Fetch it again.") from None
    # pandas saves its row labels under such names.
    labels = [name for name in table.column_names if name.startswith("__index_level_")]
    return arrow_frame(table.drop_columns(labels))


def _from_frame(frame: pd.DataFrame, name: str) -> Grid:
    limits.check_columns(frame.shape[1], name)
    levels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    header = [" ".join(map(spell, parts)) for parts in levels]
    names, warnings = column_names(header)
    return Grid(
        name, frame.set_axis(names, axis="columns"), tuple(warnings), stored_names=stored_names(header)
    )
