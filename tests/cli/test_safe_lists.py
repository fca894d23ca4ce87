"""A list is safe to call from: who is on it, in which group, and how its file reads."""

import json
import re
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from msgspec import structs

import rulemine
from rulemine.cli.main import run
from rulemine.core.doubts import DoubtError
from rulemine.core.model import Model
from rulemine.core.model_file import encode_model, load_model
from rulemine.core.target import Target
from rulemine.table.sources import chunks, parquet_stream
from tests.reports import PLAIN, mined, shoppers
from tests.scored_tables import column, score, written

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")


def subscribers(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": random.choice(["basic", "plus", "max"], rows, p=[0.15, 0.5, 0.35]),
            "bill": random.lognormal(4, 1, rows).round(2),
            "age": random.integers(18, 80, rows),
            "region": random.choice(["north", "south"], rows),
        }
    )
    odds = 3 * (frame["plan"] == "basic") + 2.5 * (frame["bill"] > 70) + (frame["age"] - 50) / 20 - 2.5
    return frame.assign(churn=np.where(random.logistic(size=rows) < odds, "yes", "no"))


TODAY = subscribers(600, 1).drop(columns="churn").assign(customer_id=[f"C{n:04}" for n in range(600)])
EVERY_FIFTH = np.arange(600) % 5 == 0
OTHERS = set(TODAY["customer_id"][~EVERY_FIFTH])


@pytest.fixture(scope="module")
def result():
    """Its table had no key."""
    return rulemine.mine(subscribers(2_000, 0), "churn", max_rules=3, formats="csv")


