"""The sentences that state a report's finding, for the first page, the terminal and the workbook."""

from dataclasses import dataclass
from datetime import datetime

from rulemine.core.notices import translatable
from rulemine.measure.groups import Band
from rulemine.measure.money import Money
from rulemine.report.types import Comparison, Group
from rulemine.report.words import Words

_COUNTED_GROUPS = (
    translatable("One group"),
    translatable("Two groups"),
    translatable("Three groups"),
    translatable("Four groups"),
    translatable("Five groups"),
)


@dataclass(frozen=True)
class Story:
    headline: str
    lead: tuple[str, ...]
    # Where the figures come from.
    basis: str


def tell(words: Words) -> Story:
    report = words.report
    if report.comparison:
        return _change_story(words, report.comparison)
    finding, lead = _finding(words), _contrast(words)
    if report.money is None:
        return Story(finding, tuple(lead), _basis(words))
    if report.finding.kind == "none":
        return Story(finding, (*lead, _everyone(words, report.money)), _basis(words))
    return Story(decision(words, report.money), (*_grounds(words, report.money), finding), _basis(words))


def card_sentence(words: Words, group: Group) -> str:
    """Such as "69 in 100 left, against 27 overall; likely range 63 to 73, checked on 322 customers..."."""
    say, figures = words.language.say, group.shown
    if figures.rate is None or group.baseline is None:
        return say("None of the rows that were checked is in this group.")
    values = {
        "rate": words.rate_in_words(figures.rate),
        "overall": words.in_crowd(group.baseline),
        "outcome": words.outcome(group),
    }
    if words.is_numeric:
        claim = say("Mean {outcome} is {rate}, against {overall} overall", **values)
    else:
        claim = say("{rate} {outcome}, against {overall} overall", **values)
    if figures.interval is None or group.holdout is None:
        return say("{claim}; not checked.", claim=claim)
    low, high = map(words.in_crowd, figures.interval)
    if low == high:
        low, high = (words.in_crowd(end, 1) for end in figures.interval)
    evidence = {"claim": claim, "low": low, "high": high, "n": figures.rows, "rows": words.rows}
    if words.report.comparison:
        return say("{claim}; likely range {low} to {high}, measured on {n} {rows} in this table.", **evidence)
    return say("{claim}; likely range {low} to {high}, checked on {n} {rows} set aside.", **evidence)


def decision(words: Words, money: Money) -> str:
    language, plan = words.language, money.plan
    if not plan.ids:
        return language.say("No group pays for its contacts: contact no one.")
    if not money.pays:
        return language.say("The groups that seemed to pay did not when checked: contact no one.")
    values = {"contacts": round(plan.contacts), "rows": words.rows, "gain": words.money(plan.profit)}
    if len(plan.ids) == len(money.steps):
        return language.say("Contact all {contacts} {rows}, for an expected net gain of {gain}.", **values)
    if (points := _lowest_points(words, set(plan.ids))) is not None:
        return language.say(
            "Contact the {contacts} {rows} with {points}, for an expected net gain of {gain}.",
            points=points,
            **values,
        )
    groups = _counted(words, len(plan.ids)).lower()
    return language.say(
        "Contact {groups}, {contacts} {rows}, for an expected net gain of {gain}.", groups=groups, **values
    )


def _grounds(words: Words, money: Money) -> list[str]:
    say, plan, sentences = words.language.say, money.plan, []
    if money.pays:
        low, high = map(words.money, plan.interval)
        sentences.append(
            say(
                "The likely range is {low} to {high}, if a contact sways {effect} of outcomes, as assumed.",
                low=low,
                high=high,
                effect=words.typed_share(money.stakes.effect),
            )
        )
        if plan.interval[0] < 0:
            sentences.append(say("A loss is possible."))
    else:
        sentences.append(say("A group pays only above {rate}.", rate=words.rate(money.break_even, 1)))
    return (
        sentences
        if len(plan.ids) == len(money.steps) and money.pays
        else [*sentences, _everyone(words, money)]
    )


def _everyone(words: Words, money: Money) -> str:
    amount = words.money(abs(money.everyone.profit))
    if money.everyone.profit > 0:
        return words.language.say("Contacting everyone would gain {amount}.", amount=amount)
    return words.language.say("Contacting everyone would lose {amount}.", amount=amount)


