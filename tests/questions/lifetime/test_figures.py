"""A lifetime report's figures, verdicts and outputs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulemine
from rulemine.cli.main import run
from sample_data import generate_subscriptions
from tests.engine_sources import ENGINES, stored
from tests.questions.lifetime.record_lifelines import AS_OF, HORIZON, SAMPLE, days_of, sample, truncated
from tests.questions.lifetime.tables import as_durations, asked, codes, reported, subscriptions

LIFELINES = json.loads(Path(__file__).with_name("lifelines.json").read_text())


@pytest.fixture(scope="module")
def report():
    return reported(SAMPLE, horizon=HORIZON, margin="monthly_margin", segment=["Young: age <= 30"])


def assert_agrees(ours, theirs):
    for name, value in theirs.items():
        assert ours[name] == (None if value is None else pytest.approx(value, rel=1e-9)), name


def test_the_sample_is_what_its_generator_writes():
    assert generate_subscriptions.as_csv(generate_subscriptions.customers()) == SAMPLE.read_text()


def test_curves_and_ranges_agree_with_lifelines(report):
    assert_agrees(report["overall"], LIFELINES["overall"])
    [channel] = (each for each in report["drivers"] if each["column"] == "channel")
    assert len(channel["bands"]) == 3
    for band in channel["bands"]:
        assert_agrees(band, LIFELINES[band["text"]])


def test_records_that_begin_late_are_counted_from_then():
    report = reported(truncated(), horizon=HORIZON, max_rules=1)
    assert "late_records" in codes(report)
    assert_agrees(report["overall"], LIFELINES["truncated"])


def test_the_planted_groups_are_found_and_the_young_one_leaves_fastest(report):
    first, *_, last = report["rules"]
    assert ("Podcast" in first["text"], "Yearly" in last["text"]) == (True, True)
    assert (first["verdict"], last["verdict"]) == ("solid", "solid")
    assert first["all"]["interval"][0] < np.exp(-HORIZON / 170) < first["all"]["interval"][1]
    assert sum(each["all"]["rows"] for each in report["rules"]) == 4_000
    assert report["segments"][0]["all"]["rows"] == (sample().age <= 30).sum()


def test_the_first_page_has_the_first_groups_and_pools_the_others():
    result = asked(SAMPLE, horizon=HORIZON, split_first=["channel", "billing", "finished_setup"])
    *named, others = result._found.document().opening.blocks[0].bars
    assert [each.number for each in named] == list(range(1, len(named) + 1))
    assert others.cells[0].value == pytest.approx(result.rules.rows[len(named) :].sum() / 4_000)


def test_groups_that_were_not_checked_are_not_called_alike():
    [step] = reported(subscriptions(), holdout=0)["next_steps"]
    assert step.startswith("Check these groups")


def test_a_rule_names_only_values_that_its_group_has():
    """Only old customers have the plan "legacy", so naming it says all."""
    frame = subscriptions(1_500)
    frame["plan"] = np.where((frame.channel == "old") & (frame.index % 2 == 0), "legacy", "basic")
    texts = asked(frame.drop(columns="size"), split_first=["channel", "plan"]).rules.text
    assert "plan is legacy" in texts.tolist()


def test_an_empty_segment_is_refused():
    with pytest.raises(rulemine.InputError, match=r"no row.*Huge"):
        asked(subscriptions(), segment=["Huge: size > 99"])


def test_a_column_that_grows_with_time_is_left_out(report):
    assert {each["name"] for each in report["columns"] if each["reason"] == "leak"} == {"invoices"}


@pytest.mark.parametrize("spelled", [int, {True: "yes", False: "no"}.get])
def test_a_yes_that_takes_time_to_come_is_left_out(spelled):
    random = np.random.default_rng(0)
    life, seen, upgrade = (random.exponential(mean, 2_000) for mean in (20, 30, 25))
    months = np.minimum(life, seen)
    frame = pd.DataFrame({"months": months.round(), "left": np.where(life < seen, "yes", "no")})
    frame["ever_upgraded"] = list(map(spelled, (upgrade < months).tolist()))
    frame["ever_a_student"] = list(map(spelled, (random.random(2_000) < 0.3).tolist()))
    columns = reported(frame, duration="months", target="left")["columns"]
    assert {each["name"] for each in columns if each["reason"] == "leak"} == {"ever_upgraded"}


def test_a_cohort_is_what_a_pivot_table_gives(report):
    frame = sample()
    own = frame[frame.joined.dt.to_period("Q") == "2024Q1"]
    [cohort] = (each for each in report["cohorts"] if each["cohort"] == "2024-Q1")
    gone = [(own.cancelled.notna() & (days_of(own) <= days)).mean() for days in (91, 183, 274, 365, 457)]
    assert (cohort["rows"], cohort["retention"]) == (len(own), pytest.approx(1 - np.array(gone)))


def test_value_is_each_customers_own_margin_over_their_life():
    frame = pd.DataFrame({"months": [2, 12] * 20, "left": ["yes", "no"] * 20, "margin": [30.0, 10.0] * 20})
    options = {"duration": "months", "target": "left", "horizon": 12, "include": "margin"}
    assert reported(frame, margin="margin", **options)["overall"]["lifetime_value"] == (60 + 120) / 2
    assert reported(frame, margin=5, **options)["overall"]["lifetime_value"] == 5 * (2 + 12) / 2


def test_no_figure_runs_past_a_groups_data():
    young, old = reported(subscriptions(2_000), horizon=365, margin=10, max_rules=2)["rules"]
    assert [young["all"][name] for name in ("retention", "interval", "mean_life", "lifetime_value")] == [
        None
    ] * 4
    assert old["all"]["lifetime_value"] == pytest.approx(10 * old["all"]["mean_life"] * 12 / 365.25)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 3_000), min_size=6, max_size=40))
def test_where_everyone_was_watched_to_the_horizon_it_is_plain_counting(hundredths):
    times = np.array([*hundredths, *[4_000] * 5]) / 100
    frame = pd.DataFrame({"time": times, "gone": np.where(times < 40, "yes", "no")})
    overall = reported(frame, duration="time", target="gone", horizon=12)["overall"]
    assert overall["retention"] == pytest.approx((times > 12).mean())
    assert overall["mean_life"] == pytest.approx(np.minimum(times, 12).mean())


def test_dates_and_durations_give_the_same_figures():
    frame, options = subscriptions(), {"horizon": 90, "max_rules": 1}
    by_dates = reported(frame, **options)["overall"]
    durations = as_durations(frame)
    assert reported(durations, duration="days", target="churned", **options)["overall"] == by_dates
    active = durations.assign(churned=durations.churned == "no").rename(columns={"churned": "is_active"})
    assert reported(active, duration="days", target="is_active", **options)["overall"] == by_dates


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("by_dates", [True, False])
def test_an_engine_counts_every_row_as_memory_does(engine, by_dates):
    frame = truncated().drop(columns="invoices").reset_index(drop=True)
    frame.loc[:9, "cancelled"] = frame.joined[:10] - pd.Timedelta(days=3)
    options = {
        "horizon": HORIZON,
        "margin": "monthly_margin",
        "where": "age > 25",
        "max_rules": 2,
        "split_first": "billing",
    }
    if by_dates:
        options |= {"as_of": AS_OF.date()}
    else:
        frame, options = as_durations(frame), options | {"duration": "days", "target": "churned"}
    source, table = stored(engine, pa.Table.from_pandas(frame))
    local, remote = reported(frame, **options), reported(source, table=table, sample=2_500, **options)
    for ours, theirs in zip(remote["rules"], local["rules"], strict=True):
        assert_agrees(ours["all"], theirs["all"])
    assert (remote["cohorts"], remote["rows"]["skipped"]) == (local["cohorts"], local["rows"]["skipped"])


def test_parts_share_a_horizon_even_where_one_is_too_young_for_it(tmp_path):
    rulemine.lifetime(
        subscriptions(), start="joined", end="cancelled", by="channel", formats="html", quiet=True
    ).write(tmp_path)
    new, old = (json.loads((tmp_path / part / "report.json").read_text()) for part in ("new", "old"))
    assert (new["horizon"], new["overall"]["retention"]) == (old["horizon"], None)
    assert old["overall"]["retention"] == pytest.approx(np.exp(-old["horizon"] / 400), abs=0.06)


@pytest.mark.slow
def test_every_output_is_written_in_portuguese_and_the_saved_job_runs(tmp_path):
    out, job = tmp_path / "out", str(tmp_path / "job.toml")
    flags = "--start joined --end cancelled --margin 9 --lang pt-BR --formats html,pdf,csv,svg,dot,xlsx,pptx"
    assert run(["lifetime", str(SAMPLE), *flags.split(), "--out", str(out), "--save-job", job]) == 0
    assert {"report.pdf", "report.pptx", "report.xlsx", "tree.svg", "rules.csv"} <= {
        p.name for p in out.iterdir()
    }
    assert "mais rápido que os demais" in (out / "report.html").read_text()
    assert run(["run", job]) == 0


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "copies"), [(0.5, 1), (1, 1), (2, 1), (1, 3)])
def test_noise_is_seldom_solid_though_one_group_is_younger(shape, copies):
    """The tree is made to split on the young group, since pruning would leave few rules to test."""
    fooled = 0
    for seed in range(40):
        frame = subscriptions(600, seed, young_pace=1, shape=shape).reset_index(names="customer_id")
        report = reported(pd.concat([frame] * copies), split_first=["channel", "size"], id="customer_id")
        fooled += any(each["verdict"] == "solid" for each in report["rules"])
    assert fooled <= 2
