"""Map a function over columns in a thread pool. Arrow and NumPy release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

_Result = TypeVar("_Result")
_ROWS_WORTH_THREADS = 50_000
# Each thread holds a few copies of its column, so more would cost memory and gain little.
_MOST_THREADS = 4


def each_column(work: Callable[[str], _Result], names: Sequence[str], rows: int) -> list[_Result]:
    if rows < _ROWS_WORTH_THREADS:
        return [work(name) for name in names]
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(work, names))
