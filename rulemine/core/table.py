"""A table after reading: typed columns as NumPy arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from rulemine.core.warnings import JobWarning

if TYPE_CHECKING:
    from rulemine.core.model import Indicator, Spelling

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

Kind = Literal["number", "category", "date", "id"]
BLANK_CODE = -1
# The last label of a column whose private values were pooled. It is a noncharacter, so no table holds it. No
# condition names it: its rows go the way of values never seen, as they will when they are scored.
RARE = "\uffff"
_EPOCH = date(1970, 1, 1)


def day_to_date(day: float) -> date:
    return _EPOCH + timedelta(days=day // 1)


def date_to_day(day: date) -> int:
    return (day - _EPOCH).days


def count_codes(codes: Ints, size: int) -> Ints:
    """Return the rows of each code from 0 to below `size`."""
    counts = np.zeros(size + 1, dtype=np.intp)
    # In blocks that stay in the processor's cache, as bincount first widens its input.
    step = max(size * 8, 1 << 16)
    for start in range(0, len(codes), step):
        counts += np.bincount(np.add(codes[start : start + step], 1, dtype=np.intp), minlength=size + 1)
    return counts[1:]


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading:
    """How a column was read from its cells. A Profile stores each field under its name."""

    # Values that the analyst said mean "not known", and that every later table reads as blanks.
    blank_values: tuple[str, ...] = ()
    # A later table is read in these spellings, and in no other.
    spellings: "tuple[Spelling, ...]" = ()
    # What the file itself calls the column, such as a survey's question.
    label: str | None = None
    # The name as the table spells it, where that has padding or a line break. SQL must use it.
    stored_name: str | None = None
    # For a date that is read as a number of days before another: that other day, when the model was made.
    days_before: int | None = None
    # Whether that day was the table's last, and this column's last date if it shows the table's age.
    from_latest: bool = False
    last_day: int | None = None
    # The value that the analyst said a blank means, here and in every later table.
    fill: str | None = None
    # For a column of an SPSS, SAS or Stata file: by code, the labels that were read in the codes' place.
    value_labels: dict[str, str] | None = None
    # Whether that day was chosen unasked, and so gives way to the last date of any later table.
    moves_on: bool = False
    # Values that are no amounts. Each is a blank here, and has a yes/no column with a `mark`.
    special_codes: tuple[str, ...] = ()
    mark: "Indicator | None" = None

    def with_spellings(self, spellings: "Iterable[Spelling]") -> Self:
        merged = tuple(sorted({*self.spellings, *spellings}))
        return self if merged == self.spellings else replace(self, spellings=merged)


@dataclass(frozen=True, eq=False)
class NumberColumn(Reading):
    """Finite numbers, with NaN for a blank. A date is a whole number of days since 1970-01-01."""

    name: str
    values: Floats
    kind: Literal["number", "date", "id"] = "number"
    # Read from text such as "R$ 1.234,56" or "5 Jan 2024", which the exported SQL cannot parse.
    formatted: bool = False
    # Why it is not to be learned from, where reading has shown that.
    left_out: Literal["leak"] | None = None

    @property
    def blanks(self) -> Mask:
        return np.isnan(self.values)

    @property
    def ordered(self) -> Floats:
        """The values in rising order, without blanks. Profiling and binning share this one sort."""
        # Not a cached_property, whose one lock in Python 3.11 would stop threads sorting side by side.
        memo: dict[str, Floats] = self.__dict__
        if "_ordered" not in memo:
            ordered = np.sort(self.values)
            memo["_ordered"] = ordered[: np.searchsorted(ordered, np.nan)]
        return memo["_ordered"]

    def take(self, rows: Ints | Mask) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class TextColumn(Reading):
    """Positions in `labels`, with BLANK_CODE for a blank.

    Labels differ under `fold`. A category's labels are sorted by it, so that codes do not depend on
    row order. Free text has the kind "id": like a key, it tells rows apart and groups nothing.
    """

    name: str
    codes: Ints
    labels: tuple[str, ...]
    kind: Literal["category", "id"] = "category"
    free_text: bool = False
    # Lists of tags are not learned from. Each of their tags is, as a yes/no column with a `mark`.
    left_out: Literal["tags", "leak"] | None = None

    @property
    def blanks(self) -> Mask:
        return self.codes < 0

    @property
    def counts(self) -> Ints:
        """The rows of each label. Privacy, profiling and binning share this one count."""
        memo: dict[str, Ints] = self.__dict__
        if "_counts" not in memo:
            memo["_counts"] = count_codes(self.codes, len(self.labels))
        return memo["_counts"]

    def take(self, rows: Ints | Mask) -> Self:
        return replace(self, codes=self.codes[rows])


Column = NumberColumn | TextColumn


@dataclass(frozen=True, eq=False)
class Table:
    """Columns in the source's order. `name` is safe to print and holds no folder or password."""

    name: str
    rows: int
    columns: dict[str, Column]
    warnings: tuple[JobWarning, ...] = ()
    # How the file was read, such as its encoding and separator.
    conventions: dict[str, str] = field(default_factory=dict)

    def take(self, rows: Ints) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, rows=len(rows), columns=columns)
