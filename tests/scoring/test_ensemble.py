"""The ensemble that a model keeps, on synthetic customers whose true chances are known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import spearmanr

import rulemine
from rulemine.cli.main import rulemine as cli
from rulemine.core.ensemble import EnsembleScorer
from rulemine.core.options import parse_options
from rulemine.learn.fitting import fit
from rulemine.scoring import typed_chunks
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources import chunks, parquet_stream
from rulemine.table.sources.memory import MemorySource

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def customers(rows, seed):
    """The table, and each row's true log-odds."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer_id": [f"c{seed}-{row}" for row in range(rows)],
            "plan": random.choice(["basic", "plus"], rows),
            "calls": random.normal(size=rows).round(2),
            "rating": random.choice(["low", "medium", "high"], rows),
            "gender": random.choice(["female", "male"], rows),
            "town": random.choice([f"town {each}" for each in "abcdef"], rows),
        }
    )
    odds = 3 * (frame["plan"] == "basic") + frame["calls"] + 0.8 * (frame["gender"] == "male") - 2.5
    odds += frame["rating"].map({"low": 0.5, "medium": 0, "high": -0.5})
    frame["calls"] = frame["calls"].mask(random.random(rows) < 0.05)
    return frame.assign(left=np.where(random.logistic(size=rows) < odds, "yes", "no")), odds


PAST, _ = customers(2_000, 0)
TODAY, ODDS = customers(1_000, 1)
TODAY = TODAY.drop(columns="left")


@pytest.fixture(scope="module")
def model():
    return rulemine.mine(PAST, "left", max_rules=2).model


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def edited(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))
    return rulemine.load(path)


def learned(target, **given):
    frame = PAST.assign(amount=1e4 + 300 * PAST["calls"].fillna(0) + 500 * (PAST["rating"] == "low"))[:900]
    frame = frame.assign(tier=pd.cut(frame["amount"], 3, labels=["a", "b", "c"]).astype(str))
    options = parse_options(
        {"target": target, "exclude": {"amount", "tier"} - {target}, "prune": "none", "max_depth": 2, **given}
    )
    examples = split_source(MemorySource(read_grid(frame, options)), options, to_check=False).learning
    return examples, fit(examples, options)


@pytest.mark.parametrize("target", ["left", "amount", "tier"])
@pytest.mark.parametrize("bands", [None, "calls=-1,0,0.5"])
def test_the_kept_ensemble_scores_as_the_trained_one(target, bands):
    examples, fitted = learned(target, bands=bands)
    kept = EnsembleScorer(fitted.kept_ensemble((), train=True)).scores(examples.by_name)
    trained = fitted.ensemble_scores(examples.by_name, len(examples))
    assert kept == pytest.approx(trained.clip(examples.outcome.min(), examples.outcome.max()), rel=1e-3)


def test_a_list_is_the_same_when_only_its_candidates_are_typed(model, monkeypatch):
    whole = model.contacts(TODAY.astype(str), top=100)
    monkeypatch.setattr(typed_chunks, "_ROWS_OF_EVIDENCE", 50)
    assert model.contacts(TODAY.astype(str), top=100).equals(whole)


def test_barred_columns_are_averaged_out():
    examples, fitted = learned("amount")
    columns, rows = examples.by_name, len(examples)
    kept = fitted.kept_ensemble(["rating", "gender"], train=True)
    pairs = columns["rating"].codes * 2 + columns["gender"].codes
    expected = sum(
        count
        / rows
        * fitted.ensemble_scores(
            columns | {name: columns[name].take(np.full(rows, row)) for name in ("rating", "gender")}, rows
        )
        for row, count in zip(*np.unique(pairs, return_index=True, return_counts=True)[1:], strict=True)
    )
    assert EnsembleScorer(kept).scores(columns) == pytest.approx(expected, abs=1)
    assert {"rating", "gender"}.isdisjoint(each.column for each in kept.columns)


def test_a_score_stays_on_the_outcomes_scale():
    answers = (2 * PAST["calls"].fillna(0) + 7).clip(0, 10).round()
    model = rulemine.grow(PAST.assign(answer=answers), "answer", kind={"answer": "nps"})
    assert 95 < model.score(TODAY, rank_by="ensemble")["score"].abs().max() <= 100


def test_a_sensitive_column_counts_only_if_included_or_in_a_rule(model):
    def gap(model):
        men, women = (
            model.score(TODAY.assign(gender=each), rank_by="ensemble") for each in ("male", "female")
        )
        return (men["score"] - women["score"]).abs().mean()

    assert gap(model) == 0
    assert gap(rulemine.grow(PAST, "left", max_rules=2, include="gender")) > 0.05
    assert gap(rulemine.mine(PAST, "left", max_rules=2, split_first="gender").model) > 0.05


