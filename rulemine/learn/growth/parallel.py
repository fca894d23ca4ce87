"""Work on several columns at once. NumPy does it outside Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_ROWS_WORTH_THREADS = 100_000
_MOST_THREADS = 4


def each_of(work: Callable[[_Item], _Result], items: Sequence[_Item], rows: int) -> list[_Result]:
    if rows < _ROWS_WORTH_THREADS or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
