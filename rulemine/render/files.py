"""One report as the bytes of each of its files."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from rulemine.core.errors import MachineError
from rulemine.core.model_file import encode_model
from rulemine.core.warnings import JobWarning
from rulemine.export.spreadsheets import csv_bytes, workbook_bytes
from rulemine.render.diagrams import draw
from rulemine.render.look import Look
from rulemine.render.page import report_page
from rulemine.render.press import Press
from rulemine.render.report_json import report_json
from rulemine.render.report_tables import report_sheets, rules_frame
from rulemine.report.sections import Sections
from rulemine.report.typeface import with_fonts

_DRAWN_NAMES = {"html": "report.html", "svg": "tree.svg", "dot": "tree.dot"}


@dataclass
class Files:
    contents: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[JobWarning, ...] = ()
    # Why there is no PDF, though one was asked for.
    failure: str | None = None


def report_files(sections: Sections, look: Look, press: Press | None = None) -> Files:
    """The formats that the options ask for. `press` is one that was started earlier."""
    wanted, files = set(sections.words.report.options.formats), Files()
    with press or Press(wanted) as press, ThreadPoolExecutor(1) as waiter:
        drawn, printing = {}, None
        if press.graphviz:
            diagrams = draw(sections.words, look, press.graphviz)
            page = report_page(sections, look, diagrams)
            # The PDF takes longest, so everything else is made while it is laid out.
            printing = waiter.submit(press.printer.print, diagrams.for_pdf(page)) if press.printer else None
            drawn = {"html": with_fonts(page), "svg": diagrams.whole_svg, "dot": diagrams.whole_dot}
        others = _tables_and_slides(sections, look, wanted)
        if printing:
            press.meanwhile()
            try:
                files.contents["report.pdf"], files.warnings = printing.result()
            except MachineError as failure:
                files.failure = failure.marked
                wanted.add("html")
    for kind, text in drawn.items():
        if kind in wanted:
            files.contents[_DRAWN_NAMES[kind]] = text.encode(errors="replace")
    files.contents |= others
    files.contents["report.json"] = report_json(sections, files.warnings)
    files.contents["model.json"] = encode_model(sections.words.report.model)
    return files


def _tables_and_slides(sections: Sections, look: Look, wanted: Collection[str]) -> dict[str, bytes]:
    contents = {}
    if "csv" in wanted:
        contents["rules.csv"] = csv_bytes(rules_frame(sections.words))
    if "xlsx" in wanted:
        contents["report.xlsx"] = workbook_bytes(report_sheets(sections))
    if "pptx" in wanted:
        # Imported here, so that a report without slides does not wait for python-pptx.
        from rulemine.render.slides.deck import report_deck

        contents["report.pptx"] = report_deck(sections, look)
    return contents
