"""A model counted on every row of a table, in one GROUP BY."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sqlglot import exp

from rulemine.core.conditions import Condition
from rulemine.core.model import Filter, StoredForm
from rulemine.core.partition import Partition
from rulemine.core.table import Column, Floats, Ints
from rulemine.core.target import Target
from rulemine.forms import form_of
from rulemine.outcomes import task_of
from rulemine.outcomes.tally import Tally
from rulemine.sql.dialects import Dialect, render, verbatim
from rulemine.table.sources.engines.columns import EngineColumn, ListedColumn, as_floats
from rulemine.table.sources.engines.hash_sampling import HashSampler
from rulemine.table.sources.engines.relation import Relation, cast, once

# Engines add in whatever order their threads finish. Dropping the last digits lets a report repeat.
_DIGITS = 12
# The cells of the groupings that share a scan multiply, and the answer should stay small.
_MOST_CELLS = 100_000
# A row meets few of a large tree's conditions, so it does not pay to work them all out.
_MOST_NAMED = 100


class NamedValues(dict[str, str]):
    """A name for the SQL of each value that a query's tests use, so that it is worked out once a row."""

    def test(self, column: EngineColumn, condition: Condition, dialect: Dialect) -> exp.Expr:
        """Return a condition as a test of named values."""
        if isinstance(column, ListedColumn) and len(self) < _MOST_NAMED:
            # DuckDB searches a list ten times faster outside a CASE.
            return verbatim(self._name(render(column.test(condition, f"({column.value})", dialect), dialect)))
        return column.test(condition, self._name(column.value), dialect)

    def _name(self, value: str) -> str:
        return self.setdefault(value, f"c{len(self)}")


@dataclass(frozen=True, eq=False)
class TallyQuery:
    """`relation` holds the rows that have an outcome and a weight."""

    relation: Relation
    columns: Mapping[str, EngineColumn]
    target: Target
    # What rows are tallied by, and the class of each of its values. Then the SQL of y and of w.
    classes: ListedColumn | None
    class_of: Callable[[Column], Ints | Floats]
    amount: str
    weight: str
    sampler: HashSampler
    # The intraclass correlation of the outcome, where rows belong together.
    correlation: float
    # SQL for the rows that are held out by their date, where the sampler holds none out.
    latest: str | None = None

    def count(self, stored: StoredForm) -> list[Tally]:
        """Return the rows that the sampler does not hold out, and those that it does."""
        form, dialect = form_of(stored, self.target), self.relation.dialect
        values = NamedValues()

        def test(condition: Condition) -> exp.Expr:
            return values.test(self.columns[condition.column], condition, dialect)

        keys = {
            name: cast(render(key, dialect), "double", dialect)
            for name, key in form.cell_sql(test, dialect).items()
        }
        threshold = self.sampler.threshold
        side = f"CASE WHEN row_hash < {threshold} THEN 1 ELSE 0 END" if threshold else "period"
        answer = self._grouped(values, {**keys, "side": side})
        placement = form.placement_from_sql({name: as_floats(answer[name]) for name in keys})
        sides = answer["side"].to_numpy()
        return [
            self._tally(answer.filter(sides == each), placement.cells, placement.cell_of_row[sides == each])
            for each in (0, 1)
        ]

    def count_by(
        self, groupings: Sequence[Sequence[Filter]], sql_of: Callable[[Filter, NamedValues], str]
    ) -> list[Tally]:
        """All rows, for each grouping by the first of its filters that they pass. A few share one scan."""
        tallies = []
        for batch in _batches(groupings, len(self.classes.stored) if self.classes else 1):
            some = {f"g{number}": filters for number, filters in enumerate(batch)}
            values = NamedValues()
            cells = {name: _first_passed([sql_of(each, values) for each in some[name]]) for name in some}
            answer = self._grouped(values, cells, by_side=False)
            tallies += [
                self._tally(answer, Partition.of_size(len(tests) + 1), answer[name].to_numpy())
                for name, tests in some.items()
            ]
        return tallies

    def _grouped(self, named: NamedValues, keys: Mapping[str, str], by_side: bool = True) -> pa.Table:
        """The task's sums for each class and each value of `keys`, which may use the `named` values."""
        task, dialect, sampler = task_of(self.target), self.relation.dialect, self.sampler
        values = {
            **{name: value for value, name in named.items()},
            "y": cast(self.amount, "double", dialect),
            "period": f"CASE WHEN {self.latest} THEN 1 ELSE 0 END" if self.latest else "0",
            "k": self.classes.value if self.classes else "0",
            "w": cast(self.weight, "double", dialect),
        }
        if sampler.key or (by_side and sampler.threshold):
            rows = sampler.with_hashes(self.relation, values, ["period"])
        else:
            rows = once(self.relation.select({**values, "case_rows": "1"}), dialect)
        keys = {**keys, "label": "k"}
        effect = f"1 + (case_rows - 1) * {cast(repr(self.correlation), 'double', dialect)}"
        placed = ", ".join(
            f"{value} AS {name}" for name, value in {**keys, "amount": "y", "effect": effect}.items()
        )
        sums = ", ".join(
            f"{each} AS sum{n}" for n, each in enumerate(task.aggregates_sql("amount", "w", "effect"))
        )
        listed = ", ".join(keys)
        return self.relation.engine.fetch(
            f"SELECT {listed}, {sums} FROM (SELECT {placed}, w FROM {rows}) AS placed GROUP BY {listed}"
        )

    def _tally(self, answer: pa.Table, cells: Partition, cell_of_group: Ints) -> Tally:
        task = task_of(self.target)
        size = len(task.statistics)
        sums = np.zeros((len(cells.rules), self.target.outputs, size))
        if len(answer):
            figures = np.column_stack([as_floats(answer[f"sum{n}"]) for n in range(size)])
            np.add.at(sums, (cell_of_group, self._classes(answer)), figures)
        return task.tally_type(self.target, cells, _rounded(sums))

    def _classes(self, answer: pa.Table) -> Ints:
        if self.classes is None:
            return np.zeros(len(answer), dtype=np.intp)
        place = {value: number for number, value in enumerate(self.classes.stored)}
        labels = self.classes.typed.take(np.array([place[label] for label in answer["label"].to_pylist()]))
        return self.class_of(labels).astype(np.intp)


def _batches(groupings: Sequence[Sequence[Filter]], classes: int) -> Iterator[list[Sequence[Filter]]]:
    batch: list[Sequence[Filter]] = []
    for filters in groupings:
        if batch and classes * math.prod(len(each) + 1 for each in (*batch, filters)) > _MOST_CELLS:
            yield batch
            batch = []
        batch.append(filters)
    if batch:
        yield batch


def _first_passed(tests: Sequence[str]) -> str:
    branches = " ".join(f"WHEN {test} THEN {number}" for number, test in enumerate(tests))
    return f"CASE {branches} ELSE {len(tests)} END" if tests else "0"


def _rounded(sums: Floats) -> Floats:
    figures = [each if each.is_integer() else float(f"{each:.{_DIGITS}g}") for each in sums.ravel().tolist()]
    return np.reshape(figures, sums.shape)
