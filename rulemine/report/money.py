"""The money page: whom it pays to contact, on what assumption, and what another effect would give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from rulemine.evaluate.money import ContactPlan, Money
from rulemine.evaluate.results import Group
from rulemine.report.blocks import Sentences, TextTable, in_sentence, paragraph
from rulemine.report.campaign import Campaign
from rulemine.report.campaign_money import curve_note, treatment_advice
from rulemine.report.charts import Line, Plot, axis
from rulemine.report.contact_advice import (
    contact_advice,
    effect_needed,
    groups_of,
    plan_revisions,
    priced_by_row,
    sway,
)
from rulemine.report.forms import FormWording
from rulemine.report.vocabulary import Vocabulary

_MOST_STEPS, _MOST_DOTS, _MOST_NAMED = 12, 25, 5


@dataclass(frozen=True)
class PlanStep:
    """Contacting one group."""

    group: Group
    plan: ContactPlan
    chosen: bool


@dataclass(frozen=True)
class MoneySection:
    title: str
    figures: Money
    # False where no effect was given. Then no text, table or chart states a gain.
    has_gains: bool
    advice: str
    intro: Sentences
    # Every group, best first.
    steps: Sequence[PlanStep]
    # The plan and its groups, everyone and no one; without an effect, what each group needs to break even.
    choices: TextTable
    # The rows of `choices` that are parts of the row above.
    details: Sequence[int]
    notes: Sentences
    curve: Plot | None
    effects_intro: Sentences
    # Empty for a campaign, whose effect was measured.
    effects: TextTable
    # The column of `choices` that stands out.
    bold: int


def money_section(form: FormWording, money: Money) -> MoneySection:
    if campaign := Campaign.of(form.words):
        return _measured(campaign, money)
    words, say, stakes, advice = form.words, form.say, money.stakes, contact_advice(form, money)
    groups, has_gains = {group.id: group for group in form.report.groups}, not stakes.lacks_effect
    steps = [
        PlanStep(groups[each.ids[0]], each, has_gains and each.ids[0] in money.plan.ids)
        for each in money.steps
    ]
    # Groups that cannot be told apart have no figures of their own to list.
    listed = (
        [] if form.report.finding.kind == "none" else [each for each in steps if each.chosen or not has_gains]
    )
    choices = (
        _gains(words, money, listed, form.report.shown_baseline)
        if has_gains
        else _needs(words, money, listed)
    )
    values = {"sways": sway(words, words.typed_share(stakes.effect)), "rate": words.rate(money.break_even, 1)}
    bar = (
        say("If a contact {sways}, a group of average worth pays when it is above {rate}.", **values)
        if money.worth
        else say("If a contact {sways}, a group pays when it is above {rate}.", **values)
    )
    lowest = say("Below {effect}, this plan loses money.", effect=words.share(money.lowest_effect, 1))
    return MoneySection(
        say("The money"),
        money,
        has_gains,
        advice,
        intro=paragraph(
            *(plan_revisions(words, money) if form.report.comparison else ()),
            *_stakes(words, money),
            bar if has_gains else None,
            say(
                "The figures are for a future base of the same size and mix. These outcomes are "
                "past, so make the list from {source}, with “rulemine score”.",
                source=words.fresh_source,
            ),
        ),
        steps=steps,
        choices=choices,
        details=range(1, len(choices.rows) - 2) if has_gains else (),
        notes=_notes(words, money),
        curve=_profit_curve(words, money, advice) if has_gains and listed else None,
        effects_intro=paragraph(
            say("The effect decides everything. A control group in the campaign will measure it."),
            lowest if has_gains and money.pays and money.lowest_effect else None,
        ),
        effects=_effects(words, money),
        bold=len(choices.header) - 1 - has_gains,
    )


def _measured(campaign: Campaign, money: Money) -> MoneySection:
    words, say, advice = campaign.words, campaign.say, treatment_advice(campaign, money)
    groups, choice = {group.id: group for group in words.report.groups}, money.treat or "no one"
    steps = [PlanStep(groups[each.ids[0]], each, each.ids[0] in money.treated) for each in money.steps]
    listed = [each for each in steps if each.chosen and choice == "groups"]
    choices = _gains(words, money, listed, campaign.result.expected.rate)
    chosen = {"groups": 0, "everyone": len(choices.rows) - 2, "no one": len(choices.rows) - 1}[choice]
    bar = words.rate(money.break_even)
    return MoneySection(
        say("The money"),
        money,
        True,
        advice,
        intro=paragraph(
            *_stakes(words, money),
            say("At the average worth, treating pays from an effect of {effect}.", effect=bar)
            if money.worth
            else say("Treating pays from an effect of {effect}.", effect=bar),
            say(
                "The effects are the measured ones, "
                "and the figures are for a future base of the same size and mix."
            ),
        ),
        steps=steps,
        choices=replace(choices, chosen=[chosen]),
        details=range(1, len(choices.rows) - 2),
        notes=paragraph(
            *_notes(words, money),
            curve_note(campaign, money),
        )
        if listed
        else (),
        curve=_profit_curve(words, money, advice) if listed else None,
        effects_intro=(),
        effects=TextTable.of([]),
        bold=len(choices.header) - 2,
    )


def _stakes(words: Vocabulary, money: Money) -> Sentences:
    say, stakes, kind = words.language.say, money.stakes, words.effects.plain if words.effects else words.kind
    value = words.money(stakes.value or 0, exact=not stakes.value_column)
    cost = words.money(stakes.contact_cost or 0, exact=True)
    return paragraph(
        say(kind.stakes, outcome=kind.noun, value=value, cost=cost),
        *priced_by_row(words, money),
        stakes.value_column
        and say(
            "That worth is the average of {column}. Each row counts at its own, so a group that is worth "
            "more pays sooner.",
            column=in_sentence(words.phrasebook.column(stakes.value_column)),
        ),
    )


def _worth(words: Vocabulary, money: Money, plan: ContactPlan) -> dict[str, str]:
    """The cell of a plan's average worth, where that comes from a column."""
    if not money.worth:
        return {}
    parts = [each for each in money.steps if plan is money.everyone or each.ids[0] in plan.ids]
    total = sum(money.worth[each.ids[0]] * each.contacts for each in parts)
    return {words.language.say("Worth"): words.money(total / plan.contacts) if plan.contacts else ""}


