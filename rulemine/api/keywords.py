"""The options as Python keywords, which editors and notebooks complete.

An editor reads the types here. A notebook reads the signature that `offers` makes from the declarations,
which also check the values.
"""

from collections.abc import Callable, Collection, Mapping
from datetime import date
from inspect import Parameter, signature
from typing import Any, Literal, TypedDict, TypeVar, get_args

from rulemine.api.arguments import FilePath, Names, Value, Values
from rulemine.core.options import Options, taken

Function = TypeVar("Function", bound=Callable[..., Any])


def offers(wanted: Collection[str], kind: type[Options] = Options) -> Callable[[Function], Function]:
    """Return a decorator that lists these options, with types and defaults, in place of `**`."""

    def decorate(function: Function) -> Function:
        plain, defaults = signature(function), vars(kind())
        *named, rest = plain.parameters.values()
        types = {
            name: hint for typed in get_args(rest.annotation) for name, hint in typed.__annotations__.items()
        }
        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=defaults[name], annotation=types.get(name, Any))
            for name in taken(wanted, kind)
            if name not in plain.parameters
        ]
        vars(function)["__signature__"] = plain.replace(parameters=[*named, *keywords])
        return function

    return decorate


class _Reading(TypedDict, total=False):
    sheet: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    day_first: bool
    month_first: bool
    kind: Mapping[str, str] | Names | None
    blank: Mapping[str, Values] | Names | None
    fill: Mapping[str, Value] | Names | None
    as_of: date | str | None
    id: str | None
    join: FilePath | None
    accept: Names | None


class _Query(TypedDict, total=False):
    table: str | None
    query: str | None


class _Wording(TypedDict, total=False):
    lang: str
    labels: FilePath | None
    fail_on: Names | None
    quiet: bool


class _Choosing(TypedDict, total=False):
    where: str | None
    goal: Literal["more", "less"] | None
    seed: int


class _Money(TypedDict, total=False):
    value: float | str | None
    contact_cost: float | None


class _Reporting(_Reading, _Query, _Wording, total=False):
    title: str | None
    logo: FilePath | None
    colour: str
    paper: Literal["A4", "Letter"]
    template_dir: FilePath | None
    out: FilePath | None
    formats: Names | None
    mail_to: Names | None
    recipients: FilePath | None
    mail_from: str | None
    mail_on: Names | None


class _Sampling(_Reporting, total=False):
    sample: int


class GrowKeywords(_Reading, _Choosing, total=False):
    positive: Values | None
    exclude: Names | None
    include: Names | None
    weight: str | None
    count: str | None
    costs: FilePath | None
    treatment: str | None
    untreated: Value | None
    strata: Names | None
    order_date: str | None
    horizon: int
    amount: str | None
    quantity: str | None
    product: str | None
    next_product: Value | None
    order_id: str | None
    lines: str | None
    refunds: str | None
    segment: Mapping[str, str] | Names | None
    algorithm: Literal["entropy", "id3", "c45", "cart", "chaid", "all"]
    form: Literal["tree", "scorecard"]
    max_rules: int | None
    max_conditions: int | None
    max_depth: int | None
    min_rows: int | None
    min_gain: float | None
    criterion: Literal["entropy", "gain-ratio", "gini", "variance"] | None
    missing: Literal["learn", "majority", "fractional"] | None
    prune: Literal["auto", "none", "error", "cost-complexity", "validation"]
    validation: float
    split_first: Names | None
    bands: Mapping[str, Values] | Names | None
    edit: Names | None


class MineKeywords(GrowKeywords, _Sampling, _Money, total=False):
    crosstab: Names | None
    holdout: float
    holdout_by: str | None
    effect: float | None
    currency: str | None
    by: str | None


class _FindingGroups(_Sampling, total=False):
    positive: Values | None
    currency: str | None
    exclude: Names | None
    include: Names | None
    where: str | None
    segment: Mapping[str, str] | Names | None
    split_first: Names | None
    bands: Mapping[str, Values] | Names | None
    max_rules: int | None
    max_conditions: int | None
    max_depth: int | None
    min_rows: int | None
    holdout: float
    holdout_by: str | None
    seed: int
    by: str | None


class LifetimeKeywords(_FindingGroups, total=False):
    start: str | None
    end: str | None
    duration: str | None
    target: str | None
    horizon: float | None
    margin: float | str | None
    effect: float | None
    edit: Names | None


class CompareKeywords(_Sampling, total=False):
    history: FilePath | Collection[FilePath] | None


class ChangeKeywords(_FindingGroups, total=False):
    period: str | None
    every: Literal["day", "week", "month", "quarter", "year"] | None
    before: date | str | int | None
    after: date | str | int | None
    weight: str | None
    count: str | None


class BasketKeywords(_Reporting, total=False):
    product: str | None
    products: FilePath | None
    order_id: str | None
    numbered_by: Names | None
    order_date: str | None
    amount: str | None
    quantity: str | None
    lines: str | None
    refunds: str | None
    where: str | None
    currency: str | None
    by: str | None


class ScoreKeywords(_Reading, total=False):
    rank_by: Literal["rules", "ensemble"]


class ContactsKeywords(ScoreKeywords, _Query, _Wording, _Choosing, _Money, total=False):
    top: int | None
    budget: float | None
    control: float | None
    offers: int | None
    drop_known: bool
    opt_out: str | None
    skip_rule: Names | None
