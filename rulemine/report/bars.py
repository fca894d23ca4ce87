"""Figures to the bars of a chart, in the same way for groups, segments and a column's bands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from rulemine.core.conditions import Condition
from rulemine.evaluate.change import GroupChange
from rulemine.evaluate.results import Group, Standing
from rulemine.evaluate.sources_of_change import ChangeSource
from rulemine.report.blocks import Datum, capitalised
from rulemine.report.charts import Axis, Bar, BarChart, axis, share_axis
from rulemine.report.vocabulary import Vocabulary
from rulemine.tasks.base import Figures

VALUES_ON_FIRST_PAGE = 5
# More shades than this cannot be told apart in grey.
_MOST_STACKED = 6
_MOST_NESTED = 2
# A bar, and those of its conditions that no heading above it has said.
_Entry = tuple[Bar, tuple[Condition, ...]]


def pooled(parts: Sequence[Figures]) -> Figures:
    """Groups that do not overlap, taken as one. It has no range, since nothing is claimed for it."""
    known = [each for each in parts if each.rate is not None]
    rows, coverage = sum(each.rows for each in parts), sum(each.coverage for each in known)
    if not coverage:
        return Figures(rows, 0.0)

    def mean(values: Sequence[float | None]) -> float:
        return (
            sum(each.coverage * (value or 0.0) for each, value in zip(known, values, strict=True)) / coverage
        )

    rate, mixes = mean([each.rate for each in known]), [each.mix for each in known if each.mix]
    buyers = None if known[0].buyers is None else mean([each.buyers for each in known])
    # Each arm is weighted by the groups' sizes, so that the two differ by the pooled effect.
    arms = [
        Figures(sum(each.rows for each in side), coverage, rate=mean([each.rate for each in side]))
        for side in zip(*(each.arms for each in known if each.arms), strict=True)
    ]
    return Figures(
        rows,
        coverage,
        known[0].baseline,
        rate=rate,
        mix=tuple(map(mean, zip(*mixes, strict=True))) or None,
        buyers=buyers,
        mean_of_buyers=rate / buyers if buyers else None,
        arms=(arms[0], arms[1]) if arms else None,
    )


class Bars:
    """Makes one report's bars and charts."""

    def __init__(self, words: Vocabulary) -> None:
        self._words = words
        overall = pooled([group.all for group in words.report.groups]).mix or ()
        commonest = sorted(range(len(overall)), key=lambda each: -overall[each])
        kept = commonest if len(overall) <= _MOST_STACKED else commonest[: _MOST_STACKED - 1]
        self._stacks = [[each] for each in sorted(kept)]
        names = words.kind.mix_names
        self.legend = [names[each] for each in sorted(kept)]
        if others := commonest[len(kept) :]:
            self._stacks.append(others)
            self.legend.append(words.language.say("{n} others", n=len(others)))

    def mix(self, figures: Figures) -> list[Datum]:
        if not (shares := figures.mix):
            return []
        return [Datum.of(sum(shares[each] for each in stack), self._words.share) for stack in self._stacks]

    def of(self, name: str, figures: Figures, standing: Standing, size: float | None = None) -> Bar:
        words = self._words
        buying = (
            Datum(figures.buyers, words.share(figures.buyers, 1)),
            Datum.of(figures.mean_of_buyers, words.rate),
        )
        arms = None
        if effects := words.effects:
            first, treated = (each.rate for each in figures.arms) if figures.arms else (None, None)
            arms = Datum.of(first, effects.own), Datum.of(treated, effects.own)
        return Bar(
            name,
            Datum.of(figures.rate, words.rate),
            arms=arms,
            size=Datum.of(figures.coverage if size is None else size, words.share),
            interval=figures.interval if words.kind.ranks_groups else None,
            mix=() if words.kind.ranks_groups else self.mix(figures),
            buying=None if figures.buyers is None else buying,
            tone=words.tone(standing),
        )

    def of_change(self, name: str, figures: Figures, change: GroupChange, by_size: bool) -> Bar:
        """A move that is within noise has a range to draw in its place."""
        shift, worded = (change.size, self._words.share) if by_size else (change.rate, self._words.rate)
        return Bar(
            name,
            Datum.of(shift.after, worded),
            Datum.of(shift.before, worded),
            size=Datum.of(figures.coverage, self._words.share),
            interval=None if shift.moved or by_size else figures.interval,
            tone="moved" if shift.moved else "unclear",
        )

    def of_source(self, source: ChangeSource) -> Bar:
        words, before, after = self._words, source.before.group, source.after.group
        text = words.phrasebook.conditions([source.condition], words.report.model_profiles)
        return Bar(
            capitalised(text),
            Datum.of(after.mean, words.rate),
            Datum.of(before.mean, words.rate),
            size=Datum.of(source.after.coverage, words.share),
            tone="moved",
            text=text,
        )

    def chart(self, bars: Sequence[Bar], average: float | None, scale: Axis | None = None) -> BarChart:
        words = self._words
        if not words.kind.ranks_groups:
            return BarChart(share_axis(words, [1.0]), bars, words.kind.column, legend=self.legend)
        line = Datum(average, words.language.say("average, {rate}", rate=words.rate(average)))
        ends = [end for bar in bars if bar.tone != "unclear" for end in bar.interval or ()]
        scale = scale or axis([average, *ends, *(bar.now.value for bar in bars)], words.kind.tick)
        if effects := words.effects:
            title = words.language.say(effects.heading)
            if effects.direction < 0:
                title = words.language.say("{heading} (right is better)", heading=title)
            return BarChart(scale, bars, title, line, sides=effects.sides)
        return BarChart(scale, bars, words.rate_title, line)

    def change_chart(self, bars: Sequence[Bar], by_size: bool) -> BarChart:
        words = self._words
        values = [each.value for bar in bars for each in (bar.before, bar.now) if each]
        if by_size:
            return BarChart(
                share_axis(words, values), bars, words.language.say("Share of {rows}", rows=words.rows)
            )
        ends = (
            [end for bar in bars for end in bar.interval or ()]
            if words.kind.has_hits or words.effects
            else []
        )
        return BarChart(axis([*values, *ends], words.kind.tick), bars, words.rate_title)


