"""What a question is asked of."""

from collections.abc import Callable
from dataclasses import dataclass

from rulemine.core.model import Model
from rulemine.core.options import Options
from rulemine.core.orders import LogSpan, OrderRecipe
from rulemine.evaluate.results import Part
from rulemine.learn.fitting import Fitted
from rulemine.table.prepare.pipeline import SplitData
from rulemine.table.prepare.source import Source

# Is handed the rows, the options that they were learned with, and what was learned.
OnFit = Callable[[SplitData, Options, Fitted], None]


@dataclass(frozen=True)
class Opened:
    """A table's rows. `options` are the user's, as they apply to `source`."""

    source: Source
    options: Options
    # Where the customers were made from an order log: how, and over which days.
    recipe: OrderRecipe | None = None
    span: LogSpan | None = None
    # The saved model, for a question that is about one.
    model: Model | None = None
    # With `by`: which part this is, and whether its table is too large to be a teaching one.
    part: Part | None = None
    is_excerpt: bool = False
    # The arm against which every part measures a campaign.
    baseline: str | None = None
    # For a caller that goes on to edit the tree.
    on_fit: OnFit | None = None
