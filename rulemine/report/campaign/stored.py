"""The part of report.json about a measured campaign."""

from rulemine.report.campaign.experiment import Campaign
from rulemine.report.stored.money_json import Json
from rulemine.report.stored.report_json import arm_json


def experiment_json(campaign: Campaign) -> Json:
    words, experiment, result = campaign.words, campaign.kind.experiment, campaign.result
    first, *treated = campaign.own_figures()
    return {
        "column": experiment.column,
        "untreated": experiment.arms[0] if experiment.has_untreated else None,
        "reference": {"name": experiment.arms[0], **arm_json(campaign.kind, first)},
        "arms": [
            {
                "name": arm.name,
                **arm_json(campaign.kind, own),
                "effect": words.signed(arm.benefit.rate),
                "interval": words.signed_range(arm.benefit.interval),
                "verdict": arm.verdict,
            }
            for arm, own in zip(result.arms, treated, strict=True)
        ],
        "better": ("higher" if experiment.direction > 0 else "lower") if experiment.has_goal else None,
        "best": result.best.name,
        "deciding": result.deciding.name,
        "best_is_clear": result.best_is_clear,
        "effect": words.signed(result.expected.rate),
        "interval": words.signed_range(result.expected.interval),
        "worked": result.worked if campaign.kind.is_judged else None,
        "strata": experiment.strata,
        "unit": experiment.unit,
        "random": result.is_random,
        "put_off": result.put_off,
        "missable": result.missable,
        "relative": result.relative if campaign.kind.is_effect else None,
    }