def _finding(words: Words) -> str:
    language, finding = words.language, words.report.finding
    if finding.kind == "none":
        return language.say("No reliable pattern was found.")
    if finding.kind == "unchecked":
        return language.plural(
            "{n} rule describes this table, but it has not been checked.",
            "{n} rules describe this table, but none has been checked.",
            len(words.report.rules),
        )
    count, plural = len(finding.groups), language.plural
    values = {
        "groups": _counted(words, count),
        "share": words.share(finding.coverage),
        "capture": words.share(finding.capture),
        "rows": words.rows,
        "outcome": words.outcome(),
    }
    if words.own_class:
        return plural(
            "{groups}, {share} of {rows}, leans clearly toward one value of {outcome}.",
            "{groups}, {share} of {rows}, each lean clearly toward one value of {outcome}.",
            count,
            **values,
        )
    if finding.kind == "low":
        return plural(
            "{groups}, {share} of {rows}, is clearly below average; none is clearly above.",
            "{groups}, {share} of {rows}, are clearly below average; none is clearly above.",
            count,
            **values,
        )
    if words.is_numeric and (
        finding.capture is None or not (words.report.shown and words.report.shown.gains)
    ):
        return plural(
            "{groups}, {share} of {rows}, is clearly above average in {outcome}.",
            "{groups}, {share} of {rows}, are clearly above average in {outcome}.",
            count,
            **values,
        )
    if words.is_numeric:
        return plural(
            "{groups}, {share} of {rows}, accounts for {capture} of all {outcome}.",
            "{groups}, {share} of {rows}, account for {capture} of all {outcome}.",
            count,
            **values,
        )
    if (points := _lowest_points(words, {group.id for group in finding.groups})) is not None:
        return language.say(
            "The {share} of {rows} with {points} include {capture} of those who {outcome}.",
            points=points,
            **values,
        )
    return plural(
        "{groups}, {share} of {rows}, holds {capture} of those who {outcome}.",
        "{groups}, {share} of {rows}, hold {capture} of those who {outcome}.",
        count,
        **values,
    )


def _contrast(words: Words) -> list[str]:
    say, report, sentences = words.language.say, words.report, []
    if not words.own_class and report.shown_baseline is not None:
        values = {
            "rate": words.rate_in_words(report.shown_baseline),
            "outcome": words.outcome(),
            "rows": words.rows,
        }
        if words.is_numeric:
            sentences.append(say("Overall, mean {outcome} is {rate}.", **values))
        else:
            sentences.append(say("Overall, {rate} {rows} {outcome}.", **values))
        rates = [
            group.shown.rate
            for group in report.groups
            if group.verdict == "solid" and group.shown.rate is not None
        ]
        if len(rates) > 1:
            highest, lowest = words.in_crowd(max(rates)), words.in_crowd(min(rates))
            sentences.append(
                say(
                    "Across the groups that proved solid, that runs from {lowest} to {highest}.",
                    lowest=lowest,
                    highest=highest,
                )
            )
    if report.finding.kind == "none":
        sentences.append(
            say("No group differed from that by more than chance could explain.")
            if sentences
            else say("No group differed from the rest by more than chance could explain.")
        )
    return sentences


def _basis(words: Words) -> str:
    say, origin = words.language.say, words.report.origin
    learned = origin.sampled_rows or origin.learning_rows
    if not origin.holdout_rows:
        basis = say(
            "The figures come from the same {n} {rows} that the rules were learned from.",
            n=origin.rows,
            rows=words.rows,
        )
    else:
        basis = say(
            "The rules were learned from {learned} {rows} and checked on {checked} others, "
            "set aside beforehand. The figures come from that check.",
            learned=learned,
            checked=origin.holdout_rows,
            rows=words.rows,
        )
    finding = words.report.finding
    if not words.report.bands and len(finding.groups) < sum(
        each.standing == finding.kind for each in words.report.rules
    ):
        numbers = words.language.all_of([str(group.number) for group in finding.groups])
        basis += " " + words.language.plural(
            "The finding counts group {numbers}.",
            "The finding counts groups {numbers}.",
            len(finding.groups),
            numbers=numbers,
        )
    return _with_weights(words, basis)


