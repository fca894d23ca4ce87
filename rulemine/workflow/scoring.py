"""Apply a saved model to a table."""

from pathlib import Path

import pandas as pd

from rulemine.core.model import Model
from rulemine.core.notices import Notice
from rulemine.core.options import Options
from rulemine.data.profiling import new_categories
from rulemine.data.reading import read_grid
from rulemine.data.typing import type_for_model
from rulemine.export.predictions import Scorer


def score_frame(
    model: Model, source: str | Path | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """Each row's rule, score, prediction and class probabilities, on the source's own index."""
    grid = read_grid(source, options, wanted=[profile.name for profile in model.needed])
    table = type_for_model(grid, options, model.needed)
    scorer = Scorer(model)
    scored = scorer.by_row(scorer.place(table)).to_pandas()
    scored.index = grid.frame.index
    return scored, (*table.notices, *new_categories(model.needed, table))
