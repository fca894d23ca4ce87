"""The target column as classes or as a number, and the costs of mistaking one class for another."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import InputError, about, no_value, on_page_as, option, quoted, say, suggest
from rulemine.core.settings import TableSettings
from rulemine.core.table import Column, Floats, Ints, NumberColumn, TextColumn
from rulemine.core.target import Target
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.outcomes import task_of
from rulemine.table.columns.answers import YES, interest, says_yes, undecided
from rulemine.table.columns.categories import match_labels, similar_values
from rulemine.table.columns.cells import spell
from rulemine.table.columns.profiling import count_distinct, is_whole
from rulemine.table.prepare.costs import read_costs

MOST_CLASSES = 100
_MOST_NUMBERED_CLASSES = 10
# Spreads come from sums of squares, which hold about 15 digits.
_NUMBER_SIZES, _LEAST_SPREAD = (1e-24, 1e24), 1e-6
# Letters that mean yes only beside their own no: S and M are sizes.
_NO_BESIDE = {"y": "n", "s": "n", "t": "f", "1": "0"}

_SPELLED_TWICE = translatable(
    "Two values of '{column}' seem to be one outcome in two spellings, and would be counted apart."
)
_NAME_BOTH = translatable("Spell them alike, or name each with --positive.")
_UNDECIDED = translatable(
    "Rows whose '{column}' is neither won nor lost, but would count as decided: {count}."
)
_NOT_YET = translatable("They have no outcome yet")
_ID_ON_PAGE = translatable(
    "'{column}' looks like an id or free text. Choose another outcome, or change its kind under Open."
)
_ONE_VALUE_ON_PAGE = translatable(
    "'{column}' has only one value, '{text}'. Include rows with the other outcome, and fill in any blank "
    "that means no."
)


class OneOutcomeError(InputError):
    """Every row has the same outcome."""


def resolve_target(column: Column, settings: TableSettings) -> tuple[Target, Ints | Floats, list[JobWarning]]:
    """Return the target, and each row's outcome. The column has no blanks."""
    name = column.name
    if column.kind == "date":
        raise InputError(
            say(
                "The target '{column}' holds dates. Make a yes/no column from it, and name that.", column=name
            )
        )
    if column.kind == "id":
        kind = "number" if isinstance(column, NumberColumn) else "category"
        message = (
            f"The target '{name}' looks like an id or free text: nearly every row differs. "
            f"Name the outcome's column, or give {option('kind', name, kind)}."
        )
        raise InputError(on_page_as(message, say(_ID_ON_PAGE, column=name)))
    warnings: list[JobWarning] = []
    if isinstance(column, NumberColumn):
        distinct = count_distinct(column)
        told = next((kind for each, kind in settings.kind.items() if fold(each) == fold(name)), None)
        few = distinct <= 2 or (distinct <= _MOST_NUMBERED_CLASSES and is_whole(column))
        # Several values of a scale, such as its top two, make it a yes or a no.
        is_boxed = len(settings.positive) > 1 and distinct <= MOST_CLASSES
        if distinct > 1 and (told or not (few or is_boxed)):
            _refuse_class_options(name, settings.positive, settings.costs)
            _refuse_beyond_arithmetic(column)
            target = Target(name, scale="nps" if told == "nps" else None)
            return target, task_of(target).encode(column.values), []
        if distinct > 2 and not is_boxed:
            template = translatable(
                "The target '{column}' has only {count} whole values, which were read as classes. "
                "To explain its average, give --kind '{column}=number'."
            )
            warnings.append(JobWarning("target_kind", template, {"count": distinct}, name))
    classes, outcome = classes_of(column)
    if len(classes) == 1:
        message = (
            f"The target '{name}' has only one value, '{classes[0]}', so there is nothing to tell apart. "
            f"Include rows with the other outcome, and fill in any blank that means 'no' with "
            f"{option('fill', name, '0' if isinstance(column, NumberColumn) else 'no')}."
        )
        raise OneOutcomeError(on_page_as(message, say(_ONE_VALUE_ON_PAGE, column=name, text=classes[0])))
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The target '{name}' has {len(classes):,} different values, and the limit is {MOST_CLASSES}. "
            "Group them, or name another column."
        )
    target = _yes_and_no(name, classes, outcome, settings.positive) or _with_positive(
        Target(name, classes), outcome, settings.positive
    )
    if fold(name) not in map(fold, settings.include):
        warnings += _class_doubts(column, target, classes, outcome)
    if target.members:
        outcome = np.array([target.values[each] for each in classes]).take(outcome)
    costs = read_costs(settings.costs, target.classes) if settings.costs else None
    return structs.replace(target, costs=costs), outcome, warnings


