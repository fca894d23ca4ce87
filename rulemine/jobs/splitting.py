"""`--by`: a report for each value of a column."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rulemine.core.doubts import Doubt, DoubtError
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.model import Profile
from rulemine.core.options import Options
from rulemine.core.privacy import FEWEST_SHARING
from rulemine.core.progress import Progress
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.evaluate.results import Evaluation, Part
from rulemine.export.publishing import safe_name
from rulemine.prepare.source import Source

MOST_PARTS = 200
_TOO_FEW = translatable(
    "Values of '{column}' that fewer than {fewest} customers share have no report: {count}."
)


def split(source: Source, column: str, options: Options) -> list[tuple[str | None, Source]]:
    sources = source.parts(column, options)
    if len(sources) > MOST_PARTS:
        raise InputError(
            f"{option('by')}: '{column}' has {len(sources):,} values, and the limit is {MOST_PARTS} "
            "reports. "
            "Name a column with fewer, such as a region."
        )
    return sources


def without_private_parts(
    sources: list[tuple[str | None, Source]], column: str, profiles: Sequence[Profile]
) -> tuple[list[tuple[str | None, Source]], list[JobWarning]]:
    """Return the parts whose value the whole table's profile names, and a warning about any others."""
    by_name = {each.name: each for each in profiles}
    profile = by_name[find_column(column, by_name, option("by"))]
    named = {"", *map(fold, profile.values)}
    hidden = tuple(value for value, _ in sources if value and fold(value) not in named)
    if not hidden or profile.kind in ("number", "date") or not profile.unlisted:
        return sources, []
    if len(hidden) == len(sources):
        raise InputError(
            f"{option('by')}: each value of '{column}' belongs to only a few customers, whom a report "
            "must not single out. Name a column such as a region."
        )
    values = {"fewest": FEWEST_SHARING, "count": len(hidden)}
    warning = JobWarning("skipped_part", _TOO_FEW, values, profile.name, examples=hidden)
    return [each for each in sources if each[0] not in hidden], [warning]


def report_on_each(
    column: str,
    sources: list[tuple[str | None, Source]],
    report_on: Callable[[Source], Evaluation],
    progress: Progress,
) -> list[Part]:
    """A part that cannot be reported on, such as one with a single outcome, does not stop the others."""
    parts, taken, doubts = [], set[str](), list[Doubt]()
    for value, rows in sources:
        progress(f"Reporting on {column} = {'blank' if value is None else value}")
        folder = _free_folder(safe_name("blank" if value is None else value), taken)
        try:
            report = report_on(rows)
        except DoubtError as asked:
            doubts += (replace(each, part=f"{column} = {value or 'blank'}") for each in asked.doubts)
        except InputError as refusal:
            parts.append(Part(column, value, folder, refusal=refusal.with_flags))
        else:
            parts.append(
                Part(
                    column,
                    value,
                    folder,
                    replace(report, origin=replace(report.origin, part=(column, value))),
                )
            )
    if doubts:
        raise DoubtError(doubts)
    if all(part.report is None for part in parts):
        raise InputError(f"{option('by')}: no value of '{column}' could be reported on. {parts[0].refusal}")
    return parts


def _free_folder(name: str, taken: set[str]) -> str:
    # Windows and macOS take names that differ only in case for the same.
    folder, copy = name, 1
    while folder.casefold() in taken:
        copy += 1
        folder = f"{name}-{copy}"
    taken.add(folder.casefold())
    return folder
