"""Ids that a workbook stores as numbers and shows with leading zeros, by a format such as 00000."""

import pandas as pd

from rulemine.core.text import fold
from rulemine.schema.identifiers import named_as_key, names_a_customer


def with_zeros(frame: pd.DataFrame, widths: dict[str, int], key: str | None) -> pd.DataFrame:
    """Return the frame with its ids as the text that Excel shows. `widths` are by column name."""
    frame = frame.copy(deep=False)
    for name, width in widths.items():
        if name in frame and (named_as_key(name) or names_a_customer(name) or fold(name) == fold(key or "")):
            cells = [f"{cell:0{width}}" if type(cell) is int else cell for cell in frame[name]]
            frame[name] = pd.Series(cells, frame.index, object)
    return frame