def _with_weights(words: Words, basis: str) -> str:
    if not (weight := words.report.model.weight):
        return basis
    note = words.language.say(
        "Rates and shares are weighted by {column}; counts are not.", column=words.phrasebook.column(weight)
    )
    return f"{basis} {note}"


def _change_story(words: Words, comparison: Comparison) -> Story:
    say, report, lead = words.language.say, words.report, []
    record = report.model.record
    assert record is not None
    if (overall := comparison.overall) is not None:
        rates = {"before": words.rate(overall.before, 1), "after": words.rate(overall.after, 1)}
        if overall.moved:
            lead.append(
                say("Overall, the figure moved from {before} to {after}, which is more than chance.", **rates)
            )
        elif any(group.change and group.change.rate.moved for group in (*report.rules, *report.bands)):
            lead.append(say("Overall, the figure went from {before} to {after}.", **rates))
        else:
            lead.append(
                say("Overall, the figure went from {before} to {after}, which is within noise.", **rates)
            )
    if report.baseline is None:
        lead.append(
            say("This table has no outcome yet, so only the groups' sizes and the columns are compared.")
        )
    if changed := [words.phrasebook.column(drift.column) for drift in comparison.drifts if drift.is_real]:
        names = words.language.all_of(
            changed[:4] + [say("{n} others", n=len(changed) - 4)] * (len(changed) > 4)
        )
        lead.append(say("Columns that changed: {names}.", names=names))
    if report.money:
        lead.append(decision(words, report.money))
    basis = say(
        "The groups were fixed on {date}, from {table}, and counted again, unchanged, "
        "on the {n} {rows} of this table.",
        date=words.language.date(datetime.fromisoformat(record.date).date(), long=True),
        table=record.table,
        n=report.origin.rows,
        rows=words.rows,
    )
    return Story(_change_headline(words, comparison), tuple(lead), _with_weights(words, basis))


def _change_headline(words: Words, comparison: Comparison) -> str:
    language, report = words.language, words.report
    changes = [(group, group.change) for group in report.rules if group.change]
    if not any(change.rate.moved for _, change in changes):
        changes += [(group, group.change) for group in report.bands if group.change]
    moved = [(group, change.rate) for group, change in changes if change.rate.moved]
    resized = sum(change.size.moved for _, change in changes)
    if len(moved) == 1:
        [(group, shift)] = moved
        values = {
            "name": words.name(group),
            "before": words.rate(shift.before),
            "after": words.rate(shift.after),
        }
        if shift.status == "up":
            return language.say("One group really changed: {name} rose from {before} to {after}.", **values)
        return language.say("One group really changed: {name} fell from {before} to {after}.", **values)
    if moved:
        up = sum(shift.status == "up" for _, shift in moved)
        return language.say(
            "{groups} really changed: {up} up and {down} down.",
            groups=_counted(words, len(moved)),
            up=up,
            down=len(moved) - up,
        )
    if comparison.overall and comparison.overall.moved:
        return language.say("The overall figure changed, though no single group clearly did.")
    if resized:
        return language.plural(
            "{groups} changed in size.", "{groups} changed in size.", resized, groups=_counted(words, resized)
        )
    if any(drift.is_real for drift in comparison.drifts):
        return language.say("The groups held steady, but some columns have changed.")
    if report.baseline is None:
        return language.say("The groups' sizes and the columns have not really changed.")
    return language.say("Nothing has really changed.")


def _counted(words: Words, count: int) -> str:
    if count <= len(_COUNTED_GROUPS):
        return words.language.say(_COUNTED_GROUPS[count - 1])
    return words.language.say("{n} groups", n=count)


def _lowest_points(words: Words, ids: set[str]) -> str | None:
    """Such as "12 points or more", if these groups are a scorecard's top bands."""
    top = [group.what for group in words.report.bands[: len(ids)] if isinstance(group.what, Band)]
    if not top or {band.id for band in top} != ids:
        return None
    return words.language.plural("{n} point or more", "{n} points or more", top[-1].lowest)
