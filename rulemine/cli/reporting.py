"""What `report`, `demo`, `compare` and `run` share: do a job, say what it found, and raise the alert."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulemine.cli import terminal
from rulemine.core.options import Options
from rulemine.core.progress import Progress
from rulemine.core.warnings import JobWarning

if TYPE_CHECKING:
    from rulemine.document.subprocesses import Subprocesses
    from rulemine.jobs.job_file import Job
    from rulemine.jobs.result import FinishedJob

ALERT = 3


def deliver(job: "Job", save_as: Path | None = None, shown_from: Path = Path()) -> None:
    """Run a job. `shown_from` is the way from the user's folder to the working one, for printed paths."""
    from rulemine.document.subprocesses import Subprocesses

    with Subprocesses(job.options.formats, meanwhile=terminal.load_tables) as press:
        _deliver(job, save_as, shown_from, press)


def _deliver(job: "Job", save_as: Path | None, shown_from: Path, press: "Subprocesses") -> None:
    from rulemine.export import publishing
    from rulemine.jobs import job_file

    today = job.for_today()
    options = today.options
    publishing.check_writable(options.out or Path("reports"))
    if save_as:
        job_file.check_savable(save_as)
    today.check_loses_nothing(save_as)

    with terminal.progress(options.quiet) as progress:
        result = _measure(today, progress)
    result.inputs = today.inputs
    try:
        with terminal.progress(options.quiet) as progress:
            paths = result.write(options.out, progress, press)
    finally:
        # Writing can add a warning, and can fail at the PDF with the other files written.
        terminal.warn(result.warnings)
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    kept: list[JobWarning] = []
    if save_as:
        kept = job_file.save_job(
            replace(job, options=replace(job.options, out=job.options.out or folder)), save_as
        )
        terminal.warn(kept)

    if not options.quiet:
        _show_findings(result)
        _show_files(Path(os.path.normpath(shown_from / folder)), [path.relative_to(folder) for path in paths])
        if save_as:
            terminal.out(f"Saved the job. To repeat it: rulemine run {save_as}")
    raise_alert([*result.warnings, *kept], options)


def _measure(job: "Job", progress: Progress) -> "FinishedJob":
    if job.model:
        from rulemine.core.model_file import load_models
        from rulemine.jobs.comparing import compare, compare_parts

        models = load_models(job.model)
        if "" in models:
            return compare(models[""], job.source, job.options, progress)
        return compare_parts(models, job.source, job.options, progress)
    from rulemine.jobs.mining import mine

    return mine(job.source, job.options, progress)


def _show_findings(result: "FinishedJob") -> None:
    summary = result.summary()
    terminal.paragraph(summary.headline, bold=True)
    if summary.table.rows:
        terminal.out()
        terminal.table(summary.table.header, summary.table.texts)
    if summary.notes:
        terminal.out()
    for note in summary.notes:
        terminal.paragraph(note)


def _show_files(folder: Path, names: Sequence[Path]) -> None:
    """The files to read get a whole path each, which a terminal can open; the rest share a line."""
    top = [name for name in names if len(name.parts) == 1]
    to_read = [name for name in top if name.suffix in (".pdf", ".html")]
    others = [str(name) for name in top if name not in to_read]
    if parts := {name.parts[0] for name in names if name not in top}:
        others.append(f"a folder for each part ({len(parts)})")
    terminal.out()
    for name in to_read:
        terminal.out(f"Wrote {folder / name}")
    if others:
        terminal.out(f"{'Also in' if to_read else 'Wrote to'} {folder}: {', '.join(others)}")


def raise_alert(warnings: Sequence[JobWarning], options: Options) -> None:
    """End with status 3 if --fail-on names one of these warnings."""
    if fired := sorted({warning.code for warning in warnings} & set(options.fail_on)):
        terminal.error(f"--fail-on {', '.join(fired)} fired. The files were written.", label="Alert:")
        raise click.exceptions.Exit(ALERT)
