"""Which row of a sheet or a text file names the columns, and what to call them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median_high

from rulemine.core.errors import InputError, quoted
from rulemine.core.notices import Notice, translatable
from rulemine.core.text import fold, printable

Row = Sequence[str]

# The header is looked for in the first half of this many rows; the rest show what data looks like.
TOP_ROWS = 120

UNNAMED = re.compile(r"column \d+|Unnamed: \d+")
FIGURE = re.compile(r"[-+(]?(R?\$|€|£)? ?[-+]?[.,]?\d[\d.,:/ T-]*([eE][-+]?\d+)?[%)]?")
_PERIOD = re.compile(r"(19|20)\d\d(-\d\d)?")


def find_header(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    """The fullest row of names above the data, or None when every row is empty."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = {index: count for index, row in enumerate(rows) if (count := sum(map(bool, row)))}
    if not filled:
        return None
    usual = median_high(filled.values())
    top = list(filled)[: TOP_ROWS // 2]
    wide = [index for index in top if filled[index] * 2 > usual] or top
    candidates = []
    for index in wide:
        if _reads_as_names(rows[index], rows[index + 1 :]):
            candidates.append(index)
        elif filled[index] >= usual and not _is_caption(rows[index]):
            break

    def merit(index: int) -> tuple[int, bool, int]:
        row = rows[index]
        # An index column has no name, so a first cell counts whether it is filled or not.
        return count_wanted(row, wanted), not row[0].startswith("# "), sum(map(bool, row[1:]))

    best = max(candidates or wide[:1], key=merit)
    most_wanted = max(wide, key=lambda index: count_wanted(rows[index], wanted))
    return (
        best
        if count_wanted(rows[best], wanted) or not count_wanted(rows[most_wanted], wanted)
        else most_wanted
    )


def count_wanted(row: Row, wanted: Sequence[str]) -> int:
    return len({fold(tidy(cell)) for cell in row} & {fold(tidy(name)) for name in wanted}) if wanted else 0


def check_header(header: Row, below: Sequence[Row], wanted: Sequence[str], name: str) -> None:
    """Refuse a first row that is data: it has a figure over every column of figures."""
    over_figures = [
        cell.strip()
        for place, cell in enumerate(header)
        if (column := [row[place].strip() for row in below if place < len(row) and row[place].strip()])
        and all(map(FIGURE.fullmatch, column))
        and cell.strip()
    ]
    numbered = len(over_figures) > 1 and over_figures in (
        [str(start + step) for step in range(len(over_figures))] for start in (0, 1)
    )
    if (
        over_figures
        and all(map(_is_value, over_figures))
        and not numbered
        and not count_wanted(header, wanted)
    ):
        raise InputError(
            f"{name} seems to have no header: its first row is {quoted(header, 4)}. Add a row of column names."
        )


def column_names(header: Iterable[str]) -> tuple[list[str], list[Notice]]:
    """Unique, tidy names. An unnamed column is called by its place, and a repeated name is numbered."""
    typed = [tidy(cell) or f"column {place}" for place, cell in enumerate(header, 1)]
    taken, seen = set(typed), Counter[str]()
    names, notices = [], []
    for name in typed:
        seen[name] += 1
        unique = name
        if seen[name] > 1:
            while (unique := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            template = translatable(
                "More than one column is named '{name}'. A later one is called '{column}'."
            )
            notices.append(Notice("layout", template, {"name": name}, unique))
        names.append(unique)
    return names, notices


def title_notices(above: Sequence[Row]) -> list[Notice]:
    titles = [text for row in above if (text := " ".join(" ".join(row).split()))]
    if not titles:
        return []
    template = translatable("Rows above the header were passed over: {count}, starting with '{example}'.")
    return [Notice("layout", template, {"count": len(titles), "example": titles[0][:60]})]


def tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    return printable(re.sub("[\ufeff\u200b]", "", name)).strip()


def _is_value(cell: str) -> bool:
    return bool(FIGURE.fullmatch(cell)) and not _PERIOD.fullmatch(cell)


def _reads_as_names(row: Row, below: Sequence[Row]) -> bool:
    """Names are not figures, and do not come again in their own columns."""
    names = {place: cell for place, cell in enumerate(row) if cell}
    if any(map(_is_value, names.values())):
        return False
    others = [other for other in below if other != row]
    again = sum(any(other[place : place + 1] == [cell] for other in others) for place, cell in names.items())
    return again * 3 <= len(names)


def _is_caption(row: Row) -> bool:
    """True for a line such as `Exported:, 2024-01-31`, which in a narrow table is as wide as the data."""
    return row[0].endswith(":")
