"""What a later table adds to an evaluation: each group's change, and the table's as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter

from rulemine.core.counts import Sums
from rulemine.core.model import GroupRecord, Model, Record
from rulemine.evaluate.change import (
    OVERALL_LEVEL,
    RATES_LEVEL,
    GroupChange,
    Point,
    Shift,
    causes,
    rate_shifts,
    size_shifts,
)
from rulemine.evaluate.drift import drifts, outdated_columns
from rulemine.evaluate.groups import Measured
from rulemine.evaluate.history import History
from rulemine.evaluate.results import Comparison, Group, Origin
from rulemine.evaluate.segments import Segment
from rulemine.evaluate.sources_of_change import ChangeSource
from rulemine.forms.rules import Band
from rulemine.tasks import task_of
from rulemine.tasks.performance import Performance


@dataclass(frozen=True)
class Before:
    """What a later table is set against."""

    record: Record
    history: History
    # How rules that were grown afresh do on the later table.
    fresh: Performance | None
    # Whether the later table has the outcome. If not, only sizes and columns are compared.
    has_outcome: bool
    sources: tuple[ChangeSource, ...] = ()


def group_changes(
    model: Model, before: Before, measured: Sequence[Measured], groups: Sequence[Group], origin: Origin
) -> list[GroupChange]:
    """Return the change in rate and size of each of a model's rules, or of each of its bands."""
    record, saved, now = before.record, _saved(measured), [each.checked for each in measured]
    task, outdated = task_of(model.target), outdated_columns(model, origin.profiles)
    # A scorecard tests both its rules and its bands, which share the allowed error.
    level = RATES_LEVEL / 2 if record.bands else RATES_LEVEL
    rates = rate_shifts([each.checked for each in saved], [each.group for each in now], task.p_higher, level)
    sizes = size_shifts(
        [Sums(each.all, record.overall.all) for each in saved],
        now,
        record.rows_per_case,
        origin.rows_per_case,
    )
    days = {each.name for each in model.columns if each.days_before is not None}
    changes = []
    for group, kept, rate, size in zip(groups, saved, rates, sizes, strict=True):
        tested = model.form.conditions if isinstance(group.what, Band) else group.what.conditions
        if any(each.column in outdated - days for each in tested):
            # The calendar alone moves customers between such groups, which `fixed_date` warns of.
            rate, size = _set_aside(rate), _set_aside(size)
        interval = task.interval(kept.checked, record.overall.checked if task.has_one_measure else None)
        first = (
            [] if rate.before is None else [Point(datetime.fromisoformat(record.date), rate.before, interval)]
        )
        earlier = sorted(
            [*first, *before.history.get(group.id, ())], key=lambda point: point.when.timestamp()
        )
        last = [] if group.all.rate is None else [Point(origin.created, group.all.rate, group.all.interval)]
        shift = rate if before.has_outcome else Shift(rate.before, None, None)
        changes.append(
            GroupChange(shift, size, kept.all.rows, interval, (*earlier, *last) if before.history else ())
        )
    return changes


def compare_tables(
    model: Model,
    before: Before,
    everyone: Measured,
    groups: Sequence[Measured],
    ranking: Performance | None,
    origin: Origin,
) -> Comparison:
    """Return the whole table's change. `groups` do not overlap; `ranking` is the rules' on this table."""
    task, experiment = task_of(model.target), model.target.experiment
    # A campaign's overall effect was reported on all the rows, since no search flatters it.
    counted = attrgetter("all" if experiment else "checked")
    earlier = counted(before.record.overall)
    overall = split = None
    if before.has_outcome and task.has_one_measure:
        [overall] = rate_shifts([earlier], [everyone.checked.group], task.p_higher, OVERALL_LEVEL)
        split = causes(
            [Sums(counted(each), earlier) for each in _saved(groups)], [each.checked for each in groups]
        )
        if experiment:
            # The arms' shares vary from group to group, so the groups' effects do not quite add up.
            split = replace(split, rates=everyone.checked.group.mean - earlier.mean - split.mix)
    return Comparison(
        overall=overall,
        causes=split,
        drifts=tuple(drifts(model, origin.profiles, origin.rows_per_case)),
        before_was_checked=before.record.overall.holdout is not None,
        fresh=before.fresh,
        sources=before.sources,
        is_stale=bool(ranking and before.fresh and task.clearly_beats(before.fresh, ranking)),
    )


def unless_outdated(segment: Segment, comparison: Comparison) -> Segment:
    """Return the segment, claiming no change if it tests a fixed date: the calendar moved its customers."""
    moved_on = {each.column for each in comparison.drifts if each.has_moved_on}
    if not (change := segment.change) or moved_on.isdisjoint(each.name for each in segment.filter.columns):
        return segment
    change = replace(change, rate=_set_aside(change.rate), size=_set_aside(change.size))
    return replace(segment, change=change)


def _set_aside(shift: Shift) -> Shift:
    return replace(shift, status="incomparable") if shift.status else shift


def _saved(groups: Sequence[Measured]) -> list[GroupRecord]:
    return [each.before for each in groups if each.before]
