"""The questions whose forms are made from their settings, from the guesses to the last download."""

import html
import io
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest

from tests.app.test_any_run_of_changes import TABLE
from tests.app.test_server import User

ORDERS = (Path(__file__).resolve().parents[2] / "sample_data/orders.csv").read_text()


def asked(folder, text, question):
    """Send the form with the columns that the page guessed, and return the user and Take away."""
    user = User(folder)
    user.upload(text=text)
    form = user.page(f"ask?question={question}")
    menus = re.findall(r'<select name="(\w+)"((?:(?!</select>).)*)', form, re.DOTALL)
    chosen = {
        name: found[1] for name, each in menus if (found := re.search('value="([^"]*)" selected', each))
    }
    assert "go" in user.do("ask", question=question, formats="html", **chosen)
    return user, html.unescape(user.page("take"))


def forms_on(page):
    return set(re.findall(r'action="/p/t/(list|sql|compare)"', page))


@pytest.mark.slow
def test_baskets_give_offers_and_nothing_else(tmp_path):
    user, page = asked(tmp_path, ORDERS, "baskets")
    assert forms_on(page) == {"list"} and 'name="top"' not in page
    assert "go" in user.do("list", offers="2", format="csv")
    offers = pd.read_csv(next(tmp_path.glob("t/lists/offers-*.csv")))
    assert f"Customers with offers: {offers.customer.nunique():,}. Offers: {len(offers):,}." in user.page(
        "take"
    )


@pytest.mark.slow
def test_lifetimes_give_a_list_and_a_query_but_no_comparison(tmp_path):
    user, page = asked(tmp_path, TABLE.to_csv(index=False), "lifetime")
    assert (user.job["duration"], user.job["target"], forms_on(page)) == ("tenure", "left", {"list", "sql"})
    assert "go" in user.do("list", top="10", format="csv")
    assert "SELECT" in user.do("sql", dialect="duckdb", table="c")["text"]


@pytest.mark.slow
def test_a_change_gives_a_report_alone(tmp_path):
    user, page = asked(tmp_path, ORDERS, "change")
    assert (user.job["period"], user.job["target"], forms_on(page)) == ("date", "total", set())
    assert "report.html" in page


@pytest.mark.slow
def test_a_list_is_measured_on_a_later_log(tmp_path):
    user, _ = asked(tmp_path, ORDERS, "orders")
    user.do("list", top="400", control="50%", format="csv")
    [path] = tmp_path.glob("t/lists/*.csv")
    listed, log = (pd.read_csv(each, dtype=str) for each in (path, io.StringIO(ORDERS)))
    sent = pd.Timestamp(log.date.max())
    buyers = listed[listed.index % 3 == 0]
    later = log[:1].drop(columns="customer").assign(date=f"{sent + pd.Timedelta(days=5):%Y-%m-%d}")
    content = pd.concat([log, buyers[["customer"]].merge(later, how="cross")]).to_csv(index=False)
    name = f"lists/{path.name}"
    user.do("outcomes", list=name, table=(io.BytesIO(content.encode()), "later.csv"))
    assert f'name="as_of" value="{sent:%Y-%m-%d}"' in user.page("take")
    given = {"id": "customer", "order_date": "date", "amount": "total", "as_of": f"{sent:%Y-%m-%d}"}
    assert "go" in user.do("measure", list=name, target="bought", **given)
    assert f"where {len(buyers)} of" in user.page("take")


@pytest.mark.engine
def test_a_password_is_never_stored_or_shown(tmp_path, monkeypatch):
    address = os.environ["RULEMINE_TEST_POSTGRESQL"]
    password = urlsplit(address).password
    address = address.replace(f":{password}", "")
    query = (
        "SELECT n % 7 AS calls, (n % 7 > 4 OR n % 5 = 0)::int AS churned FROM generate_series(1, 900) AS n"
    )
    user = User(tmp_path)
    opened = user.followed(user.post("/new", address=address, password=password, query=query))
    (tmp_path / opened["go"].split("/")[2]).rename(tmp_path / "t")
    monkeypatch.setattr("rulemine.app.databases._with_passwords", {})  # As after a restart.
    user = User(tmp_path)
    assert 'type="password"' in user.page("open")
    assert "go" in user.do("connect", address=address, password=password)
    # A slip while opening the same database again must leave the first project working.
    slip = user.followed(user.post("/new", address=address, password="mistyped", query=query))
    assert "password" in slip["error"]
    assert "go" in user.do("ask", target="churned", formats="html")
    assert "go" in user.do("list", top="10", format="csv")
    pages = [user.page(each) for each in ("open", "ask", "explore", "take", "keep")]
    files = [each.read_text(errors="ignore") for each in tmp_path.rglob("*") if each.is_file()]
    assert not [each for each in (*pages, *files) if password in each]
    assert user.job["source"] == address
