"""Ids that a workbook stores as numbers and shows with leading zeros, by a format such as 00000."""

import re
from xml.etree import ElementTree

import pandas as pd

from rulemine.core.text import fold
from rulemine.schema.identifiers import named_as_key, names_a_customer

_STYLED_NUMBER = re.compile(rb'<c r="([A-Z]+)\d+" s="(\d+)"(?: t="n")?>')


def padded_columns(styles: bytes, sheet_top: bytes) -> dict[bytes, int]:
    """Return the digits that such columns show, by their letters, from an xlsx file's own XML."""
    root = ElementTree.fromstring(styles)
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in root.findall("{*}numFmts/*")}
    shown = [codes.get(each.get("numFmtId"), "") for each in root.findall("{*}cellXfs/*")]
    widths = {b"%d" % style: len(code) for style, code in enumerate(shown) if re.fullmatch("0{2,30}", code)}
    cells = _STYLED_NUMBER.findall(sheet_top) if widths else []
    return {letters: widths[style] for letters, style in cells if style in widths}


def with_zeros(frame: pd.DataFrame, widths: dict[str, int], key: str | None) -> pd.DataFrame:
    """Return the frame with its ids as the text that Excel shows. `widths` are by column name."""
    frame = frame.copy(deep=False)
    for name, width in widths.items():
        if name in frame and (named_as_key(name) or names_a_customer(name) or fold(name) == fold(key or "")):
            cells = [f"{cell:0{width}}" if type(cell) is int else cell for cell in frame[name]]
            frame[name] = pd.Series(cells, frame.index, object)
    return frame
