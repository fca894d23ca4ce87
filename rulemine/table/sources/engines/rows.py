"""A table that is too large to fetch: a typed sample at hand, and every count from the engine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import attrgetter

import numpy as np
from msgspec import structs
from sqlglot import exp

from rulemine.core.conditions import Condition, in_days
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.matching import passes
from rulemine.core.model import Filter, Profile, StoredForm, read_as
from rulemine.core.settings import HoldoutSettings, PrepareSettings
from rulemine.core.table import Column, Floats, Ints, Mask, NumberColumn, Table
from rulemine.core.target import Examples, Target
from rulemine.core.warnings import JobWarning, translatable
from rulemine.outcomes import task_of
from rulemine.outcomes.tally import Tally
from rulemine.sql.conditions import holds, is_among
from rulemine.sql.days import day_sql, days_before
from rulemine.sql.dialects import render, verbatim
from rulemine.table.columns.as_of import DayCounts, as_stored
from rulemine.table.columns.blanks import UNMATCHED
from rulemine.table.columns.identifiers import repeated_ids_warning
from rulemine.table.columns.profiling import profile, read_like
from rulemine.table.prepare.arms import arms_for, arms_profile
from rulemine.table.prepare.cases import CaseKey
from rulemine.table.prepare.examples import is_complete
from rulemine.table.prepare.holdout_columns import Basis, plain_columns
from rulemine.table.prepare.outcome import outcome_for
from rulemine.table.prepare.outliers import UsualRange
from rulemine.table.prepare.sampling import shuffled_order
from rulemine.table.prepare.source import ColumnProfiles, Derived, Population, Rows
from rulemine.table.sources.engines.columns import (
    ColumnReader,
    ComparedColumn,
    EngineColumn,
    ListedColumn,
    as_floats,
    is_filled,
)
from rulemine.table.sources.engines.counting import NamedValues, TallyQuery
from rulemine.table.sources.engines.hash_sampling import EngineSample, HashSampler, changed
from rulemine.table.sources.engines.profiles import (
    ComparedProfile,
    compared_profiles,
    key_profile,
    listed_profile,
    stray_warning,
)
from rulemine.table.sources.engines.relation import Field, Relation, cast

_MORE_THAN_A_SCALE = 1_000
# These give each tenth's share of a column to about 0.001, where drift takes a change many times that.
_ROWS_TO_TELL_SHARES = 100_000
_UNMATCHED_IN_SAMPLE = translatable("No sampled cell of '{column}' is '{value}', which was given as a blank.")


class EngineRows:
    """All the rows of a table, read as its typed sample was.

    `draw` takes the sample from a sampler's rows, and types it. `known` are a saved model's profiles, whose
    spellings of categories hold for all rows.
    """

    def __init__(
        self,
        sampler: HashSampler,
        draw: Callable[[HashSampler, Mapping[str, str]], tuple[EngineSample, Table]],
        settings: PrepareSettings,
        known: Sequence[Profile] = (),
        counts_distinct: bool = False,
        kinds: Mapping[str, str] = {},
    ) -> None:
        sample, table = draw(sampler, kinds)
        self.table, self.size = table, sampler.rows
        self._sampler, self._sample, self._counts_distinct = sampler, sample, counts_distinct
        self._draw, self._settings = draw, settings
        self._every_row = self._relation = relation = sampler.relation
        marks = {name: each.mark for name, each in table.columns.items() if each.mark}
        names = [
            *(name for name in table.columns if name not in marks),
            *(each.source.name for each in marks.values()),
        ]
        others = [name for name in relation.fields if name not in names]
        # By the table's names, which for a saved model are the model's.
        self._fields = {
            name: relation.fields.get(name)
            or relation.fields[find_column(name, others, "The model's column")]
            for name in names
        }
        self._known = {each.name: each for each in known if each.kind == "category"}
        self._reader = ColumnReader(sample.grid, settings, table.conventions)
        for name, mark in marks.items():
            self._fields[name] = self._reader.marked(relation, self._fields[mark.source.name], mark)
        self._columns: dict[str, EngineColumn] = {}
        # The rows that the census found. Any other count means that the table has changed.
        self.counted: int | None = None
        self._derived: list[Derived] = []
        # The sampled rows that `_relation` keeps.
        self._complete: Mask = np.ones(table.rows, dtype=bool)

    def plain_columns(self) -> dict[str, Column]:
        return plain_columns(self._sample.grid, self.table, self._settings)

    def values_of(self, column: str) -> Column:
        sampled = self.table.columns[column]
        if sampled.kind != "category":
            return sampled
        return self._reader.listed(self._every_row, self._fields[column], profile(sampled)).typed

    def day_counts(self, column: str) -> DayCounts:
        return self._reader.dates(self._every_row, self._fields[column], profile(self.table.columns[column]))

    def narrowed(self, filters: Sequence[Filter], key: CaseKey | None) -> Rows | None:
        if not filters and key is None:
            return self
        relation = reduce(Relation.where, map(self.sql_of, filters), self._every_row)
        key = key and replace(key, columns=tuple(self._fields[name].name for name in key.columns))
        sampler = HashSampler(relation, self._settings, relation.count(), key, self._sampler)
        # Fewer rows must not turn a column that the filters test into another kind.
        kinds = {
            each.name: as_stored(each).kind
            for test in filters
            for each in test.columns
            if self.table.columns[each.name].kind != "id"
        }
        if not sampler.rows:
            return None
        rows = EngineRows(sampler, self._draw, self._settings, list(self._known.values()), kinds=kinds)
        return reduce(EngineRows.with_column, self._derived, rows)

    def with_column(self, derived: Derived) -> "EngineRows":
        column, rows = derived.of(self.table), copy(self)
        value = f"({cast(derived.sql(self), 'bigint', self._relation.dialect)})"
        rows.table = replace(self.table, columns=self.table.columns | {column.name: column})
        rows._fields = self._fields | {column.name: Field(column.name, "integer", value, value)}
        rows._derived = [*self._derived, derived]
        return rows

    def number_sql(self, column: str) -> str:
        if (read := profile(self.table.columns[column])).kind != "date":
            return f"({self._amount(column).value})"
        dialect, dates = self._relation.dialect, self._fields[column]
        value = (
            dates.value
            if dates.storage == "date"
            else self._reader.compared(self._every_row, dates, read).value
        )
        return days_before(f"({value})", day_sql(0, dialect), dialect)

    def without(self, rows: Mask) -> None:
        return None

    def sql_of(self, test: Filter, named: NamedValues | None = None) -> str:
        """Return a filter as a test of the relation's cells, or of values that it adds to the `named`."""
        columns = {
            each.name: self._columns.get(each.name)
            or self._reader.read(self._every_row, self._fields[each.name], self._as_read(each))
            for each in test.columns
        }
        dialect = self._relation.dialect

        def meets(condition: Condition) -> exp.Expr:
            column, typed = columns[condition.column], self.table.columns[condition.column]
            condition = in_days(condition, typed.days_before)
            if named is not None:
                return named.test(column, condition, dialect)
            return column.test(condition, f"({column.value})", dialect)

        return render(holds(test.predicate, meets), dialect)

    def has_values(self, target: Target) -> bool:
        known = is_filled(target.column, self._outcome(target), self._relation.dialect)
        return self._every_row.where(known).count() > 0

    def population(self, examples: Examples, weight: str | None, has_outcome: bool = True) -> Population:
        target = examples.target
        outcome = self._outcome(target) if has_outcome else None
        if outcome:
            self._keep_filled(target.column, outcome)
        classes, amount = (
            (outcome, None)
            if isinstance(outcome, ListedColumn)
            else (None, outcome and task_of(target).encode_sql(outcome.value))
        )
        class_of: Callable[[Column], Ints | Floats] = partial(outcome_for, target=target)
        if outcome and (arms := arms_profile(target)):
            class_of = partial(arms_for, target=target)
            classes, amount = (
                self._reader.listed(self._every_row, self._fields[arms.name], arms),
                amount or self._hits(outcome, target),
            )
            self._keep_filled(arms.name, classes)
        weights = self._weights(weight).value if weight else "1"
        if outcome and target.scale:
            self._check_answers(outcome, target)
        correlation = examples.cases.correlation if examples.cases else 0.0
        summed = classes, class_of, amount or "0", weights
        counter = TallyQuery(self._relation, self._columns, target, *summed, self._sampler, correlation)
        self._complete = is_complete(
            self.table, *((target.column, weight, target.arms_column) if has_outcome else ())
        )
        return _EnginePopulation(self, counter, examples, self._sample, self._complete)

    def census(self, profiles: Iterable[Profile], key: str | None) -> ColumnProfiles:
        """It also readies each column for the counter."""
        relation, profiles = self._relation, list(profiles)
        found, repeats, compared = {}, {}, []
        for sampled in profiles:
            each = self._known.get(sampled.name, sampled)
            name, field = each.name, self._fields[each.name]
            if each.kind == "id" or (
                each.reason in ("excluded", "tags") and (each.kind == "category" or field.storage == "text")
            ):
                found[name], repeats[name] = key_profile(relation, field, each, sampled.blank_values)
                continue
            self._columns[name] = column = self._reader.read(relation, field, each)
            if isinstance(column, ComparedColumn):
                compared.append(ComparedProfile(column.value, each, self._shares_reached(each)))
            else:
                found[name] = listed_profile(column, each)
        found |= compared_profiles(relation, compared, self._sampler, self._counts_distinct)
        exact = [
            read_like(found[each.name], each, spellings=self._known.get(each.name, each).spellings)
            for each in profiles
        ]
        if len({each.rows for each in exact}) > 1:
            raise changed(relation)
        self.counted = exact[0].rows if exact else None
        ids = [
            repeated_ids_warning(each.name, each.rows - each.missing - each.distinct, example)
            for each in exact
            if each.name == key and (example := repeats.get(key))
        ]
        return ColumnProfiles(self.counted or 0, tuple(exact), tuple(self._strays()), tuple(ids))

    def filled_with_mean(self, name: str) -> str:
        """Return SQL for a column of numbers, with their mean for a blank."""
        value = self._amount(name).value
        ((mean,),) = self._relation.ask(self._relation.select({"mean": f"AVG({value})"}))
        return f"COALESCE({value}, {float(mean or 0)!r})"

    def _check_answers(self, outcome: EngineColumn, target: Target) -> None:
        """Lets the task refuse answers that are off its scale, which the sample may have missed."""
        answers = self._relation.select({"v": outcome.value})
        highest = f"SELECT DISTINCT v FROM ({answers}) AS s ORDER BY v DESC LIMIT {_MORE_THAN_A_SCALE}"
        task_of(target).encode(as_floats(self._relation.engine.fetch(highest)["v"]))

    def _hits(self, outcome: EngineColumn, target: Target) -> str:
        """Return SQL for 1 where the outcome is of the positive class, and else 0."""
        assert isinstance(outcome, ListedColumn)
        known = np.flatnonzero(~outcome.typed.blanks)
        # This refuses a value that is none of the model's classes.
        hits = known[outcome_for(outcome.typed.take(known), target) == target.positive]
        stored = [outcome.stored[place] for place in hits]
        is_hit = is_among(verbatim(outcome.value), stored, False, self._relation.dialect)
        return f"CASE WHEN {render(is_hit, self._relation.dialect)} THEN 1 ELSE 0 END"

    def _weights(self, name: str) -> EngineColumn:
        weight = self._amount(name)
        self._keep_filled(name, weight)
        ((lowest,),) = self._relation.ask(self._relation.select({"lowest": f"MIN({weight.value})"}))
        if lowest is None:
            raise InputError(f"The weight '{name}' is blank in every row that has an outcome. Fill it in.")
        if lowest < 0:
            raise InputError(f"The weight '{name}' holds {lowest:g}. Weights must be 0 or more.")
        return weight

    def _strays(self) -> Sequence[JobWarning]:
        warnings = []
        for warning in self.table.warnings:
            name = str(warning.column)
            if warning.code == "stray_values":
                field = self._fields[name]
                sampled = profile(self.table.columns[name])
                column = self._reader.read(self._every_row, field, sampled)
                rows = self._reader.without_told_blanks(self._every_row, field, sampled)
                warning = stray_warning(rows, field, column, warning)
            elif warning.template == UNMATCHED:
                warning = replace(warning, template=_UNMATCHED_IN_SAMPLE)
            warnings.append(warning)
        return warnings

    def _outcome(self, target: Target) -> EngineColumn:
        if target.is_numeric:
            return self._amount(target.column)
        sampled = profile(self.table.columns[target.column], "target")
        sampled = structs.replace(sampled, values=dict.fromkeys(target.values, 0) | sampled.values)
        return self._reader.listed(self._every_row, self._fields[target.column], sampled)

    def _amount(self, name: str) -> EngineColumn:
        amount = self._as_read(read_as(name, "number"))
        return self._reader.compared(self._every_row, self._fields[name], amount)

    def _as_read(self, reading: Profile) -> Profile:
        """The profile as this table reads the column. A category's spellings follow from its values."""
        column = self.table.columns[reading.name]
        spellings = (column if isinstance(column, NumberColumn) else reading).spellings
        return read_like(reading, column, spellings=spellings)

    def _keep_filled(self, name: str, column: EngineColumn) -> None:
        filled = self._relation.where(is_filled(name, column, self._relation.dialect))
        if filled.count() != self.size:
            self._relation = filled

    def _shares_reached(self, sampled: Profile) -> Floats | None:
        """Return the share of a column's numbers at or below each cut, if the sample is enough to tell."""
        column = self.table.columns[sampled.name]
        assert isinstance(column, NumberColumn)
        values = column.values[self._complete & self._sample.simple & ~column.blanks]
        if len(values) < _ROWS_TO_TELL_SHARES:
            return None
        return np.array([np.count_nonzero(values <= cut) for cut in sampled.cuts]) / len(values)


