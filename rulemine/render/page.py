"""Fills the templates. A file of the same name in `--template-dir` takes a template's place."""

import traceback
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from rulemine.core.errors import InputError, option
from rulemine.core.text import printable
from rulemine.core.version import VERSION
from rulemine.render import look as colours
from rulemine.render.compiled_templates import OwnTemplates
from rulemine.render.diagrams import Diagrams
from rulemine.render.look import Look
from rulemine.report.page_fit import STYLES
from rulemine.report.sections import Sections
from rulemine.report.summary import PartEntry
from rulemine.report.typeface import FAMILY, FONTS_GO_HERE, with_fonts
from rulemine.wording.column_names import shortened
from rulemine.wording.language import Language

_SYNTAX: dict[str, Any] = {"autoescape": True, "lstrip_blocks": True, "trim_blocks": True}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        # The options hold paths, whose methods would let a template read any file.
        return not isinstance(obj, PurePath) and super().is_safe_attribute(obj, attr, value)


def report_page(sections: Sections, look: Look, diagrams: Diagrams) -> str:
    """report.html, as yet without its fonts, which `with_fonts` embeds and the PDF engine has already.

    A template sees each section by its name, and `words`, `report` and `title`.
    """
    words = sections.words
    return _render(
        "report.html",
        words.language,
        look,
        **vars(sections),
        title=words.title,
        created=words.report.origin.created,
        report=words.report,
        diagrams=diagrams,
        order=sections.order,
    )


def index_page(table: str, entries: Sequence[PartEntry], files: Sequence[str], look: Look) -> str:
    """The page that lists the reports of `--by`, with links to these files of each."""
    first = next(entry.sections.words for entry in entries if entry.sections)
    page = _render(
        "index.html",
        first.language,
        look,
        title=first.shared_title,
        created=first.report.origin.created,
        table=table,
        words=first,
        entries=entries,
        links=lambda part: {
            name: f"{quote(part.folder)}/{name}"
            for name in files
            if name.startswith("report.") and name != "report.json"
        },
    )
    return with_fonts(page)


def _render(name: str, language: Language, look: Look, **context: object) -> str:
    own = OwnTemplates(f"{VERSION} {_SYNTAX}")
    theirs = [jinja2.FileSystemLoader(look.template_dir)] if look.template_dir else []
    environment = _Sandbox(
        loader=jinja2.ChoiceLoader([*theirs, own, jinja2.PrefixLoader({"default": own})]),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        **_SYNTAX,
    )
    environment.globals.update(
        context,
        say=language.say,
        plural=language.plural,
        shortened=shortened,
        language=language,
        look=look,
        colours={"ink": colours.INK, "muted": colours.MUTED, "faint": colours.FAINT, "line": colours.LINE},
        styles=STYLES,
        font_family=FAMILY,
        font_faces=Markup(FONTS_GO_HERE),
        version=VERSION,
    )
    try:
        return environment.get_template(name).render()
    except Exception as error:
        if look.template_dir is None:
            raise
        raise InputError(
            f"{option('template_dir')}: {_place(error)}{error}. Correct the template or remove it."
        ) from error


def _place(error: Exception) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.endswith(".py")
    ]
    return f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
