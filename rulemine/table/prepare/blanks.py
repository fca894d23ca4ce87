"""Rows skipped for a blank, and blanks that may stand for something: a 0, a no, or the control group."""

import re

import numpy as np

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.table import Table
from rulemine.core.target import Examples
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.answers import says_yes
from rulemine.table.columns.identifiers import spaced
from rulemine.table.prepare.arms import blank_arm

# From this share of the rows, blanks are too many to pass for slips.
_MANY_OUTCOMES = 0.1
_FEWEST = 5
# Nobody leaves these blank to say 0.
_NEVER_ZERO = re.compile(r"\b(age|income|salary|score|rating|satisfaction|idade|renda|sal[aá]rio|nota)\b")
_MADE_BLANK = ("special_codes", "open_outcomes")

_SKIPPED = translatable("Rows with no value of '{column}' were skipped: {count}.")
_SKIPPED_EITHER = translatable("Rows with no value of '{column}' or of '{weight}' were skipped: {count}.")
_MAY_MEAN = translatable(
    "'{column}' is blank in {percent}% of the rows, which would be skipped. Does a blank mean '{value}'?"
)
_IT_DOES, _UNKNOWN = translatable("A blank means '{value}'"), translatable("It means not known")


def skipped_warnings(skipped: int, table: Table, examples: Examples, weight: str | None) -> list[JobWarning]:
    """`examples` are the complete rows of `table`. Blanks that may mean something are a doubt."""
    if not skipped:
        return []
    target = examples.target
    meanings = [
        ("skipped_rows", target.column, _blank_outcome(table, examples)),
        ("blank_arms", target.arms_column, blank_arm(table, examples)),
    ]
    doubts = [_doubt(code, table, column, value) for code, column, value in meanings if column and value]
    others = "', '".join(filter(None, (weight, target.arms_column)))
    values: dict[str, str | int] = {"count": skipped, "weight": others}
    return [
        *doubts,
        JobWarning("skipped_rows", _SKIPPED_EITHER if others else _SKIPPED, values, target.column),
    ]


def _blank_outcome(table: Table, examples: Examples) -> str | None:
    """The 0 or the no that the outcome's blanks may stand for, if they outnumber those that are written."""
    target, outcome = examples.target, examples.outcome
    column = table.columns[target.column]
    # Codes and open deals were made blanks because they tell no outcome, as were any that the analyst named.
    notes = [each for each in table.warnings if each.column == column.name and each.code in _MADE_BLANK]
    blanks = column.blanks.sum() - sum(int(each.values.get("count", 0)) for each in notes)
    if (
        blanks < max(_MANY_OUTCOMES * table.rows, _FEWEST)
        or (column.blank_values and not notes)
        or target.scale
    ):
        return None
    if target.is_numeric and not _NEVER_ZERO.search(spaced(target.column)):
        nothing, written = "0", np.count_nonzero(outcome == 0)
    elif len(target.classes) == 2:
        no = next((at for at, name in enumerate(target.classes) if says_yes(name) is False), None)
        place = int(target.positive == 0) if no is None else no
        nothing = next(value for value, own in target.values.items() if own == place)
        written = np.count_nonzero(outcome == place)
    else:
        return None
    return nothing if blanks > written else None


def _doubt(code: str, table: Table, column: str, value: str) -> Doubt:
    values: dict[str, str | int] = {
        "percent": round(100 * table.columns[column].blanks.mean()),
        "value": value,
    }
    answers = Answer(_IT_DOES, "fill", (column, value)), Answer(_UNKNOWN, "accept", (code,))
    return Doubt(code, _MAY_MEAN, values, column, answers=answers)
