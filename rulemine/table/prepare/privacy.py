"""What a model and its report may know: no id, and no text that only a few customers share.

Text reaches them in two ways, through the rows that are learned from and through the columns' profiles. Both
pass through here, so no learner or renderer has to take care.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from msgspec import structs

from rulemine.core.conditions import Values
from rulemine.core.doubts import Doubt
from rulemine.core.ensemble import CategorySlots
from rulemine.core.model import Filter, Model, Profile, read_as
from rulemine.core.privacy import FEWEST_ROWS_PRIVATE, FEWEST_SHARING
from rulemine.core.table import BLANK_CODE, RARE, Column, Ints, NumberColumn, Table, TextColumn
from rulemine.core.target import Examples
from rulemine.core.text import fold
from rulemine.core.tree import Candidate, Tree
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.answers import says_yes
from rulemine.table.columns.identifiers import NEARLY_UNIQUE, mark_id
from rulemine.table.columns.profiling import count_distinct
from rulemine.table.prepare.cases import id_key

_RARE_OUTCOMES = translatable(
    "Rows whose '{column}' is a text that fewer than {fewest} customers share were skipped: {count}."
)
_NAMED_BY_RULES = translatable(
    "These older rules name values of '{column}' that fewer than {fewest} customers share, and so would "
    "this comparison."
)
_MAKE_AGAIN = translatable("Make the rules again, which leaves such values out.")


@dataclass(frozen=True, eq=False)
class Privacy:
    """For each category of a table, how many customers have each label. With no counts, it hides nothing."""

    table: Table
    customers: Mapping[str, Ints]
    # Each customer's first row, where some have several.
    first_rows: Ints | None = None

    @classmethod
    def of(cls, table: Table, key: Column | None, applies: bool) -> "Privacy":
        """`key` is the column that tells the table's customers apart."""
        if not applies:
            return cls(table, {})
        owners = _owners(key)
        customers = {
            name: _customers_by_label(column, owners)
            for name, column in table.columns.items()
            if isinstance(column, TextColumn) and column.kind == "category" and not column.mark
        }
        return cls(table, customers, None if owners is None else np.unique(owners, return_index=True)[1])

    def with_ids_marked(self, spared: Collection[str]) -> Table:
        """Return the table with the kind "id" on columns that single out a customer, as a name does.

        `spared` holds the folded names of columns whose kind or part an option settles.
        """
        marked = {
            name: replace(column, kind="id")
            for name, column in self.table.columns.items()
            if fold(name) not in spared and self._is_personal(column)
        }
        return replace(self.table, columns=self.table.columns | marked)

    def pooled(self, examples: Examples) -> Examples:
        """Return the examples with one nameless label in place of each column's rare ones."""
        return replace(examples, columns=tuple(map(self._pooled, examples.columns)))

    def redacted(self, profiles: Iterable[Profile], known: Iterable[Profile] = ()) -> tuple[Profile, ...]:
        """Return the profiles without their rare values, but for those that a `known` profile names."""
        named = {each.name: set(map(fold, each.values)) for each in known}
        return tuple(self._redacted(each, named.get(each.name, set())) for each in profiles)

    def _is_personal(self, column: Column) -> bool:
        if self.first_rows is None:  # With one row to a customer, typing has found the ids.
            return False
        if (counts := self.customers.get(column.name)) is not None:
            is_unique = len(counts) >= NEARLY_UNIQUE * counts.sum()
            return len(counts) > 1 and bool(is_unique or counts.max() < FEWEST_SHARING)
        return (
            isinstance(column, NumberColumn)
            and 2 * count_distinct(column) > len(self.first_rows)
            and mark_id(column.take(self.first_rows)).kind == "id"
        )

    def _pooled(self, column: Column) -> Column:
        counts = self.customers.get(column.name)
        if counts is None or (is_shared := counts >= FEWEST_SHARING).all():
            return column
        assert isinstance(column, TextColumn)
        labels = (*compress(column.labels, is_shared), RARE)
        codes = np.append(np.where(is_shared, np.cumsum(is_shared) - 1, len(labels) - 1), BLANK_CODE)
        return replace(column, codes=codes.astype(column.codes.dtype).take(column.codes), labels=labels)

    def _redacted(self, profile: Profile, named: set[str]) -> Profile:
        if profile.name not in self.customers:
            return profile
        column = self.table.columns[profile.name]
        assert isinstance(column, TextColumn)
        shared = compress(column.labels, self.customers[profile.name] >= FEWEST_SHARING)
        # An engine's profile counts rows that its sample lacks. They are customers only if none repeats.
        fewest_rows = FEWEST_SHARING if self.first_rows is None else math.inf
        named = named | set(map(fold, shared))
        kept = {text: n for text, n in profile.values.items() if n >= fewest_rows or fold(text) in named}
        return structs.replace(profile, values=kept)


