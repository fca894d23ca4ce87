"""An order log as each job needs it: to learn from, to compare on, to score, or to write out."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from rulemine.core.doubts import Answer, Doubt, settle
from rulemine.core.errors import InputError, option
from rulemine.core.model import Model
from rulemine.core.options import Options
from rulemine.core.order_columns import AS_OF, OUTCOMES, PLAIN_NAMES, RELATED, at_risk
from rulemine.core.orders import EDITION, LogSpan, OrderRecipe
from rulemine.core.table import day_to_date
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.deliver.formatting import arrow_table
from rulemine.deliver.publishing import writing
from rulemine.deliver.table_files import TableStyle, check_format, write_table
from rulemine.jobs.safeguards import check_file, files_read
from rulemine.jobs.to_score import ToScore
from rulemine.mining.opened import Opened
from rulemine.table.columns.as_of import given_day
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.log import OrderLog, open_log
from rulemine.table.orders.summary import column_names
from rulemine.table.orders.two_periods import refuse_outcomes
from rulemine.table.prepare.pipeline import split_source
from rulemine.table.prepare.source import Source
from rulemine.table.sources.address import PARQUET_SUFFIXES
from rulemine.table.sources.engines.relation import Relation
from rulemine.table.sources.engines.source import EngineSource
from rulemine.table.sources.logs import open_lines
from rulemine.table.sources.memory import MemorySource
from rulemine.table.sources.opening import TableLike, with_join

_ENDS_EARLY = translatable(
    "The log ends on {last}, {days} days before the as-of date, so every customer looks quieter than "
    "they may be."
)
_REPLACED = translatable("The filter tests '{column}', so it takes the place of the usual limit: {limit}.")
_TAKE_LAST_DAY = translatable("Take the customers on the log's last day")
_TOO_SHORT = translatable(
    "The log covers {days} days, and the model learned from histories of up to {learned}, so regular "
    "customers will look like new ones. Give the whole log, and not only its latest lines."
)
# A log is in doubt if it is shorter than this share of the model's, or ends this share of a horizon early.
_LEAST_HISTORY, _MOST_MISSING = 2 / 3, 0.1
# A filter may well leave too few of these rows for a check.
_FEW_ROWS = 5_000


class WrittenCustomers(NamedTuple):
    rows: int
    span: LogSpan
    has_outcomes: bool
    warnings: tuple[JobWarning, ...]


@contextmanager
def to_learn_from(table: TableLike, options: Options) -> Iterator[Opened]:
    """The customers at an earlier cut-off to learn from and, unless `holdout` is 0, a later one to
    check on.
    """
    wanted = _recipe_of(options)
    target = _outcome_of(options)
    with _open(table, wanted, options) as log:
        days = log.cutoffs(given_day(options))
        if not options.holdout:
            days = days[-1:]
        recipe = log.complete_recipe(days[0], _joining(log, options))
        made = column_names(recipe, outcomes=True)
        if target not in made:
            raise InputError(
                f"'{recipe.amount}' is an order's total, which does not tell the spend on one product. Give "
                f"{option('amount')} a line's own amount, or use {option('target', 'bought')}."
            )
        excluded = set(map(fold, (*options.exclude, options.weight or "")))
        inputs = column_names(structs.replace(recipe, constants=()), outcomes=False)
        own = replace(
            _for_customers(options, log, recipe, outcomes=True),
            target=target,
            where=_population_filter(log, target, options.where),
            exclude=(
                *options.exclude,
                *log.leaked_columns,
                *(name for name in OUTCOMES if name in made and name != target),
            ),
            # Made from earlier lines alone, these cannot give the outcome away, however well they predict it.
            include=(*options.include, *(name for name in inputs if name not in excluded)),
            positive=options.positive or (() if target == "spend" else ("yes",)),
            holdout_by=AS_OF if options.holdout else None,
        )
        customers = log.customers(days, options.sample)
        if options.holdout and _are_too_few_to_check(customers, own):
            # Else each customer would be learned from, and counted, twice.
            days, own = days[-1:], replace(own, holdout_by=None)
            customers = log.customers(days, options.sample)
        yield Opened(_source(log, customers, own), own, recipe, _span(log, days))


@contextmanager
def to_compare_on(table: TableLike, model: Model, recipe: OrderRecipe, options: Options) -> Iterator[Opened]:
    """The customers at the last cut-off whose outcome the log shows, unless `as_of` names another."""
    with _open(table, recipe, options) as log:
        _check_history(log, model)
        days, own = [_known_cutoff(log, options)], _for_customers(options, log, recipe, outcomes=True)
        yield Opened(_source(log, log.customers(days, options.sample), own), own, recipe, _span(log, days))


def to_score(table: TableLike, model: Model, recipe: OrderRecipe, options: Options) -> ToScore:
    """The customers on the log's last day, or on `as_of`. A table that is of customers already stays so."""
    with open_lines(table, options, [recipe.id], as_typed=True) as lines:
        if _holds_customers(lines):
            # Parquet is scored as a stream, which hands its stored types on untouched.
            if isinstance(lines, Grid) and not lines.name.lower().endswith(PARQUET_SUFFIXES):
                return ToScore(lines, options)
            return ToScore(table, options)
        log = _opened(lines, recipe, options)
        _check_history(log, model)
        day = given_day(options)
        day = log.last_day if day is None else day
        own = _for_customers(options, log, recipe, outcomes=False)
        return ToScore(_grid(log, day, outcomes=False), own, day, log.recipe)


