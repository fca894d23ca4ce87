"""What each column holds, in a few figures that a model can keep."""

from collections.abc import Iterable, Sequence
from dataclasses import fields

import numpy as np
from msgspec import structs

from rulemine.core.conditions import plain_value
from rulemine.core.model import LeftOut, Profile
from rulemine.core.table import Column, Floats, NumberColumn, Reading, Table, TextColumn
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.categories import holds_codes

_BANDS = 10
_MOST_TIMES_UNLISTED = 2


def profile(column: Column, reason: LeftOut | None = None, cuts: Sequence[float] | None = None) -> Profile:
    """Numbers are counted between `cuts`, or else between their own deciles. An id's values are not kept."""
    found = read_like(_counted(column, reason, cuts), column)
    if reason is None and holds_codes(found.values):
        return structs.replace(found, spellings=("formatted code",))
    return structs.replace(found, value_labels=None) if reason == "excluded" else found


def read_like(profile: Profile, other: Reading | Profile, **but: object) -> Profile:
    """Return the profile with the other's way of being read, `but` for these fields."""
    reading = {each.name: getattr(other, each.name) for each in fields(Reading)}
    return structs.replace(profile, **(reading | but))


def _counted(column: Column, reason: LeftOut | None, cuts: Sequence[float] | None) -> Profile:
    if isinstance(column, TextColumn):
        counts = column.counts
        rows, present = len(column.codes), np.flatnonzero(counts)
        # The values of a column that the user left out may be private, and the model has no use for them.
        is_private = column.kind == "id" or column.left_out or reason in ("excluded", "added")
        values = {} if is_private else {column.labels[code]: int(counts[code]) for code in present}
        return Profile(column.name, column.kind, rows, rows - int(counts.sum()), len(present), reason, values)
    ordered, rows = column.ordered, len(column.values)
    distinct = count_distinct(column)
    if column.kind == "id" or not distinct:
        return Profile(column.name, column.kind, rows, rows - len(ordered), distinct, reason)
    cuts = _deciles(ordered) if cuts is None else cuts
    between = np.diff(np.searchsorted(ordered, cuts, side="right"), prepend=0, append=len(ordered))
    return Profile(
        column.name,
        column.kind,
        rows,
        rows - len(ordered),
        distinct,
        reason,
        low=float(ordered[0]) + 0.0,
        high=float(ordered[-1]) + 0.0,
        whole=is_whole(column),
        formatted=column.formatted,
        cuts=tuple(cuts),
        between_cuts=tuple(between.tolist()),
    )


def count_distinct(column: NumberColumn) -> int:
    ordered = column.ordered
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def is_whole(column: NumberColumn) -> bool:
    # Block by block, as nearly every column with fractions shows one at once.
    blocks = np.array_split(column.ordered, len(column.ordered) // 30_000 + 1)
    return all((block == np.floor(block)).all() for block in blocks)


def describe(profile: Profile) -> dict[str, object]:
    """Return a column as report.json and `inspect --json` give it."""
    return {
        "name": profile.name,
        "kind": profile.kind,
        "missing": profile.missing,
        "min": plain_value(profile.low, profile.kind == "date"),
        "max": plain_value(profile.high, profile.kind == "date"),
        "used": profile.reason is None,
        "reason": profile.reason,
        **({} if profile.days_before is None else {"days_before": plain_value(profile.days_before, True)}),
    }


def summarise(profile: Profile) -> str:
    """Return a column's range, or its commonest values, for the terminal."""
    if profile.low is not None:
        ends = (
            plain_value(end, profile.kind == "date") for end in dict.fromkeys((profile.low, profile.high))
        )
        unit = "" if profile.days_before is None else f" days before {plain_value(profile.days_before, True)}"
        return " to ".join(f"{end:.10g}" if isinstance(end, float) else str(end) for end in ends) + unit
    commonest = sorted(profile.values, key=lambda value: -profile.values[value])
    shown = [value if len(value) <= 30 else value[:27] + "..." for value in commonest[:3]]
    return ", ".join(shown + ["..."] * (len(commonest) > 3))


def new_categories(profiles: Iterable[Profile], table: Table) -> list[JobWarning]:
    """A warning for each of a model's category columns in which the table has values that it never saw."""
    template = translatable("Rows with a value of '{column}' that the model has not seen: {count}.")
    warnings = []
    for known in profiles:
        column = table.columns.get(known.name)
        if known.kind != "category" or known.reason is not None or not isinstance(column, TextColumn):
            continue
        seen = set(map(fold, known.values))
        unseen = np.array([fold(label) not in seen for label in column.labels], dtype=bool)
        if unseen.any() and (counts := column.counts * unseen).any():
            count, example = int(counts.sum()), column.labels[counts.argmax()]
            # The model's own table may have had rare values too, which it does not list.
            if known.unlisted and count <= _MOST_TIMES_UNLISTED * known.unlisted * max(
                table.rows / known.rows, 1
            ):
                continue
            warnings.append(
                JobWarning("new_category", template, {"count": count}, known.name, examples=(example,))
            )
    return warnings


def _deciles(ordered: Floats) -> list[float]:
    cuts = np.unique(ordered[np.arange(1, _BANDS) * (len(ordered) - 1) // _BANDS])
    if cuts[0] == ordered[-1] > ordered[0]:
        cuts = ordered[:1]
    return [float(cut) + 0.0 for cut in cuts if cut < ordered[-1]]
