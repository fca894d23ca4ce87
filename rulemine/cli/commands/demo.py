"""`rulemine demo`: a report on the packaged sample."""

from dataclasses import replace
from pathlib import Path

import click

from rulemine.cli import terminal
from rulemine.cli.flags import takes
from rulemine.cli.reporting import deliver
from rulemine.core.options import Options


@click.command()
@takes("look", "output", helps={"out": "Where to write. Default: reports/demo."})
def command(options: Options) -> None:
    """Write a report on the built-in sample table.

    The sample holds 5,000 synthetic customers of a broadband company, and whether each one churned.

    \b
    Examples:
      rulemine demo
      rulemine demo --out trial --lang pt-BR --logo logo.png --colour "#7a1f5c"
    """
    from importlib import resources

    from rulemine.jobs.job import Job
    from rulemine.wording.language import Language

    sample = resources.files("rulemine_samples") / "customers.csv"
    title = options.title or Language(options.lang, options.template_dir).say(
        "Who churns, in a synthetic sample"
    )
    out = options.out or Path("reports/demo")
    deliver(Job(str(sample), replace(options, target="churned", title=title, out=out)))
    if not options.quiet:
        terminal.out("\nThose customers are synthetic. For your own: rulemine report TABLE --target COLUMN")
