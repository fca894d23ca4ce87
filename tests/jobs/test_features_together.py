"""Fills, codes, tags, labels and dates: reports, scores, SQL and engines agree with a recount."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import rulemine

ROWS = 900
RANDOM = np.random.default_rng(3)
LUCK, IS_BLANK, IS_ODD = RANDOM.random(ROWS), RANDOM.random(ROWS) < 0.2, RANDOM.random(ROWS) < 0.25
QUICK = {"max_rules": 3, "algorithm": "cart", "quiet": True}
pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def outcome(is_keen):
    return np.where(np.where(is_keen, 0.8, 0.1) > LUCK, "yes", "no")


def assert_all_agree(result, frame, is_keen):
    """The best rule has just the keen rows in the report, in the scores and in SQL."""
    best = result.rules.loc[result.rules["confidence"].idxmax()]
    assert best["rows"] == is_keen.sum()
    assert list(result.model.score(frame)["rule"] == best["id"]) == list(is_keen)
    with duckdb.connect() as database:
        database.register("t", frame)
        assert list(database.sql(result.model.sql("duckdb", "t")).df()["rule"] == best["id"]) == list(is_keen)


INCOME = np.where(IS_BLANK, np.nan, np.where(IS_ODD, -7, RANDOM.integers(10, 90, ROWS)))
LIKES = ["; ".join(RANDOM.permutation(["Golf", "Chess", "Yoga", "Jazz"])[:2]) for _ in range(ROWS)]
LIKES = pd.Series(LIKES).mask(IS_BLANK)


@pytest.mark.parametrize("in_engine", [False, True])
@pytest.mark.parametrize(
    ("cells", "fill", "is_keen"),
    [
        (INCOME, 0, IS_BLANK),
        (INCOME, 0, INCOME == -7),
        (INCOME, -7, IS_BLANK | IS_ODD),
        (LIKES, "Golf", LIKES.fillna("Golf").str.contains("Golf").to_numpy()),
    ],
)
def test_a_fill_keeps_codes_and_tags_as_the_report_had_them(tmp_path, cells, fill, is_keen, in_engine):
    frame = pd.DataFrame({"x": cells, "y": outcome(is_keen)})
    frame.to_parquet(tmp_path / "part.parquet")
    source, options = (tmp_path, {"sample": 500}) if in_engine else (frame, {})
    result = rulemine.mine(
        source, "y", fill={"x": fill}, include=["x"], **options, **QUICK | {"max_rules": 2}
    )
    if is_keen is IS_BLANK:
        # One cut parts the fill from the amounts, and the codes may go either way.
        counts = result.model.score(frame)["rule"].value_counts()
        assert dict(counts) == dict(result.rules.set_index("id")["rows"])
    else:
        assert_all_agree(result, frame, is_keen)


def test_a_fill_may_name_a_labelled_value_by_its_code(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    is_basic = IS_BLANK | IS_ODD
    frame = pd.DataFrame({"plan": np.where(IS_BLANK, np.nan, 2 - IS_ODD), "y": outcome(is_basic)})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"plan": {1: "Basic", 2: "Pro"}})
    result = rulemine.mine(tmp_path / "t.sav", "y", fill={"plan": 1}, include=["plan"], **QUICK)
    assert not result.rules["text"].str.contains("1").any()
    assert_all_agree(result, frame, is_basic)


def test_no_warning_gives_the_count_of_a_sample(tmp_path):
    stage = np.where(IS_ODD, "Proposal", np.where(LUCK < 0.4, "Won", "Lost"))
    pd.DataFrame({"x": INCOME, "stage": stage}).to_parquet(tmp_path / "part.parquet")
    warned = {
        each["code"]: each["message"]
        for each in rulemine.mine(tmp_path, "stage", sample=300, **QUICK).warnings
    }
    assert str(IS_ODD.sum()) in warned["skipped_rows"]
    assert not any(map(str.isdigit, warned["open_outcomes"]))


@pytest.mark.parametrize("form", ["%b-%y", "%b/%y", "%B '%y"])
def test_months_with_short_years_are_dates(form):
    months = pd.date_range("2022-01-01", periods=30, freq="MS")[RANDOM.integers(30, size=ROWS)]
    is_old = months < "2023-01-01"
    frame = pd.DataFrame({"seen": months.strftime(form), "y": outcome(is_old)})
    result = rulemine.mine(frame, "y", **QUICK | {"max_rules": 2})
    assert result.rules["text"].str.contains("days before").all()
    # One month alone could be a day, but the model knows the column.
    assert set(result.model.score(frame[months == "2022-03-01"], as_of="2024-06-01")["score"] > 0.5) == {True}
    assert set(result.rules["rows"]) == {is_old.sum(), (~is_old).sum()}


def test_days_of_months_are_not_years():
    days = pd.date_range("2022-01-01", periods=360)[RANDOM.integers(360, size=ROWS)]
    frame = pd.DataFrame({"seen": days.strftime("%b-%d"), "x": INCOME, "y": outcome(IS_ODD)})
    assert "unread_values" in {each["code"] for each in rulemine.mine(frame, "y", **QUICK).warnings}


@pytest.mark.parametrize("options", [{}, {"sample": 200}])
def test_a_comparison_says_that_old_dates_were_accepted(tmp_path, options):
    days = pd.Timestamp("2024-06-30") - pd.to_timedelta((LUCK * 1e4 % 400).round(), "D")
    frame = pd.DataFrame({"seen": days, "y": outcome(days < "2023-10-01")})
    frame[days < "2024-01-01"].to_parquet(tmp_path / "part.parquet")
    model = rulemine.mine(frame, "y", as_of="latest", **QUICK).model
    warned = rulemine.compare(model, tmp_path, accept="old_dates", quiet=True, **options).warnings
    assert [each["code"] for each in warned].count("old_dates") == 1


@pytest.mark.parametrize(
    ("at", "rows"),
    [
        ("likes HAS 'golf'", LIKES.str.contains("Golf", na=False)),
        ("likes NOT HAS 'Golf'", ~LIKES.str.contains("Golf", na=False)),
        ("income = -7", INCOME == -7),
    ],
)
def test_an_edit_names_its_node_by_a_tag_or_a_code(at, rows):
    frame = pd.DataFrame({"likes": LIKES, "income": INCOME, "y": outcome(INCOME > 50)})
    result = rulemine.mine(frame, "y", edit=[{"at": at, "stop": True}], **QUICK)
    assert "unused_edit" not in {each["code"] for each in result.warnings}
    assert rows.sum() in set(result.rules["rows"])
