import numpy as np
import pandas as pd
import pytest

from rulemine.core.options import parse_options
from rulemine.table.columns.profiling import describe, profile
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource
from tests.errors import refused
from tests.real_tables import MARKETING, real_table

ROWS = 600
RANDOM = np.random.default_rng(0)


def prepared(source, **given):
    options = parse_options({"target": "y", **given})
    return split_source(MemorySource(read_grid(source, options)), options, to_check=False)


def codes(result):
    return [warning.code for warning in result.table.warnings]


def with_target(outcomes, **columns):
    return pd.DataFrame({"x": np.arange(len(outcomes)) % 2, **columns, "y": outcomes})


def reasons(result):
    return {each.name: each.reason for each in result.table.profiles if each.reason not in (None, "target")}


COLUMNS = [
    ("who", [f"C-{n}" for n in range(ROWS)], "id"),
    ("who", [f"{n * 7:06}" for n in range(ROWS)], "id"),
    ("n", RANDOM.permutation(ROWS) + 1000, "id"),
    ("CustomerId", RANDOM.choice(10**7, ROWS, replace=False), "id"),
    ("cod_cliente", RANDOM.choice(10**7, ROWS, replace=False), "id"),
    ("Unnamed: 0", np.sort(RANDOM.choice(10**5, ROWS, replace=False)), "id"),
    ("mobile", 5511900000000 + RANDOM.choice(10**8, ROWS, replace=False), "id"),
    ("note", [f"called us about the bill number {n % 400}" for n in range(ROWS)], "free text"),
    ("country", ["BR"] * ROWS, "constant"),
    ("rate", [1.5] * ROWS, "constant"),
    ("fax", [None] * ROWS, "empty"),
    ("earnings", RANDOM.choice(200_000, ROWS, replace=False), None),
    ("income", RANDOM.permutation(ROWS) + 1000, None),
    ("reading", RANDOM.normal(size=ROWS), None),
    ("paid", RANDOM.choice(10**7, ROWS, replace=False), None),
    ("store_id", RANDOM.integers(40, size=ROWS), None),
    ("num_contact", RANDOM.integers(40, size=ROWS), None),
    ("town", [f"town {n % 400}" for n in range(ROWS)], None),
    ("day", pd.date_range("2020-01-01", periods=ROWS), None),
    ("ticked", ["x", None] * (ROWS // 2), None),
]


@pytest.mark.parametrize(("name", "cells", "reason"), COLUMNS, ids=[each[0] for each in COLUMNS])
def test_which_columns_are_left_out(name, cells, reason):
    result = prepared(with_target(["a", "b", "b"] * (ROWS // 3), **{name: cells}))
    assert reasons(result) == ({name: reason} if reason else {})
    assert (name in result.learning.by_name) == (reason is None)
    assert codes(result) == ["doubtful_kind"] * (name == "store_id")


def test_a_tiny_table_keeps_its_columns():
    assert reasons(prepared(with_target(list("aabb"), size=[1, 2, 3, 4], shape=list("pqrs")))) == {}


def test_include_exclude_and_id():
    frame = with_target(["a", "b"] * 20, who=[f"c{n}" for n in range(40)], n=range(40), shop=["p", "q"] * 20)
    result = prepared(frame, include=["WHO", "n"], exclude="x", id="shop")
    assert reasons(result) == {"x": "excluded", "shop": "id"}
    assert [column.kind for column in result.learning.columns] == ["category", "number"]


def test_an_id_that_repeats_is_still_an_id_and_is_warned_of():
    result = prepared(with_target(["a", "b"] * 45, order_id=range(90), customer_id=list(range(30)) * 3))
    assert reasons(result) == {"order_id": "id", "customer_id": "id"}
    (warning,) = result.table.warnings
    assert (warning.code, warning.column, warning.values["count"]) == ("repeated_ids", "customer_id", 60)


def test_namesakes_are_not_repeated_ids():
    assert codes(prepared(with_target(["a", "b"] * 20, name=[f"Ana {n % 39}" for n in range(40)]))) == []


@pytest.mark.parametrize(
    ("outcomes", "given", "positive"),
    [
        (["Yes", "yes ", "Yes", "No"], None, "Yes"),
        (["Sim", "Sim", "Não"], None, "Sim"),
        (["S", "S", "N"], None, "S"),
        (["S", "S", "M"], None, "M"),
        ([True, True, False], None, "True"),
        ([1.0, 1.0, 0.0], None, "1"),
        ([1, 1, 2], None, "2"),
        (["stayed", "stayed", "left"], None, "left"),
        (["a", "b", "c"], None, None),
        (["a", "b", "c"], " B", "b"),
        ([1, 0, 0], "0.0", "0"),
        ([True, False], "FALSE", "False"),
        ([True, False], 1, "True"),
        ([1, 0], True, "1"),
    ],
)
def test_the_positive_class(outcomes, given, positive):
    target = prepared(with_target(outcomes), positive=given).learning.target
    assert (None if target.positive is None else target.classes[target.positive]) == positive


@pytest.mark.parametrize(
    ("outcomes", "kind", "classes", "warnings"),
    [
        ([10, 2, 1, 2], None, ("1", "2", "10"), ["target_kind"]),
        ([10, 2, 1, 2], "y=class", ("1", "10", "2"), []),
        ([10, 2, 1, 2], "Y=number", (), []),
        ([0.5, 1.5], None, ("0.5", "1.5"), []),
        ([0.5, 1.5, 2], None, (), []),
        (list(range(11)), None, (), []),
    ],
)
def test_a_target_of_numbers(outcomes, kind, classes, warnings):
    result = prepared(with_target(outcomes), kind=kind)
    assert (result.learning.target.classes, codes(result)) == (classes, warnings)
    outcome = result.learning.outcome
    assert ([float(classes[place]) for place in outcome] if classes else list(outcome)) == outcomes


def test_rows_without_an_outcome_or_a_weight_are_skipped_and_counted():
    frame = with_target(
        ["yes", None, "no", "NA", "no", " "], n=[1, 99, 2, 99, 99, 99], w=[2, 1, 0.5, 1, None, 1]
    )
    result = prepared(frame, weight="W")
    assert (result.table.skipped, codes(result), reasons(result)["w"]) == (4, ["skipped_rows"], "weight")
    assert (list(result.learning.outcome), list(result.learning.weights)) == ([1, 0], [2, 0.5])
    described = {
        "name": "n",
        "kind": "number",
        "missing": 0,
        "min": 1,
        "max": 2,
        "used": True,
        "reason": None,
    }
    assert describe(result.table.profiles[1]) == described


def test_na_among_regions_is_an_outcome():
    assert prepared(with_target(["EU", "NA", "SA"])).learning.target.classes == ("EU", "NA", "SA")


@pytest.mark.parametrize(
    ("frame", "given", "message"),
    [
        (with_target(["a", "b"]), {"target": None}, "--target"),
        (with_target(["a", "b"], churn=1), {"target": "chrun"}, "Did you mean 'churn'"),
        (with_target(["a", "b"]), {"exclude": "z"}, "--exclude"),
        (with_target(["a", "b"]), {"exclude": "x", "include": "X"}, "both"),
        (with_target(["a", "A", None]), {}, "only one value"),
        (with_target([1, 1]), {}, "only one value, '1'"),
        (with_target([None, " "]), {}, "blank in every row"),
        (with_target([f"c{n}" for n in range(20)]), {}, "looks like an id"),
        (with_target([f"c{n % 101}" for n in range(303)]), {}, "101 different values"),
        (with_target(["2024-01-01", "2024-01-02"]), {}, "holds dates"),
        (with_target(["a", "b"]), {"positive": "c"}, "no value 'c'"),
        (with_target([0.1, 0.2, 0.3]), {"positive": "1"}, "is a number"),
        (with_target(["a", "b"], k=1), {"exclude": "x"}, r"'x' \(excluded\), 'k' \(constant\)"),
        (pd.DataFrame({"y": ["a", "b"]}), {}, "no column but the target"),
        (with_target(["a", "b"], w=[1, -2]), {"weight": "w"}, "holds -2"),
        (with_target(["a", "b"], w=["1", "heavy"]), {"weight": "w"}, "'heavy'"),
        (with_target(["a", "b"] * 20, w=[*range(39), "heavy"]), {"weight": "w"}, "'heavy'"),
        (with_target(["a", "b"], w=0), {"weight": "w"}, "0 in every row"),
        (with_target(["a", "b"], w=None), {"weight": "w"}, "blank in every row"),
        (with_target([0, 1]), {"weight": "y"}, "both the target and the weight"),
    ],
)
def test_unusable_input_gets_one_clear_line(frame, given, message):
    with refused(message):
        prepared(frame, **given)


@pytest.mark.parametrize(
    ("outcomes", "text"),
    [
        (["no", "yes"], ",no,yes\nno,0,1\nyes,2.5,0\n"),
        (["no", "yes"], "true \\ predicted;YES;NO\nYes;;2,5\nNo;1;\n"),
        ([0, 1], ",0,1\n0,0,1\n1,2.5,0\n"),
        ([0, 1], "actual,1.0,0.0\n1,0,2.5\n0,1,0\n"),
    ],
)
def test_costs_run_true_classes_down(saved, outcomes, text):
    assert prepared(with_target(outcomes), costs=saved(text)).learning.target.costs == ((0, 1), (2.5, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",no,maybe\nno,0,1\nyes,2,0\n", "header.*'maybe'"),
        (",no,yes\nno,0,1\n", "first column"),
        ("no,yes\n0,1\n2,0\n", "first column"),
        (",no,yes\nno,0,-1\nyes,2,0\n", "0 or more"),
        (",no,yes\nno,0,\nyes,2,0\n", "0 or more"),
        (",no,yes\nno,free,1\nyes,2,0\n", "must be a number"),
        (",no,yes\nno,0,0\nyes,0,0\n", "no mistake"),
        ("", "empty"),
    ],
)
def test_a_bad_costs_file(saved, text, message):
    with refused(f"--costs: .*{message}"):
        prepared(with_target(["no", "yes"]), costs=saved(text))


def test_a_profile_agrees_with_pandas(read):
    frame = pd.DataFrame(
        {"n": RANDOM.choice([np.nan, *range(50)], 500), "c": RANDOM.choice(["a", "b", None], 500)}
    )
    numbers, text = map(profile, read(frame).columns.values())
    assert (numbers.missing, numbers.distinct, numbers.whole) == (
        frame.n.isna().sum(),
        frame.n.nunique(),
        True,
    )
    bands = pd.cut(frame.n, [-np.inf, *numbers.cuts, np.inf]).value_counts(sort=False)
    assert (len(numbers.cuts), list(numbers.between_cuts)) == (9, list(bands))
    assert (text.missing, text.values) == (frame.c.isna().sum(), frame.c.value_counts().to_dict())


def test_no_id_and_no_excluded_value_reaches_a_profile():
    frame = with_target(
        ["a", "b"] * 20, customer_id=range(40), mail=[f"m{n}@x" for n in range(40)], faith=["p", "q"] * 20
    )
    assert all(
        not each.values and each.low is None for each in prepared(frame, exclude="faith").table.profiles[1:4]
    )


@pytest.mark.parametrize(
    ("name", "rows", "rate", "left_out"),
    [
        ("bank", 45_211, 0.117, {"duration"}),
        ("telco", 7_043, 0.265, {"customerID"}),
        ("shoppers", 12_330, 0.155, set()),
        ("campaign", 2_240, 0.149, {"ID", "Z_CostContact", "Z_Revenue"}),
        ("hillstrom", 64_000, 0.147, {"conversion", "spend"}),
        ("coupon", 12_684, 0.568, {"toCoupon_GEQ5min"}),
    ],
)
def test_real_tables(name, rows, rate, left_out):
    result = prepared(real_table(name), **MARKETING[name])
    # About a tenth of the campaign's customers stand in it twice, under another ID.
    examples, warned = result.learning, ["repeated_rows"] * (name == "campaign")
    # The bank writes -1 days for a customer whom it never called.
    warned += ["special_codes"] * (name == "bank")
    assert (len(examples), set(reasons(result)), codes(result)) == (rows, left_out, warned)
    assert np.mean(examples.outcome == examples.target.positive) == pytest.approx(rate, abs=0.0005)
    frame = pd.read_csv(real_table(name), sep={"bank": ";", "campaign": "\t"}.get(name, ","))
    for column in examples.columns:
        if column.kind == "number" and column.days_before is None:
            cells = pd.to_numeric(frame[column.name], errors="coerce")
            np.testing.assert_allclose(
                column.values, cells.mask(cells.eq(-1) & (column.name == "pdays")), rtol=1e-13
            )
