"""The one door into learning: rows and options in, a tree or a scorecard out."""

from collections.abc import Mapping
from dataclasses import dataclass

from rulemine.core.model import Form
from rulemine.core.notices import Progress, no_progress
from rulemine.core.options import Options
from rulemine.core.table import Column, Floats
from rulemine.core.target import Examples
from rulemine.learn.growth.recipes import grow_tree
from rulemine.rules.placement import place


@dataclass(frozen=True, eq=False)
class Fitted:
    form: Form
    examples: Examples

    def ensemble_scores(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """Each row's scores; the form's own until the ensemble is in place."""
        return place(self.form, self.examples.target, columns, rows).scores


def fit(examples: Examples, options: Options, progress: Progress = no_progress) -> Fitted:
    progress("Growing the tree")
    return Fitted(grow_tree(examples, options), examples)
