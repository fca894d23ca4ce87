"""The first page: the takeaway, the warnings that change how to read it, and one chart of a few groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from rulemine.core.tree import Tree
from rulemine.core.warnings import JobWarning
from rulemine.evaluate.results import Evaluation, Group
from rulemine.report.bars import VALUES_ON_FIRST_PAGE, Bars, as_group, nested, pooled
from rulemine.report.blocks import Datum, Sentences, Takeaway, capitalised, paragraph
from rulemine.report.campaign import Campaign
from rulemine.report.campaign_money import to_treat
from rulemine.report.charts import Bar, BarChart
from rulemine.report.contact_advice import claims_gain
from rulemine.report.drivers import DriversSection
from rulemine.report.forms import FormWording
from rulemine.report.moves import size_note
from rulemine.report.page_fit import STYLES, by_interest, headline_style, height_of, in_order, room_below
from rulemine.report.periods import period_shift
from rulemine.report.steering import steering
from rulemine.report.takeaway import takeaway
from rulemine.report.vocabulary import Vocabulary

# These change how to read the finding. The other warnings are listed in the appendix.
_FIRST_PAGE_CODES = (
    "unbalanced",
    "both_arms",
    "drawn_in_groups",
    "skipped_rows",
    "leak",
    "dominant",
    "after_cutoff",
    "pure_group",
    "sensitive",
    "few_cases",
    "repeated_ids",
    "repeated_rows",
    "unchecked",
    "assumed_effect",
    "fixed_date",
    "stale",
    "period_shift",
    "stray_values",
    "more_blanks",
    "unread_values",
)
# Rows that were skipped, or cells of a rule's column that were blanked, matter from this share of the rows.
_TELLING_SHARE = 0.05
_MOST_WARNINGS = 4
_MOST_ROWS, _FEWEST_ROWS = 6, 2
# The height, in points, of the heading over a scorecard's weightiest rules.
_RULES_HEADING = 32
# That of a second chart's head and foot, and the most arms that are drawn above the groups.
_CHART_FRAME, _MOST_ARMS = 50, 4


@dataclass(frozen=True)
class FindingSection:
    takeaway: Takeaway
    # The name in `STYLES` of the type that the headline has room for.
    headline_style: str
    # What the analyst fixed.
    fixed: Sentences
    warnings: Sentences
    # A first report has `rates`, and a comparison `changes`. `heading` stands over the bars' names.
    rates: BarChart | None
    changes: BarChart | None
    heading: str
    not_shown: str
    # A few of a scorecard's rules with their points, so that the first page says where points come from.
    weightiest: Sequence[Bar]
    # A campaign's arms, above its groups. Where no group is set apart, they are the `rates`.
    arms: BarChart | None = None


def finding_section(form: FormWording, drivers: DriversSection | None, tree: Tree | None) -> FindingSection:
    words, report, say = form.words, form.report, form.say
    opening, fixed, warnings = takeaway(form, drivers), steering(words, tree), _urgent_warnings(words)
    room = room_below(words.look, opening, fixed, warnings)
    section = FindingSection(opening, headline_style(opening), fixed, warnings, None, None, "", "", ())
    if report.comparison:
        changes = _fitted(lambda most: _changes(words, most), room)
        hidden = len(report.rules) - sum(bool(bar.group) for bar in changes.bars)
        more = words.language.plural("{n} more group is not shown.", "{n} more groups are not shown.", hidden)
        return replace(
            section,
            changes=changes if changes.bars else None,
            heading=say(form.rule_heading),
            not_shown=more if hidden else "",
        )
    if campaign := Campaign.of(words):
        arms = campaign.arms_chart()
        if not campaign.has_groups:
            return replace(section, rates=arms, heading=say("Arm"))
        left = room - height_of(arms.bars) - _CHART_FRAME
        has_room = len(arms.bars) <= _MOST_ARMS and height_of(_rates(form, _FEWEST_ROWS + 1).bars) <= left
        rates = _fitted(lambda most: _rates(form, most), left if has_room else room)
        return replace(section, rates=rates, heading=say(form.group_heading), arms=arms if has_room else None)
    if report.finding.kind == "none" and drivers:
        strongest = drivers.charts[0].chart
        title = words.rate_title if words.kind.ranks_groups else words.kind.column
        return replace(section, rates=replace(strongest, title=title), heading=strongest.title)
    rates = _fitted(lambda most: _rates(form, most), room)
    weightiest = _key_rules(form, room - height_of(rates.bars) - _RULES_HEADING)
    return replace(section, rates=rates, heading=say(form.group_heading), weightiest=weightiest)


def _urgent_warnings(words: Vocabulary) -> list[str]:
    """The first page is for managers, so the advice on what to type is left to the appendix."""
    urgent = [each for each in words.report.warnings if _is_urgent(each, words.report)]
    urgent.sort(key=lambda each: -1 if each.remark else _FIRST_PAGE_CODES.index(each.code))
    # Both ask whether a column is known before the outcome.
    dominant = {each.column for each in urgent if each.code == "dominant"}
    urgent = [each for each in urgent if each.code != "pure_group" or each.column not in dominant]
    texts = [_for_managers(words, each) for each in urgent[:_MOST_WARNINGS]]
    if len(urgent) > len(texts):
        texts[-1] = words.language.say(
            "The appendix lists {n} more warnings.", n=len(urgent) - len(texts) + 1
        )
    return texts


def _for_managers(words: Vocabulary, warning: JobWarning) -> str:
    if warning.code == "period_shift" and words.report.periods:
        return period_shift(words, words.report.periods)
    column = warning.column and words.phrasebook.column(warning.column)
    return words.warning(replace(warning, advice=None, column=column))


def _is_urgent(warning: JobWarning, report: Evaluation) -> bool:
    if warning.remark:
        return True
    if warning.code == "stray_values" and warning.column not in {each.name for each in report.model.needed}:
        return False
    if warning.code in ("skipped_rows", "stray_values"):
        return int(warning.values["count"]) >= _TELLING_SHARE * report.origin.rows
    return warning.code in _FIRST_PAGE_CODES


def _fitted(chart_of: Callable[[int], BarChart], room: float) -> BarChart:
    """The chart with as many groups as there is room for."""
    charts = map(chart_of, range(_MOST_ROWS, _FEWEST_ROWS, -1))
    return next((each for each in charts if height_of(each.bars) <= room), None) or chart_of(_FEWEST_ROWS)


def _chosen(form: FormWording, most: int) -> list[Group]:
    """The groups that the text names, then the others that matter. One left over is shown as itself."""
    report = form.report
    if form.is_scale or len(report.groups) <= most + 1:
        return list(report.groups)
    ranked = by_interest(report, report.groups)
    if not form.focus:
        return in_order(ranked[:most])
    paying = report.money.plan.ids if report.money and claims_gain(report.money) else ()
    named = [
        form.lead,
        *(group for group in ranked if report.experiment and group.id in report.experiment.put_off),
        *form.focus,
        *(group for group in ranked if group.id in paying),
        form.other_end(form.lead),
    ]
    telling = [group for group in ranked if group.verdict == "solid"]
    return in_order(list({group.id: group for group in (*named, *telling) if group}.values())[:most])


def _rates(form: FormWording, most: int) -> BarChart:
    words, report, say, bars = form.words, form.report, form.say, Bars(form.words)
    money, chosen = report.money, _chosen(form, most)
    contacted = money.plan.ids if money and claims_gain(money) and form.focus else ()
    campaign = Campaign.of(words)
    if campaign and money:
        contacted = tuple(group.id for group in to_treat(campaign, money))

    def bar(group: Group) -> Bar:
        drawn = bars.of(words.name(group), group.shown, group.standing, group.all.coverage)
        is_doubted = group.verdict in ("tentative", "noise") and not form.is_scale
        worth = money.worth.get(group.id) if money else None
        notes = paragraph(
            words.kind.counted_class(group) if campaign else None,
            words.verdict_of(group) if is_doubted or (campaign and group in campaign.put_off) else None,
            None if worth is None else say("worth {amount}", amount=words.money(worth)),
        )
        return replace(
            as_group(words, drawn, group),
            interval=drawn.interval if group.holdout else None,
            note=" · ".join(notes),
            tag=say("contact") if group.id in contacted else "",
        )

    if words.kind.leads_with_low and not form.is_scale:
        chosen.reverse()
    rows = nested(words, [bar(group) for group in chosen])
    shown = {group.id for group in chosen}
    if others := [group for group in report.groups if group.id not in shown]:
        size = sum(group.all.coverage for group in others)
        rest = bars.of(say("Everyone else"), pooled([group.shown for group in others]), "unclear", size)
        note = words.counted_groups(len(others))
        if paying := sum(group.id in contacted for group in others):
            note = say("{groups}, {n} of them to contact", groups=note, n=paying)
        rows.append(replace(rest, note=note))
    if not words.kind.ranks_groups:
        rows.append(bars.of(say("Everyone"), pooled([group.shown for group in report.groups]), "unclear"))
    return bars.chart(rows, report.baseline if campaign else report.shown_baseline)


def _changes(words: Vocabulary, most: int) -> BarChart:
    """The groups' rates or, for a table without the outcome, their sizes."""
    report, bars, rows = words.report, Bars(words), []
    by_size = report.baseline is None
    for group in in_order(by_interest(report, report.rules)[: most + 1]):
        assert group.change is not None
        bar = bars.of_change(words.name(group), group.shown, group.change, by_size)
        notes = paragraph(
            words.kind.counted_class(group), None if by_size else size_note(words, group.change)
        )
        rows.append(replace(as_group(words, bar, group), note=" · ".join(notes)))
    sources = [
        replace(bars.of_source(each), tag=words.language.say("source of the change"))
        for each in (report.comparison.sources if report.comparison else ())
    ]
    return bars.change_chart([*sources, *nested(words, rows)], by_size)


def _key_rules(form: FormWording, room: float) -> list[Bar]:
    """As many as fit, from the most points added to the most taken."""
    words = form.words
    rules = [
        Bar(
            capitalised(words.label(rule) or words.who(rule, VALUES_ON_FIRST_PAGE)),
            Datum(rule.points, words.figure(rule.points, signed=True)),
            tone="high" if rule.adds_points else "low",
            group=rule,
        )
        for rule in form.key_rules
    ]
    heights = accumulate(STYLES["list"].height(rule.name) for rule in rules)
    fitting = [rule for rule, used in zip(rules, heights, strict=True) if used <= room]
    return sorted(fitting, key=lambda rule: -(rule.now.value or 0))
