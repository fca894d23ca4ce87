"""Tags, codes and words among numbers, from the report to scores, SQL and databases."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulemine
from rulemine.cli.main import run
from rulemine.core.model_file import load_model
from rulemine.scoring.statements import scoring_query
from rulemine.sql.dialects import DIALECTS
from tests.databases import MYSQL, SERVERS, database
from tests.engine_sources import ENGINES, stored
from tests.reports import codes, compared, document, mined

QUICK = {"max_rules": 6, "algorithm": "cart"}
TAGS = ["Golf", "Mini golf", "Ópera", "Chess", "Yoga"]
pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def members(rows=1_500, seed=0):
    """Golf, the code -7 and a long wait each raise the rate. The code -9 and "Mini golf" do not."""
    random = np.random.default_rng(seed)
    lists = [list(random.permutation(TAGS)[: random.integers(4)]) for _ in range(rows)]
    wait = np.where(random.random(rows) < 0.3, random.choice([-7, -9], rows), random.integers(0, 24, rows))
    is_keen = np.array(["Golf" in each for each in lists]) | (wait == -7) | (wait > 19)
    return pd.DataFrame(
        {
            "customer_id": [f"c{n}" for n in range(rows)],
            "likes": ["; ".join(each) or None for each in lists],
            "wait": np.where(random.random(rows) < 0.05, np.nan, wait),
            "income": np.where(random.random(rows) < 0.1, 999_999, random.integers(20, 90, rows) * 1_000),
            "bought": np.where(random.random(rows) < np.where(is_keen, 0.7, 0.1), "yes", "no"),
        }
    )


def has(frame, tag):
    return frame["likes"].fillna("").str.split("; ").map(lambda tags: tag in tags)


def scored(result, frame, **options):
    return rulemine.Model(result.report.model).score(frame, **options)


def used(result):
    return {each["name"] for each in document(result)["columns"] if each["used"]}


@pytest.fixture(scope="module")
def result():
    return mined(members(), **QUICK)


def test_a_tag_is_a_condition(result):
    [rule] = [each for each in document(result)["rules"] if each["text"] == "likes has Golf"]
    assert rule["all"]["rows"] == has(members(), "Golf").sum()
    assert result.report.model.format == 3


def test_a_code_lies_in_no_range(result):
    cases = pd.DataFrame({"likes": "Chess", "wait": [-7, -9, 0, 22], "income": 50_000})
    assert (scored(result, cases)["score"] > 0.5).tolist() == [True, False, False, True]
    [note] = [each.message for each in result.warnings if each.code == "special_codes"]
    assert "'-9', '-7', '999999', in 'wait', 'income'" in note
    assert all(each["text"].count("wait") <= 1 for each in document(result)["rules"])


def test_kinds_undo_both_and_hold_out_the_same_rows(result):
    plain = mined(members(), kind={"likes": "category", "wait": "number", "income": "number"}, **QUICK)
    assert used(plain) == {"likes", "wait", "income"}
    assert "special_codes" not in codes(plain)
    assert plain.report.model.record.overall == result.report.model.record.overall


@pytest.mark.parametrize(
    ("where", "meets"),
    [
        ("likes HAS 'golf' AND wait = -7", lambda f: has(f, "Golf") & (f["wait"] == -7)),
        ("likes NOT HAS 'Yoga' AND wait < 3", lambda f: ~has(f, "Yoga") & (f["wait"] < 3)),
        ("wait IS NULL OR income > 80000", lambda f: f["wait"].isna() | (f["income"] > 80_000)),
    ],
)
def test_a_filter_reads_the_cells_as_they_are(result, where, meets, tmp_path):
    frame = members()
    rulemine.Model(result.report.model).save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "today.csv", index=False)
    model, today, out = (str(tmp_path / name) for name in ("model.json", "today.csv", "out.csv"))
    run(["score", model, today, "--where", where, "--out", out])
    assert pd.read_csv(out)["customer_id"].tolist() == frame["customer_id"][meets(frame)].tolist()
    narrow = mined(frame, where=where, **QUICK)
    assert narrow.report.model.record.overall.all.rows == meets(frame).sum()
    assert scored(narrow, frame)["score"].notna().tolist() == meets(frame).tolist()


def test_a_tag_of_few_customers_is_not_stored(tmp_path):
    frame = members(400)
    frame.loc[:3, "likes"] = "Golf; Rehab"
    frame.loc[10:19, ["customer_id", "likes"]] = "c10", "Yoga; Parole"
    mined_ = mined(frame, **QUICK)
    rulemine.Model(mined_.report.model).save(tmp_path / "model.json")
    shared = (tmp_path / "model.json").read_text() + str(document(mined_))
    assert "likes has Golf" in shared
    assert "Rehab" not in shared
    assert "Parole" not in shared


@pytest.mark.parametrize("name", ["duckdb", "sqlite", *SERVERS, MYSQL])
def test_the_query_scores_as_score_does(name, tmp_path):
    frame = members().replace({"likes": {"Golf": "Éolf"}}, regex=True)
    found, later = mined(frame, **QUICK), frame[:300].copy()
    later["likes"] = later["likes"].str.upper().str.replace("; ", " ;")
    rulemine.Model(found.report.model).save(tmp_path / "model.json")
    engine = database(name)
    query = scoring_query(
        load_model(tmp_path / "model.json"), DIALECTS[name], engine.load(pa.Table.from_pandas(later))
    )
    expected = dict(zip(later["customer_id"], scored(found, frame[:300])["rule"], strict=True))
    assert {row["customer_id"]: row["rule"] for row in engine.run(query)} == expected
    assert scored(found, later)["rule"].tolist() == list(expected.values())


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_counts_as_memory_does(engine, result):
    frame = members(2_000, seed=1)
    source, table = stored(engine, pa.Table.from_pandas(frame))
    found = mined(source, table=table, sample=900, where="likes NOT HAS 'Yoga' AND wait <> -9", **QUICK)
    counted = {id: each.all.rows for id, each in found.report.model.record.rules.items()}
    assert counted == scored(found, frame)["rule"].value_counts().to_dict()
    assert {"likes has Golf", "wait is -7"} <= used(found)
    in_engine, in_memory = compared(result, source, table=table, sample=900), compared(result, frame)
    assert [each["all"] for each in document(in_engine)["rules"]] == [
        each["all"] for each in document(in_memory)["rules"]
    ]


def test_lists_in_parquet_and_told_separators(tmp_path):
    frame = members(500)
    frame.assign(likes=frame["likes"].str.split("; ")).to_parquet(tmp_path / "lists.parquet")
    assert "likes has Mini golf" in used(mined(str(tmp_path / "lists.parquet"), **QUICK))
    frame["likes"] = frame["likes"].str.replace("; ", "+")
    assert "likes" in used(mined(frame, **QUICK))
    assert "likes has Mini golf" in used(mined(frame, kind={"likes": "tags"}, **QUICK))


def test_parts_that_keep_their_place_are_no_tags():
    frame = members(300)
    frame["likes"] = np.resize([f"{town}, {state}" for town in "ABCD" for state in ("TX", "CA")], 300)
    assert "likes" in used(mined(frame, **QUICK))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*TAGS, "Golfing", "New"]), max_size=4), st.sampled_from([";", " ; ", "; "]))
def test_only_the_whole_tag_counts(result, tags, separator):
    case = pd.DataFrame({"likes": [separator.join(tags).lower()], "wait": 3, "income": 50_000})
    assert (scored(result, case)["score"][0] > 0.5) == ("Golf" in tags)


@pytest.mark.parametrize(("numbers", "kind"), [(40, "category"), (5_000, "number")])
def test_words_among_numbers_keep_their_pattern(numbers, kind):
    random = np.random.default_rng(0)
    word = random.choice(["Site", "Telefone", ""], 1_500, p=[0.4, 0.35, 0.25])
    bought = random.random(1_500) < np.select([word == "Site", word == "Telefone"], [0.6, 0.05], 0.3)
    store = np.where(word == "", random.integers(100, 100 + numbers, 1_500).astype(str), word)
    frame = pd.DataFrame({"loja": store, "bought": bought})
    found = mined(frame, **QUICK)
    assert document(found)["columns"][0]["kind"] == kind
    assert "stray_values" not in codes(found)
    means = scored(found, frame)["score"].groupby(word).mean()
    assert means[["Site", "Telefone"]].tolist() == pytest.approx([0.6, 0.05], abs=0.06)
