"""Cuts a tree into parts that each fit a page with no text under 8 pt."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

from rulemine.core.tree import Tree
from rulemine.document.diagram.boxes import COLUMN_GAP, MOST_SHRINKING, PAGE_HEIGHT, PAGE_WIDTH, ROW_GAP, Box

# For the margin, and because Graphviz rounds each size up.
_SLACK = 8
WIDE_GAP = 40


@dataclass
class TreePart:
    """`children` holds the branches that are drawn. A split that is not among its keys goes on elsewhere."""

    root: int
    children: dict[int, tuple[int, ...]] = field(default_factory=dict)

    @property
    def levels(self) -> list[list[int]]:
        levels = [[self.root]]
        while below := [child for node in levels[-1] for child in self.children.get(node, ())]:
            levels.append(below)
        return levels


def level_widths(part: TreePart, box: Callable[[int], Box]) -> list[float]:
    """Each level gets what its longest word needs, and a fair share of the room that is left."""
    levels = part.levels
    least = [max(box(node).narrowest for node in level) for level in levels]
    most = [max(box(node).widest for node in level) for level in levels]
    spare = PAGE_WIDTH - _SLACK - COLUMN_GAP * (len(levels) - 1) - sum(least)
    share = min(max(spare, 0) / max(sum(most) - sum(least), 1), 1)
    return [round(low + (high - low) * share) for low, high in zip(least, most, strict=True)]


def column_gap(widths: list[float]) -> float:
    """Room that the boxes do not need goes to the edges."""
    return min(max((PAGE_WIDTH - _SLACK - sum(widths)) // max(len(widths) - 1, 1), COLUMN_GAP), WIDE_GAP)


def cut_into_parts(tree: Tree, box: Callable[[int], Box], most_parts: int, reserved: float) -> list[TreePart]:
    """The leading groups come first, then the most rows. `reserved` is the height left for a key."""

    def place(node: int) -> tuple[bool, float]:
        return not box(node).stands_out, -tree.nodes[node].weight

    parts: list[TreePart] = []
    waiting = [(place(0), 0, 0)]
    while waiting and len(parts) < most_parts:
        _, root, first = heapq.heappop(waiting)
        branches = tree.nodes[root].children[first:]
        part = TreePart(root, {root: branches[:1]})
        # A split with more branches than a page holds is drawn a pageful at a time.
        while len(drawn := part.children[root]) < len(branches) and _fits(
            TreePart(root, {root: branches[: len(drawn) + 1]}), box, reserved
        ):
            part.children[root] = branches[: len(drawn) + 1]
        if rest := branches[len(part.children[root]) :]:
            heapq.heappush(waiting, (place(root), root, len(tree.nodes[root].children) - len(rest)))
        for node in _extend(part, tree, place, lambda grown: _fits(grown, box, reserved)):
            heapq.heappush(waiting, (place(node), node, 0))
        parts.append(part)
    return parts


def largest_part(tree: Tree, most_nodes: int, most_levels: int) -> TreePart:
    """As much of the tree as Graphviz lays out in a few seconds."""
    part, depth = TreePart(0), {0: 1}
    waiting = [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        children = tree.nodes[node].children[:most_nodes]
        if children and depth[node] < most_levels and (node == 0 or len(depth) + len(children) <= most_nodes):
            part.children[node] = children
            for child in children:
                depth[child] = depth[node] + 1
                heapq.heappush(waiting, (-tree.nodes[child].weight, child))
    return part


def _extend(
    part: TreePart, tree: Tree, place: Callable[[int], tuple[bool, float]], fits: Callable[[TreePart], bool]
) -> list[int]:
    """Add splits in the order of `place` while they fit, and return the others."""
    left_over = []
    waiting = sorted((place(node), node) for node in part.children[part.root])
    while waiting:
        _, node = heapq.heappop(waiting)
        if not (children := tree.nodes[node].children):
            continue
        if fits(TreePart(part.root, {**part.children, node: children})):
            part.children[node] = children
            for child in children:
                heapq.heappush(waiting, (place(child), child))
        else:
            left_over.append(node)
    return left_over


def _fits(part: TreePart, box: Callable[[int], Box], reserved: float) -> bool:
    levels = part.levels
    if sum(map(len, levels)) > 60:
        return False
    widths = level_widths(part, box)
    extent: dict[int, float] = {}
    for level, width in reversed(list(zip(levels, widths, strict=True))):
        for node in level:
            below = sum(extent[child] for child in part.children.get(node, ()))
            extent[node] = max(box(node).height(width) + ROW_GAP, below)
    across = sum(widths) + COLUMN_GAP * (len(levels) - 1)
    return (across + _SLACK) * MOST_SHRINKING <= PAGE_WIDTH and (
        extent[part.root] + reserved + _SLACK
    ) * MOST_SHRINKING <= PAGE_HEIGHT
