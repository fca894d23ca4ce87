"""Signs that a table was exported so differently from the model's that a list from it would be wrong.

Ordinary drift stays a warning. These are doubts, under the codes of those warnings.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from rulemine.core.counts import share_of
from rulemine.core.doubts import Doubt
from rulemine.core.model import Profile
from rulemine.core.table import Floats, NumberColumn, Table
from rulemine.core.text import fold
from rulemine.core.warnings import translatable
from rulemine.evaluate.drift import LEVEL
from rulemine.outcomes.inference import p_rate_higher
from rulemine.scoring.profiles import unlisted_share
from rulemine.scoring.routing import ModelRouter, RoutedRows
from rulemine.table.columns.profiling import profile

_FEWEST_ROWS, _FEWEST_AMOUNTS, _ROWS_ALL_ZERO = 10, 20, 100
# The share of a column's cells that may turn blank, and that may be new categories.
_MOST_LOST, _MOST_NEW = 0.25, 0.5
# A category is gone when it should have had this many rows, and has under a tenth of them.
_MISSED_ROWS, _REMNANT = 5, 0.1
# How far typical values move under another unit: with another sign of that, and with none.
_SUSPECT_RATIO, _SURE_RATIO = 3, 40

_BLANK = translatable(
    "'{column}' is blank or unreadable in {after}% of rows, up from {before}%, so the list would miss many "
    "of the right customers."
)
_RENAMED = translatable(
    "In {share}% of rows, '{column}' has a value that the model has not seen. If its values were renamed, "
    "the list would miss many of the right customers."
)
_OTHER_UNIT = translatable(
    "'{column}' is typically {after}, and was {before} when the rules were made. If its unit changed, "
    "the list would miss many of the right customers."
)
_MEND = translatable("Export the table as the model's was, or make the rules again.")


class ExportCheck:
    """Judges the whole table by a spread of each chunk's rows, since a table may be sorted."""

    def __init__(self, router: ModelRouter) -> None:
        self._router = router
        self._glances: list[RoutedRows] = []
        self._parts: list[Profile] = []

    def add(self, rows: RoutedRows, parts: Table | None) -> None:
        """`parts` holds the column that says whose model scores a row."""
        self._parts += map(profile, parts.columns.values()) if parts else ()
        self._glances.append(rows.take(rows.sample()))

    def doubts(self) -> Iterator[Doubt]:
        sizes = {
            model.part.value: max(each.rows for each in model.columns)
            for model in self._router.models
            if model.part and model.part.value
        }
        if self._parts and len(sizes) > 1:
            known = structs.replace(self._parts[0], values=sizes, rows=sum(sizes.values()), missing=0)
            if found := _renamed(known, self._parts):
                yield replace(found, column=known.name, advice=_MEND)
        for owner, model in enumerate(self._router.models if self._glances else ()):
            glances = [each.of(owner).columns for each in self._glances]
            # What an order log's own columns hold depends on the days that it covers.
            is_log = model.orders is not None
            for known in self._router.scored_by(owner):
                pieces = [each[known.name] for each in glances]
                blanks = np.concatenate([each.blanks for each in pieces])
                if len(blanks) < _FEWEST_ROWS or not known.rows:
                    continue
                found = None if is_log else _lost_cells(known, int(blanks.sum()), len(blanks))
                if known.kind == "category":
                    found = found or _renamed(known, [profile(each) for each in pieces])
                elif known.kind == "number":
                    values = [each.values for each in pieces if isinstance(each, NumberColumn)]
                    found = found or _other_unit(known, np.concatenate(values)[~blanks], may_shrink=is_log)
                if found:
                    yield replace(found, column=known.name, part=self._router.part_name(owner), advice=_MEND)


def _is_higher(before: float, rows_before: int, count: int, rows: int) -> bool:
    return p_rate_higher(share_of(count, rows), share_of(round(before * rows_before), rows_before)) <= LEVEL


def _lost_cells(known: Profile, blanks: int, rows: int) -> Doubt | None:
    before, after = known.missing / known.rows, blanks / rows
    if after - before < _MOST_LOST * (1 - before) or not _is_higher(before, known.rows, blanks, rows):
        return None
    return Doubt("more_blanks", _BLANK, {"before": round(100 * before), "after": round(100 * after)})


def _renamed(known: Profile, pieces: list[Profile]) -> Doubt | None:
    """Most values are new, or new ones have come in place of one that is gone."""
    counts = sum((Counter(each.values) for each in pieces), Counter[str]())
    filled, filled_before = sum(counts.values()), known.rows - known.missing
    folded, seen = {fold(value): rows for value, rows in counts.items()}, set(map(fold, known.values))
    new = {value: rows for value, rows in counts.items() if fold(value) not in seen}
    own, unseen = unlisted_share(known), sum(new.values())
    if not unseen or not filled_before or not _is_higher(own, filled_before, unseen, filled):
        return None
    excess = unseen - own * filled
    expected = {fold(value): rows / filled_before * filled for value, rows in known.values.items()}
    replaces_a_value = any(
        _MISSED_ROWS <= rows <= 2 * excess and folded.get(value, 0) < _REMNANT * rows
        for value, rows in expected.items()
    )
    if not replaces_a_value and excess < _MOST_NEW * (1 - own) * filled:
        return None
    share, example = max(round(100 * unseen / filled), 1), max(new, key=new.__getitem__)
    return Doubt("new_category", _RENAMED, {"share": share}, examples=(example,))


def _other_unit(known: Profile, values: Floats, may_shrink: bool) -> Doubt | None:
    """Typical values have moved by far more than customers do, or have all become 0."""
    amounts = values[values != 0]
    is_wiped = not len(amounts) and len(values) >= _ROWS_ALL_ZERO and any(known.cuts)
    if known.low is None or known.high is None or not (len(amounts) >= _FEWEST_AMOUNTS or is_wiped):
        return None
    today = profile(NumberColumn(known.name, values))
    has_deciles = any(known.cuts) and any(today.cuts)
    before, after = _typical(known, has_deciles), _typical(today, has_deciles)
    if not (before and known.cuts) or (after < before and may_shrink):
        return None
    ratio = max(before, after) / min(before, after) if after else np.inf
    is_outside = 2 * np.count_nonzero((amounts < known.low) | (amounts > known.high)) > len(amounts)
    is_divided = after < before and known.whole and not today.whole
    if ratio < (_SUSPECT_RATIO if is_outside or is_divided else _SURE_RATIO):
        return None
    return Doubt("drift", _OTHER_UNIT, {"before": float(f"{before:.2g}"), "after": float(f"{after:.2g}")})


def _typical(column: Profile, by_deciles: bool) -> float:
    """Return the middle size of the deciles that are not 0 or, where nearly all are 0, the largest size."""
    if by_deciles:
        return float(np.median([abs(cut) for cut in column.cuts if cut]))
    return max(abs(column.low or 0), abs(column.high or 0))
