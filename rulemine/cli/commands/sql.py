"""`rulemine sql`: a model as a query."""

from pathlib import Path

import click

from rulemine.cli import terminal
from rulemine.core.options import Options, parse_options
from rulemine.core.parsers import parse_value, path


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.option(
    "--dialect",
    metavar="NAME",
    required=True,
    help="duckdb, postgresql, sqlite, mysql, sqlserver, bigquery, snowflake or spark.",
)
@click.option("--table", metavar="NAME", help="The table to score, as NAME or SCHEMA.NAME.")
@click.option("--rule", metavar="ID", help="Print only the WHERE clause of this rule.")
@click.option(
    "--as-of", metavar="DATE|latest", help="The day that dates count back from. Default: as in `score`."
)
@click.option("--accept", metavar="CODE", multiple=True, help="Go on in spite of this doubt. Repeatable.")
@click.option("--rank-by", default="rules", hidden=True)
@click.option("--out", metavar="FILE", help="Write to this file, in UTF-8, in place of printing.")
def command(model: Path, dialect: str, rule: str | None, out: str | None, **given: object) -> None:
    """Print a query that scores a database table.

    The query returns the table's columns, plus the `rule` and `score` that `rulemine score` gives.
    MODEL is a report's model.json.

    \b
    Examples:
      rulemine sql reports/customers/model.json --dialect postgresql --table crm.customers --out score.sql
      rulemine sql reports/customers/model.json --dialect bigquery --rule k7mq2
    """
    from rulemine.core.model_file import load_model
    from rulemine.jobs.querying import query_of

    text, warnings = query_of(load_model(model), dialect, parse_options(given, given), rule)
    if out is None:
        terminal.document(text)
    else:
        _write(text, parse_value("out", out, path), model)
    terminal.warn(warnings)


def _write(text: str, out: Path, model: Path) -> None:
    from rulemine.deliver.publishing import write_file
    from rulemine.jobs.safeguards import check_file, files_read

    check_file(out, files_read(None, model, Options()), "query")
    terminal.warn(write_file(out, text.encode(errors="backslashreplace") + b"\n", "query"))
    # Not into the query itself, where that went to standard output.
    if out.is_file():
        terminal.out(f"Wrote {out}")
