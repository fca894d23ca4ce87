"""Examples to a tree or a scorecard."""
