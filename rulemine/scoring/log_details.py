"""The names, addresses and phone numbers in an order log, which a list needs and its model never sees."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from rulemine.core.errors import find_column
from rulemine.core.model import read_as
from rulemine.core.orders import OrderRecipe
from rulemine.core.settings import TableSettings
from rulemine.core.table import NumberColumn
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.deliver.formatting import as_text
from rulemine.scoring.callers_sheet import is_detail
from rulemine.scoring.contact_list import ContactList
from rulemine.scoring.keys import key_hashes
from rulemine.table.columns.for_model import type_for_model
from rulemine.table.sources.chunks import Chunk


def with_details(
    listed: ContactList, log: Iterable[Chunk], recipe: OrderRecipe, settings: TableSettings
) -> ContactList:
    """Return the list with each customer's latest filled cell of each detail, after their id."""
    cells, customers, pieces = listed.cells, key_hashes(listed.cells[0])[0], []
    taken = set(map(fold, recipe.line_columns))
    for chunk in log:
        lines = chunk.cells
        if not (names := [n for n in lines.column_names if is_detail(n) and fold(n) not in taken]):
            return listed
        owners = pd.Index(key_hashes(lines[find_column(recipe.id, lines.column_names, "The id")])[0])
        days = type_for_model(chunk.grid, settings, [read_as(recipe.date, "date")]).columns[recipe.date]
        assert isinstance(days, NumberColumn)
        own = owners.isin(customers)
        details = {name: as_text(lines[name].filter(own)).to_pylist() for name in names}
        pieces.append(pd.DataFrame(details, [owners[own], days.values[own]], dtype=object))
    found = pd.concat(pieces).sort_index(level=1, sort_remaining=False, kind="stable", na_position="first")
    latest = found.mask(found.map(fold).isin(BLANK_WORDS)).groupby(level=0).last().reindex(customers)
    # The customer table may have a detail already, but as it was at first.
    cells = cells.drop_columns([name for name in names if name in cells.column_names])
    for place, name in enumerate(names, 1):
        cells = cells.add_column(place, name, pa.array(latest[name], pa.large_string(), from_pandas=True))
    return replace(listed, cells=cells)
