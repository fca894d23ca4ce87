"""The analyst's own segments, beside the average or beside their earlier selves."""

from dataclasses import replace

from rulemine.document.blocks import Bar, Bars, Section, Text
from rulemine.evaluate.results import Standing
from rulemine.evaluate.segments import Segment
from rulemine.report.bars import BarMaker, pooled
from rulemine.report.sentences import capitalised
from rulemine.report.vocabulary import Vocabulary


def segments_section(words: Vocabulary) -> Section | None:
    """Return the page that sets each segment against the average."""
    say, report, bars = words.language.say, words.report, BarMaker(words)
    if not report.segments:
        return None
    drawn = [_bar(words, bars, each) for each in report.segments]
    if not words.kind.ranks_groups:
        drawn.append(bars.of(say("Everyone"), pooled([group.all for group in report.groups]), "unclear"))
    return segments_page(words, _headline(words), bars.chart(drawn, say("Segment"), report.baseline))


def segments_page(words: Vocabulary, headline: str, chart: Bars) -> Section:
    say = words.language.say
    intro = say(
        "The analyst defined these segments, and they may overlap. Nothing was learned to make them, so they "
        "are measured on all {n} {rows}, allowing for their number.",
        n=words.report.origin.rows,
        rows=words.rows,
    )
    title = say("Your segments")
    if words.kind.follows_a_list:
        title = say("By the list's rules")
        intro = say("Each rule that put {rows} on the list is measured on all of its rows.", rows=words.rows)
    return Section("segments", title, headline, [Text(intro, "caption"), chart])


def as_segment(words: Vocabulary, bar: Bar, segment: Segment) -> Bar:
    """Return the bar with the segment's conditions in words."""
    # A list's segment is named by its rule's id and words, which say more than the test of that id.
    name, _, rule = segment.name.partition(": ")
    if rule and words.kind.follows_a_list:
        return replace(bar, name=name, text=rule)
    return replace(bar, text=segment_text(words, segment))


def _bar(words: Vocabulary, bars: BarMaker, segment: Segment) -> Bar:
    figures = segment.all
    is_high = (figures.rate or 0.0) > (figures.baseline or 0.0)
    tone: Standing = "unclear" if segment.verdict != "solid" else "high" if is_high else "low"
    verdict = words.verdict(segment.verdict, figures)
    return as_segment(words, replace(bars.of(segment.name, figures, tone), note=verdict), segment)


def segment_text(words: Vocabulary, segment: Segment) -> str:
    return words.phrasebook.predicate(segment.filter)


def _headline(words: Vocabulary) -> str:
    say, report = words.language.say, words.report
    if not (solid := [each for each in report.segments if each.verdict == "solid"]):
        if words.kind.follows_a_list:
            return say("No rule's result was confirmed to differ from the others'.")
        return say("No segment was confirmed to differ from the rest.")
    if not words.kind.ranks_groups:
        names = words.language.all_of([f"“{each.name}”" for each in solid])
        return say("The mix of {column} clearly differs in {names}.", column=words.kind.noun, names=names)
    furthest = max(solid, key=lambda each: abs((each.all.rate or 0.0) - (report.baseline or 0.0)))
    return say(
        "{subject} is {rate} in “{name}”, against {overall} overall.",
        subject=capitalised(words.kind.subject()),
        rate=words.rate(furthest.all.rate),
        name=furthest.name,
        overall=words.rate(report.baseline),
    )
