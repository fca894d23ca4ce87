"""The one way from a source to what is inspected, learned from or compared, for files, frames and engines.

A step that reshapes the table, such as a join, comes before it, where the source is opened.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.matching import passes
from rulemine.core.model import Filter, Model, Profile
from rulemine.core.settings import PrepareSettings, RowSettings
from rulemine.core.table import Column, Table
from rulemine.core.target import Examples
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning
from rulemine.prepare.added_columns import rules_of_list
from rulemine.prepare.arms import arm_warnings, ranked_by, with_arms
from rulemine.prepare.balance import balance_warnings, drop_unbalanced
from rulemine.prepare.basis import basis_of, key_marked, with_id
from rulemine.prepare.blanks import skipped_warnings
from rulemine.prepare.cases import CaseKey, case_key, copies_warning, count_cases, rows_per_case
from rulemine.prepare.examples import examples_for, is_complete, prepare, profile_table
from rulemine.prepare.keys import find_key
from rulemine.prepare.latest import latest_rows
from rulemine.prepare.leaks import drop_leaks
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
    census = rows.census(
        profile_table(key_marked(rows.table, key, settings), settings), key.name if key else None
    )
    return _described(rows, census, *census.id_warnings)


def split_source(
    source: Source,
    settings: PrepareSettings,
    to_check: bool = True,
    filters: Sequence[Filter] = (),
    baseline: str | None = None,
) -> SplitData:
    """Settle the outcome, the cases and the columns, and draw the hold-out.

    Without `to_check`, all the rows at hand are learned from, in their own order, with no screen for leaks.
    `filters` narrow the rows as `where` does. `baseline` names the arm that the others are set against.
    """
    if settings.goal is not None and settings.treatment is None:
        raise InputError(
            f"{option('goal')} says what a campaign is for. Name the arms' column with {option('treatment')}."
        )
    whole = source.read(settings, to_learn=True)
    basis = basis_of(whole.table, whole.plain_columns(), settings, to_check)
    key = case_key(basis.examples, basis.id_column, bool(settings.id), whole.table.rows / whole.size)
    where, segments = _parsed(whole, settings)
    rows = _narrowed(whole, [*filters, *([where] if where else [])], key)
    latest = latest_rows(whole.table, basis, settings, rows.table)
    if rows.size < whole.size and len(basis.examples.target.classes) == 2:
        # The whole table settles which value is of interest, or a filter could turn the question round.
        settings = replace(settings, positive=basis.examples.target.positive_values)
    prepared = prepare(
        key_marked(rows.table, basis.id_column, settings), settings, latest.text if latest else None
    )
    examples, profiles, screened = prepared.examples, prepared.profiles, tuple[JobWarning, ...]()
    if key:
        plain = rows.plain_columns()
        is_late = passes([latest], rows.table)[prepared.complete] if latest else None
        examples = key.applied(
            examples, {name: plain[name].take(prepared.complete) for name in key.columns}, is_late
        )
    if to_check:
        is_as_screened = len(examples) == len(basis.examples) and not settings.kind
        examples, profiles, screened = drop_leaks(
            examples, profiles, settings, basis.leaks if is_as_screened else {}
        )
    if prepared.arms:
        examples = with_arms(examples, prepared.arms, settings, baseline)
        examples, profiles, unbalanced = drop_unbalanced(examples, profiles, settings)
        screened = (*screened, *unbalanced)
        segments |= rules_of_list(rows.table, prepared.arms.name)
    id_name = basis.id_column.name if basis.id_column else None
    population, census = rows.population(examples, prepared.weight), rows.census(profiles, id_name)
    learning, held_out = population.hold_out(basis, settings, latest) if to_check else (examples, None)
    if prepared.arms:
        # Held-out outcomes choose no arm. The hold-out does not depend on the arms, so it stays the same.
        if (ranked := ranked_by(examples, learning, baseline)).target != examples.target:
            examples, population = ranked, rows.population(ranked, prepared.weight)
            learning, held_out = population.hold_out(basis, settings, latest) if to_check else (ranked, None)
        screened = (*screened, *arm_warnings(examples.target, settings))
    skipped = skipped_warnings(rows.size - census.rows, rows.table, examples, prepared.weight)
    table = _described(
        rows, census, *prepared.warnings, *skipped, *census.id_warnings, *basis.doubts, *screened
    )
    table = replace(
        table,
        key=id_name,
        filtered_out=whole.size - rows.size,
        fingerprint=population.fingerprint() if to_check else "",
    )
    return SplitData(
        _with_cases(table, examples, key, latest is not None),
        learning,
        held_out,
        population,
        where,
        segments,
        latest,
    )


def count_source(
    source: Source, model: Model, settings: PrepareSettings, needs_part: bool = False
) -> CountedData:
    """Read another table as a saved model knows its columns, and count the model on its own rows.

    Unless it `needs_part`, a table without the column of the model's part is taken to be all of that part.
    """
    if settings.id:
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
    examples, id_column = examples_for(rows.table, model, has_outcome)
    if key := case_key(examples, id_column, bool(settings.id), rows.table.rows / rows.size):
        rows = _narrowed(whole, filters, key)
        examples, id_column = examples_for(rows.table, model, has_outcome)
        examples = key.applied(examples, with_id(examples, id_column))
    population = rows.population(examples, model.weight if has_outcome else None, has_outcome)
    unbalanced = balance_warnings(examples) if target.experiment and has_outcome else []
    # Sizes and drift are about the customers, so they describe the same rows as the rates do.
    columns = _filters_dates(model, rows.table, examples, has_outcome) | examples.by_name
    known = [each for each in model.columns if each.name in columns]
    census = rows.census((profile(columns[each.name], each.reason, each.cuts) for each in known), None)
    [tally] = population.count(model.form)
    skipped = skipped_warnings(rows.size - tally.rows, rows.table, examples, model.weight)
    table = _described(rows, replace(census, rows=tally.rows), *skipped, *unbalanced)
    table = replace(table, fingerprint=population.fingerprint(), filtered_out=whole.size - rows.size)
    segments = {name: [each] for name, each in model.segments.items() if _can_test(each, rows.table)}
    counted = dict(zip(segments, population.count_by(list(segments.values())), strict=True))
    return CountedData(_with_cases(table, examples, key), tally, has_outcome, counted, filters, population)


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
