"""HTML to PDF."""

import json
import sys
import unicodedata

from rulemine.core.errors import MachineError
from rulemine.core.warnings import JobWarning, translatable
from rulemine.document import pdf_process
from rulemine.document.child import Child
from rulemine.document.typeface import font_links

_GET_PANGO = {
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 "
    "(on Fedora: sudo dnf install pango)",
    "darwin": "brew install pango",
    "win32": "install MSYS2, then in its UCRT64 shell run pacman -S mingw-w64-ucrt-x86_64-pango",
}
_NO_FONT = translatable(
    "No installed font has the characters {characters}, so the PDF shows boxes for them. "
    "Install {font} and run again."
)


class Printer(Child):
    """A PDF engine in a process of its own, good for one document."""

    def __init__(self) -> None:
        super().__init__(pdf_process, "The PDF engine", font_links())

    def print(self, page: str) -> tuple[bytes, tuple[JobWarning, ...]]:
        try:
            missing, _, document = self.ask(page.encode(errors="replace")).partition(b"\n")
        except MachineError:
            if self.status != pdf_process.NO_PANGO:
                raise
            command = _GET_PANGO.get(sys.platform, _GET_PANGO["linux"])
            raise MachineError(
                f"The PDF needs the Pango library, which is missing. To get it: {command}."
            ) from None
        return document, _font_warnings(json.loads(missing))


def _font_warnings(characters: list[str]) -> tuple[JobWarning, ...]:
    by_font: dict[str, str] = {}
    for character in characters:
        font = _font_for(character)
        by_font[font] = by_font.get(font, "") + character
    return tuple(
        JobWarning("font", _NO_FONT, {"characters": found[:8], "font": font})
        for font, found in by_font.items()
    )


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "").split(" ")[0].split("-")[0]
    if unicodedata.category(character) == "So":
        return "Noto Color Emoji (fonts-noto-color-emoji)"
    if unicodedata.east_asian_width(character) in "WFH":
        return "Noto Sans CJK (fonts-noto-cjk)"
    family = "Noto Sans" if script in ("", "LATIN", "GREEK", "CYRILLIC") else f"Noto Sans {script.title()}"
    return f"{family} (fonts-noto-core)"
