"""The main job: from a table to a model, and to a report on it."""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from rulemine.core.clock import now
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.model import Model, Stakes
from rulemine.core.options import Options
from rulemine.core.orders import OrderRecipe
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE
from rulemine.core.progress import Progress, no_progress
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.evaluate.drivers import find_drivers, record_bands
from rulemine.evaluate.evaluation import Evaluator
from rulemine.evaluate.finding import with_traits
from rulemine.evaluate.periods import time_warnings
from rulemine.evaluate.results import Evaluation, Origin, Part
from rulemine.io.reading import read_grid
from rulemine.jobs.models import as_part, model_of, stakes_of
from rulemine.jobs.opening import Opened, is_log, open_for_mining
from rulemine.jobs.result import FinishedJob, Presentation
from rulemine.jobs.rivals import contenders_of, with_black_box, with_ensemble, with_stability
from rulemine.jobs.splitting import report_on_each, split, without_private_parts
from rulemine.learn.fitting import Fitted, fit
from rulemine.orders.hint import log_hints
from rulemine.orders.rfm import rfm_performance
from rulemine.orders.two_periods import as_of_cutoffs, undated_columns, without_false_alarms
from rulemine.prepare.arms import experiment_hints
from rulemine.prepare.leaks import dominant_columns
from rulemine.prepare.pipeline import SplitData, TableProfile, split_source
from rulemine.prepare.sampling import FEWEST_ROWS_TO_CHECK
from rulemine.prepare.source import Source
from rulemine.sources.memory import MemorySource
from rulemine.sources.opening import TableLike, reshaped
from rulemine.tasks import task_of
from rulemine.tasks.tally import Tally

# Is handed the rows, the options that they were learned with, and what was learned.
OnFit = Callable[[SplitData, Options, Fitted], None]


def mine(
    table: TableLike, options: Options, progress: Progress = no_progress, on_fit: OnFit | None = None
) -> FinishedJob:
    """`on_fit` is for a caller that goes on to edit the model. It is not called for the parts of `by`."""
    _check_call(options)
    presentation = Presentation.from_options(options)
    progress("Reading the table")
    with open_for_mining(table, options, once=options.by is None) as opened:
        if options.by is None:
            return presentation.of(report_on(opened, progress, on_fit=on_fit))
        source = opened.source
        sources = split(source, options.by, opened.options)
        shared, baseline, whole = _settled_for_all_parts(source, opened.options)
        sources, unnamed = without_private_parts(sources, options.by, whole.profiles)
        warnings = [*(each for each in whole.warnings if each.code == "leak"), *unnamed]
        is_excerpt = whole.rows + whole.filtered_out >= FEWEST_ROWS_PRIVATE
        parts = report_on_each(
            options.by,
            sources,
            lambda part: report_on(opened.part(part, shared, is_excerpt), progress, baseline),
            progress,
        )
        return presentation.of_parts(source.name, [_remembering(part) for part in parts], warnings)


def grow(table: TableLike, options: Options) -> tuple[Model, tuple[JobWarning, ...]]:
    """A model of all the rows, with no hold-out, no screen for leaks and no report."""
    _check_call(options)
    if is_log(options):
        with open_for_mining(table, replace(options, holdout=0.0)) as opened:
            return _grown(opened)
    return _grown(Opened(MemorySource(reshaped(read_grid(table, options), options), once=True), options))


def _grown(opened: Opened) -> tuple[Model, tuple[JobWarning, ...]]:
    options = opened.options
    data = split_source(opened.source, options, to_check=False, is_excerpt=opened.span is not None)
    if opened.span:
        data = as_of_cutoffs(data, opened.span, options.include)
    settle(data.table.warnings, options.accept)
    growth = default_algorithm(options)
    fitted = fit(data.learning, growth)
    model = _evaluator(fitted, data, growth, stakes_of(options, data), opened.recipe).recorded(
        data.table.name, now().isoformat(), data.table.rows_per_case
    )
    model = with_ensemble(model, fitted, options.include, train=False)
    return _with_bands(model, data), settle((*data.table.warnings, *fitted.warnings), options.accept)


