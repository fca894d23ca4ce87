"""Ranges of means on awkward data, the Net Promoter Score, and what a table could have missed."""

import numpy as np
import pytest
from scipy import stats

from rulemine.core.counts import Sums
from rulemine.core.partition import Partition, Placement
from rulemine.core.target import Examples, Target
from rulemine.outcomes import task_of
from tests.errors import refused
from tests.reports import PLAIN, compared, mined, shoppers

SPEND, NPS, YES = Target("spend"), Target("nps", scale="nps"), Target("y", ("no", "yes"), 1)


def groups(target, values, weights=None):
    """The counts of each row of `values`, and of them all."""
    cells = np.repeat(np.arange(len(values)), values.shape[1])
    examples = Examples((), target, values.ravel(), None if weights is None else weights.ravel())
    tally = task_of(target).tally(Placement(Partition.of_size(len(values)), cells), examples)
    return [tally.in_cells([cell], target.positive) for cell in range(len(values))], tally.overall(
        target.positive
    )


def ranges(target, values, weights=None):
    each, overall = groups(target, values, weights)
    return np.array([task_of(target).interval(counts, overall) for counts in each]).T


SHAPE = (3_000, 200)
AWKWARD = {
    "95% zeros": (
        lambda random: (random.random(SHAPE) < 0.05) * random.lognormal(4, 0.8, SHAPE),
        0.05 * np.exp(4.32),
        0.93,
    ),
    "99% zeros": (lambda random: (random.random(SHAPE) < 0.01) * random.gamma(2, 50, SHAPE), 1.0, 0.93),
    "lognormal, sigma 2": (lambda random: random.lognormal(0, 2, SHAPE), np.exp(2), 0.87),
    "normal": (lambda random: random.normal(1e6, 5, SHAPE), 1e6, 0.94),
    "a long left tail": (lambda random: 3 - random.exponential(4, SHAPE), -1.0, 0.93),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_means_range_holds_the_truth_on_200_rows(name):
    draw, truth, least = AWKWARD[name]
    values = draw(np.random.default_rng(0))
    low, high = ranges(SPEND, values)
    assert least <= np.mean((low <= truth) & (truth <= high)) <= 0.995
    assert (low >= 0).all() or values.min() < 0


def test_a_range_holds_when_large_values_carry_large_weights():
    values = np.random.default_rng(0).gamma(4, 10, SHAPE)
    low, high = ranges(SPEND, values, values**2)
    # Weighting a gamma by its square adds 2 to its shape.
    assert np.mean((low <= 60) & (high >= 60)) >= 0.88


def test_without_skew_the_range_is_students():
    values = np.array([[-3.0, -1, 0, 2, 4, 5, 7]])
    expected = stats.ttest_1samp(values[0], 0).confidence_interval()
    assert ranges(SPEND, values).ravel() == pytest.approx(expected)


@pytest.mark.parametrize("shares", [(0.3, 0.3, 0.4), (0.02, 0.08, 0.9)])
def test_a_net_promoter_scores_range_holds(shares):
    values = np.random.default_rng(0).choice([-100.0, 0.0, 100.0], (3_000, 40), p=shares)
    (low, high), truth = ranges(NPS, values), 100 * (shares[2] - shares[0])
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.985
    assert high.max() <= 100


def test_a_net_promoter_score_by_hand():
    answers = np.array([[10, 9, 9, 8, 7, 6, 0, 10]], dtype=float)
    [counts], overall = groups(NPS, task_of(NPS).encode(answers))
    figures = task_of(NPS).estimate(Sums(counts, overall))
    assert (figures.rate, figures.mix, figures.lift) == (25, (0.25, 0.25, 0.5), None)
    with refused("whole answers from 0 to 10, but the column holds 99"):
        task_of(NPS).encode(np.array([3.0, 99.0]))


def survey(seed=0):
    frame = shoppers(seed=seed)
    answers = np.random.default_rng(seed).binomial(10, np.where(frame["plan"] == "max", 0.9, 0.65))
    return frame.drop(columns="bought").assign(answer=answers)


def test_a_survey_is_reported_and_compared_as_a_score_or_as_its_top_two_boxes():
    now, later = survey()["answer"], survey(1)["answer"]
    score = mined(survey(), "answer", kind={"answer": "nps"}, **PLAIN)
    assert score.report.baseline == pytest.approx(100 * ((now >= 9).mean() - (now <= 6).mean()))
    assert compared(score, survey(1)).report.baseline == pytest.approx(
        100 * ((later >= 9).mean() - (later <= 6).mean())
    )
    boxes = mined(survey(), "answer", positive=[9, 10], **PLAIN)
    assert boxes.report.baseline == pytest.approx((now >= 9).mean())
    assert compared(boxes, survey(1)).report.baseline == pytest.approx((later >= 9).mean())


@pytest.mark.parametrize("rate", [0.3, 0.02])
def test_a_difference_that_is_called_detectable_is_confirmed_about_4_times_in_5(rate):
    random, task, level = np.random.default_rng(0), task_of(YES), 0.0025
    _, overall = groups(YES, (np.arange(1_500) < 1_500 * rate).astype(int)[None])
    above = task.detectable(overall, 0.2, level)
    inside, _ = groups(YES, (random.random((400, 300)) < rate + above).astype(int))
    outside, _ = groups(YES, (random.random((400, 1_200)) < rate - above / 4).astype(int))
    power = np.mean([task.p_higher(*pair) <= level for pair in zip(inside, outside, strict=True)])
    assert 0.75 <= power <= 0.97
