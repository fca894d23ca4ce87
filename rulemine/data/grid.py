"""A table's cells under their column names, before the columns have kinds."""

from dataclasses import dataclass, field

import pandas as pd

from rulemine.core.notices import Notice


@dataclass(frozen=True, eq=False)
class Grid:
    """`frame` has unique text names. A text file's cells are text; other sources keep their own types."""

    name: str
    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()
    conventions: dict[str, str] = field(default_factory=dict)
