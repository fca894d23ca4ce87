"""The jobs as Python functions."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from typing import Literal, Never

from rulemine.api.arguments import (
    Data,
    FilePath,
    Names,
    Value,
    Values,
    as_path,
    as_table,
    give_warnings,
    keywords,
)
from rulemine.api.model import Model
from rulemine.api.result import Result
from rulemine.core.model_file import load_models
from rulemine.core.options import COMPARE_GROUPS, GROW_GROUPS, parse_options
from rulemine.jobs import comparing, mining
from rulemine.jobs.job_file import earlier_reports
from rulemine.jobs.safeguards import files_read
from rulemine.sources.chunks import in_memory


def mine(
    source: Data,
    target: str | None = None,
    *,
    positive: Values | None = None,
    exclude: Names | None = None,
    include: Names | None = None,
    weight: str | None = None,
    count: str | None = None,
    costs: FilePath | None = None,
    treatment: str | None = None,
    untreated: Value | None = None,
    goal: Literal["more", "less"] | None = None,
    strata: Names | None = None,
    order_date: str | None = None,
    horizon: int = 90,
    amount: str | None = None,
    quantity: str | None = None,
    product: str | None = None,
    next_product: Value | None = None,
    order_id: str | None = None,
    lines: str | None = None,
    refunds: str | None = None,
    where: str | None = None,
    segment: Mapping[str, str] | Names | None = None,
    seed: int = 0,
    algorithm: Literal["entropy", "id3", "c45", "cart", "chaid", "all"] = "entropy",
    form: Literal["tree", "scorecard"] = "tree",
    max_rules: int | None = None,
    max_conditions: int | None = None,
    max_depth: int | None = None,
    min_rows: int | None = None,
    min_gain: float | None = None,
    criterion: Literal["entropy", "gain-ratio", "gini", "variance"] | None = None,
    missing: Literal["learn", "majority", "fractional"] | None = None,
    prune: Literal["auto", "none", "error", "cost-complexity", "validation"] = "auto",
    validation: float = 0.25,
    split_first: Names | None = None,
    bands: Mapping[str, Values] | Names | None = None,
    edit: Names | None = None,
    holdout: float = 0.3,
    holdout_by: str | None = None,
    value: float | str | None = None,
    contact_cost: float | None = None,
    effect: float | None = None,
    currency: str | None = None,
    lang: str = "en",
    title: str | None = None,
    logo: FilePath | None = None,
    colour: str = "#14629c",
    paper: Literal["A4", "Letter"] = "A4",
    labels: FilePath | None = None,
    template_dir: FilePath | None = None,
    out: FilePath | None = None,
    formats: Names | None = None,
    fail_on: Names | None = None,
    quiet: bool = False,
    by: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    day_first: bool = False,
    month_first: bool = False,
    kind: Mapping[str, str] | Names | None = None,
    blank: Mapping[str, Values] | Names | None = None,
    fill: Mapping[str, Value] | Names | None = None,
    as_of: date | str | None = None,
    id: str | None = None,
    join: FilePath | None = None,
    table: str | None = None,
    query: str | None = None,
    sample: int = 500000,
    accept: Names | None = None,
    **unknown: Never,
) -> Result:
    """Find the rules for `target` in a table, a file or a database, and check them on held-out rows.

    The keywords are the options of `rulemine report`: `mine(frame, "Churn", max_rules=8)`.
    Nothing is written until `Result.write`. A warning that `fail_on` names is raised as an InputError.
    """
    options, rows = parse_options(keywords(locals())), as_table(source)
    found = mining.mine(rows, options)
    give_warnings(found.warnings, options)
    found.inputs = files_read(rows, None, options)
    return Result(found)


def grow(
    source: Data,
    target: str | None = None,
    *,
    positive: Values | None = None,
    exclude: Names | None = None,
    include: Names | None = None,
    weight: str | None = None,
    count: str | None = None,
    costs: FilePath | None = None,
    treatment: str | None = None,
    untreated: Value | None = None,
    goal: Literal["more", "less"] | None = None,
    strata: Names | None = None,
    order_date: str | None = None,
    horizon: int = 90,
    amount: str | None = None,
    quantity: str | None = None,
    product: str | None = None,
    next_product: Value | None = None,
    order_id: str | None = None,
    lines: str | None = None,
    refunds: str | None = None,
    where: str | None = None,
    segment: Mapping[str, str] | Names | None = None,
    seed: int = 0,
    algorithm: Literal["entropy", "id3", "c45", "cart", "chaid", "all"] = "entropy",
    form: Literal["tree", "scorecard"] = "tree",
    max_rules: int | None = None,
    max_conditions: int | None = None,
    max_depth: int | None = None,
    min_rows: int | None = None,
    min_gain: float | None = None,
    criterion: Literal["entropy", "gain-ratio", "gini", "variance"] | None = None,
    missing: Literal["learn", "majority", "fractional"] | None = None,
    prune: Literal["auto", "none", "error", "cost-complexity", "validation"] = "auto",
    validation: float = 0.25,
    split_first: Names | None = None,
    bands: Mapping[str, Values] | Names | None = None,
    edit: Names | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    day_first: bool = False,
    month_first: bool = False,
    kind: Mapping[str, str] | Names | None = None,
    blank: Mapping[str, Values] | Names | None = None,
    fill: Mapping[str, Value] | Names | None = None,
    as_of: date | str | None = None,
    id: str | None = None,
    join: FilePath | None = None,
    accept: Names | None = None,
    **unknown: Never,
) -> Model:
    """Learn rules from all the rows, with no hold-out and no report.

    The keywords are those of `mine` that concern the outcome, growth and reading.
    """
    options = parse_options(keywords(locals()), GROW_GROUPS)
    model, warnings = mining.grow(in_memory(as_table(source)), options)
    give_warnings(warnings)
    return Model(model)


def compare(
    model: Model | FilePath,
    source: Data,
    *,
    lang: str = "en",
    title: str | None = None,
    logo: FilePath | None = None,
    colour: str = "#14629c",
    paper: Literal["A4", "Letter"] = "A4",
    labels: FilePath | None = None,
    template_dir: FilePath | None = None,
    out: FilePath | None = None,
    formats: Names | None = None,
    fail_on: Names | None = None,
    quiet: bool = False,
    history: FilePath | Collection[FilePath] | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    day_first: bool = False,
    month_first: bool = False,
    kind: Mapping[str, str] | Names | None = None,
    blank: Mapping[str, Values] | Names | None = None,
    fill: Mapping[str, Value] | Names | None = None,
    as_of: date | str | None = None,
    id: str | None = None,
    join: FilePath | None = None,
    table: str | None = None,
    query: str | None = None,
    sample: int = 500000,
    accept: Names | None = None,
    **unknown: Never,
) -> Result:
    """Measure a model's rules, unchanged, on a later table.

    `model` may be the path of a model.json or of a report's folder, with all its parts if it has any.
    The keywords are the options of `rulemine compare`. Nothing is written until `Result.write`.
    """
    options, rows = parse_options(keywords(locals()), COMPARE_GROUPS), as_table(source)
    options = replace(options, history=earlier_reports(options.history, options.out))
    if isinstance(model, Model):
        path, models = None, {"": model._model}
    else:
        path = as_path("model", model)
        models = load_models(path)
    if "" in models:
        found = comparing.compare(models[""], rows, options)
    else:
        found = comparing.compare_parts(models, rows, options)
    give_warnings(found.warnings, options)
    found.inputs = files_read(rows, path, options)
    return Result(found)
