"""The analyst's own segments, measured on all the rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from rulemine.core.model import Filter, GroupRecord, Model, Verdict
from rulemine.evaluate.change import GroupChange
from rulemine.evaluate.contrasts import figures_of, p_differs, sums_of, verdicts
from rulemine.outcomes.base import Figures
from rulemine.outcomes.tally import Tally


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
