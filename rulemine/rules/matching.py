"""Conditions as NumPy masks."""

from collections.abc import Iterable, Mapping

import numpy as np

from rulemine.core.conditions import Blank, Condition, Range, Values
from rulemine.core.table import Column, Ints, Mask, NumberColumn, TextColumn
from rulemine.core.text import fold


class Matcher:
    """Tests conditions on one set of columns. Categories match in any spelling."""

    def __init__(self, columns: Mapping[str, Column], rows: int) -> None:
        self.rows = rows
        self._columns = columns
        self._codes: dict[str, dict[str, int]] = {}

    def meets(self, condition: Condition, rows: Ints | None = None) -> Mask:
        """Which rows, of those given or else of all, meet the condition."""
        column = self._columns[condition.column]
        if rows is not None:
            column = column.take(rows)
        if isinstance(condition, Blank):
            return column.blanks
        if isinstance(condition, Range):
            assert isinstance(column, NumberColumn)
            return _in_range(column, condition)
        assert isinstance(column, TextColumn)
        return self._in_values(column, condition)

    def meets_all(self, conditions: Iterable[Condition]) -> Mask:
        mask = np.ones(self.rows, dtype=bool)
        for condition in conditions:
            mask &= self.meets(condition)
        return mask

    def _in_values(self, column: TextColumn, condition: Values) -> Mask:
        if column.name not in self._codes:
            self._codes[column.name] = {fold(label): code for code, label in enumerate(column.labels)}
        codes = self._codes[column.name]
        # The extra last entry is where the blank code, -1, lands.
        matches = np.full(len(column.labels) + 1, condition.negated)
        matches[[codes[key] for key in map(fold, condition.values) if key in codes]] = not condition.negated
        matches[-1] = condition.missing
        return matches.take(column.codes)


def _in_range(column: NumberColumn, condition: Range) -> Mask:
    values, above, at_most = column.values, condition.above, condition.at_most
    if above is None and at_most is None:
        return np.ones(len(values), dtype=bool) if condition.missing else ~column.blanks
    # NaN fails every comparison, so testing for "outside" and negating lets blanks in at no cost.
    tests = []
    if above is not None:
        tests.append(~(values <= above) if condition.missing else values > above)
    if at_most is not None:
        tests.append(~(values > at_most) if condition.missing else values <= at_most)
    return tests[0] if len(tests) == 1 else tests[0] & tests[1]
