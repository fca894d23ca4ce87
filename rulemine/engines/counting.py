"""A model counted on every row of a table, in one GROUP BY."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sqlglot import exp

from rulemine.core.conditions import Condition
from rulemine.core.model import Form, conditions_in
from rulemine.core.scorecard import Scorecard
from rulemine.core.table import Floats, Ints
from rulemine.core.target import Target
from rulemine.data.outcome import outcome_for
from rulemine.engines.columns import Listed, RemoteColumn, as_floats
from rulemine.engines.lottery import Lottery
from rulemine.engines.relation import Relation, cast, once
from rulemine.export.sql_conditions import case
from rulemine.export.sql_dialects import render
from rulemine.export.sql_forms import TreeSql, sum_of_items
from rulemine.measure.tally import Tally
from rulemine.rules.placement import Cells, scorecard_cells, tree_cells

# Engines add in whatever order their threads finish. Dropping the last digits lets a report repeat.
_DIGITS = 12


@dataclass(frozen=True, eq=False)
class Counter:
    """`relation` holds the rows that have an outcome and a weight. With no `outcome`, all are class 0."""

    relation: Relation
    columns: Mapping[str, RemoteColumn]
    target: Target
    outcome: RemoteColumn | None
    weight: RemoteColumn | None

    def count(self, form: Form, lottery: Lottery | None = None) -> tuple[Tally, Tally]:
        """The rows that the lottery does not hold out, and those that it does."""
        answer = self.relation.engine.fetch(self._query(form, lottery))
        cells, cell_of_group = self._cells(form, answer)
        sums = np.zeros((2, len(cells.rules), self.target.outputs, 5))
        figures = np.column_stack([_rounded(as_floats(answer[f"sum{n}"])) for n in range(5)])
        np.add.at(sums, (answer["side"].to_numpy(), cell_of_group, self._classes(answer)), figures)
        return Tally(self.target, cells, sums[0]), Tally(self.target, cells, sums[1])

    def _query(self, form: Form, lottery: Lottery | None) -> str:
        dialect = self.relation.dialect
        tested = dict.fromkeys(condition.column for condition in conditions_in(form))
        names = {column: f"c{number}" for number, column in enumerate(tested)}
        values = {name: self.columns[column].value for column, name in names.items()}
        values["y"] = self.outcome.value if self.outcome else "0"
        values["w"] = cast(self.weight.value if self.weight else "1", "double", dialect)
        rows = (
            lottery.with_tickets(self.relation, values)
            if lottery
            else once(self.relation.select(values), dialect)
        )

        def test(condition: Condition) -> exp.Expr:
            return self.columns[condition.column].test(condition, names[condition.column], dialect)

        keys = {"side": f"CASE WHEN ticket < {lottery.line} THEN 1 ELSE 0 END" if lottery else "0"}
        if isinstance(form, Scorecard):
            keys["cell"] = render(sum_of_items(form, [1 << n for n in range(len(form.items))], test), dialect)
        else:
            tree = TreeSql(form, test, dialect)
            keys["cell"] = render(tree.by_leaf({leaf: leaf for leaf in form.leaves}), dialect)
            for output in range(self.target.outputs if tree.mixes else 0):
                mixed = case([(tree.has_blank(), tree.mixed_score(output))])
                keys[f"mix{output}"] = cast(render(mixed, dialect), "double", dialect)
        keys["label"] = "0" if self.target.is_numeric else "y"
        amount = cast("y" if self.target.is_numeric else "0", "double", dialect)
        placed = ", ".join(f"{value} AS {name}" for name, value in keys.items())
        return (
            f"SELECT {', '.join(keys)}, COUNT(*) AS sum0, SUM(w) AS sum1, SUM(w * w) AS sum2, "
            "SUM(w * amount) AS sum3, SUM(w * amount * amount) AS sum4 "
            f"FROM (SELECT {placed}, w, {amount} AS amount FROM {rows}) AS placed GROUP BY {', '.join(keys)}"
        )

    def _cells(self, form: Form, answer: pa.Table) -> tuple[Cells, Ints]:
        reached = np.asarray(answer["cell"].to_numpy(), dtype=np.int64)
        if isinstance(form, Scorecard):
            patterns, cell_of_group = np.unique(reached, return_inverse=True)
            return scorecard_cells(form, self.target, patterns), cell_of_group
        if "mix0" not in answer.column_names:
            return tree_cells(form, np.arange(len(form.nodes))), reached
        mixed = np.column_stack([as_floats(answer[f"mix{n}"]) for n in range(self.target.outputs)])
        scores = np.where(np.isnan(mixed), np.array([node.scores for node in form.nodes])[reached], mixed)
        kinds, cell_of_group = np.unique(np.column_stack([reached, scores]), axis=0, return_inverse=True)
        return tree_cells(form, kinds[:, 0].astype(int), kinds[:, 1:]), cell_of_group.ravel()

    def _classes(self, answer: pa.Table) -> Ints:
        if not isinstance(self.outcome, Listed):
            return np.zeros(len(answer), dtype=np.intp)
        place = {value: number for number, value in enumerate(self.outcome.stored)}
        labels = self.outcome.typed.take(np.array([place[label] for label in answer["label"].to_pylist()]))
        return outcome_for(labels, self.target).astype(np.intp)


def _rounded(sums: Floats) -> Floats:
    return np.array([each if each.is_integer() else float(f"{each:.{_DIGITS}g}") for each in sums.tolist()])
