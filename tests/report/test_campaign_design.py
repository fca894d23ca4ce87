"""What a campaign's report claims, by how its arms were drawn. All the tables are synthetic."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulemine
from rulemine.cli.main import run
from rulemine.core.model_file import encode_model
from rulemine.core.options import parse_options
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from tests.errors import refused
from tests.report.test_sections import cells_of, text_of
from tests.reports import compared, document, mined, opening


def people(rows=1_500, seed=0, arms=("control", "mail"), shares=None):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer_id": [f"K{number}" for number in range(rows)],
            "area": random.choice(["east", "west"], rows),
            "arm": random.choice(arms, rows, p=shares),
        }
    )


def with_outcome(frame, effect=0.15, base=0.2, name="bought", seed=0):
    chance = base + effect * (frame["arm"] != "control")
    return frame.assign(**{name: np.random.default_rng([seed, 1]).random(len(frame)) < chance})


def gap(frame, name="bought", arm="mail"):
    rates = frame.groupby("arm")[name].mean()
    return rates[arm] - rates["control"]


def measured(frame, target="bought", **options):
    return mined(frame, target, treatment="arm", **options)


def verdict(result):
    """What report.json says, once the pages are seen to agree with it."""
    saved = document(result)
    assert ("The campaign worked" in text_of(result)) == (saved["experiment"]["worked"] == "helped")
    return saved["experiment"]


def codes(result):
    return {each["code"]: each["message"] for each in document(result)["warnings"]}


def listed(result, frame, folder, *flags):
    (folder / "model.json").write_bytes(encode_model(result.report.model))
    frame.to_csv(folder / "today.csv", index=False)
    files = [str(folder / "model.json"), str(folder / "today.csv"), "--out", str(folder / "list.csv")]
    return run(["score", *files, *flags])


def test_an_arm_and_an_outcome_are_enough():
    frame = with_outcome(people())[["arm", "bought"]]
    result = measured(frame)
    assert (verdict(result)["worked"], verdict(result)["effect"]) == ("helped", pytest.approx(gap(frame)))
    assert "no other column" in text_of(result)
    assert verdict(compared(result, frame))["worked"] == "helped"


def counted(frame, name="clientes"):
    return frame.groupby(list(frame.columns)).size().reset_index(name=name)


LONG = with_outcome(people(3_000)).drop(columns="customer_id")


@pytest.mark.parametrize("options", [{}, {"treatment": "arm"}])
def test_a_table_of_counts_gives_the_report_of_the_long_table(options):
    short, long = mined(counted(LONG), count="clientes", **options), mined(LONG, **options)
    for key in ("headline", "rows", "rules", "warnings"):
        assert document(short)[key] == document(long)[key]
    assert document(compared(short, counted(LONG)))["rows"]["total"] == len(LONG)
    assert short.report.model.format == 3


@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=8, max_size=8))
def test_rows_of_few_customers_are_not_taken_for_copies(counts):
    cells = pd.MultiIndex.from_product([list("abcdef"), list("uvwxyz"), [0, 1]], names=["a", "b", "bought"])
    frame = cells.to_frame(index=False).assign(n=counts * 9)
    rows = document(mined(frame, count="n", algorithm="cart"))["rows"]
    assert (rows["total"], rows["cases"]) == (9 * sum(counts), None)


@pytest.mark.parametrize(("name", "options"), [("w", {"weight": "w"}), ("qtd", {})])
def test_plain_counts_get_a_question(name, options):
    with refused(f"--count {name}"):
        measured(counted(LONG, name), **options)


@pytest.mark.parametrize("sales", [[50, 61, 47, 58], ["5,0%", "6,1%", "4,7%", "5,8%"]])
def test_a_rows_total_is_not_taken_for_each_customers_amount(sales):
    wide = pd.DataFrame({"area": list("NNSS"), "arm": ["control", "mail"] * 2, "n": 100, "sales": sales})
    with refused("a total or a rate for each row"):
        measured(wide, "sales", count="n")


def test_counts_of_each_amount_get_no_question():
    long = pd.DataFrame({"arm": ["control", "mail"] * 3, "spend": [0, 0, 5, 5, 20, 20]})
    result = measured(long.assign(n=[80, 60, 10, 20, 10, 20]), "spend", count="n", kind={"spend": "number"})
    assert verdict(result)["effect"] == pytest.approx(2.5)


def test_an_outlier_that_decides_an_arms_average_is_named():
    frame = people(400).assign(spend=lambda rows: (rows.index % 37 + 1.5).where(rows.index > 0, 250_000))
    result = measured(frame, "spend")
    assert "hide a real effect" in codes(result)["outliers"]
    assert verdict(result)["effect"] == pytest.approx(gap(frame, "spend"))


def test_whole_weights_of_customers_get_none():
    frame = with_outcome(people(300)).assign(total=lambda rows: rows.index % 7 + 1)
    assert "looks_like_counts" not in codes(measured(frame, weight="total"))


@pytest.mark.parametrize(
    ("count", "message"), [(1.5, "whole number"), (-1, "whole number"), (None, "whole"), (1e12, "the limit")]
)
def test_what_is_no_count_is_refused(count, message):
    frame = counted(LONG).astype({"clientes": float})
    frame.loc[0, "clientes"] = count
    with refused(message):
        mined(frame, count="clientes")


@pytest.mark.parametrize(("name", "slips"), [("checkout", 0), ("tela", 20)])
def test_the_arm_under_another_name_casts_no_doubt(name, slips):
    frame = with_outcome(people())
    frame[name] = np.where((frame["arm"] == "mail") != (frame.index < slips), "blue", "grey")
    result = measured(frame)
    assert verdict(result)["worked"] == "helped"
    assert "another name" in codes(result)["unbalanced"]


def test_customers_in_both_arms_are_left_out():
    clean = with_outcome(people())
    both = [with_outcome(people(2_000)[1_500:].assign(arm=arm), 0) for arm in ("control", "mail")]
    frame = pd.concat([clean, *both], ignore_index=True)
    first = measured(frame)
    for result in (first, compared(first, frame)):
        assert verdict(result)["effect"] == pytest.approx(gap(clean))
        assert "left out: 500" in opening(result).warnings[0]
    with refused("--accept both_arms"):
        measured(pd.concat([clean[:100], *both], ignore_index=True))


@pytest.mark.parametrize("shares", [(0.1, 0.9), (0.5, 0.5)])
def test_arms_that_were_drawn_for_each_row_ask_and_keep_their_rows(shares):
    ids = np.r_[:1_400, np.repeat(np.arange(1_400, 2_000), 3)]
    frame = people(len(ids), shares=shares).assign(customer_id=[f"K{each}" for each in ids])
    frame = with_outcome(frame, 0, np.where(ids < 1_400, 0.1, 0.4))
    with refused("--accept both_arms"):
        measured(frame)
    assert verdict(measured(frame, accept=["both_arms"]))["effect"] == pytest.approx(gap(frame))


def test_an_arm_that_would_lose_its_returning_customers_asks():
    frame = with_outcome(people())
    again = frame[::3].assign(arm="mail")
    with refused("--accept both_arms"):
        measured(pd.concat([frame, again, again, again], ignore_index=True))


def test_a_copy_of_the_arm_is_known_by_its_values_too():
    frame = with_outcome(people()).assign(x=lambda rows: rows["arm"].map({"mail": "novo", "control": "old"}))
    assert verdict(measured(frame))["worked"] == "helped"


@pytest.mark.parametrize(("values", "other"), [(["Gold"], "Basic"), (["yes", "no"], "no")])
def test_a_column_that_follows_the_arms_and_may_have_come_first_asks(values, other):
    frame = with_outcome(people())
    frame["club"] = np.where(frame["arm"] == "mail", np.resize(values, len(frame)), other)
    with refused("follows_arms.*--exclude club.*--include club"):
        measured(frame)
    assert verdict(measured(frame, exclude=["club"]))["worked"] == "helped"
    assert verdict(measured(frame, include=["club"]))["worked"] is None


@pytest.mark.parametrize(("rates", "is_random"), [((0.5, 0.1), False), ((0.3, 0.3), True)])
def test_a_slight_imbalance_in_a_large_table_counts_if_it_moves_the_effect(rates, is_random):
    sizes = [("vip", "mail", 25_500), ("vip", "control", 24_500), ("other", "mail", 24_500)]
    rows = [
        (club, arm, bought, round(n * abs(1 - bought - rates[club == "other"])))
        for club, arm, n in [*sizes, ("other", "control", 25_500)]
        for bought in (0, 1)
    ]
    frame = pd.DataFrame(rows, columns=["club", "arm", "bought", "n"])
    assert measured(frame, count="n").report.experiment.is_random == is_random


def chosen(kind):
    frame = people()
    if kind == "by id":
        return with_outcome(frame.assign(arm=np.where(frame.index < 700, "control", "mail")))
    return with_outcome(frame.assign(**{kind: np.where(frame["arm"] == "mail", "sim", "não")}))


@pytest.mark.parametrize(
    ("kind", "options"),
    [("by id", {}), ("tem_app", {}), ("consentimento", {"exclude": ["consentimento"]})],
)
def test_chosen_arms_get_no_verdict_unless_the_doubt_is_accepted(kind, options):
    frame = chosen(kind)
    result = measured(frame, segment={"East": "area = 'east'"}, **options)
    assert (verdict(result)["worked"], verdict(result)["random"]) == (None, False)
    assert "solid" not in json.dumps(document(result)) + cells_of(result)
    assert verdict(compared(result, frame))["worked"] is None
    accepted = measured(frame, accept=["unbalanced"], **options)
    assert verdict(accepted)["worked"] == "helped"
    assert "chose to go on" in opening(accepted).warnings[0]


def test_a_model_of_chosen_arms_gives_no_scores(tmp_path, capsys):
    result = measured(frame := chosen("tem_app"))
    assert listed(result, frame, tmp_path, "--top", "50") == 2
    assert "not drawn at random" in " ".join(capsys.readouterr().err.split())
    model = rulemine.load(tmp_path / "model.json")
    for use in (lambda: model.score(frame), lambda: model.sql("duckdb", "t")):
        with pytest.raises(ValueError, match="not drawn at random"):
            use()


def test_arms_that_were_nearly_even_are_asked_about_beside_the_verdict():
    frame = with_outcome(people(shares=(0.58, 0.42)))
    large, small = frame["arm"].value_counts()
    assert f"{large} and {small} rows are no even split" in measured(frame).summary().headline
    assert "even split" not in measured(frame, accept=["uneven_split"]).summary().headline
    assert not codes(measured(with_outcome(people(shares=(0.2, 0.8)))))


def test_an_outcome_that_may_be_good_or_bad_is_not_judged(tmp_path, capsys):
    frame = with_outcome(people(3_000), np.where(people(3_000)["area"] == "east", 0.3, -0.15), name="calls")
    result = measured(frame, "calls")
    text = text_of(result) + cells_of(result)
    assert f"by {100 * gap(frame, 'calls'):.1f} points" in result.summary().headline
    assert not [word for word in ("worked", "better", "worse", "put off", "Start with") if word in text]
    assert (verdict(result)["worked"], verdict(result)["better"]) == (None, None)
    with refused("--goal"):
        measured(frame, "calls", value=10, contact_cost=1)
    today = frame.drop(columns="calls")
    assert listed(result, today, tmp_path, "--top", "50") == 2
    assert "--goal" in capsys.readouterr().err
    for goal, area in (("less", "west"), ("more", "east")):
        (folder := tmp_path / goal).mkdir()
        assert listed(result, today, folder, "--top", "50", "--goal", goal) == 0
        assert set(pd.read_csv(folder / "list.csv")["area"]) == {area}


def test_a_step_on_the_way_to_the_outcome_casts_no_doubt():
    frame = with_outcome(people(3_000), 0.3, name="entrou")
    frame["bought"] = frame["entrou"] & (frame.index % 3 == 0)
    result = measured(frame)
    assert verdict(result)["worked"] == "helped"
    assert "a step" in codes(result)["unbalanced"]


def stratified(effect, seed=0, rows=4_000):
    frame = people(rows, seed)
    is_east = frame["area"] == "east"
    is_treated = np.random.default_rng([seed, 2]).random(rows) < np.where(is_east, 0.2, 0.8)
    frame["arm"] = np.where(is_treated, "mail", "control")
    return with_outcome(frame, effect, np.where(is_east, 0.5, 0.1), seed=seed)


def test_arms_are_compared_within_their_strata():
    frame = stratified(0.1)
    within = sum(gap(rows) * len(rows) for _, rows in frame.groupby("area")) / len(frame)
    first = measured(frame, strata=["area"], exclude=["area"])
    for result in (first, compared(first, frame)):
        assert (verdict(result)["worked"], verdict(result)["effect"]) == ("helped", pytest.approx(within))
    plain = measured(frame)
    assert gap(frame) < 0 and verdict(plain)["worked"] is None
    assert all(way in codes(plain)["unbalanced"] for way in ("--strata", "--exclude", "--accept"))
    apart = pd.concat([frame, with_outcome(people(4_300)[4_000:].assign(area="isle", arm="mail"))])
    assert verdict(measured(apart, strata=["area"]))["effect"] == pytest.approx(within)


def test_strata_need_a_campaign_in_memory(tmp_path):
    stratified(0.1).to_parquet(tmp_path / "arms.parquet")
    with refused("--strata is done in memory"):
        measured(str(tmp_path), strata=["area"], sample=500)
    with refused("--strata says how"):
        mined(LONG, strata=["area"])


def by_store(effect, seed=0, stores=20, rows=2_000):
    random = np.random.default_rng([seed, 3])
    store = random.integers(stores, size=rows)
    arms = random.permutation(["control", "mail"] * (stores // 2))
    frame = people(rows, seed).assign(site=[f"S{each}" for each in store], arm=arms[store])
    return with_outcome(frame, effect, random.uniform(0.1, 0.4, stores)[store], seed=seed)


@pytest.mark.parametrize("options", [{}, {"exclude": ["site"]}])
def test_stores_that_were_drawn_whole_count_as_one_draw_each(options):
    frame = by_store(0.3, stores=40)
    first = measured(frame, **options)
    stores = frame.groupby(["arm", "site"])["bought"].mean().groupby("arm")
    error = (stores.var() / stores.size()).sum() ** 0.5
    for result in (first, compared(first, frame)):
        low, high = verdict(result)["interval"]
        assert (verdict(result)["worked"], verdict(result)["unit"]) == ("helped", "site")
        assert high - low > 2 * 1.9 * error


def test_an_engine_counts_the_draws_or_says_why_it_cannot(tmp_path):
    frame = by_store(0.2, stores=400).astype({"bought": int})
    frame.to_parquet(tmp_path / "arms.parquet")
    found = verdict(measured(str(tmp_path), sample=1_000))
    assert (found["unit"], found["effect"]) == ("site", pytest.approx(gap(frame)))
    by_store(0.2).to_parquet(tmp_path / "arms.parquet")
    with refused("drawn by 'site'.*--sample"):
        measured(str(tmp_path), sample=1_000)


def test_a_cut_off_is_no_draw_of_groups():
    frame = people().assign(points=lambda rows: rows.index * 7 % 40)
    frame = with_outcome(frame.assign(arm=np.where(frame["points"] < 20, "control", "mail")))
    assert verdict(measured(frame, exclude=["points"]))["worked"] is None


VERSIONS = ("control", *(f"v{number}" for number in range(8)))


def test_the_best_of_equal_versions_is_not_taken_at_its_word():
    buyers = dict(zip(VERSIONS, (100, 130, 135, 140, 140, 145, 145, 155, 160), strict=True))
    rows = [(arm, row < count) for arm, count in buyers.items() for row in range(500)]
    frame = pd.DataFrame(rows, columns=["arm", "bought"])
    result = measured(frame, holdout=0, value=100, contact_cost=8)
    # The versions differ by less than chance would make them, so each is worth their mean: 28.75% less 20%.
    assert verdict(result)["effect"] == pytest.approx(0.0875)
    assert result.report.model.form.nodes[0].scores[-1] == pytest.approx(0.0875)
    assert re.search(r"by about 8\.[78] points", result.summary().headline)
    assert "measured +12.0 pts" in text_of(result)
    assert document(result)["money"]["treat"] == "no one"


def results(frames, **options):
    return [measured(frame, **options).report for frame in frames]


@pytest.mark.slow
@pytest.mark.parametrize("stores", [10, 20, 100])
def test_no_effect_among_stores_is_claimed_about_1_time_in_20(stores):
    found = results((by_store(0, seed, stores) for seed in range(200)), exclude=["site"])
    claims = sum(each.experiment.is_random and each.experiment.worked != "unclear" for each in found)
    print(stores, claims, sum(not each.experiment.is_random for each in found))
    assert claims <= 15


@pytest.mark.slow
def test_no_effect_within_strata_is_claimed_about_1_time_in_20():
    found = results((stratified(0, seed, 1_000) for seed in range(200)), strata=["area"])
    print(sum(each.experiment.worked != "unclear" for each in found))
    assert sum(each.experiment.worked != "unclear" for each in found) <= 15


@pytest.mark.slow
def test_the_best_of_eight_equal_versions_is_valued_near_the_truth():
    frames = (with_outcome(people(4_500, seed, VERSIONS), 0.05, seed=seed) for seed in range(100))
    found = results(frames, value=100, contact_cost=5)
    print(
        np.mean([each.experiment.expected.rate for each in found]),
        np.mean([each.experiment.leader.benefit.rate for each in found]),
        sum(each.money.treat != "no one" for each in found),
        sum(not each.experiment.is_random or bool(each.experiment.uneven) for each in found),
    )
    assert np.mean([each.experiment.expected.rate for each in found]) == pytest.approx(0.05, abs=0.008)
    assert sum(each.money.treat != "no one" for each in found) <= 8


@pytest.mark.slow
def test_a_random_campaign_is_seldom_doubted():
    options, doubted = parse_options({"target": "bought", "treatment": "arm"}), 0
    for seed in range(500):
        random = np.random.default_rng([seed, 4])
        frame = with_outcome(people(1_000, seed, shares=[(0.5, 0.5), (0.1, 0.9)][seed % 2]), seed=seed)
        frame = frame.assign(zone=random.integers(300, size=1_000), spent=random.gamma(1, 50, 1_000).round())
        doubted += bool(split_source(MemorySource(read_grid(frame, options)), options).table.warnings)
    print(doubted)
    assert doubted <= 5
