"""Cumulative curves, and the scale of shares that they are drawn on."""

from collections.abc import Iterable
from itertools import pairwise

from rulemine.document.axis import Axis, axis
from rulemine.outcomes.performance import Curve
from rulemine.report.vocabulary import Vocabulary


def captured(curve: Curve, share: float) -> float:
    """Return the height of a cumulative curve at this share of the rows."""
    (x0, y0), (x1, y1) = next(pair for pair in pairwise(curve) if pair[1][0] >= share)
    return y0 + (y1 - y0) * (share - x0) / (x1 - x0)


def share_axis(words: Vocabulary, values: Iterable[float | None]) -> Axis:
    return axis(values, words.language.percent_tick)
