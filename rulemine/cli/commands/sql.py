"""`rulemine sql`: a model as a query."""

from pathlib import Path

import click

from rulemine.cli import terminal
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError
from rulemine.core.options import Options, parse_options
from rulemine.core.parsers import one_of, parse_value, path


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
def command(
    model: Path,
    dialect: str,
    table: str | None,
    rule: str | None,
    as_of: str | None,
    out: str | None,
    accept: tuple[str, ...],
    rank_by: str,
) -> None:
    """Print a query that scores a database table.

    The query returns the table's columns, plus the `rule` and `score` that `rulemine score` gives.
    MODEL is a report's model.json.

    \b
    Examples:
      rulemine sql reports/customers/model.json --dialect postgresql --table crm.customers --out score.sql
      rulemine sql reports/customers/model.json --dialect bigquery --rule k7mq2
    """
    from rulemine.core.model_file import load_model
    from rulemine.scoring.ensembles import refuse_in_sql
    from rulemine.scoring.statements import scoring_query, sql_warnings, where_clause
    from rulemine.sql.as_of import as_of_warnings
    from rulemine.sql.dialects import DIALECTS, dialect_name

    refuse_in_sql(parse_value("rank_by", rank_by, one_of("rules", "ensemble")))
    chosen = DIALECTS[parse_value("dialect", dialect_name(dialect), one_of(*DIALECTS))]
    if rule is None and table is None:
        raise InputError("Give --table NAME for the whole query, or --rule ID for one rule's WHERE clause.")
    saved = load_model(model)
    text = (
        scoring_query(saved, chosen, table or "", as_of)
        if rule is None
        else where_clause(saved, chosen, rule, table, as_of)
    )
    accept = parse_options({"accept": accept}, ["accept"]).accept
    warnings = settle([*sql_warnings(saved), *as_of_warnings(saved, as_of)], accept)
    if out is None:
        terminal.document(text)
    else:
        _write(text, parse_value("out", out, path), model)
    terminal.warn(warnings)


def _write(text: str, out: Path, model: Path) -> None:
    from rulemine.export.publishing import write_file
    from rulemine.jobs.safeguards import check_file, files_read

    check_file(out, files_read(None, model, Options()), "query")
    terminal.warn(write_file(out, text.encode(errors="backslashreplace") + b"\n", "query"))
    # Not into the query itself, where that went to standard output.
    if out.is_file():
        terminal.out(f"Wrote {out}")
