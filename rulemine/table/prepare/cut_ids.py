"""Ids that a spreadsheet has cut: rounded to 15 digits, or stripped of their leading zeros."""

import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.doubts import Doubt
from rulemine.core.warnings import translatable
from rulemine.table.columns.cells import is_text

_ROUNDED = translatable(
    "Ids in '{column}' that seem to have lost their last digits, as they do in Excel: {count}. "
    "They may name other customers, and will not join again."
)
_STRIPPED = translatable(
    "Ids in '{column}' that match only without their leading zeros, which Excel drops: {count}. "
    "Their rows would not be joined."
)
_AS_TEXT = translatable("Export that column as text, and do not save it from Excel as numbers.")
_EXPONENT = r"^\s*\d([.,]\d+)?[eE]\+\d+\s*$"
# Excel keeps 15 digits, and fills up with zeros.
_LONG, _FILLED_UP = r"^\d{16,}$", r"^\d{15}0+$"
_PADDED = r"^0\d+$"
_FEWEST_FILLED_UP = 5


def cut_ids(keys: pa.ChunkedArray, name: str) -> list[Doubt]:
    """Return a doubt if some keys are written as 8.08E+17, or all the long ones end in zeros."""
    if pa.types.is_floating(keys.type):
        cut = keys.filter(pc.greater_equal(pc.abs(keys), 1e15)).cast(pa.string())
    elif is_text(keys) or pa.types.is_integer(keys.type):
        text = keys.cast(pa.large_string())
        cut, long, filled_up = (
            text.filter(pc.match_substring_regex(text, each)) for each in (_EXPONENT, _LONG, _FILLED_UP)
        )
        cut = filled_up if len(long) == len(filled_up) >= _FEWEST_FILLED_UP else cut
    else:
        return []
    return _doubt(_ROUNDED, cut, name)


def cut_in_join(own: pa.Array, theirs: pa.Array, name: str) -> list[Doubt]:
    """Return the doubts about two tables' keys: rounded ones, and zeros that only one table has kept."""
    doubts = []
    for side, other in ((own, theirs), (theirs, own)):
        doubts += cut_ids(pa.chunked_array([side]), name)
        padded = side.filter(pc.match_substring_regex(side, _PADDED))
        if len(padded) and not pc.any(pc.match_substring_regex(other, _PADDED)).as_py():
            bare = pc.utf8_ltrim(padded, "0")
            stripped = padded.filter(pc.and_not(pc.is_in(bare, other), pc.is_in(bare, side)))
            doubts += _doubt(_STRIPPED, stripped, name)
    return doubts


def without_guards(keys: pa.Array) -> pa.Array:
    """Return text keys without the apostrophe by which a CSV keeps Excel from running them."""
    is_guarded = pc.any(pc.starts_with(keys, "'")).as_py()
    return pc.replace_substring_regex(keys, r"^'([=+@-])", r"\1") if is_guarded else keys


def _doubt(template: str, ids: pa.Array | pa.ChunkedArray, name: str) -> list[Doubt]:
    if not len(ids):
        return []
    return [
        Doubt("cut_ids", template, {"count": len(ids)}, name, advice=_AS_TEXT, examples=(ids[0].as_py(),))
    ]
