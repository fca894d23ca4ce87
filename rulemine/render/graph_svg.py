"""A diagram as SVG, from the places that Graphviz chose for its boxes."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from rulemine.render.boxes import FONT_SIZE, KEY_LINE_HEIGHT, LINE_HEIGHT, PADDING, Box, Edge, Graph
from rulemine.render.look import FAINT, INK, MUTED
from rulemine.report.typeface import FAMILY, font_faces, width

_MARGIN, _KEY_GAP, _SAMPLE_LENGTH, _KEY_INDENT = 2, 6, 16, 22
_WHITE = '<rect width="100%" height="100%" fill="#ffffff"/>'
_DASHES = ' stroke-dasharray="3 2"'


class _Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Picture:
    """A graph with its boxes placed. `centres` are Graphviz's, whose y rises upwards. Sizes are in points."""

    def __init__(self, graph: Graph, centres: Mapping[str, Sequence[float]]) -> None:
        self.graph = graph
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

    def svg(self, scale: float = 1.0, standalone: bool = False) -> str:
        """A `standalone` picture carries its own fonts and background."""
        backdrop = [f"<style>{font_faces()}</style>", _WHITE] if standalone else []
        return "\n".join(
            [
                '<svg xmlns="http://www.w3.org/2000/svg" '
                f'width="{self.width * scale:.1f}pt" height="{self.height * scale:.1f}pt" '
                f'viewBox="0 0 {self.width:.1f} {self.height:.1f}" '
                f'font-family="{FAMILY}, sans-serif" font-size="{FONT_SIZE}" fill="{INK}">',
                *backdrop,
                # Coloured edges come last, so that no grey one covers them.
                *map(self._edge, sorted(self.graph.edges, key=lambda edge: edge.colour != FAINT)),
                *(_box(box, self._frames[name]) for name, (box, _) in self.graph.boxes.items()),
                *self._key(),
                "</svg>\n",
            ]
        )

    def _edge(self, edge: Edge) -> str:
        tail, head = self._frames[edge.tail], self._frames[edge.head]
        x1, y1 = tail.left + tail.width, tail.top + tail.height / 2
        x2, y2 = head.left, head.top + head.height / 2
        middle = (x1 + x2) / 2
        curve = f"M{x1:.1f} {y1:.1f}C{middle:.1f} {y1:.1f} {middle:.1f} {y2:.1f} {x2:.1f} {y2:.1f}"
        return _stroke(curve, edge.colour, edge.thickness, edge.dashed)

    def _key(self) -> Iterator[str]:
        for number, line in enumerate(self.graph.key, 1):
            baseline = self._bottom + key_height(number) - 2
            if line.colour:
                yield _stroke(f"M{_MARGIN} {baseline - 3:.1f}h{_SAMPLE_LENGTH}", line.colour, 2, line.dashed)
            yield f'<text x="{_KEY_INDENT}" y="{baseline:.1f}" fill="{MUTED}">{escape(line.text)}</text>'


def key_height(lines: int) -> float:
    return _KEY_GAP + lines * KEY_LINE_HEIGHT if lines else 0


def _stroke(path: str, colour: str, thickness: float, dashed: bool) -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{thickness:.2f}"{_DASHES * dashed}/>'
    )


def _box(box: Box, frame: _Frame) -> str:
    shapes = [
        f'<rect x="{frame.left:.1f}" y="{frame.top:.1f}" '
        f'width="{frame.width:.1f}" height="{frame.height:.1f}" '
        f'rx="3" fill="{box.fill}" stroke="{box.border}" stroke-width="{1.5 if box.stands_out else 0.6}"'
        f"{_DASHES * box.dashed}/>"
    ]
    for number, (text, bold, aside) in enumerate(box.lines(frame.width), 1):
        x, y = frame.left + PADDING, frame.top + PADDING + number * LINE_HEIGHT - 3.5
        shapes.append(
            f'<text x="{x:.1f}" y="{y:.1f}" font-weight="{600 if bold else 400}">{escape(text)}</text>'
        )
        if aside:
            right = frame.left + frame.width - PADDING
            shapes.append(f'<text x="{right:.1f}" y="{y:.1f}" text-anchor="end">{escape(aside)}</text>')
    return f'<a href="{box.link}">{"".join(shapes)}</a>' if box.link else "".join(shapes)
