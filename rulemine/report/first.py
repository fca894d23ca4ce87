"""A newly grown model and its tallies, assembled into a Report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from rulemine.core.model import GroupRecord, Model, Record
from rulemine.core.notices import Notice
from rulemine.core.options import Options
from rulemine.core.scorecard import Scorecard
from rulemine.measure.groups import (
    Band,
    Measured,
    Sums,
    choose_bands,
    count_bands,
    count_rules,
    found_no_pattern,
    judge,
)
from rulemine.measure.importance import importance
from rulemine.measure.money import Money, Prospect, customers_per_weight, plan_campaign
from rulemine.measure.performance import performance
from rulemine.measure.tally import WEIGHT, Tally
from rulemine.report.cautions import cautions
from rulemine.report.finding import find, in_reading_order
from rulemine.report.types import Figures, Group, Origin, Report
from rulemine.rules.extract import Rule, extract_rules


@dataclass(frozen=True)
class Assessment:
    """A model on the rows that it learned from, and on those held out, if any."""

    model: Model
    learning: Tally
    unseen: Tally | None

    @cached_property
    def rules(self) -> list[Measured]:
        rules = self._extracted
        measured = self._judged(rules, [count_rules(rules, tally) for tally in self._tallies])
        if isinstance(self.model.form, Scorecard):
            return measured
        target = self.model.target
        # Rates of different classes cannot be ranked against each other.
        return in_reading_order(measured, by_size=not target.is_numeric and target.positive is None)

    @cached_property
    def bands(self) -> list[Measured]:
        card = self.model.form
        if not isinstance(card, Scorecard):
            return []
        bands = choose_bands(card, self.learning)
        return self._judged(bands, [count_bands(bands, card, tally) for tally in self._tallies])

    def recorded(self, table: str, date: str) -> Model:
        """The model with the counts that a later comparison starts from."""
        overall = GroupRecord(
            self._everyone.all.group, self.unseen.overall(self._focus) if self.unseen else None
        )
        rules = {each.what.id: each.record for each in self.rules}
        bands = {each.what.lowest: each.record for each in self.bands if isinstance(each.what, Band)}
        return structs.replace(self.model, record=Record(table, date, overall, rules, bands))

    def report(self, origin: Origin, options: Options, notices: Sequence[Notice]) -> Report:
        rules, bands = self._groups(self.rules), self._groups(self.bands)
        costs = expected_costs(self._extracted, self.unseen or self.learning)
        rules = tuple(replace(group, expected_cost=costs.get(group.id)) for group in rules)
        shares = importance(self.model.form, [group.all.coverage for group in rules])
        return Report(
            model=self.recorded(origin.name, origin.created.isoformat()),
            options=options,
            origin=origin,
            baseline=self._everyone.all.group.mean,
            rules=rules,
            bands=bands,
            finding=find(bands or rules, rules),
            importance=shares,
            notices=(*notices, *cautions(self.model, rules, shares, self.learning, self.unseen)),
            learning=performance(self.learning),
            holdout=performance(self.unseen) if self.unseen else None,
            money=self._money(),
        )

    @cached_property
    def _extracted(self) -> tuple[Rule, ...]:
        return extract_rules(self.model.form, self.model.target)

    @property
    def _tallies(self) -> list[Tally]:
        return [self.learning, self.unseen] if self.unseen else [self.learning]

    @property
    def _focus(self) -> int | None:
        return overall_focus(self.learning)

    @cached_property
    def _everyone(self) -> Measured:
        learning, *unseen = (Sums(each := tally.overall(self._focus), each) for tally in self._tallies)
        return Measured(Rule("everyone", (), None), learning, unseen[0] if unseen else None)

    def _judged(self, whats: Sequence[Rule | Band], sums: list[list[Sums]]) -> list[Measured]:
        learning, unseen = sums[0], sums[1] if self.unseen else [None] * len(whats)
        measured = [Measured(*each) for each in zip(whats, learning, unseen, strict=True)]
        return judge(measured, self.model.target.is_numeric)

    def _groups(self, measured: Sequence[Measured]) -> tuple[Group, ...]:
        numeric = self.model.target.is_numeric
        return tuple(
            Group(
                number=number,
                what=each.what,
                all=Figures.of(each.all, numeric),
                learning=Figures.of(each.learning, numeric),
                holdout=Figures.of(each.unseen, numeric) if each.unseen else None,
                verdict=each.verdict,
                is_high=each.is_high,
            )
            for number, each in enumerate(measured, 1)
        )

    def _money(self) -> Money | None:
        if self.model.stakes.value is None:
            return None
        scale = customers_per_weight(self._everyone.all.group)
        everyone, *prospects = (
            Prospect(
                each.what.id,
                each.all.group.weight * scale,
                each.learning.group.mean,
                (each.unseen or each.learning).group,
            )
            for each in (self._everyone, *(self.bands or self.rules))
        )
        no_pattern = found_no_pattern(each.verdict for each in self.rules)
        return plan_campaign(prospects, everyone, self.model.stakes, self.model.target.is_numeric, no_pattern)


def overall_focus(tally: Tally) -> int | None:
    """The class whose share is the report's baseline: the positive one, or else the commonest."""
    if tally.target.is_numeric or tally.target.positive is not None:
        return tally.target.positive
    return int(tally.sums[:, :, WEIGHT].sum(axis=0).argmax())


def expected_costs(rules: Sequence[Rule], tally: Tally) -> dict[str, float]:
    """By rule id, the mean cost of giving the rule's class to its rows."""
    costs, found = tally.target.costs, {}
    for number, rule in enumerate(rules if costs else ()):
        weights = tally.sums[tally.cells_of_rule(number), :, WEIGHT].sum(axis=0)
        if costs and rule.then is not None and weights.sum():
            found[rule.id] = float(weights @ [row[rule.then] for row in costs] / weights.sum())
    return found