def data_for_report(opened: Opened, baseline: str | None = None) -> SplitData:
    """The learning and held-out rows, as a report's model is learned from and checked on them."""
    is_excerpt = opened.is_excerpt or opened.span is not None
    data = split_source(opened.source, opened.options, baseline=baseline, is_excerpt=is_excerpt)
    if opened.span:
        data = as_of_cutoffs(data, opened.span, opened.options.include)
    if data.held_out is not None:
        # C4.5 breaks ties by the columns' order. Only a tree of all the rows has to match J48's.
        columns = tuple(sorted(data.learning.columns, key=lambda column: column.name))
        data = replace(data, learning=replace(data.learning, columns=columns))
    return data


def report_on(
    opened: Opened, progress: Progress, baseline: str | None = None, on_fit: OnFit | None = None
) -> Evaluation:
    options, span = opened.options, opened.span
    data = data_for_report(opened, baseline)
    settle(data.table.warnings, options.accept)  # Before the slow work.
    growth, stakes = default_algorithm(options), stakes_of(options, data)
    fitted = fit(data.learning, growth, progress)
    if on_fit:
        on_fit(data, growth, fitted)
    progress("Checking the rules")
    evaluator = _evaluator(fitted, data, growth, stakes, opened.recipe)
    origin = replace(
        origin_of(data.table, evaluator.tallies[0].rows, len(data.learning)), span=span, scope=data.scope
    )
    warnings = [*data.table.warnings, *fitted.warnings]
    if options.treatment is None:
        warnings += dominant_columns(data.learning) if origin.rows >= FEWEST_ROWS_TO_CHECK else ()
        warnings += experiment_hints(data.table.profiles)
    warnings += undated_columns(evaluator.model) if span else log_hints(data.table.profiles, data.table.key)
    count_capped = data.reported.capped(data.usual).count_by if data.usual else None
    drivers = find_drivers(
        data.learning, data.table.profiles, data.reported.count_by, fitted.bands, count_capped
    )
    periods = evaluator.periods(data.latest) if data.latest else None
    if periods and span:
        periods = replace(
            periods, log_days=span[:2], cutoffs=span.cutoffs, rfm=rfm_performance(data.held_out)
        )
    report = evaluator.evaluate(
        origin, options, [*warnings, *time_warnings(periods, drivers, origin.profiles)]
    )
    model = with_ensemble(report.model, fitted, options.include, train=True)
    report = replace(
        with_traits(with_stability(replace(report, drivers=drivers), fitted), data.learning),
        model=_with_bands(model, data),
        periods=periods,
        warnings=without_false_alarms(report.warnings, model),
        contenders=contenders_of(report, data, options.seed, progress) if options.algorithm == "all" else (),
    )
    return with_black_box(report, fitted, data.held_out)


def origin_of(table: TableProfile, learning_rows: int = 0, sampled_rows: int = 0) -> Origin:
    """A table as a report describes it. The rows that were not learned from count as held out."""
    return Origin(
        name=table.name,
        fingerprint=table.fingerprint,
        created=now(),
        profiles=table.profiles,
        learning_rows=learning_rows,
        holdout_rows=table.rows - learning_rows,
        skipped_rows=table.skipped,
        sampled_rows=sampled_rows if sampled_rows < learning_rows else None,
        conventions=table.conventions,
        cases=table.cases,
        rows_per_case=table.rows_per_case,
        filtered_out=table.filtered_out,
    )


