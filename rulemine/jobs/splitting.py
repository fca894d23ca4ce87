"""`--by`: a report for each value of a column."""

from collections.abc import Callable
from dataclasses import replace

from rulemine.core.doubts import Doubt, DoubtError
from rulemine.core.errors import InputError, option
from rulemine.core.options import Options
from rulemine.core.progress import Progress
from rulemine.evaluate.results import Evaluation, Part
from rulemine.export.publishing import safe_name
from rulemine.prepare.source import Source

MOST_PARTS = 200


def split(source: Source, column: str, options: Options) -> list[tuple[str | None, Source]]:
    sources = source.parts(column, options)
    if len(sources) > MOST_PARTS:
        raise InputError(
            f"{option('by')}: '{column}' has {len(sources):,} values, and the limit is {MOST_PARTS} "
            "reports. "
            "Name a column with fewer, such as a region."
        )
    return sources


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
