"""A diagram as SVG, from the places that Graphviz chose for its boxes."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from rulemine.document.diagram.boxes import (
    FONT_SIZE,
    KEY_LINE_HEIGHT,
    LINE_HEIGHT,
    PADDING,
    Box,
    Edge,
    Graph,
    KeyLine,
    key_height,
)
from rulemine.document.diagram.dot import labelled_dot
from rulemine.document.theme import INK, MUTED, Theme
from rulemine.document.typeface import FAMILY, font_faces, width

_MARGIN, _SAMPLE_LENGTH, _KEY_INDENT = 2, 16, 22
_FIRST_BASELINE = PADDING + LINE_HEIGHT - 3.5
# In ems: how far the typeface's baseline lies below the middle of a line.
_BASELINE_DROP = 0.355
_WHITE = '<rect width="100%" height="100%" fill="#ffffff"/>'
_DASHES = ' stroke-dasharray="3 2"'


class _Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Picture:
    """A graph with its boxes placed. `centres` are Graphviz's, whose y rises upwards. Sizes are in points."""

    def __init__(self, graph: Graph, centres: Mapping[str, Sequence[float]], theme: Theme) -> None:
        self.graph, self._theme = graph, theme
        frames = {}
        for name, (box, across) in graph.boxes.items():
            (x, y), down = centres[name], box.height(across)
            frames[name] = _Frame(x - across / 2, -y - down / 2, across, down)
        left, top = min(each.left for each in frames.values()), min(each.top for each in frames.values())
        self._frames = {
            name: each._replace(left=each.left - left + _MARGIN, top=each.top - top + _MARGIN)
            for name, each in frames.items()
        }
        self._bottom = max(each.top + each.height for each in self._frames.values())
        rights = [each.left + each.width for each in self._frames.values()]
        self.width = max(rights + [_KEY_INDENT + width(each.text, FONT_SIZE) for each in graph.key]) + _MARGIN
        self.height = self._bottom + key_height(len(graph.key)) + _MARGIN

    @property
    def dot(self) -> str:
        return labelled_dot(self.graph, self._theme)

    def svg(self, scale: float = 1.0, standalone: bool = False) -> str:
        """A `standalone` picture carries its own fonts and background."""
        backdrop = [f"<style>{font_faces()}</style>", _WHITE] if standalone else []
        key = (
            f'<text x="{_KEY_INDENT}" y="{baseline:.1f}" fill="{MUTED}">{escape(line.text)}</text>'
            for line, baseline in self._key
        )
        return self._canvas(
            scale, [*backdrop, *self._strokes(), *(_box(*each, self._theme) for each in self._boxes), *key]
        )

    def for_pdf(self, scale: float) -> str:
        """The same picture as HTML: the shapes in SVG, and the words set over them.

        WeasyPrint sets SVG text letter by letter, which is slow and garbles scripts such as Arabic.
        """
        shapes = self._canvas(
            scale, [*self._strokes(), *(_outline(*each, self._theme) for each in self._boxes)]
        ).strip()
        words = [each for box, frame in self._boxes for each in _words_over(box, frame, scale)]
        if self._key:
            texts, first = [escape(line.text) for line, _ in self._key], self._key[0][1]
            style = f"color: {MUTED}; line-height: {KEY_LINE_HEIGHT * scale:.2f}pt"
            room = _Frame(_KEY_INDENT, _line_top(first, KEY_LINE_HEIGHT), self.width - _KEY_INDENT, 0)
            words.append(_paragraph(texts, room, scale, style))
        font = f"{FONT_SIZE * scale:.2f}pt/{LINE_HEIGHT * scale:.2f}pt {FAMILY}, sans-serif"
        style = f"position: relative; white-space: pre; text-align: left; font: {font}; color: {INK}"
        return f'<div style="{style}">{shapes}{"".join(words)}</div>'

    @property
    def _boxes(self) -> list[tuple[Box, _Frame]]:
        return [(box, self._frames[name]) for name, (box, _) in self.graph.boxes.items()]

    @property
    def _key(self) -> list[tuple[KeyLine, float]]:
        """Each line of the key, with its baseline."""
        return [
            (line, self._bottom + key_height(number) - 2) for number, line in enumerate(self.graph.key, 1)
        ]

    def _canvas(self, scale: float, contents: Sequence[str]) -> str:
        opening = (
            '<svg xmlns="http://www.w3.org/2000/svg" '
            f'width="{self.width * scale:.1f}pt" height="{self.height * scale:.1f}pt" '
            f'viewBox="0 0 {self.width:.1f} {self.height:.1f}" '
            f'font-family="{FAMILY}, sans-serif" font-size="{FONT_SIZE}" fill="{INK}">'
        )
        return "\n".join([opening, *contents, "</svg>\n"])

    def _strokes(self) -> Iterator[str]:
        """The edges, and their samples in the key."""
        # Coloured edges come last, so that no grey one covers them.
        yield from map(self._edge, sorted(self.graph.edges, key=lambda edge: edge.colour != "faint"))
        for line, baseline in self._key:
            if line.colour:
                yield _stroke(
                    f"M{_MARGIN} {baseline - 3:.1f}h{_SAMPLE_LENGTH}",
                    self._theme.inks[line.colour],
                    2,
                    line.dashed,
                )

    def _edge(self, edge: Edge) -> str:
        tail, head = self._frames[edge.tail], self._frames[edge.head]
        x1, y1 = tail.left + tail.width, tail.top + tail.height / 2
        x2, y2 = head.left, head.top + head.height / 2
        middle = (x1 + x2) / 2
        curve = f"M{x1:.1f} {y1:.1f}C{middle:.1f} {y1:.1f} {middle:.1f} {y2:.1f} {x2:.1f} {y2:.1f}"
        return _stroke(curve, self._theme.inks[edge.colour], edge.thickness, edge.dashed)


