"""Rules of what sells together, the few that matter most, and offers."""

from typing import Any

import numpy as np
import pandas as pd

from rulemine.core.baskets import BasketModel
from rulemine.core.clock import now
from rulemine.core.conditions import Condition, Values
from rulemine.core.errors import InputError, option, say
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE
from rulemine.core.progress import Progress
from rulemine.core.table import Floats, day_to_date
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.forms.rules import rule_ids
from rulemine.learn.associations import NO_PRODUCT, Baskets, association_rules, every_pair
from rulemine.mining.opened import Opened
from rulemine.questions import Analysis
from rulemine.questions.baskets.document import basket_report
from rulemine.questions.baskets.findings import BasketRule, findings
from rulemine.questions.baskets.offer_check import check_offers, offer_weights
from rulemine.questions.baskets.opening import OpenedLog, check, open_baskets
from rulemine.questions.baskets.results import BasketReport, basket_json, rules_frame
from rulemine.table.orders.baskets import Purchases

_NO_PATTERN = translatable("No products share baskets more often than the baskets' sizes explain.")


def analyse(opened: Opened, progress: Progress) -> BasketReport:
    """Return the rules of a log, or of one part of it."""
    assert isinstance(opened, OpenedLog)
    progress(say("Counting the baskets"))
    (purchases, test), recipe = opened.chosen(), opened.orders
    if purchases.lines.empty:
        raise InputError(f"No purchase meets {option('where')}. Check the condition.")
    holds, owners = purchases.by_basket()
    if np.diff(holds.indptr).max() < 2:
        raise InputError(
            f"No basket has more than one product, so nothing sells together. {option('order_id')} must "
            f"name what an order's lines share; or give {option('id')} and {option('order_date')} without it."
        )
    # An order's total tells nothing of one product's worth.
    is_priced = recipe.amount and not recipe.repeated and purchases.lines["amount"].notna().mean() > 0.9
    worth = _usual_amounts(purchases) if is_priced else None
    baskets = Baskets(holds, owners, worth)
    counted = association_rules(baskets)
    if is_too_small := counted.empty and len(opened.purchases.lines) < FEWEST_ROWS_PRIVATE:
        counted = every_pair(baskets)
    rules = _named(counted, purchases.products, baskets, len(owners), worth)
    progress(say("Checking the offers"))
    checked = check_offers(purchases) if purchases.has_customers else None
    products = offer_weights(purchases, bool(checked and checked.follows_trend))
    # A product that is never offered may be too rare to name.
    offered, listed = {fold(each.name) for each in products}, opened.catalogue
    catalogue = listed and {key: name if fold(name) in offered else "" for key, name in listed.items()}
    is_better = checked.is_better if checked else None
    model = BasketModel(recipe, products, opened.column, catalogue, test, is_better)
    first, last = purchases.lines["day"].agg(["min", "max"])
    found, warnings = findings(rules), [*purchases.warnings, *model.warnings]
    if not (found or is_too_small):
        warnings.append(JobWarning("no_pattern", _NO_PATTERN))
    return BasketReport(
        table=opened.source.name,
        created=now(),
        order=opened.order,
        where=opened.where,
        period=(day_to_date(first), day_to_date(last)) if recipe.date and first <= last else None,
        baskets=len(owners),
        products=int((baskets.counts > 0).sum()),
        fewest=baskets.fewest,
        is_too_small=is_too_small,
        rules=rules,
        findings=found,
        check=checked,
        model=model,
        warnings=tuple(warnings),
    )


def _usual_amounts(purchases: Purchases) -> Floats:
    """Return what a line of each product comes to: the median, which one bulk order does not move."""
    medians = purchases.lines.groupby("product")["amount"].median()
    return medians.reindex(range(len(purchases.products))).fillna(0).to_numpy(float).round(4)


def _named(
    found: pd.DataFrame, names: list[str], baskets: Baskets, total: int, worth: Floats | None
) -> list[BasketRule]:
    """Return the rules with their products' names: the solid first, and then by extra money or baskets."""
    rows: list[Any] = list(found.itertuples())
    given = [tuple(names[each] for each in (row.first, row.second) if each != NO_PRODUCT) for row in rows]
    tests: list[tuple[Condition, ...]] = [
        (Values("if", own, False, False), Values("then", (names[row.then],), False, False))
        for own, row in zip(given, rows, strict=True)
    ]
    rules = [
        BasketRule(
            id,
            own,
            names[row.then],
            row.verdict,
            row.rows,
            row.hits,
            row.customers,
            support=row.hits / total,
            lift=row.hits / row.rows * total / int(baskets.counts[row.then]),
            expected=row.expected,
            extra_baskets=round(row.extra, 1),
            extra_amount=None if worth is None else round(row.extra * float(worth[row.then]), 2),
        )
        for id, own, row in zip(rule_ids(tests), given, rows, strict=True)
    ]
    return sorted(rules, key=lambda r: (not r.is_solid, -(r.extra_amount or 0), -r.extra_baskets, r.rows))


ANALYSIS = Analysis(
    analyse,
    basket_report,
    basket_json,
    rules=rules_frame,
    model=lambda report: report.model,
    check=check,
    open=open_baskets,
)
