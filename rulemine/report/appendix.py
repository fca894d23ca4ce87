"""The appendix: every rule, the fit, the root's splits, columns left out, warnings, settings, a glossary."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from rulemine.core.errors import as_flag
from rulemine.core.options import changed_options
from rulemine.core.orders import OrderRecipe
from rulemine.core.table import day_to_date
from rulemine.core.version import VERSION
from rulemine.document.blocks import Cell, Entry, Panel, Section, Table, Text
from rulemine.evaluate.results import Evaluation, Group, TableInfo
from rulemine.outcomes.base import Figures
from rulemine.report.evidence import fit_panels
from rulemine.report.notes import left_out_panels, terms_table, warning_panels
from rulemine.report.ranking import most_telling
from rulemine.report.sentences import Sentences, capitalised, paragraph, prose
from rulemine.report.vocabulary import Vocabulary
from rulemine.table.columns.as_of import as_of_in

MAIN_SETTINGS = ("algorithm", "form", "holdout", "seed")
_SHOWN_IF_GIVEN = ("split_first", "bands", "treatment", "untreated", "holdout_by")
_SET_FOR_A_LOG = ("include", "kind", "holdout", "holdout_by")
_RECIPE = ("id", "amount", "quantity", "product", "next_product", "horizon", "lines", "refunds", "order_id")
_SHAPING_GROUPS = ("outcome", "growth", "check", "money", "reading")
# Of more rules than the first number, the appendix lists only the second.
_MOST_LISTED, _LISTED_OF_MORE = 300, 100
_MOST_VALUES = 20


def appendix_section(
    words: Vocabulary,
    diagram: Section | None,
    splits: Sequence[Panel],
    has_rules: bool,
    main_settings: Sequence[str],
    rule_note: Callable[[Group], str],
) -> Section:
    say, report, count = words.language.say, words.report, len(words.report.rules)
    most = count if count <= _MOST_LISTED else _LISTED_OF_MORE
    listed = most_telling(report, report.rules, most) if has_rules else []
    left_out = left_out_panels(report.origin.profiles, words.language)
    warnings = warning_panels(report.warnings, words.language, words.warning)
    blocks = [
        Panel("", _every_rule(words, listed, rule_note) if listed else [], "rules"),
        Panel(diagram.title, diagram.blocks, "tree_parts") if diagram else Panel("", [], "tree_parts"),
        *fit_panels(words),
        Panel("", splits, "candidates"),
        Panel("", [*left_out, *warnings, _settings(words, main_settings)], "table"),
        Panel(say("Glossary"), [terms_table(_glossary(words, has_rules))], "glossary"),
    ]
    return Section("appendix", say("Appendix"), "", blocks, "follows", on_slides=False)


def _every_rule(words: Vocabulary, listed: Sequence[Group], rule_note: Callable[[Group], str]) -> list[Panel]:
    say, report = words.language.say, words.report
    is_split, count = bool(report.learning and report.holdout), len(report.rules)
    checked = say("The figures count the whole table. Verdicts and ranges come from the rows set aside.")
    partly = say(
        "These are the {shown} weightiest of {n} rules; rules.csv has them all.", shown=len(listed), n=count
    )
    caption = prose(
        checked if is_split and not words.is_log else None,
        partly if len(listed) < count else None,
        role="caption",
    )
    rows: list[dict[str, Entry]] = [
        {say("Rule"): _rule(words, group, rule_note(group)), **_figures(words, group)} for group in listed
    ]
    panels = [Panel(say("Every rule"), [*caption, Table.of(rows, badges=list(map(words.badge, listed)))])]
    if is_split:
        flatter = say("The rows that a rule was learned from flatter it, so it is judged on the others.")
        others = Table.of([_other_rows(words, each) for each in listed])
        panels.append(Panel(say("The same rules on the other rows"), [Text(flatter, "caption"), others]))
    return panels


def _settings(words: Vocabulary, main: Sequence[str]) -> Panel:
    say, origin = words.language.say, words.report.origin
    typed = [
        f"{as_flag(name)} {_as_typed(value)}" for name, value in chosen_settings(words.report, main).items()
    ]
    terms = {
        say("Table"): origin.name,
        say("Rows"): " ".join(_rows(words, origin)),
        say("Fingerprint"): origin.fingerprint,
        say("Settings"): "\N{EN SPACE} ".join(typed),
        say("Made with"): f"rulemine {VERSION}",
    }
    return Panel(say("The table and the settings"), [terms_table(terms)])


def _glossary(words: Vocabulary, has_rules: bool) -> dict[str, str]:
    say, report = words.language.say, words.report
    terms = {
        capitalised(say(term)): say(meaning)
        for term, meaning in words.kind.glossary.items()
        if has_rules or term != words.kind.strength
    }
    if report.ensemble and report.model.ensemble:
        # The command comes early, so that no line ends inside it.
        terms[say("Black box")] = say(
            "“rulemine score --rank-by ensemble” ranks customers by its many trees, in place of the rules."
        )
    terms[say("Likely range")] = say(
        "A 95% interval: ranges made this way hold the true figure 19 times in 20."
    )
    if has_rules:
        terms[say("Verdict")] = say(words.kind.verdicts)
    return terms


def _rule(words: Vocabulary, group: Group, note: str) -> Cell:
    language, points, then = words.language, group.points, ""
    if points is not None:
        signed = words.figure(points, signed=True)
        then = language.plural("{signed} point", "{signed} points", points, signed=signed)
    elif (rate := group.shown.rate) is not None:
        then = language.say("{subject} is {rate}", subject=words.kind.subject(group), rate=words.rate(rate))
    return Cell(
        text=language.say("IF") + f" {words.who(group, _MOST_VALUES)}",
        sequel=then and language.say("THEN") + f" {then}",
        note=" · ".join(filter(None, [*_small_print(words, group), note])),
    )


def _figures(words: Vocabulary, group: Group) -> dict[str, Entry]:
    say, shown, kind = words.language.say, group.shown, words.kind
    rows: dict[str, Entry] = {say("Rows"): Cell.of(group.all.rows, words.figure)}
    if words.report.baseline is None:
        return rows
    return {
        **rows,
        **({say("Support"): Cell(shown.support, words.share(shown.support, 1))} if kind.has_hits else {}),
        say(kind.term): Cell(words.signed(shown.rate), words.rate(shown.rate)),
        **({say("Lift"): Cell(shown.lift, words.figure(shown.lift, 2))} if kind.has_lift else {}),
        say("Verdict"): words.verdict_of(group),
    }


def _other_rows(words: Vocabulary, group: Group) -> dict[str, str]:
    say = words.language.say

    def cell(figures: Figures | None) -> str:
        if figures is None:
            return ""
        values = {"rate": words.rate(figures.rate), "n": figures.rows}
        if figures.hits is None or figures.arms:
            return say("{rate} on {n}", **values)
        return say("{hits} of {n} · {rate}", hits=figures.hits, **values)

    return {
        say("Rule"): f"{group.number} · {group.id}",
        say("Rows learned from"): cell(group.learning),
        say("Later period (reported)") if words.is_log else say("Rows set aside"): cell(group.holdout),
        **({} if words.is_log else {say("Whole table (reported)"): cell(group.all)}),
    }


def _small_print(words: Vocabulary, group: Group) -> list[str]:
    say, notes = words.language.say, [words.name(group), f"id {group.id}"]
    if group.holdout and group.holdout.interval:
        notes.append(say("likely {range}", range=words.span(group.holdout.interval)))
    says_class = group.points is not None or words.kind.counted_class(group) or words.kind.sides
    if not says_class and (assigned := words.assigned(group)):
        notes.append(say("classed as {value}", value=assigned))
    if group.expected_cost is not None:
        notes.append(say("expected cost {cost}", cost=words.figure(group.expected_cost, 3)))
    return notes


def _rows(words: Vocabulary, origin: TableInfo) -> Sentences:
    say, sample, skipped = words.language.say, origin.sampled_rows, origin.skipped_rows
    counts = {"total": origin.rows, "learning": origin.learning_rows, "holdout": origin.holdout_rows}
    split = (
        say(
            "{learning} at the earlier cut-off, for learning, and {holdout} at the last, for checking.",
            **counts,
        )
        if words.is_log
        else say("{total}: {learning} for learning and {holdout} for checking.", **counts)
    )
    notes = paragraph(
        say("The rules were grown on a sample of {n}, then counted on every row.", n=sample)
        if sample
        else None,
        say("Skipped: {n}.", n=skipped) if skipped else None,
        say("Dates are read as days before {date}.", date=words.language.date(day_to_date(made.day)))
        if (made := as_of_in(origin.profiles))
        else None,
    )
    return split if origin.learning_rows else words.figure(origin.rows) + "." * bool(notes), *notes


def chosen_settings(report: Evaluation, main: Sequence[str]) -> dict[str, object]:
    """Return the `main` options by name, and the others where they differ from the default.

    Paths and queries stay out, because a report gets forwarded.
    """
    options = report.options
    settings = {name: getattr(options, name) for name in main} | changed_options(options, _SHAPING_GROUPS)
    if len(options.positive) == 1:
        settings["positive"] = options.positive[0]
    if options.join:
        settings["join"] = options.join
    settings |= {name: value for name in _SHOWN_IF_GIVEN if (value := getattr(options, name))}
    if report.model.orders:
        settings = _of_a_log(settings, report.model.orders)
    return {name: value.name if isinstance(value, PurePath) else value for name, value in settings.items()}


def _of_a_log(settings: dict[str, object], recipe: OrderRecipe) -> dict[str, object]:
    """Return the recipe, in place of the options that were set for the customer table made from the log."""
    own = {name: value for name, value in settings.items() if name not in _SET_FOR_A_LOG}
    given = {name: value for name in _RECIPE if (value := getattr(recipe, name))}
    return own | {"order_date": recipe.date} | given


def _as_typed(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{column}={_as_typed(kind)}" for column, kind in value.items())
    if isinstance(value, tuple):
        return ", ".join(
            "=".join(map(_as_typed, each)) if isinstance(each, tuple) else _as_typed(each) for each in value
        )
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is True else str(value).replace("\t", "tab")
