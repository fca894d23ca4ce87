"""The one way from a source to what is inspected, learned from or compared, for files, frames and engines.

A step that reshapes the table, such as a join, comes before it, where the source is opened.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.matching import passes
from rulemine.core.model import Filter, Model, Profile, read_as
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE
from rulemine.core.settings import PrepareSettings, RowSettings
from rulemine.core.table import Column, Mask, Table
from rulemine.core.target import Examples, Target
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.prepare.added_columns import rules_of_list
from rulemine.prepare.arms import arm_warnings, ranked_by, with_arms
from rulemine.prepare.balance import BalanceCheck
from rulemine.prepare.basis import basis_of, key_marked, with_id
from rulemine.prepare.blanks import skipped_warnings
from rulemine.prepare.cases import (
    CaseKey,
    case_key,
    copies_warning,
    count_cases,
    id_key,
    learns_as_is,
    rows_per_case,
)
from rulemine.prepare.counted import count_doubts
from rulemine.prepare.design import design_of, later_design
from rulemine.prepare.examples import examples_for, is_complete, prepare, profile_table
from rulemine.prepare.keys import find_key
from rulemine.prepare.latest import latest_rows
from rulemine.prepare.leaks import drop_leaks
from rulemine.prepare.outliers import UsualRange, usual_range
from rulemine.prepare.privacy import Privacy, private_rules, redacted_model, without_rare_outcomes
from rulemine.prepare.source import WHOLE_TABLE, Census, Population, Rows, Scope, Source
from rulemine.schema.profiling import profile
from rulemine.tasks.tally import Tally


@dataclass(frozen=True)
class TableProfile:
    """How a table reads. `rows` and the columns' profiles leave out the `skipped` rows."""

    name: str
    rows: int
    skipped: int
    profiles: tuple[Profile, ...]
    warnings: tuple[JobWarning, ...]
    conventions: dict[str, str]
    fingerprint: str = ""
    # The column that tells customers apart. Where rows belong together: how many cases they make, and the
    # size of a typical row's case.
    key: str | None = None
    cases: int | None = None
    rows_per_case: float = 1.0
    # The rows that are not of the table's part, or that its filter left out.
    filtered_out: int = 0


@dataclass(frozen=True)
class SplitData:
    """A table made ready to learn from, with the analyst's own filter and segments."""

    table: TableProfile
    learning: Examples
    held_out: Examples | None
    population: Population
    where: Filter | None
    segments: dict[str, Filter]
    # The held-out rows, where they are the latest ones.
    latest: Filter | None
    scope: Scope = WHOLE_TABLE
    # Where the outcome has outliers: the range that `learning` is capped to.
    usual: UsualRange | None = None
    # The columns that give the outcome away, also those that the analyst left out.
    leaks: frozenset[str] = frozenset()

    @property
    def reported(self) -> Population:
        """The rows that a report describes."""
        return self.scope.within(self.population)


class CountedData(NamedTuple):
    """A saved model counted on another table. Without the outcome, all rows are tallied as class 0."""

    table: TableProfile
    tally: Tally
    has_outcome: bool
    # For each of the model's segments whose columns the table has: its rows in one cell, the rest in another.
    segments: dict[str, Tally]
    # Those of the model's filters that the rows passed.
    filters: list[Filter]
    population: Population
    # `tally` with the outcome's outliers capped, if it has any.
    capped: list[Tally]


def profile_source(source: Source, settings: PrepareSettings) -> TableProfile:
    """Every column's kind and profile. No target is needed."""
    rows = source.read(settings, to_learn=False)
    columns = rows.table.columns
    key = (
        columns[find_column(settings.id, columns, option("id"))]
        if settings.id
        else find_key(
            [each for each in columns.values() if fold(each.name) != fold(settings.target or "")]
        ).column
    )
    marked = _privacy(rows.table, key, settings, rows.size >= FEWEST_ROWS_PRIVATE).with_ids_marked(
        _spared(settings)
    )
    census = rows.census(profile_table(marked, settings), key.name if key else None)
    return _described(rows, census, *census.id_warnings)


