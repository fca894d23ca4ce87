"""A report's diagram: page-sized parts that point to each other, and the whole for tree.svg."""

from dataclasses import replace

from rulemine.core.scorecard import Scorecard
from rulemine.core.tree import Tree
from rulemine.document.blocks import Diagram, DiagramPart
from rulemine.document.diagram.boxes import Graph, key_height
from rulemine.report.diagrams.scorecard import SUMS_IN_A_PART, card_graph, worked_sums
from rulemine.report.diagrams.tree import TreeGraph
from rulemine.report.diagrams.tree_parts import cut_into_parts, largest_part
from rulemine.report.vocabulary import Vocabulary
from rulemine.wording.column_names import shortened

# A tree that needs more parts than this is past reading, and only its heaviest few are drawn.
MOST_PARTS, PARTS_OF_A_HUGE_TREE = 40, 8
MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG = 2_000, 100
_MOST_NODES_IN_ONE, _LONGEST_PATH = 50, 420


def diagram_of(words: Vocabulary, key: str) -> Diagram:
    """Return the diagram of a tree or a scorecard. `key` says how to read it, above its first part."""
    say, form = words.language.say, words.report.model.form
    whole, (first, *later), in_one = _tree(form, words) if isinstance(form, Tree) else _card(form, words)
    titled = [
        replace(part, title=say("The diagram, part {number}", number=number))
        for number, part in enumerate(later, 2)
    ]
    return Diagram(
        whole,
        [replace(first, caption=f"{key} {first.caption}".strip()), *titled],
        say("A diagram of the rules. The appendix lists them as text."),
        DiagramPart(in_one, caption=key) if in_one else None,
    )


def _tree(tree: Tree, words: Vocabulary) -> tuple[Graph, list[DiagramPart], Graph | None]:
    say, graph = words.language.say, TreeGraph(tree, words)
    whole = largest_part(tree, MOST_NODES_IN_SVG, MOST_LEVELS_IN_SVG)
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
    names, parts = {number: say("part {number}", number=number) for number in parents}, []
    for number, part in numbered:
        path = words.phrasebook.conditions(graph.paths[part.root], words.report.model_profiles)
        caption = say("For: {conditions}.", conditions=shortened(path, _LONGEST_PATH)) if number > 1 else ""
        if number == 1 and len(drawn_in) < len(tree.nodes) - 1:
            caption = say(
                "The tree has more parts than a report can hold. "
                "tree.svg draws more of it, and rules.csv has every rule."
            )
        links = [
            (say("It comes from"), {each: names[each] for each in names if each == parents[number]}),
            (say("It continues in"), {each: names[each] for each in names if parents[each] == number}),
        ]
        parts.append(DiagramPart(graph.graph(part, starts), "", caption, [each for each in links if each[1]]))
    may_fit = len(parts) > 1 and len(tree.nodes) <= _MOST_NODES_IN_ONE
    return graph.graph(whole, {}, roomy=True), parts, graph.graph(whole, {}) if may_fit else None


def _card(card: Scorecard, words: Vocabulary) -> tuple[Graph, list[DiagramPart], Graph]:
    sums = worked_sums(words.report.rules)
    pagefuls = [sums[start : start + SUMS_IN_A_PART] for start in range(0, len(sums) or 1, SUMS_IN_A_PART)]
    whole = card_graph(card, sums, words)
    return whole, [DiagramPart(card_graph(card, some, words)) for some in pagefuls], whole