def write_customers(table: str, out: Path, options: Options) -> WrittenCustomers:
    """Write the table that a report is checked on.

    As of `latest`, it has no outcomes.
    """
    check_file(out, files_read(table, None, options))
    check_format(out)
    with _open(table, _recipe_of(options), options) as log:
        is_today = options.as_of is not None and given_day(options) is None
        day = log.last_day if is_today else _known_cutoff(log, options)
        # The columns are settled where a report settles them, so that both have the same.
        earlier = day - log.recipe.horizon
        log.complete_recipe(earlier if earlier >= log.first_day else day, _joining(log, options))
        grid = with_join(_grid(log, day, outcomes=True), replace(options, id=log.recipe.id))
    warnings = settle(grid.warnings, options.accept)
    cells = arrow_table(grid.frame.drop(columns=[*log.leaked_columns]))
    check_format(out, len(cells))
    with writing(out, "table") as (draft, kept):
        write_table(draft, [cells], TableStyle())
    has_outcomes = day + log.recipe.horizon <= log.last_day
    return WrittenCustomers(len(cells), _span(log, [day]), has_outcomes, (*warnings, *kept))


@contextmanager
def _open(table: TableLike, recipe: OrderRecipe, options: Options) -> Iterator[OrderLog]:
    with open_lines(table, options, [recipe.id, recipe.date]) as lines:
        if recipe.complete and _holds_customers(lines):
            raise InputError(
                "The model was made from an order log, and this is a customer table. Give the log."
            )
        yield _opened(lines, recipe, options)


def _opened(lines: Grid | Relation, recipe: OrderRecipe, options: Options) -> OrderLog:
    log = open_log(lines, recipe, options)
    if filled := [name for name, _ in options.fill if fold(name) in map(fold, log.recipe.line_columns)]:
        raise InputError(
            f"{option('fill')} is for a customer's columns, and '{filled[0]}' describes the log's lines. "
            f"Fill it in the export, or choose the lines that count with {option('lines')}."
        )
    return log


def _joining(log: OrderLog, options: Options) -> Callable[[Grid], Grid] | None:
    return partial(with_join, settings=replace(options, id=log.recipe.id)) if options.join else None


def _population_filter(log: OrderLog, target: str, where: str | None) -> str | None:
    """Return the analyst's filter, and who can have the outcome, unless that filter tests the same column."""
    if not log.recipe.next_product and target != "lapsed":
        return where
    own = at_risk(log.recipe)
    if (column := own.split()[0]) not in re.findall(r"\w+", fold(where or "")):
        return f"({where}) AND {own}" if where else own
    log.warnings += (JobWarning("replaced_limit", _REPLACED, {"limit": own}, column),)
    return where


def _are_too_few_to_check(customers: Grid | Relation, options: Options) -> bool:
    if not isinstance(customers, Grid) or len(customers.frame) >= _FEW_ROWS:
        return False
    return split_source(MemorySource(with_join(customers, options)), options).held_out is None


def _check_history(log: OrderLog, model: Model) -> None:
    learned = next((each.high for each in model.columns if each.name == "days_since_first_order"), None) or 0
    if (days := log.last_day - log.first_day + 1) < _LEAST_HISTORY * learned:
        log.warnings += (Doubt("short_log", _TOO_SHORT, {"days": days, "learned": learned}),)