def nested(words: Vocabulary, bars: Sequence[Bar]) -> list[Bar]:
    """The leading groups and then the others, each in their order. Neighbours say shared conditions once."""
    entries = [(bar, words.phrasebook.possible(bar.group.conditions if bar.group else ())) for bar in bars]
    leading = [entry for entry in entries if entry[0].tone in ("high", "moved")]
    others = [entry for entry in entries if entry not in leading]
    return [*_nested(words, leading, ()), *_nested(words, others, ())]


def _nested(words: Vocabulary, left: Sequence[_Entry], shared: tuple[str, ...]) -> Iterator[Bar]:
    def worded(conditions: Sequence[Condition]) -> str:
        return words.phrasebook.conditions(conditions, words.report.model_profiles, VALUES_ON_FIRST_PAGE)

    while left:
        bar, conditions = left[0]
        # A group's last condition is never shared, so that every row says something of its own.
        family = max((_sharing(each, left) for each in conditions[:-1]), key=len, default=[])
        if len(family) < 2 or len(shared) == _MOST_NESTED:
            yield replace(bar, shared=shared, own=worded(conditions) if conditions else "")
            left = left[1:]
            continue
        said = [each for each in conditions if all(each in own[:-1] for _, own in family)]
        rest = [(member, tuple(each for each in own if each not in said)) for member, own in family]
        yield from _nested(words, rest, (*shared, worded(said)))
        left = left[len(family) :]


def _sharing(condition: Condition, entries: Sequence[_Entry]) -> list[_Entry]:
    """Those at the start that have the condition. Gathering those further down would upset the order."""
    return list(takewhile(lambda entry: condition in entry[1][:-1], entries))


def as_group(words: Vocabulary, bar: Bar, group: Group) -> Bar:
    """The bar with its group's number and conditions. A band's name says all there is to say."""
    if not group.conditions:
        return replace(bar, group=group)
    return replace(bar, group=group, number=group.number, text=words.who(group, VALUES_ON_FIRST_PAGE))
