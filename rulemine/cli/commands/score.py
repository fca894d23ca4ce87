"""`rulemine score`: apply a saved model, or draw up a contact list."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulemine.cli import terminal
from rulemine.cli.flags import HEADINGS, Flag, takes
from rulemine.cli.reporting import raise_alert
from rulemine.core.options import Options, Parser, amount, at_least, parse_value, share

if TYPE_CHECKING:
    from rulemine.workflow.scoring.apply import Scored
    from rulemine.workflow.scoring.campaign import ContactList

_LIST = "A contact list"
_MOST_RULES_SHOWN = 12
_HELPS = {
    "contact_cost": "What one contact costs. Default: the model's.",
    "seed": "Breaks ties and draws the control group another way. Default: 0.",
    "lang": "The language of a list's reasons. Default: en.",
    "id": "The key of a customer. Repeats are reported, and a list holds each key once.",
    "fail_on": "Write the file but exit with status 3 on this warning, such as new_category. Repeatable.",
    "kind": "Has no effect here: each column is read as the kind that the model knows.",
    "sheet": "The workbook's sheet. Default: the one with the model's columns.",
}


def _list_flag(name: str, metavar: str, parse: Parser, help: str) -> Callable[[Any], Any]:
    def check(context: click.Context, parameter: click.Parameter, value: str | None) -> Any:
        return None if value is None else parse_value(name, value, parse)

    return click.option(f"--{name}", cls=Flag, heading=_LIST, metavar=metavar, callback=check, help=help)


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("source", metavar="TABLE")
@_list_flag("top", "N", at_least(1), "List the N rows with the highest scores, control rows included.")
@_list_flag("budget", "MONEY", amount, "List as many contacts as this pays for. Control rows come on top.")
@_list_flag("control", "SHARE", share, "Hold back this share of the list at random, such as 0.1.")
@click.option(
    "--drop-known",
    cls=Flag,
    heading=_LIST,
    is_flag=True,
    help="Leave out the rows that already have the outcome, such as those who have left.",
)
@click.option(
    "--out",
    cls=Flag,
    heading=HEADINGS["output"],
    required=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The file to write: .csv, .tsv, .xlsx or .parquet.",
)
@takes(
    "contact_cost", "seed", "lang", "labels", "fail_on", "quiet", "reading", "table", "query", helps=_HELPS
)
def command(model: Path, source: str, out: Path, options: Options, **campaign: Any) -> None:
    """Score a table, or rank it into a contact list.

    Keeps TABLE's rows, order and cells, and adds rule, score, prediction and each class's probability.
    With --top, --budget or --control it writes a ranked list, with each row's group and reason in words.
    MODEL is a report's model.json, or its folder.

    \b
    Examples:
      rulemine score reports/customers/model.json today.csv --out scored.csv
      rulemine score reports/customers today.csv --top 500 --control 0.1 --id customer_id --out calls.xlsx
      rulemine score reports/customers "lake/*.parquet" --budget 2000 --contact-cost 4 --out calls.csv
    """
    from rulemine.workflow.scoring.apply import score_to_file
    from rulemine.workflow.scoring.campaign import Campaign

    with terminal.progress(options.quiet) as progress:
        scored = score_to_file(model, source, out, options, Campaign(**campaign), progress)
    terminal.warn(scored.notices)
    if not options.quiet:
        _show(scored, out)
    raise_alert(scored.notices, options)


# These options are shared with `report`, whose headings for them do not fit here.
for _flag in command.params:
    if isinstance(_flag, Flag) and _flag.name in ("contact_cost", "seed", "lang", "labels", "id"):
        _flag.heading = _LIST


def _show(scored: "Scored", out: Path) -> None:
    terminal.paragraph(f"Scored {scored.rows:,} {'row' if scored.rows == 1 else 'rows'}.", bold=True)
    if scored.dropped:
        terminal.paragraph(f"Left out {scored.dropped:,} more with the outcome already known.")
    if scored.contacts:
        _show_list(scored.contacts)
    terminal.out(f"Wrote {out}")


def _show_list(contacts: "ContactList") -> None:
    from rulemine.wording.language import Language

    rules = contacts.rules
    line = f"The list has {sum(rule.contact for rule in rules):,} to contact"
    if contacts.cost is not None:
        line += f", at a cost of {Language().money(contacts.cost, contacts.currency, 2)}"
    if control := sum(rule.control for rule in rules):
        line += f", and {control:,} held back as a control group"
    terminal.paragraph(line + ".")
    terminal.out()
    terminal.table(
        ["Rule", "Score", "Contact", "Control", "Who"],
        [
            [rule.id or "", f"{rule.mean_score:,.3f}", f"{rule.contact:,}", f"{rule.control:,}", rule.text]
            for rule in rules[:_MOST_RULES_SHOWN]
        ],
    )
    if len(rules) > _MOST_RULES_SHOWN:
        terminal.out(f"... and {len(rules) - _MOST_RULES_SHOWN:,} more in the file")
    terminal.out()
