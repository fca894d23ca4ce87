"""The rules as a table, for rules.csv and for Python."""

import pandas as pd

from rulemine.evaluate.results import Group
from rulemine.forms.rules import Rule
from rulemine.report.effects import SIDES
from rulemine.report.vocabulary import Vocabulary
from rulemine.tasks.base import Figures
from rulemine.wording.clauses import ALL_VALUES


def rules_frame(words: Vocabulary) -> pd.DataFrame:
    """Return a row for each rule. Column names are the same in every language."""
    frame = pd.DataFrame([_record(words, group) for group in words.report.rules])
    if frame.empty:
        return pd.DataFrame(columns=["number", "id", "text", "then", "rows", "verdict"])
    for name in frame.columns:
        if frame[name].isna().all() and name not in ("then", "status"):
            frame[name] = frame[name].astype(float)
    return frame


def _record(words: Vocabulary, group: Group) -> dict[str, object]:
    rule, holdout = group.what, group.holdout or Figures(0, 0.0)
    assert isinstance(rule, Rule)
    low, high = words.signed_range(holdout.interval) or (None, None)
    rate = words.kind.stored_term
    record: dict[str, object] = {
        "number": group.number,
        "id": group.id,
        "label": words.label(group) or "",
        "text": words.who(group, ALL_VALUES),
        "then": None if rule.then is None else words.kind.stored_class(rule.then),
        "points": rule.points,
        "rows": group.all.rows,
        "hits": group.all.hits,
        "coverage": group.all.coverage,
        "support": group.all.support,
        rate: words.signed(group.all.rate),
        "lift": group.all.lift,
        "holdout_rows": holdout.rows,
        "holdout_hits": holdout.hits,
        f"holdout_{rate}": words.signed(holdout.rate),
        "holdout_lift": holdout.lift,
        "holdout_low": low,
        "holdout_high": high,
        "verdict": group.verdict,
        "stability": group.stability,
        "expected_cost": group.expected_cost,
        "weighted_by": words.report.model.weight,
    }
    if words.effects:
        for side, own in zip(SIDES, holdout.arms or [Figures(0, 0.0)] * 2, strict=True):
            record |= {
                f"holdout_{side}_rows": own.rows,
                f"holdout_{side}_{words.effects.plain.stored_term}": own.rate,
            }
    if change := group.change:
        shift = words.signed_shift(change.rate)
        record |= {
            "rows_before": change.rows_before,
            "before": shift.before,
            "after": shift.after,
        }
        record |= {"status": shift.status, "size_status": change.size.status}
    absent = {
        "label": not words.phrasebook.labels.groups,
        "points": rule.points is None,
        "expected_cost": words.target.costs is None,
        "weighted_by": words.report.model.weight is None,
        "stability": group.change is not None or words.effects is not None,
        **dict.fromkeys(("hits", "support", "holdout_hits"), not words.kind.has_hits),
        **dict.fromkeys(("lift", "holdout_lift"), words.effects is not None),
        "then": rule.then is None,
    }
    return {name: value for name, value in record.items() if not absent.get(name)}
