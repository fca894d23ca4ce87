"""One report as the bytes of report.pptx."""

import io
import zipfile
from datetime import UTC
from functools import partial

from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.presentation import Presentation

from rulemine.render.look import Look
from rulemine.render.slides.canvas import Canvas
from rulemine.render.slides.master import blank_presentation
from rulemine.render.slides.pages import PAGES, WITHOUT_SLIDES
from rulemine.render.slides.text import plain
from rulemine.report.sections import Sections

_LONGEST_PROPERTY = 255


def report_deck(sections: Sections, look: Look) -> bytes:
    words = sections.words
    presentation = blank_presentation(look, words.language.say("Logo"))
    for name in sections.order:
        if name not in WITHOUT_SLIDES:
            PAGES[name](partial(Canvas, presentation, words), sections, getattr(sections, name))
    _list_notes_master(presentation)
    about = presentation.core_properties
    about.title, about.language = plain(words.title)[:_LONGEST_PROPERTY], words.language.code
    about.author, about.last_modified_by, about.comments = "rulemine", "rulemine", ""
    about.created = about.modified = words.report.origin.created.astimezone(UTC)
    saved = io.BytesIO()
    presentation.save(saved)
    return _undated(saved)


def _list_notes_master(presentation: Presentation) -> None:
    """python-pptx adds the notes' master but does not list it, and Keynote is said to refuse such a deck."""
    for link in presentation.part.rels.values():
        if link.reltype == RELATIONSHIP_TYPE.NOTES_MASTER:
            master = f'<p:notesMasterId r:id="{link.rId}"/>'
            listed = f"<p:notesMasterIdLst {nsdecls('p', 'r')}>{master}</p:notesMasterIdLst>"
            presentation.element.get_or_add_sldMasterIdLst().addnext(parse_xml(listed))


def _undated(saved: io.BytesIO) -> bytes:
    """The same archive without the time at which each part was written, so that its bytes repeat."""
    packed = io.BytesIO()
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