def split_source(
    source: Source,
    settings: PrepareSettings,
    to_check: bool = True,
    filters: Sequence[Filter] = (),
    baseline: str | None = None,
    is_excerpt: bool = False,
) -> SplitData:
    """Settle the outcome, the cases and the columns, and draw the hold-out.

    Without `to_check`, all the rows at hand are learned from, in their own order, with no screen for leaks.
    `filters` narrow the rows as `where` does. `baseline` names the arm that the others are set against.
    `is_excerpt` says that the rows come from a larger table, and so are private however few they are.
    """
    if settings.goal is not None and settings.treatment is None:
        raise InputError(
            f"{option('goal')} says what a campaign is for. Name the arms' column with {option('treatment')}."
        )
    whole = source.read(settings, to_learn=True)
    basis = basis_of(whole.table, whole.plain_columns(), settings, to_check)
    if settings.count:
        basis = replace(basis, id_column=None, doubts=())  # The repeats of a counted row are other customers.
    is_given, id_name = bool(settings.id or settings.count), basis.id_column.name if basis.id_column else None
    key = case_key(basis.examples, basis.id_column, is_given, whole.table.rows / whole.size)
    where, segments = _parsed(whole, settings)
    filters = [*filters, *([where] if where else [])]
    rows = _narrowed(whole, filters, key)
    filtered_out = whole.size - rows.size
    # Asked at once, since the few rows of a table of counts would fail the next steps.
    noted = [*settle(count_doubts(whole.table, settings, bool(id_name)), settings.accept)]
    if is_private := is_excerpt or whole.size >= FEWEST_ROWS_PRIVATE:
        rows, filters, unnamed = _with_shared_outcomes(
            whole, rows, filters, key, basis.examples.target.column, settings.positive
        )
        noted += unnamed
    if design := design_of(rows.table, settings, key):
        rows = design.rows_by_draw(whole, filters) if design.unit else rows
        rows, left_out = design.drop_incomparable(rows, basis.examples.target.column)
        noted += left_out
    latest = latest_rows(whole.table, basis, settings, rows.table)
    if rows.size < whole.size and len(basis.examples.target.classes) == 2:
        # The whole table settles which value is of interest, or a filter could turn the question round.
        settings = replace(settings, positive=basis.examples.target.positive_values)
    privacy = _privacy(rows.table, basis.id_column, settings, is_private)
    prepared = prepare(privacy.with_ids_marked(_spared(settings)), settings, latest.text if latest else None)
    examples, profiles, screened = (
        privacy.pooled(prepared.examples),
        prepared.profiles,
        tuple[JobWarning, ...](),
    )
    if key:
        plain = rows.table.columns | rows.plain_columns()
        is_late = passes([latest], rows.table)[prepared.complete] if latest else None
        examples = key.applied(
            examples, {name: plain[name].take(prepared.complete) for name in key.columns}, is_late
        )
    if to_check:
        is_as_screened = len(examples) == len(basis.examples) and not settings.kind
        examples, profiles, screened = drop_leaks(
            examples, profiles, settings, basis.leaks if is_as_screened else {}
        )
    customers = examples
    if prepared.arms and design:
        examples = with_arms(examples, prepared.arms, settings, baseline)
        check = BalanceCheck(examples, _complete_columns(rows.table, prepared.complete), design, id_name)
        examples, profiles, unbalanced = check.drop_unbalanced(profiles, settings)
        if design.unit:
            basis = replace(basis, id_column=whole.table.columns[design.unit].take(basis.rows))
        screened = (*screened, *unbalanced)
        segments |= rules_of_list(rows.table, prepared.arms.name)
    population, census = rows.population(examples, prepared.weight), rows.census(profiles, id_name)
    learning, held_out = population.hold_out(basis, settings, latest) if to_check else (examples, None)
    if prepared.arms:
        # Held-out outcomes choose no arm. The hold-out does not depend on the arms, so it stays the same.
        if (ranked := ranked_by(examples, learning, baseline)).target != examples.target:
            examples, population = ranked, rows.population(ranked, prepared.weight)
            learning, held_out = population.hold_out(basis, settings, latest) if to_check else (ranked, None)
        screened = (*screened, *arm_warnings(examples.target))
    usual = None
    if learns_as_is(settings, to_check):
        learning = replace(learning, cases=None)
    elif usual := usual_range(examples):
        learning, screened = usual.capped(learning), (*screened, usual.warning(examples))
    skipped = skipped_warnings(rows.size - census.rows, rows.table, examples, prepared.weight)
    table = _described(
        rows, census, *prepared.warnings, *skipped, *census.id_warnings, *basis.doubts, *noted, *screened
    )
    table = replace(
        table,
        profiles=privacy.redacted(table.profiles, [_named_classes(examples.target)]),
        key=id_name,
        filtered_out=filtered_out,
        fingerprint=population.fingerprint() if to_check else "",
    )
    return SplitData(
        _with_cases(table, customers, key, latest is not None),
        learning,
        held_out,
        population,
        where,
        segments,
        latest,
        usual=usual,
        leaks=frozenset(name for name, is_leak in basis.leaks.items() if is_leak),
    )


