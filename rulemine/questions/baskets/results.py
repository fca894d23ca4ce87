"""What `baskets` found, and how report.json and rules.csv hold it."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

import pandas as pd

from rulemine.core.baskets import BasketModel
from rulemine.core.model import Filter
from rulemine.core.warnings import JobWarning
from rulemine.questions.baskets.findings import BasketRule, Finding
from rulemine.questions.baskets.offer_check import OfferCheck

_TEXTBOOK = ("rows", "hits", "support", "confidence", "lift", "adjusted_lift")
_WEIGHT = ("customers", "extra_baskets", "extra_amount")


@dataclass(frozen=True)
class BasketReport:
    """`rules` come solid first, and then by weight. Each is in at least `fewest` baskets."""

    table: str
    created: datetime
    # The column of a basket's key, unless that is a customer's day.
    order: str | None
    where: Filter | None
    # The first day and the last, if the lines are dated.
    period: tuple[date, date] | None
    baskets: int
    products: int
    fewest: int
    # Whether the log is so short that its rules are listed untested.
    is_too_small: bool
    rules: list[BasketRule]
    findings: list[Finding]
    check: OfferCheck | None
    model: BasketModel
    warnings: tuple[JobWarning, ...]


def basket_json(report: BasketReport, *_: object) -> dict[str, Any]:
    """Return the question's own keys of report.json."""
    return {
        "baskets": report.baskets,
        "products": report.products,
        "findings": [{"rule": each.rule.id, "products": each.products} for each in report.findings],
        "offers": report.check and asdict(report.check),
        "rules": [
            {"id": rule.id, "if": rule.antecedent, "then": rule.consequent, "verdict": rule.verdict}
            | {"all": _figures(rule, _TEXTBOOK), **_figures(rule, _WEIGHT)}
            for rule in report.rules
        ],
    }


def rules_frame(report: BasketReport, *_: object) -> pd.DataFrame:
    """Return a row for each rule. `and` is the second product of a rule that has one."""
    figures = (*_TEXTBOOK, *_WEIGHT)
    rows = [
        (
            rule.id,
            *(*rule.antecedent, None)[:2],
            rule.consequent,
            rule.verdict,
            *_figures(rule, figures).values(),
        )
        for rule in report.rules
    ]
    return pd.DataFrame(rows, columns=["id", "if", "and", "then", "verdict", *figures])


def _figures(rule: BasketRule, names: tuple[str, ...]) -> dict[str, float | None]:
    return {name: getattr(rule, name) for name in names}
