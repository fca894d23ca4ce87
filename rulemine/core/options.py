"""All the layers' settings as one set of options. Flags, job files and Python keywords are built from it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

from rulemine.core import settings
from rulemine.core.edits import edit_line
from rulemine.core.errors import InputError, option, suggest
from rulemine.core.parsers import parse_value
from rulemine.core.settings import SourceSettings
from rulemine.core.text import fold, printable


@dataclass(frozen=True)
class Options(
    settings.PrepareSettings,
    settings.OrderSettings,
    settings.GrowthSettings,
    settings.ListSettings,
    settings.LookSettings,
    settings.OutputSettings,
    SourceSettings,
):
    """Build from users' values with `parse_options`."""

    @property
    def roles(self) -> tuple[str | None, ...]:
        return *super().roles, self.value if isinstance(self.value, str) else None

    def keeps_dates(self, column: str) -> bool:
        """An order log counts its own days, and bands or edits may cut the column at a date."""
        held_out_by = None if fold(column) in map(fold, self.include) else self.holdout_by
        steps = [*map(edit_line, self.edit), *map(str, self.bands.items())]
        return (
            super().keeps_dates(column)
            or self.order_date is not None
            or fold(column) in {fold(name) for name in (self.by, held_out_by) if name}
            or any(fold(column) in fold(step) and re.search(r"\d{4}-\d\d-\d\d", step) for step in steps)
        )

    def __post_init__(self) -> None:
        if self.day_first and self.month_first:
            raise InputError(
                f"{option('day_first')} and {option('month_first')} contradict each other. Give one."
            )
        if self.table and self.query:
            raise InputError(f"{option('table')} and {option('query')} both name the rows to read. Give one.")


DECLARATIONS: dict[str, settings.Declaration] = {
    each.name: each.metadata["declaration"]
    for each in sorted(fields(Options), key=lambda each: each.metadata["declaration"].position)
}

# The groups of options that each job takes.
GROW_GROUPS = ("outcome", "experiment", "orders", "steer", "growth", "seed", "join", "reading", "doubts")
REPORT_GROUPS = (
    "outcome",
    "experiment",
    "orders",
    "steer",
    "growth",
    "seed",
    "check",
    "money",
    "look",
    "output",
    "split",
    "join",
    "reading",
    "database",
    "doubts",
)
COMPARE_GROUPS = ("look", "output", "history", "join", "reading", "database", "doubts")
# Groups, and single options of other groups.
SCORE_OPTIONS = (
    "list",
    "where",
    "seed",
    "value",
    "contact_cost",
    "goal",
    "lang",
    "labels",
    "out",
    "fail_on",
    "quiet",
    "reading",
    "join",
    "table",
    "query",
    "doubts",
)


def changed_options(options: Options, groups: Collection[str]) -> dict[str, Any]:
    """The options of these groups that differ from their defaults."""
    given, defaults = vars(options), vars(Options())
    return {
        name: given[name]
        for name, declaration in DECLARATIONS.items()
        if declaration.group in groups and given[name] != defaults[name]
    }


def parse_options(given: Mapping[str, Any], wanted: Collection[str] = REPORT_GROUPS) -> Options:
    """Check users' values, by their names with underscores. None stands for a value not given.

    `wanted` holds the groups that the job takes, and the names of any single options beside them.
    """
    allowed = [name for name, each in DECLARATIONS.items() if name in wanted or each.group in wanted]
    for name in given:
        if name in DECLARATIONS and name not in allowed:
            raise InputError(
                f"The option '{name}' does not apply to this job. Remove {option(name)}. "
                f"The job takes {', '.join(allowed)}."
            )
        if name not in allowed:
            raise InputError(f"There is no option '{name}'. {suggest(name, allowed)}")
    return Options(**{name: _parsed(name, value) for name, value in given.items() if value is not None})


def _parsed(name: str, value: Any) -> Any:
    declared = DECLARATIONS[name]
    parsed = parse_value(name, value, declared.parse)
    if declared.metavar != "COLUMN":
        return parsed
    # A header's line break is read as a space, and so is one in the name that an option gives.
    return tuple(map(printable, parsed)) if declared.repeats else printable(parsed)