@dataclass(eq=False)
class _EnginePopulation:
    """`examples` are the rows of the sample that are `complete`."""

    rows: EngineRows
    counter: TallyQuery
    examples: Examples
    sample: EngineSample
    complete: Mask

    def fingerprint(self) -> str:
        return self.counter.sampler.fingerprint()

    def hold_out(
        self, basis: Basis, settings: HoldoutSettings, latest: Filter | None
    ) -> tuple[Examples, Examples | None]:
        held_out, weights = self.sample.held_out[self.complete], self.sample.weights[self.complete]
        if latest:
            held_out = passes([latest], self.rows.table)[self.complete]
            self.counter = replace(self.counter, latest=self.rows.sql_of(latest))
        if held_out.all():
            raise InputError(f"No row with an outcome is left to learn from. Lower {option('holdout')}.")
        learning, unseen = (
            _weighted(self.examples.take(side), weights[side], settings.seed) if side.any() else None
            for side in (~held_out, held_out)
        )
        assert learning is not None
        return learning, unseen

    def held_out_only(self) -> Population:
        counter = self.counter
        return replace(
            self, counter=replace(counter, relation=counter.relation.where(counter.latest or "1 = 1"))
        )

    def weighted_by(self, column: str) -> Population:
        weight = f"({self.counter.weight}) * {self.rows.filled_with_mean(column)}"
        return replace(self, counter=replace(self.counter, weight=weight))

    def capped(self, usual: UsualRange) -> Population:
        amount = f"LEAST(GREATEST({self.counter.amount}, {usual.low!r}), {usual.high!r})"
        return replace(self, counter=replace(self.counter, amount=amount))

    def by_class_in(self, column: str, classes: int) -> Population:
        numbers = np.arange(classes)
        typed = NumberColumn(column, numbers.astype(float))
        listed = ListedColumn(self.rows.number_sql(column), numbers.tolist(), typed, numbers * 0)
        target, class_of = Target.numbered(column, classes), attrgetter("values")
        return replace(self, counter=replace(self.counter, target=target, classes=listed, class_of=class_of))

    def count_by(self, groupings: Sequence[Sequence[Filter]]) -> list[Tally]:
        return self.counter.count_by(groupings, self.rows.sql_of)

    def count(self, form: StoredForm) -> list[Tally]:
        learning, unseen = self.counter.count(form)
        if self.rows.counted not in (None, learning.rows + unseen.rows):
            raise changed(self.counter.sampler.relation)
        return [learning, unseen] if unseen.rows else [learning]


def _weighted(examples: Examples, sampling: Floats, seed: int) -> Examples:
    """In random order, with weights that undo the sampling and still add up to the sample's own size."""
    # Strata that were sampled at one rate differ in weight only by chance.
    if sampling.max() > 1.02 * sampling.min():
        undoing = sampling / sampling.mean()
        examples = replace(
            examples, weights=undoing if examples.weights is None else undoing * examples.weights
        )
    return examples.take(shuffled_order(examples, seed, "holdout"))
