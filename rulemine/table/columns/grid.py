"""A table's cells under their column names, before the columns have kinds."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd
import pyarrow as pa

from rulemine.core.table import Mask
from rulemine.core.text import printable
from rulemine.core.warnings import JobWarning

UNNAMED = re.compile(r"column \d+|Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Grid:
    """`frame` has unique text names. A text file's cells are text; other sources keep their own types."""

    name: str
    frame: pd.DataFrame
    warnings: tuple[JobWarning, ...] = ()
    conventions: dict[str, str] = field(default_factory=dict)
    # The columns that came from a second table.
    joined: frozenset[str] = frozenset()
    # What the file itself calls some columns, such as a survey's questions.
    labels: dict[str, str] = field(default_factory=dict)
    # The source's own spelling of the names that were tidied.
    stored_names: dict[str, str] = field(default_factory=dict)
    # The columns that a database holds as intervals, and gave as numbers of days.
    intervals: frozenset[str] = frozenset()
    # Where several files were read as one table: the rows of each, in order.
    file_rows: tuple[int, ...] = ()
    # For each column of an SPSS, SAS or Stata file: by code, the labels that stand in the codes' place.
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    # Such a file's dates and times as models of formats 1 and 2 learned them, where that differs.
    undeclared: pd.DataFrame | None = None

    def only(self, rows: Mask) -> Self:
        """Return the grid with just these rows."""
        undeclared = None if self.undeclared is None else self.undeclared[rows]
        if not all(isinstance(kind, pd.ArrowDtype) for kind in self.frame.dtypes):
            return replace(self, frame=self.frame[rows], undeclared=undeclared)
        # Pandas would first copy each whole column into one piece.
        cells = pa.table({name: pa.array(column) for name, column in self.frame.items()})
        return replace(self, frame=arrow_frame(cells.filter(rows).combine_chunks()), undeclared=undeclared)

    def with_warnings(self, more: Iterable[JobWarning]) -> Self:
        return replace(self, warnings=(*self.warnings, *more))


def arrow_frame(table: pa.Table) -> pd.DataFrame:
    """Return a data frame over the table's own memory, with its types and names, which may repeat."""
    frame = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, table.columns))))
    return frame.set_axis(table.column_names, axis="columns")


def without_row_labels(table: pa.Table) -> pa.Table:
    """Return the table without the columns in which pandas saves an unnamed index."""
    return table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])


def without_views(kind: pa.DataType) -> pa.DataType:
    """Return the type with plain text where polars gives views, from which Arrow cannot pick rows."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_views(field.type)) for field in kind])
    if pa.types.is_large_list(kind):
        return pa.large_list(without_views(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(without_views(kind.value_type), getattr(kind, "list_size", -1))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, without_views(kind.value_type), kind.ordered)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def tidy(name: str) -> str:
    """Return a column's name without padding or invisible characters."""
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    return printable(re.sub("[\ufeff\u200b]", "", name)).strip()
