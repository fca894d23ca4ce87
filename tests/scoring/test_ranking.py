import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from rulemine.scoring.keys import SeenKeys
from rulemine.scoring.predictions import free_names
from rulemine.scoring.ranking import Shortlist, affordable_contacts, hold_back, rows_to_reach

shares = st.sampled_from([0, 0.05, 0.1, 0.25, 0.5, 0.9])


def shortlisted(rows, size, key=None, chunk=1000, seed=0):
    """Rank (id, score) pairs that come `chunk` at a time."""
    shortlist = Shortlist(size, seed)
    for start in range(0, len(rows), chunk):
        ids, scores = zip(*rows[start : start + chunk], strict=True)
        shortlist.add(pa.table({"id": ids, "x": scores}), pa.table({"score": scores}), key)
    cells, scored = shortlist.ranked()
    return list(zip(cells["id"].to_pylist(), scored["score"].to_pylist(), strict=True))


@given(
    st.lists(st.tuples(st.text("abc", max_size=2), st.sampled_from([0.1, 0.5, 0.9])), min_size=1),
    st.none() | st.integers(1, 12),
    st.sampled_from([None, "id"]),
    st.integers(1, 5),
)
def test_the_list_is_the_best_rows_whatever_their_order_or_pieces(rows, size, key, chunk):
    listed = shortlisted(rows, size, key)
    assert shortlisted(rows[::-1], size, key, chunk) == listed
    if key:
        best = dict(sorted(rows))
        rows = [row for row in rows if not row[0]] + [row for row in best.items() if row[0]]
    assert [score for _, score in listed] == sorted((score for _, score in rows), reverse=True)[:size]
    assert set(listed) <= set(rows)


@pytest.mark.parametrize("key", [None, "id"])
def test_ties_are_drawn_from_the_whole_file_and_change_with_the_seed(key):
    rows = [(f"{number:05}", 0.5) for number in range(4000)]
    picked = shortlisted(rows, 400, key)
    assert np.bincount([int(id) // 1000 for id, _ in picked]) == pytest.approx([100] * 4, abs=30)
    assert len(set(picked) & set(shortlisted(rows, 400, key, seed=1))) < 80


def table_of(ids):
    return pa.table({"id": pa.array(ids, pa.string())})


@given(st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, unique=True), shares, st.integers(0, 9))
def test_a_customers_group_does_not_depend_on_who_else_is_listed(ids, share, seed):
    held = hold_back(table_of(ids), "id", share, seed)
    assert hold_back(table_of(ids[::-2]), "id", share, seed).tolist() == held[::-2].tolist()
    assert hold_back(table_of(ids), "id", 0.95, seed)[held].all()


@pytest.mark.parametrize(("ids", "key"), [(list(map(str, range(200))), "id"), (["same"] * 200, None)])
def test_the_draw_is_a_fair_coin_for_each_row(ids, key):
    held = np.array([hold_back(table_of(ids), key, 0.1, seed) for seed in range(300)])
    # Both are binomial, with variances of 300 * 0.09 and 200 * 0.09.
    assert held.mean() == pytest.approx(0.1, abs=0.004)
    assert (held.sum(axis=0).var(), held.sum(axis=1).var()) == pytest.approx((27, 18), rel=0.3)


def test_the_lots_that_break_ties_do_not_favour_controls():
    picked = [id for id, _ in shortlisted([(str(number), 0.5) for number in range(10_000)], 1000, "id")]
    assert hold_back(table_of(picked), "id", 0.1, 0).sum() == pytest.approx(100, abs=30)


@given(st.integers(1, 100_000), shares)
def test_a_budgets_shortlist_all_but_surely_holds_its_contacts(contacts, share):
    assert binom.cdf(contacts - 1, rows_to_reach(contacts, share), 1 - share) < 1e-9


def test_a_budget_is_divided_in_decimal():
    assert affordable_contacts(0.3, 0.1) == 3


def test_repeated_keys_are_counted_across_pieces_and_blanks_are_not_keys():
    seen = SeenKeys()
    for chunk in (["007", "7", "", None, "a"], ["007 ", "A", "", "007"]):
        seen.add(pa.chunked_array([chunk]))
    assert len(seen.repeats()) == 2


def test_added_columns_give_way_to_the_tables_own():
    taken = ["Score", "rule", "rulemine_rule"]
    assert free_names(["rule", "score", "group"], taken) == ["rulemine_rule_2", "rulemine_score", "group"]