def count_source(
    source: Source, model: Model, settings: PrepareSettings, needs_part: bool = False
) -> CountedData:
    """Read another table as a saved model knows its columns, and count the model on its own rows.

    Unless it `needs_part`, a table without the column of the model's part is taken to be all of that part.
    """
    if settings.id and not model.count:
        model = structs.replace(model, key=settings.id)
    whole, target = source.read_for(model, settings), model.target
    if needs_part and model.part and model.part.column not in whole.table.columns:
        raise InputError(f"The table lacks '{model.part.column}', which tells the parts apart. Add it.")
    filters = model.filters(whole.table.columns)
    rows = _narrowed(whole, filters, None)
    has_outcome = {target.column, target.arms_column} <= {*rows.table.columns, None} and rows.has_values(
        target
    )
    worth = model.stakes.value_column
    if has_outcome and worth and (worth not in rows.table.columns or rows.table.columns[worth].blanks.all()):
        raise InputError(f"The table lacks '{worth}', which gives each customer's worth. Add it.")
    filtered_out, narrowing, noted = whole.size - rows.size, filters, list[JobWarning]()
    is_private = max(whole.size, model.columns[0].rows) >= FEWEST_ROWS_PRIVATE
    if has_outcome and is_private:
        by_id = id_key(rows.table.columns.get(model.key or ""))
        rows, narrowing, noted = _with_shared_outcomes(
            whole, rows, filters, by_id, target.column, target.values
        )
    examples, id_column = examples_for(rows.table, model, has_outcome)
    key = case_key(examples, id_column, bool(settings.id or model.count), rows.table.rows / rows.size)
    design = later_design(rows.table, target, key) if has_outcome else None
    unbalanced = list[JobWarning]()
    if key or design:
        rows = design.rows_by_draw(whole, narrowing) if design else _narrowed(whole, narrowing, key)
        rows, unbalanced = design.drop_incomparable(rows, target.column) if design else (rows, [])
        examples, id_column = examples_for(rows.table, model, has_outcome)
    customers = examples = key.applied(examples, with_id(examples, id_column)) if key else examples
    if design:
        complete = is_complete(rows.table, target.column, model.weight, design.arms)
        check = BalanceCheck(
            examples, _complete_columns(rows.table, complete), design, id_column.name if id_column else None
        )
        examples, differing = check.find_imbalances(settings)
        unbalanced += differing
    population = rows.population(examples, model.weight if has_outcome else None, has_outcome)
    # Sizes and drift are about the customers, so they describe the same rows as the rates do.
    columns = _filters_dates(model, rows.table, examples, has_outcome) | examples.by_name
    known = [each for each in model.columns if each.name in columns]
    census = rows.census((profile(columns[each.name], each.reason, each.cuts) for each in known), None)
    [tally] = population.count(model.form)
    usual = usual_range(examples) if has_outcome else None
    capped = population.capped(usual).count(model.form) if usual else []
    noted += [usual.warning(examples)] if usual else []
    skipped = skipped_warnings(rows.size - tally.rows, rows.table, examples, model.weight)
    table = _described(rows, replace(census, rows=tally.rows), *skipped, *noted, *unbalanced)
    privacy = Privacy.of(rows.table, rows.table.columns.get(model.key or ""), is_private)
    redacted = redacted_model(model)
    table = replace(
        table,
        profiles=privacy.redacted(table.profiles, redacted.columns),
        warnings=(*table.warnings, *private_rules(redacted, privacy.redacted(table.profiles))),
        fingerprint=population.fingerprint(),
        filtered_out=filtered_out,
    )
    segments = {name: [each] for name, each in model.segments.items() if _can_test(each, rows.table)}
    counted = dict(zip(segments, population.count_by(list(segments.values())), strict=True))
    return CountedData(
        _with_cases(table, customers, key), tally, has_outcome, counted, filters, population, capped
    )


