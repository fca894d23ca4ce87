import io
from pathlib import Path

import pytest

from sample_data import generate
from sample_data.generate import PLANTED, RISEN, customers, write_csv


def test_the_committed_table_is_what_the_generator_writes():
    written = io.StringIO()
    write_csv(customers(), written)
    committed = Path(generate.__file__).with_name("customers.csv").read_text()
    assert written.getvalue().splitlines() == committed.splitlines()


@pytest.mark.parametrize("later", [False, True])
def test_the_planted_groups_do_not_overlap_and_churn_at_their_rates(later):
    table = customers(10_000, seed=2, later=later)
    assert max(sum(rule.matches(customer) for rule in PLANTED) for customer in table) == 1
    for rule in PLANTED:
        outcomes = [customer["churned"] == "yes" for customer in table if rule.matches(customer)]
        expected = rule.churn_rate + 0.15 * (later and rule.name == RISEN)
        assert sum(outcomes) / len(outcomes) == pytest.approx(expected, abs=0.045)