def _recipe_of(options: Options) -> OrderRecipe:
    if options.id is None or options.order_date is None:
        raise InputError(
            f"An order log needs its customer and its date. Name them with {option('id', 'COLUMN')} and "
            f"{option('order_date', 'COLUMN')}."
        )
    return OrderRecipe(
        options.id,
        options.order_date,
        options.amount,
        options.quantity,
        options.product,
        options.next_product,
        options.horizon,
        edition=EDITION,
        lines=options.lines,
        refunds=options.refunds,
        order_id=options.order_id,
    )


def _outcome_of(options: Options) -> str:
    target = fold(options.target or "")
    if target not in OUTCOMES:
        raise InputError(
            f"{option('target')}: from an order log, the outcome is bought, lapsed or spend, not "
            f"'{options.target}'."
        )
    if target == "spend" and options.amount is None:
        raise InputError(f"{option('target', 'spend')} needs the amounts. Add {option('amount', 'COLUMN')}.")
    if options.holdout_by or options.holdout not in (0, Options().holdout):
        raise InputError(
            f"An order log is checked on its last period, so remove "
            f"{option('holdout_by' if options.holdout_by else 'holdout')}. {option('as_of')} moves that "
            "period."
        )
    refuse_outcomes(options.include, "include")
    for name in ("by", "weight", "value"):
        refuse_outcomes([str(getattr(options, name))], name)
    return target


def _for_customers(options: Options, log: OrderLog, recipe: OrderRecipe, outcomes: bool) -> Options:
    """The options without what concerned the log's own cells, and with the kinds of the summary's columns."""
    of_lines = set(map(fold, (*recipe.line_columns, *log.columns)))
    of_lines -= {fold(each.name) for each in recipe.constants}
    made = column_names(recipe, outcomes)
    numbers = [name for name in made if name in PLAIN_NAMES and name not in ("bought", "lapsed", RELATED)]
    kinds = {name: kind for name, kind in options.kind.items() if fold(name) not in of_lines}
    return replace(
        options,
        id=recipe.id,
        as_of=None,
        table=None,
        query=None,
        kind={name: "number" for name in numbers if name not in map(fold, kinds)} | kinds,
        blank=tuple(each for each in options.blank if fold(each[0]) not in of_lines),
    )


def _known_cutoff(log: OrderLog, options: Options) -> int:
    if (day := given_day(options)) is not None:
        return day
    if (day := log.last_day - log.recipe.horizon) < log.first_day:
        raise InputError(
            f"{log.name} runs from {day_to_date(log.first_day)} to {day_to_date(log.last_day)}, which is "
            f"less than the horizon of {log.recipe.horizon:,} days. Use a longer log, or give a day with "
            f"{option('as_of')}."
        )
    return day


def _source(log: OrderLog, customers: Grid | Relation, options: Options) -> Source:
    if isinstance(customers, Grid):
        return MemorySource(with_join(customers, options))
    if options.join:
        raise InputError(
            f"{option('join')} is done in memory, and {log.name} has too many customers for that. "
            f"Join the tables in a {option('query')}, or raise {option('sample')}."
        )
    return EngineSource(customers, customers.count(), options.sample)


def _grid(log: OrderLog, day: int, outcomes: bool) -> Grid:
    customers = log.customers([day], None, outcomes)
    assert isinstance(customers, Grid)
    if day <= log.last_day + 1:
        return customers
    values: dict[str, str | int] = {"last": day_to_date(log.last_day).isoformat(), "days": day - log.last_day}
    warning = JobWarning("after_cutoff", _ENDS_EARLY, values)
    if day - log.last_day > _MOST_MISSING * log.recipe.horizon:
        warning = Doubt(**vars(warning), answers=(Answer(_TAKE_LAST_DAY, "as_of", ("latest",)),))
    return replace(customers, warnings=(*customers.warnings, warning))


def _span(log: OrderLog, days: list[int]) -> LogSpan:
    return LogSpan(log.first_day, log.last_day, tuple(days))


def _holds_customers(table: Grid | Relation) -> bool:
    names = table.frame.columns if isinstance(table, Grid) else table.fields
    return {"days_since_last_order", "days_since_first_order", "orders"} <= set(map(fold, names))
