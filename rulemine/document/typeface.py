"""The one typeface of pages and diagrams: embedded, so that they look the same everywhere, and measured."""

import base64
import io
import re
from functools import cache, lru_cache
from pathlib import Path

from font_source_sans_pro import font_directory

FAMILY = "Source Sans Pro"
# The package's own list of files is a glob, which finds nothing under a folder such as "Work [2026]".
_FILES = {
    400: Path(font_directory, "SourceSansPro-Regular.ttf"),
    600: Path(font_directory, "SourceSansPro-Semibold.ttf"),
}
# Stands for `font_faces` in a page until a browser needs them. Users' text is escaped, so cannot spell it.
FONTS_GO_HERE = "/* <fonts> */"
# A long name may break after a space, an underscore or a hyphen, or before a capital inside a word.
_BREAKS = re.compile(r"(?<=[ _/-])|(?<=[a-z])(?=[A-Z])")


def with_fonts(page: str) -> str:
    return page.replace(FONTS_GO_HERE, font_faces())


@cache
def font_faces() -> str:
    """CSS that carries the fonts within it."""
    from fontTools.ttLib import TTFont

    rules = []
    for weight, path in _FILES.items():
        font, packed = TTFont(path, recalcTimestamp=False, recalcBBoxes=False), io.BytesIO()
        font.flavor = "woff"
        # Reordering the tables would compress them all a second time.
        font.save(packed, reorderTables=None)
        rules.append(_face(weight, f"data:font/woff;base64,{base64.b64encode(packed.getvalue()).decode()}"))
    return "\n".join(rules)


def font_links() -> str:
    """CSS that points to the fonts' files."""
    return "\n".join(_face(weight, path.resolve().as_uri()) for weight, path in _FILES.items())


def _face(weight: int, address: str) -> str:
    return f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};src:url({address})}}'


@lru_cache(maxsize=4096)
def width(text: str, size: float) -> float:
    """In points. A character that the typeface lacks is taken to be a full square."""
    advances = _advances()
    return size * sum(advances.get(ord(character), 1.0) for character in text)


@lru_cache(maxsize=4096)
def longest_piece(text: str, size: float) -> float:
    return max(width(piece.rstrip(), size) for piece in _BREAKS.split(text))


def wrap(text: str, size: float, room: float) -> list[str]:
    lines = [""]
    for word in re.findall(r"[^ ]+ *", text):
        for piece in _pieces(word, size, room):
            if lines[-1] and width(lines[-1] + piece.rstrip(), size) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _pieces(word: str, size: float, room: float) -> list[str]:
    if width(word.rstrip(), size) <= room:
        return [word]
    return [
        part
        for piece in _BREAKS.split(word)
        for part in ([piece] if width(piece.rstrip(), size) <= room else piece)
    ]


@cache
def _advances() -> dict[int, float]:
    from fontTools.ttLib import TTFont

    font = TTFont(_FILES[400])
    # The glyphs' real names take longer to read than their widths.
    font.setGlyphOrder([str(glyph) for glyph in range(font["maxp"].numGlyphs)])
    metrics, em = font["hmtx"], font["head"].unitsPerEm
    return {code: metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}