@pytest.fixture(autouse=True)
def model(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.model.save("model.json")
    TODAY.to_csv("today.csv", index=False)
    return result.model


def everyone(model, frame, **options):
    return set(model.contacts(frame, top=5_000, **options)["customer_id"])


def controls(listed):
    return set(listed["customer_id"][listed["group"] == "control"])


@pytest.mark.parametrize(
    ("name", "classes", "positive", "listed"),
    [
        ("Exited", ("0", "1"), 1, {"0"}),
        ("cancelou", ("não", "sim"), 1, {"não"}),
        ("status", ("Active", "Churned", "Paused"), 0, {"Active", "Paused"}),
        ("renewed", ("no", "yes"), 1, {"yes"}),
        ("retained_90d", ("no", "yes"), 1, {"yes"}),
        ("subscription_renewed", ("no", "yes"), 1, {"yes"}),
        ("account_active", ("0", "1"), 1, {"1"}),
        ("is_active_member", ("no", "yes"), 0, {"yes"}),
        ("still_subscribed", ("no", "yes"), 1, {"yes"}),
        ("ainda_cliente", ("não", "sim"), 1, {"sim"}),
        ("renewal_declined", ("no", "yes"), 1, {"no"}),
        ("current_default", ("no", "yes"), 1, {"no"}),
        ("retention_offer_accepted", ("no", "yes"), 1, {"no", "yes"}),
        ("y", ("no", "yes"), 1, {"no"}),
        ("gekündigt", ("ja", "nein"), 0, {"nein"}),
        ("bought_again", ("no", "yes"), 1, {"no", "yes"}),
        ("churn_risk", ("high", "low"), 0, {"high", "low"}),
    ],
)
def test_those_who_have_left_are_off_the_list_and_past_buyers_stay(name, classes, positive, listed):
    stored = load_model(Path("model.json"))
    rest = (0.0,) * (len(classes) - 2)
    nodes = [
        structs.replace(each, weights=(*each.weights, *rest), scores=(*each.scores, *rest))
        for each in stored.form.nodes
    ]
    form, target = structs.replace(stored.form, nodes=tuple(nodes)), Target(name, classes, positive)
    Path("model.json").write_bytes(encode_model(Model(target, "entropy", stored.columns[:-1], form)))
    today = TODAY.assign(**{name: np.resize(classes, 600)})
    other = rulemine.load("model.json")
    assert set(other.contacts(today, top=600)[name]) == listed
    assert len(other.contacts(today, top=600, accept="outcome_known")) == len(other.score(today)) == 600


def test_one_row_that_has_left_is_enough_unless_the_filter_asks_for_such_rows(model):
    months = pd.concat([TODAY.assign(churn="no"), TODAY[EVERY_FIFTH].assign(churn="yes")])
    assert everyone(model, months) == everyone(model, months, where="churn = 'no'") == OTHERS
    assert len(everyone(model, months, where="churn = 'yes'")) == 120


@pytest.mark.parametrize(
    ("name", "gone", "others"),
    [
        ("Account Status", "Cancelled", "Active"),
        ("situação", "Encerrada", "cancelamento pendente"),
        ("cancel_date", "2024-03-01", "9999-12-31"),
        ("cancelled_at", pd.Timestamp("2024-03-01 10:30"), None),
        ("data_de_cancelamento", "01/03/2024", "01/01/1900"),
        ("is_active", False, True),
        ("cancelados", "yes", "no"),
    ],
)
def test_a_status_or_a_date_of_leaving_keeps_a_customer_off(model, name, gone, others):
    today = TODAY.assign(**{name: [gone if each else others for each in EVERY_FIFTH]})
    with pytest.warns(rulemine.RulemineWarning, match=f"by '{name}' the customer has left.*: 120"):
        assert everyone(model, today) == OTHERS
    assert len(everyone(model, today, accept="outcome_known")) == 600


def test_a_filter_for_one_sign_of_leaving_wins_back_in_spite_of_the_others(model):
    today = TODAY.assign(
        status=np.where(EVERY_FIFTH, "Cancelled", "Active"), churn=np.where(EVERY_FIFTH, "yes", "no")
    )
    assert len(everyone(model, today, where="status = 'Cancelled'")) == 120
    assert everyone(model, today.assign(status="Active"), where="status = 'Active'") == OTHERS


def test_columns_that_only_sound_like_leaving_keep_no_one_off(model):
    today = TODAY.assign(last_order_status="Cancelled", cancellations=TODAY.index % 3, IsActiveMember=0)
    assert len(everyone(model, today)) == 600
    past, dormant = subscribers(600, 4), {"is_active": EVERY_FIFTH}
    learned = rulemine.grow(past.assign(**dormant), "churn", max_rules=2)
    win_back = rulemine.grow(past.rename(columns={"churn": "reactivated"}), "reactivated", max_rules=2)
    for each in (learned, win_back):
        assert len(everyone(each, TODAY.assign(**dormant))) == 600


def test_a_renamed_part_gives_a_question_and_a_table_of_one_part_does_not(capsys):
    rulemine.mine(subscribers(800, 5), "churn", by="region", max_rules=2, formats="csv").write("parts")
    line = "score parts today.csv --out out.csv"
    TODAY.replace("south", "southern").to_csv("today.csv", index=False)
    assert run(f"{line} --top 50".split()) == 2
    assert "'southern'" in capsys.readouterr().err and not Path("out.csv").exists()
    assert run(f"{line} --top 50 --accept new_category".split()) == run(line.split()) == 0
    TODAY.query("region == 'north'").to_csv("today.csv", index=False)
    assert run(f"{line} --top 50".split()) == 0


@pytest.mark.parametrize("name", ["customer_id", "Código do Cliente", "email", "kundennummer"])
def test_each_customer_is_listed_once_though_the_model_has_no_key(model, name):
    people = TODAY.drop(columns="customer_id").assign(**{name: [f"p{n}@example.com" for n in range(600)]})
    listed = model.contacts(pd.concat([people] * 4), top=100, control=0.3)
    assert len(listed) == listed[name].nunique() == 100


def test_a_key_that_unlike_customers_share_gives_a_question_and_namesakes_are_not_merged(model):
    people, accounts = TODAY.drop(columns="customer_id"), [f"A{n % 30}" for n in range(600)]
    today = people.assign(id=TODAY["customer_id"], account_id=accounts)
    with pytest.raises(DoubtError) as asked:
        model.contacts(today, top=600)
    assert [each.value for each in asked.value.doubts[0].answers] == [("account_id",), ("id",)]
    assert [len(model.contacts(today, top=600, id=key)) for key in ("id", "account_id")] == [600, 30]
    with pytest.raises(DoubtError, match="repeated_ids"):
        model.contacts(people.assign(account=accounts), top=600)
    assert (
        len(model.contacts(people.assign(customer_name=[f"Ana {n % 500}" for n in range(600)]), top=600))
        == 600
    )
    numbered = pd.concat([TODAY] * 2).assign(id=range(1200))
    assert len(model.contacts(numbered, top=1200)) == 600


def test_an_outcome_in_other_words_for_yes_and_no_is_not_taken_to_have_happened(recwarn):
    past = subscribers(600, 4).rename(columns={"churn": "comprou"}).replace({"yes": "sim", "no": "não"})
    rulemine.grow(past, "comprou", max_rules=2).contacts(TODAY.assign(comprou=EVERY_FIFTH), top=600)
    assert any("already, in 'comprou': 120" in str(each.message) for each in recwarn)


def test_people_who_share_a_postcode_are_not_one_customer(model):
    today = TODAY.drop(columns="customer_id").assign(zip_code=[f"{n % 570:05}" for n in range(600)])
    with pytest.warns(rulemine.RulemineWarning, match="no_id"):
        assert len(model.contacts(today, control=0.1)) == 600


def test_controls_stay_controls_on_a_longer_list_next_month_and_under_another_model(model):
    first = model.contacts(TODAY, top=300, control=0.2)
    next_month = TODAY.assign(bill=subscribers(600, 2)["bill"])[::-1]
    later = [
        model.contacts(TODAY, top=400, control=0.2),
        model.contacts(next_month, top=300, control=0.2),
        model.contacts(TODAY, top=300, control=0.2, rank_by="ensemble"),
    ]
    for each in later:
        still_listed = controls(first) & set(each["customer_id"])
        assert len(still_listed & controls(each)) >= 0.9 * len(still_listed) > 20
    assert len(controls(first) & controls(model.contacts(TODAY, top=300, control=0.2, seed=1))) < 25


@pytest.mark.parametrize(
    ("name", "out", "others"),
    [
        ("email_status", "Unsubscribed", "subscribed"),
        ("notes", "asked twice - DO NOT CALL", "never unsubscribed"),
        ("DoNotCall", True, False),
        ("opted_in", "no", "yes"),
        ("marketing_consent", 0, 1),
        ("unsubscribed_at", "2024-03-01", None),
        ("consent_date", None, "2024-03-01"),
        ("consent_withdrawn", "Y", "N"),
        ("situação", "Falecido", "ativo"),
        ("aceita_contato", "Não", "Sim"),
        ("não_perturbe", "x", ""),
        ("opt_out", "all", "none"),
        ("deceased", "confirmed", "alive"),
        ("opt_out_type", "phone", None),
        ("do_not_call", "yes", "Not set"),
        ("dnc", "1.0", "0.0"),
        ("Status", "cleaned", "subscribed"),
        ("optouts", "yes", "no"),
        ("unsubscribes", "yes", "no"),
        ("Do not Email", "Do Not Allow", "Allow"),
        ("notes", "asked us not to call again", "called"),
    ],
)
def test_those_who_opted_out_are_kept_off_and_counted(model, name, out, others):
    today = TODAY.assign(**{name: [out if each else others for each in EVERY_FIFTH]})
    with pytest.warns(rulemine.RulemineWarning, match=f"'{name}' says not to contact the customer: 120"):
        assert everyone(model, today) == OTHERS


@pytest.mark.parametrize(
    ("name", "unclear", "others"),
    [("dnc", "Active", "no"), ("do_not_call", "OK to call", "no"), ("consent", "Double opt-in", "yes")],
)
def test_an_answer_that_may_mean_either_gives_a_question(model, name, unclear, others):
    today = TODAY.assign(**{name: np.where(EVERY_FIFTH, unclear, others)})
    with pytest.raises(DoubtError, match=f"unclear whether '{name}'.*: 120.*{unclear}"):
        everyone(model, today)
    assert everyone(model, today, accept="opted_out") == OTHERS
    assert len(everyone(model, today, opt_out="none")) == 600


def test_columns_that_only_sound_like_consent_keep_no_one_off(model):
    today = TODAY.assign(
        unsubscribe_link="https://example.com/unsubscribed", newsletter="no", no_of_calls=3, contact="phone"
    )
    assert (
        len(everyone(model, today.assign(paperless_opt_in="no", autopay_opt_out="yes", room="cleaned")))
        == 600
    )


def test_the_option_says_who_has_opted_out_and_plain_scoring_keeps_every_row(model, capsys):
    today = TODAY.assign(dnc=EVERY_FIFTH)
    assert len(everyone(model, today, opt_out="none")) == 600
    with pytest.warns(rulemine.RulemineWarning, match="allows on the list"):
        assert everyone(model, today, opt_out="age > 40") == set(today.query("age <= 40")["customer_id"])
    with pytest.raises(DoubtError, match="Check the spelling"):
        everyone(model, today, opt_out="region = 'suoth'")
    today.to_csv("today.csv", index=False)
    assert score() == 0 and len(written()) == 600
    assert score("--opt-out dnc=TRUE", out="other.csv") == 2
    assert "keeps customers off a list" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"where": "opted_out = 'no' AND age > 0", "opt_out": "none"}])