def _stroke(path: str, colour: str, thickness: float, dashed: bool) -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{thickness:.2f}"{_DASHES * dashed}/>'
    )


def _outline(box: Box, frame: _Frame, theme: Theme) -> str:
    return (
        f'<rect x="{frame.left:.1f}" y="{frame.top:.1f}" '
        f'width="{frame.width:.1f}" height="{frame.height:.1f}" '
        f'rx="3" fill="{theme.fill(box.shade)}" stroke="{theme.inks[box.border]}" '
        f'stroke-width="{1.5 if box.stands_out else 0.6}"{_DASHES * box.dashed}/>'
    )


def _box(box: Box, frame: _Frame, theme: Theme) -> str:
    shapes = [_outline(box, frame, theme)]
    for number, (text, bold, aside) in enumerate(box.lines(frame.width)):
        x, y = frame.left + PADDING, frame.top + _FIRST_BASELINE + number * LINE_HEIGHT
        shapes.append(
            f'<text x="{x:.1f}" y="{y:.1f}" font-weight="{600 if bold else 400}">{escape(text)}</text>'
        )
        if aside:
            right = frame.left + frame.width - PADDING
            shapes.append(f'<text x="{right:.1f}" y="{y:.1f}" text-anchor="end">{escape(aside)}</text>')
    return f'<a href="{box.link}">{"".join(shapes)}</a>' if box.link else "".join(shapes)


def _words_over(box: Box, frame: _Frame, scale: float) -> Iterator[str]:
    lines, top = box.lines(frame.width), _line_top(frame.top + _FIRST_BASELINE, LINE_HEIGHT)
    room = frame._replace(left=frame.left + PADDING, top=top, width=frame.width - 2 * PADDING)
    yield _paragraph(
        [f"<b>{escape(text)}</b>" if bold else escape(text) for text, bold, _ in lines], room, scale
    )
    for number, line in enumerate(lines):
        if line.aside:
            beside = room._replace(top=top + number * LINE_HEIGHT)
            yield _paragraph([escape(line.aside)], beside, scale, "text-align: right")


def _line_top(baseline: float, line_height: float) -> float:
    return baseline - _BASELINE_DROP * FONT_SIZE - line_height / 2


def _paragraph(lines: Sequence[str], room: _Frame, scale: float, style: str = "") -> str:
    place = "; ".join(f"{side}: {getattr(room, side) * scale:.1f}pt" for side in ("left", "top", "width"))
    text = "\n".join(lines)
    return f'<div style="position: absolute; {place}; {style}">{text}</div>'
