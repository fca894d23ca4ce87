"""A table's key, and hashes of cells as typed, which draw lots and find repeats in any order of rows."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Mask
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.export.formatting import as_text
from rulemine.prepare.cut_ids import without_guards
from rulemine.prepare.keys import find_key
from rulemine.prepare.sampling import Hashes
from rulemine.schema.cells import mask
from rulemine.schema.columns import type_table
from rulemine.schema.grid import Grid
from rulemine.schema.identifiers import (
    likeliest_key,
    may_hide_key,
    named_as_key,
    names_a_customer,
    repeats_of,
)

_ROWS_TO_FIND_KEY = 10_000
# A column that is named for customers tells them apart if it has a value for every so many rows.
_MOST_ROWS_EACH, _FEWEST_CUSTOMERS = 50, 20


def key_of(grid: Grid, settings: TableSettings, remembered: str | None, search: bool) -> str | None:
    """Return the column that tells customers apart: the user's, the model's, or one found in the table.

    Without `search`, only a column that is named as a key can be found.
    """
    names = list(grid.frame.columns)
    if settings.id is not None:
        return find_column(settings.id, names, option("id"))
    if own := next((name for name in names if remembered and fold(name) == fold(remembered)), None):
        return own
    top = replace(grid, frame=grid.frame.iloc[:_ROWS_TO_FIND_KEY])
    named = _typed(top, filter(names_a_customer, names))
    fewest = max(_FEWEST_CUSTOMERS, len(top.frame) / _MOST_ROWS_EACH)
    key = likeliest_key(named) or next((each for each in named if may_hide_key(each, fewest)), None)
    if key is None:
        key = find_key(_typed(top, names if search else filter(named_as_key, names))).column
        # A postcode may be nearly unique, and still its repeats are different people.
        if key is not None and len(repeats_of(key)) and not may_hide_key(key, 2):
            return None
    return None if key is None else key.name


def _typed(grid: Grid, names: Iterable[str]) -> list[Column]:
    columns = []
    for name in names:
        with suppress(InputError):
            alone = replace(grid, frame=grid.frame[[name]])
            columns.append(type_table(alone, TableSettings()).columns[name])
    return columns


def key_hashes(keys: pa.ChunkedArray, salt: int | str = 0) -> tuple[Hashes, Mask]:
    """Each key's hash, and whether there is a key. Zeros count, and so does case but in an e-mail address.

    Padding does not, nor what a file adds: the apostrophe that guards a formula, or a float's ".0".
    """
    text = without_guards(pc.utf8_trim_whitespace(as_text(keys)))
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    lower = pc.utf8_lower(text)
    text = pc.if_else(pc.match_substring(text, "@"), lower, text)
    return _hashes(text, f"{salt}"), ~mask(pc.is_in(lower, pa.array(BLANK_WORDS, lower.type)))


def is_among(hashes: Hashes, ordered: Hashes) -> Mask:
    """Return which hashes are in a sorted array of others."""
    if not len(ordered):
        return np.zeros(len(hashes), dtype=bool)
    return np.asarray(ordered.take(ordered.searchsorted(hashes), mode="clip") == hashes)


def whole_row_hashes(cells: pa.Table, salt: int | str) -> Hashes:
    """A sum over the columns, so their order does not matter."""
    hashes = np.zeros(len(cells), dtype=np.uint64)
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        hashes += _hashes(as_text(column), f"{salt} {name}")
    return hashes


class SeenKeys:
    """Counts repeats across the chunks of a table, in eight bytes a row."""

    def __init__(self) -> None:
        self._hashes = bytearray()

    def add(self, keys: pa.ChunkedArray) -> None:
        hashes, present = key_hashes(keys)
        self._hashes += hashes[present].tobytes()

    def repeats(self) -> Hashes:
        """A key's hash, once for each of its rows after the first, in rising order."""
        hashes = np.frombuffer(self._hashes, dtype=np.uint64)
        hashes.sort()
        return np.asarray(hashes[1:][hashes[1:] == hashes[:-1]])


def _hashes(text: pa.ChunkedArray, salt: str) -> Hashes:
    encoded = text.combine_chunks().dictionary_encode()
    secret = hashlib.blake2b(salt.encode(errors="replace"), digest_size=8).hexdigest()
    distinct = encoded.dictionary.to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(distinct, hash_key=secret, categorize=False)
    return np.asarray(hashes[encoded.indices.to_numpy()])
