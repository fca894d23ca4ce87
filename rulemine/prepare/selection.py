"""The steps that learning and comparing share: which of a table's rows count, and what to say of them."""

from collections.abc import Iterable, Sequence

from rulemine.core.errors import InputError
from rulemine.core.matching import passes
from rulemine.core.model import Filter
from rulemine.core.table import Mask
from rulemine.core.target import Examples
from rulemine.core.warnings import JobWarning
from rulemine.prepare.balance import BalanceCheck
from rulemine.prepare.cases import CaseKey
from rulemine.prepare.design import Design
from rulemine.prepare.examples import is_complete
from rulemine.prepare.outliers import UsualRange, usual_range
from rulemine.prepare.privacy import without_rare_outcomes
from rulemine.prepare.source import Rows


class Selection:
    """The `rows` that pass the filters. Each step may leave out more of them, and adds to the `notes`."""

    def __init__(self, whole: Rows, filters: Sequence[Filter], key: CaseKey | None = None) -> None:
        self._whole, self._filters = whole, list(filters)
        self._narrow(key)
        self.filtered_out = whole.size - self.rows.size
        self.notes: list[JobWarning] = []

    def drop_rare_outcomes(self, target: str, named: Iterable[str], key: CaseKey | None) -> None:
        columns = self.rows.table.columns
        id_column = columns[key.columns[0]] if key and not key.copies else None
        shared, warnings = without_rare_outcomes(columns[target], id_column, named)
        if shared:
            self._filters += shared
            self.notes += warnings
            self._narrow(key)

    def arrange(self, key: CaseKey | None, design: Design | None, target: str) -> Rows:
        """Return the rows with each case's together, and of a campaign only those that can be compared."""
        if design and design.unit:
            self.rows = design.rows_by_draw(self._whole, self._filters)
        elif key is not self._key:
            self._narrow(key)
        if design:
            self.rows, left_out = design.drop_incomparable(self.rows, target)
            self.notes += left_out
        return self.rows

    def with_cases(self, examples: Examples, complete: Mask, latest: Filter | None) -> Examples:
        """Return the examples, which are the `complete` rows, with their cases if the rows have a key."""
        if self._key is None:
            return examples
        plain = self.rows.table.columns | self.rows.plain_columns()
        columns = {name: plain[name].take(complete) for name in self._key.columns}
        is_late = passes([latest], self.rows.table)[complete] if latest else None
        return self._key.applied(examples, columns, is_late)

    def balance_check(
        self, examples: Examples, weight: str | None, design: Design, id_name: str | None
    ) -> BalanceCheck:
        table = self.rows.table
        complete = is_complete(table, examples.target.column, weight, design.arms)
        columns = (table if complete.all() else table.take(complete.nonzero()[0])).columns
        return BalanceCheck(examples, columns, design, id_name)

    def note_outliers(self, examples: Examples) -> UsualRange | None:
        if usual := usual_range(examples):
            self.notes.append(usual.warning(examples))
        return usual

    def _narrow(self, key: CaseKey | None) -> None:
        if (rows := self._whole.narrowed(self._filters, key)) is None:
            asked, name = " AND ".join(each.text for each in self._filters), self._whole.table.name
            raise InputError(f"No row of {name} meets the condition {asked}. Check it, or the table.")
        self.rows, self._key = rows, key
