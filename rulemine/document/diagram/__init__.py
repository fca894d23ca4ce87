"""A diagram as data, and its drawing as SVG and DOT."""
