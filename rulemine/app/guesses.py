"""First guesses at the question and its columns. They only fill in a form, and a poor one is left empty."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from rulemine.app.history import Record
from rulemine.app.results import Outcomes
from rulemine.core.model import Profile
from rulemine.core.options import Options, own_declarations, taken
from rulemine.questions import question_of
from rulemine.table.columns.answers import says_left
from rulemine.table.columns.date_names import is_named_ahead, is_named_birth
from rulemine.table.columns.identifiers import names_a_customer, spaced
from rulemine.table.orders.hint import looks_like_log
from rulemine.table.orders.repeats import names_an_order
from rulemine.table.prepare.arms import experiment_hints, is_nothing
from rulemine.table.prepare.pipeline import TableProfile

# The earlier a word stands, the likelier its column.
_OUTCOME = "churn|cancel|exited|attrit|evas|conver|respon|renew|renov|bought|purchase|comprou|came back"
_OUTCOME += "|target|outcome|revenue|visit|^y$"
_CUSTOMER = "customer|client|cust|user|member|buyer|account"
_ORDER_DATE = "order|invoice|purchase|transaction|sale|pedido|compra|venda|fatura"
_NO_ORDER_DATE = r"sign ?up|joined|regist|since|cadastr|ship|deliver|entrega|envio|updated|\bdue\b|venciment"
_AMOUNT = "total|amount|revenue|sales|valor|value|spend|paid|price|preço|preco"
_NO_AMOUNT = (
    r"freight|ship|frete|\btax|impost|discount|descont|refund|estorn|\bfee|cost|custo\b|quant|qty|qtd|items"
)
_UNIT_PRICE = "price|preço|preco|unit"
_QUANTITY = "quant|qty|qtd"
_PRODUCT = "product|produto|categor|description|descri[cç][aã]o|^item$"
_ORDER = "order id|order n|invoice n|receipt|basket|transaction id|id pedido|^order$|^pedido$"
_PERIOD = r"period|per[ií]odo|\bmonth$|\bm[eê]s$|quarter|trimestre|\bweek$|semana$"
_START = "start|creat|sign ?up|join|subscri|in[ií]cio|entrada|cadastr|ades[aã]o"
_DURATION = "tenure|months|meses|tempo"
_MOST_STATUSES = 5


def likely_card(table: TableProfile) -> str:
    if looks_like_log(table.profiles, table.key) and order_date(table.profiles):
        return "orders"
    return "campaign" if _arms(table.profiles) else "outcome"


def guessed(card: str, table: TableProfile, options: Options) -> Options:
    """Return the options with the likeliest columns for a card's fields."""
    columns, own = table.profiles, own_declarations(type(options)).keys()
    total, arms = amount(columns), _arms(columns)
    target = options.target or outcome([each for each in columns if each.name != arms])
    of_log = {
        "id": customer(columns) or table.key,
        "order_date": order_date(columns),
        "amount": total,
        "quantity": _quantity(columns, total),
        "product": _named(_of_kind(columns, "category"), _PRODUCT),
    }
    if card == "orders":
        return replace(options, **of_log, target="bought")  # type: ignore[arg-type]
    others = of_log | _lifetime(columns) | {"order_id": _order(columns)}
    others["period"] = of_log["order_date"] or _named(_of_kind(columns, "category"), _PERIOD)
    found: dict[str, Any] = {name: others[name] for name in others.keys() & own}
    if "target" in taken(question_of(options).takes):
        found["target"] = None if found.get("end") else target or (total if "period" in own else None)
    return replace(options, **found, treatment=arms if card == "campaign" else None)


