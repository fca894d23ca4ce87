"""`rulemine explain`, on the table of docs/method/worked-example.md."""

from importlib import resources

import pandas as pd
import pytest
from msgspec.structs import replace

from rulemine.cli.main import run
from rulemine.core.conditions import Range, Values
from rulemine.core.model import Filter, Model, read_as
from rulemine.core.model_file import encode_model
from rulemine.core.options import Options
from rulemine.core.scorecard import Item, Scorecard
from rulemine.learn.growth.recipes import grow_tree
from rulemine.table.prepare.examples import prepare
from tests.reading import read_table

RENEWALS = pd.read_csv(resources.files("rulemine_samples") / "renewals.csv")


def model_of(frame=RENEWALS, target="renewed", algorithm="cart", prune="none", **settings):
    options = Options(target=target, algorithm=algorithm, prune=prune, **settings)
    prepared = prepare(read_table(frame, options), options)
    tree = grow_tree(prepared.examples, options)
    return Model(prepared.examples.target, algorithm, tuple(prepared.profiles), tree)


@pytest.fixture
def explain(tmp_path, capsys):
    def call(model, *arguments, status=0):
        (tmp_path / "model.json").write_bytes(encode_model(model))
        assert run(["explain", str(tmp_path), *arguments]) == status
        printed = capsys.readouterr()
        return [" ".join(line.split()) for line in (printed.err + printed.out).splitlines()]

    return call


def test_the_tree_as_text_with_the_roots_competition(explain):
    lines = explain(model_of(algorithm="entropy", max_depth=1))
    assert lines[2] == "[0] everyone: 12 rows, 50.0% yes"
    assert lines[3].startswith("| [1] contract is Monthly: 8 rows, 25.0% yes => no, rule ")
    assert "Node 0 splits on contract. Entropy: 1.0000 bits." in lines
    assert "contract is Monthly | is Yearly 0.4591 0.5000" in lines
    assert "complained is yes | is no 0.0817 0.0817" in lines
    assert "months is at most 5 | is above 5 0.0271 0.0334" in lines


def test_a_node_shows_its_path_counts_and_impurity(explain):
    lines = explain(model_of(), "--node", "1")
    assert lines[0] == "Node 1: contract is Monthly. 8 rows learned from."
    assert {"no 6 75.0%", "yes 2 25.0%"} <= set(lines)
    assert any(line.endswith("Gini impurity: 0.3750.") for line in lines)


def test_with_costs_a_node_shows_what_each_call_would_cost(explain):
    model = model_of(max_depth=1)
    lines = explain(replace(model, target=replace(model.target, costs=((0, 1), (4, 0)))), "--node", "1")
    assert "Expected cost a row of each call: no 1.0000, yes 0.7500." in lines


@pytest.mark.parametrize(("node", "reason"), [("1", "--max-depth"), ("2", "the same outcome")])
def test_a_leaf_says_why_growth_stopped(explain, node, reason):
    assert reason in explain(model_of(max_depth=1), "--node", node)[-1]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--row", "CONTRACT=monthly", "complained=no", "months=24"],
        ["--row", "months=24", "--row", "contract=Monthly ", "--row", "complained=no"],
    ],
)
def test_a_row_is_traced_to_its_leaf(explain, arguments):
    lines = explain(model_of(), *arguments)
    assert "this case: months = 24" in lines
    assert ": 2 rows, 100.0% yes => yes, rule " in lines[-3]
    assert lines[-1] == "Prediction: renewed = yes (no 0.0%, yes 100.0%)."


def test_a_column_not_given_is_blank_and_c45_mixes_its_branches(explain):
    frame = pd.DataFrame({"x": list("pppppqqq"), "z": list("uvuvuvuv"), "y": list("aaaaabbb")})
    lines = explain(model_of(frame, "y", "c45"), "--row", "z=u")
    assert "this case: x is not given, so it counts as blank" in lines
    assert lines[-1] == "Prediction: y = a (a 62.5%, b 37.5%)."


def test_a_new_value_is_traced_with_a_warning(explain):
    lines = explain(model_of(max_depth=1), "--row", "contract=Weekly")
    assert lines[0].startswith("Warning (new_category)")
    assert lines[-1] == "Prediction: renewed = no (no 75.0%, yes 25.0%)."