def test_one_opted_out_row_is_enough_in_whichever_chunk(model, options, monkeypatch):
    monkeypatch.setattr(parquet_stream, "_BATCH_ROWS", 300)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 100)
    Path("lake").mkdir()
    pd.concat([TODAY.assign(opted_out="no"), TODAY[EVERY_FIFTH].assign(opted_out="yes")]).to_parquet(
        "lake/a.parquet"
    )
    assert everyone(model, "lake", **options) == OTHERS


@pytest.fixture(scope="module")
def orders():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 365, 900), "D")
    log = pd.DataFrame({"customer_id": np.arange(900) % 150, "day": days})
    return log, rulemine.grow(log, "bought", id="customer_id", order_date="day", **PLAIN)


def test_one_opted_out_line_of_an_order_log_is_enough_in_whichever_chunk(orders, monkeypatch):
    log, model = orders
    monkeypatch.setattr(parquet_stream, "_BATCH_ROWS", 300)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 100)
    today = log.assign(status=["ok"] * 870 + ["unsubscribed"] * 30)
    today.to_parquet("log.parquet")
    for source in (today, "log.parquet"):
        assert {int(each) for each in everyone(model, source)} == set(range(120))
    with pytest.warns(rulemine.RulemineWarning, match="'status' says not to contact some"):
        assert len(everyone(model, today, opt_out="orders > 999")) == 150


