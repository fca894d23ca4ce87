"""Whether two keys that differ only in case are one: e-mail addresses are, and Salesforce's ids are not."""

import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.table import BLANK_CODE, Column, TextColumn
from rulemine.table.columns.cells import Cells, Series

# As LIKE takes it.
E_MAIL = "%_@_%._%"


def comparable_keys(texts: pa.Array) -> pa.Array:
    """Return each key in the spelling that is compared: as it is, but an e-mail address in lower case."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([unicodedata.normalize("NFC", each) for each in texts.to_pylist()], texts.type)
    if not pc.any(pc.match_substring(texts, "@")).as_py():
        return texts
    return pc.if_else(pc.match_like(texts, E_MAIL), pc.utf8_lower(texts), texts)


def with_case(column: Column, cells: Series) -> Column:
    """Return an id column in which 001abC and 001ABc are two customers. Any other column stays as it is."""
    if not isinstance(column, TextColumn) or column.kind != "id" or column.free_text:
        return column
    filled = np.flatnonzero(~column.blanks)
    if len(filled) == len(column.labels):
        return column
    distinct = Cells.of(cells.iloc[filled])
    keys = comparable_keys(distinct.texts)
    labels = keys.unique().sort()
    if len(labels) <= len(column.labels) or len(pc.utf8_lower(labels).unique()) == len(labels):
        return column
    codes = np.full_like(column.codes, BLANK_CODE)
    codes[filled] = pc.index_in(keys, labels).to_numpy()[distinct.codes]
    return replace(column, codes=codes, labels=tuple(labels.to_pylist()))
