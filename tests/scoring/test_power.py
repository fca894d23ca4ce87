"""The smallest effect that a control group is said to show, against the test that a report then makes."""

import numpy as np
import pytest

from rulemine.core.counts import Counts, share_of
from rulemine.core.target import Experiment, Target
from rulemine.outcomes.uplift import Uplift
from rulemine.scoring.power import Outlook

RUNS = 600


def share_shown(classes, direction, draw):
    """How often the control's and the contacts' counts from `draw` differ at the two-sided 5% level."""
    experiment = Experiment("group", ("control", "contact"), direction=direction)
    task = Uplift(Target("y", classes, 1 if classes else None, experiment=experiment))
    return np.mean([task.p_benefit(Counts(arms=draw()[::direction]))[0] <= 0.025 for _ in range(RUNS)])


def counts_of(amounts):
    rows, hits = len(amounts), np.count_nonzero(amounts)
    total, squares, cubes = (float((amounts**power).sum()) for power in (1, 2, 3))
    return Counts(rows, hits, rows, rows, total, squares, hits, cubes, total, squares, hits, rows)


@pytest.mark.parametrize(
    ("rate", "direction", "contacts", "controls"),
    [(0.6, -1, 250, 28), (0.3, -1, 500, 500), (0.05, -1, 4500, 500), (0.05, 1, 4500, 500), (0.1, 1, 90, 10)],
)
def test_the_smallest_change_in_a_rate_is_shown_four_times_in_five(rate, direction, contacts, controls):
    random = np.random.default_rng(0)
    smallest = Outlook(rate, rate * (1 - rate), direction, is_rate=True).smallest_shown(contacts, controls)
    sides = ((controls, rate), (contacts, rate + direction * smallest))

    def draw():
        return tuple(share_of(int(random.binomial(rows, chance)), rows) for rows, chance in sides)

    assert 0.74 <= share_shown(("no", "yes"), direction, draw) <= 0.88


@pytest.mark.parametrize(("contacts", "controls"), [(900, 100), (1500, 1500)])
@pytest.mark.parametrize("is_mostly_zero", [False, True])
def test_the_smallest_change_in_a_mean_is_shown_four_times_in_five(contacts, controls, is_mostly_zero):
    random = np.random.default_rng(0)
    mean, variance = (10, 1900) if is_mostly_zero else (50, 100)
    smallest = Outlook(mean, variance, 1, False, never_negative=True).smallest_shown(contacts, controls)

    def amounts(rows, mean):
        if is_mostly_zero:
            return (random.random(rows) < mean / 100) * random.exponential(100, rows)
        return random.normal(mean, 10, rows)

    def draw():
        return counts_of(amounts(controls, mean)), counts_of(amounts(contacts, mean + smallest))

    assert 0.74 <= share_shown((), 1, draw) <= 0.92


def test_the_rows_needed_are_the_textbooks():
    # By hand: 270 a group for 60% against 48%, and 287 with Fleiss's continuity correction.
    assert Outlook(0.6, 0.24, -1, is_rate=True).rows_needed(0.12) == pytest.approx(287, abs=2)
    # Cohen's tables: 393 a group for a fifth of a standard deviation.
    assert Outlook(0, 1, 1, is_rate=False).rows_needed(0.2) == 393


@pytest.mark.parametrize(("contacts", "controls"), [(100, 0), (0, 100), (100, 10)])
def test_tiny_groups_show_no_fall_in_a_rare_outcome(contacts, controls):
    assert Outlook(0.05, 0.0475, -1, is_rate=True).smallest_shown(contacts, controls) is None
