"""The document that lists the reports of a split table."""

from collections.abc import Sequence
from urllib.parse import quote

from rulemine.document.blocks import Cell, Document, Entry, Opening, Table


def index_document(
    title: str, column: str, parts: Sequence[tuple[str, str, Document | str]], linked: Sequence[str] = ()
) -> Document:
    """Return a row for each part, linked to these files.

    A part is its name, its folder, and its report or else the reason why it has none.
    """
    first = next(report for _, _, report in parts if isinstance(report, Document))
    language, say = first.language, first.language.say
    files = [each for each in linked if each.startswith("report.") and each != "report.json"]
    rows: list[list[Entry]] = []
    reported: list[list[Entry]] = []
    for name, folder, report in parts:
        if isinstance(report, str):
            rows.append([name, *[""] * len(first.facts), say("No report.") + f" {report}"])
            continue
        links = [Cell(text=each.split(".")[1].upper(), link=f"{quote(folder)}/{each}") for each in files]
        reported.append([name, *report.facts.values(), report.opening.headline])
        rows.append([*reported[-1], *links])
    header = [column, *first.facts, say("Finding")]
    claim = language.plural(
        "{n} report, by {column}.", "{n} reports, by {column}.", len(reported), column=column
    )
    opening = Opening(claim, blocks=[Table([*header, *[""] * len(files)], rows, words=(0, len(header) - 1))])
    digest = [Table(header, reported)]
    return Document(title, first.source, first.created, language, opening, digest=digest, name="index")
