"""Customers whom one row keeps off a list, whatever their other rows say."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rulemine.core.table import Mask
from rulemine.prepare.sampling import Hashes
from rulemine.scoring.keys import is_among, key_hashes

# What keeps a row off a list: the name under which it is counted, and the column that says so, if one does.
Cause = tuple[str, str | None]


class BarredCustomers:
    """Remembers barred keys across the chunks of a table, and from one pass over it to the next."""

    def __init__(self) -> None:
        self._found: dict[Cause, list[Hashes]] = defaultdict(list)
        self._known: dict[Cause, Hashes] = {}

    def rows(self, marked: Mapping[Cause, Mask], keys: pa.ChunkedArray | None) -> dict[Cause, Mask]:
        """Return each cause's `marked` rows, with all the other rows of the same customers."""
        barred = {cause: rows for cause, rows in marked.items() if rows.any()}
        if keys is None or not (barred or self._known):
            return barred
        hashes, present = key_hashes(keys)
        for cause, rows in barred.items():
            self._found[cause].append(np.sort(hashes[rows & present]))
        every = {cause: self._found[cause][-1] for cause in barred} | self._known
        return {cause: barred.get(cause, False) | is_among(hashes, own) for cause, own in every.items()}

    def remember(self) -> None:
        """From now on, bar the keys found so far wherever they come up."""
        self._known = {cause: np.sort(np.concatenate(each)) for cause, each in self._found.items()}

    def need_another_pass(self, repeats: Hashes) -> bool:
        """Return whether a barred key is among the sorted `repeats`, and so may be in other chunks too."""
        found = (hashes for each in self._found.values() for hashes in each)
        if self._known or not any(is_among(hashes, repeats).any() for hashes in found):
            return False
        self.remember()
        return True
