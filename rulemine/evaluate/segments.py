"""The analyst's own segments, measured on all the rows and followed in later tables."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rulemine.core.counts import Sums
from rulemine.core.model import Filter, GroupRecord, Model, Record, Verdict
from rulemine.evaluate.change import SEGMENTS_LEVEL, GroupChange, Shift, rate_shifts, size_shifts
from rulemine.evaluate.contrasts import figures_of, p_differs, sums_of, verdicts
from rulemine.tasks import task_of
from rulemine.tasks.base import Figures
from rulemine.tasks.tally import Tally


@dataclass(frozen=True)
class Segment:
    """Its verdict is two-sided, and corrected for the number of segments."""

    name: str
    filter: Filter
    all: Figures
    verdict: Verdict
    record: GroupRecord
    change: GroupChange | None = None


def measure_segments(
    model: Model, tallies: Mapping[str, Tally], has_outcome: bool = True
) -> tuple[Segment, ...]:
    """Return each segment's figures and verdict. Each tally has the segment's rows in its first cell."""
    judged = verdicts([p_differs(tally, [0]) for tally in tallies.values()], len(tallies))
    segments = []
    for (name, tally), verdict in zip(tallies.items(), judged, strict=True):
        sums, verdict = sums_of(tally, 0), verdict if has_outcome else "unchecked"
        figures = figures_of(tally, 0) if has_outcome else Figures(sums.group.rows, sums.coverage)
        segments.append(
            Segment(name, model.segments[name], figures, verdict, GroupRecord(sums.group, None, verdict))
        )
    return tuple(segments)


def follow_segments(
    model: Model, record: Record, tallies: Mapping[str, Tally], has_outcome: bool, rows_per_case: float
) -> tuple[Segment, ...]:
    """The segments on a later table, each with its change. "Before" is all of the model's rows."""
    tallies = {name: tally for name, tally in tallies.items() if name in record.segments}
    task, saved, now = (
        task_of(model.target),
        [record.segments[name].all for name in tallies],
        [sums_of(tally, 0) for tally in tallies.values()],
    )
    rates = rate_shifts(saved, [each.group for each in now], task.p_higher, SEGMENTS_LEVEL)
    sizes = size_shifts(
        [Sums(each, record.overall.all) for each in saved], now, record.rows_per_case, rows_per_case
    )
    # With many classes, the two tables' overall figures need not count the same one.
    is_comparable = has_outcome and task.has_one_measure
    return tuple(
        replace(
            segment,
            change=GroupChange(
                rate if is_comparable else Shift(rate.before, None, None),
                size,
                before.rows,
                task.interval(before, record.overall.all),
            ),
        )
        for segment, before, rate, size in zip(
            measure_segments(model, tallies, has_outcome), saved, rates, sizes, strict=True
        )
    )
