"""A document in a few lines and one small table, for the terminal and the web page."""

from dataclasses import dataclass

from rulemine.document.blocks import Document, Figure, Table, Text, as_table


@dataclass(frozen=True)
class TerminalSummary:
    """Every entry of the table is text."""

    headline: str
    notes: list[str]
    table: Table


def summarise(document: Document) -> TerminalSummary:
    opening = document.opening
    figures = (each for each in document.digest or document.blocks if isinstance(each, Figure))
    table = as_table(next(figures, Table([], [])))
    notes = [
        " ".join([*opening.lead, opening.basis]).strip(),
        *(str(each) for each in document.digest if isinstance(each, Text)),
        ": ".join(filter(None, [opening.steps_title, " ".join(opening.steps)])),
    ]
    header = table.header or [""] * max(map(len, table.rows), default=0)
    return TerminalSummary(opening.headline, list(filter(None, notes)), Table(header, table.texts))
