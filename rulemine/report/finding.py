"""The first page: the takeaway, the warnings that change how to read it, and one chart of a few groups."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from rulemine.core.warnings import JobWarning
from rulemine.document.blocks import Bar, Bars, Block, Opening, Section, Table, Text, walk
from rulemine.document.page_fit import height_of, room_below
from rulemine.evaluate.results import Evaluation, Group
from rulemine.report.bars import BarMaker, nested, pooled
from rulemine.report.contact_advice import claims_gain
from rulemine.report.forms import FormWording
from rulemine.report.periods import period_shift, time_basis
from rulemine.report.ranking import MOST_IN_A_CHART, by_interest, in_order, most_telling
from rulemine.report.sentences import Sentences, paragraph
from rulemine.report.steering import steering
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
_MOST_ROWS, FEWEST_ROWS = 6, 2


def first_page(words: Vocabulary, takeaway: Opening, chart: Callable[[float], Sequence[Block]]) -> Opening:
    """Return the takeaway, whose lead is its sentences, as a page. `chart` takes the height that is left."""
    say, report = words.language.say, words.report
    latest = [time_basis(words, report.periods)] if report.periods else []
    opening = replace(
        takeaway,
        lead=paragraph(" ".join(takeaway.lead), " ".join(steering(words))),
        basis=" ".join(paragraph(takeaway.basis, *latest, *_counting(words))),
        steps_title=say("What to do next"),
        warnings=_urgent_warnings(words),
    )
    return replace(opening, blocks=chart(room_below(words.look, opening)))


def _counting(words: Vocabulary) -> Sentences:
    say, weight, cases = words.language.say, words.report.model.weight, words.report.origin.cases
    return paragraph(
        say("Rows that belong together count once in tests and ranges: there are {n} such cases.", n=cases)
        if words.repeats_customers
        else None,
        weight
        and say(
            "Rates and shares are weighted by {column}; counts are not.",
            column=words.phrasebook.column(weight),
        ),
    )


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


def fitted(chart_of: Callable[[int], Bars], room: float) -> Bars:
    """Return the chart with as many groups as there is room for."""
    charts = map(chart_of, range(_MOST_ROWS, FEWEST_ROWS, -1))
    return next((each for each in charts if height_of(each.bars) <= room), None) or chart_of(FEWEST_ROWS)


def _chosen(form: FormWording, most: int, named_first: Sequence[Group]) -> list[Group]:
    """Return the groups that the text names, then others that matter. One left over is shown as itself."""
    report = form.report
    if form.is_scale or len(report.groups) <= most + 1:
        return list(report.groups)
    ranked = by_interest(report, report.groups)
    if not form.focus:
        return in_order(ranked[:most])
    paying = report.money.plan.ids if report.money and claims_gain(report.money) else ()
    named = [
        form.lead,
        *(group for group in ranked if group in named_first),
        *form.focus,
        *(group for group in ranked if group.id in paying),
        form.other_end(form.lead),
    ]
    telling = [group for group in ranked if group.verdict == "solid"]
    return in_order(list({group.id: group for group in (*named, *telling) if group}.values())[:most])


def groups_chart(
    form: FormWording,
    most: int,
    average: float | None,
    contacted: Collection[str],
    notes: Callable[[Group], Sentences] = lambda group: (),
    singled_out: Sequence[Group] = (),
) -> Bars:
    """Return bars for a few groups, and one for everyone else. Those `singled_out` show their verdict."""
    words, report, say, bars = form.words, form.report, form.say, BarMaker(form.words)
    money, chosen = report.money, _chosen(form, most, singled_out)

    def bar(group: Group) -> Bar:
        drawn = bars.of(words.name(group), group.shown, group.standing, group.all.coverage)
        is_doubted = group.verdict in ("tentative", "noise") and not form.is_scale
        worth = money.worth.get(group.id) if money else None
        asides = paragraph(
            *notes(group),
            words.verdict_of(group) if is_doubted or group in singled_out else None,
            None if worth is None else say("worth {amount}", amount=words.money(worth)),
        )
        return replace(
            drawn,
            interval=drawn.interval if group.holdout else None,
            note=" · ".join(asides),
            tag=say("contact") if group.id in contacted else "",
        )

    if words.kind.leads_with_low and not form.is_scale:
        chosen.reverse()
    rows = nested(words, [(group, bar(group)) for group in chosen])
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
    return bars.chart(rows, say(form.group_heading), average)


def digest(
    words: Vocabulary, groups: Sequence[Group], figures: Callable[[Group], dict[str, str]], *notes: str | None
) -> list[Table | Text]:
    """Return the terminal's table of these rules, or else of the most telling ones, and its notes."""
    say, report, rows = words.language.say, words.report, []
    shown = groups or most_telling(report, report.rules, MOST_IN_A_CHART)
    for group in shown:
        row = {
            say("No."): str(group.number),
            say("Id"): group.id,
            say("Rule"): words.label(group) or words.who(group),
        }
        if counted := words.kind.counted_class(group):
            row[say(words.kind.assigned_heading)] = counted
        if group.points is not None:
            row[say("Points")] = words.figure(group.points, signed=True)
        rows.append(row | {say("Rows"): words.figure(group.all.rows)} | figures(group))
    hidden = len(report.rules) - len(shown)
    more = words.language.plural("The report has {n} more rule.", "The report has {n} more rules.", hidden)
    return [Table.of(rows), *map(Text, paragraph(*notes, more if hidden else None))]


def first_digest(words: Vocabulary, opening: Opening, segments: Section | None) -> list[Table | Text]:
    """Return the digest of the rules on the first page, with their figures and verdicts."""
    say, kind = words.language.say, words.kind

    def figures(group: Group) -> dict[str, str]:
        return {
            **dict(zip(kind.sides, map(str, kind.side_cells(group.shown)), strict=True)),
            say(kind.heading): words.rate(group.shown.rate),
            **({say("Lift"): words.figure(group.shown.lift, 2)} if kind.has_lift else {}),
            say("Verdict"): words.verdict_of(group),
        }

    charted = {bar.number for each in walk(opening.blocks) if isinstance(each, Bars) for bar in each.bars}
    groups = [group for group in words.report.rules if group.number in charted]
    return digest(words, groups, figures, segments.headline if segments else None)
