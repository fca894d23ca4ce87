"""A column's cells, either as the numbers or dates that its source stores, or as distinct texts."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rulemine.core.table import Floats, Ints, Mask, count_codes
from rulemine.core.text import BLANK_WORDS

Series: TypeAlias = "pd.Series[Any]"

# Past this a float cannot hold every whole number, so such digits are a code and not an amount.
LARGEST_EXACT = 2**53

_NUMBER_TYPES = (int, float, Decimal, np.integer, np.floating)
_ONE_TYPE = {"string", "integer", "boolean", "empty"}
_ALL_NUMBERS = {"integer", "floating", "mixed-integer-float"}
_BLANKS = pa.array(BLANK_WORDS, pa.large_string())
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896


class Cells:
    """A dictionary-encoded column, so that each distinct text is parsed once. A null's code is -1."""

    def __init__(self, texts: pa.Array, codes: Ints, stored: Mask | bool = False) -> None:
        self.texts = texts
        self.codes = codes
        # Which texts spell a number that the source stores as one, so that its decimal mark is not in doubt.
        self.stored = stored
        # The rows of each text; 0 for a blank one, which is no value.
        self.counts = count_codes(codes, len(texts))
        self.counts[mask(pc.is_in(pc.ascii_lower(texts), _BLANKS))] = 0

    @classmethod
    def of(cls, column: Series) -> Self:
        if isinstance(column.dtype, pd.CategoricalDtype):
            categories = cls.of(pd.Series(column.cat.categories))
            codes = column.array.codes  # type: ignore[attr-defined]
            if not np.array_equal(categories.codes, np.arange(len(categories.codes))):
                codes = np.append(categories.codes, -1).take(codes)
            return cls(categories.texts, codes, categories.stored)
        array = to_arrow(column)
        if array is None:
            keys = [(spell(cell), _is_number(cell)) for cell in column.to_numpy(dtype=object)]
            places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
            codes = np.fromiter(map(places.__getitem__, keys), np.int32, len(keys))
            texts = pa.array([text for text, _ in places], pa.large_string())
            return cls(_trim(texts), codes, np.array([stored for _, stored in places], dtype=bool))
        encoded = array.dictionary_encode().combine_chunks()
        codes = (encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices).to_numpy()
        if is_text(array) or pa.types.is_integer(array.type):
            texts = encoded.dictionary.cast(pa.large_string())
        else:
            values = encoded.dictionary
            values = values.to_numpy() if pa.types.is_floating(values.type) else values.to_pylist()
            texts = pa.array(map(spell, values), pa.large_string())
        return cls(_trim(texts), codes, is_numeric(array))

    def any_look_like(self, pattern: re.Pattern[str]) -> bool:
        """Searches a sample, so that a million names are not each tried as a number and a date."""
        return any(map(pattern.search, self.texts[:: len(self.texts) // 200 + 1].to_pylist()))

    def spread(self, values: Floats) -> Floats:
        """Return a value for each row, from one for each text."""
        return np.append(values, np.nan).take(self.codes)

    def matching(self, pattern: str) -> Mask:
        return mask(pc.match_substring_regex(self.texts, pattern))

    def example(self, among: Mask) -> str:
        """Return the commonest of these texts, whatever the order of the rows."""
        counts = np.where(among, self.counts, -1)
        return str(pc.min(self.texts.filter(counts == counts.max())).as_py())[:40]


def mask(array: pa.Array | pa.ChunkedArray) -> Mask:
    return np.asarray(array.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)


def to_arrow(column: Series) -> pa.ChunkedArray | None:
    """Return the column as an Arrow array, unless it mixes types or nests values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype == object and pd.api.types.infer_dtype(column) not in _ONE_TYPE:
        return None
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return None
    array = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    array = array.cast(value_type(array.type))
    if pa.types.is_null(array.type) or pa.types.is_string_view(array.type):
        array = array.cast(pa.string())
    return array if is_text(array) or pa.types.is_primitive(array.type) or is_numeric(array) else None


def value_type(kind: pa.DataType) -> pa.DataType:
    """Return the type of the values, whether or not they are dictionary-encoded."""
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(array: pa.ChunkedArray) -> bool:
    return value_type(array.type) in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric(array: pa.ChunkedArray) -> bool:
    kind = array.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def stored_numbers(column: Series) -> Floats | None:
    """Return the values of a column whose type is numeric, as they would read from its CSV."""
    if column.dtype == np.float64:
        return np.ascontiguousarray(column.to_numpy())
    if column.dtype.kind == "m":
        return np.asarray(column.astype("timedelta64[us]").to_numpy() / np.timedelta64(1, "D"))
    if column.dtype == object and pd.api.types.infer_dtype(column) in _ALL_NUMBERS:
        with suppress(OverflowError):
            values = column.to_numpy(dtype=float, na_value=np.nan)
            return None if _too_long(values) else values
    array = to_arrow(column) if pd.api.types.is_numeric_dtype(column.dtype) else None
    if array is None or not is_numeric(array):
        return None
    if array.type == pa.float32():
        narrow = array.to_numpy()
        return np.concatenate([_widen(part) for part in np.array_split(narrow, len(narrow) // 16_000 + 1)])
    if not pa.types.is_integer(array.type) and array.type != pa.float64():
        values = _as_spelled(array)
    else:
        values = np.asarray(array.to_numpy(), dtype=float)
    return None if array.type != pa.float64() and _too_long(values) else values


def _as_spelled(array: pa.Array | pa.ChunkedArray) -> Floats:
    return np.asarray(array.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False))


def _widen(narrow: NDArray[np.float32]) -> Floats:
    """Return each float32 as the shortest decimal that stands for it: 0.1, and not 0.10000000149.

    Trying 9 digits down to 6 is ten times faster than spelling, wherever the powers of ten are exact.
    """
    wide = narrow.astype(float)
    with np.errstate(all="ignore"):
        places = 5 - np.floor(np.log10(np.abs(wide)))
    usual = (places >= 0) & (places <= 9)
    scale, shortest = (10.0 ** np.arange(10)).take(np.where(usual, places, 0).astype(int)), wide
    for more in (1000, 100, 10, 1):
        rounded = np.rint(wide * (scale * more)) / (scale * more)
        shortest = np.where(rounded.astype(np.float32) == narrow, rounded, shortest)
    extreme = ~usual & np.isfinite(places)
    shortest[extreme] = _as_spelled(pa.array(narrow[extreme]))
    return shortest


def _too_long(values: Floats) -> bool:
    return bool(np.fmax.reduce(values) >= LARGEST_EXACT or np.fmin.reduce(values) <= -LARGEST_EXACT)


def stored_days(column: Series) -> Floats | None:
    """Return the days of a column whose type is a date or a time stamp, by the clock of its own time zone.

    A pandas period, such as a month, is its first day.
    """
    if getattr(getattr(column.dtype, "pyarrow_dtype", None), "extension_name", None) == "pandas.period":
        column = pa.chunked_array(pa.array(column)).to_pandas()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    array = to_arrow(column) if column.dtype.kind == "M" else None
    if array is None:
        return None
    if getattr(array.type, "tz", None):
        array = pc.local_timestamp(array)
    moments = array.to_numpy()
    days = moments.astype("datetime64[D]").astype(float)
    # This blanks NaT too, which is the lowest integer.
    days[(days < _FIRST_DAY) | (days > _LAST_DAY)] = np.nan
    return np.asarray(days)


def spell(cell: Any) -> str:
    """Return a cell of any type as the text that a CSV would hold."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, float | np.floating | Decimal):
        number = float(str(cell))
        if number != number:
            return ""
        return str(int(cell)) if number.is_integer() and abs(number) < 1e21 else repr(number)
    if isinstance(cell, datetime) and cell.time() == time():
        return date.isoformat(cell)
    return str(cell)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, _NUMBER_TYPES) and not isinstance(cell, bool)


def _trim(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(pc.utf8_trim(texts, "\0\ufeff\u200b"))
    if pc.any(pc.starts_with(texts, '="')).as_py():
        # Exports write ="00123" so that Excel keeps the zeros.
        texts = pc.replace_substring_regex(texts, r'^="([^"]*)"$', r"\1")
    return texts