def without_rare_outcomes(
    column: Column, key: Column | None, named: Iterable[str]
) -> tuple[list[Filter], list[JobWarning]]:
    """Return a filter and a warning for the rows whose outcome is private, as a note typed into it is.

    A class has to be named, so these cannot be pooled. Two classes always stay, and so do any `named` ones.
    """
    if not isinstance(column, TextColumn) or column.kind == "id" or len(column.labels) < 3:
        return [], []
    customers, spared = _customers_by_label(column, _owners(key)), set(map(fold, named))
    codes = [
        code
        for code in np.argsort(-customers, kind="stable")[2:]
        if 0 < customers[code] < FEWEST_SHARING
        and fold(label := column.labels[code]) not in spared
        and says_yes(label) is None
        and not label.isdecimal()
    ]
    if not (rare := tuple(column.labels[code] for code in codes)):
        return [], []
    others = Values(column.name, rare, negated=True, missing=True)
    values = {"fewest": FEWEST_SHARING, "count": int(np.isin(column.codes, codes).sum())}
    return (
        [Filter(column.name, others, (read_as(column.name, "category", values=rare),))],
        [JobWarning("skipped_rows", _RARE_OUTCOMES, values, column.name, examples=rare)],
    )


def redacted_model(model: Model, today: Iterable[Profile] = ()) -> Model:
    """Return the model without the rare values that its rules do not test. An older one may hold some.

    It counted rows. Where a customer had several, only the redacted profiles of `today` show what is shared.
    """
    form, ensemble = model.form, model.ensemble
    tested = {(c.column, fold(v)) for c in form.conditions if isinstance(c, Values) for v in c.values}
    tested |= {(model.target.column, fold(value)) for value in model.target.values}
    shared = {(each.name, fold(value)) for each in today for value in each.values}
    has_repeats = _rows_each(model) > 1

    def is_rare(column: str, value: str) -> bool:
        fewest_rows = math.inf if has_repeats and (column, fold(value)) not in shared else FEWEST_SHARING
        return (column, fold(value)) not in tested and _is_rare(model, column, value, fewest_rows)

    columns = (
        structs.replace(
            each, values={v: rows for v, rows in each.values.items() if not is_rare(each.name, v)}
        )
        for each in model.columns
    )

    def unnamed(split: Candidate) -> Candidate:
        named = (value for each in split.branches if isinstance(each, Values) for value in each.values)
        return structs.replace(split, branches=()) if any(is_rare(split.column, v) for v in named) else split

    def nameless(slots: CategorySlots) -> CategorySlots:
        # The slot stays, since the trees count on it, but no value leads there.
        values = {f"#{at}" if is_rare(slots.column, text) else text: at for text, at in slots.values.items()}
        return structs.replace(slots, values=values)

    if isinstance(form, Tree):
        nodes = (
            structs.replace(each, candidates=tuple(map(unnamed, each.candidates))) for each in form.nodes
        )
        form = structs.replace(form, nodes=tuple(nodes))
    if ensemble:
        slots = (nameless(each) if isinstance(each, CategorySlots) else each for each in ensemble.columns)
        ensemble = structs.replace(ensemble, columns=tuple(slots))
    return structs.replace(model, columns=tuple(columns), form=form, ensemble=ensemble)


def private_rules(model: Model, today: Iterable[Profile]) -> list[Doubt]:
    """Return a doubt for each column of a redacted model whose rules still name rare values."""
    shared = {(each.name, fold(value)) for each in today for value in each.values}
    fewest = {True: FEWEST_SHARING, False: FEWEST_SHARING * _rows_each(model)}
    return [
        Doubt("private_values", _NAMED_BY_RULES, {"fewest": FEWEST_SHARING}, each.name, advice=_MAKE_AGAIN)
        for each in model.needed
        if any(_is_rare(model, each.name, v, fewest[(each.name, fold(v)) in shared]) for v in each.values)
    ]


def _rows_each(model: Model) -> float:
    """Return how many rows a customer had, on average, in the model's table."""
    keys = (each for each in model.columns if each.kind == "id" and model.key in (None, each.name))
    return max(((each.rows - each.missing) / max(each.distinct, 1) for each in keys), default=1)


def _is_rare(model: Model, column: str, value: str, fewest_rows: float) -> bool:
    """Return whether few share the value. An unlisted one is no commoner than the rarest listed."""
    known = next(each for each in model.columns if each.name == column)
    rows = known.values[value] if value in known.values else min(known.values.values(), default=0)
    return known.rows >= FEWEST_ROWS_PRIVATE and not known.mark and 0 < rows < fewest_rows


def _owners(key: Column | None) -> Ints | None:
    """Return each row's customer, or None if no customer has two rows."""
    return repeats.ids([key]) if key and (repeats := id_key(key)) else None


def _customers_by_label(column: TextColumn, owners: Ints | None) -> Ints:
    """Return how many customers have each label or, for one that is surely shared, how many rows."""
    size = len(column.labels)
    rows = column.counts
    if owners is None or not size:
        return rows
    is_unsure = rows < FEWEST_SHARING * np.bincount(owners).max()
    picked = np.append(is_unsure, False).take(column.codes)
    pairs = np.unique(owners[picked].astype(np.int64) * size + column.codes[picked])
    return np.where(is_unsure, np.bincount(pairs % size, minlength=size), rows)