def test_a_list_keeps_its_scores_and_takes_the_best_of_a_rule_first(model, saved):
    older = edited(saved, lambda document: document.pop("ensemble"))
    ours, by_lot = (each.contacts(TODAY, top=100) for each in (model, older))
    assert (
        ours[["rank", "rule", "score"]].to_numpy().tolist()
        == by_lot[["rank", "rule", "score"]].to_numpy().tolist()
    )
    assert ODDS[ours.index].mean() > ODDS[by_lot.index].mean() + 1
    pd.testing.assert_frame_equal(model.score(TODAY), older.score(TODAY))
    pd.testing.assert_frame_equal(ours[TODAY.columns], TODAY.loc[ours.index])
    for poorer in (TODAY.drop(columns="calls"), TODAY.assign(calls=TODAY["town"])):
        pd.testing.assert_frame_equal(model.contacts(poorer, top=100), older.contacts(poorer, top=100))
    with pytest.raises(rulemine.InputError, match="no ensemble"):
        older.score(TODAY, rank_by="ensemble")


def test_a_list_warns_when_its_ties_fall_to_lot(model, saved, tmp_path):
    model.contacts(TODAY, top=100, fail_on="ties_by_lot")
    with pytest.warns(rulemine.RulemineWarning, match="random order.*lacks 'calls'.*ties_by_lot"):
        model.contacts(TODAY.drop(columns="calls"), top=100)
    with pytest.warns(rulemine.RulemineWarning, match="random order.*'calls'.*ties_by_lot"):
        model.contacts(TODAY.assign(calls=TODAY["town"]), top=100)
    TODAY.drop(columns="calls").to_csv(today := tmp_path / "today.csv", index=False)
    line = ["score", saved, today, "--top", 100, "--out", tmp_path / "calls.csv"]
    output = CliRunner().invoke(cli, list(map(str, line)), catch_exceptions=False).output
    assert "Warning (ties_by_lot)" in output
    assert "likeliest first" not in output


def test_a_column_that_fails_in_a_later_chunk_leaves_the_whole_list_to_lot(model, saved, monkeypatch):
    monkeypatch.setattr(parquet_stream, "_BATCH_ROWS", 250)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 1_000)
    today, calls = saved.with_name("today.parquet"), TODAY["calls"].astype("string")
    TODAY.assign(calls=calls.where(TODAY.index < 750, TODAY["town"])).to_parquet(today)
    older = edited(saved, lambda document: document.pop("ensemble"))
    with pytest.warns(rulemine.RulemineWarning, match="ties_by_lot"):
        listed = model.contacts(today, top=100, control=0.1)
    pd.testing.assert_frame_equal(listed, older.contacts(today, top=100, control=0.1))


def test_ranking_by_the_ensemble_keeps_the_rule_as_the_reason(model):
    scored, plain = model.score(TODAY, rank_by="ensemble"), model.score(TODAY)
    assert spearmanr(scored["score"], ODDS)[0] > 0.93 > spearmanr(plain["score"], ODDS)[0]
    assert scored["rule"].equals(plain["rule"])
    assert scored["prediction"].eq("yes").tolist() == (scored["p_yes"] > 0.5).tolist()
    listed = model.contacts(TODAY, top=600, control=0.2, rank_by="ensemble")
    # The last few may give way to reserves, so that the control group is exactly its share.
    best = scored["score"].nlargest(600).tolist()
    assert listed["score"].tolist()[:500] == best[:500]
    assert listed["score"].tolist() == pytest.approx(best, rel=0.2)
    assert listed["reason"].tolist() == ("plan is " + listed["plan"]).tolist()
    with pytest.raises(rulemine.InputError, match="lacks 'calls'"):
        model.score(TODAY.drop(columns="calls"), rank_by="ensemble")
    with pytest.raises(rulemine.InputError, match="no SQL"):
        model.sql("duckdb", "t", rank_by="ensemble")


@pytest.mark.parametrize("rank_by", ["rules", "ensemble"])
def test_the_control_group_is_spread_at_random_over_the_ranks(model, rank_by):
    lists = [model.contacts(TODAY, top=400, control=0.2, rank_by=rank_by, seed=seed) for seed in range(5)]
    ranks = [each["rank"][each["group"] == "control"] for each in lists]
    # The mean of 400 ranks drawn evenly from 1 to 400 has a standard error under 6.
    assert pd.concat(ranks).mean() == pytest.approx(200, abs=18)
    assert all(each.diff().nunique() > 8 for each in ranks)