def _evaluator(
    fitted: Fitted, data: SplitData, options: Options, stakes: Stakes, recipe: OrderRecipe | None
) -> Evaluator:
    population = data.population
    tallies, by_worth = population.count(fitted.form), list[Tally]()
    if stakes.value_column:
        by_worth = population.weighted_by(stakes.value_column).count(fitted.form)
        worth, weight = (
            sum(each.overall(None).weight for each in data.scope.sides(side)) for side in (by_worth, tallies)
        )
        stakes = structs.replace(stakes, value=worth / weight)
    counted = data.reported.count_by([[each] for each in data.segments.values()])
    model = structs.replace(model_of(fitted.form, data, options, stakes), orders=recipe)
    return Evaluator(
        model,
        tallies,
        segments=dict(zip(data.segments, counted, strict=True)),
        by_worth=by_worth,
        scope=data.scope,
        capped=population.capped(data.usual).count(fitted.form) if data.usual else (),
    )


def _with_bands(model: Model, data: SplitData) -> Model:
    """The model with the counts among which a comparison looks for where a change came from."""
    if model.record is None or model.target.experiment or not task_of(model.target).has_one_measure:
        return model
    sides = [data.learning, *filter(None, [data.held_out])]
    columns = record_bands(data.scope.sides(sides), data.table.profiles)
    return structs.replace(model, record=structs.replace(model.record, columns=columns))


def _check_call(options: Options) -> None:
    if options.target is None:
        raise InputError(
            f"Name the outcome to explain with {option('target', 'COLUMN')}. `rulemine inspect` lists the "
            "columns."
        )
    if options.value is not None and options.contact_cost is None:
        raise InputError(
            f"{option('value')} needs {option('contact_cost')} to say whom it pays to contact. Give both."
        )
    if options.value is None and options.effect not in (None, 1):
        raise InputError(
            f"{option('effect')} is part of the money page. Give {option('value')} and "
            f"{option('contact_cost')} too."
        )
    if options.untreated is not None and options.treatment is None:
        raise InputError(
            f"{option('untreated')} names an arm. Name the arms' column with {option('treatment')}."
        )
    if options.treatment is not None and (options.effect is not None or options.algorithm == "all"):
        extra = option("algorithm", "all") if options.effect is None else option("effect")
        raise InputError(f"{option('treatment')} measures the effect with a tree of its own. Remove {extra}.")
    if options.algorithm == "all" and options.form != "tree":
        raise InputError(
            f"{option('algorithm', 'all')} compares trees. Remove it, or remove "
            f"{option('form', 'scorecard')}."
        )


def default_algorithm(options: Options) -> Options:
    return replace(options, algorithm=Options().algorithm) if options.algorithm == "all" else options


def _settled_for_all_parts(source: Source, options: Options) -> tuple[Options, str | None, TableProfile]:
    """The whole table settles the positive class, the baseline arm and the leaks, or parts could disagree."""
    # An excluded column has no values in its profile, and those of `by` tell which parts may be named.
    exclude = tuple(each for each in options.exclude if fold(each) != fold(options.by or ""))
    data = split_source(source, replace(options, exclude=exclude))
    settle(data.table.warnings, options.accept)
    target, profiles = data.learning.target, data.table.profiles
    if find_column(options.by or "", [each.name for each in profiles], option("by")) == target.column:
        raise InputError(
            f"{option('by')} names the target, so each part would have one outcome. Name another column."
        )
    stakes_of(options, data)  # Refuses once what would be refused in every part.
    # A kind that is given keeps codes as amounts, so those that were found must be given too.
    codes = [
        code
        for each in profiles
        if each.reason == "target" and target.is_numeric
        for code in each.blank_values
    ]
    shared = replace(
        options,
        positive=target.positive_values,
        untreated=target.experiment.arms[0]
        if target.experiment and target.experiment.has_untreated
        else None,
        kind={**options.kind, target.column: target.scale or task_of(target).column_kind},
        blank=(*options.blank, *((target.column, code) for code in codes)),
        exclude=(*options.exclude, *(each.name for each in profiles if each.reason == "leak")),
    )
    baseline = target.experiment.arms[0] if target.experiment else None
    return shared, baseline, data.table


def _remembering(part: Part) -> Part:
    if (report := part.report) is None:
        return part
    column = find_column(part.column, report.model_profiles, option("by"))
    return replace(part, report=replace(report, model=as_part(report.model, column, part.value)))
