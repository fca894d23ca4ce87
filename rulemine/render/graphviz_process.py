"""A program of its own: reads a JSON list of DOT texts and writes the list of their SVGs."""

import json
import sys


def main() -> None:
    import pygraphviz

    drawings = []
    for source in json.load(sys.stdin):
        graph = pygraphviz.AGraph(string=source)
        # Graphviz would measure with whatever font this machine has, and shift a line that it thought too
        # long. Tiny text always fits its cell, so the layout is the same everywhere; the caller enlarges it.
        for node in graph.nodes():
            node.attr["fontsize"] = 1
        drawings.append(graph.draw(format="svg", prog="dot").decode())
    json.dump(drawings, sys.stdout)


if __name__ == "__main__":
    main()
