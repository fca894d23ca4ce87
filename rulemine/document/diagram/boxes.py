"""A diagram as data: labelled boxes, measured in our own typeface, and the lines between them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from rulemine.document.typeface import longest_piece, width, wrap

# In points.
FONT_SIZE, LINE_HEIGHT, PADDING = 8.5, 10.5, 5
COLUMN_GAP, ROW_GAP = 14, 7
KEY_LINE_HEIGHT, _KEY_GAP = 13, 6
WIDEST, _NARROWEST, _LONGEST_UNBROKEN = 132, 46, 72
# The room on the narrower and on the shorter of the two papers. No text on a page is under 8 points.
PAGE_WIDTH, PAGE_HEIGHT, MOST_SHRINKING = 493, 590, 8 / FONT_SIZE
# How much wider bold type is.
_BOLD = 1.05
Ink = Literal["faint", "muted", "accent"]


class TextLine(NamedTuple):
    text: str
    bold: bool = False
    # Set against the right edge.
    aside: str = ""


@dataclass(frozen=True)
class Box:
    """From the top: a bold `tag`, a `heading`, the `text`, bold `figures` and a `note`."""

    text: str
    figures: str = ""
    tag: str = ""
    heading: str = ""
    note: str = ""
    # From 0 for the palest fill to 1 for the darkest. None is white.
    shade: float | None = None
    stands_out: bool = False
    dashed: bool = False
    link: str | None = None

    @property
    def border(self) -> Ink:
        return "accent" if self.stands_out else "faint"

    @property
    def paragraphs(self) -> list[TextLine]:
        lines = (
            TextLine(self.tag, True),
            TextLine(self.heading),
            TextLine(self.text),
            TextLine(self.figures, True),
        )
        return [line for line in (*lines, TextLine(self.note)) if line.text]

    @property
    def narrowest(self) -> float:
        """Enough for the longest word, and for the figures on one line."""
        words = (longest_piece(text, _size(bold)) for text, bold, _ in self.paragraphs)
        needed = min(max(width(self.figures, _size(True)), *words), _LONGEST_UNBROKEN)
        return max(needed + 2 * PADDING + 1, _NARROWEST)

    @property
    def widest(self) -> float:
        natural = max(
            width(text, _size(bold)) for text, bold, _ in (*self.paragraphs, TextLine(self._run_in))
        )
        natural = max(natural, self._last_line if self.heading else 0)
        return max(min(natural + 2 * PADDING + 1, WIDEST), self.narrowest)

    def lines(self, box_width: float) -> list[TextLine]:
        """Where they fit, a heading shares a line with the text, and its tag one with the figures."""
        room = box_width - 2 * PADDING
        is_short = self.heading and width(self._run_in, FONT_SIZE) <= room
        box = replace(self, heading="", text=self._run_in) if is_short else self
        aside = self.tag if self.heading and self._last_line <= room else ""
        paragraphs = replace(box, tag="").paragraphs if aside else box.paragraphs
        lines = [line for each in paragraphs for line in _wrapped(each, room)]
        return [
            line._replace(aside=aside) if line == TextLine(self.figures, True) else line for line in lines
        ]

    @property
    def _last_line(self) -> float:
        return width(f"{self.figures}   {self.tag}", _size(True))

    @property
    def _run_in(self) -> str:
        return f"{self.heading} {self.text}".strip()

    def height(self, box_width: float) -> float:
        return len(self.lines(box_width)) * LINE_HEIGHT + 2 * PADDING - 2


@dataclass(frozen=True)
class Edge:
    tail: str
    head: str
    # Of the rows, which sets the line's thickness.
    share: float = 0.0
    colour: Ink = "faint"
    dashed: bool = False

    @property
    def thickness(self) -> float:
        return 1 + 4 * self.share


@dataclass(frozen=True)
class KeyLine:
    """A line of the key under a diagram, after a sample of the edge that it explains, if any."""

    text: str
    colour: Ink | None = None
    dashed: bool = False


@dataclass(eq=False)
class Graph:
    """Read from left to right. Each box has its width."""

    column_gap: float
    boxes: dict[str, tuple[Box, float]] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    key: list[KeyLine] = field(default_factory=list)


def key_height(lines: int) -> float:
    return _KEY_GAP + lines * KEY_LINE_HEIGHT if lines else 0


def _size(bold: bool) -> float:
    return FONT_SIZE * (_BOLD if bold else 1)


@lru_cache(maxsize=4096)
def _wrapped(paragraph: TextLine, room: float) -> tuple[TextLine, ...]:
    return tuple(TextLine(text, paragraph.bold) for text in wrap(paragraph.text, _size(paragraph.bold), room))
