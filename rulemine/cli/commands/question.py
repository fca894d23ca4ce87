"""The command of each question, such as `rulemine report` and `rulemine compare`."""

from pathlib import Path

import click

from rulemine.cli.flags import HEADINGS, Flag, takes
from rulemine.cli.reporting import deliver
from rulemine.core.options import Options
from rulemine.questions import Question

_PATH = click.Path(path_type=Path)
_SAVE_JOB = click.option(
    "--save-job",
    cls=Flag,
    heading=HEADINGS["output"],
    metavar="FILE",
    type=_PATH,
    help="Also save this call as a job for `rulemine run`.",
)


def command_of(question: Question) -> click.Command:
    """Return the command that asks a question."""

    def ask(source: str, options: Options, model: Path | None = None, save_job: Path | None = None) -> None:
        from rulemine.jobs.job import Job

        deliver(Job(source, options, model), save_as=save_job)

    with_flags = takes(*question.takes, helps=question.helps, kind=question.settings)
    callback = with_flags(ask if question.reads_model else _SAVE_JOB(ask))
    callback = click.argument("source", metavar="TABLE")(callback)
    if question.reads_model:
        callback = click.argument("model", type=_PATH)(callback)
    return click.command(help=question.help)(callback)