def test_a_list_from_an_order_log_has_each_customers_latest_details(orders):
    log, model = orders
    model.save("log.json")
    log = log.drop_duplicates().assign(
        product_name="tea", nome=lambda each: "Ana " + each["customer_id"].astype(str)
    )
    log["phone"] = [
        f"0{who} {day:%m%d}" if day.month < 12 and who else None for who, day in log.to_numpy()[:, :2]
    ]
    log.assign(day=log["day"].dt.strftime("%d/%m/%Y")).to_csv("log.csv", index=False)
    assert run(["score", "log.json", "log.csv", "--top", "150", "--out", "calls.xlsx"]) == 0
    for sheet in pd.read_excel("calls.xlsx", sheet_name=None, dtype=str, engine="openpyxl").values():
        assert "product_name" not in sheet and len(sheet) == 150
        for who, name, phone in sheet[["customer_id", "nome", "phone"]].fillna("").to_numpy():
            own = log[log["customer_id"] == int(who)].dropna()
            assert name == f"Ana {who}" and phone == max(own["phone"], default="")


def test_a_detail_that_never_changed_before_is_the_latest_too(orders):
    log = orders[0].assign(email="old" + orders[0]["customer_id"].astype(str) + "@example.com")
    model = rulemine.grow(log, "bought", id="customer_id", order_date="day", **PLAIN)
    moved = pd.DataFrame({"customer_id": [7], "day": [log["day"].max()], "email": ["new@example.com"]})
    listed = model.contacts(pd.concat([log, moved]), top=150)
    assert listed["email"][listed["customer_id"].astype(int) == 7].tolist() == ["new@example.com"]


def test_a_list_is_made_from_an_order_log_on_standard_input(orders, monkeypatch):
    log, model = orders
    model.save("log.json")
    log.assign(email="a@example.com").to_csv("log.csv", index=False)
    with Path("log.csv").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert run(["score", "log.json", "-", "--top", "3", "--out", "out.csv"]) == 0
    assert column("email") == ["a@example.com"] * 3


