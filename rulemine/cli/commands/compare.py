"""`rulemine compare`: a saved model's rules, measured again on a later table."""

from pathlib import Path

import click

from rulemine.cli.flags import takes
from rulemine.cli.reporting import deliver
from rulemine.core.options import COMPARE_GROUPS, Options

HELPS = {
    "out": "Where to write. Default: compared-{date}, beside model.json.",
    "history": "An earlier report.json, or a pattern with *, to chart each group over time. Repeatable.",
}


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("source", metavar="TABLE")
@takes(*COMPARE_GROUPS, helps=HELPS)
def command(model: Path, source: str, options: Options) -> None:
    """Measure saved rules on a later table: what changed?

    MODEL is an earlier report's model.json or folder, with all its parts if it was made with --by. Its groups
    stay as they are, so a difference comes from the customers and not from a new tree.

    \b
    Examples:
      rulemine compare reports/june/model.json july.csv --out reports/july
      rulemine compare reports/june/model.json august.csv --history reports/july/report.json
      rulemine compare reports/june/model.json latest.csv --quiet --fail-on change
    """
    from rulemine.jobs.job_file import Job

    deliver(Job(source, options, model))
