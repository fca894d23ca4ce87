"""A report put together from what its question says and the sections that every report has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rulemine.core.text import printable
from rulemine.core.warnings import JobWarning
from rulemine.document.blocks import Document, Opening, Panel, Section, Table, Text
from rulemine.document.subprocesses import DRAWN_FORMATS
from rulemine.report.appendix import appendix_section
from rulemine.report.diagrams.diagram import diagram_of
from rulemine.report.evidence import evidence_section
from rulemine.report.forms import FormWording
from rulemine.report.periods import periods_section
from rulemine.report.sentences import Sentences
from rulemine.report.sheets import report_sheets
from rulemine.report.stored.money_json import Json
from rulemine.report.stored.report_json import report_json
from rulemine.report.vocabulary import Vocabulary


@dataclass(frozen=True)
class Body:
    """What a question says of its rules on one table. A comparison says the same of the later table."""

    # The sections before the segments, and those after them.
    before: Sequence[Section | None]
    after: Sequence[Section | None]
    # For the page of evidence: the curve of gains or the like, and what a box's shade means.
    curve: Panel | None
    shading: str
    # How things stand, in a few sentences.
    standing: Sentences
    # The workbook's sheets after the summary, and at its end.
    first_sheets: Sequence[Section] = ()
    last_sheets: Sequence[Section] = ()
    # Keys of report.json.
    stored: Json = field(default_factory=dict)
    has_rules: bool = True


@dataclass(frozen=True)
class Report:
    words: Vocabulary
    document: Document
    # The title that all the parts of a split table have in common.
    shared_title: str
    stored: Json

    def json(self, late_warnings: Sequence[JobWarning] = ()) -> bytes:
        return report_json(self.words, self.document.opening, self.stored, late_warnings)


def assemble(
    form: FormWording,
    body: Body,
    formats: Collection[str],
    *,
    title: str,
    opening: Opening,
    segments: Section | None,
    digest: Sequence[Table | Text],
    splits: Sequence[Panel] = (),
) -> Report:
    """Return the report. The diagram and the sheets take time, so only formats that show them get them."""
    words, origin = form.words, form.report.origin
    shared_title = printable(words.look.title or title)
    title = f"{shared_title} · {words.part(*origin.part)}" if origin.part else shared_title
    diagram = (
        diagram_of(words, " ".join(form.diagram_key(body.shading))) if DRAWN_FORMATS & set(formats) else None
    )
    has_evidence = any(rule.conditions for rule in form.report.rules)
    sections = [
        *body.before,
        segments,
        *body.after,
        periods_section(words),
        evidence_section(words, body.curve, diagram) if has_evidence else None,
        appendix_section(words, diagram, splits, body.has_rules),
    ]
    sheets = (
        [*report_sheets(words, title, opening, body.first_sheets), *body.last_sheets]
        if "xlsx" in formats
        else []
    )
    flowing = _flowing([each for each in sections if each])
    document = Document(title, origin.name, origin.created, words.language, opening, flowing, sheets, digest)
    return Report(words, document, shared_title, body.stored)


def _flowing(sections: Sequence[Section]) -> list[Section]:
    """Return the sections, with those that would leave the page before them half empty starting on it."""
    flowing = list(sections[:1])
    for before, section in pairwise(sections):
        names, charts = (before.name, section.name), sum(isinstance(each, Panel) for each in before.blocks)
        follows = names == ("segments", "drivers") or (names == ("drivers", "evidence") and charts < 3)
        flowing.append(replace(section, starts="follows") if follows else section)
    return flowing