def test_a_list_in_doubt_is_not_written_even_to_a_pipe(monkeypatch):
    monkeypatch.setattr("rulemine.jobs.scoring.write_table", lambda *_: pytest.fail("It was written."))
    TODAY.assign(bill=TODAY["bill"] * 100).to_csv("today.csv", index=False)
    assert score("--top 50") == 2


def test_the_callers_sheet_has_a_phone_number_that_half_the_customers_lack():
    phones = np.where(TODAY.index % 2, "none", "+55 " + TODAY["customer_id"])
    today = TODAY.assign(phone=phones, phone_service=np.where(EVERY_FIFTH, "yes", "no"))
    rulemine.grow(today.assign(churn=subscribers(600, 1)["churn"]), "churn", max_rules=2).save("model.json")
    today.to_csv("today.csv", index=False)
    assert score("--top 50", out="calls.xlsx") == 0
    callers = pd.read_excel("calls.xlsx", sheet_name="To contact", engine="openpyxl")
    assert "phone" in callers and "phone_service" not in callers


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"plan": TODAY["plan"] + " plan"}, "new_category"),
        ({"plan": TODAY["plan"].replace("basic", "starter")}, "new_category"),
        ({"bill": np.nan}, "more_blanks"),
        ({"bill": TODAY["bill"].astype(str).mask(TODAY.index % 3 == 0, "error")}, "more_blanks"),
        ({"bill": TODAY["bill"] * 100}, "drift"),
        ({"bill": TODAY["bill"] / 100}, "drift"),
    ],
)
def test_a_broken_export_gives_a_question_and_no_list(changes, code, capsys):
    TODAY.assign(**changes).to_csv("today.csv", index=False)
    assert score("--top 50") == 2
    assert f"--accept {code}" in capsys.readouterr().err and not Path("out.csv").exists()
    assert score(f"--top 50 --accept {code}") == score(out="all.csv") == 0


def test_ordinary_drift_and_values_as_rare_as_the_models_own_raise_no_question(model):
    drifted = TODAY.assign(plan=TODAY["plan"].mask(EVERY_FIFTH, "family"), bill=TODAY["bill"] * 1.5)
    drifted.loc[::10, "bill"] = np.nan
    assert len(everyone(model, drifted)) == 600
    stored = load_model(Path("model.json"))
    columns = [
        structs.replace(each, rows=3 * each.rows, distinct=each.rows) if each.name == "plan" else each
        for each in stored.columns
    ]
    Path("model.json").write_bytes(encode_model(structs.replace(stored, columns=tuple(columns))))
    rare = TODAY.assign(plan=TODAY["plan"].mask(TODAY.index % 3 > 0, "own " + TODAY["customer_id"]))
    assert len(everyone(rulemine.load("model.json"), rare)) == 600


def test_a_list_from_an_nps_model_starts_with_the_unhappiest():
    past = subscribers(600, 3).drop(columns="churn")
    past["recommend"] = np.where(past["plan"] == "basic", 2, 8) + np.random.default_rng(0).integers(0, 3, 600)
    model = rulemine.grow(past, "recommend", kind={"recommend": "nps"}, max_rules=2)
    assert set(model.contacts(TODAY, top=50)["plan"]) == {"basic"}


def test_page_1_does_not_start_with_a_group_that_the_list_comes_to_last():
    finished = mined(shoppers(600, 1, rates={**dict.fromkeys("abcdef", 0.4), "low": 0.02}), **PLAIN)
    assert finished.report.finding.kind == "low"
    page = finished.page()
    assert "for last" in page and "Start with" not in page


@pytest.mark.parametrize("dropped", [[], ["rank", "rule", "score", "reason"]])
def test_a_list_from_an_earlier_list_has_one_group_column(model, dropped):
    earlier = model.contacts(TODAY, top=300, control=0.1).drop(columns=dropped).assign(note="called")
    again = model.contacts(earlier, top=100, control=0.5, seed=1)
    assert [name for name in again if "group" in name] == ["group"]
    assert 30 < len(controls(again)) < 70
    pd.testing.assert_frame_equal(again[[*TODAY, "note"]], earlier.loc[again.index, [*TODAY, "note"]])


