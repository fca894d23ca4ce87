"""Hashes of cells as typed, which draw lots and find repeats in any order of rows."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.table import Mask
from rulemine.core.text import BLANK_WORDS
from rulemine.deliver.formatting import as_text
from rulemine.table.columns.cells import mask
from rulemine.table.columns.key_case import comparable_keys
from rulemine.table.prepare.cut_ids import without_guards
from rulemine.table.prepare.sampling import Hashes

_PIECE = 1 << 14

# Each row's hash of its key, and whether it has a key.
HashedKeys = tuple[Hashes, Mask]


def key_hashes(keys: pa.ChunkedArray, salt: int | str = 0) -> HashedKeys:
    """Each key's hash, and whether there is a key. Zeros count, and so does case but in an e-mail address.

    Padding does not, nor what a file adds: the apostrophe that guards a formula, or a float's ".0".
    """
    hashes, present = [], []
    for piece in _pieces(keys):
        text = without_guards(comparable_keys(pc.utf8_trim_whitespace(piece)))
        if pc.any(pc.ends_with(text, ".0")).as_py():
            text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
        hashes.append(_hashes(text, f"{salt}"))
        present.append(~mask(pc.is_in(pc.ascii_lower(text), pa.array(BLANK_WORDS, text.type))))
    return np.concatenate(hashes), np.concatenate(present)


def is_among(hashes: Hashes, others: Hashes) -> Mask:
    return pd.Series(hashes, copy=False).isin(others).to_numpy(copy=True)


def whole_row_hashes(cells: pa.Table, salt: int | str) -> Hashes:
    """Return a sum over the columns, so their order does not matter."""
    hashes = np.zeros(len(cells), dtype=np.uint64)
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        hashes += np.concatenate([_hashes(each, f"{salt} {name}") for each in _pieces(column)])
    return hashes


class SeenKeys:
    """Counts repeats across the chunks of a table, in eight bytes a row."""

    def __init__(self) -> None:
        self._hashes = bytearray()

    def add(self, keys: HashedKeys) -> None:
        hashes, present = keys
        self._hashes += hashes[present].tobytes()

    def repeats(self) -> Hashes:
        """Return a key's hash, once for each of its rows after the first, in rising order."""
        hashes = np.frombuffer(self._hashes, dtype=np.uint64)
        hashes.sort()
        return np.asarray(hashes[1:][hashes[1:] == hashes[:-1]])


def _pieces(column: pa.ChunkedArray) -> Iterator[pa.Array]:
    """Yield the cells as text, a few at a time: pandas hashes Python's strings, which take much memory."""
    return (as_text(column[at : at + _PIECE]).combine_chunks() for at in range(0, len(column) + 1, _PIECE))


def _hashes(text: pa.Array, salt: str) -> Hashes:
    secret = hashlib.blake2b(salt.encode(errors="replace"), digest_size=8).hexdigest()
    return pd.util.hash_array(text.to_numpy(zero_copy_only=False), hash_key=secret, categorize=False)
