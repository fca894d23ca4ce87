"""A program of its own: reads a JSON list of DOT texts and writes the list of their SVGs."""

import json
import sys
import warnings


def main() -> None:
    import pygraphviz

    # Boxes are sized for our typeface, which Graphviz has not measured.
    warnings.simplefilter("ignore")
    graphs = (pygraphviz.AGraph(string=source) for source in json.load(sys.stdin))
    json.dump([graph.draw(format="svg", prog="dot").decode() for graph in graphs], sys.stdout)


if __name__ == "__main__":
    main()