def outcome_for(column: Column, target: Target) -> Ints | Floats:
    """Return each row's outcome by a saved target. The column has no blanks."""
    if target.lifetime:
        return task_of(target).has_happened(column).astype(np.intp)
    if target.is_numeric:
        if not isinstance(column, NumberColumn):
            raise InputError(f"The target '{target.column}' held numbers, but here it holds text.")
        return task_of(target).encode(column.values)
    classes, outcome = classes_of(column)
    places = match_labels(classes, list(target.values))
    if unknown := [label for label, place in zip(classes, places, strict=True) if place is None]:
        raise InputError(
            f"The target '{target.column}' holds {quoted(unknown)}, but the model knows only "
            f"{quoted(target.values)}. Correct those rows, or make a new report."
        )
    return np.array(list(target.values.values()), dtype=np.intp)[np.array(places, dtype=np.intp)].take(
        outcome
    )


def classes_of(column: Column) -> tuple[tuple[str, ...], Ints]:
    """Return the values present, in order, and each row's place among them."""
    if isinstance(column, TextColumn):
        present = column.counts > 0
        labels = tuple(label for label, used in zip(column.labels, present, strict=True) if used)
        return labels, (np.cumsum(present) - 1).take(column.codes)
    ordered = column.ordered
    values = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return tuple(map(spell, values)), np.searchsorted(values, column.values)


def _yes_and_no(name: str, classes: tuple[str, ...], outcome: Ints, given: Sequence[str]) -> Target | None:
    """Two classes under their commonest spellings, if every value is a yes or a no and `given` names one."""
    wanted = set(map(says_yes, given)) or {True}
    if set(map(says_yes, classes)) != {True, False} or wanted not in ({True}, {False}):
        return None
    if len(classes) == 2 and len(given) < 2:
        return None
    commonest = [classes[place] for place in np.argsort(-np.bincount(outcome), kind="stable")]
    no, yes = (tuple(each for each in commonest if says_yes(each) is side) for side in (False, True))
    return Target(name, (no[0], yes[0]), int(True in wanted), members=(no, yes))


def _class_doubts(column: Column, target: Target, classes: Sequence[str], outcome: Ints) -> list[Doubt]:
    """Of values that may belong to another class, or to none."""
    name, doubts = column.name, []
    similar = similar_values(column)
    for alike in ([each for each in classes if fold(each) in YES], similar.examples if similar else ()):
        if len(classes) > 2 and len({target.values[each] for each in alike if each in classes}) > 1:
            doubts.append(
                Doubt("similar_values", _SPELLED_TWICE, {}, name, advice=_NAME_BOTH, examples=tuple(alike))
            )
    others = undecided(classes)
    if target.positive is not None and set(others).isdisjoint(target.positive_values):
        rows = dict(zip(classes, np.bincount(outcome).tolist(), strict=True))
        for value in others:
            answers = (Answer(_NOT_YET, "blank", (name, value)),)
            doubts.append(
                Doubt(
                    "open_outcomes",
                    _UNDECIDED,
                    {"count": rows[value]},
                    name,
                    examples=(value,),
                    answers=answers,
                )
            )
    return doubts


def _with_positive(target: Target, outcome: Ints, given: Sequence[str]) -> Target:
    """Several values that are given make one class, and all the others a second."""
    name, classes, places = target.column, target.classes, match_labels(given, target.classes)
    for typed, place in zip(given, places, strict=True):
        if place is None:
            problem = no_value(name, typed, suggest(typed, classes))
            raise InputError(about(option("positive"), on_page_as(f"the target {problem}", problem)))
    if len(set(places)) < 2:
        return Target(name, classes, places[0] if places else _usual_positive(classes, outcome))
    chosen = tuple(each for place, each in enumerate(classes) if place in places)
    others = tuple(each for each in classes if each not in chosen)
    if not others:
        raise InputError(
            say(
                "{field} names every value of '{column}', so there is nothing to tell apart. Name fewer.",
                field=option("positive"),
                column=name,
            )
        )
    return Target(name, ("other", " or ".join(chosen)), 1, members=(others, chosen))


def _usual_positive(classes: tuple[str, ...], outcome: Ints) -> int | None:
    if len(classes) > 2:
        return None
    keys = [fold(label) for label in classes]
    for place, (key, other) in enumerate((keys, keys[::-1])):
        if key in YES and other not in YES and other in (_NO_BESIDE.get(key, other), "-1"):
            return place
    if (first := interest(classes[0])) != (second := interest(classes[1])):
        return int(second > first)
    # The rarer class; on a tie, the later one.
    return int(2 * outcome.sum() <= len(outcome))


def _refuse_class_options(name: str, positive: Sequence[str], costs: Path | None) -> None:
    if positive or costs is not None:
        raise InputError(
            f"{option('positive' if positive else 'costs')} needs a target with classes, "
            f"but '{name}' is a number. Remove the option, or give {option('kind', name, 'category')}."
        )


def _refuse_beyond_arithmetic(column: NumberColumn) -> None:
    size = float(np.abs(column.values).max())
    if not _NUMBER_SIZES[0] <= size <= _NUMBER_SIZES[1]:
        raise InputError(
            f"The target '{column.name}' reaches {size:g}, which is too extreme to average. "
            "Correct that value, or change the column's unit."
        )
    if column.values.std() < _LEAST_SPREAD * abs(column.values.mean()):
        raise InputError(
            f"The values of the target '{column.name}' differ by under a millionth of their size. "
            f"Subtract {column.values.min():.15g} from them all."
        )
