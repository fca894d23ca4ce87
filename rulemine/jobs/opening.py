"""What a question is asked of: the table that was named or, for an order log, the customers in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rulemine.core.errors import InputError, option
from rulemine.core.model import Model
from rulemine.core.options import Options, changed_options
from rulemine.mining.opened import Opened
from rulemine.questions import question_of
from rulemine.table.sources.address import is_engine_source
from rulemine.table.sources.opening import TableLike, open_source


@contextmanager
def open_for_mining(
    table: TableLike, options: Options, once: bool = False, sums_logs: bool = True
) -> Iterator[Opened]:
    """With `once`, the source answers a single read, and takes less memory."""
    if open_its_way := question_of(options).analysis.open:
        yield open_its_way(table, options)
        return
    is_file = not (is_engine_source(table) or (isinstance(table, str) and table == "-"))
    if options.join and options.id and options.treatment and is_file:
        from rulemine.jobs.measuring import list_with_outcomes  # Late, since sqlglot is slow to load.

        if measured := list_with_outcomes(table, options):
            yield measured
            return
    if not (sums_logs and is_log(options)):
        wanted = options.target or next(filter(None, options.roles), "")
        with open_source(table, options, [wanted], once) as source:
            yield Opened(source, options)
        return
    if options.treatment:
        raise InputError(
            f"{option('treatment')} needs one row a customer, as of the campaign's day. Make that table with "
            f"`rulemine customers`, {option('as_of')} and {option('join')}, and report on it."
        )
    from rulemine.jobs import order_logs  # Late, since DuckDB and sqlglot are slow to load.

    with order_logs.to_learn_from(table, options) as opened:
        yield opened


@contextmanager
def open_for_comparing(table: TableLike, models: list[Model], options: Options) -> Iterator[Opened]:
    """`models` are one, or the parts of one report."""
    if recipe := models[0].orders:
        from rulemine.jobs import order_logs

        with order_logs.to_compare_on(table, models[0], recipe, options) as opened:
            yield opened
        return
    wanted = sorted({profile.source.name for model in models for profile in model.needed})
    options = replace(options, count=models[0].count)
    with open_source(table, options, wanted) as source:
        yield Opened(source, options)


def is_log(options: Options) -> bool:
    if options.order_date is None and (given := changed_options(options, ["orders"])):
        raise InputError(
            f"{option(next(iter(given)))} describes an order log. Name its date with "
            f"{option('order_date', 'COLUMN')}."
        )
    if options.order_date is not None and (options.count or options.strata):
        extra = option("count" if options.count else "strata")
        raise InputError(f"{extra} is for a table of customers, and an order log has lines. Remove it.")
    return options.order_date is not None
