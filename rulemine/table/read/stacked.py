"""Where one table ends and the next begins, when a sheet or a text file has several under each other."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from rulemine.core.text import BLANK_WORDS, fold
from rulemine.table.read.header import FIGURE, Row, count_wanted, is_caption, is_value

# With more gaps than this, empty rows are only spacing.
MOST_BLOCKS = 200
# Fewer rows above a header are its title.
_FEWEST_ROWS = 4


def table_spans(
    edges: Sequence[int], end: int, top: Callable[[int, int], Sequence[Row]], wanted: Sequence[str]
) -> list[tuple[int, int]]:
    """Where each table starts and ends. A block starts at each of `edges`, and `top` gives its first rows."""
    starts, after_table = [0], 0
    above: list[Row] = []
    for place, block in enumerate(pairwise([*edges, end]) if 1 < len(edges) <= MOST_BLOCKS else ()):
        stripped = [[cell.strip() for cell in row] for row in top(*block)]
        rows = [row for row in stripped if sum(map(bool, row)) > 1 and not _is_remark(row)]
        if not rows:
            continue
        has_title = after_table < place or rows[0] != stripped[0]
        if len(above) >= _FEWEST_ROWS and _heads_a_table(rows[0], above, rows[1:], has_title, wanted):
            starts.append(edges[after_table])
            above = []
        above += rows
        after_table = place + 1
    return list(pairwise([*starts, end]))


def _is_remark(row: Row) -> bool:
    return row[0].startswith("# ") or is_caption(row)


def _heads_a_table(
    row: Row, above: Sequence[Row], below: Sequence[Row], has_title: bool, wanted: Sequence[str]
) -> bool:
    if not below or any(map(is_value, row)):
        return False
    if row in above:
        # Without a title of its own, the same header only starts another page.
        return has_title and above.count(row) == 1 and count_wanted(row, wanted) + (row == above[0]) > 0
    over_figures = []
    for place, cell in enumerate(row):
        earlier, later = (
            [each[place] for each in rows if each[place : place + 1]] for rows in (above, below)
        )
        # Values come again down their columns. A name may be that of the table above.
        if cell and (cell in later or earlier.count(cell) > 1):
            return False
        if any(later) and all(map(FIGURE.fullmatch, filter(None, later))):
            over_figures.append(fold(cell) not in BLANK_WORDS)
    return any(over_figures) or count_wanted(row, wanted) > 0