def test_parts_filters_and_parquet_through_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rulemine.mine(PAST, "left", by="plan", where="rating <> 'high'", max_rules=2, formats="csv").write(
        "parts"
    )
    TODAY.to_parquet("today.parquet")
    line = "score parts today.parquet --rank-by ensemble --out scored.csv"
    CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    scores, inside = pd.read_csv("scored.csv")["score"], TODAY["rating"] != "high"
    assert scores.notna().equals(inside)
    assert spearmanr(scores[inside], ODDS[inside])[0] > 0.85


def test_a_campaigns_model_is_ranked_by_its_rules_only():
    arms = np.where(PAST.index % 2, "mail", "none")
    model = rulemine.grow(PAST.assign(arm=arms)[:600], "left", treatment="arm")
    with pytest.raises(rulemine.InputError, match="campaign"):
        model.contacts(TODAY, top=5, rank_by="ensemble")


def test_the_file_stays_format_1_and_names_no_customer(saved):
    assert json.loads(saved.read_bytes())["format"] == 1
    assert "c0-" not in saved.read_text("utf-8")


@pytest.mark.parametrize(
    "damage",
    [
        lambda kept: kept["trees"][0]["columns"].__setitem__(0, 99),
        lambda kept: kept["trees"][0]["left"].__setitem__(0, "-1"),
        lambda kept: kept["trees"][1]["leaves"][0].pop(),
        lambda kept: kept["columns"][0]["cuts"].reverse(),
        lambda kept: kept["columns"][0].update(column="left"),
        lambda kept: kept["columns"][1].update(other=10**9),
        lambda kept: kept.update(link="identity"),
        lambda kept: kept.update(start=[1e300]),
        lambda kept: kept.update(trees=[]),
    ],
)
def test_a_damaged_ensemble_is_refused(saved, damage):
    with pytest.raises(rulemine.InputError, match="damaged"):
        edited(saved, lambda document: damage(document["ensemble"]))


def test_a_list_remembers_the_models_key(model):
    with pytest.warns(rulemine.RulemineWarning, match="repeated_ids"):
        listed = model.contacts(pd.concat([TODAY] * 4), top=120, control=0.2)
    assert listed["customer_id"].nunique() == len(listed) == 120


def test_a_condition_may_name_a_value_that_this_table_lacks(model):
    with pytest.warns(rulemine.RulemineWarning, match="'town z', which neither"):
        listed = model.contacts(TODAY, control=0, where="town NOT IN ('town a', 'town z')")
    assert len(listed) == (TODAY["town"] != "town a").sum()
    with pytest.raises(rulemine.InputError, match="Did you mean 'plus'"):
        model.contacts(TODAY, top=5, where="plan = 'pluss'")


def test_the_report_says_what_the_ensemble_would_add_to_the_default_list(tmp_path):
    def table(rows, seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(rows, 5)).round(2), columns=list("abcde"))
        return frame.assign(left=np.where(random.logistic(size=rows) < frame.sum(axis=1) - 3, "yes", "no"))

    rulemine.mine(table(20_000, 0), "left", max_rules=6, formats="html").write(tmp_path)
    page = " ".join((tmp_path / "report.html").read_text("utf-8").split())
    said = re.search(r"list ranked by it, the top tenth .*? (\d+)% .*? against (\d+)%", page)
    for_managers, appendix = page.split('id="appendix"')
    assert "--rank-by" not in for_managers
    assert "rulemine score --rank-by ensemble" in re.sub("<.*?>", "", appendix)
    later = table(20_000, 1)
    hits = later["left"] == "yes"
    for figure, rank_by in zip(said.groups(), ("ensemble", "rules"), strict=True):
        listed = rulemine.load(tmp_path).contacts(later.drop(columns="left"), top=2000, rank_by=rank_by)
        assert int(figure) == pytest.approx(100 * hits[listed.index].sum() / hits.sum(), abs=2.5)


@pytest.mark.parametrize("calls", [np.nan, TODAY["calls"] * 1000])
def test_a_list_warns_when_a_column_that_only_the_ensemble_reads_has_changed(model, calls):
    model.contacts(TODAY, top=100, fail_on="ties_in_doubt")
    with pytest.warns(rulemine.RulemineWarning, match="'calls'.*ties_in_doubt"):
        model.contacts(TODAY.assign(calls=calls), top=100, fail_on=["drift", "more_blanks"])


def test_only_many_unseen_values_put_the_ties_in_doubt(model):
    rating = TODAY["rating"].mask(TODAY.index < 10, "top")
    model.contacts(TODAY.assign(rating=rating), top=100, fail_on="ties_in_doubt")
    with pytest.raises(rulemine.InputError, match="'rating'"):
        model.contacts(TODAY.assign(rating="very " + rating), top=100, fail_on="ties_in_doubt")