def _gains(words: Vocabulary, money: Money, chosen: Sequence[PlanStep], overall: float | None) -> TextTable:
    say = words.language.say

    def row(name: str, plan: ContactPlan, rate: str = "") -> list[str]:
        low, high = map(words.money, plan.interval)
        amounts = words.money(plan.cost), words.money(plan.profit), say("{low} to {high}", low=low, high=high)
        return [name, rate, *_worth(words, money, plan).values(), words.figure(plan.contacts), *amounts]

    worth = _worth(words, money, money.everyone)
    rows = [row(say("The chosen groups"), money.plan)] if chosen else []
    rows += [
        row(words.numbered_name(each.group), each.plan, words.rate(each.group.shown.rate))
        for each in chosen[:_MOST_STEPS]
    ]
    if more := len(chosen[_MOST_STEPS:]):
        rows.append([say("{n} others", n=more), *[""] * (5 + len(worth))])
    rows.append(row(say("Everyone"), money.everyone, words.rate(overall)))
    rows.append([say("No one"), "", *[""] * len(worth), "0", words.money(0), words.money(0), ""])
    header = [
        say("Contact"),
        say(words.kind.heading),
        *worth,
        say("Contacts"),
        say("Cost"),
        say("Net gain"),
        say("Likely range"),
    ]
    return TextTable(header, rows, [0 if money.pays else len(rows) - 1])


def _needs(words: Vocabulary, money: Money, steps: Sequence[PlanStep]) -> TextTable:
    say = words.language.say
    easiest = sorted(steps, key=lambda each: (each.plan.effect_needed is None, each.plan.effect_needed or 0))
    entries = [
        (words.numbered_name(each.group), each.group.shown.rate, each.plan) for each in easiest[:_MOST_STEPS]
    ]
    rows = [
        {
            say("Contact"): name,
            say(words.kind.heading): words.rate(rate),
            **_worth(words, money, plan),
            say("Contacts"): words.figure(plan.contacts),
            say("Cost"): words.money(plan.cost),
            say("Effect to break even"): effect_needed(words, plan),
        }
        for name, rate, plan in (*entries, (say("Everyone"), words.report.shown_baseline, money.everyone))
    ]
    return TextTable.of(rows, [len(rows) - 1])


def _notes(words: Vocabulary, money: Money) -> Sentences:
    say, report = words.language.say, words.report
    weighted = (
        say("Contacts are weighted: each row stands for as many as its weight.")
        if report.model.weight
        else None
    )
    if money.stakes.lacks_effect or report.finding.kind == "none":
        return paragraph(weighted)
    later = say("Groups were chosen when the rules were made, and valued on this table.")
    checked = say(
        "Groups were chosen on the rows learned from, valued on the rows checked, "
        "and scaled to the whole table."
    )
    short = groups_of(words, money.fell_short)
    names = [f"“{words.name(group)}” ({words.rate(group.shown.rate)})" for group in short[:_MOST_NAMED]]
    names += [say("{n} others", n=len(short) - len(names))] * (len(short) > len(names))
    return paragraph(
        later if report.comparison else checked if report.holdout else None,
        say(
            "Left out, having seemed to pay but fallen short when checked: {names}.",
            names=words.language.all_of(names),
        )
        if short
        else None,
        say("That flatters the gain a little, so its range reaches down to cover it.")
        if short and money.pays
        else None,
        weighted,
    )


def _profit_curve(words: Vocabulary, money: Money, advice: str) -> Plot:
    say, plan = words.language.say, money.plan
    contacts = [0.0, *accumulate(step.contacts for step in money.steps)]
    profits = [0.0, *accumulate(step.profit for step in money.steps)]
    points = list(zip(contacts, profits, strict=True))
    return Plot(
        axis(contacts, words.language.number_tick),
        axis(profits, lambda value, step: words.money(value, exact=True)),
        [Line(points, "main")],
        description=say("Net gain as groups are added") + f". {advice}",
        x_title=say("Contacts, best groups first"),
        dots=points if len(points) <= _MOST_DOTS else (),
        mark=(plan.contacts, plan.profit, words.money(plan.profit)),
    )


def _effects(words: Vocabulary, money: Money) -> TextTable:
    """A row for each effect. Without a plan, there is no column for the plan's gain."""
    say, rows, has_gains = words.language.say, [], not money.stakes.lacks_effect
    chosen = [
        at for at, each in enumerate(money.scenarios) if has_gains and each.effect == money.stakes.effect
    ]
    for at, each in enumerate(money.scenarios):
        reachable = each.break_even <= words.kind.ceiling
        row = {say("Effect"): words.typed_share(each.effect) + (" · " + say("assumed")) * (at in chosen)}
        if has_gains and money.plan.ids:
            row[say("This plan's net gain")] = words.money(each.profit_of_plan)
        row[say("Break-even")] = words.rate(each.break_even, 1) if reachable else say("out of reach")
        row[say("Groups that pay")] = words.figure(len(each.best.ids))
        row[say("Contacts")] = words.figure(each.best.contacts)
        rows.append(row | {say("Their net gain"): words.money(each.best.profit)} if has_gains else row)
    return TextTable.of(rows, chosen)
