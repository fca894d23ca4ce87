"""A report's diagram, laid out."""

from types import SimpleNamespace

from rulemine.document.blocks import Diagram
from rulemine.document.diagram.drawing import Drawings
from rulemine.document.subprocesses import Subprocesses


def draw(result):
    diagrams = [each for each in result.document(["svg"]).blocks if isinstance(each, Diagram)]
    with Subprocesses(["svg"]) as children:
        drawings = Drawings(diagrams, result.theme, children.graphviz)
    parts = [part for each in diagrams for part in drawings.of(each)]
    return SimpleNamespace(
        parts=parts, whole_svg=drawings.whole.svg(standalone=True), whole_dot=drawings.whole.dot
    )