def _with_shared_outcomes(
    whole: Rows, rows: Rows, filters: list[Filter], key: CaseKey | None, target: str, named: Iterable[str]
) -> tuple[Rows, list[Filter], list[JobWarning]]:
    """Return the `rows` whose outcome is not private, all the filters that they pass, and any warning."""
    id_column = rows.table.columns[key.columns[0]] if key and not key.copies else None
    shared, warnings = without_rare_outcomes(rows.table.columns[target], id_column, named)
    return _narrowed(whole, filters + shared, key) if shared else rows, filters + shared, warnings


def _privacy(table: Table, key: Column | None, settings: PrepareSettings, applies: bool) -> Privacy:
    return Privacy.of(key_marked(table, key, settings), table.columns[key.name] if key else None, applies)


def _spared(settings: PrepareSettings) -> set[str]:
    """Return the folded names of the columns whose kind or part an option settles."""
    parts = (settings.target, settings.treatment, settings.weight, settings.holdout_by)
    return {fold(name) for name in (*settings.kind, *settings.include, *parts) if name}


def _named_classes(target: Target) -> Profile:
    return read_as(target.column, "category", values=target.values)


def _parsed(rows: Rows, settings: RowSettings) -> tuple[Filter | None, dict[str, Filter]]:
    def parse(text: str, named_by: str) -> Filter:
        from rulemine.sql.parsing import parse_condition  # Late, since sqlglot is slow to load.

        return parse_condition(text, rows.table.columns, rows.values_of, named_by)

    segments = {name: parse(text, f"{option('segment')} '{name}'") for name, text in settings.segment.items()}
    return None if settings.where is None else parse(settings.where, option("where")), segments


def _narrowed(rows: Rows, filters: Sequence[Filter], key: CaseKey | None) -> Rows:
    if (narrowed := rows.narrowed(filters, key)) is None:
        asked = " AND ".join(each.text for each in filters)
        raise InputError(f"No row of {rows.table.name} meets the condition {asked}. Check it, or the table.")
    return narrowed


def _complete_columns(table: Table, complete: Mask) -> dict[str, Column]:
    return (
        table.columns
        if complete.all()
        else {name: each.take(complete) for name, each in table.columns.items()}
    )


def _filters_dates(model: Model, table: Table, examples: Examples, has_outcome: bool) -> dict[str, Column]:
    """On the examples' rows, the dates that are read for a filter or segment alone."""
    needed = (
        (model.target.column, model.weight, model.target.arms_column)
        if has_outcome and len(examples) < table.rows
        else ()
    )
    dates = [each.name for each in model.columns if each.kind == "date" and each.reason == "excluded"]
    return {
        name: table.columns[name].take(is_complete(table, *needed))
        for name in dates
        if name in table.columns and table.columns[name].kind == "date"
    }


def _can_test(segment: Filter, table: Table) -> bool:
    return all(each.name in table.columns for each in segment.columns)


def _described(rows: Rows, census: Census, *warnings: JobWarning) -> TableProfile:
    table, found = rows.table, (*census.cell_warnings, *warnings)
    return TableProfile(
        table.name, census.rows, rows.size - census.rows, census.profiles, found, table.conventions
    )


def _with_cases(
    table: TableProfile, examples: Examples, key: CaseKey | None, is_timed: bool = False
) -> TableProfile:
    if key is None:
        return table
    cases = count_cases(examples, table.rows, is_timed)
    copies = [copies_warning(table.rows, cases)] if key.copies else []
    return replace(
        table, cases=cases, rows_per_case=rows_per_case(examples), warnings=(*table.warnings, *copies)
    )
