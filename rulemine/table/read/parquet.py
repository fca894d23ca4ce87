"""How every command opens a Parquet file, so that all of them see the same values."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rulemine.core.errors import InputError
from rulemine.table.columns.grid import without_views
from rulemine.table.read import limits

_BUFFER_BYTES = 1 << 16


@contextmanager
def open_parquet(source: Path | pa.BufferReader, name: str | Path) -> Iterator[pq.ParquetFile]:
    try:
        # Without a buffer size, a whole row group is read at once, and one may hold the whole table.
        # In nanoseconds, Spark's INT96 time stamps wrap round, and 9999-12-31 is in 1816.
        with pq.ParquetFile(
            source, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {name} as Parquet: {reason}. Check that the file is whole.") from None


def plain_schema(file: pq.ParquetFile) -> pa.Schema:
    """Without views, and without pandas' notes on the columns, which would not describe a scored table."""
    return pa.schema(field.with_type(without_views(field.type)) for field in file.schema_arrow)


def read_parquet(content: bytes, name: str) -> pa.Table:
    with open_parquet(pa.BufferReader(content), name) as file:
        limits.check_columns(file.metadata.num_columns, name)
        return file.read().cast(plain_schema(file))