def measurement(opened: Outcomes, listed: Record, job: Options) -> Options:
    """Return the likeliest options for measuring a list by a file of outcomes."""
    columns = opened.file.table.profiles
    shared = [each for each in columns if each.name in opened.columns]
    keys = (job.id, customer(shared), *filter(names_a_customer, opened.columns), *(c.name for c in shared))
    key = next((each for each in keys if each in opened.columns), None)
    others = {each.name: each for each in columns if each.name != key}
    total, was_leaving = amount(others.values()), any(map(says_left, (listed.outcome, *listed.positive)))
    event = (
        "spend" if total and listed.outcome == "spend" else "left" if was_leaving and not total else "bought"
    )
    is_log = any(each.distinct < each.rows - each.missing for each in shared if each.name == key)
    own = listed.outcome if listed.outcome in others else _named_outcome(columns) or _ended(columns)
    target = event if is_log or not own else own
    is_dated = any(each.kind == "date" for each in columns if target in (event, each.name))
    has_same_worth = not (was_leaving and target == "bought" and not job.order_date)
    return Options(
        target=target,
        id=key,
        amount=total if target == event else None,
        quantity=_quantity(columns, total) if target == event else None,
        order_date=order_date(columns) if is_log else None,
        as_of=(listed.cutoff or listed.day).isoformat() if is_dated else None,
        horizon=job.horizon if job.order_date else Options().horizon,
        value=job.value if has_same_worth and not isinstance(job.value, str) else None,
        contact_cost=listed.contact_cost,
    )


def outcome(columns: Sequence[Profile]) -> str | None:
    """Return a column whose name or values speak of an outcome, or else the only one with two values."""
    binary = [each.name for each in columns if each.kind != "date" and each.distinct == 2]
    return _named_outcome(columns) or (binary[0] if len(binary) == 1 else None)


def _named_outcome(columns: Sequence[Profile]) -> str | None:
    few = [each for each in reversed(columns) if each.kind != "date" and 1 < each.distinct <= _MOST_STATUSES]
    binary = [each for each in few if each.distinct == 2]
    statuses = (each.name for each in few if {True, False} <= set(map(says_left, each.values)))
    leaving = (each.name for each in binary if says_left(each.name) is not None)
    return _named(binary, _OUTCOME) or next(chain(statuses, leaving), None)


def _ended(columns: Sequence[Profile]) -> str | None:
    """Return a date that is named like an end, and is blank for those who are still there."""
    dates = (each for each in _of_kind(columns, "date") if each.missing)
    return next((each.name for each in dates if is_named_ahead(each.name) or says_left(each.name)), None)


def _lifetime(columns: Sequence[Profile]) -> dict[str, str | None]:
    """Return the two dates of a subscription, or else its time so far."""
    start, end = _named(_of_kind(columns, "date"), _START), _ended(columns)
    if start and end:
        return {"start": start, "end": end}
    return {"duration": _named(_of_kind(columns, "number", r"\blast\b"), _DURATION)}


def customer(columns: Sequence[Profile]) -> str | None:
    return next(filter(names_a_customer, (each.name for each in columns)), None) or _named(columns, _CUSTOMER)


def _order(columns: Sequence[Profile]) -> str | None:
    named = [each for each in columns if names_an_order(each.name)]
    return max(named, key=lambda each: each.distinct).name if named else _named(columns, _ORDER)


def order_date(columns: Sequence[Profile]) -> str | None:
    dates = [each for each in _of_kind(columns, "date", _NO_ORDER_DATE) if not is_named_birth(each.name)]
    dates = [each for each in dates if not is_named_ahead(each.name)]
    return _named(dates, _ORDER_DATE) or (dates[0].name if len(dates) == 1 else None)


def amount(columns: Iterable[Profile]) -> str | None:
    return _named(_of_kind(columns, "number", _NO_AMOUNT), _AMOUNT)


def _quantity(columns: Sequence[Profile], amount: str | None) -> str | None:
    is_unit_price = re.search(_UNIT_PRICE, spaced(amount or ""))
    return _named(_of_kind(columns, "number"), _QUANTITY) if is_unit_price else None


def _arms(columns: Sequence[Profile]) -> str | None:
    """Return a column that looks like a campaign's arms, one of which got nothing."""
    hinted = {hint.column for hint in experiment_hints(columns)}
    found = (each for each in columns if each.name in hinted)
    return next((each.name for each in found if each.low == 0 or any(map(is_nothing, each.values))), None)


def _of_kind(columns: Iterable[Profile], kind: str, unless: str = "(?!)") -> list[Profile]:
    return [each for each in columns if each.kind == kind and not re.search(unless, spaced(each.name))]


def _named(columns: Sequence[Profile], words: str) -> str | None:
    """Return the first column that has the earliest of these words in its name."""
    found = (each.name for word in words.split("|") for each in columns if re.search(word, spaced(each.name)))
    return next(found, None)
