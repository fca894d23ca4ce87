"""The part of report.json about a comparison."""

from rulemine.core.conditions import describe
from rulemine.evaluate.drift import Drift
from rulemine.evaluate.results import Comparison
from rulemine.report.stored.money_json import Json
from rulemine.report.stored.report_json import performance_json, shift_json
from rulemine.report.vocabulary import Vocabulary


def comparison_json(words: Vocabulary, comparison: Comparison) -> Json:
    return {
        "overall": shift_json(comparison.overall, words) if comparison.overall else None,
        "causes": {"mix": words.signed(causes.mix), "rates": words.signed(causes.rates)}
        if (causes := comparison.causes)
        else None,
        "columns": [_drift(drift) for drift in comparison.drifts],
        "sources": [
            {
                "text": words.phrasebook.conditions([each.condition], words.report.model_profiles),
                "conditions": [describe(each.condition)],
                "before": each.before.group.mean,
                "after": each.after.group.mean,
                "coverage": each.after.coverage,
            }
            for each in comparison.sources
        ],
        "before_was_checked": comparison.before_was_checked,
        "fresh": performance_json(comparison.fresh),
        "stale": comparison.is_stale,
    }


def _drift(drift: Drift) -> Json:
    return {
        "column": drift.column,
        "stability_index": drift.index,
        "drift": drift.shifted,
        "blanks": {"before": drift.blanks_before, "after": drift.blanks_after, "rose": drift.more_blanks},
        "new_values": {"examples": drift.new_values[:20], "rows": drift.new_rows, "many": drift.many_new},
    }
