"""Who goes on a contact list, and who is held back as its control group."""

from fractions import Fraction
from math import ceil, sqrt

import numpy as np
import pandas as pd
import pyarrow as pa

from rulemine.core.table import Floats, Ints, Mask
from rulemine.prepare.sampling import Hashes
from rulemine.scoring.keys import key_hashes, whole_row_hashes

_SPARE_ERRORS = 7


def affordable_contacts(budget: float, contact_cost: float) -> int:
    # In binary, 0.3 / 0.1 is just under 3.
    return Fraction(str(budget)) // Fraction(str(contact_cost))


def rows_to_reach(contacts: int, control_share: float) -> int:
    """Return a number of rows that is all but sure to hold this many contacts beside its controls."""
    spare = _SPARE_ERRORS * sqrt(contacts) + _SPARE_ERRORS**2 / 2 if control_share else 0
    return ceil((contacts + spare) / (1 - control_share))


def hold_back(cells: pa.Table, key: str | None, share: float, seed: int) -> Mask:
    """Return the control group. Each customer draws a lot from their key and the seed, and nothing else.

    So a control stays one on any other list. A group of an exact size could not promise that.
    """
    # With the salt of the lots that break ties, a list would end in nothing but controls.
    lots, keyed = _lots(cells, key, f"control {seed}")
    # Rows without a key that are alike in every cell are still different people.
    copies = np.where(keyed, 0, pd.Series(lots).groupby(lots).cumcount()).astype(np.uint64)
    return np.asarray(pd.util.hash_array(lots + copies) / 2.0**64 < share)


def _lots(cells: pa.Table, key: str | None, salt: int | str) -> tuple[Hashes, Mask]:
    """Return a hash of each row's key or else of all its cells, and whether it has a key."""
    if key is None:
        return whole_row_hashes(cells, salt), np.zeros(len(cells), dtype=bool)
    lots, keyed = key_hashes(cells[key], salt)
    lots[~keyed] = whole_row_hashes(cells.filter(~keyed), salt)
    return lots, keyed


class Shortlist:
    """The best rows of a table that comes in chunks, from the highest in the column `by` down.

    Equal scores are ranked by the column `then_by`, and then by lot: a seeded hash of the key or, without
    one or `lots_by_key`, of the whole row. Files are often sorted by age or region, and their order would
    bias the list. A key is listed once, with its best row.
    """

    def __init__(
        self,
        size: int | None,
        seed: int,
        by: str = "score",
        then_by: str | None = None,
        lots_by_key: bool = True,
    ) -> None:
        self._size, self._seed, self._by = size, seed, by
        self._then_by, self._lots_by_key = then_by or by, lots_by_key
        self._kept: list[tuple[pa.Table, pa.Table]] = []

    def add(self, cells: pa.Table, scored: pa.Table, key: str | None) -> None:
        """Offer rows: their own cells, added columns that include `by`, and the key column's name."""
        rows = self.candidates(scored[self._by].to_numpy(), may_repeat=key is not None)
        cells, scored = cells.take(rows), scored.take(rows)
        ties, keyed = _lots(cells, key, self._seed)
        lots = ties if self._lots_by_key or key is None else whole_row_hashes(cells, self._seed)
        for name, column in {"tie": ties, "keyed": keyed, "lot": lots}.items():
            scored = scored.append_column(name, [column])
        self._kept.append((cells, scored))
        if self._size is not None:
            self._kept = [self._best()]

    def ranked(self) -> tuple[pa.Table, pa.Table]:
        cells, scored = self._best()
        return cells, scored.drop_columns(["tie", "keyed", "lot"])

    def candidates(self, scores: Floats, may_repeat: bool) -> Ints:
        """The rows that may yet make the list, so that only those need more work."""
        lowest = -np.inf
        if self._size is not None:
            if self._kept and len(self._kept[0][1]) == self._size:
                lowest = self._kept[0][1][self._by][-1].as_py()
            if not may_repeat and len(scores) > self._size:
                lowest = max(lowest, np.partition(scores, -self._size)[-self._size])
        return np.flatnonzero(scores >= lowest)

    def _best(self) -> tuple[pa.Table, pa.Table]:
        cells, scored = (pa.concat_tables(side) for side in zip(*self._kept, strict=True))
        ties = scored["tie"].to_numpy()
        order = np.lexsort(
            (scored["lot"].to_numpy(), -scored[self._then_by].to_numpy(), -scored[self._by].to_numpy())
        )
        is_first = ~scored["keyed"].to_numpy()[order]
        is_first[np.unique(ties[order], return_index=True)[1]] = True
        best = order[is_first][: self._size]
        return cells.take(best), scored.take(best)