def test_names_and_values_may_hold_equals_signs_and_control_characters(explain):
    frame = pd.DataFrame({"a=b": ["<=30", "x\x1b[31m"] * 4, "y": ["yes", "no"] * 4})
    model = model_of(frame, "y")
    assert explain(model, "--row", "a=b=<=30")[-1] == "Prediction: y = yes (no 0.0%, yes 100.0%)."
    assert "\x1b" not in "".join(explain(model))


def test_a_numeric_outcome_shows_means_and_variance(explain):
    frame = pd.DataFrame({"plan": list("ppqq") * 3, "spend": [1.5, 2.5, 7.5, 8.5] * 3})
    model = model_of(frame, "spend", kind={"spend": "number"})
    assert "Node 0 splits on plan. Variance: 9.2500." in explain(model)
    assert explain(model, "--row", "plan=q")[-1] == "Prediction: spend = 8.0000."


def test_chaid_shows_its_test_even_when_the_p_value_underflows(explain):
    frame = pd.DataFrame({"x": ["p", "q"] * 1000, "y": ["yes", "no"] * 1000})
    assert "x is p | is q 1.0000 1.0000 2,000.00 9.05e-437" in explain(model_of(frame, "y", "chaid"))


def test_names_and_values_stay_as_they_are_typed(explain):
    frame = pd.DataFrame({"IsMember": [0, 1] * 6, "y": ["yes", "no"] * 6})
    assert explain(model_of(frame, "y"))[3].startswith("| [1] IsMember is 0: 6 rows")


@pytest.mark.parametrize("arguments", [[], ["--node", "1"], ["--row", "months=3"]])
def test_a_filter_is_named_first(explain, arguments):
    where = Filter("months > 2", Range("months", 2, None, False), (read_as("months", "number"),))
    lines = explain(replace(model_of(), where=where), *arguments)
    assert lines[0].startswith("The model is only for rows where months is above 2.")


def test_the_analysts_splits_and_stops_are_not_put_down_to_gains(explain):
    model = model_of(max_depth=1)
    root, first, second = model.form.nodes
    nodes = (replace(root, forced=True), replace(first, forced=True), second)
    model = replace(model, form=replace(model.form, nodes=nodes))
    lines = explain(model)
    assert lines[2].endswith("(split by the analyst)")
    assert lines[3].endswith("(stopped by the analyst)")
    assert "analyst" not in lines[4]
    assert any(line.startswith("Node 0 splits on contract, as the analyst chose.") for line in lines)
    assert "Node 1 is a leaf, as the analyst chose." in " ".join(explain(model, "--node", "1"))


def scorecard():
    yearly, settled = Values("contract", ("Yearly",), False, False), Range("months", 12, None, False)
    return replace(model_of(), form=Scorecard((Item((yearly,), 3), Item((settled,), 1)), -1.0, 1.0))


def test_a_scorecard_shows_its_points_and_adds_up_a_row(explain):
    lines = explain(scorecard())
    assert any(line.endswith("contract is Yearly +3") for line in lines)
    assert {"0 26.9%", "1 50.0%", "4 95.3%"} <= set(lines)
    lines = explain(scorecard(), "--row", "contract=Yearly", "months=12")
    assert lines[-1] == "Total points: 3. Prediction: renewed = yes (no 11.9%, yes 88.1%)."
    assert "has no nodes" in explain(scorecard(), "--node", "0", status=2)[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--node", "99"], "has no node 99"),
        (["--node", "root"], "expected a whole number"),
        (["3"], "Put --node before a number"),
        (["--node", "1", "--row", "months=3"], "Give one"),
        (["--row", "months"], "expected COLUMN=VALUE"),
        (["--row", "monts=3"], "Did you mean 'months'"),
        (["--row", "months=three"], "'months' takes a number, not 'three'"),
        (["--row", "months=3", "Months=4"], "two values"),
    ],
)
def test_a_wrong_call_gets_one_line(explain, arguments, message):
    (line,) = explain(model_of(), *arguments, status=2)
    assert message in line
