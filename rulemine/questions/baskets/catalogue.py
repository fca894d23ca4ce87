"""`--products`: a table of products, matched on the column that it shares with the log."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rulemine.core.baskets import catalogue_key
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.settings import TableSettings
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.deliver.formatting import arrow_table, as_text
from rulemine.table.read.reading import read_grid


def read_catalogue(
    path: Path, product: str, head: pd.DataFrame, accept: tuple[str, ...]
) -> tuple[str, str, dict[str, str]]:
    """Return the column that `product` names, the log's column of codes, and what those stand for."""
    grid = read_grid(path, TableSettings(), [product], as_typed=True)
    settle(grid.warnings, accept)
    column = find_column(product, grid.frame.columns, f"{option('product')}, in '{grid.name}'")
    listed, sold = arrow_table(grid.frame), arrow_table(head)
    shared = {
        name: own for name in listed.column_names for own in sold.column_names if fold(own) == fold(name)
    }
    # Of several, the key is the one that matches most values. A price that both tables have matches few.
    matches = {name: len({*_keys(listed[name])} & {*_keys(sold[own])} - {""}) for name, own in shared.items()}
    if not any(matches.values()):
        raise InputError(
            f"{option('products')}: '{grid.name}' shares no column with the log, by name and values. Give "
            "the products' codes the same heading in both, and save them as text, which keeps leading zeros."
        )
    key = max((name for name in matches if matches[name]), key=lambda name: (name != column, matches[name]))
    names = as_text(listed[column]).to_pylist()
    pairs = {
        (code, as_key(name)): name.strip()
        for code, name in zip(_keys(listed[key]), names, strict=True)
        if code and as_key(name)
    }
    catalogue = {catalogue_key(code): name for (code, _), name in pairs.items()}
    if len(catalogue) < len(pairs):
        raise InputError(
            f"{option('products')}: '{grid.name}' gives some '{key}' several '{column}'. Keep one row each."
        )
    return column, shared[key], catalogue


def _keys(cells: pa.ChunkedArray) -> list[str]:
    return list(map(as_key, as_text(cells).to_pylist()))


def as_key(text: str | None) -> str:
    """Return the text as a log's keys are read, where 17850.0 is 17850. A blank is empty."""
    key = re.sub(r"^(-?[0-9]+)\.0+$", r"\1", fold(text or ""))
    return "" if key in BLANK_WORDS else key
