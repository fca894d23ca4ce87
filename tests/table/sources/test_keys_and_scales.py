"""An engine reads keys and checks answers as memory does, in the rows outside its sample too."""

from random import Random

import pyarrow as pa
import pytest

from rulemine.core.options import Options
from rulemine.table.prepare.pipeline import split_source
from tests.engine_sources import ENGINES, opened
from tests.errors import refused
from tests.scoring.test_query import cut_at


def synthetic(keys):
    random = Random(0)
    return pa.table(
        {
            "customer_id": keys,
            "x": [random.random() for _ in keys],
            "churn": [random.choice(["yes", "no"]) for _ in keys],
        }
    )


def held_out(engine, keys, **options):
    options = Options(target="churn", id="customer_id", sample=600, holdout=0.3, **options)
    with opened(engine, synthetic(keys), options) as source:
        return split_source(source, options).population.count(cut_at(0.5, "x").form)[1].rows


@pytest.mark.parametrize("engine", ENGINES[1:])
@pytest.mark.parametrize(
    ("key", "blank", "told"),
    [
        ("C{}".format, " n/A", ()),
        (str, "NA", ()),
        (float, float("nan"), ()),
        (int, -1, (("customer_id", "-1"),)),
    ],
)
def test_rows_without_a_key_stand_alone(engine, key, blank, told):
    keys = [key(1 + row // 2) for row in range(1_500)] + [blank] * 500
    # As one customer, the 500 would bring it to about 450 or 950.
    assert 520 < held_out(engine, keys, blank=told) < 680


def test_an_address_is_one_customer_whatever_its_case_or_padding():
    keys = [f"c{row // 2}@example.com" for row in range(2_000)]
    respelled = [f" {key.upper()}" if row % 2 else key for row, key in enumerate(keys)]
    assert held_out("duckdb", respelled) == held_out("duckdb", keys)


@pytest.mark.parametrize("engine", ENGINES[1:])
@pytest.mark.parametrize("stray", [88, -1, 7.5])
def test_one_answer_off_the_scale_is_refused(engine, stray):
    answers = [float(row % 11) for row in range(20_000)]
    # So many different strays that the answers are not sampled value by value.
    answers[:12] = [stray - step / 100 for step in range(12)]
    table = pa.table({"x": list(range(20_000)), "answer": answers})
    options = Options(target="answer", kind={"answer": "nps"}, sample=200, seed=3)
    with opened(engine, table, options) as source, refused(f"from 0 to 10, but the column holds {stray}\\."):
        split_source(source, options)


def test_a_blank_value_that_the_sample_lacks_is_said_to_be_only_that():
    options = Options(target="churn", sample=200, blank=(("x", "999"),))
    with opened("duckdb", synthetic(list(range(900))), options) as source:
        messages = [each.message for each in split_source(source, options).table.warnings]
    assert any(each.startswith("No sampled cell of 'x' is '999'") for each in messages)
