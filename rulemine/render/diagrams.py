"""A report's diagrams: page-sized parts, and the whole for tree.svg."""

import json
import re
from dataclasses import dataclass

from markupsafe import Markup

from rulemine.core.tree import Tree
from rulemine.render import graphviz_process
from rulemine.render.card_graph import RULES_IN_A_PART, card_dot
from rulemine.render.look import Look
from rulemine.render.processes import Child
from rulemine.render.tree_graph import TreeGraph
from rulemine.render.tree_parts import PAGE_HEIGHT, PAGE_WIDTH, cut_into_parts, largest_part
from rulemine.render.typeface import FAMILY, font_faces
from rulemine.report.words import Words
from rulemine.rules.extract import node_conditions

MOST_PARTS = 30
MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG = 2_000, 100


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
    svg: Markup
    # In points.
    width: float
    height: float


@dataclass(frozen=True)
class Diagrams:
    parts: tuple[Drawing, ...]
    # False when the tree has more parts than a report holds.
    is_complete: bool
    whole_svg: str
    whole_dot: str


def draw(words: Words, look: Look) -> Diagrams:
    with Child(graphviz_process, "Graphviz") as graphviz:
        form = words.report.model.form
        parts, whole, is_complete = _tree(form, words, look) if isinstance(form, Tree) else _card(words, look)
        *svgs, whole_svg = json.loads(graphviz.ask(json.dumps([*parts.values(), whole]).encode()))
    drawings = tuple(_for_page(caption, _bare(svg)) for caption, svg in zip(parts, svgs, strict=True))
    backdrop = f'><style>{font_faces()}</style><rect width="100%" height="100%" fill="#ffffff"/>'
    return Diagrams(drawings, is_complete, _bare(whole_svg).replace(">", backdrop, 1), whole)


def _tree(tree: Tree, words: Words, look: Look) -> tuple[dict[Caption, str], str, bool]:
    graph = TreeGraph(tree, words, look)
    parts = cut_into_parts(tree, graph.box, MOST_PARTS)
    numbered = list(enumerate(parts, 1))
    starts = {part.root: number for number, part in reversed(numbered)}
    drawn_in = {
        child: number for number, part in numbered for below in part.children.values() for child in below
    }
    paths, dots = node_conditions(tree), {}
    for number, part in numbered:
        path = words.phrasebook.conditions(paths[part.root], words.report.model_profiles)
        # The later pagefuls of a wide split hang from the first one.
        parents = {
            other: drawn_in.get(each.root) if starts[each.root] == other else starts[each.root]
            for other, each in numbered
        }
        continues = tuple(other for other, parent in parents.items() if parent == number)
        dots[Caption(number, path, parents[number], continues)] = graph.dot(f"part{number}", part, starts)
    whole = graph.dot("tree", largest_part(tree, MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG), {}, roomy=True)
    return dots, whole, len(drawn_in) == len(tree.nodes) - 1


def _card(words: Words, look: Look) -> tuple[dict[Caption, str], str, bool]:
    rules = words.report.rules
    pagefuls = [
        rules[start : start + RULES_IN_A_PART] for start in range(0, len(rules) or 1, RULES_IN_A_PART)
    ]
    parts = {
        Caption(number): card_dot(f"part{number}", some, words, look)
        for number, some in enumerate(pagefuls, 1)
    }
    return parts, card_dot("scorecard", rules, words, look), True


def _bare(svg: str) -> str:
    """Without the prologue, comments and the tooltips that would show our internal names."""
    svg = re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r'(<text [^>]*?font-family=)"[^"]*"', rf'\1"{FAMILY}, sans-serif"', svg)


def _for_page(caption: Caption, svg: str) -> Drawing:
    size = re.search(r'<svg width="([\d.]+)pt" height="([\d.]+)pt"', svg)
    assert size is not None
    width, height = float(size[1]), float(size[2])
    scale = min(PAGE_WIDTH / width, PAGE_HEIGHT / height, 1.1)
    sized = f'<svg width="{width * scale:.1f}pt" height="{height * scale:.1f}pt"'
    return Drawing(caption, Markup(svg.replace(size[0], sized, 1)), width * scale, height * scale)
