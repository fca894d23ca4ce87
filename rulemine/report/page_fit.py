"""Which groups come first when there is no room for all, and how much the first page has room for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rulemine.core.settings import LookSettings
from rulemine.evaluate.results import Evaluation, Group
from rulemine.report.blocks import Sentences, Takeaway
from rulemine.report.charts import Bar
from rulemine.report.typeface import wrap

MOST_IN_A_CHART = 12


@dataclass(frozen=True)
class TextStyle:
    """In points: the type's size, the height of a line, the column's width, and the space around a text."""

    size: float
    line: float
    width: float
    padding: float = 0

    def height(self, text: str) -> float:
        return len(wrap(text, self.size, self.width)) * self.line + self.padding if text else 0


# report.css takes its type sizes from here. The widths and paddings are what its layout leaves.
STYLES = {
    "headline": TextStyle(21, 25, 465),
    "long_headline": TextStyle(16.5, 20.5, 465),
    "sequel": TextStyle(13.5, 17.5, 470, 5),
    "lead": TextStyle(10, 14.5, 493, 7),
    "warning": TextStyle(9, 12.5, 470, 4),
    "group": TextStyle(9.5, 12, 215, 10),
    "shared": TextStyle(9.5, 12, 460, 7),
    "list": TextStyle(9, 12, 420, 7),
    "step": TextStyle(10, 14, 450, 2),
    "note": TextStyle(8.5, 12, 493, 8),
}
# What a page leaves beside its masthead, the chart's head and foot, and the box of steps.
_ROOM = {"A4": 565, "Letter": 515}
_WARNING_BOX, _LOGO, _LONG_HEADLINE = 22, 6, 125


def most_telling(report: Evaluation, groups: Sequence[Group], most: int) -> list[Group]:
    """So many groups, in the report's order. Those that moved, make the headline or pay are kept first."""
    return in_order(by_interest(report, groups)[:most])


def in_order(groups: Sequence[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: group.number)


def by_interest(report: Evaluation, groups: Sequence[Group]) -> list[Group]:
    featured = {group.id for group in report.finding.groups}
    money = report.money
    contacted = set(money.plan.ids) if money and not money.stakes.lacks_effect else set()

    def interest(group: Group) -> tuple[bool, ...]:
        rate, size = (group.change.rate.moved, group.change.size.moved) if group.change else (False, False)
        return rate, size, group.id in featured, group.id in contacted, group.verdict == "solid"

    return sorted(groups, key=lambda group: (interest(group), group.excess, group.all.rows), reverse=True)


def headline_style(opening: Takeaway) -> str:
    return "long_headline" if len(opening.claim) > _LONG_HEADLINE else "headline"


def room_below(look: LookSettings, opening: Takeaway, fixed: Sentences, warnings: Sentences) -> float:
    """The points of height that the first page's text leaves for the rows of its chart."""
    texts = [
        (headline_style(opening), opening.claim),
        ("sequel", opening.sequel),
        ("lead", " ".join(opening.lead)),
        ("lead", " ".join(fixed)),
        *(("warning", each) for each in warnings),
        *(("step", each) for each in opening.steps),
        ("note", opening.basis),
    ]
    used = sum(STYLES[style].height(text) for style, text in texts)
    return _ROOM[look.paper] - used - _WARNING_BOX * bool(warnings) - _LOGO * bool(look.logo)


def height_of(bars: Sequence[Bar]) -> float:
    # A heading is drawn wherever the row above does not stand under it.
    headings = [
        text
        for above, shared in pairwise([(), *(bar.shared for bar in bars)])
        for depth, text in enumerate(shared, 1)
        if shared[:depth] != above[:depth]
    ]
    rows = sum(STYLES["group"].height(f"{bar.own or bar.name} {bar.note} {bar.tag}") for bar in bars)
    rows += STYLES["group"].line * sum(bool(bar.own) and not bar.shared for bar in bars)
    return rows + sum(STYLES["shared"].height(text) for text in headings)
