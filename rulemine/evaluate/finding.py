"""Which groups come first, which make the headline, and what else sets those apart."""

from collections.abc import Sequence

import numpy as np

from rulemine.core.matching import Matcher
from rulemine.core.target import Examples
from rulemine.evaluate.drivers import Driver
from rulemine.evaluate.groups import Measured
from rulemine.evaluate.results import Finding, Group, Trait

MOST_IN_HEADLINE = 5
# On a large table a group can be solid and yet barely above average. It leads only if no other does.
NOTABLE_LIFT = 1.1
# A trait is commoner in its group than overall by this share, and by this many standard errors.
_TRAIT_GAP, _TRAIT_ERRORS = 0.15, 4
_MOST_TRAITS, _GROUPS_WITH_TRAITS, _ROWS_FOR_TRAITS = 2, 12, 20_000


def in_reading_order(groups: Sequence[Measured], by_size: bool) -> list[Measured]:
    """Return solid high groups, unclear ones, then solid low ones; each by falling rate, or by size."""

    def place(measured: Measured) -> tuple[int, float, int, str]:
        shown = (measured.unseen or measured.learning).group
        standing = 1 if measured.verdict != "solid" else 0 if measured.is_high else 2
        rate = measured.learning.group.mean if shown.is_empty else shown.mean
        return standing, 0.0 if by_size else -rate, -measured.all.group.rows, measured.what.id

    return sorted(groups, key=place)


def find(groups: Sequence[Group]) -> Finding:
    """Return the finding that the headline, the money and the warnings follow. `groups` do not overlap."""
    if all(group.verdict == "unchecked" for group in groups):
        return Finding("unchecked")
    high = [group for group in groups if group.standing == "high"]
    chosen = [group for group in high if (group.shown.lift or 0) >= NOTABLE_LIFT] or high
    chosen = chosen or [group for group in groups if group.standing == "low"]
    if not chosen:
        return Finding("none")
    # Of many, those that account for the most outcomes beyond what their size would give.
    weightiest = sorted(chosen, key=lambda group: -group.excess)[:MOST_IN_HEADLINE]
    chosen = sorted(weightiest, key=lambda group: group.number)
    total = sum(map(_outcomes, groups))
    # A score has no lift, and shares of its total mean nothing.
    has_total = total > 0 and chosen[0].shown.lift is not None
    return Finding(
        kind="high" if high else "low",
        groups=tuple(chosen),
        coverage=sum(group.all.coverage for group in chosen),
        capture=sum(map(_outcomes, chosen)) / total if has_total else None,
    )


def find_traits(
    rules: Sequence[Group], drivers: Sequence[Driver], learning: Examples, rows_per_case: float
) -> dict[str, tuple[Trait, ...]]:
    """Return, by solid rule's id, the drivers' bands much commoner in it, in columns it does not test."""
    solid = sorted((each for each in rules if each.verdict == "solid"), key=lambda each: -each.excess)
    if not solid:
        return {}
    sample = learning.take(np.arange(min(len(learning), _ROWS_FOR_TRAITS)))
    matcher = Matcher(sample.by_name, len(sample))
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    bands = [(band, matcher.meets(band.condition)) for driver in drivers for band in driver.bands]
    traits = {}
    for group in solid[:_GROUPS_WITH_TRAITS]:
        inside, tested = matcher.meets_all(group.conditions), {each.column for each in group.conditions}
        own = weights[inside]
        if not own.sum():
            continue
        cases = own.sum() ** 2 / (own**2).sum() / rows_per_case
        found = []
        for band, meets in bands:
            share, overall = float(own @ meets[inside] / own.sum()), band.figures.coverage
            error = (max(overall * (1 - overall), 0.0) / cases) ** 0.5
            if band.condition.column not in tested and share - overall >= max(
                _TRAIT_GAP, _TRAIT_ERRORS * error
            ):
                found.append(Trait(band.condition, share, overall))
        # Of one column's bands, the one that stands out most is written last, and so stays.
        by_column = {each.condition.column: each for each in sorted(found, key=_gap)}
        traits[group.id] = tuple(sorted(by_column.values(), key=_gap, reverse=True)[:_MOST_TRAITS])
    return traits


def _gap(trait: Trait) -> float:
    return trait.share - trait.overall


def _outcomes(group: Group) -> float:
    """Return the group's share of the rows times its checked rate, which does not flatter."""
    rate = group.shown.rate
    return group.all.coverage * ((group.baseline or 0.0) if rate is None else rate)
