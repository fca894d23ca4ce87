"""An outcome's document."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from rulemine.core.tree import Tree
from rulemine.document.blocks import Block, Cell, Panel, Table
from rulemine.document.page_fit import STYLES, height_of
from rulemine.report.appendix import root_splits
from rulemine.report.assembly import Body, Report, assemble
from rulemine.report.bars import VALUES_ON_FIRST_PAGE
from rulemine.report.contact_advice import claims_gain, contact_advice, plan_revisions, priced_by_row
from rulemine.report.curves import captured, share_axis
from rulemine.report.drivers import driver_charts, drivers_section
from rulemine.report.evidence import ranking_plot
from rulemine.report.finding import first_digest, first_page, fitted, groups_chart
from rulemine.report.forms import FormWording
from rulemine.report.outcome.groups import groups_section, scorecard_section
from rulemine.report.outcome.money import money_section
from rulemine.report.outcome.takeaway import takeaway
from rulemine.report.segments import segments_section
from rulemine.report.sentences import capitalised
from rulemine.report.sheets import money_sheet
from rulemine.report.vocabulary import Vocabulary

# The height, in points, of the heading over a scorecard's weightiest rules.
_RULES_HEADING = 32


def outcome_report(form: FormWording, formats: Collection[str]) -> Report:
    words, tree = form.words, form.report.model.form
    opening, segments = first_page(words, takeaway(form), partial(_chart, form)), segments_section(words)
    return assemble(
        form,
        outcome_body(form),
        formats,
        title=form.say("Customer groups: {column}", column=words.kind.column),
        opening=opening,
        segments=segments,
        digest=first_digest(words, opening, segments),
        splits=root_splits(words, tree) if isinstance(tree, Tree) else (),
    )


def outcome_body(form: FormWording, is_later: bool = False) -> Body:
    """Return the pages of drivers, groups and money. On a later table, the saved plan may need revising."""
    words, say, money = form.words, form.say, form.report.money
    sections = [
        drivers_section(words, say("What drives it")),
        scorecard_section(words) if form.is_scale else groups_section(form),
    ]
    body = Body((), sections, _gains(words), say("Darker is higher; a thicker line carries more rows."), ())
    if not money:
        return body
    advice, revisions = contact_advice(form, money), plan_revisions(words, money) if is_later else ()
    return replace(
        body,
        after=[*sections, money_section(form, money, revisions)],
        standing=[advice, *priced_by_row(words, money), *revisions],
        last_sheets=[money_sheet(words, money, advice, is_measured=False)],
    )


def _chart(form: FormWording, room: float) -> list[Block]:
    """Return the first page's groups or, where none was confirmed, the column that matters most."""
    words, report, money = form.words, form.report, form.report.money
    if report.finding.kind == "none" and (charts := driver_charts(words)):
        return [Panel("", charts[:1], "rates_chart")]
    contacted = money.plan.ids if money and claims_gain(money) and form.focus else ()
    chart = fitted(lambda most: groups_chart(form, most, report.shown_baseline, contacted), room)
    return [
        Panel("", [chart], "rates_chart"),
        *_key_rules(form, room - height_of(chart.bars) - _RULES_HEADING),
    ]


def _key_rules(form: FormWording, room: float) -> list[Panel]:
    """Return as many of a scorecard's rules as fit, from the most points added to the most taken."""
    words, rows = form.words, []
    for rule in form.key_rules:
        name = capitalised(words.label(rule) or words.who(rule, VALUES_ON_FIRST_PAGE))
        if (room := room - STYLES["list"].height(name)) >= 0:
            rows.append((name, Cell(rule.points, words.figure(rule.points, signed=True))))
    table = Table([], sorted(rows, key=lambda row: -(row[1].value or 0)), bold=1)
    title = form.say("The rules that add or take the most points")
    return [Panel(title, [table], "points", on_slides=False)] if rows else []


def _gains(words: Vocabulary) -> Panel | None:
    say, report, shown = words.language.say, words.report, words.report.shown
    if report.finding.kind == "none" or not (shown and shown.gains and words.kind.total):
        return None
    headline = say(
        "The top-ranked quarter of {rows} account for {capture} of {total}.",
        rows=words.rows,
        capture=words.share(captured(shown.gains, 0.25)),
        total=words.kind.total,
    )
    black_box = report.ensemble.gains if report.ensemble else ()
    plot = ranking_plot(words, shown.gains, black_box, share_axis(words, [1.0]), headline)
    return Panel(say("Gains"), [plot], headline=headline, width="half")
