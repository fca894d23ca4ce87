"""The columns that scoring adds to a table."""

from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np
import pyarrow as pa

from rulemine.core.model import Model
from rulemine.core.scorecard import Scorecard
from rulemine.core.table import Floats, Table
from rulemine.core.text import fold
from rulemine.rules.extract import extract_rules
from rulemine.rules.placement import Cells, Placement, place


class Scorer:
    """A model, ready to score any number of tables."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.rules = extract_rules(model.form, model.target)

    def place(self, table: Table) -> Placement:
        return place(self.model.form, self.model.target, table.columns, table.rows)

    def by_cell(self, cells: Cells) -> pa.Table:
        """For each cell: rule, score, prediction, each class's probability, and a scorecard's points."""
        target, form = self.model.target, self.model.form
        scores: Floats = cells.scores.reshape(-1, target.outputs)
        ids = [self.rules[met[0]].id if met else None for met in cells.rules]
        columns = {"rule": pa.array(ids, pa.large_string()), "score": target.headline_scores(scores)}
        if target.is_numeric:
            columns["prediction"] = columns["score"]
        else:
            columns["prediction"] = pa.array(target.classes, pa.large_string()).take(target.decide(scores))
        columns |= {f"p_{name}": scores[:, number] for number, name in enumerate(target.classes)}
        if isinstance(form, Scorecard):
            columns["points"] = np.array([form.total(met) for met in cells.rules], dtype=np.int64)
        return pa.table(columns)

    def by_row(self, placement: Placement) -> pa.Table:
        return self.by_cell(placement.cells).take(placement.cell_of_row)


def free_names(wanted: Sequence[str], taken: Iterable[str]) -> list[str]:
    """Names for added columns. One that is taken, in any case, gives way: `score` to `rulemine_score`."""
    used = set(map(fold, taken))
    names = []
    for name in wanted:
        choices = chain([name, f"rulemine_{name}"], (f"rulemine_{name}_{number}" for number in count(2)))
        names.append(next(choice for choice in choices if fold(choice) not in used))
        used.add(fold(names[-1]))
    return names
