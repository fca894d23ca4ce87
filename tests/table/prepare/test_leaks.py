import numpy as np
import pytest

from rulemine.core.table import NumberColumn, TextColumn
from rulemine.core.target import Examples, Target
from rulemine.table.prepare.leaks import find_leaks
from tests.errors import refused
from tests.real_tables import real_table
from tests.reports import PLAIN, codes, document, mined, shoppers

FRAME = shoppers(1_000)
BOUGHT = (FRAME["bought"] == "yes").to_numpy()
NOISE = np.random.default_rng(1).random(len(FRAME))

LEAKS = {
    "by value": np.where(BOUGHT, "shipped", "none"),
    "by being blank": np.where(BOUGHT, NOISE * 100, np.nan),
    "by a cut": np.where(BOUGHT, 20 + NOISE, NOISE * 20),
    "by an interval": np.where(BOUGHT, 40 + NOISE * 20, np.where(NOISE < 0.5, NOISE * 80, 21 + NOISE * 80)),
    "by a code between others": np.where(BOUGHT, 2, np.where(NOISE < 0.5, 1, 3)),
    "but for a few rows": np.where(BOUGHT ^ (np.arange(len(FRAME)) < 2), "a", "b"),
}


def warned(result, code):
    return [warning.column for warning in result.warnings if warning.code == code]


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_left_out_and_the_rules_are_those_of_a_table_without_it(kind):
    result = mined(FRAME.assign(order=LEAKS[kind]), **PLAIN)
    report = document(result)
    assert warned(result, "leak") == ["order"]
    assert [(each["used"], each["reason"]) for each in report["columns"] if each["name"] == "order"] == [
        (False, "leak")
    ]
    assert report["rules"] == document(mined(FRAME, **PLAIN))["rules"]


def test_include_restores_a_leak_and_still_asks_about_it():
    result = mined(FRAME.assign(order=LEAKS["by value"]), include=["ORDER"], **PLAIN)
    assert document(result)["tree"]["root"] == "order"
    assert "leak" not in codes(result)
    assert warned(result, "dominant") == ["order"]


def test_a_small_table_is_screened_unless_luck_could_explain_the_match():
    leaky = FRAME.assign(order=LEAKS["by value"])
    assert "leak" in codes(mined(leaky[:60], **PLAIN))
    assert not {"leak", "dominant"} & codes(mined(leaky[:20], **PLAIN))


def test_a_table_of_only_a_leak_says_how_to_keep_it():
    with refused("--include"):
        mined(FRAME.assign(order=LEAKS["by value"])[["order", "bought"]])


def test_a_column_that_is_right_on_95_in_100_is_kept_with_a_question():
    result = mined(FRAME.assign(call=np.where(BOUGHT ^ (NOISE < 0.05), "long", "short")), **PLAIN)
    assert warned(result, "dominant") == ["call"]
    assert "leak" not in codes(result)


def test_many_values_and_a_rare_outcome_are_not_a_leak():
    outcome = np.zeros(20_000, dtype=int)
    outcome[np.arange(12) * 1_500] = 1
    column = TextColumn("street", np.arange(20_000) // 5, tuple(map(str, range(4_000))))
    assert find_leaks(Examples((column,), Target("y", ("no", "yes"), 1), outcome)) == []


def test_a_large_pure_group_is_questioned():
    result = mined(FRAME.assign(receipt=np.where(BOUGHT & (NOISE < 0.5), "sent", "unknown")), **PLAIN)
    assert warned(result, "pure_group") == ["receipt"]


@pytest.mark.parametrize(
    ("name", "target", "dominant"), [("bank", "y", ["duration"]), ("telco", "Churn", [])]
)
def test_call_duration_dominates_and_a_contract_does_not(name, target, dominant):
    assert warned(mined(real_table(name), target, **PLAIN), "dominant") == dominant


def test_a_column_that_gives_away_only_the_positive_class_of_three_is_a_leak():
    frame = FRAME.assign(bought=np.where(BOUGHT, "yes", np.where(NOISE < 0.5, "no", "later")))
    frame["order"] = LEAKS["by value"]
    assert warned(mined(frame, positive="yes", **PLAIN), "leak") == ["order"]
    assert warned(mined(frame, **PLAIN), "leak") == []


@pytest.mark.parametrize("as_text", [True, False])
def test_a_leak_with_thousands_of_values_is_found(as_text):
    random = np.random.default_rng(0)
    codes, outcome_of_code = random.integers(0, 3000, 60_000), random.integers(0, 2, 3000)
    labels = tuple(f"c{code:04}" for code in range(3000))
    column = TextColumn("code", codes, labels) if as_text else NumberColumn("code", codes.astype(float))
    target = Target("y", ("no", "yes"), 1)
    assert find_leaks(Examples((column,), target, outcome_of_code[codes])) == ["code"]
    assert find_leaks(Examples((column,), target, random.integers(0, 2, 60_000))) == []
