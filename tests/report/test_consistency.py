"""On random tables and options, no page, file or warning contradicts another."""

import html
import re
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.errors import refused
from tests.reports import codes, compared, document, mined


def table(seed, rows, strength, outcome, repeats):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer_id": np.arange(rows),
            "plan": random.choice(list("abcd"), rows),
            "age": random.integers(18, 80, rows),
            "visits": random.poisson(3, rows),
        }
    )
    hit = random.random(rows) < 0.2 + strength * ((frame["plan"] == "a") + 0.5 * (frame["age"] > 60))
    frame["y"] = (
        hit * random.gamma(2, 0.5, rows).round(2) if outcome == "spend" else np.where(hit, "yes", "no")
    )
    return frame.loc[frame.index.repeat(repeats)]


@st.composite
def jobs(draw):
    outcome = draw(st.sampled_from(["yes", "yes", "spend"]))
    # Most of these strengths lie near the edge of being confirmed, where two decisions could differ.
    shape = draw(st.sampled_from([150, 500, 1_200])), draw(st.sampled_from([0, 0.1, 0.16, 0.22, 0.45]))
    learners = [{}, {"prune": "none", "max_rules": 5}] + [{"form": "scorecard"}] * 2 * (outcome == "yes")
    options = draw(st.sampled_from(learners))
    if cost := draw(st.sampled_from([None, 2, 5, 7, 22, 60])):
        options = {
            **options,
            "value": 100,
            "contact_cost": cost,
            "effect": draw(st.sampled_from([None, 0.25, 1])),
        }
    return draw(st.integers(0, 10_000)), (*shape, outcome, draw(st.sampled_from([1, 1, 3]))), options


def text_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(style|svg).*?</\1>|<[^>]*>", " ", page)).split())


def check(result):
    report, page, warned = document(result), result.page(), codes(result)
    groups, finding = report.get("bands") or report["rules"], report["finding"]
    solid = [
        {each["id"] for each in family if each["verdict"] == "solid"} for family in (report["rules"], groups)
    ]
    assert {each["code"] for each in report["warnings"]} == warned
    assert bool(solid[0]) == bool(solid[1]) == (finding["kind"] in ("high", "low"))
    assert ("no_pattern" in warned) == (finding["kind"] == "none")
    assert set(finding["groups"]) <= solid[1]
    assert " ".join(report["headline"].split()) in text_of(page)
    assert result.summary().headline == report["headline"]
    assert list(result.rules()["verdict"]) == [each["verdict"] for each in report["rules"]]
    for group in groups:
        figures = group["holdout"] or group["all"]
        if figures["interval"]:
            low, high = figures["interval"]
            assert 0 <= low <= figures.get("confidence", figures.get("mean")) + 1e-9 <= high + 2e-9
    if money := report.get("money"):
        check_money(money, groups, finding, warned, page)


def check_money(money, groups, finding, warned, page):
    assert ("assumed_effect" in warned) == money["effect_assumed"]
    assert money["pays"] == bool(money["contact"])
    assert money["interval"][0] <= money["profit"] + 1e-6 <= money["interval"][1] + 2e-6
    if money["effect_assumed"] or finding["kind"] == "none":
        assert 'class="tag"' not in page
    if finding["kind"] == "none":
        assert set(money["contact"]) in (set(), {each["id"] for each in groups if each["all"]["rows"]})
        return
    for group in groups:
        figures = group["holdout"] or group["all"]
        rate = figures.get("confidence", figures.get("mean"))
        if group["id"] in money["contact"] and figures["interval"]:
            assert rate > money["break_even"]


@pytest.mark.parametrize("weight", [1e6, 1e12, 1e300])
def test_one_huge_weight_gives_a_result_or_one_clear_line(weight):
    frame = table(0, 500, 0.45, "yes", 1).assign(w=1.0)
    saved = mined(frame, "y", weight="w", max_rules=3)
    frame.loc[7, "w"] = weight
    with refused("The weight 'w' holds .* too extreme") if weight > 1e6 else nullcontext():
        check(compared(saved, frame))


def check_job(job):
    seed, shape, options = job
    result = mined(table(seed, *shape), "y", **options)
    check(result)
    check(compared(result, table(seed + 1, *shape)))


@pytest.mark.slow
@settings(max_examples=10, phases=[Phase.generate])
@given(jobs())
def test_a_report_and_its_comparison_agree_with_themselves(job):
    check_job(job)


@pytest.mark.slow
@settings(max_examples=100, phases=[Phase.generate])
@given(jobs())
def test_they_do_on_many_more_tables(job):
    check_job(job)
