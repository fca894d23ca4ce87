"""A document's diagrams, laid out. Graphviz places the boxes and we draw them, alike on every machine."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from rulemine.document.blocks import Diagram, DiagramPart
from rulemine.document.child import Child
from rulemine.document.diagram.boxes import MOST_SHRINKING, PAGE_HEIGHT, PAGE_WIDTH
from rulemine.document.diagram.dot import layout_dot
from rulemine.document.diagram.svg import Picture
from rulemine.document.theme import Theme


@dataclass(frozen=True)
class Drawing:
    """A part of a diagram, sized for a page."""

    anchor: str
    part: DiagramPart
    picture: Picture

    @property
    def scale(self) -> float:
        return min(PAGE_WIDTH / self.picture.width, PAGE_HEIGHT / self.picture.height, 1.1)

    @cached_property
    def svg(self) -> Markup:
        return Markup(self.picture.svg(self.scale))


class Drawings:
    """`whole` is the first diagram in one piece."""

    def __init__(self, diagrams: Sequence[Diagram], theme: Theme, graphviz: Child | None) -> None:
        distinct = {each.whole: each for each in diagrams}
        parts = [part for each in distinct.values() for part in (*each.parts, each.in_one) if part]
        graphs = list(dict.fromkeys([*distinct, *(part.graph for part in parts)]))
        question = json.dumps(list(map(layout_dot, graphs))).encode()
        layouts = json.loads(graphviz.ask(question)) if graphviz and graphs else []
        pictures = {each: Picture(each, at, theme) for each, at in zip(graphs, layouts, strict=True)}
        self.whole = pictures[graphs[0]] if graphs else None
        self._drawn = {}
        for later, (whole, diagram) in enumerate(distinct.items()):
            chosen, one = diagram.parts, diagram.in_one
            if one and Drawing("", one, pictures[one.graph]).scale >= MOST_SHRINKING:
                chosen = [one]
            self._drawn[whole] = [
                Drawing(f"{'next-' * later}part-{number}", part, pictures[part.graph])
                for number, part in enumerate(chosen, 1)
            ]

    def of(self, diagram: Diagram) -> list[Drawing]:
        return self._drawn[diagram.whole][diagram.start : diagram.stop]

    def for_pdf(self, page: str) -> str:
        """Return the page with each drawing in the form that the PDF engine sets best."""
        for drawings in self._drawn.values():
            for each in drawings:
                page = page.replace(each.svg, each.picture.for_pdf(each.scale))
        return page
