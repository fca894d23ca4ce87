"""A model of all the rows, with no report."""

from dataclasses import replace

from rulemine.core.model import Model
from rulemine.core.options import Options
from rulemine.core.warnings import JobWarning
from rulemine.jobs.opening import is_log, open_for_mining
from rulemine.mining.opened import Opened
from rulemine.mining.rules import grown
from rulemine.questions import question_of
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from rulemine.table.sources.opening import TableLike, reshaped


def grow(table: TableLike, options: Options) -> tuple[Model, tuple[JobWarning, ...]]:
    """Return the model and the warnings."""
    question_of(options).analysis.check(options)
    if is_log(options):
        with open_for_mining(table, replace(options, holdout=0.0)) as opened:
            return grown(opened)
    return grown(Opened(MemorySource(reshaped(read_grid(table, options), options), once=True), options))
