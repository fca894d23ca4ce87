"""A report's diagrams: page-sized parts, and the whole for tree.svg."""

import json
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from rulemine.core.scorecard import Scorecard
from rulemine.core.tree import Tree
from rulemine.render.boxes import Graph
from rulemine.render.card_graph import SUMS_IN_A_PART, card_graph, worked_sums
from rulemine.render.graph_dot import labelled_dot, layout_dot
from rulemine.render.graph_svg import Picture, key_height
from rulemine.render.look import Look
from rulemine.render.press import start_graphviz
from rulemine.render.processes import Child
from rulemine.render.tree_graph import TreeGraph
from rulemine.render.tree_parts import MOST_SHRINKING, PAGE_HEIGHT, PAGE_WIDTH, cut_into_parts, largest_part
from rulemine.report.vocabulary import Vocabulary

# A tree that needs more parts than this is past reading, and only its heaviest few are drawn.
MOST_PARTS, PARTS_OF_A_HUGE_TREE = 40, 8
MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG = 2_000, 100
_MOST_NODES_IN_ONE = 50


@dataclass(frozen=True)
class Caption:
    number: int
    # The conditions that lead to this part, and the part that it hangs from.
    path: str = ""
    parent: int | None = None
    continues: tuple[int, ...] = ()


@dataclass(frozen=True)
class Drawing:
    caption: Caption
    scale: float
    _picture: Picture

    @cached_property
    def svg(self) -> Markup:
        return Markup(self._picture.svg(self.scale))

    def for_pdf(self) -> str:
        return self._picture.for_pdf(self.scale)


@dataclass(frozen=True)
class Diagrams:
    parts: tuple[Drawing, ...]
    # False when the tree has more parts than a report holds.
    is_complete: bool
    _whole: Picture

    @property
    def whole_svg(self) -> str:
        return self._whole.svg(standalone=True)

    @property
    def whole_dot(self) -> str:
        return labelled_dot(self._whole.graph)

    def for_pdf(self, page: str) -> str:
        """The page with each drawing in the form that the PDF engine sets best."""
        for part in self.parts:
            page = page.replace(part.svg, part.for_pdf())
        return page


@dataclass(frozen=True)
class _Graphs:
    """`in_one` replaces the parts if Graphviz packs it tightly enough for a page."""

    parts: dict[Caption, Graph]
    whole: Graph
    is_complete: bool = True
    in_one: Graph | None = None


def draw(words: Vocabulary, look: Look, graphviz: Child | None = None) -> Diagrams:
    """Graphviz places the boxes, and we draw them, so that they look the same on every machine."""
    with graphviz or start_graphviz() as graphviz:
        form = words.report.model.form
        made = _tree(form, words, look) if isinstance(form, Tree) else _card(form, words, look)
        graphs = [made.whole, *made.parts.values(), *filter(None, [made.in_one])]
        layouts = json.loads(graphviz.ask(json.dumps(list(map(layout_dot, graphs))).encode()))
    whole, *pictures = map(Picture, graphs, layouts)
    drawings = tuple(map(_for_page, made.parts, pictures))
    if made.in_one and (in_one := _for_page(Caption(1), pictures[-1])).scale >= MOST_SHRINKING:
        drawings = (in_one,)
    return Diagrams(drawings, made.is_complete, whole)


def _tree(tree: Tree, words: Vocabulary, look: Look) -> _Graphs:
    graph, whole = TreeGraph(tree, words, look), largest_part(tree, MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG)
    cut = cut_into_parts(tree, graph.box, MOST_PARTS + 1, reserved=key_height(len(graph.key(whole))))
    numbered = list(enumerate(cut if len(cut) <= MOST_PARTS else cut[:PARTS_OF_A_HUGE_TREE], 1))
    starts = {part.root: number for number, part in reversed(numbered)}
    drawn_in = {
        child: number for number, part in numbered for below in part.children.values() for child in below
    }
    # The later pagefuls of a wide split hang from its first one.
    parents = {
        number: drawn_in.get(part.root) if starts[part.root] == number else starts[part.root]
        for number, part in numbered
    }
    parts = {}
    for number, part in numbered:
        path = words.phrasebook.conditions(graph.paths[part.root], words.report.model_profiles)
        continues = tuple(other for other, parent in parents.items() if parent == number)
        parts[Caption(number, path, parents[number], continues)] = graph.graph(part, starts)
    may_fit = len(parts) > 1 and len(tree.nodes) <= _MOST_NODES_IN_ONE
    return _Graphs(
        parts,
        whole=graph.graph(whole, {}, roomy=True),
        is_complete=len(drawn_in) == len(tree.nodes) - 1,
        in_one=graph.graph(whole, {}) if may_fit else None,
    )


def _card(card: Scorecard, words: Vocabulary, look: Look) -> _Graphs:
    sums = worked_sums(words.report.rules)
    pagefuls = [sums[start : start + SUMS_IN_A_PART] for start in range(0, len(sums) or 1, SUMS_IN_A_PART)]
    parts = {Caption(number): card_graph(card, some, words, look) for number, some in enumerate(pagefuls, 1)}
    whole = card_graph(card, sums, words, look)
    return _Graphs(parts, whole, in_one=whole)


def _for_page(caption: Caption, picture: Picture) -> Drawing:
    scale = min(PAGE_WIDTH / picture.width, PAGE_HEIGHT / picture.height, 1.1)
    return Drawing(caption, scale, picture)
