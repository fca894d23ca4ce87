"""Parquet files as one DuckDB SELECT, with the columns that `ParquetStream` finds in them.

Left to itself, DuckDB reads a duration as a count of some unit, and lets any folder in a file's path
replace a column.
"""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from rulemine.sql.dialects import DIALECTS, column_named, literal, render
from rulemine.table.sources.parquet_stream import FileOfTable, describe_files

_DIALECT = DIALECTS["duckdb"]
_FILE = "rulemine_source_file"
_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1.0}
# So that a query can compare such folders with numbers and dates.
_PARTITION_TYPES = {
    "BIGINT": r"0|-?[1-9][0-9]{0,14}",
    "DATE": r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
}


def select_from_files(paths: Sequence[str]) -> str:
    files = describe_files([Path(path) for path in paths])
    listed = _list([glob.escape(path) for path in paths])
    reading = f"read_parquet({listed}, union_by_name = true, hive_partitioning = false"
    schemas = {id(file.schema): file.schema for file in files}.values()
    stored = {field.name.lower() for schema in schemas for field in schema}
    durations = {field.name for schema in schemas for field in schema if pa.types.is_duration(field.type)}
    replaced = {name: _days(name, files) for name in sorted(durations)}
    added = {}
    for name in dict.fromkeys(name for file in files for name in file.partition):
        values = [file.partition.get(name) for file in files]
        if name.lower() in stored:
            replaced[name] = f"COALESCE({_name(name)}::TEXT, {_by_file(values)})"
        else:
            added[name] = f"CAST({_by_file(values)} AS {_partition_type(values)})"
    if not replaced and not added:
        return f"FROM {reading})"
    # On Windows, DuckDB may give a path back with either slash.
    places = _list([path.replace("\\", "/") for path in paths])
    numbered = (
        f"SELECT * REPLACE (LIST_POSITION({places}, REPLACE({_FILE}, '\\', '/')) AS {_FILE}) "
        f"FROM {reading}, filename = '{_FILE}')"
    )
    own = f"* EXCLUDE ({_FILE})" + (f" REPLACE ({', '.join(_named(replaced))})" if replaced else "")
    return f"SELECT {', '.join([own, *_named(added)])} FROM ({numbered})"


def _days(name: str, files: Sequence[FileOfTable]) -> str:
    """A duration in days, by way of whole microseconds as in a single file. Each file has its own unit."""
    types = [file.schema.field(name).type if name in file.schema.names else None for file in files]
    unit = _by_file(
        [_NANOSECONDS[each.unit] if each and pa.types.is_duration(each) else None for each in types]
    )
    count = f"{_name(name)}::BIGINT"
    micros = f"IF({unit} = 1, ({count} - ({count} % 1000 + 1000) % 1000) // 1000, {count} * ({unit} / 1000))"
    return f"COALESCE({micros} / 86400000000, {_name(name)}::DOUBLE)"


def _partition_type(values: Sequence[str | None]) -> str:
    for name, pattern in _PARTITION_TYPES.items():
        if all(value is None or re.fullmatch(pattern, value) for value in values):
            return name
    return "TEXT"


def _by_file(values: Sequence[str | float | None]) -> str:
    return f"{_list(values)}[{_FILE}]"


def _list(values: Sequence[str | float | None]) -> str:
    listed = ("NULL" if value is None else render(literal(value, _DIALECT), _DIALECT) for value in values)
    return f"[{', '.join(listed)}]"


def _name(name: str) -> str:
    return render(column_named(name, _DIALECT), _DIALECT)


def _named(values: dict[str, str]) -> list[str]:
    return [f"{value} AS {_name(name)}" for name, value in values.items()]
