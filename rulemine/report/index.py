"""The document that lists the reports of a split table."""

from collections.abc import Sequence
from urllib.parse import quote

from rulemine.document.blocks import Cell, Document, Entry, Opening, Table
from rulemine.evaluate.results import Part
from rulemine.report.assembly import Report


def index_document(
    table: str, parts: Sequence[Part], reports: Sequence[Report], linked: Sequence[str] = ()
) -> Document:
    """Return a row for each part, linked to these files. `reports` are those of the parts that have one."""
    first, made = reports[0], iter(reports)
    phrasebook, language, say = first.words.phrasebook, first.words.language, first.words.language.say
    column, files = (
        phrasebook.column(parts[0].column),
        [each for each in linked if each.startswith("report.") and each != "report.json"],
    )
    rows: list[list[Entry]] = []
    reported = []
    for part in parts:
        name = say("blank") if part.value is None else phrasebook.value(part.column, part.value)
        if not part.report:
            rows.append([name, "", "", say("No report.") + f" {part.refusal}"])
            continue
        report = next(made)
        words, headline = report.words, report.document.opening.headline
        size, overall = (
            Cell(part.report.origin.rows, words.figure(part.report.origin.rows), "count"),
            words.kind.baseline,
        )
        row: list[Entry] = [
            name,
            size,
            Cell(words.signed(overall), words.rate(overall), words.kind.cell_style),
            headline,
        ]
        reported.append(row)
        rows.append(
            [
                *row,
                *(
                    Cell(text=each.split(".")[1].upper(), link=f"{quote(part.folder)}/{each}")
                    for each in files
                ),
            ]
        )
    header = [column, say("Rows"), first.words.rate_title, say("Finding")]
    claim = language.plural(
        "{n} report, by {column}.", "{n} reports, by {column}.", len(reports), column=column
    )
    opening = Opening(claim, blocks=[Table([*header, *[""] * len(files)], rows, words=(0, 3))])
    digest = [Table(header, reported)]
    return Document(
        first.shared_title, table, first.document.created, language, opening, digest=digest, name="index"
    )
