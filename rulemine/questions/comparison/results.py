"""The result of a comparison."""

from dataclasses import dataclass

from rulemine.evaluate.change import Causes, Shift
from rulemine.evaluate.drift import Drift
from rulemine.evaluate.results import Evaluation
from rulemine.outcomes.performance import Performance
from rulemine.questions.comparison.sources_of_change import ChangeSource


@dataclass(frozen=True, kw_only=True)
class Comparison(Evaluation):
    """The saved rules' evaluation on a later table, with that table's change as a whole."""

    overall: Shift | None
    causes: Causes | None
    drifts: tuple[Drift, ...]
    sources: tuple[ChangeSource, ...]
    # False when the model held nothing out, so that "before" flatters.
    before_was_checked: bool
    # How rules that were grown afresh do on the later table.
    fresh: Performance | None

    @property
    def is_stale(self) -> bool:
        return bool(self.holdout and self.fresh and self.form.task.clearly_beats(self.fresh, self.holdout))
