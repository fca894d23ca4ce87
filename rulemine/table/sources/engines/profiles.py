"""Profiles and warnings for all of a table's rows, from those of its sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from msgspec import structs
from sqlglot import exp

from rulemine.core.conditions import Blank
from rulemine.core.model import Profile
from rulemine.core.table import Floats, Ints, NumberColumn, day_to_date
from rulemine.core.warnings import JobWarning
from rulemine.sql.dialects import Dialect, literal, render, verbatim
from rulemine.table.sources.engines.columns import EngineColumn, ListedColumn
from rulemine.table.sources.engines.hash_sampling import HashSampler
from rulemine.table.sources.engines.keys import folded, key_value
from rulemine.table.sources.engines.relation import Field, Relation, cast

# Counting more distinct numbers than this would cost more than the rest of a report, which does not
# show the figure. Its profile keeps the sample's count.
_MOST_COUNTED_NUMBERS = 10_000
# PostgreSQL gives at most 1,664 figures in a row.
_COLUMNS_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class ComparedProfile:
    """How a column of numbers or dates is profiled, from its `value` in SQL and its sample's profile."""

    value: str
    sampled: Profile
    # Of the values, those at or below each cut. The engine counts them if they are not given.
    shares: Floats | None

    def aggregates(self, v: str, dialect: Dialect) -> list[str]:
        """Return SQL for the figures that `of` takes, where the value goes by the name `v`."""
        is_date = self.sampled.kind == "date"
        cuts = [day_to_date(cut) if is_date else cut for cut in self.sampled.cuts if self.shares is None]
        # Spark's FLOOR gives a 64-bit integer, and every double this large is whole anyway.
        has_fraction = f"ABS({v}) < 1e16 AND {v} <> FLOOR({v})"
        tests = [
            has_fraction if self.sampled.whole and not is_date else "1 = 0",
            *(f"{v} <= {render(literal(cut, dialect), dialect)}" for cut in cuts),
        ]
        counts = (render(exp.CountIf(this=verbatim(test)), dialect) for test in tests)
        return ["COUNT(*)", f"COUNT({v})", f"MIN({v})", f"MAX({v})", *counts]

    def of(self, figures: Sequence[float], distinct: int) -> Profile:
        """Return the profile of all rows."""
        rows, known, low, high, fractions, *reached = figures
        if self.shares is not None:
            reached = list(np.rint(known * self.shares))
        profile = _numbers_profile(self.sampled, rows, np.diff([0, *reached, known]), low, high)
        return structs.replace(profile, distinct=distinct, whole=self.sampled.whole and not fractions > 0)


def compared_profiles(
    relation: Relation, columns: Sequence[ComparedProfile], sampler: HashSampler, shows_distinct: bool
) -> dict[str, Profile]:
    """Return the profiles of all rows, by name. Many columns share one scan."""
    profiles = {}
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = {f"c{n}": each for n, each in enumerate(columns[start : start + _COLUMNS_AT_ONCE])}
        asked = [each.aggregates(name, relation.dialect) for name, each in some.items()]
        values = {name: each.value for name, each in some.items()}
        figures = iter(sampler.totals(relation, values, list(chain(*asked))))
        for column, aggregates in zip(some.values(), asked, strict=True):
            distinct = column.sampled.distinct
            if shows_distinct or distinct <= _MOST_COUNTED_NUMBERS:
                ((distinct,),) = relation.ask(relation.select({"n": f"COUNT(DISTINCT {column.value})"}))
            profiles[column.sampled.name] = column.of([next(figures) for _ in aggregates], distinct)
    return profiles


def listed_profile(column: ListedColumn, sampled: Profile) -> Profile:
    """Return the profile of all rows, with the reason and the cuts of the sample's."""
    typed, counts = column.typed, column.counts
    if isinstance(typed, NumberColumn):
        known = typed.values[~typed.blanks]
        bands = np.searchsorted(sampled.cuts, known)
        between = np.bincount(bands, counts[~typed.blanks], len(sampled.cuts) + 1)
        ends = known.min(initial=np.inf), known.max(initial=-np.inf)
        profile = _numbers_profile(sampled, counts.sum(), between, *ends)
        return structs.replace(
            profile, distinct=len(np.unique(known)), whole=bool(len(known) and (known % 1 == 0).all())
        )
    rows = np.bincount(typed.codes + 1, counts, len(typed.labels) + 1).astype(np.int64).tolist()
    values = {label: count for label, count in zip(typed.labels, rows[1:], strict=True) if count}
    return Profile(sampled.name, "category", sum(rows), rows[0], len(values), sampled.reason, values)


def key_profile(
    relation: Relation, field: Field, sampled: Profile, blanks: Sequence[str]
) -> tuple[Profile, str | None]:
    """Return the profile of a column whose values are not kept, and one value that is on several rows."""
    value = key_value(relation, field, blanks)
    groups = f"SELECT v, COUNT(*) AS n FROM ({relation.select({'v': value})}) AS s GROUP BY v"
    repeated = f"MIN(CASE WHEN n > 1 THEN {cast('v', 'text', relation.dialect)} END)"
    ((rows, missing, distinct, example),) = relation.ask(
        f"SELECT SUM(n), SUM(CASE WHEN v IS NULL THEN n END), COUNT(v), {repeated} FROM ({groups}) AS g"
    )
    if example is not None and field.storage == "text":
        same = relation.where(f"{value} = {render(literal(example, relation.dialect), relation.dialect)}")
        ((example,),) = same.ask(same.select({"spelled": f"MIN({field.cell})"}))
    return Profile(
        sampled.name, sampled.kind, int(rows or 0), int(missing or 0), distinct, sampled.reason
    ), example


def stray_warning(relation: Relation, field: Field, column: EngineColumn, sampled: JobWarning) -> JobWarning:
    """Return the sample's warning about cells that could not be read, with the count for all rows."""
    dialect = relation.dialect
    blank = render(column.test(Blank(str(sampled.column)), column.value, dialect), dialect)
    count = relation.where(blank).where(f"{folded(relation, field)} IS NOT NULL").count()
    return replace(sampled, values={**sampled.values, "count": count})


def _numbers_profile(
    sampled: Profile, rows: float, between: Floats | Ints, low: float, high: float
) -> Profile:
    """Return a profile from its rows, those `between` the sample's cuts, and its range."""
    known = int(np.nansum(between))
    profile = Profile(sampled.name, sampled.kind, int(rows), int(rows) - known, 0, sampled.reason)
    if not known:
        return profile
    return structs.replace(
        profile,
        low=float(low) + 0.0,
        high=float(high) + 0.0,
        formatted=sampled.formatted,
        cuts=sampled.cuts,
        between_cuts=tuple(between.astype(np.int64).tolist()),
    )
