"""The parts of report.json about a campaign: the one that was measured, and the money of the next."""

from typing import Any

from rulemine.evaluate.money import ContactPlan, Money
from rulemine.report.campaign import Campaign
from rulemine.report.effects import EffectWording
from rulemine.tasks.base import Figures

Json = dict[str, Any]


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


def arm_json(kind: EffectWording, own: Figures) -> Json:
    hits = {"hits": own.hits} if kind.plain.has_hits else {}
    return {"rows": own.rows, **hits, kind.plain.stored_term: own.rate}


def money_json(money: Money) -> Json:
    stakes = money.stakes
    return {
        "break_even": money.break_even,
        **_plan(money.plan),
        "pays": money.pays,
        **({"treat": money.treat} if money.treat else {}),
        "value": stakes.value,
        "contact_cost": stakes.contact_cost,
        "effect": stakes.effect,
        "effect_assumed": stakes.lacks_effect,
        "fell_short": money.fell_short,
        "currency": stakes.currency,
        **({"value_column": stakes.value_column, "worth": money.worth} if stakes.value_column else {}),
        "lowest_effect": money.lowest_effect,
        "everyone": {key: value for key, value in _plan(money.everyone).items() if key != "contact"},
        "groups": [_plan(step) for step in money.steps],
        "effects": [
            {
                "effect": each.effect,
                "break_even": each.break_even,
                **_plan(each.best),
                "profit_of_plan": each.profit_of_plan,
            }
            for each in money.scenarios
        ],
    }


def _plan(plan: ContactPlan) -> Json:
    return {
        "contact": plan.ids,
        "profit": plan.profit,
        "interval": plan.interval,
        "contacts": plan.contacts,
        "cost": plan.cost,
        "swayed": plan.swayed,
        "effect_needed": plan.effect_needed,
    }
