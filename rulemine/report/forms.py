"""How a tree's report and a scorecard's differ: a class for each. No other part of a report asks the form."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rulemine.core.settings import LookSettings
from rulemine.core.tree import Tree
from rulemine.core.warnings import translatable
from rulemine.evaluate.results import Evaluation, Group
from rulemine.report.sentences import Sentences, capitalised
from rulemine.report.vocabulary import Vocabulary
from rulemine.wording.phrasebook import Phrasebook

_MOST_KEY_RULES = 5
# The highest group leads the headline unless it has less than this share of the largest excess.
_WEIGHT_TO_LEAD = 0.2
# Nor if it is smaller than this share of the rows.
_SIZE_TO_LEAD = 0.02


def _furthest(groups: Sequence[Group]) -> Group:
    """The group that lies furthest from the average, of those that are not slight."""
    least = _WEIGHT_TO_LEAD * max(group.excess for group in groups)
    weighty = [group for group in groups if group.excess >= least] or groups
    weighty = [group for group in weighty if group.all.coverage >= _SIZE_TO_LEAD] or weighty
    return max(weighty, key=lambda group: abs((group.shown.rate or 0.0) - (group.baseline or 0.0)))


class FormWording(ABC):
    # The headings of `Evaluation.groups` and of `Evaluation.rules`.
    group_heading: ClassVar[str]
    rule_heading: ClassVar[str]
    # Whether the groups are steps of one scale, of which none can be left out of a chart.
    is_scale: ClassVar[bool]

    def __init__(self, words: Vocabulary) -> None:
        self.words, self.report, self.say = words, words.report, words.language.say

    @property
    def focus(self) -> Sequence[Group]:
        """The solid groups to act on."""
        low = [group for group in self.report.groups if group.standing == "low"]
        if self.words.kind.leads_with_low and low:
            weightiest = sorted(low, key=lambda group: -group.excess)[:3]
            return [group for group in low if group in weightiest]
        return self.report.finding.groups

    @property
    def lead(self) -> Group:
        """The one of the `focus` that the headline is about."""
        if not self.words.kind.ranks_groups:
            return max(self.focus, key=lambda group: group.excess)
        return _furthest(self.focus)

    def other_end(self, lead: Group) -> Group | None:
        """The solid group on the other side of the average, chosen as the lead is."""
        others = [each for each in self.report.groups if each.standing not in ("unclear", lead.standing)]
        return _furthest(others) if others and self.words.kind.ranks_groups else None

    @property
    def key_rules(self) -> Sequence[Group]:
        """Rules that the first page lists under its chart."""
        return ()

    @abstractmethod
    def diagram_key(self, shading: str) -> Sentences:
        """Return how to read the diagram. `shading` says what the boxes' colours mean."""

    @abstractmethod
    def claim(self, group: Group) -> str:
        """Who a solid group is, and its figure."""

    @abstractmethod
    def whom(self, groups: Sequence[Group]) -> str:
        """Completes "contacting ..."."""

    @abstractmethod
    def rules_behind(self, groups: Sequence[Group]) -> Sequence[Group]:
        """The rules that decide who is in these groups."""

    def _values(self, group: Group) -> dict[str, str]:
        words = self.words
        return {"subject": capitalised(words.kind.subject(group)), "rate": words.rate(group.shown.rate)}


class TreeWording(FormWording):
    group_heading = rule_heading = translatable("Group")
    is_scale = False

    def diagram_key(self, shading: str) -> Sentences:
        say = partial(self.say, rows=self.words.rows)
        if self.report.baseline is None:
            box = say("A box gives the number of {rows}.")
        elif self.report.holdout:
            box = say(
                "A box gives the figure on the rows checked, then the number of {rows} in the whole table."
            )
        else:
            box = say("A box gives the figure, then the number of {rows}.")
        return say("Read the tree from left to right."), box, shading

    def claim(self, group: Group) -> str:
        values = self._values(group) | {"who": self.words.among(group)}
        rates = [each.shown.rate for each in self.report.groups if each.shown.rate is not None]
        if self.words.kind.ranks_groups and group.shown.rate == max(rates):
            return self.say("{subject} is highest, at {rate}, among {who}.", **values)
        if self.words.kind.ranks_groups and group.shown.rate == min(rates):
            return self.say("{subject} is lowest, at {rate}, among {who}.", **values)
        return self.say("{subject} is {rate} among {who}.", **values)

    def whom(self, groups: Sequence[Group]) -> str:
        return self.words.numbered(groups) if len(groups) <= 8 else self.words.counted_groups(len(groups))

    def rules_behind(self, groups: Sequence[Group]) -> Sequence[Group]:
        return groups


class ScorecardWording(FormWording):
    group_heading = translatable("Total points on the scorecard")
    rule_heading = translatable("Rule")
    is_scale = True

    def diagram_key(self, shading: str) -> Sentences:
        return [
            self.say(
                "Each line is a worked sum: from left to right, one more rule applies, and the running total "
                "and its chance move. Any rules can combine."
            )
        ]

    @property
    def key_rules(self) -> Sequence[Group]:
        solid = [rule for rule in self.report.rules if rule.verdict == "solid"]
        return sorted(solid, key=lambda rule: -abs(rule.points or 0))[:_MOST_KEY_RULES]

    def claim(self, group: Group) -> str:
        words, bands = self.words, self.report.bands
        values = self._values(group) | {"share": words.share(group.all.coverage), "rows": words.rows}
        if group.id == bands[0].id:
            rate = self.say("{subject} is {rate} among the top-scoring {share} of {rows}.", **values)
        else:
            rate = self.say("{subject} is {rate} among {who}.", who=words.among(group), **values)
        solid = [rule for rule in self.report.rules if rule.verdict == "solid"]
        alike = [rule for rule in solid if rule.adds_points == rule.is_high == group.is_high] or solid
        if not (rule := max(alike, key=lambda rule: (abs(rule.points or 0), rule.excess), default=None)):
            return rate
        if rule.adds_points:
            return f"{rate} " + self.say("Points go above all to {who}.", who=words.among(rule))
        return f"{rate} " + self.say("Points are taken above all from {who}.", who=words.among(rule))

    def whom(self, groups: Sequence[Group]) -> str:
        words = self.words
        points = words.top_points({group.id for group in groups})
        points = points or words.language.either([words.who(group) for group in groups])
        return self.say("{rows} with {points}", rows=words.rows, points=points)

    def rules_behind(self, groups: Sequence[Group]) -> Sequence[Group]:
        return self.report.rules


def form_wording(report: Evaluation, phrasebook: Phrasebook, look: LookSettings) -> FormWording:
    """Return the words for an evaluation's tree or scorecard."""
    words = Vocabulary(report, phrasebook, look)
    return TreeWording(words) if isinstance(report.model.form, Tree) else ScorecardWording(words)
