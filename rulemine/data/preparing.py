"""A typed table to examples to learn from: the outcome, the weights, and which columns are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from rulemine.core.errors import InputError, find_column
from rulemine.core.model import LeftOut, Model, Profile
from rulemine.core.notices import Notice, translatable
from rulemine.core.options import Options
from rulemine.core.table import Column, Floats, NumberColumn, Table, TextColumn
from rulemine.core.target import Examples
from rulemine.data.identifiers import repeated_ids
from rulemine.data.outcome import outcome_for, resolve_target
from rulemine.data.profiling import profile
from rulemine.data.threads import each_column


@dataclass(frozen=True)
class Prepared:
    """`profiles` describe every column, on the rows kept. `notices` add to the table's own."""

    examples: Examples
    profiles: tuple[Profile, ...]
    skipped: int
    notices: tuple[Notice, ...]
    weight: str | None
    # The column that --id names.
    key: Column | None


def prepare(table: Table, options: Options) -> Prepared:
    if options.target is None:
        raise InputError("Name the outcome to explain with --target COLUMN.")
    name = find_column(options.target, table.columns, "--target")
    weight = find_column(options.weight, table.columns, "--weight") if options.weight else None
    if weight == name:
        raise InputError(f"'{name}' cannot be both the target and the weight. Name another --weight.")
    kept = _complete_rows(table, name, weight)
    target, outcome, notices = resolve_target(kept.columns[name], options)
    profiles = profile_table(kept, options)
    used = tuple(kept.columns[each.name] for each in profiles if each.reason is None)
    if not used:
        raise InputError(_nothing_to_learn_from(profiles))
    skipped = table.rows - kept.rows
    notices += [*skipped_notices(skipped, name, weight), *id_notices(kept, options)]
    examples = Examples(used, target, outcome, _weights(kept, weight))
    key = kept.columns[find_column(options.id, kept.columns, "--id")] if options.id else None
    return Prepared(examples, profiles, skipped, tuple(notices), weight, key)


def examples_for(table: Table, model: Model) -> tuple[Examples, int]:
    """A later table's rows by a saved model's target and weight, and how many rows had to be skipped."""
    name, weight = model.target.column, model.weight
    for column, role in ((name, "target"), (weight, "weight")):
        if column is not None and column not in table.columns:
            raise InputError(f"The table lacks the model's {role}, the column '{column}'. Add it.")
    kept = _complete_rows(table, name, weight)
    columns = tuple(column for column in kept.columns.values() if column.name not in (name, weight))
    outcome = outcome_for(kept.columns[name], model.target)
    return Examples(columns, model.target, outcome, _weights(kept, weight)), table.rows - kept.rows


def profile_table(table: Table, options: Options) -> tuple[Profile, ...]:
    """Every column's profile, with the reason if it would not be learned from. No target is needed."""
    included = {find_column(name, table.columns, "--include") for name in options.include}
    reasons: dict[str, LeftOut] = {
        find_column(name, table.columns, "--exclude"): "excluded" for name in options.exclude
    }
    if both := included & set(reasons):
        raise InputError(f"'{min(both)}' is in both --include and --exclude. Remove one.")
    if options.weight:
        reasons[find_column(options.weight, table.columns, "--weight")] = "weight"
    if options.target:
        reasons[find_column(options.target, table.columns, "--target")] = "target"

    def profile_one(name: str) -> Profile:
        found = profile(table.columns[name], reasons.get(name))
        return found if found.reason else replace(found, reason=_useless(table.columns[name], found))

    return tuple(each_column(profile_one, list(table.columns), table.rows))


def id_notices(table: Table, options: Options) -> list[Notice]:
    chosen = find_column(options.id, table.columns, "--id") if options.id else None
    return repeated_ids(list(table.columns.values()), chosen)


def skipped_notices(skipped: int, target: str, weight: str | None) -> list[Notice]:
    if not skipped:
        return []
    if weight is None:
        template = translatable("Rows with no value of '{column}' were skipped: {count}.")
    else:
        template = translatable("Rows with no value of '{column}' or of '{weight}' were skipped: {count}.")
    return [Notice("skipped_rows", template, {"count": skipped, "weight": weight or ""}, target)]


def _useless(column: Column, found: Profile) -> LeftOut | None:
    if not found.distinct:
        return "empty"
    if column.kind == "id":
        return "free text" if isinstance(column, TextColumn) and column.free_text else "id"
    # One value beside blanks is a tick box, and can well tell rows apart.
    return "constant" if found.distinct == 1 and not found.missing else None


def _complete_rows(table: Table, target: str, weight: str | None) -> Table:
    blanks = table.columns[target].blanks
    if blanks.all():
        raise InputError(
            f"The target '{target}' is blank in every row. Name a column that holds the outcome."
        )
    if weight is not None:
        blanks = blanks | table.columns[weight].blanks
        if blanks.all():
            raise InputError(f"The weight '{weight}' is blank in every row that has an outcome. Fill it in.")
    return table.take(np.flatnonzero(~blanks)) if blanks.any() else table


def _weights(table: Table, name: str | None) -> Floats | None:
    if name is None:
        return None
    column = table.columns[name]
    strays = [
        each.values["example"] for each in table.notices if (each.code, each.column) == ("stray_values", name)
    ]
    if not isinstance(column, NumberColumn) or column.kind == "date" or strays:
        words = [label for label in getattr(column, "labels", ()) if not label[0].isdigit()]
        held = next((f"'{each}'" for each in (*strays, *words)), "dates" if column.kind == "date" else "text")
        raise InputError(f"The weight '{name}' must hold numbers, but it holds {held}. Correct it.")
    if column.values.min() < 0:
        raise InputError(f"The weight '{name}' holds {column.values.min():g}. Weights must be 0 or more.")
    if not column.values.any():
        raise InputError(f"The weight '{name}' is 0 in every row. Name another column.")
    return column.values


def _nothing_to_learn_from(profiles: Sequence[Profile]) -> str:
    others = [f"'{each.name}' ({each.reason})" for each in profiles if each.reason != "target"]
    if not others:
        return "The table has no column but the target. Add columns to learn from, or check --separator."
    listed = ", ".join(others[:6]) + (f" and {len(others) - 6:,} more" if len(others) > 6 else "")
    return f"No column is left to learn from: {listed}. Add columns, or bring an id back with --include."
