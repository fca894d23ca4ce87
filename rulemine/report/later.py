"""A saved model counted on a later table, assembled into a Report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from rulemine.core.counts import Counts
from rulemine.core.model import GroupRecord, Model, Record
from rulemine.core.notices import Notice
from rulemine.core.options import Options
from rulemine.core.scorecard import Scorecard
from rulemine.core.tree import Tree
from rulemine.measure.change import OVERALL_LEVEL, RATES_LEVEL, Shift, causes, rate_shifts, size_shifts
from rulemine.measure.drift import drifts
from rulemine.measure.groups import (
    Band,
    Measured,
    Sums,
    bands_from,
    count_bands,
    count_rules,
    found_no_pattern,
    judge,
)
from rulemine.measure.importance import importance
from rulemine.measure.inference import interval
from rulemine.measure.money import Money, Prospect, customers_per_weight, plan_campaign
from rulemine.measure.performance import Performance, performance
from rulemine.measure.tally import Tally
from rulemine.report.alerts import change_notices
from rulemine.report.cautions import sensitive_columns
from rulemine.report.finding import find
from rulemine.report.first import expected_costs, overall_focus
from rulemine.report.history import History
from rulemine.report.types import Comparison, Figures, Group, GroupChange, Origin, Point, Report
from rulemine.rules.extract import Rule, extract_rules

# A fresh model is clearly better if it leads by this much AUC, or share of variance, and by more than chance.
_CLEAR_LEAD, _CLEAR_LEAD_NUMERIC, _CLEAR_ERRORS = 0.02, 0.1, 2.5


@dataclass(frozen=True)
class Reassessment:
    """No row of the later table was learned from, so all of them count as held out."""

    model: Model
    record: Record
    now: Tally
    has_outcome: bool
    history: History

    def report(
        self, origin: Origin, options: Options, notices: Sequence[Notice], fresh: Performance | None
    ) -> Report:
        rules, bands = self._groups(self._rules, origin.created), self._groups(self._bands, origin.created)
        ranking = performance(self.now) if self.has_outcome else None
        comparison = self._comparison(origin, ranking, fresh)
        found = [*change_notices(comparison, (*rules, *bands)), *sensitive_columns(self.model)]
        return Report(
            model=self.model,
            options=options,
            origin=origin,
            baseline=self._overall.mean if self.has_outcome else None,
            rules=rules,
            bands=bands,
            finding=find(bands or rules, rules),
            importance=importance(self.model.form, [group.all.coverage for group in rules]),
            notices=(*found, *notices),
            holdout=ranking,
            money=self._money(),
            comparison=comparison,
        )

    @cached_property
    def _extracted(self) -> tuple[Rule, ...]:
        return extract_rules(self.model.form, self.model.target)

    @cached_property
    def _overall(self) -> Counts:
        return self.now.overall(overall_focus(self.now))

    @cached_property
    def _rules(self) -> list[tuple[Measured, GroupRecord]]:
        """In the first report's order, so that each group keeps its number."""
        counted = zip(self._extracted, count_rules(self._extracted, self.now), strict=True)
        by_id = {rule.id: (rule, sums) for rule, sums in counted}
        return [(self._measured(*by_id[id], kept), kept) for id, kept in self.record.rules.items()]

    @cached_property
    def _bands(self) -> list[tuple[Measured, GroupRecord]]:
        card, kept = self.model.form, self.record.bands
        if not isinstance(card, Scorecard):
            return []
        bands = bands_from(card, list(kept))
        counted = zip(bands, count_bands(bands, card, self.now), strict=True)
        return [(self._measured(band, sums, kept[band.lowest]), kept[band.lowest]) for band, sums in counted]

    def _measured(self, what: Rule | Band, now: Sums, kept: GroupRecord) -> Measured:
        overall = _learned(self.record.overall)
        if self._counts_own_class and isinstance(what, Rule) and isinstance(self.model.form, Tree):
            root = self.model.form.nodes[0]
            overall = Counts(root.rows, weight=root.weight, total=root.weights[what.then or 0])
        return Measured(what, Sums(_learned(kept), overall), now)

    @property
    def _counts_own_class(self) -> bool:
        return not self.model.target.is_numeric and self.model.target.positive is None

    def _groups(self, pairs: list[tuple[Measured, GroupRecord]], today: datetime) -> tuple[Group, ...]:
        numeric, measured = self.model.target.is_numeric, [each for each, _ in pairs]
        costs = expected_costs(self._extracted, self.now) if self.has_outcome else {}
        groups = []
        judged = judge(measured, numeric) if self.has_outcome else measured
        for number, (each, change) in enumerate(zip(judged, self._changes(pairs), strict=True), 1):
            figures = Figures.of(_now(each), numeric, self.has_outcome)
            if self.history:
                change = replace(change, history=self._series(each.what.id, change, figures, today))
            holdout = figures if self.has_outcome else None
            group = Group(number, each.what, figures, None, holdout, each.verdict, each.is_high)
            groups.append(replace(group, change=change, expected_cost=costs.get(each.what.id)))
        return tuple(groups)

    def _changes(self, pairs: list[tuple[Measured, GroupRecord]]) -> list[GroupChange]:
        numeric = self.model.target.is_numeric
        before, after = [_checked(kept) for _, kept in pairs], [_now(each) for each, _ in pairs]
        overall = None if self._counts_own_class else _checked(self.record.overall)
        # A scorecard tests both its rules and its bands, which share the allowed error.
        level = RATES_LEVEL / 2 if self.record.bands else RATES_LEVEL
        rates = rate_shifts(before, [sums.group for sums in after], numeric, level)
        sizes = size_shifts([Sums(kept.all, self.record.overall.all) for _, kept in pairs], after)
        return [
            GroupChange(
                rate if self.has_outcome else Shift(rate.before, None, None),
                size,
                kept.all.rows,
                interval(_checked(kept), numeric, overall),
            )
            for rate, size, (_, kept) in zip(rates, sizes, pairs, strict=True)
        ]

    def _series(self, id: str, change: GroupChange, now: Figures, today: datetime) -> tuple[Point, ...]:
        made = datetime.fromisoformat(self.record.date)
        first = (
            [] if change.rate.before is None else [Point(made, change.rate.before, change.interval_before)]
        )
        last = [] if now.rate is None else [Point(today, now.rate, now.interval)]
        earlier = sorted([*first, *self.history.get(id, ())], key=lambda point: point.when.timestamp())
        return (*earlier, *last)

    def _comparison(
        self, origin: Origin, ranking: Performance | None, fresh: Performance | None
    ) -> Comparison:
        overall = split = None
        if self.has_outcome and not self._counts_own_class:
            before, pairs = _checked(self.record.overall), self._bands or self._rules
            [overall] = rate_shifts([before], [self._overall], self.model.target.is_numeric, OVERALL_LEVEL)
            split = causes(
                [Sums(_checked(kept), before) for _, kept in pairs], [_now(each) for each, _ in pairs]
            )
        return Comparison(
            overall=overall,
            causes=split,
            drifts=tuple(drifts(self.model.columns, origin.profiles)),
            before_was_checked=self.record.overall.holdout is not None,
            fresh=fresh,
            is_stale=bool(ranking and fresh and _clearly_better(fresh, ranking)),
        )

    def _money(self) -> Money | None:
        if self.model.stakes.value is None or not self.has_outcome:
            return None
        scale = customers_per_weight(self._overall)
        prospects = [
            Prospect(
                each.what.id, _now(each).group.weight * scale, each.learning.group.mean, _now(each).group
            )
            for each, _ in self._bands or self._rules
        ]
        learned = _learned(self.record.overall).mean
        everyone = Prospect("everyone", self._overall.weight * scale, learned, self._overall)
        no_pattern = found_no_pattern(kept.verdict for kept in self.record.rules.values())
        return plan_campaign(prospects, everyone, self.model.stakes, self.model.target.is_numeric, no_pattern)


def _learned(kept: GroupRecord) -> Counts:
    return kept.all - kept.holdout if kept.holdout else kept.all


def _checked(kept: GroupRecord) -> Counts:
    """The held-out rate stands for "before", so that a fall back from a flattering fit is not news."""
    return kept.holdout or kept.all


def _now(measured: Measured) -> Sums:
    assert measured.unseen is not None
    return measured.unseen


def _clearly_better(fresh: Performance, saved: Performance) -> bool:
    if fresh.strength is None or saved.strength is None:
        return False
    lead = fresh.strength - saved.strength
    if fresh.auc_error is None or saved.auc_error is None:
        return lead >= _CLEAR_LEAD_NUMERIC and fresh.strength >= _CLEAR_LEAD_NUMERIC
    return lead >= max(_CLEAR_LEAD, _CLEAR_ERRORS * math.hypot(fresh.auc_error, saved.auc_error))