@pytest.mark.parametrize("out", ["calls.csv", "calls.xlsx", "calls.parquet"])
@pytest.mark.parametrize("pattern", ["+1555{:07}", "{:05}", "808{:015}", "=1+{}"])
def test_an_id_comes_out_as_it_went_in_and_joins_again(pattern, out):
    ids = [pattern.format(7 * n + 1) for n in range(40)]
    TODAY[:40].assign(customer_id=ids).to_csv("today.csv", index=False)
    assert score("--top 40", out=out) == 0
    read = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl")}.get(out[6:])
    listed = read(out, dtype=str) if read else pd.read_parquet(out)
    guard = "'" * (pattern[0] == "=" and out == "calls.csv")
    assert set(listed["customer_id"]) == {guard + each for each in ids}
    pd.DataFrame({"customer_id": ids, "came": "yes"}).to_csv("after.csv", index=False)
    assert score("--id customer_id --join after.csv", table=out) == 0
    assert column("came") == ["yes"] * 40


def workbook_of(ids, shown):
    with xlsxwriter.Workbook("today.xlsx") as book:
        sheet = book.add_worksheet()
        for place, name in enumerate(["plan", "bill"]):
            sheet.write_column(0, place, [name, *TODAY[name][: len(ids)]])
        sheet.write_column(0, 2, ["customer_id", *ids], book.add_format({"num_format": shown}))
    return "today.xlsx"


def test_a_workbooks_ids_keep_the_zeros_that_it_shows():
    assert score("--top 40", table=workbook_of(range(2150, 2190), "00000")) == 0
    assert sorted(column("customer_id")) == [f"0{n}" for n in range(2150, 2190)]


def test_ids_that_excel_has_cut_give_a_question(capsys):
    assert score("--top 40", table=workbook_of([8.08e17 + 1e5 * n for n in range(40)], "0")) == 2
    TODAY[:40].assign(customer_id=[f"{500 * n + 1:05}" for n in range(40)]).to_csv("today.csv", index=False)
    pd.DataFrame({"customer_id": range(1, 20_000, 500), "came": "yes"}).to_csv("after.csv", index=False)
    assert score("--top 40 --id customer_id --join after.csv") == 2
    assert capsys.readouterr().err.count("--accept cut_ids") == 2


def test_the_workbook_opens_on_a_sheet_for_callers_and_is_still_measured(result):
    TODAY.assign(Telefone=[f"+55 11 9{n:04}" for n in range(600)]).to_csv("today.csv", index=False)
    assert score("--top 400 --control 0.3 --lang pt-BR", out="calls.xlsx") == 0
    sheets = pd.read_excel("calls.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets) == ["Scores", "Contatar"]
    with zipfile.ZipFile("calls.xlsx") as package:
        assert b'activeTab="1"' in package.read("xl/workbook.xml")
    whole, callers = sheets.values()
    contacts = whole[whole["group"] == "contact"]
    assert len(contacts) < len(whole) == 400
    result.write("report")
    rules = json.loads(Path("report/report.json").read_text("utf-8"))["rules"]
    numbers = {rule["id"]: place for place, rule in enumerate(rules, 1)}
    assert callers.to_dict("list") == {
        "Posição": contacts["rank"].tolist(),
        "customer_id": contacts["customer_id"].tolist(),
        "Telefone": contacts["Telefone"].tolist(),
        "Número do grupo": contacts["rule"].map(numbers).tolist(),
        "Chance (Churn: yes)": contacts["score"].tolist(),
        "Motivo": contacts["reason"].tolist(),
    }
    whole[["customer_id"]].assign(churn=np.resize(["yes", "no"], 400)).to_csv("after.csv", index=False)
    measure = "report calls.xlsx --join after.csv --id customer_id --target churn --treatment group"
    assert run(f"{measure} --formats csv --fail-on layout --out back".split()) == 0


def test_the_summary_names_the_columns_that_the_order_leans_on(model, capsys):
    assert score("--top 100") == 0
    named = re.search(r"leans most on: (.*)\.", capsys.readouterr().out)[1].split(", ")
    assert "age" in named and "region" not in named
    assert "age" not in " ".join(column("reason"))
    assert model.contacts(TODAY, top=100).attrs["leans_on"] == named
